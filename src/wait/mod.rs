//! The one polling loop. While a call waits, it keeps MPI progressing, takes in frames whose
//! senders are blocked, yields the core, applies the timeout and looks for a deadlock.

mod intake;
mod search;
mod vigil;

use serde::{Deserialize, Serialize};

pub use crate::comm::in_mpi;
pub use intake::discard;
pub use search::answer_as_closed;

use crate::comm::{self, Comm};
use crate::error::Result;
use crate::link::{Method, Progress};
use crate::record;

/// Polls with nothing else between them.
const QUICK_POLLS: u32 = 64;
const CROWDED_POLLS: u32 = 4;

/// What a peer has to do before a wait can end. Numbers count a pair's messages from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Need {
    SendFrame(u32),
    TakeFrame(u32),
    SendPart(u32),
    /// For a collective: take this message, or read on from where the full ring has stalled.
    TakePart {
        number: u32,
        stalled_at: Option<u64>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edge {
    pub peer: usize,
    pub need: Need,
    /// Completes "rank 3 waits ...".
    pub text: String,
}

/// A call that cannot finish yet.
pub trait Pending {
    fn poll(&mut self) -> Result<Progress>;

    /// What it waits for, as of the last poll. It cannot end before all of these are met, and it
    /// sends nothing that it has not begun to.
    fn edges(&self) -> Vec<Edge>;

    /// Completes "rank 3 waits ..." if there are no edges.
    fn purpose(&self) -> &str {
        "for the rest of a message"
    }

    /// The peers that it is sending frames to.
    fn blocked_on(&self, _each: &mut dyn FnMut(usize)) {}

    /// After an error: polls only the transfers whose peers are at work on them, so that they end.
    fn poll_begun(&mut self) -> Result<Progress> {
        Ok(Progress::Done)
    }

    /// Whether it can be dropped with no MPI request left running on the caller's buffers.
    fn can_give_up(&self) -> bool;

    /// Fails if this wait is known to be endless. Called often, so it must be cheap.
    fn check(&mut self) -> Result<()> {
        Ok(())
    }

    /// The same, for what is only worth looking at after a long wait.
    fn audit(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Between two quick polls. False once a wait has had `most` of them.
#[inline(always)]
fn pause(polls: u32, most: u32) -> bool {
    if !comm::is_crowded() {
        return polls < most;
    }
    // A yield may last for long, and MPI makes no progress meanwhile.
    polls < CROWDED_POLLS && {
        std::thread::yield_now();
        true
    }
}

/// How to send large messages to so many peers at once. The ring keeps the sender at work, which
/// pays only for one peer, and if the two have a core each.
#[inline(always)]
pub fn method_for(peers: usize) -> Method {
    if peers > 1 || comm::is_crowded() { Method::Direct } else { Method::Quickest }
}

/// Gives a small message a moment to come, before a caller prepares for a real wait.
#[inline(always)]
pub fn briefly(mut is_ready: impl FnMut() -> Result<bool>) -> Result<bool> {
    if is_ready()? {
        return Ok(true);
    }
    let _waiting = record::Waiting::begin();
    let mut polls = 0;
    while pause(polls, 16 * QUICK_POLLS) {
        if is_ready()? {
            return Ok(true);
        }
        polls += 1;
    }
    Ok(false)
}

/// Polls until the call is done.
#[inline]
pub fn until(comm: &Comm, pending: &mut impl Pending) -> Result<()> {
    if pending.poll()? == Progress::Done {
        return Ok(());
    }
    let _waiting = record::Waiting::begin();
    let mut idle = 0;
    while pause(idle, QUICK_POLLS) {
        match pending.poll()? {
            Progress::Done => return Ok(()),
            Progress::Moved => idle = 0,
            Progress::Idle => idle += 1,
        }
    }
    vigil::keep(comm, pending)
}

/// Polls MPI requests or the like, whose peers are not known. `what` completes "rank 3 waits ...".
#[inline]
pub fn until_true(comm: &Comm, what: &str, done: impl FnMut() -> Result<bool>) -> Result<()> {
    struct Condition<'a, F>(F, &'a str);

    impl<F: FnMut() -> Result<bool>> Pending for Condition<'_, F> {
        fn purpose(&self) -> &str {
            self.1
        }
        fn poll(&mut self) -> Result<Progress> {
            self.0().map(Progress::done_if)
        }

        fn edges(&self) -> Vec<Edge> {
            Vec::new()
        }

        fn can_give_up(&self) -> bool {
            false
        }
    }

    until(comm, &mut Condition(done, what))
}
