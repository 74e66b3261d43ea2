//! Collectives within one machine, as O(log p) steps of messages between pairs.

mod blocks;
mod bundles;
mod reduce;
mod requested;
mod round;
mod scan;
mod signature;
mod step;
mod transfers;
mod tree;

pub(super) use blocks::{exchange_equal, exchange_known, exchange_sparse, exchange_unknown};
pub(super) use reduce::{LARGEST_SHORT, fold, fold_short};
pub(super) use requested::try_scatter_requested;
pub use round::unmet_collective;
pub(super) use tree::{barrier, broadcast, broadcast_any, receive_broadcast};
