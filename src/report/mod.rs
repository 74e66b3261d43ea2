//! What is said when a communicator or the job ends.

mod closing;
mod exchange;
pub mod statistics;
pub mod trace;
mod unreceived;

use std::sync::Arc;

pub use unreceived::check_drained;

use crate::comm::{self, Comm, Hooks, Options, State};
use crate::error::{Result, print_report};
use crate::mpi::Communicator;

pub const HOOKS: Hooks = Hooks { closed: closing::begin, finalizing };

fn finalizing() {
    if let Err(error) = closing::finish_all().and_then(|()| report_on_job()) {
        print_report(format_args!("in MPI_Finalize: {error}"));
    }
}

fn report_on_job() -> Result<()> {
    let all_take_part = comm::is_job_wide() || Communicator::world().size()? == 1;
    let duplicate = all_take_part.then(|| Communicator::world().duplicate()).transpose()?;
    let state = duplicate.map(State::without_lane).transpose()?;
    let job = state.map(|state| Comm::of_state(Arc::new(state), Options::default()));
    statistics::report(job.as_ref());
    trace::finish(job.as_ref());
    duplicate.map_or(Ok(()), Communicator::free)
}
