//! Moves records between ranks: partitions, sorts, scatters, sparse exchanges and halo plans.

pub mod halo;
pub mod partition;
pub mod scatter;
pub mod sort;
pub mod sparse;

mod group;
mod local;
mod route;
mod select;
mod shares;

pub use group::Group;
pub use local::{Compare, Lender, Order, Threads, numeric_order, order_by};

use crate::error::Result;
use crate::memory::records::Slots;

/// Gives room for this many elements of output. It is called at most once.
pub type Output<'a, 'out> = &'a dyn Fn(usize) -> Result<Slots<'out>>;
