//! What the ranks of a machine tell each other about their collectives. Only a rank that has
//! waited long, or has failed, reads any of it that changes.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};

use crate::error::{Error, Status};

const NOBODY: u8 = 0;
const WRITING: u8 = 1;
const STATUSES: [Status; 4] = [Status::State, Status::Mismatch, Status::Deadlock, Status::Timeout];

/// The start of the segment.
#[repr(C, align(128))]
pub struct Board {
    token: AtomicU64,
    /// `NOBODY`, `WRITING`, or two more than the failure's index in `STATUSES`.
    failure: AtomicU8,
    report: [AtomicU8; 4000],
}

impl Board {
    /// Fails the communicator's collectives on all ranks. The first failure stands.
    pub fn fail(&self, error: &Error) {
        if self.failure.compare_exchange(NOBODY, WRITING, Relaxed, Relaxed).is_ok() {
            for (cell, byte) in self.report.iter().zip(error.to_string().bytes()) {
                cell.store(byte, Relaxed);
            }
            let index = STATUSES.iter().position(|&status| status == error.status());
            self.failure.store(2 + index.unwrap_or(0) as u8, Release);
        }
    }

    #[inline]
    pub fn failure(&self) -> Option<Error> {
        let index = self.failure.load(Acquire).checked_sub(2)?;
        Some(self.read_report(STATUSES[usize::from(index)]))
    }

    #[cold]
    fn read_report(&self, status: Status) -> Error {
        let bytes = self.report.iter().map(|cell| cell.load(Relaxed)).take_while(|&byte| byte != 0);
        Error::new(status, String::from_utf8_lossy(&Vec::from_iter(bytes)))
    }
}

/// One rank's line.
#[repr(C, align(128))]
pub struct Notice {
    finished: AtomicU32,
    left: AtomicBool,
    /// One more than the number of the collective that `stuck_label` describes, or 0.
    stuck_in: AtomicU64,
    stuck_label: AtomicU64,
}

impl Notice {
    /// How many collectives the rank has finished. All that they sent is visible.
    #[inline]
    pub fn finished(&self) -> u32 {
        self.finished.load(Acquire)
    }

    #[inline]
    pub fn set_finished(&self, count: u32) {
        self.finished.store(count, Release);
    }

    /// Whether the rank has freed the communicator or entered `MPI_Finalize`.
    pub fn has_left(&self) -> bool {
        self.left.load(Acquire)
    }

    pub fn leave(&self) {
        self.left.store(true, Release);
    }

    pub fn set_stuck(&self, number: u32, label: u64) {
        if self.stuck_label(number) != Some(label) {
            self.stuck_in.store(0, SeqCst);
            self.stuck_label.store(label, SeqCst);
            self.stuck_in.store(u64::from(number) + 1, SeqCst);
        }
    }

    /// The label of the rank's collective `number`, if it has said.
    pub fn stuck_label(&self, number: u32) -> Option<u64> {
        let is_current = || self.stuck_in.load(SeqCst) == u64::from(number) + 1;
        is_current().then(|| self.stuck_label.load(SeqCst)).filter(|_| is_current())
    }
}
