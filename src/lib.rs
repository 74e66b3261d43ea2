//! Messages, collectives and redistribution for MPI solvers. The interface is the C ABI in `ffi`.
//!
//! Each module uses only those listed before it; docs/architecture.md says what each one does.

#![deny(unsafe_code)]

#[macro_use]
pub mod error;

pub mod settings;

pub mod element;

pub mod record;

#[allow(unsafe_code)]
pub mod memory;

#[allow(unsafe_code)]
#[macro_use]
pub mod mpi;

#[allow(unsafe_code)]
pub mod link;

pub mod comm;

pub mod wait;

#[cfg(feature = "mpi")]
pub mod plain;

pub mod framed;

pub mod collective;

pub mod redistribute;

pub mod report;

#[allow(unsafe_code)]
pub mod ffi;
