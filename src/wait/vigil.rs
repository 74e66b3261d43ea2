//! A wait that has outlasted the quick polls.

use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::Pending;
use super::intake::{Intakes, NEVER_BLOCKS};
use super::search::Seeker;
use crate::comm::{self, Comm};
use crate::error::{Result, Status};
use crate::link::Progress;
use crate::{mpi, settings};

const POLLS_BETWEEN_CHORES: u32 = 64;
const YIELD_AFTER: Duration = Duration::from_micros(200);
/// A blocked sender asks this soon, since intake may be all that a cycle needs.
const SENDER_PATIENCE: Duration = Duration::from_millis(2);
const LONGEST_BETWEEN_SEARCHES: Duration = Duration::from_secs(60);
/// A longer gap between two chores is time spent suspended, and does not count as waiting.
const LONGEST_GAP: Duration = Duration::from_millis(500);

struct Vigil<'a> {
    comm: &'a Comm,
    intakes: Intakes<'a>,
    seeker: Seeker<'a>,
    last_chore: Instant,
    /// Since anything last moved.
    idle: Duration,
    /// The value of `idle` at the last search.
    searched_at: Duration,
    probes: i32,
}

#[inline(never)]
pub(super) fn keep(comm: &Comm, pending: &mut dyn Pending) -> Result<()> {
    let mut vigil = Vigil {
        comm,
        intakes: Intakes::default(),
        seeker: Seeker::new(comm),
        last_chore: Instant::now(),
        idle: Duration::ZERO,
        searched_at: Duration::ZERO,
        probes: 0,
    };
    let Err(error) = vigil.run(pending) else { return Ok(()) };
    // After a timeout nothing is known to end.
    if error.status() != Status::Timeout {
        while vigil.poll_begun(pending).is_ok_and(|progress| progress != Progress::Done) {
            std::thread::yield_now();
        }
    }
    if pending.can_give_up() && vigil.intakes.is_empty() { Err(error) } else { mpi::fatal(error) }
}

impl Vigil<'_> {
    fn run(&mut self, pending: &mut dyn Pending) -> Result<()> {
        let (mut polls, mut finished) = (POLLS_BETWEEN_CHORES, false);
        loop {
            let own = if finished { Progress::Done } else { pending.poll()? };
            finished = own == Progress::Done;
            match own.and(self.intakes.poll()?) {
                Progress::Done => return Ok(()),
                Progress::Moved => (self.idle, self.searched_at) = (Duration::ZERO, Duration::ZERO),
                Progress::Idle if polls < POLLS_BETWEEN_CHORES && !self.is_yielding() => polls += 1,
                Progress::Idle => {
                    polls = 0;
                    self.do_chores(pending)?;
                }
            }
        }
    }

    fn poll_begun(&mut self, pending: &mut dyn Pending) -> Result<Progress> {
        Ok(pending.poll_begun()?.and(self.intakes.poll()?))
    }

    fn is_yielding(&self) -> bool {
        self.idle >= YIELD_AFTER || comm::is_crowded()
    }

    fn do_chores(&mut self, pending: &mut dyn Pending) -> Result<()> {
        let now = Instant::now();
        self.idle += (now - self.last_chore).min(LONGEST_GAP);
        self.last_chore = now;
        pending.check()?;
        let patience = settings::get().patience;
        let is_sending = self.take_in(pending)?;
        if !self.seeker.serve(pending, &mut self.intakes, self.idle >= patience)? {
            self.progress_mpi()?;
        }
        let first = if is_sending { patience.min(SENDER_PATIENCE) } else { patience };
        let pause = self.searched_at.min(LONGEST_BETWEEN_SEARCHES);
        if self.idle >= first.max(self.searched_at + pause) {
            self.searched_at = self.idle;
            self.seeker.search(pending, self.idle >= patience)?;
        }
        if self.idle >= patience {
            pending.audit()?;
        }
        if let Some(limit) = settings::get().timeout.filter(|&limit| self.idle >= limit) {
            let report = self.seeker.describe(pending)?;
            bail!(Timeout, "FERRY_TIMEOUT of {limit:?} has passed:\n{report}");
        }
        if self.is_yielding() {
            std::thread::yield_now();
        }
        Ok(())
    }

    /// A peer that this rank sends to may be sending too. One of the two has to take the other's
    /// frame in, and the higher rank goes first. Small frames seldom hold their sender up.
    fn take_in(&mut self, pending: &dyn Pending) -> Result<bool> {
        let mut peers = SmallVec::<[usize; 8]>::new();
        pending.blocked_on(&mut |peer| peers.push(peer));
        let (state, threads, any_size) =
            (self.comm.state(), self.comm.threads(), self.idle >= YIELD_AFTER);
        for &peer in &peers {
            self.intakes.begin(state, threads, peer, |frame| {
                any_size || (peer < state.rank && frame.bytes() > NEVER_BLOCKS)
            })?;
        }
        Ok(!peers.is_empty())
    }

    /// Only a probe that misses makes progress. A caller's message could match one tag; hardly two.
    fn progress_mpi(&mut self) -> Result<()> {
        self.probes ^= 1;
        self.comm.state().mpi.probe(None, mpi::tag_upper_bound() - self.probes).map(drop)
    }
}
