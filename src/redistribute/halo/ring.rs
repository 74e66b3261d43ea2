//! Small halo messages as frames through the lane's ring. A plan has its rings to itself and knows
//! what comes, so the usual case needs fewer steps than a framed send and receive.

use crate::comm::Comm;
use crate::error::Result;
use crate::framed::{self, Frame, Message};
use crate::link::Pipe;
use crate::memory::Source;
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
        return send_once_there_is_room(comm, to, pipe, &Message::sequence(data, frame.element));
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
