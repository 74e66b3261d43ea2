//! Collectives within one machine, as O(log p) steps of messages between pairs.

mod blocks;
mod bundles;
mod reduce;
mod round;
mod signature;
mod step;
mod tree;

pub(super) use blocks::{exchange, exchange_sparse};
pub(super) use reduce::fold;
pub use round::unmet_collective;
pub(super) use tree::{barrier, broadcast, broadcast_any, receive_broadcast};
