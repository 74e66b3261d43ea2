//! The handle, the state kept on a communicator, and its set-up.

mod handle;
mod registry;
mod root;
mod set_up;
mod state;
mod watchdog;

pub use handle::{Comm, Options};
pub use registry::{Hooks, install, is_job_wide};
pub use root::Root;
pub use set_up::is_crowded;
pub use state::{Search, State};
pub use watchdog::in_mpi;
