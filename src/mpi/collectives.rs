//! MPI's collectives with one count for all ranks. Their callers size the buffers for the
//! communicator. A block that is already at its place in the other buffer goes as `MPI_IN_PLACE`.

use std::ffi::{c_int, c_void};

use super::sys::{self, MPI_Aint, MPI_Comm, MPI_Datatype, MPI_Op};
use super::{Communicator, Counted, Recipe, address, check};
use crate::element::{Element, Op};
use crate::error::Result;
use crate::memory::{Bytes, Grid, Scratch, Source, Target};

mpi_functions! {
    fn MPI_Type_get_true_extent(datatype: MPI_Datatype, lower: *mut MPI_Aint, extent: *mut MPI_Aint);
    fn MPI_Barrier(comm: MPI_Comm);
    fn MPI_Bcast(data: *mut c_void, count: c_int, datatype: MPI_Datatype, root: c_int, comm: MPI_Comm);
    fn MPI_Reduce(
        from: *const c_void, to: *mut c_void, count: c_int, datatype: MPI_Datatype, op: MPI_Op,
        root: c_int, comm: MPI_Comm,
    );
    fn MPI_Allreduce(from: *const c_void, to: *mut c_void, count: c_int, datatype: MPI_Datatype, op: MPI_Op, comm: MPI_Comm);
    fn MPI_Scan(from: *const c_void, to: *mut c_void, count: c_int, datatype: MPI_Datatype, op: MPI_Op, comm: MPI_Comm);
    fn MPI_Exscan(from: *const c_void, to: *mut c_void, count: c_int, datatype: MPI_Datatype, op: MPI_Op, comm: MPI_Comm);
    fn MPI_Gather(
        from: *const c_void, from_count: c_int, from_type: MPI_Datatype,
        to: *mut c_void, to_count: c_int, to_type: MPI_Datatype, root: c_int, comm: MPI_Comm,
    );
    fn MPI_Scatter(
        from: *const c_void, from_count: c_int, from_type: MPI_Datatype,
        to: *mut c_void, to_count: c_int, to_type: MPI_Datatype, root: c_int, comm: MPI_Comm,
    );
    fn MPI_Allgather(
        from: *const c_void, from_count: c_int, from_type: MPI_Datatype,
        to: *mut c_void, to_count: c_int, to_type: MPI_Datatype, comm: MPI_Comm,
    );
    fn MPI_Alltoall(
        from: *const c_void, from_count: c_int, from_type: MPI_Datatype,
        to: *mut c_void, to_count: c_int, to_type: MPI_Datatype, comm: MPI_Comm,
    );
}

/// As `FERRY_MPI_FAMILY`.
const MPICH: u32 = 2;

/// Which ranks get which result of a reduction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    ToRoot(i32),
    ToAll,
    Inclusive,
    Exclusive,
}

/// The address of a rank's own block, or `MPI_IN_PLACE` if it lies inside `all`.
#[inline]
pub(super) fn own_address<const A: bool, const B: bool>(
    own: Bytes<A>,
    all: Bytes<B>,
) -> *mut c_void {
    if own.overlaps(all) { sys::in_place() } else { address(own) }
}

fn int(count: usize) -> c_int {
    c_int::try_from(count).expect("callers cut counts to fit")
}

impl Communicator {
    pub fn barrier(self) -> Result<()> {
        // SAFETY: a live communicator.
        check(unsafe { MPI_Barrier(self.raw()) })
    }

    /// Only the root may pass memory that is not writable.
    #[inline(always)]
    pub fn broadcast<const WRITABLE: bool>(self, data: Grid<WRITABLE>, root: i32) -> Result<()> {
        let size = Counted::grid(data)?;
        // SAFETY: `size` describes `data`.
        check(unsafe { MPI_Bcast(address(data.span()), size.count, size.raw(), root, self.raw()) })
    }

