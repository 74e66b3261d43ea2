//! Applies `FERRY_TIMEOUT` to blocking MPI calls, which nothing but a thread can interrupt.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, Once};
use std::time::Duration;

use crate::error::print_report;
use crate::mpi::{self, Communicator};
use crate::{record, settings};

/// What each blocked thread does, and for how long it has been seen doing it.
static CALLS: Mutex<BTreeMap<u64, (String, Duration)>> = Mutex::new(BTreeMap::new());

struct Watched(u64);

impl Drop for Watched {
    fn drop(&mut self) {
        CALLS.lock().unwrap().remove(&self.0);
    }
}

/// Runs a blocking MPI call. `describe` completes "rank 3 has waited in ...".
#[inline(always)]
pub fn in_mpi<T>(describe: impl FnOnce() -> String, call: impl FnOnce() -> T) -> T {
    let _waiting = record::Waiting::begin();
    let _watched = settings::get().timeout.map(|limit| watch(describe, limit));
    call()
}

#[cold]
fn watch(describe: impl FnOnce() -> String, limit: Duration) -> Watched {
    static STARTED: Once = Once::new();
    static NEXT: AtomicU64 = AtomicU64::new(0);
    STARTED.call_once(|| {
        let rank = Communicator::world().rank().unwrap_or_default();
        std::thread::spawn(move || patrol(rank, limit));
    });
    let id = NEXT.fetch_add(1, Relaxed);
    CALLS.lock().unwrap().insert(id, (describe(), Duration::ZERO));
    Watched(id)
}

/// Counts its own ticks, not the clock, so that time spent suspended does not count.
fn patrol(rank: usize, limit: Duration) {
    let tick = (limit / 8).clamp(Duration::from_millis(1), Duration::from_secs(1));
    loop {
        std::thread::sleep(tick);
        for (what, waited) in CALLS.lock().unwrap().values_mut() {
            if *waited >= limit {
                print_report(format_args!(
                    "FERRY_TIMEOUT: rank {rank} of the job has waited {limit:?} in {what}\n\
                     ferry: MPI cannot give the call's buffers back; aborting the job"
                ));
                mpi::save_last_words();
                // MPI_Abort is not for a thread that MPI does not know of.
                std::process::abort();
            }
            *waited += tick;
        }
    }
}
