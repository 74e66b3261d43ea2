//! Ordinary MPI messages and requests on the caller's communicator, which match raw MPI calls.
//!
//! A small message costs MPI about 100 ns, so each call is inlined whole into its entry point.

mod checks;
pub mod collectives;
mod messages;
mod registry;
mod requests;

pub use messages::{
    count, probe, receive, receive_any, receive_matched, send, send_receive, start_all_to_all,
    start_receive, start_receive_matched, start_send,
};
pub use registry::{Entry, Handler, Registry};
pub use requests::{cancel, end_all, end_any, end_some, free};

/// Whether no timeout, statistics or registry needs to know of this handle's calls.
#[inline(always)]
pub fn is_unobserved(comm: &crate::comm::Comm) -> bool {
    comm.state().is_unwatched() && !crate::record::enabled() && comm.extension.get().is_none()
}

/// A rank and a tag as the caller gave them, wildcards included.
#[derive(Clone, Copy)]
pub struct Address {
    pub peer: i32,
    pub tag: i32,
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        use crate::mpi::sys;
        match self.peer {
            peer if peer == sys::any_source() => f.write_str("any rank"),
            peer if peer == sys::proc_null() => f.write_str("MPI_PROC_NULL"),
            peer => write!(f, "rank {peer}"),
        }?;
        match self.tag {
            tag if tag == sys::any_tag() => f.write_str(" with any tag"),
            tag => write!(f, " with tag {tag}"),
        }
    }
}
