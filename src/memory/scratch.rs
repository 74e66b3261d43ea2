//! Temporary buffers, and huge pages for fresh memory.

use std::alloc::{Layout, alloc, dealloc};
use std::cell::RefCell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::{Source, Target};
use crate::error::Result;
use crate::settings;

const HUGE_PAGE: usize = 2 << 20;

/// Asks for huge pages before the first touch, whose page faults cost more than a copy.
#[inline(always)]
pub fn prepare(target: Target) {
    if target.len() >= HUGE_PAGE {
        advise(target);
    }
}

#[inline(never)]
fn advise(target: Target) {
    if settings::get().huge_pages {
        let range = target.addresses();
        let (start, end) = (range.start.next_multiple_of(HUGE_PAGE), range.end & !(HUGE_PAGE - 1));
        if start < end {
            let pages = target.as_ptr().with_addr(start).cast();
            // SAFETY: whole pages inside the buffer; the advice changes no byte, and may fail.
            unsafe { libc::madvise(pages, end - start, libc::MADV_HUGEPAGE) };
        }
    }
}

/// Uninitialised bytes, aligned for any element.
pub struct Scratch {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its bytes, and is not `Sync`.
unsafe impl Send for Scratch {}

impl Scratch {
    pub fn new(len: usize) -> Result<Self> {
        if len == 0 {
            return Ok(Self::default());
        }
        // An element's alignment divides its size, and up to 16 is the allocator's quick path.
        let alignment = (1 << len.trailing_zeros().min(6)).max(16);
        let allocated = Layout::from_size_align(len, alignment).ok().and_then(|layout| {
            // SAFETY: the size is not zero.
            NonNull::new(unsafe { alloc(layout) }).map(|start| Self { start, layout })
        });
        let scratch = allocated.ok_or_else(|| error!(Memory, "cannot allocate {len} bytes"))?;
        prepare(scratch.target());
        Ok(scratch)
    }

    /// `len` bytes of a buffer that is kept between calls. Growing loses the contents.
    #[inline(always)]
    pub fn at_least(&mut self, len: usize) -> Result<Target<'_>> {
        if self.layout.size() < len {
            *self = Self::new(len.next_multiple_of(64))?;
        }
        Ok(self.target().slice(0..len))
    }

    #[inline]
    pub fn target(&self) -> Target<'_> {
        // SAFETY: the allocation lives as long as `self`, and no Rust reference points into it.
        unsafe { Target::from_raw(self.start.as_ptr(), self.layout.size()) }
    }

    #[inline]
    pub fn source(&self) -> Source<'_> {
        self.target().as_source()
    }
}

impl Default for Scratch {
    #[inline]
    fn default() -> Self {
        Self { start: NonNull::<u128>::dangling().cast(), layout: Layout::new::<()>() }
    }
}

impl Drop for Scratch {
    #[inline]
    fn drop(&mut self) {
        if self.layout.size() != 0 {
            // SAFETY: allocated in `new` with this layout.
            unsafe { dealloc(self.start.as_ptr(), self.layout) }
        }
    }
}

/// Uninitialised bytes, which need no allocation if there are at most `N`. They have no alignment.
pub struct SmallScratch<const N: usize> {
    inline: MaybeUninit<[u8; N]>,
    allocated: Scratch,
    len: usize,
}

impl<const N: usize> Default for SmallScratch<N> {
    #[inline(always)]
    fn default() -> Self {
        Self { inline: MaybeUninit::uninit(), allocated: Scratch::default(), len: 0 }
    }
}

impl<const N: usize> SmallScratch<N> {
    /// Loses the contents.
    #[inline]
    pub fn resize(&mut self, len: usize) -> Result<Target<'_>> {
        if len > N {
            self.allocated = Scratch::new(len)?;
        }
        self.len = len;
        Ok(self.target())
    }

    #[inline]
    pub fn target(&mut self) -> Target<'_> {
        if self.len > N {
            return self.allocated.target();
        }
        // SAFETY: the borrow covers these bytes, which may hold anything.
        unsafe { Target::from_raw(self.inline.as_mut_ptr().cast(), self.len) }
    }

    /// Moves the contents out.
    pub fn take(&mut self) -> Result<Scratch> {
        if self.len <= N {
            let copy = Scratch::new(self.len)?;
            copy.target().copy_from(self.target().as_source());
            self.allocated = copy;
        }
        self.len = 0;
        Ok(std::mem::take(&mut self.allocated))
    }
}

/// Rooms for messages, allocated one by one and freed together.
#[derive(Default)]
pub struct Arena(RefCell<Vec<Scratch>>);

impl Arena {
    /// Uninitialised bytes.
    pub fn allocate(&self, len: usize) -> Result<Target<'_>> {
        let scratch = Scratch::new(len)?;
        // SAFETY: the arena keeps the bytes, and moving a `Scratch` does not move them.
        let room = unsafe { Target::from_raw(scratch.target().as_ptr(), len) };
        self.0.borrow_mut().push(scratch);
        Ok(room)
    }
}
