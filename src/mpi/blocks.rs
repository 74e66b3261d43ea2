//! MPI's collectives with one block of any size and place for each peer.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;

use smallvec::SmallVec;

use super::sys::{self, MPI_Comm, MPI_Datatype};
use super::{Communicator, Counted, Datatype, address, check};
use crate::error::Result;
use crate::memory::{Bytes, Source, Target};
use crate::settings;

mpi_functions! {
    fn MPI_Gatherv(
        from: *const c_void, count: c_int, from_type: MPI_Datatype, to: *mut c_void,
        counts: *const c_int, offsets: *const c_int, to_type: MPI_Datatype, root: c_int, comm: MPI_Comm,
    );
    fn MPI_Allgatherv(
        from: *const c_void, count: c_int, from_type: MPI_Datatype, to: *mut c_void,
        counts: *const c_int, offsets: *const c_int, to_type: MPI_Datatype, comm: MPI_Comm,
    );
    fn MPI_Scatterv(
        from: *const c_void, counts: *const c_int, offsets: *const c_int, from_type: MPI_Datatype,
        to: *mut c_void, count: c_int, to_type: MPI_Datatype, root: c_int, comm: MPI_Comm,
    );
    fn MPI_Alltoallw(
        from: *const c_void, from_counts: *const c_int, from_offsets: *const c_int,
        from_types: *const MPI_Datatype, to: *mut c_void, to_counts: *const c_int,
        to_offsets: *const c_int, to_types: *const MPI_Datatype, comm: MPI_Comm,
    );
}

type PerPeer<T> = SmallVec<[T; 16]>;

/// The block at the lowest address, from which MPI counts the offsets.
#[inline]
fn lowest<'a, const WRITABLE: bool>(blocks: &[Bytes<'a, WRITABLE>]) -> Bytes<'a, WRITABLE> {
    let filled = blocks.iter().filter(|block| !block.is_empty());
    filled.min_by_key(|block| block.as_ptr()).copied().unwrap_or(Bytes::EMPTY)
}

#[inline]
fn offset<const WRITABLE: bool>(block: Bytes<WRITABLE>, base: Bytes<WRITABLE>) -> usize {
    if block.is_empty() { 0 } else { block.as_ptr().addr() - base.as_ptr().addr() }
}

/// Blocks as `int` counts and offsets of one datatype.
pub struct Spread<'a, const WRITABLE: bool> {
    base: *mut c_void,
    counts: PerPeer<c_int>,
    offsets: PerPeer<c_int>,
    unit: Datatype,
    blocks: PhantomData<Bytes<'a, WRITABLE>>,
}

impl<'a, const WRITABLE: bool> Spread<'a, WRITABLE> {
    /// Counts in bytes if those fit, else in elements of `size` bytes. `None` if neither does.
    #[inline]
    pub fn of(blocks: &[Bytes<'a, WRITABLE>], size: usize) -> Result<Option<Self>> {
        let base = lowest(blocks);
        let numbers = || blocks.iter().map(|&block| [block.len(), offset(block, base)]);
        let fits = |unit: usize| {
            numbers().flatten().all(|n| n % unit == 0 && n / unit <= i32::MAX as usize)
        };
        let (unit, (counts, offsets)) = if fits(1) {
            let pairs = numbers().map(|[len, at]| (len as c_int, at as c_int));
            (Datatype::borrowed(sys::byte()), pairs.unzip())
        } else if fits(size) {
            let pairs = numbers().map(|[len, at]| ((len / size) as c_int, (at / size) as c_int));
            (Datatype::record(size)?, pairs.unzip())
        } else {
            return Ok(None);
        };
        Ok(Some(Self { base: address(base), counts, offsets, unit, blocks: PhantomData }))
    }
}

/// Blocks with a datatype each, so that one which does not fit `int` concerns no other rank.
struct Typed {
    base: *mut c_void,
    counts: PerPeer<c_int>,
    offsets: PerPeer<c_int>,
    types: PerPeer<MPI_Datatype>,
    derived: Vec<Datatype>,
}

impl Typed {
    #[inline]
    fn of<const WRITABLE: bool>(blocks: &[Bytes<WRITABLE>]) -> Result<Self> {
        let (base, limit) = (lowest(blocks), settings::get().int_limit);
        let mut typed = Self {
            base: address(base),
            counts: PerPeer::new(),
            offsets: PerPeer::new(),
            types: PerPeer::new(),
            derived: Vec::new(),
        };
        for &block in blocks {
            let (mut count, mut at, mut datatype) = (block.len(), offset(block, base), sys::byte());
            if count.max(at) > limit {
                let derived = Datatype::run(datatype, count, at as isize)?;
                (count, at, datatype) = (1, 0, derived.raw());
                typed.derived.push(derived);
            }
            typed.counts.push(count as c_int);
            typed.offsets.push(at as c_int);
            typed.types.push(datatype);
        }
        Ok(typed)
    }
}

impl Communicator {
    /// To every rank if there is no root. `own` is `None` if it is already in place.
    #[inline]
    pub fn gather_blocks(
        self,
        own: Option<Source>,
        all: &Spread<true>,
        root: Option<i32>,
    ) -> Result<()> {
        let (from, size) =
            (own.map_or(sys::in_place(), address), Counted::bytes(own.map_or(0, Source::len))?);
        let (counts, offsets, unit) = (all.counts.as_ptr(), all.offsets.as_ptr(), all.unit.raw());
        // SAFETY: `all` has a block for each peer, where MPI uses it.
        check(unsafe {
            match root {
                Some(root) => MPI_Gatherv(
                    from,
                    size.count,
                    size.raw(),
                    all.base,
                    counts,
                    offsets,
                    unit,
                    root,
                    self.raw(),
                ),
                None => MPI_Allgatherv(
                    from,
                    size.count,
                    size.raw(),
                    all.base,
                    counts,
                    offsets,
                    unit,
                    self.raw(),
                ),
            }
        })
    }

    #[inline]
    pub fn scatter_blocks(self, all: &Spread<false>, own: Option<Target>, root: i32) -> Result<()> {
        let (to, size) =
            (own.map_or(sys::in_place(), address), Counted::bytes(own.map_or(0, Target::len))?);
        let (counts, offsets, unit) = (all.counts.as_ptr(), all.offsets.as_ptr(), all.unit.raw());
        // SAFETY: as for `gather_blocks`.
        check(unsafe {
            MPI_Scatterv(
                all.base,
                counts,
                offsets,
                unit,
                to,
                size.count,
                size.raw(),
                root,
                self.raw(),
            )
        })
    }

    /// A copy by MPI, on a communicator of one rank.
    pub fn copy(self, from: Source, to: Target) -> Result<()> {
        self.exchange_blocks(&[from], &[to])
    }

    #[inline]
    pub fn exchange_blocks(self, outgoing: &[Source], incoming: &[Target]) -> Result<()> {
        let (from, to) = (Typed::of(outgoing)?, Typed::of(incoming)?);
        // SAFETY: both have a block for each peer.
        check(unsafe {
            MPI_Alltoallw(
                from.base,
                from.counts.as_ptr(),
                from.offsets.as_ptr(),
                from.types.as_ptr(),
                to.base,
                to.counts.as_ptr(),
                to.offsets.as_ptr(),
                to.types.as_ptr(),
                self.raw(),
            )
        })
    }
}
