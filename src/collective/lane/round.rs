//! One collective call on the lane, and what becomes of it when ranks disagree.

use super::signature::Signature;
use crate::comm::{Comm, State};
use crate::error::{Error, Result, Status};
use crate::link::{Envelope, Lane, Pipe};
use crate::memory::Scratch;

pub struct Round<'a> {
    pub comm: &'a Comm,
    pub lane: &'a Lane,
    pub number: u32,
    pub signature: Signature,
}

/// Tells the other ranks if a callback throws, since they would wait for this one.
struct Interruption<'a>(&'a Round<'a>);

impl Drop for Interruption<'_> {
    #[cold]
    fn drop(&mut self) {
        let Round { comm, lane, signature, .. } = self.0;
        lane.board().fail(&error!(State, "rank {} left {signature} by an exception", comm.rank()));
    }
}

/// After a failure the rings may hold parts of it, so all later collectives fail too.
#[inline(always)]
pub fn run(
    comm: &Comm,
    lane: &Lane,
    signature: Signature,
    body: impl FnOnce(&Round, &mut Scratch) -> Result<()>,
) -> Result<()> {
    let mut scratch = comm.state().collective.lock(comm.threads())?;
    if let Some(failure) = lane.board().failure() {
        return Err(failure);
    }
    let notice = lane.own_notice();
    let round = Round { comm, lane, number: notice.finished(), signature };
    let interruption = Interruption(&round);
    let mut result = body(&round, &mut scratch);
    std::mem::forget(interruption);
    match &result {
        Ok(()) => notice.set_finished(round.number.wrapping_add(1)),
        Err(error) => result = Err(first_failure(lane, error)),
    }

    result
}

/// A peer's closed pipe is only the effect of the failure on the board.
#[cold]
fn first_failure(lane: &Lane, own: &Error) -> Error {
    lane.board().fail(own);
    lane.board().failure().filter(|_| own.status() == Status::State).unwrap_or_else(|| own.clone())
}

impl<'a> Round<'a> {
    #[inline]
    pub fn rank(&self) -> usize {
        self.comm.rank()
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.comm.size()
    }

    #[inline]
    pub fn pipe(&self, peer: usize) -> &'a Pipe {
        self.lane.collectives(peer)
    }

    #[inline(always)]
    pub fn envelope(&self, bytes: usize, dims: [u64; 2]) -> Envelope {
        Envelope { number: self.number, label: self.signature.0, bytes, dims }
    }

    #[inline(always)]
    pub fn is_own(&self, envelope: &Envelope) -> bool {
        envelope.number == self.number && self.signature.agrees_with(Signature(envelope.label))
    }

    /// Fails unless `envelope` is from the same call on rank `peer`.
    #[inline]
    pub fn admit(&self, peer: usize, envelope: &Envelope) -> Result<()> {
        if self.is_own(envelope) { Ok(()) } else { Err(self.foreign_message(peer, envelope)) }
    }

    #[cold]
    fn foreign_message(&self, peer: usize, envelope: &Envelope) -> Error {
        let theirs = Signature(envelope.label);
        match envelope.number.wrapping_sub(self.number) as i32 {
            0 => self.disagreement(peer, format_args!("calls {theirs}")),
            ..0 => self.disagreement(
                peer,
                format_args!(
                    "sent data in an earlier one, {theirs}, that rank {} did not take",
                    self.rank()
                ),
            ),
            _ => {
                self.disagreement(peer, format_args!("sent nothing in it and went on to {theirs}"))
            }
        }
    }

    /// `theirs` completes "rank 3 ...".
    #[cold]
    pub fn disagreement(&self, peer: usize, theirs: std::fmt::Arguments) -> Error {
        error!(
            Mismatch,
            "ranks disagree on a collective\n  rank {} calls {}\n  rank {peer} {theirs}",
            self.rank(),
            self.signature
        )
    }

    #[inline]
    pub fn check_size(&self, peer: usize, sent: usize, expected: usize) -> Result<()> {
        if sent != expected {
            let rank = self.rank();
            return Err(self.disagreement(peer, format_args!("gives {sent} bytes where rank {rank} expects {expected}: the counts do not add up")));
        }
        Ok(())
    }

    /// Why waiting for `peer` is pointless, if nothing from it is under way. It is read from the
    /// peer's own notice, so it holds whatever threads that rank has.
    pub fn objection_to(&self, peer: usize) -> Option<Error> {
        let notice = self.lane.notice(peer);
        let has_left = notice.has_left();
        if notice.finished().wrapping_sub(self.number) as i32 > 0 {
            return Some(self.disagreement(
                peer,
                format_args!("has finished it as another call, or with another root"),
            ));
        }
        if let Some(theirs) = notice
            .stuck_label(self.number)
            .map(Signature)
            .filter(|&theirs| !self.signature.agrees_with(theirs))
        {
            return Some(self.disagreement(peer, format_args!("calls {theirs}")));
        }
        has_left.then(|| {
            error!(
                Deadlock,
                "deadlock: a rank waits for one that has left\n  rank {} waits in {} for rank {peer}\n  \
                 rank {peer} has entered MPI_Finalize or freed the communicator",
                self.rank(),
                self.signature
            )
        })
    }
}

/// At a communicator's end: a collective in which a peer sent data that this rank did not take.
pub fn unmet_collective(state: &State) -> Option<String> {
    let lane = state.collective_lane().filter(|lane| lane.board().failure().is_none())?;
    lane.collective_pipes().iter().find_map(|pipe| {
        let theirs = Signature(pipe.peek().ok()??.envelope.label);
        Some(format!("ranks disagreed on a collective: rank {} called {theirs}, but rank {} never took its data", pipe.peer(), state.rank))
    })
}
