//! The barrier, broadcasts and reductions.

use std::ffi::{c_int, c_void};

use super::shortcut::{self, apart};
use super::staging::{Room, staged};
use super::types::{ferry_op, ferry_part, ferry_parts_sink, ferry_sink, ferry_type, ferry_view};
use super::{call, cast, ferry_comm, ferry_status};
use crate::collective::{self, Fold};
use crate::comm::Comm;
use crate::error::Result;
use crate::memory::{Source, Target};
use crate::record::Operation;

/// Returns when all ranks have called it. Collective. Unreceived messages stay queued.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_barrier(comm: *const ferry_comm) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { call(Operation::Barrier, comm, collective::barrier) }
}

/// Copies the root's `count` elements to `data` on every rank. Collective. The root's are only read.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_broadcast(
    comm: *const ferry_comm,
    data: *mut c_void,
    count: i64,
    r#type: ferry_type,
    root: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract; the root's buffer is not written, though it is a `Target`.
    unsafe {
        shortcut::broadcast(comm, data, count, &r#type, root).unwrap_or_else(|| {
            apart(move || {
                call(Operation::Broadcast, comm, |comm| {
                    staged(|staging| {
                        let (root, typing, count) =
                            (comm.root(root)?, r#type.typing()?, cast::count(count, "the count")?);
                        let buffer = if root.is_here {
                            let given: Source = staging.buffer(data, count, &typing, "the data")?;
                            Target::from_raw(given.as_ptr(), given.len())
                        } else if root.has_block {
                            staging.buffer(data, count, &typing, "the data")?
                        } else {
                            // MPI does not touch the buffers of the root's group, but wants as many calls.
                            Target::from_raw(data.cast(), typing.element.bytes(count)?)
                        };
                        collective::broadcast(comm, buffer, typing.element, root)
                    })
                })
            })
        })
    }
}

/// Broadcasts a scalar, sequence or matrix whose size only the root knows. Collective.
///
/// The root sends `*view` and ignores `sink`. For the others both are as in `ferry_receive`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_broadcast_any(
    comm: *const ferry_comm,
    view: *mut ferry_view,
    sink: *const ferry_sink,
    root: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Broadcast, comm, |comm| {
            staged(|staging| {
                let root = comm.root(root)?;
                if root.is_here {
                    return collective::broadcast_any(
                        comm,
                        &staging.message(cast::reference(view, "the view")?, false)?,
                        root,
                    );
                }
                let mut room = Room::new(view, sink)?;
                collective::receive_broadcast(comm, room.expected, root, |frame| {
                    room.place(staging, root.rank(), frame)
                })
            })
        })
    }
}

/// Broadcasts the root's `count` sequences into the memory that `sink` gives. Collective. The root
/// ignores `sink`, and the others `parts` and `count`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_broadcast_list(
    comm: *const ferry_comm,
    parts: *const ferry_part,
    count: i64,
    sink: *const ferry_parts_sink,
    r#type: ferry_type,
    root: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Broadcast, comm, |comm| {
            staged(|staging| {
                let (root, typing) = (comm.root(root)?, r#type.typing()?);
                if root.is_here {
                    let parts = staging.parts(
                        parts,
                        cast::count(count, "the number of parts")?,
                        &typing,
                    )?;
                    return collective::broadcast_list(comm, &parts, typing.element, root);
                }
                let sink = cast::reference(sink, "the sink")?;
                collective::receive_broadcast_list(
                    comm,
                    typing.element,
                    root,
                    &mut |sizes, rooms| staging.place_parts(sink, sizes, &typing, rooms),
                )
            })
        })
    }
}

/// `kind` is a closure so that each entry point gets lean code of its own.
#[inline(always)]
unsafe fn fold(
    comm: *const ferry_comm,
    kind: impl Fn() -> Fold + Copy,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    datatype: ferry_type,
    op: &ferry_op,
) -> ferry_status {
    // SAFETY: the entry point's contract.
    unsafe {
        // Rank 0's result of an exclusive scan needs the general path's care.
        if kind() != Fold::Exclusive
            && let Some(status) =
                shortcut::fold_by_mpi(comm, kind(), input, output, count, &datatype, op)
        {
            return status;
        }
        apart(move || {
            shortcut::fold_on_lane(comm, kind(), input, output, count, &datatype, op)
                .unwrap_or_else(|| {
                    call(shortcut::operation_of(kind()), comm, |comm| {
                        fold_in_general(comm, kind(), input, output, count, datatype, op)
                    })
                })
        })
    }
}

#[inline(never)]
unsafe fn fold_in_general(
    comm: &Comm,
    fold: Fold,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    datatype: ferry_type,
    op: &ferry_op,
) -> Result<()> {
    let (gives, gets) = match fold {
        Fold::ToRoot(root) => comm.root(root).map(|root| (root.has_block, root.is_here))?,
        _ => (true, true),
    };
    let count = cast::count(count, "the count")?;
    // SAFETY: the entry point's contract.
    unsafe {
        op.with_reducer(
            datatype,
            #[inline(always)]
            |reducer| {
                let input = cast::bytes(
                    input,
                    if gives { count } else { 0 },
                    reducer.element,
                    "the input",
                )?;
                let output = match (gives, gets) {
                    // MPI does not touch the buffers of the root's group, but wants as many calls.
                    (false, false) => {
                        Target::from_raw(output.cast(), reducer.element.bytes(count)?)
                    }
                    _ => cast::bytes(
                        output,
                        if gets { count } else { 0 },
                        reducer.element,
                        "the output",
                    )?,
                };
                collective::fold(comm, fold, input, output, reducer)
            },
        )
    }
}

/// Combines all ranks' `count` elements, in rank order, into the root's `output`. Collective.
///
/// `output` may be `input`; other ranks ignore it. The caller keeps both.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_reduce(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    op: ferry_op,
    root: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { fold(comm, move || Fold::ToRoot(root), input, output, count, r#type, &op) }
}

/// Like `ferry_reduce`, and every rank gets the same bits. Collective.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_all_reduce(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    op: ferry_op,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { fold(comm, || Fold::ToAll, input, output, count, r#type, &op) }
}

/// Like `ferry_reduce`, and rank `r` gets the result for ranks 0 to `r`. Collective.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_scan(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    op: ferry_op,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { fold(comm, || Fold::Inclusive, input, output, count, r#type, &op) }
}

/// Like `ferry_scan`, for ranks 0 to `r - 1`. Collective. Rank 0's `output` is unchanged.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_exclusive_scan(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    op: ferry_op,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { fold(comm, || Fold::Exclusive, input, output, count, r#type, &op) }
}
