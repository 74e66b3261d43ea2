//! Conversions of plain calls' arguments.
//!
//! Each `unsafe fn` needs its handles to be live, and its pointers to be null or valid for their
//! counts until the operation has ended.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use crate::comm::Comm;
use crate::error::Result;
use crate::ffi::types::ferry_type;
use crate::ffi::{cast, ferry_comm};
use crate::mpi::plain::{Handle, Items, Matched, PerPeer, Unit};
use crate::mpi::sys::{self, MPI_Message, MPI_Request, MPI_Status};
use crate::mpi::{self, Stage};

#[inline(always)]
pub unsafe fn unit(datatype: ferry_type) -> Result<Unit> {
    // SAFETY: see above.
    unsafe {
        match datatype.datatype() {
            Some(raw) => Unit::of_datatype(raw),
            None => datatype.element().map(Unit::of_element),
        }
    }
}

#[inline(always)]
pub unsafe fn items<'a, const WRITABLE: bool>(
    data: *const c_void,
    count: i64,
    datatype: ferry_type,
) -> Result<Items<'a, WRITABLE>> {
    // SAFETY: see above.
    unsafe { Items::from_raw(data, cast::count(count, "the count")?, unit(datatype)?) }
}

/// One block for each count, at its offset or else right after the one before.
pub unsafe fn blocks<'a, const WRITABLE: bool>(
    data: *const c_void,
    (counts, offsets): (*const i64, *const i64),
    peers: usize,
    unit: Unit,
) -> Result<PerPeer<Items<'a, WRITABLE>>> {
    // SAFETY: see above.
    let counts = unsafe { cast::array(counts, peers, "the array of counts") }?;
    // SAFETY: see above.
    let offsets = unsafe {
        cast::array(offsets, if offsets.is_null() { 0 } else { peers }, "the array of offsets")
    }?;
    let (mut blocks, mut next) = (PerPeer::with_capacity(peers), 0usize);
    for (peer, &count) in counts.iter().enumerate() {
        let Ok(count) = usize::try_from(count) else {
            bail!(Argument, "the count for rank {peer} is negative: {count}");
        };
        if let Some(&offset) = offsets.get(peer).filter(|_| count > 0) {
            next = usize::try_from(offset).map_err(|_| {
                error!(Argument, "the offset for rank {peer} is negative: {offset}")
            })?;
        }
        let range = next..next.saturating_add(count);
        next = range.end;
        // SAFETY: see above. Only the block itself is used.
        blocks.push(unsafe { Items::from_raw(data, range.end, unit) }?.slice(range));
    }
    Ok(blocks)
}

/// The place for a new request. It is null until the operation has started.
#[inline(always)]
pub unsafe fn new_request<'a>(request: *mut MPI_Request) -> Result<&'a mut Handle> {
    // SAFETY: see above; a `Handle` is an `MPI_Request`.
    Ok(unsafe { cast::out(request.cast(), "the place for the request") }?.write(Handle::null()))
}

#[inline(always)]
pub unsafe fn message<'a>(message: *mut MPI_Message) -> Result<&'a mut Matched> {
    // SAFETY: see above; a `Matched` is an `MPI_Message`.
    unsafe { cast::mutable(message.cast(), "the message") }
}

#[inline(always)]
pub unsafe fn mutable_array<'a, T>(pointer: *mut T, len: usize, name: &str) -> Result<&'a mut [T]> {
    // SAFETY: see above.
    unsafe {
        let is_empty = cast::array(pointer, len, name)?.is_empty();
        Ok(if is_empty { &mut [] } else { std::slice::from_raw_parts_mut(pointer, len) })
    }
}

/// `None` for null, and for MPI's own ways to say "ignore".
#[inline(always)]
pub unsafe fn statuses<'a>(
    room: *mut MPI_Status,
    len: usize,
) -> Result<Option<&'a mut [MaybeUninit<MPI_Status>]>> {
    if room.is_null() || room == sys::status_ignore() || room == sys::statuses_ignore() {
        return Ok(None);
    }
    // SAFETY: see above.
    unsafe { mutable_array(room.cast(), len, "the statuses") }.map(Some)
}

#[inline(always)]
pub unsafe fn give_status(room: *mut MPI_Status, status: MPI_Status) -> Result<()> {
    // SAFETY: see above.
    if let Some([room]) = unsafe { statuses(room, 1) }? {
        room.write(status);
    }
    Ok(())
}

/// A handle that only selects a registry. Requests outlive their communicator, so it may be freed.
#[inline(always)]
pub unsafe fn registry_handle<'a>(comm: *const ferry_comm) -> Result<Option<&'a Comm>> {
    // SAFETY: see above.
    let Some(ferry_comm(comm)) = (unsafe { comm.as_ref() }) else { return Ok(None) };
    if comm.state().is_closed() && mpi::stage() != Stage::Live {
        comm.check_open()?;
    }
    Ok(Some(comm))
}
