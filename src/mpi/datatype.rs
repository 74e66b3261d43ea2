//! Datatypes: those that Ferry builds for large or strided data, and those that callers bring.

use std::ffi::{c_int, c_void};

use super::sys::{self, MPI_Aint, MPI_Comm, MPI_Count, MPI_Datatype};
use super::{address, check};
use crate::element::{Element, Kind};
use crate::error::Result;
use crate::memory::{Grid, Layout, Source, Target};
use crate::settings;

mpi_functions! {
    fn MPI_Type_contiguous(count: c_int, old: MPI_Datatype, out: *mut MPI_Datatype);
    fn MPI_Type_create_hvector(
        count: c_int, run: c_int, stride: MPI_Aint, old: MPI_Datatype, out: *mut MPI_Datatype,
    );
    fn MPI_Type_create_struct(
        count: c_int, runs: *const c_int, offsets: *const MPI_Aint, old: *const MPI_Datatype,
        out: *mut MPI_Datatype,
    );
    fn MPI_Type_create_resized(old: MPI_Datatype, lower: MPI_Aint, extent: MPI_Aint, out: *mut MPI_Datatype);
    fn MPI_Type_commit(datatype: *mut MPI_Datatype);
    fn MPI_Type_free(datatype: *mut MPI_Datatype);
    fn MPI_Type_size_x(datatype: MPI_Datatype, size: *mut MPI_Count);
    fn MPI_Type_get_extent(datatype: MPI_Datatype, lower: *mut MPI_Aint, extent: *mut MPI_Aint);
    fn MPI_Type_get_envelope(
        datatype: MPI_Datatype, integers: *mut c_int, addresses: *mut c_int, datatypes: *mut c_int,
        combiner: *mut c_int,
    );
    fn MPI_Type_get_contents(
        datatype: MPI_Datatype, integer_count: c_int, address_count: c_int, datatype_count: c_int,
        integers: *mut c_int, addresses: *mut MPI_Aint, datatypes: *mut MPI_Datatype,
    );
    fn MPI_Pack(
        from: *const c_void, count: c_int, datatype: MPI_Datatype, to: *mut c_void, len: c_int,
        position: *mut c_int, comm: MPI_Comm,
    );
    fn MPI_Unpack(
        from: *const c_void, len: c_int, position: *mut c_int, to: *mut c_void, count: c_int,
        datatype: MPI_Datatype, comm: MPI_Comm,
    );
}

impl Element {
    /// The predefined datatype of this kind and size, if MPI has one.
    #[inline]
    pub fn mpi_datatype(self) -> Option<MPI_Datatype> {
        let mut rows = sys::predefined().iter();
        let row =
            rows.find(|row| row.kind == self.kind as u32 && row.size as usize == self.size)?;
        Some(row.datatype)
    }

    #[inline]
    pub fn of_predefined(datatype: MPI_Datatype) -> Option<Self> {
        let row = sys::predefined().iter().find(|row| row.datatype == datatype)?;
        // An MPI built without C++ or Fortran leaves some of its names null.
        let kind = Kind::from_number(row.kind).filter(|_| datatype != sys::datatype_null())?;
        Some(Self::new(kind, row.size as usize))
    }
}

/// A datatype, freed on drop if Ferry made it. MPI lets pending operations outlive that.
pub struct Datatype {
    raw: MPI_Datatype,
    owned: bool,
}

impl Drop for Datatype {
    #[inline]
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: the handle is ours.
            unsafe { MPI_Type_free(&mut self.raw) };
        }
    }
}

impl Datatype {
    #[inline]
    pub(super) fn borrowed(raw: MPI_Datatype) -> Self {
        Self { raw, owned: false }
    }

    #[inline]
    pub fn raw(&self) -> MPI_Datatype {
        self.raw
    }

    fn made_by(make: impl FnOnce(*mut MPI_Datatype) -> c_int) -> Result<Self> {
        let mut raw = sys::datatype_null();
        check(make(&mut raw))?;
        let mut made = Self { raw, owned: true };
        // SAFETY: the handle is ours.
        check(unsafe { MPI_Type_commit(&mut made.raw) })?;
        Ok(made)
    }

    /// `size` bytes as one element.
    pub fn record(size: usize) -> Result<Self> {
        Self::run(sys::byte(), size, 0)
    }

