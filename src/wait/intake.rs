//! Takes frames in before they are asked for, so that their senders can go on.

use crate::comm::State;
use crate::error::Result;
use crate::link::{Frame, Intake, Progress};
use crate::mpi::Threads;

/// No MPI makes the sender of so small a frame wait for the receiver.
pub(super) const NEVER_BLOCKS: usize = 1024;

#[derive(Default)]
pub(super) struct Intakes<'a>(Vec<Intake<'a>>);

impl<'a> Intakes<'a> {
    /// Starts on the next frame from `peer`, if it has come and `wanted` says so, and no receive
    /// is at work on that inbox.
    pub fn begin(
        &mut self,
        state: &'a State,
        threads: Threads,
        peer: usize,
        wanted: impl FnOnce(&Frame) -> bool,
    ) -> Result<bool> {
        let route = state.route(peer)?;
        let Some(mut inbox) = route.mailbox.inbox.try_lock(threads) else { return Ok(false) };
        let Some(next) = inbox.look(&route)?.filter(|next| wanted(&next.frame)) else {
            return Ok(false);
        };
        let mut intake = Intake::begin(inbox, &route, &next)?;
        if intake.poll()? != Progress::Done {
            self.0.push(intake);
        }
        Ok(true)
    }

    pub fn poll(&mut self) -> Result<Progress> {
        Progress::of_all(&mut self.0, Intake::poll)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Up to `most` frames from `peer` that have come and that nobody has received. The small ones
/// are taken in to see past them; the list ends at one whose sender may still be at work.
pub(super) fn unreceived(
    state: &State,
    threads: Threads,
    peer: usize,
    most: usize,
) -> Result<Vec<Frame>> {
    let route = state.route(peer)?;
    loop {
        let Some(mut inbox) = route.mailbox.inbox.try_lock(threads) else { return Ok(Vec::new()) };
        let next =
            if route.is_loopback { inbox.poll(&route).map(|_| None) } else { inbox.look(&route) }?;
        match next {
            Some(next) if inbox.held().len() < most && next.is_complete() => {
                let mut intake = Intake::begin(inbox, &route, &next)?;
                while intake.poll()? != Progress::Done {}
            }
            _ => return Ok(inbox.held().chain(next.map(|next| next.frame)).take(most).collect()),
        }
    }
}

/// Empties the inbox of a closed communicator, and shows `each` what was in it.
pub fn discard(state: &State, peer: usize, mut each: impl FnMut(Frame)) -> Result<()> {
    const BATCH: usize = 4096;
    if !state.may_have_mail(peer)? {
        return Ok(());
    }
    let mailbox = state.route(peer)?.mailbox;
    loop {
        let frames = unreceived(state, Threads::ANY, peer, BATCH);
        let mut inbox = mailbox.inbox.lock(Threads::ANY)?;
        // A pipe that was given up has had its own error.
        let held = inbox.held().len();
        inbox.held().chain(frames.unwrap_or_default().into_iter().skip(held)).for_each(&mut each);
        inbox.discard_held();
        if held < BATCH {
            inbox.close();
            return Ok(());
        }
    }
}
