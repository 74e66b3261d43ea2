//! The root of a collective, which an intercommunicator names differently in each group.

use super::Comm;
use crate::error::Result;
use crate::mpi::sys;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Root {
    /// As MPI wants it.
    pub raw: i32,
    /// Whether this rank is the root.
    pub is_here: bool,
    /// Whether this rank has a block of its own to give or to get.
    pub has_block: bool,
}

impl Root {
    /// Not for an intercommunicator.
    #[inline]
    pub fn rank(self) -> usize {
        self.raw as usize
    }
}

impl Comm {
    /// Checks a caller's root argument.
    #[inline(always)]
    pub fn root(&self, raw: i32) -> Result<Root> {
        if self.is_inter() && [sys::root(), sys::proc_null()].contains(&raw) {
            return Ok(Root { raw, is_here: raw == sys::root(), has_block: false });
        }
        match self.peer(raw) {
            Ok(rank) => Ok(Root { raw, is_here: self.own_index() == Some(rank), has_block: true }),
            Err(error) => bail!(Argument, "bad root: {error}"),
        }
    }
}
