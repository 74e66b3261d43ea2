//! Checked conversions of C's pointers and counts. `name` is the argument's, for the error.
//!
//! Each `unsafe fn` here needs its pointer to be null, or valid for its count during `'a`.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use super::ferry_comm;
use crate::comm::Comm;
use crate::element::Element;
use crate::error::Result;
use crate::memory::{Bytes, Source};

#[inline(always)]
pub fn count(value: i64, name: &str) -> Result<usize> {
    usize::try_from(value).map_err(|_| error!(Argument, "{name} is negative: {value}"))
}

#[inline]
pub unsafe fn reference<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: see above.
    unsafe { pointer.as_ref() }.ok_or_else(|| error!(Argument, "{name} is null"))
}

#[inline]
pub unsafe fn mutable<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T> {
    // SAFETY: see above.
    unsafe { pointer.as_mut() }.ok_or_else(|| error!(Argument, "{name} is null"))
}

/// A place for a result. It may be uninitialised.
#[inline]
pub unsafe fn out<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut MaybeUninit<T>> {
    // SAFETY: see above.
    unsafe { mutable(pointer.cast(), name) }
}

/// Fails if the communicator has been freed or MPI finalized.
#[inline(always)]
pub unsafe fn handle<'a>(comm: *const ferry_comm) -> Result<&'a Comm> {
    // SAFETY: see above.
    let comm = &unsafe { reference(comm, "the communicator handle") }?.0;
    comm.check_open().map(|()| comm)
}

#[inline]
pub unsafe fn array<'a, T>(pointer: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    // SAFETY: see above.
    let bytes: Source =
        unsafe { bytes(pointer.cast(), len, Element::opaque(size_of::<T>()), name) }?;
    // SAFETY: see above; it is not null.
    Ok(if bytes.is_empty() { &[] } else { unsafe { std::slice::from_raw_parts(pointer, len) } })
}

/// A `Source` or a `Target` of `count` elements.
#[inline(always)]
pub unsafe fn bytes<'a, const WRITABLE: bool>(
    data: *const c_void,
    count: usize,
    element: Element,
    name: &str,
) -> Result<Bytes<'a, WRITABLE>> {
    let len = element.bytes(count)?;
    if data.is_null() && len > 0 {
        bail!(Argument, "{name} is null, but should hold {count} x {element}");
    }
    if data.addr().checked_add(len).is_none() {
        bail!(Argument, "the size of {name}, {count} x {element}, overflows");
    }
    // SAFETY: see above.
    Ok(unsafe { Bytes::from_raw(data.cast(), len) })
}