    /// Each buffer holds `count` elements, or is empty on a rank where MPI ignores it.
    #[inline(always)]
    pub fn fold(
        self,
        fold: Fold,
        from: Source,
        to: Target,
        count: usize,
        by: Recipe,
    ) -> Result<()> {
        let in_place = from.is(to) && !to.is_empty();
        if let Fold::ToRoot(root @ 1..) = fold
            && in_place
            && sys::family() == MPICH
        {
            return self.reduce_from_copy(to, int(count), by, root);
        }
        let from = if in_place { sys::in_place() } else { address(from) };
        let (to, count, datatype, comm) = (address(to), int(count), by.datatype, self.raw());
        // SAFETY: see above.
        check(unsafe {
            match fold {
                Fold::ToRoot(root) => MPI_Reduce(from, to, count, datatype, by.op, root, comm),
                Fold::ToAll => MPI_Allreduce(from, to, count, datatype, by.op, comm),
                Fold::Inclusive => MPI_Scan(from, to, count, datatype, by.op, comm),
                Fold::Exclusive => MPI_Exscan(from, to, count, datatype, by.op, comm),
            }
        })
    }

    /// MPICH 4.0 crashes on `MPI_IN_PLACE` at any root but 0. MPI makes the copy, since only it
    /// knows where the datatype's bytes lie.
    #[inline(never)]
    fn reduce_from_copy(self, data: Target, count: c_int, by: Recipe, root: i32) -> Result<()> {
        let (mut lower, mut extent): (MPI_Aint, MPI_Aint) = (0, 0);
        // SAFETY: a live datatype and places for the results.
        check(unsafe { MPI_Type_get_true_extent(by.datatype, &mut lower, &mut extent) })?;
        let room = Scratch::new(data.len() + extent as usize)?;
        let (copy, data) =
            (address(room.target()).wrapping_byte_offset(-lower as _), address(data));
        // SAFETY: `data` holds `count` elements, and `copy` has room for them.
        unsafe {
            check(MPI_Gather(
                data,
                count,
                by.datatype,
                copy,
                count,
                by.datatype,
                0,
                sys::comm_self(),
            ))?;
            check(MPI_Reduce(copy, data, count, by.datatype, by.op, root, self.raw()))
        }
    }

    /// The largest of each value over all ranks.
    pub fn maxima<const N: usize>(self, own: [i64; N]) -> Result<[i64; N]> {
        let (mut all, by) = (own, Recipe::builtin(Element::I64, Op::Max)?.expect("MPI has it"));
        self.fold(Fold::ToAll, Source::of(&own), Target::of(&mut all), N, by)?;
        Ok(all)
    }

    /// To every rank if there is no root.
    #[inline(always)]
    pub fn gather(self, own: Source, all: Target, block: usize, root: Option<i32>) -> Result<()> {
        let (from, to, count, byte) =
            (own_address(own, all), address(all), int(block), sys::byte());
        // SAFETY: `own` has one block and `all` one for each peer, where MPI uses them.
        check(unsafe {
            match root {
                Some(root) => MPI_Gather(from, count, byte, to, count, byte, root, self.raw()),
                None => MPI_Allgather(from, count, byte, to, count, byte, self.raw()),
            }
        })
    }

    #[inline(always)]
    pub fn scatter(self, all: Source, own: Target, block: usize, root: i32) -> Result<()> {
        let (from, to, count, byte) =
            (address(all), own_address(own, all), int(block), sys::byte());
        // SAFETY: as for `gather`.
        check(unsafe { MPI_Scatter(from, count, byte, to, count, byte, root, self.raw()) })
    }

    #[inline(always)]
    pub fn all_to_all(self, from: Source, to: Target, block: usize) -> Result<()> {
        let (count, byte) = (int(block), sys::byte());
        // SAFETY: both have one block for each peer.
        check(unsafe {
            MPI_Alltoall(address(from), count, byte, address(to), count, byte, self.raw())
        })
    }
}
