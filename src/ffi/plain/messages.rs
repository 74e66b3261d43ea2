//! Sends, receives and probes.

use std::ffi::{c_int, c_void};

use super::convert::{self, give_status, items, new_request};
use super::shortcut;
use crate::comm::Comm;
use crate::error::Result;
use crate::ffi::shortcut::apart;
use crate::ffi::types::{ferry_sink, ferry_type, ferry_view};
use crate::ffi::{call, cast, ferry_comm, ferry_status, guard};
use crate::mpi::plain::{Handle, Items, Matched, Short};
use crate::mpi::sys::{MPI_Message, MPI_Request, MPI_Status};
use crate::plain::{self, Address};
use crate::record::Operation;

/// `MPI_Send` for any count. Not collective. The caller keeps `data`.
///
/// Plain calls are ordinary MPI on the handle's communicator, and match raw MPI calls. Ranks and
/// tags are MPI's, with `MPI_PROC_NULL` and the wildcards. Every status may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_plain_send(
    comm: *const ferry_comm,
    data: *const c_void,
    count: i64,
    r#type: ferry_type,
    to: c_int,
    tag: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        shortcut::send(comm, data, count, r#type, to, tag).unwrap_or_else(|| {
            apart(move || {
                call(Operation::PlainSend, comm, |comm| {
                    plain::send(comm, items(data, count, r#type)?, Address { peer: to, tag })
                })
            })
        })
    }
}

/// `MPI_Recv` for any count. Not collective. The caller keeps `data`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_plain_receive(
    comm: *const ferry_comm,
    data: *mut c_void,
    count: i64,
    r#type: ferry_type,
    from: c_int,
    tag: c_int,
    status: *mut MPI_Status,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        let short = if status.is_null() {
            shortcut::receive(comm, data, count, r#type, from, tag)
        } else {
            None
        };
        short.unwrap_or_else(|| {
            apart(move || {
                call(Operation::PlainReceive, comm, |comm| {
                    let room = items(data, count, r#type)?;
                    give_status(status, plain::receive(comm, room, Address { peer: from, tag })?)
                })
            })
        })
    }
}

/// Receives a message of unknown length into the sequence that `sink` gives. Not collective.
///
/// If the sink refuses or throws, the message stays in place. The sink is asked again if another
/// thread takes the message first.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_plain_receive_any(
    comm: *const ferry_comm,
    sink: *const ferry_sink,
    r#type: ferry_type,
    from: c_int,
    tag: c_int,
    status: *mut MPI_Status,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        let short = if status.is_null() {
            shortcut::receive_any(comm, sink, r#type, from, tag)
        } else {
            None
        };
        short.unwrap_or_else(|| {
            apart(move || {
                call(Operation::PlainReceive, comm, |comm| {
                    let (sink, unit) = (cast::reference(sink, "the sink")?, convert::unit(r#type)?);
                    let place = |source: i32, count: usize| {
                        let mut view = ferry_view::unplaced_sequence(r#type, count as i64);
                        sink.ask(source as usize, &mut view)?;
                        Items::from_raw(view.data, count, unit)
                    };
                    give_status(
                        status,
                        plain::receive_any(comm, unit, Address { peer: from, tag }, place)?,
                    )
                })
            })
        })
    }
}

/// `MPI_Sendrecv` for any counts. Not collective. The caller keeps both buffers.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_plain_send_receive(
    comm: *const ferry_comm,
    input: *const c_void,
    input_count: i64,
    to: c_int,
    send_tag: c_int,
    output: *mut c_void,
    output_count: i64,
    from: c_int,
    receive_tag: c_int,
    r#type: ferry_type,
    status: *mut MPI_Status,
) -> ferry_status {
    let (to, from) =
        (Address { peer: to, tag: send_tag }, Address { peer: from, tag: receive_tag });
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::SendReceive, comm, |comm| {
            let unit = convert::unit(r#type)?;
            let data = Items::from_raw(input, cast::count(input_count, "the send count")?, unit)?;
            let room =
                Items::from_raw(output, cast::count(output_count, "the receive count")?, unit)?;
            give_status(status, plain::send_receive(comm, data, to, room, from)?)
        })
    }
}

/// `MPI_Isend`, or `MPI_Issend` if `synchronous`, for any count. Local.
///
/// For every `start` call, the caller owns the request and may end it by Ferry or by MPI. MPI uses
/// the buffers until then. After an error, nothing has started.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_plain_start_send(
    comm: *const ferry_comm,
    data: *const c_void,
    count: i64,
    r#type: ferry_type,
    to: c_int,
    tag: c_int,
    synchronous: bool,
    request: *mut MPI_Request,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        let begin = |short: Short, count| short.start_send(data, count, synchronous);
        shortcut::start(comm, data, count, r#type, to, tag, request, begin).unwrap_or_else(|| {
            apart(move || {
                call(Operation::StartSend, comm, |comm| {
                    let request = new_request(request)?;
                    plain::start_send(
                        comm,
                        items(data, count, r#type)?,
                        Address { peer: to, tag },
                        synchronous,
                        request,
                    )
                })
            })
        })
    }
}