    /// `count` times `old`, from byte `offset` on, for any count. The signature is unchanged.
    pub(super) fn run(old: MPI_Datatype, count: usize, offset: isize) -> Result<Self> {
        let chunk = settings::get().chunk().max(count >> 30);
        if count <= chunk && offset == 0 {
            // SAFETY: a live datatype and a place for the result.
            return Self::made_by(|out| unsafe { MPI_Type_contiguous(count as c_int, old, out) });
        }
        let extent = Self::borrowed(old).bounds()?.1;
        // SAFETY: as above.
        let piece = Self::made_by(|out| unsafe { MPI_Type_contiguous(chunk as c_int, old, out) })?;
        let (whole, rest) = (count / chunk, count % chunk);
        let runs = [whole as c_int, rest as c_int];
        let offsets = [offset, offset + (count - rest) as isize * extent].map(|at| at as MPI_Aint);
        let types = [piece.raw, old];
        // SAFETY: each array has two entries.
        let joined = Self::made_by(|out| unsafe {
            MPI_Type_create_struct(2, runs.as_ptr(), offsets.as_ptr(), types.as_ptr(), out)
        })?;
        let span = (count as isize * extent) as MPI_Aint;
        // SAFETY: a live datatype and a place for the result.
        Self::made_by(|out| unsafe { MPI_Type_create_resized(joined.raw, offsets[0], span, out) })
    }

    /// The lower bound and the extent.
    pub(super) fn bounds(&self) -> Result<(isize, isize)> {
        let (mut lower, mut extent): (MPI_Aint, MPI_Aint) = (0, 0);
        // SAFETY: a live datatype and places for the results.
        check(unsafe { MPI_Type_get_extent(self.raw, &mut lower, &mut extent) })?;
        #[allow(clippy::unnecessary_cast, reason = "MPI_Aint differs between MPIs")]
        Ok((lower as isize, extent as isize))
    }

    pub(super) fn size(&self) -> Result<isize> {
        let mut size = 0;
        // SAFETY: as for `bounds`.
        check(unsafe { MPI_Type_size_x(self.raw, &mut size) })?;
        Ok(size as isize)
    }

    /// The numbers of integers, addresses and datatypes that it was made from, and the combiner.
    fn envelope(&self) -> Result<[c_int; 4]> {
        let [mut integers, mut addresses, mut types, mut combiner] = [0; 4];
        // SAFETY: as for `bounds`.
        check(unsafe {
            MPI_Type_get_envelope(
                self.raw,
                &mut integers,
                &mut addresses,
                &mut types,
                &mut combiner,
            )
        })?;
        Ok([integers, addresses, types, combiner])
    }

    /// Whether its bytes in memory are its bytes on the wire: no gaps, and no reordering.
    fn is_dense(&self) -> Result<bool> {
        if self.bounds()? != (0, self.size()?) {
            return Ok(false);
        }
        let [integer_count, address_count, type_count, combiner] = self.envelope()?;
        let is_struct = combiner == sys::combiner_struct();
        let wrappers = [sys::combiner_dup(), sys::combiner_contiguous(), sys::combiner_resized()];
        if !is_struct && !wrappers.contains(&combiner) {
            return Ok(combiner == sys::combiner_named());
        }
        let mut integers = vec![0; integer_count as usize];
        let mut addresses = vec![0; address_count as usize];
        let mut types = vec![sys::datatype_null(); type_count as usize];
        // SAFETY: the arrays have the lengths that the envelope gave.
        check(unsafe {
            MPI_Type_get_contents(
                self.raw,
                integer_count,
                address_count,
                type_count,
                integers.as_mut_ptr(),
                addresses.as_mut_ptr(),
                types.as_mut_ptr(),
            )
        })?;
        let (mut dense, mut end) = (true, 0);
        for (index, raw) in types.into_iter().enumerate() {
            let mut field = Self::borrowed(raw);
            field.owned = field.envelope()?[3] != sys::combiner_named();
            dense = dense && field.is_dense()?;
            if is_struct {
                dense &= addresses[index] as isize == end;
                end += integers[index + 1] as isize * field.size()?;
            }
        }
        Ok(dense)
    }
}

/// An `int` count and a datatype that together describe data of any size.
pub struct Counted {
    pub count: c_int,
    pub datatype: Datatype,
}

impl Counted {
    #[inline(always)]
    pub fn new(datatype: MPI_Datatype, count: usize) -> Result<Self> {
        if count <= settings::get().int_limit {
            return Ok(Self { count: count as c_int, datatype: Datatype::borrowed(datatype) });
        }
        Ok(Self { count: 1, datatype: Datatype::run(datatype, count, 0)? })
    }

