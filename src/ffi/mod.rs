//! The C ABI. An entry point converts its arguments, calls one safe function and returns a status.
//!
//! All share one safety contract, which ferry.h states: a handle is live or null, and a pointer is
//! null or valid for its count until the call returns.
#![allow(non_camel_case_types, clippy::missing_safety_doc, clippy::too_many_arguments)]

mod blocks;
pub(crate) mod cast;
mod collective;
mod comm;
mod framed;
mod halo;
mod lent;
#[cfg(feature = "mpi")]
mod plain;
mod record;
mod redistribute;
mod shortcut;
mod sparse;
pub mod staging;
mod status;
pub mod types;

pub use comm::ferry_comm;
pub use status::ferry_status;
pub(crate) use status::{call, guard};
