//! A caller's buffer as MPI sees it: an address, a count and a datatype.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range;

use crate::element::{Element, Kind};
use crate::error::Result;
use crate::memory::Bytes;
use crate::mpi::sys::{self, MPI_Datatype};
use crate::mpi::{Counted, Datatype, address};

/// The `kind` of a datatype whose layout only MPI knows.
const DERIVED: usize = usize::MAX;

/// The type of one item. Its fields are whole words, which keeps it in registers.
#[derive(Clone, Copy)]
pub struct Unit {
    pub(super) datatype: MPI_Datatype,
    /// How many of `datatype` make one item: a record travels as its bytes.
    repeat: usize,
    /// The number of a `Kind`, or `DERIVED`.
    kind: usize,
    size: usize,
    extent: isize,
}

impl Unit {
    #[inline(always)]
    pub fn of_element(element: Element) -> Self {
        match element.mpi_datatype() {
            Some(datatype) => Self::known(datatype, 1, element),
            None => Self::known(sys::byte(), element.size, element),
        }
    }

    /// # Safety
    /// `datatype` is null or outlives the result.
    #[inline(always)]
    pub unsafe fn of_datatype(datatype: MPI_Datatype) -> Result<Self> {
        if let Some(element) = Element::of_predefined(datatype) {
            return Ok(Self::known(datatype, 1, element));
        }
        let (size, extent) = size_and_extent(datatype)?;
        Ok(Self { datatype, repeat: 1, kind: DERIVED, size, extent })
    }

    #[inline(always)]
    fn known(datatype: MPI_Datatype, repeat: usize, element: Element) -> Self {
        let size = element.size;
        Self { datatype, repeat, kind: element.kind as usize, size, extent: size as isize }
    }

    /// `None` for a derived datatype.
    pub(super) fn element(self) -> Option<Element> {
        Kind::from_number(self.kind as u32).map(|kind| Element::new(kind, self.size))
    }

    /// The bytes of one item on the wire.
    #[inline(always)]
    pub fn size(self) -> usize {
        self.size
    }

    /// Fails if `count` items cannot fit in memory.
    #[inline(always)]
    pub fn check_span(self, count: usize) -> Result<()> {
        match count.checked_mul(self.size.max(self.extent.unsigned_abs())) {
            Some(bytes) if bytes <= isize::MAX as usize => Ok(()),
            _ => bail!(Argument, "the size of {count} elements of {} bytes overflows", self.size),
        }
    }
}

#[inline(never)]
fn size_and_extent(datatype: MPI_Datatype) -> Result<(usize, isize)> {
    if datatype == sys::datatype_null() {
        bail!(Argument, "the datatype is MPI_DATATYPE_NULL");
    }
    let derived = Datatype::borrowed(datatype);
    Ok((derived.size()? as usize, derived.bounds()?.1))
}

#[derive(Clone, Copy)]
pub struct Items<'a, const WRITABLE: bool> {
    start: *mut u8,
    count: usize,
    unit: Unit,
    lifetime: PhantomData<&'a [u8]>,
}

pub type Outgoing<'a> = Items<'a, false>;
pub type Incoming<'a> = Items<'a, true>;

impl<'a, const WRITABLE: bool> Items<'a, WRITABLE> {
    /// A null address is `MPI_BOTTOM` for a derived datatype, and an error for any other.
    ///
    /// # Safety
    /// The items stay valid, for writing too if `WRITABLE`, until every operation on them has
    /// ended. That includes operations that outlive the call which started them.
    #[inline(always)]
    pub unsafe fn from_raw(start: *const c_void, count: usize, unit: Unit) -> Result<Self> {
        unit.check_span(count)?;
        if start.is_null() && count > 0 && unit.kind != DERIVED {
            bail!(Argument, "the buffer for {count} elements is null");
        }
        Ok(Self { start: start.cast_mut().cast(), count, unit, lifetime: PhantomData })
    }

    #[inline(always)]
    pub fn count(self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn unit(self) -> Unit {
        self.unit
    }

    /// Their size on the wire.
    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.count * self.unit.size
    }

    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.count);
        let start = self.start.wrapping_offset(range.start as isize * self.unit.extent);
        Self { start, count: range.len(), ..self }
    }

    #[inline(always)]
    pub fn none(self) -> Self {
        Self { count: 0, ..self }
    }

    pub fn as_outgoing(self) -> Outgoing<'a> {
        Items { start: self.start, count: self.count, unit: self.unit, lifetime: PhantomData }
    }

    /// Whether both are the very same items, and not none.
    #[inline(always)]
    pub fn is<const OTHER: bool>(self, other: Items<OTHER>) -> bool {
        self.start == other.start && self.count == other.count && self.count > 0
    }

    /// The memory that they are known to fill. Derived datatypes may interleave, so none for them.
    #[inline(always)]
    pub fn addresses(self) -> Range<usize> {
        let len = if self.unit.kind != DERIVED { self.bytes() } else { 0 };
        self.start.addr()..self.start.addr().saturating_add(len)
    }

    #[inline(always)]
    pub(super) fn address(self) -> *mut c_void {
        if self.count == 0 { address(Bytes::<WRITABLE>::EMPTY) } else { self.start.cast() }
    }

    #[inline(always)]
    pub(super) fn counted(self) -> Result<Counted> {
        self.first(self.count)
    }

    /// The description of `count` of them, which also serves where this rank has no buffer.
    #[inline(always)]
    pub(super) fn first(self, count: usize) -> Result<Counted> {
        Counted::new(self.unit.datatype, count * self.unit.repeat)
    }

    /// One datatype for all of them, `offset` bytes past the address that MPI is given.
    pub(super) fn displaced(self, offset: usize) -> Result<Datatype> {
        Datatype::run(self.unit.datatype, self.count * self.unit.repeat, offset as isize)
    }
}
