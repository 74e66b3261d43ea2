//! Lean conversions for the commonest plain calls: a type that MPI has, a named peer, and no status.
//!
//! `None` leaves the call to the general path, which also names any bad argument.

use std::ffi::{c_int, c_void};

use crate::element::{Element, Kind};
use crate::ffi::types::{ferry_sink, ferry_type, ferry_view};
use crate::ffi::{ferry_comm, ferry_status, guard};
use crate::mpi::plain::{Envelope, Handle, Short};
use crate::mpi::{self, sys};
use crate::record;

/// MPI guarantees this much of `MPI_TAG_UB`.
const SAFE_TAGS: std::ops::RangeInclusive<c_int> = 0..=32767;
const COUNTS: std::ops::RangeInclusive<i64> = 1..=1 << 20;

#[inline(always)]
unsafe fn short(
    comm: *const ferry_comm,
    datatype: ferry_type,
    peer: c_int,
    tag: c_int,
) -> Option<Short> {
    // SAFETY: the entry point's contract.
    let comm = &unsafe { comm.as_ref() }?.0;
    let datatype = match datatype.datatype() {
        Some(own) => Some(own).filter(|&own| own != sys::datatype_null()),
        None => {
            Element::new(Kind::from_number(datatype.kind)?, datatype.size as usize).mpi_datatype()
        }
    }?;
    let is_usual = comm.state().is_unwatched()
        && !record::enabled()
        && (peer as usize) < comm.peers()
        && SAFE_TAGS.contains(&tag);
    is_usual.then_some(Short { envelope: Envelope { comm: comm.caller(), peer, tag }, datatype })
}

/// `short`, for a buffer that is there and whose count needs no further check.
#[inline(always)]
unsafe fn short_with_buffer(
    comm: *const ferry_comm,
    data: *const c_void,
    count: i64,
    datatype: ferry_type,
    peer: c_int,
    tag: c_int,
) -> Option<Short> {
    // SAFETY: the entry point's contract.
    unsafe { short(comm, datatype, peer, tag) }
        .filter(|_| !data.is_null() && COUNTS.contains(&count))
}

#[inline(always)]
pub unsafe fn send(
    comm: *const ferry_comm,
    data: *const c_void,
    count: i64,
    datatype: ferry_type,
    to: c_int,
    tag: c_int,
) -> Option<ferry_status> {
    // SAFETY: the entry point's contract.
    unsafe {
        let short = short_with_buffer(comm, data, count, datatype, to, tag)?;
        Some(guard(|| short.send(data, count as c_int)))
    }
}

#[inline(always)]
pub unsafe fn receive(
    comm: *const ferry_comm,
    room: *mut c_void,
    count: i64,
    datatype: ferry_type,
    from: c_int,
    tag: c_int,
) -> Option<ferry_status> {
    // SAFETY: the entry point's contract.
    unsafe {
        let short = short_with_buffer(comm, room, count, datatype, from, tag)?;
        Some(guard(|| short.receive(room, count as c_int)))
    }
}

/// Starts a send or a receive, unless a registry has to know.
#[inline(always)]
#[allow(clippy::too_many_arguments, reason = "those of the entry points")]
pub unsafe fn start(
    comm: *const ferry_comm,
    data: *const c_void,
    count: i64,
    datatype: ferry_type,
    peer: c_int,
    tag: c_int,
    request: *mut sys::MPI_Request,
    begin: impl FnOnce(Short, c_int) -> crate::error::Result<Handle>,
) -> Option<ferry_status> {
    // SAFETY: the entry point's contract.
    unsafe {
        let short = short_with_buffer(comm, data, count, datatype, peer, tag)
            .filter(|_| crate::plain::is_unobserved(&(*comm).0))?;
        Some(guard(
            #[inline(always)]
            || {
                let request = super::convert::new_request(request)?;
                begin(short, count as c_int).map(|started| *request = started)
            },
        ))
    }
}

#[inline(always)]
pub unsafe fn receive_any(
    comm: *const ferry_comm,
    sink: *const ferry_sink,
    r#type: ferry_type,
    from: c_int,
    tag: c_int,
) -> Option<ferry_status> {
    // SAFETY: the entry point's contract.
    let (short, sink) = unsafe { (short(comm, r#type, from, tag)?, sink.as_ref()?) };
    // Another thread could take the message between the probe and the receive.
    let mut declined = mpi::is_multithreaded();
    // SAFETY: as above.
    let status = guard(
        #[inline(always)]
        || unsafe {
            let rows = if declined { 0 } else { short.next_count()?.into() };
            declined = !COUNTS.contains(&rows);
            if declined {
                return Ok(());
            }
            let mut view = ferry_view::unplaced_sequence(r#type, rows);
            sink.ask(from as usize, &mut view)?;
            if view.data.is_null() {
                bail!(Argument, "the buffer for {rows} elements is null");
            }
            short.receive(view.data, rows as c_int)
        },
    );
    (!declined).then_some(status)
}
