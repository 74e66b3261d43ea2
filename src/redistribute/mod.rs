//! Moves records between ranks.

pub mod halo;
pub mod sparse;
