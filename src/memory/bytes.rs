//! Contiguous bytes to read or to write.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

use bytemuck::Pod;

/// Like `&[Cell<MaybeUninit<u8>>]`: copies may alias, and it stays on its thread.
#[derive(Clone, Copy, Debug)]
pub struct Bytes<'a, const WRITABLE: bool> {
    start: *mut u8,
    len: usize,
    lifetime: PhantomData<&'a [u8]>,
}

pub type Source<'a> = Bytes<'a, false>;
pub type Target<'a> = Bytes<'a, true>;

impl<'a, const WRITABLE: bool> Bytes<'a, WRITABLE> {
    // SAFETY: no byte is ever accessed.
    pub const EMPTY: Self = unsafe { Self::from_raw(ptr::null(), 0) };

    /// # Safety
    /// `len` bytes at `start` stay readable, and writable for a `Target`, during `'a`.
    #[inline]
    pub const unsafe fn from_raw(start: *const u8, len: usize) -> Self {
        Self { start: start.cast_mut(), len, lifetime: PhantomData }
    }

    #[inline]
    pub fn as_ptr(self) -> *mut u8 {
        self.start
    }

    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        Self { start: self.start.wrapping_add(range.start), len: range.end - range.start, ..self }
    }

    /// Block `index` of those that have `len` bytes each.
    #[inline]
    pub fn block(self, index: usize, len: usize) -> Self {
        self.slice(index * len..(index + 1) * len)
    }

    /// Removes the first `len` bytes and returns them.
    #[inline(always)]
    pub fn split_off(&mut self, len: usize) -> Self {
        let front = self.slice(0..len);
        *self = self.slice(len..self.len);
        front
    }

    #[inline]
    pub fn as_source(self) -> Source<'a> {
        Source { start: self.start, len: self.len, lifetime: PhantomData }
    }

    #[inline]
    pub fn as_target(self) -> Option<Target<'a>> {
        WRITABLE.then_some(Target { start: self.start, len: self.len, lifetime: PhantomData })
    }

    #[inline]
    pub fn addresses(self) -> Range<usize> {
        self.start.addr()..self.start.addr() + self.len
    }

    /// Whether both are the very same bytes.
    #[inline]
    pub fn is<const OTHER: bool>(self, other: Bytes<OTHER>) -> bool {
        self.start == other.start && self.len == other.len
    }

    #[inline]
    pub fn overlaps<const OTHER: bool>(self, other: Bytes<OTHER>) -> bool {
        let (a, b) = (self.addresses(), other.addresses());
        a.start.max(b.start) < a.end.min(b.end)
    }

    /// The value that the first bytes hold.
    #[inline(always)]
    pub fn read<T: Pod>(self) -> T {
        // SAFETY: the slice checks the length, and any bits are a valid `T`.
        unsafe { self.slice(0..size_of::<T>()).start.cast::<T>().read_unaligned() }
    }

    pub fn append_to(self, vector: &mut Vec<u8>) {
        let at = vector.len();
        vector.resize(at + self.len, 0);
        Target::of(&mut vector[at..]).copy_from(self.as_source());
    }
}

impl<'a> Source<'a> {
    #[inline]
    pub fn of<T: Pod>(items: &'a [T]) -> Self {
        // SAFETY: the borrow covers these bytes.
        unsafe { Self::from_raw(items.as_ptr().cast(), size_of_val(items)) }
    }
}

impl<'a> Target<'a> {
    #[inline]
    pub fn of<T: Pod>(items: &'a mut [T]) -> Self {
        // SAFETY: the borrow covers these bytes, and any bits are a valid `T`.
        unsafe { Self::from_raw(items.as_mut_ptr().cast(), size_of_val(items)) }
    }

    /// As a `Source`, or as it is.
    #[inline]
    pub fn restricted<const WRITABLE: bool>(self) -> Bytes<'a, WRITABLE> {
        Bytes { start: self.start, len: self.len, lifetime: PhantomData }
    }

    /// The lengths must be equal. The two may overlap.
    #[inline(always)]
    pub fn copy_from(self, source: Source) {
        assert!(self.len == source.len);
        let (from, to, len) = (source.start, self.start, self.len);
        // SAFETY: both are valid for `len` bytes.
        unsafe {
            match len {
                0 => {}
                4..8 => copy_ends::<4>(from, to, len),
                8..=16 => copy_ends::<8>(from, to, len),
                _ if from == to => {}
                _ => ptr::copy(from, to, len),
            }
        }
    }

    pub fn fill_zero(self) {
        // SAFETY: the bytes are writable.
        unsafe { self.start.write_bytes(0, self.len) }
    }
}

/// Copies `N` to `2 * N` bytes without a call. Reads all before it writes.
#[inline(always)]
unsafe fn copy_ends<const N: usize>(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: both are valid for `len` bytes, which is at least `N`.
    unsafe {
        let ends = [0, len - N].map(|at| from.add(at).cast::<MaybeUninit<[u8; N]>>().read());
        to.cast::<MaybeUninit<[u8; N]>>().write(ends[0]);
        to.add(len - N).cast::<MaybeUninit<[u8; N]>>().write(ends[1]);
    }
}