    #[inline(always)]
    pub fn bytes(len: usize) -> Result<Self> {
        Self::new(sys::byte(), len)
    }

    /// A grid with gaps must have at most `i32::MAX` bytes.
    #[inline(always)]
    pub fn grid<const WRITABLE: bool>(grid: Grid<WRITABLE>) -> Result<Self> {
        match grid.layout().has_gaps() {
            false => Self::bytes(grid.len()),
            true => Self::columns(grid.layout(), grid.len()),
        }
    }

    fn columns(layout: Layout, len: usize) -> Result<Self> {
        assert!(len <= i32::MAX as usize);
        let (runs, run) = ((len / layout.run) as c_int, layout.run as c_int);
        // SAFETY: a predefined datatype and a place for the result.
        let datatype = Datatype::made_by(|out| unsafe {
            MPI_Type_create_hvector(runs, run, layout.stride as MPI_Aint, sys::byte(), out)
        })?;
        Ok(Self { count: 1, datatype })
    }

    #[inline]
    pub fn raw(&self) -> MPI_Datatype {
        self.datatype.raw
    }
}

/// What a caller's type is to Ferry.
#[derive(Clone, Copy)]
pub struct Typing {
    /// One element as it travels.
    pub element: Element,
    /// Set if only MPI knows where its bytes lie in memory.
    pub gapped: Option<Gapped>,
}

#[derive(Clone, Copy)]
pub struct Gapped {
    raw: MPI_Datatype,
    size: usize,
    pub extent: usize,
}

impl Typing {
    /// # Safety
    /// `raw` is null or a datatype that outlives the result.
    #[inline]
    pub unsafe fn of(raw: MPI_Datatype) -> Result<Self> {
        match Element::of_predefined(raw) {
            Some(element) => Ok(Self { element, gapped: None }),
            None => Self::of_derived(&Datatype::borrowed(raw)),
        }
    }

    fn of_derived(datatype: &Datatype) -> Result<Self> {
        if datatype.raw == sys::datatype_null() {
            bail!(Argument, "the datatype is MPI_DATATYPE_NULL");
        }
        let (size, extent) = (datatype.size()?, datatype.bounds()?.1);
        if !(1..=i32::MAX as isize).contains(&size) || extent < 1 {
            bail!(
                Argument,
                "a datatype needs 1 to 2^31 - 1 bytes and a positive extent, not {size} and {extent}"
            );
        }
        let (size, extent) = (size as usize, extent as usize);
        let gapped = (!datatype.is_dense()?).then_some(Gapped { raw: datatype.raw, size, extent });
        Ok(Self { element: Element::opaque(size), gapped })
    }
}

impl Gapped {
    /// Runs of whole elements that fit `int`: the offset in memory, the count and the packed range.
    fn batches(
        self,
        packed_len: usize,
    ) -> impl Iterator<Item = (usize, c_int, std::ops::Range<usize>)> {
        let (total, most) = (packed_len / self.size, (settings::get().chunk() / self.size).max(1));
        (0..total).step_by(most).map(move |first| {
            let count = most.min(total - first);
            (first * self.extent, count as c_int, first * self.size..(first + count) * self.size)
        })
    }

    /// # Safety
    /// `from` holds as many elements as fit `packed`.
    pub unsafe fn pack(self, from: *const u8, packed: Target) -> Result<()> {
        self.batches(packed.len()).try_for_each(|(offset, count, range)| {
            let (from, len) = (from.wrapping_add(offset).cast(), range.len() as c_int);
            let to = address(packed.slice(range));
            // SAFETY: the caller vouches for `from`, and `to` has `len` bytes.
            check(unsafe { MPI_Pack(from, count, self.raw, to, len, &mut 0, sys::comm_self()) })
        })
    }

    /// # Safety
    /// `to` has room for the elements in `packed`.
    pub unsafe fn unpack(self, packed: Source, to: *mut u8) -> Result<()> {
        self.batches(packed.len()).try_for_each(|(offset, count, range)| {
            let (to, len) = (to.wrapping_add(offset).cast(), range.len() as c_int);
            let from = address(packed.slice(range));
            // SAFETY: the caller vouches for `to`, and `from` has `len` bytes.
            check(unsafe { MPI_Unpack(from, len, &mut 0, to, count, self.raw, sys::comm_self()) })
        })
    }
}
