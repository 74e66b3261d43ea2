//! Callers' memory. It may be uninitialised and a peer may write it, so it is never a Rust slice.

mod bytes;
mod grid;
pub mod indexed;
mod kernel;
mod prefetch;
pub mod records;
mod scratch;
mod valgrind;

pub use bytes::{Bytes, Source, Target};
pub use grid::{Grid, Layout, SourceGrid, TargetGrid};
pub use kernel::Kernel;
pub use prefetch::{prefetch, prefetch_for_write};
pub use scratch::{Arena, Scratch, SmallScratch, prepare};
pub use valgrind::mark_defined;
