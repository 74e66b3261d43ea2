//! The short way by MPI for a scalar of up to 8 bytes, where the general path would add a third to
//! the time. Each function says whether it did the job; if not, nothing has changed.

use super::{Frame, Message, Shape};
use crate::comm::Comm;
use crate::element::Element;
use crate::error::Result;
use crate::link::wire;
use crate::memory::{Source, Target};
use crate::wait;

#[inline(always)]
pub fn try_send(comm: &Comm, to: usize, value: Source, element: Element) -> Result<bool> {
    let route = comm.state().route(to)?;
    if route.pipe.is_some() || route.is_loopback {
        return Ok(false);
    }
    let frame = Frame::new(Shape::Scalar, element, 1, 1);
    let frame = Message::new(frame, value.into(), comm.options().zero_is_empty).frame;
    let _outbox = route.mailbox.outbox.lock(comm.threads())?;
    let wire::Address { comm, peer, tag } = route.address;
    comm.send(Source::of(&wire::encode_word(&frame, value)), peer, tag)?;
    route.mailbox.posted.advance();
    Ok(true)
}

#[inline(always)]
pub fn try_receive(comm: &Comm, from: usize, room: Target, element: Element) -> Result<bool> {
    let route = comm.state().route(from)?;
    if route.pipe.is_some() {
        return Ok(false);
    }
    let mut inbox = route.mailbox.inbox.lock(comm.threads())?;
    let label = Frame::new(Shape::Scalar, element, 1, 1).envelope(0).label;
    Ok(inbox.expects_usual(&route)
        && wait::briefly(
            #[inline(always)]
            || inbox.poll_usual(&route),
        )?
        && inbox.take_word(&route, label, room))
}
