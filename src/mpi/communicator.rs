//! Making, freeing and asking about MPI communicators.

use std::ffi::{c_int, c_void};
use std::ptr;

use super::check;
use super::sys::{self, MPI_Comm, MPI_Group, MPI_Info};
use crate::error::Result;

local_mpi_functions! {
    fn MPI_Comm_rank(comm: MPI_Comm, rank: *mut c_int);
    fn MPI_Comm_size(comm: MPI_Comm, size: *mut c_int);
    fn MPI_Comm_test_inter(comm: MPI_Comm, flag: *mut c_int);
    fn MPI_Comm_dup(comm: MPI_Comm, out: *mut MPI_Comm);
    fn MPI_Comm_free(comm: *mut MPI_Comm);
    fn MPI_Comm_get_attr(comm: MPI_Comm, key: c_int, value: *mut c_void, found: *mut c_int);
}
mpi_functions! {
    fn MPI_Comm_remote_size(comm: MPI_Comm, size: *mut c_int);
    fn MPI_Comm_split(comm: MPI_Comm, colour: c_int, key: c_int, out: *mut MPI_Comm);
    fn MPI_Comm_split_type(comm: MPI_Comm, by: c_int, key: c_int, info: MPI_Info, out: *mut MPI_Comm);
    fn MPI_Comm_create_group(comm: MPI_Comm, group: MPI_Group, tag: c_int, out: *mut MPI_Comm);
    fn MPI_Comm_group(comm: MPI_Comm, out: *mut MPI_Group);
    fn MPI_Comm_remote_group(comm: MPI_Comm, out: *mut MPI_Group);
    fn MPI_Group_incl(group: MPI_Group, count: c_int, ranks: *const c_int, out: *mut MPI_Group);
    fn MPI_Group_translate_ranks(
        from: MPI_Group, count: c_int, ranks: *const c_int, to: MPI_Group, out: *mut c_int,
    );
    fn MPI_Group_free(group: *mut MPI_Group);
}

/// Its users stop using it when it is freed; `comm::State` keeps track of that.
#[derive(Clone, Copy, PartialEq)]
pub struct Communicator(MPI_Comm);

// SAFETY: MPI's handles are valid on every thread.
unsafe impl Send for Communicator {}
// SAFETY: as above.
unsafe impl Sync for Communicator {}

/// Calls an MPI function whose last argument is its result.
fn result_of<T>(mut result: T, call: impl FnOnce(*mut T) -> c_int) -> Result<T> {
    check(call(&mut result))?;
    Ok(result)
}

struct Group(MPI_Group);

impl Group {
    fn made_by(call: impl FnOnce(*mut MPI_Group) -> c_int) -> Result<Self> {
        result_of(sys::group_null(), call).map(Self)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // SAFETY: the group is ours.
        unsafe { MPI_Group_free(&mut self.0) };
    }
}

impl Communicator {
    /// # Safety
    /// `raw` is a live communicator.
    pub unsafe fn from_raw(raw: MPI_Comm) -> Self {
        Self(raw)
    }

    pub fn world() -> Self {
        Self(sys::comm_world())
    }

    pub fn own() -> Self {
        Self(sys::comm_self())
    }

    /// Whether it is one that nobody may free.
    pub fn is_predefined(self) -> bool {
        [sys::comm_world(), sys::comm_self()].contains(&self.0)
    }

    #[inline]
    pub fn raw(self) -> MPI_Comm {
        self.0
    }

    fn made_by(call: impl FnOnce(*mut MPI_Comm) -> c_int) -> Result<Self> {
        result_of(sys::comm_null(), call).map(Self)
    }

    pub fn rank(self) -> Result<usize> {
        // SAFETY: a live communicator and a place for the result.
        Ok(result_of(0, |out| unsafe { MPI_Comm_rank(self.0, out) })? as usize)
    }

    pub fn size(self) -> Result<usize> {
        // SAFETY: as for `rank`.
        Ok(result_of(0, |out| unsafe { MPI_Comm_size(self.0, out) })? as usize)
    }

    /// `None` unless this is an intercommunicator.
    pub fn remote_size(self) -> Result<Option<usize>> {
        // SAFETY: as for `rank`.
        if result_of(0, |out| unsafe { MPI_Comm_test_inter(self.0, out) })? == 0 {
            return Ok(None);
        }
        // SAFETY: as for `rank`.
        Ok(Some(result_of(0, |out| unsafe { MPI_Comm_remote_size(self.0, out) })? as usize))
    }

    #[inline]
    pub(super) fn attribute(self, key: c_int) -> Result<Option<*mut c_void>> {
        let (mut value, mut found) = (ptr::null_mut::<c_void>(), 0);
        // SAFETY: as for `rank`.
        check(unsafe { MPI_Comm_get_attr(self.0, key, (&raw mut value).cast(), &mut found) })?;
        Ok((found != 0).then_some(value))
    }

    pub fn duplicate(self) -> Result<Self> {
        // SAFETY: as for `rank`.
        Self::made_by(|out| unsafe { MPI_Comm_dup(self.0, out) })
    }

    pub fn split(self, colour: Option<i32>, key: i32) -> Result<Option<Self>> {
        let colour = colour.unwrap_or(sys::undefined());
        // SAFETY: as for `rank`.
        let made = Self::made_by(|out| unsafe { MPI_Comm_split(self.0, colour, key, out) })?;
        Ok((made.0 != sys::comm_null()).then_some(made))
    }

    /// The ranks on this machine, in the same order.
    pub fn split_by_machine(self) -> Result<Self> {
        let (shared, info) = (sys::comm_type_shared(), sys::info_null());
        // SAFETY: as for `rank`.
        Self::made_by(|out| unsafe { MPI_Comm_split_type(self.0, shared, 0, info, out) })
    }

    fn group(self) -> Result<Group> {
        // SAFETY: as for `rank`.
        Group::made_by(|out| unsafe { MPI_Comm_group(self.0, out) })
    }

    /// Collective over `ranks`, which are distinct and include this one.
    pub fn subgroup(self, ranks: &[i32]) -> Result<Self> {
        const TAG: c_int = 4242;
        let (all, count) = (self.group()?, ranks.len() as c_int);
        // SAFETY: `ranks` has `count` entries.
        let some =
            Group::made_by(|out| unsafe { MPI_Group_incl(all.0, count, ranks.as_ptr(), out) })?;
        // SAFETY: as for `rank`.
        Self::made_by(|out| unsafe { MPI_Comm_create_group(self.0, some.0, TAG, out) })
    }

    /// Each peer's rank in `MPI_COMM_WORLD`; negative for a process of another job.
    pub fn world_ranks(self) -> Result<Vec<i32>> {
        let (peers, count) = match self.remote_size()? {
            Some(count) => {
                // SAFETY: as for `rank`.
                let make = |out| unsafe { MPI_Comm_remote_group(self.0, out) };
                (Group::made_by(make)?, count)
            }
            None => (self.group()?, self.size()?),
        };
        let (world, ranks) = (Self::world().group()?, Vec::from_iter(0..count as c_int));
        let mut translated = vec![0; count];
        let (from, to) = (ranks.as_ptr(), translated.as_mut_ptr());
        // SAFETY: both arrays have `count` entries.
        check(unsafe { MPI_Group_translate_ranks(peers.0, count as c_int, from, world.0, to) })?;
        Ok(translated)
    }

    pub fn free(mut self) -> Result<()> {
        // SAFETY: a live communicator.
        check(unsafe { MPI_Comm_free(&mut self.0) })
    }
}
