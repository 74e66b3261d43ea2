//! Safe wrappers around MPI, and the stand-in for it in a build for one process.

#[macro_use]
pub mod sys;

/// Like `mpi_functions`, for those that the stand-in implements.
macro_rules! local_mpi_functions {
    ($(fn $name:ident $arguments:tt;)*) => {
        #[cfg(feature = "mpi")]
        mpi_functions! { $(fn $name $arguments;)* }
        #[cfg(not(feature = "mpi"))]
        use super::solo::{$($name),*};
    };
}

mod attribute;
mod blocks;
mod collectives;
mod communicator;
mod datatype;
mod environment;
mod exclusive;
mod messages;
#[cfg(feature = "mpi")]
pub mod plain;
mod reduction;
#[cfg(not(feature = "mpi"))]
mod solo;
pub mod sparse;

pub use attribute::{Key, at_finalize};
pub use blocks::Spread;
pub use collectives::Fold;
pub use communicator::Communicator;
pub use datatype::{Counted, Datatype, Gapped, Typing};
pub use environment::{
    Stage, abort, allowed_cores, check, fatal, is_multithreaded, save_last_words, stage,
    tag_upper_bound,
};
pub use exclusive::{Exclusive, Guard, Threads};
pub use messages::{Mailslot, Request, address};
pub use reduction::{Combine, Operator, Recipe};
