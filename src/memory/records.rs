//! Arrays of records whose size is known only at run time.
//!
//! Like `Source` and `Target`, these are views of raw memory, because records have padding and
//! outputs start uninitialised. Every access is bounds-checked. Users keep two rules: read a value
//! only after it was written, and let no thread touch a record that another one is writing.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::ptr;

use bytemuck::Pod;

use super::{Scratch, Source, Target};
use crate::error::Result;

/// Compiles `body` once for each usual record size, and once for any.
macro_rules! with_known_size {
    ($size:expr, |$known:ident| $body:expr) => {
        with_known_size!($size, |$known| $body, 8 12 16 24 32 40 48 64)
    };
    ($size:expr, |$known:ident| $body:expr, $($usual:literal)*) => {
        match $size {
            $($usual => { let $known = $usual; $body })*
            $known => $body,
        }
    };
}

/// One record.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    address: *const u8,
    size: usize,
    memory: PhantomData<&'a [u8]>,
}

impl Record<'_> {
    pub fn as_ptr(self) -> *const u8 {
        self.address
    }

    pub fn size(self) -> usize {
        self.size
    }

    /// The value that the record starts with.
    #[inline]
    pub fn head<T: Pod>(self) -> T {
        assert!(size_of::<T>() <= self.size);
        // SAFETY: the value lies within the record.
        unsafe { self.address.cast::<T>().read_unaligned() }
    }

    /// The value that the record ends with.
    #[inline]
    pub fn tail<T: Pod>(self) -> T {
        assert!(size_of::<T>() <= self.size);
        // SAFETY: the value lies within the record.
        unsafe { self.address.add(self.size - size_of::<T>()).cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    fn prefetch(self) {
        super::prefetch(self.address);
        super::prefetch(self.address.wrapping_add(self.size - 1));
    }

    /// `other` if `take_other`, else `self`, without a branch.
    #[inline]
    pub fn or_if(self, take_other: bool, other: Self) -> Self {
        assert!(self.size == other.size);
        Self { address: select_unpredictable(take_other, other.address, self.address), ..self }
    }
}

/// Records that can be read.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    base: *const u8,
    size: usize,
    len: usize,
    memory: PhantomData<&'a [u8]>,
}

// SAFETY: the memory is tied to no thread, and the module's rules exclude data races.
unsafe impl Send for Records<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Records<'_> {}

impl<'a> Records<'a> {
    /// The whole records of `size` bytes in `bytes`.
    pub fn new(bytes: Source<'a>, size: usize) -> Self {
        Self { base: bytes.as_ptr(), size, len: bytes.len() / size, memory: PhantomData }
    }

    pub fn of<T: Pod>(values: &'a [T]) -> Self {
        Self::new(Source::of(values), size_of::<T>())
    }

    pub fn as_ptr(self) -> *const u8 {
        self.base
    }

    pub fn source(self) -> Source<'a> {
        // SAFETY: these bytes came from a `Source` or `Target` of the same lifetime.
        unsafe { Source::from_raw(self.base, self.len * self.size) }
    }

    /// The bytes in one record.
    #[inline]
    pub fn size(self) -> usize {
        self.size
    }

    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The same records, with a size that the compiler knows and can make use of.
    #[inline]
    pub fn typed<T>(self) -> Self {
        assert!(self.size == size_of::<T>());
        Self { size: size_of::<T>(), ..self }
    }

    /// The same memory, with every `group` records joined into one.
    pub fn grouped(self, group: usize) -> Self {
        Self::new(self.source(), self.size.saturating_mul(group))
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        let base = self.base.wrapping_add(range.start * self.size);
        Self { base, len: range.end - range.start, ..self }
    }

    #[inline]
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        (self.slice(0..middle), self.slice(middle..self.len))
    }

    #[inline]
    pub fn at(self, index: usize) -> Record<'a> {
        assert!(index < self.len);
        let address = self.base.wrapping_add(index * self.size);
        Record { address, size: self.size, memory: PhantomData }
    }

    pub fn iter(self) -> impl Iterator<Item = Record<'a>> + Clone {
        (0..self.len).map(move |index| self.at(index))
    }

    /// Record `index` as a value of the same size.
    #[inline]
    pub fn get<T: Pod>(self, index: usize) -> T {
        assert!(self.size == size_of::<T>());
        self.at(index).head()
    }

    #[inline]
    pub fn values<T: Pod>(self) -> impl Iterator<Item = T> {
        (0..self.len).map(move |index| self.get(index))
    }

    /// The length of the prefix that satisfies `holds`, by bisection. It is in range whatever
    /// `holds` answers.
    pub fn partition_point(self, holds: impl Fn(Record) -> bool) -> usize {
        bisect(0..self.len, |index| holds(self.at(index)))
    }
}

/// The first number in `range` for which `holds` is false, or its end.
#[inline]
pub fn bisect(mut range: Range<usize>, holds: impl Fn(usize) -> bool) -> usize {
    while range.start < range.end {
        let middle = range.start.midpoint(range.end);
        range = select_unpredictable(holds(middle), middle + 1..range.end, range.start..middle);
    }
    range.start
}

/// Places that records can be written to, and read from afterwards.
#[derive(Clone, Copy)]
pub struct Slots<'a>(Records<'a>);

impl<'a> Deref for Slots<'a> {
    type Target = Records<'a>;

    #[inline]
    fn deref(&self) -> &Records<'a> {
        &self.0
    }
}

impl<'a> Slots<'a> {
    /// The whole records of `size` bytes that fit in `bytes`.
    pub fn new(bytes: Target<'a>, size: usize) -> Self {
        Self(Records::new(bytes.as_source(), size))
    }

