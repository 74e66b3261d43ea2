//! Gathers, scatters and all-to-alls.

use std::ffi::{c_int, c_void};

use super::shortcut::{self, apart};
use super::staging::{Blocks, Staging, staged};
use super::types::{ferry_part, ferry_parts_sink, ferry_type};
use super::{call, cast, ferry_comm, ferry_status};
use crate::collective::{self, Incoming, Pattern};
use crate::comm::{Comm, Root};
use crate::error::Result;
use crate::mpi::Typing;
use crate::record::Operation;

/// How a caller gives one side of an exchange. A rank that has no such side ignores it.
#[derive(Clone, Copy)]
enum Side {
    One(*const c_void, i64),
    Counted(*const c_void, *const i64, *const i64),
    Parts(*const ferry_part),
}

impl Side {
    #[inline(always)]
    unsafe fn blocks<'s, const WRITABLE: bool>(
        self,
        staging: &'s Staging,
        peers: usize,
        typing: &Typing,
    ) -> Result<Blocks<'s, WRITABLE>> {
        let name = if WRITABLE { "the output" } else { "the input" };
        // SAFETY: the entry point's contract.
        unsafe {
            match self {
                _ if peers == 0 => Ok(Blocks::new()),
                Self::One(data, count) => Ok(Blocks::from_slice(&[staging.buffer(
                    data,
                    cast::count(count, "the count")?,
                    typing,
                    name,
                )?])),
                Self::Counted(data, counts, offsets) => {
                    staging.blocks(data, counts, offsets, peers, typing)
                }
                Self::Parts(parts) => staging.parts(parts, peers, typing),
            }
        }
    }
}

#[inline(never)]
unsafe fn equal(
    comm: &Comm,
    pattern: Pattern,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    datatype: ferry_type,
) -> Result<()> {
    let count = cast::count(count, "the count")?;
    let (given, wanted) = (
        count.saturating_mul(pattern.outgoing_blocks(comm)),
        count.saturating_mul(pattern.sources(comm).len()),
    );
    // SAFETY: the entry point's contract.
    staged(|staging| unsafe {
        let typing = datatype.typing()?;
        let (from, to) = (
            staging.buffer(input, given, &typing, "the input")?,
            staging.buffer(output, wanted, &typing, "the output")?,
        );
        collective::exchange_equal(
            comm,
            pattern,
            from,
            to,
            typing.element.bytes(count)?,
            typing.element,
        )
    })
}

/// The whole of an entry point. `pattern` takes the root, if the call has one.
#[inline(always)]
unsafe fn of_one_size(
    comm: *const ferry_comm,
    pattern: impl Fn(Root) -> Pattern + Copy,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    datatype: ferry_type,
    root: Option<c_int>,
) -> ferry_status {
    const UNUSED: Root = Root { raw: 0, is_here: false, has_block: false };
    // SAFETY: the entry point's contract.
    unsafe {
        let short =
            shortcut::exchange(comm, pattern, input, output, count, &datatype, root.unwrap_or(0));
        short.unwrap_or_else(|| {
            apart(move || {
                call(pattern(UNUSED).operation(), comm, |comm| {
                    let root = root.map_or(Ok(UNUSED), |root| comm.root(root))?;
                    equal(comm, pattern(root), input, output, count, datatype)
                })
            })
        })
    }
}

#[inline(never)]
unsafe fn counted(
    comm: &Comm,
    pattern: Pattern,
    input: Side,
    output: Side,
    datatype: ferry_type,
) -> Result<()> {
    // SAFETY: the entry point's contract.
    staged(|staging| unsafe {
        let typing = datatype.typing()?;
        let outgoing = input.blocks(staging, pattern.outgoing_blocks(comm), &typing)?;
        let incoming = output.blocks(staging, pattern.sources(comm).len(), &typing)?;
        collective::exchange(comm, pattern, &outgoing, Incoming::Claimed(&incoming), typing.element)
    })
}

#[inline(never)]
unsafe fn unknown(
    comm: &Comm,
    pattern: Pattern,
    input: Side,
    sink: *const ferry_parts_sink,
    datatype: ferry_type,
) -> Result<()> {
    // SAFETY: the entry point's contract.
    staged(|staging| unsafe {
        let typing = datatype.typing()?;
        let outgoing = input.blocks(staging, pattern.outgoing_blocks(comm), &typing)?;
        let sink = (!pattern.sources(comm).is_empty())
            .then(|| cast::reference(sink, "the sink"))
            .transpose()?;
        let mut place = |sizes: &[usize], rooms: &mut _| {
            staging.place_parts(sink.expect("this rank receives"), sizes, &typing, rooms)
        };
        collective::exchange(
            comm,
            pattern,
            &outgoing,
            Incoming::Unknown(&mut place),
            typing.element,
        )
    })
}

/// Puts rank `r`'s `count` elements at block `r` of the root's `output`. Collective.
///
/// In all gathers and scatters the caller keeps the buffers, and ranks ignore those that they have
/// no use for. To work in place, pass the own block at its very place; other overlap is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_gather(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    root: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { of_one_size(comm, Pattern::Gather, input, output, count, r#type, Some(root)) }
}

/// Gives block `r` of the root's `input` to rank `r`. Collective. See `ferry_gather`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_scatter(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    root: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { of_one_size(comm, Pattern::Scatter, input, output, count, r#type, Some(root)) }
}

