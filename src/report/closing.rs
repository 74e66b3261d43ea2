//! Ends a communicator's state without waiting for other ranks.
//!
//! Ferry's duplicate stays until all ranks have closed it, so that this rank can still tell those
//! who wait for it, and no message is left in MPI for a later communicator to find.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::unreceived;
use crate::comm::State;
use crate::error::{Result, print_report};
use crate::wait;

const SLEEP_AFTER: Duration = Duration::from_millis(5);

struct Closing {
    state: Arc<State>,
    finalizing: bool,
}

static CLOSING: Mutex<Vec<Closing>> = Mutex::new(Vec::new());

pub(super) fn begin(state: &Arc<State>, finalizing: bool) {
    if let Err(error) = try_begin(state, finalizing) {
        print_report(format_args!("while freeing a communicator: {error}"));
    }
}

fn try_begin(state: &Arc<State>, finalizing: bool) -> Result<()> {
    let lingers = state.search.get().is_some();
    // Lent tags end with the caller's communicator.
    if !lingers || !(finalizing || state.is_private) {
        unreceived::report(state)?;
    }
    if lingers {
        CLOSING.lock().unwrap().push(Closing { state: state.clone(), finalizing });
    } else if state.is_private {
        state.mpi.free()?;
    }
    bury().map(drop)
}

impl Closing {
    /// True once the duplicate has been freed.
    fn poll(&self) -> Result<bool> {
        let (state, has_frames) = (&self.state, self.finalizing || self.state.is_private);
        let mut search = state.search.get().expect("it lingers").lock().unwrap();
        let how =
            if self.finalizing { "has entered MPI_Finalize" } else { "has freed the communicator" };
        wait::answer_as_closed(state, &mut search, how, has_frames)?;
        if !search.questions.poll_closing()? {
            return Ok(false);
        }
        if has_frames {
            unreceived::report(state)?;
        }
        search.questions.comm().free().map(|()| true)
    }
}

/// Frees the duplicates that all ranks have closed. Returns whether none is left.
fn bury() -> Result<bool> {
    let mut result = Ok(());
    let Ok(mut closing) = CLOSING.try_lock() else { return Ok(false) };
    closing.retain(|entry| entry.poll().map_err(|error| result = Err(error)) == Ok(false));
    result.map(|()| closing.is_empty())
}

/// Waits, as `MPI_Finalize` would, until all ranks that share a duplicate with this one are here.
pub(super) fn finish_all() -> Result<()> {
    let start = Instant::now();
    while !bury()? {
        match start.elapsed() < SLEEP_AFTER {
            true => std::thread::yield_now(),
            false => std::thread::sleep(Duration::from_micros(500)),
        }
    }
    Ok(())
}