/// `MPI_Irecv` for any count. Local. See `ferry_plain_start_send`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_plain_start_receive(
    comm: *const ferry_comm,
    data: *mut c_void,
    count: i64,
    r#type: ferry_type,
    from: c_int,
    tag: c_int,
    request: *mut MPI_Request,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        let begin = |short: Short, count| short.start_receive(data, count);
        shortcut::start(comm, data, count, r#type, from, tag, request, begin).unwrap_or_else(|| {
            apart(move || {
                call(Operation::StartReceive, comm, |comm| {
                    let request = new_request(request)?;
                    plain::start_receive(
                        comm,
                        items(data, count, r#type)?,
                        Address { peer: from, tag },
                        request,
                    )
                })
            })
        })
    }
}

/// Starts one receive or send for each nonzero count: receives first, each in rank order. Local.
///
/// Counts and offsets are as for `ferry_all_to_all_v`. `requests` has room for one request for each
/// nonzero count, and `started`, which may be null, gets their number. See `ferry_plain_start_send`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_plain_start_all_to_all_v(
    comm: *const ferry_comm,
    input: *const c_void,
    input_counts: *const i64,
    input_offsets: *const i64,
    input_type: ferry_type,
    output: *mut c_void,
    output_counts: *const i64,
    output_offsets: *const i64,
    output_type: ferry_type,
    tag: c_int,
    requests: *mut MPI_Request,
    started: *mut i64,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::SparseExchange, comm, |comm| {
            let from = convert::blocks(
                input,
                (input_counts, input_offsets),
                comm.peers(),
                convert::unit(input_type)?,
            )?;
            let to = convert::blocks(
                output,
                (output_counts, output_offsets),
                comm.peers(),
                convert::unit(output_type)?,
            )?;
            let counts =
                from.iter().map(|block| block.count()).chain(to.iter().map(|block| block.count()));
            let mut handles = vec![Handle::null(); counts.filter(|&count| count > 0).count()];
            let room = convert::mutable_array(
                requests.cast::<std::mem::MaybeUninit<Handle>>(),
                handles.len(),
                "the array of requests",
            )?;
            plain::start_all_to_all(comm, &from, &to, tag, &mut handles)?;
            for (slot, handle) in room.iter_mut().zip(handles) {
                slot.write(handle);
            }
            if !started.is_null() {
                started.write(room.len() as i64);
            }
            Ok(())
        })
    }
}

/// # Safety
/// Both pointers are null or writable.
#[inline(always)]
unsafe fn probe(
    comm: &Comm,
    from: Address,
    blocking: bool,
    found: *mut bool,
    take: Option<&mut Matched>,
    status: *mut MPI_Status,
) -> Result<()> {
    // SAFETY: see above.
    unsafe {
        let found =
            (!blocking || !found.is_null()).then(|| cast::out(found, "`found`")).transpose()?;
        let seen = plain::probe(comm, from, blocking, take)?;
        if let Some(found) = found {
            found.write(seen.is_some());
        }
        seen.map_or(Ok(()), |seen| give_status(status, seen))
    }
}

/// `MPI_Probe` if `blocking`, when `found` may be null; else `MPI_Iprobe`. Not collective.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_plain_probe(
    comm: *const ferry_comm,
    from: c_int,
    tag: c_int,
    blocking: bool,
    found: *mut bool,
    status: *mut MPI_Status,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Probe, comm, |comm| {
            probe(comm, Address { peer: from, tag }, blocking, found, None, status)
        })
    }
}

/// `MPI_Mprobe` or `MPI_Improbe`, as for `ferry_plain_probe`. The caller must receive `message`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_plain_match(
    comm: *const ferry_comm,
    from: c_int,
    tag: c_int,
    blocking: bool,
    found: *mut bool,
    message: *mut MPI_Message,
    status: *mut MPI_Status,
) -> ferry_status {
    // SAFETY: the caller's contract; a `Matched` is an `MPI_Message`.
    unsafe {
        call(Operation::Probe, comm, |comm| {
            let message =
                cast::out(message.cast(), "the place for the message")?.write(Matched::null());
            probe(comm, Address { peer: from, tag }, blocking, found, Some(message), status)
        })
    }
}

/// `MPI_Mrecv` for any count. Not collective. It uses up `message`; the caller keeps `data`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_plain_receive_matched(
    comm: *const ferry_comm,
    data: *mut c_void,
    count: i64,
    r#type: ferry_type,
    message: *mut MPI_Message,
    status: *mut MPI_Status,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::PlainReceive, comm, |_| {
            give_status(
                status,
                plain::receive_matched(items(data, count, r#type)?, convert::message(message)?)?,
            )
        })
    }
}

/// `MPI_Imrecv` for any count. Local. It uses up `message`. See `ferry_plain_start_send`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_plain_start_receive_matched(
    comm: *const ferry_comm,
    data: *mut c_void,
    count: i64,
    r#type: ferry_type,
    message: *mut MPI_Message,
    request: *mut MPI_Request,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::StartReceive, comm, |comm| {
            let request = new_request(request)?;
            plain::start_receive_matched(
                comm,
                items(data, count, r#type)?,
                convert::message(message)?,
                request,
            )
        })
    }
}

/// The number of elements in the message that `status` describes. Local.
///
/// Returns `FERRY_ERR_MISMATCH` if that is no whole number.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_plain_count(
    status: *const MPI_Status,
    r#type: ferry_type,
    count: *mut i64,
) -> ferry_status {
    // SAFETY: the caller's contract.
    guard(|| unsafe {
        let found = plain::count(cast::reference(status, "the status")?, convert::unit(r#type)?)?;
        cast::out(count, "the place for the count")?.write(found as i64);
        Ok(())
    })
}
