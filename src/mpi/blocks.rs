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
    fn MPI_Alltoallv(
        from: *const c_void, from_counts: *const c_int, from_offsets: *const c_int,
        from_type: MPI_Datatype, to: *mut c_void, to_counts: *const c_int,
        to_offsets: *const c_int, to_type: MPI_Datatype, comm: MPI_Comm,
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

impl<const WRITABLE: bool> Default for Spread<'_, WRITABLE> {
    #[inline(always)]
    fn default() -> Self {
        let (counts, offsets, unit) =
            (PerPeer::new(), PerPeer::new(), Datatype::borrowed(sys::byte()));
        Self { base: address(Bytes::<WRITABLE>::EMPTY), counts, offsets, unit, blocks: PhantomData }
    }
}

impl<'a, const WRITABLE: bool> Spread<'a, WRITABLE> {
    /// Counts in bytes if those fit, else in elements of `size` bytes. False if neither does.
    #[inline(always)]
    pub fn describe(&mut self, blocks: &[Bytes<'a, WRITABLE>], size: usize) -> Result<bool> {
        let base = lowest(blocks);
        self.base = address(base);
        if self.count(blocks, base, |bytes| c_int::try_from(bytes).ok()).is_some() {
            return Ok(true);
        }
        let in_elements = |bytes: usize| {
            c_int::try_from(bytes / size).ok().filter(|_| bytes.is_multiple_of(size))
        };
        let fits = self.count(blocks, base, in_elements).is_some();
        if fits {
            self.unit = Datatype::record(size)?;
        }
        Ok(fits)
    }

    #[inline(always)]
    fn count(
        &mut self,
        blocks: &[Bytes<WRITABLE>],
        base: Bytes<WRITABLE>,
        in_units: impl Fn(usize) -> Option<c_int>,
    ) -> Option<()> {
        self.counts.clear();
        self.offsets.clear();
        for &block in blocks {
            self.counts.push(in_units(block.len())?);
            self.offsets.push(in_units(offset(block, base))?);
        }
        Some(())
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
    /// To every rank if there is no root. MPI ignores `own` if it is `in_place`.
    #[inline]
    pub fn gather_blocks(
        self,
        own: Source,
        in_place: bool,
        all: &Spread<true>,
        root: Option<i32>,
    ) -> Result<()> {
        let (from, size) =
            (if in_place { sys::in_place() } else { address(own) }, Counted::bytes(own.len())?);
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

    #[inline(always)]
    pub fn scatter_blocks(
        self,
        all: &Spread<false>,
        own: Target,
        in_place: bool,
        root: i32,
    ) -> Result<()> {
        let (to, size) =
            (if in_place { sys::in_place() } else { address(own) }, Counted::bytes(own.len())?);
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

    #[inline]
    pub fn all_to_all_blocks(self, from: &Spread<false>, to: &Spread<true>) -> Result<()> {
        // SAFETY: both have a block for each peer.
        check(unsafe {
            MPI_Alltoallv(
                from.base,
                from.counts.as_ptr(),
                from.offsets.as_ptr(),
                from.unit.raw(),
                to.base,
                to.counts.as_ptr(),
                to.offsets.as_ptr(),
                to.unit.raw(),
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