/// Like `ferry_gather`, to every rank. Collective.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_all_gather(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { of_one_size(comm, |_| Pattern::AllGather, input, output, count, r#type, None) }
}

/// Puts block `q` of rank `r`'s `input` at block `r` of rank `q`'s `output`. Collective. The
/// caller keeps both. `output` may be `input`, at the cost of a temporary copy.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_all_to_all(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { of_one_size(comm, |_| Pattern::AllToAll, input, output, count, r#type, None) }
}

/// Like `ferry_gather`, with a count and an offset for each rank. Collective.
///
/// In all `_v` calls those are in elements, and null offsets mean packed in rank order.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_gather_v(
    comm: *const ferry_comm,
    input: *const c_void,
    count: i64,
    output: *mut c_void,
    counts: *const i64,
    offsets: *const i64,
    r#type: ferry_type,
    root: c_int,
) -> ferry_status {
    let (input, output) = (Side::One(input, count), Side::Counted(output, counts, offsets));
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Gather, comm, |comm| {
            counted(comm, Pattern::Gather(comm.root(root)?), input, output, r#type)
        })
    }
}

/// Like `ferry_scatter`, with a count and an offset for each rank. Collective.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_scatter_v(
    comm: *const ferry_comm,
    input: *const c_void,
    counts: *const i64,
    offsets: *const i64,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    root: c_int,
) -> ferry_status {
    let (input, output) = (Side::Counted(input, counts, offsets), Side::One(output, count));
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Scatter, comm, |comm| {
            counted(comm, Pattern::Scatter(comm.root(root)?), input, output, r#type)
        })
    }
}

/// Like `ferry_all_gather`, with a count and an offset for each rank. Collective.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_all_gather_v(
    comm: *const ferry_comm,
    input: *const c_void,
    count: i64,
    output: *mut c_void,
    counts: *const i64,
    offsets: *const i64,
    r#type: ferry_type,
) -> ferry_status {
    let (input, output) = (Side::One(input, count), Side::Counted(output, counts, offsets));
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::AllGather, comm, |comm| {
            counted(comm, Pattern::AllGather, input, output, r#type)
        })
    }
}

/// Like `ferry_all_to_all`, with a count and an offset for each rank on both sides. Collective.
/// Only the own block may be in place.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_all_to_all_v(
    comm: *const ferry_comm,
    input: *const c_void,
    input_counts: *const i64,
    input_offsets: *const i64,
    output: *mut c_void,
    output_counts: *const i64,
    output_offsets: *const i64,
    r#type: ferry_type,
) -> ferry_status {
    let (input, output) = (
        Side::Counted(input, input_counts, input_offsets),
        Side::Counted(output, output_counts, output_offsets),
    );
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::AllToAll, comm, |comm| {
            counted(comm, Pattern::AllToAll, input, output, r#type)
        })
    }
}

/// Like `ferry_gather`, where the root does not know the counts. Collective. Its `sink` gets one
/// part for each rank.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_gather_any(
    comm: *const ferry_comm,
    input: *const c_void,
    count: i64,
    sink: *const ferry_parts_sink,
    r#type: ferry_type,
    root: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Gather, comm, |comm| {
            unknown(comm, Pattern::Gather(comm.root(root)?), Side::One(input, count), sink, r#type)
        })
    }
}

/// Gives the root's `parts[r]` to rank `r`, whose `sink` gets that one part. Collective.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_scatter_any(
    comm: *const ferry_comm,
    parts: *const ferry_part,
    sink: *const ferry_parts_sink,
    r#type: ferry_type,
    root: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Scatter, comm, |comm| {
            unknown(comm, Pattern::Scatter(comm.root(root)?), Side::Parts(parts), sink, r#type)
        })
    }
}

/// Like `ferry_gather_any`, to every rank. Collective.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_all_gather_any(
    comm: *const ferry_comm,
    input: *const c_void,
    count: i64,
    sink: *const ferry_parts_sink,
    r#type: ferry_type,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::AllGather, comm, |comm| {
            unknown(comm, Pattern::AllGather, Side::One(input, count), sink, r#type)
        })
    }
}

/// Gives `parts[r]` to each rank `r`, whose `sink` gets one part for each rank. Collective.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_all_to_all_any(
    comm: *const ferry_comm,
    parts: *const ferry_part,
    sink: *const ferry_parts_sink,
    r#type: ferry_type,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::AllToAll, comm, |comm| {
            unknown(comm, Pattern::AllToAll, Side::Parts(parts), sink, r#type)
        })
    }
}

/// A scatter in which each rank gives only its own `count`. Collective.
///
/// The root's `data` holds all shares in rank order and is only read; the others receive into
/// theirs. A negative count is an error on every rank.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_scatter_requested(
    comm: *const ferry_comm,
    data: *mut c_void,
    count: i64,
    r#type: ferry_type,
    root: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Scatter, comm, |comm| {
            staged(|staging| {
                let typing = r#type.typing()?;
                let shares = |total| staging.buffer(data, total, &typing, "the data");
                let own = |count| staging.buffer(data, count, &typing, "the data");
                collective::scatter_requested(
                    comm,
                    count,
                    typing.element,
                    comm.root(root)?,
                    shares,
                    own,
                )
            })
        })
    }
}
