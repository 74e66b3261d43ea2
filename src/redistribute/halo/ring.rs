//! Small halo messages as frames through the lane's ring. A plan has its rings to itself and knows
//! what comes, so the usual case needs fewer steps than a framed send and receive.

use crate::comm::Comm;
use crate::element::Element;
use crate::error::Result;
use crate::framed::{self, Expected, Frame, Message, Shape};
use crate::link::Pipe;
use crate::memory::{Source, Target};
use crate::{record, wait};

fn pipe_to(comm: &Comm, peer: usize) -> Option<&Pipe> {
    comm.state().lane()?.frames(peer)
}

/// The same on both ranks. The ring must hold two messages, because a rank may begin an exchange
/// before its peer has ended the last one.
pub fn carries(comm: &Comm, peer: usize, bytes: usize) -> bool {
    pipe_to(comm, peer).is_some_and(|pipe| pipe.can_hold(bytes.saturating_mul(2)))
}

#[inline(always)]
pub fn send(comm: &Comm, to: usize, frame: &Frame, data: Source) -> Result<()> {
    let route = comm.state().route(to)?;
    let (pipe, posted) = (route.pipe.expect("the ring carries it"), &route.mailbox.posted);
    if record::enabled() || !pipe.try_send(&frame.envelope(posted.get()), data.into()) {
        return send_once_there_is_room(comm, to, pipe, &Message::new(*frame, data.into(), false));
    }
    posted.advance();
    Ok(())
}

/// A frame that overflowed to MPI could wait for the peer to end this very exchange.
#[inline(never)]
fn send_once_there_is_room(comm: &Comm, to: usize, pipe: &Pipe, message: &Message) -> Result<()> {
    let has_room = || Ok(pipe.has_room_for(message.data.len()));
    wait::until_true(comm, "for an earlier halo exchange", has_room)?;
    framed::send(comm, to, message)
}

/// Tells a rank of this machine the size of a message that goes by MPI.
pub fn announce(comm: &Comm, to: usize, bytes: usize) -> Result<()> {
    if pipe_to(comm, to).is_none() {
        return Ok(());
    }
    send(comm, to, &Frame::new(Shape::Scalar, Element::U64, 1, 1), Source::of(&[bytes]))
}

/// The size of the next message from a rank of this machine, which should be one by MPI.
pub fn take_announcement(comm: &Comm, from: usize) -> Result<Option<usize>> {
    if pipe_to(comm, from).is_none() {
        return Ok(None);
    }
    let next = framed::peek(comm, from)?;
    let mut bytes = [next.bytes()];
    if next.shape == Shape::Scalar {
        let room = Target::of(&mut bytes);
        framed::receive(comm, from, Expected::any(Shape::Scalar, Element::U64), |_| {
            Ok(room.into())
        })?;
    }
    Ok(Some(bytes[0]))
}

/// Lets `unpack` read the message in the ring, if it comes soon, in one piece, and is `frame`.
/// Otherwise it is left for a framed receive.
#[inline(always)]
pub fn try_receive(
    comm: &Comm,
    from: usize,
    frame: &Frame,
    unpack: impl FnOnce(Source) -> Result<()>,
) -> Result<bool> {
    let route = comm.state().route(from)?;
    let mut inbox = route.mailbox.inbox.lock(comm.threads())?;
    let pipe = route.pipe.expect("the ring carries it");
    pipe.expect(frame.bytes());
    if inbox.expects_usual(&route)
        && wait::briefly(|| Ok(pipe.is_ready()))?
        && let Some(whole) = pipe.peek_whole()
        && whole.envelope == frame.envelope(route.mailbox.taken.get())
    {
        record::payload(whole.payload.len());
        unpack(whole.payload)?;
        inbox.release_whole(&route, whole.payload.len());
        return Ok(true);
    }
    Ok(false)
}