    pub fn target(self) -> Target<'a> {
        // SAFETY: these bytes came from a `Target` of the same lifetime.
        unsafe { Target::from_raw(self.base, self.len * self.size) }
    }

    #[inline]
    pub fn typed<T>(self) -> Self {
        Self(self.0.typed::<T>())
    }

    pub fn grouped(self, group: usize) -> Self {
        Self(self.0.grouped(group))
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        Self(self.0.slice(range))
    }

    #[inline]
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        let (front, back) = self.0.split_at(middle);
        (Self(front), Self(back))
    }

    #[inline]
    pub fn set<T: Pod>(self, index: usize, value: T) {
        assert!(self.size == size_of::<T>());
        // SAFETY: the slot is writable and as large as the value.
        unsafe { self.at(index).address.cast_mut().cast::<T>().write_unaligned(value) }
    }

    /// Fills a slot with `record`, or with its tail if the slot is smaller.
    #[inline]
    pub fn put(self, index: usize, record: Record) {
        assert!(self.size <= record.size);
        let to = self.at(index).address.cast_mut();
        // SAFETY: the slot is writable, and the record's tail is as large as the slot.
        unsafe { copy_small(record.address.add(record.size - self.size), to, self.size) }
    }

    /// For each of `numbers`, copies the record that `pair` names first to the slot it names second.
    #[inline]
    pub fn copy_each(
        self,
        from: Records,
        numbers: Range<usize>,
        pair: impl Fn(usize) -> (usize, usize),
    ) {
        assert!(self.size == from.size);
        with_known_size!(self.size, |size| self.copy_sized(size, from, numbers, pair));
    }

    /// Copies each of `from` to the first of the `free` slots if its answer is `to_front`, and else
    /// to the last. Returns the slots that are still free.
    #[inline]
    pub fn deal_to_ends(
        self,
        free: Range<usize>,
        from: Records,
        answers: &[bool],
        to_front: bool,
    ) -> Range<usize> {
        assert!(self.size == from.size && answers.len() == from.len);
        assert!(from.len <= free.len() && free.end <= self.len);
        let (mut front, mut back) = (free.start, free.end);
        with_known_size!(self.size, |size| for (index, &answer) in answers.iter().enumerate() {
            let low = answer == to_front;
            back -= usize::from(!low);
            let slot = select_unpredictable(low, front, back);
            // SAFETY: there is a record for each answer, and a free slot for each record.
            unsafe {
                copy_small(from.base.add(index * size), self.base.add(slot * size).cast_mut(), size)
            };
            front += usize::from(low);
        });
        front..back
    }

    #[inline(always)]
    fn copy_sized(
        self,
        size: usize,
        from: Records,
        numbers: Range<usize>,
        pair: impl Fn(usize) -> (usize, usize),
    ) {
        const AHEAD: usize = 48;
        const CACHED_BYTES: usize = 512 << 10;
        let (from, to) = (Records { size, ..from }, Self(Records { size, ..self.0 }));
        let may_miss = from.len.max(to.len) * size > CACHED_BYTES;
        let with_prefetch = if may_miss { numbers.len().saturating_sub(AHEAD) } else { 0 };
        let switch = numbers.start + with_prefetch;
        for number in numbers.start..switch {
            let (record, slot) = pair(number + AHEAD);
            from.at(record).prefetch();
            to.at(slot).prefetch();
            let (record, slot) = pair(number);
            to.put(slot, from.at(record));
        }
        for number in switch..numbers.end {
            let (record, slot) = pair(number);
            to.put(slot, from.at(record));
        }
    }

    /// Starts a slot with `record` and ends it with `tail`.
    #[inline]
    pub fn put_with_tail<T: Pod>(self, index: usize, record: Record, tail: T) {
        assert!(record.size + size_of::<T>() <= self.size);
        let to = self.at(index).address.cast_mut();
        // SAFETY: the slot is writable and holds both.
        unsafe {
            copy_small(record.address, to, record.size);
            to.add(self.size - size_of::<T>()).cast::<T>().write_unaligned(tail);
        }
    }

    /// Does `put` for each of as many records as there are slots. Copying onto itself is free.
    pub fn copy_from(self, records: Records) {
        assert!(self.len == records.len);
        if self.size != records.size {
            (0..self.len).for_each(|index| self.put(index, records.at(index)));
        } else if self.base != records.base && !self.is_empty() {
            // SAFETY: both hold this many bytes, and the slots are writable.
            unsafe { ptr::copy(records.base, self.base.cast_mut(), self.len * self.size) }
        }
    }
}

/// Copies without calling `memmove` for the usual record sizes.
///
/// # Safety
/// `from` is readable and `to` is writable for `size` bytes.
#[inline(always)]
unsafe fn copy_small(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: every arm stays within `size` bytes.
    unsafe {
        let both_ends = |part: usize| {
            ptr::copy(from, to, part);
            ptr::copy(from.add(size - part), to.add(size - part), part);
        };
        match size {
            8 => ptr::copy(from, to, 8),
            16 => ptr::copy(from, to, 16),
            17..=32 => both_ends(16),
            33..=64 => both_ends(32),
            65..=128 => both_ends(64),
            9..=15 => both_ends(8),
            4..=7 => both_ends(4),
            _ => ptr::copy(from, to, size),
        }
    }
}

/// Uninitialised scratch space for records. It has any alignment up to 64 that their size allows.
pub struct Buffer {
    memory: Scratch,
    size: usize,
}

impl Buffer {
    pub fn new(len: usize, size: usize) -> Result<Self> {
        Ok(Self { memory: Scratch::new(len.saturating_mul(size))?, size })
    }

    pub fn slots(&self) -> Slots<'_> {
        Slots::new(self.memory.target(), self.size)
    }

    pub fn records(&self) -> Records<'_> {
        *self.slots()
    }
}
