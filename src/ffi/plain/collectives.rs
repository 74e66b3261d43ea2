//! Non-blocking collectives.

use std::ffi::{c_int, c_void};

use super::convert::{self, items, new_request};
use crate::comm::{Comm, Root};
use crate::element::Op;
use crate::error::Result;
use crate::ffi::types::{FERRY_CALLBACK, FERRY_MPI_OP, ferry_op, ferry_type};
use crate::ffi::{call, cast, ferry_comm, ferry_status};
use crate::memory::{Source, Target};
use crate::mpi::Fold;
use crate::mpi::plain::{Block, Handle, Items, PerPeer, Reducer, Unit};
use crate::mpi::sys::{MPI_Op, MPI_Request};
use crate::plain::collectives;
use crate::record::Operation;

// Each `unsafe fn` here needs what the entry points' contract promises.

#[inline(always)]
unsafe fn start(
    comm: *const ferry_comm,
    request: *mut MPI_Request,
    body: impl FnOnce(&Comm, &mut Handle) -> Result<()>,
) -> ferry_status {
    // SAFETY: see above.
    unsafe { call(Operation::StartCollective, comm, |comm| body(comm, new_request(request)?)) }
}

#[inline(always)]
unsafe fn reducer(op: ferry_op, unit: Unit) -> Result<Reducer> {
    Ok(match (Op::from_number(op.kind), op.kind, op.combine) {
        (Some(op), ..) => Reducer::Builtin(op),
        (_, FERRY_MPI_OP, _) => Reducer::Mpi(MPI_Op(op.context.expose_provenance() as _)),
        (_, FERRY_CALLBACK, Some(combine)) => {
            Reducer::Callback(Box::new(move |left: Source, right: Target| {
                let count = (right.len() / unit.size()) as i64;
                // SAFETY: the caller's function, with `count` elements on each side.
                unsafe { combine(op.context, left.as_ptr().cast(), right.as_ptr().cast(), count) }
            }))
        }
        (_, FERRY_CALLBACK, None) => bail!(Argument, "the operation's callback is null"),
        (_, kind, _) => bail!(Argument, "{kind} is not a kind of operation"),
    })
}

/// The two buffers of a collective whose blocks all have `count` elements.
#[derive(Clone, Copy)]
struct Equal {
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
}

impl Equal {
    /// The count, and the buffers of a rank that gives and gets this many blocks.
    #[inline(always)]
    unsafe fn sized<'a>(
        self,
        given: usize,
        got: usize,
    ) -> Result<(usize, (Items<'a, false>, Items<'a, true>))> {
        let count = cast::count(self.count, "the count")?;
        // SAFETY: see above.
        unsafe {
            let unit = convert::unit(self.r#type)?;
            unit.check_span(count)?;
            let from = Items::from_raw(self.input, count.saturating_mul(given), unit)?;
            Ok((count, (from, Items::from_raw(self.output, count.saturating_mul(got), unit)?)))
        }
    }

    #[inline(always)]
    unsafe fn fold(
        self,
        comm: &Comm,
        fold: Fold,
        op: ferry_op,
        request: &mut Handle,
    ) -> Result<()> {
        let (gives, gets) = match fold {
            Fold::ToRoot(root) => comm.root(root).map(|root| (root.has_block, root.is_here))?,
            _ => (true, true),
        };
        // SAFETY: see above.
        unsafe {
            let (count, buffers) = self.sized(gives.into(), gets.into())?;
            collectives::start_fold(
                comm,
                fold,
                buffers,
                count,
                reducer(op, buffers.0.unit())?,
                request,
            )
        }
    }

    #[inline(always)]
    unsafe fn blocks(self, comm: &Comm, kind: Block, request: &mut Handle) -> Result<()> {
        let own_and_all =
            |root| comm.root(root).map(|root| (root.has_block.into(), peers_at(root, comm)));
        let (given, got) = match kind {
            Block::Gather { root } => own_and_all(root)?,
            Block::Scatter { root } => own_and_all(root).map(|(own, all)| (all, own))?,
            Block::AllGather => (1, comm.peers()),
            Block::AllToAll => (comm.peers(), comm.peers()),
        };
        // SAFETY: see above.
        let (count, buffers) = unsafe { self.sized(given, got) }?;
        collectives::start_blocks(comm, kind, buffers, count, request)
    }
}

/// The number of blocks in a buffer that only the root has.
fn peers_at(root: Root, comm: &Comm) -> usize {
    if root.is_here { comm.peers() } else { 0 }
}

/// A block for each peer, all empty but the one that this rank gives to the root or gets from it.
unsafe fn own_block<'a, const WRITABLE: bool>(
    comm: &Comm,
    root: Root,
    data: *const c_void,
    count: i64,
    datatype: ferry_type,
) -> Result<PerPeer<Items<'a, WRITABLE>>> {
    // SAFETY: see above.
    let own = unsafe { items(data, if root.has_block { count } else { 0 }, datatype) }?;
    Ok((0..comm.peers()).map(|peer| if peer == root.rank() { own } else { own.none() }).collect())
}

/// A block for each peer, all empty except at the root.
unsafe fn root_blocks<'a, const WRITABLE: bool>(
    comm: &Comm,
    root: Root,
    data: *const c_void,
    layout: (*const i64, *const i64),
    datatype: ferry_type,
) -> Result<PerPeer<Items<'a, WRITABLE>>> {
    // SAFETY: see above.
    unsafe {
        let mut blocks =
            convert::blocks(data, layout, peers_at(root, comm), convert::unit(datatype)?)?;
        blocks.resize(comm.peers(), items(data, 0, datatype)?);
        Ok(blocks)
    }
}

/// Starts a barrier. Collective.
///
/// Each non-blocking collective is one call of MPI's. The caller owns the request, and may end it
/// by Ferry or by MPI. Until then it keeps the buffers, and a reduction's datatype, operation and
/// context. Counts and offsets are copied. As in MPI, a call without a root is in place on all
/// ranks or on none.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_start_barrier(
    comm: *const ferry_comm,
    request: *mut MPI_Request,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { start(comm, request, collectives::start_barrier) }
}

/// Starts `ferry_broadcast`. Collective. See `ferry_start_barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_start_broadcast(
    comm: *const ferry_comm,
    data: *mut c_void,
    count: i64,
    r#type: ferry_type,
    root: c_int,
    request: *mut MPI_Request,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        start(comm, request, |comm, request| {
            collectives::start_broadcast(
                comm,
                items(data, count, r#type)?,
                comm.root(root)?,
                request,
            )
        })
    }
}

/// Starts `ferry_reduce`. Collective. See `ferry_start_barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_start_reduce(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    op: ferry_op,
    root: c_int,
    request: *mut MPI_Request,
) -> ferry_status {
    let equal = Equal { input, output, count, r#type };
    // SAFETY: the caller's contract.
    unsafe {
        start(comm, request, |comm, request| equal.fold(comm, Fold::ToRoot(root), op, request))
    }
}

/// Starts `ferry_all_reduce`. Collective. See `ferry_start_barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_start_all_reduce(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    op: ferry_op,
    request: *mut MPI_Request,
) -> ferry_status {
    let equal = Equal { input, output, count, r#type };
    // SAFETY: the caller's contract.
    unsafe { start(comm, request, |comm, request| equal.fold(comm, Fold::ToAll, op, request)) }
}

/// Starts `ferry_scan`. Collective. See `ferry_start_barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_start_scan(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    op: ferry_op,
    request: *mut MPI_Request,
) -> ferry_status {
    let equal = Equal { input, output, count, r#type };
    // SAFETY: the caller's contract.
    unsafe { start(comm, request, |comm, request| equal.fold(comm, Fold::Inclusive, op, request)) }
}

/// Starts `ferry_exclusive_scan`. Collective. See `ferry_start_barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_start_exclusive_scan(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    op: ferry_op,
    request: *mut MPI_Request,
) -> ferry_status {
    let equal = Equal { input, output, count, r#type };
    // SAFETY: the caller's contract.
    unsafe { start(comm, request, |comm, request| equal.fold(comm, Fold::Exclusive, op, request)) }
}

/// Starts `ferry_gather`. Collective. See `ferry_start_barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_start_gather(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    root: c_int,
    request: *mut MPI_Request,
) -> ferry_status {
    let equal = Equal { input, output, count, r#type };
    // SAFETY: the caller's contract.
    unsafe {
        start(comm, request, |comm, request| equal.blocks(comm, Block::Gather { root }, request))
    }
}

/// Starts `ferry_scatter`. Collective. See `ferry_start_barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_start_scatter(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    root: c_int,
    request: *mut MPI_Request,
) -> ferry_status {
    let equal = Equal { input, output, count, r#type };
    // SAFETY: the caller's contract.
    unsafe {
        start(comm, request, |comm, request| equal.blocks(comm, Block::Scatter { root }, request))
    }
}

/// Starts `ferry_all_gather`. Collective. See `ferry_start_barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_start_all_gather(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    request: *mut MPI_Request,
) -> ferry_status {
    let equal = Equal { input, output, count, r#type };
    // SAFETY: the caller's contract.
    unsafe { start(comm, request, |comm, request| equal.blocks(comm, Block::AllGather, request)) }
}

/// Starts `ferry_all_to_all`. Collective. See `ferry_start_barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_start_all_to_all(
    comm: *const ferry_comm,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    request: *mut MPI_Request,
) -> ferry_status {
    let equal = Equal { input, output, count, r#type };
    // SAFETY: the caller's contract.
    unsafe { start(comm, request, |comm, request| equal.blocks(comm, Block::AllToAll, request)) }
}

/// Starts `ferry_gather_v`. Collective. See `ferry_start_barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_start_gather_v(
    comm: *const ferry_comm,
    input: *const c_void,
    count: i64,
    output: *mut c_void,
    counts: *const i64,
    offsets: *const i64,
    r#type: ferry_type,
    root: c_int,
    request: *mut MPI_Request,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        start(comm, request, |comm, request| {
            let root = comm.root(root)?;
            let mut from = own_block(comm, root, input, count, r#type)?;
            let mut to = root_blocks(comm, root, output, (counts, offsets), r#type)?;
            collectives::start_exchange(comm, "gather", &mut from, &mut to, request)
        })
    }
}

/// Starts `ferry_scatter_v`. Collective. See `ferry_start_barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_start_scatter_v(
    comm: *const ferry_comm,
    input: *const c_void,
    counts: *const i64,
    offsets: *const i64,
    output: *mut c_void,
    count: i64,
    r#type: ferry_type,
    root: c_int,
    request: *mut MPI_Request,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        start(comm, request, |comm, request| {
            let root = comm.root(root)?;
            let mut from = root_blocks(comm, root, input, (counts, offsets), r#type)?;
            let mut to = own_block(comm, root, output, count, r#type)?;
            collectives::start_exchange(comm, "scatter", &mut from, &mut to, request)
        })
    }
}

/// Starts `ferry_all_gather_v`. Collective. See `ferry_start_barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_start_all_gather_v(
    comm: *const ferry_comm,
    input: *const c_void,
    count: i64,
    output: *mut c_void,
    counts: *const i64,
    offsets: *const i64,
    r#type: ferry_type,
    request: *mut MPI_Request,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        start(comm, request, |comm, request| {
            let own = items(input, count, r#type)?;
            let mut to = convert::blocks(output, (counts, offsets), comm.peers(), own.unit())?;
            let mut from = PerPeer::from_elem(own, comm.peers());
            collectives::start_exchange(comm, "all-gather", &mut from, &mut to, request)
        })
    }
}

/// Starts `ferry_all_to_all_v`, but never in place. Collective. See `ferry_start_barrier`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_start_all_to_all_v(
    comm: *const ferry_comm,
    input: *const c_void,
    input_counts: *const i64,
    input_offsets: *const i64,
    output: *mut c_void,
    output_counts: *const i64,
    output_offsets: *const i64,
    r#type: ferry_type,
    request: *mut MPI_Request,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        start(comm, request, |comm, request| {
            let unit = convert::unit(r#type)?;
            let mut from =
                convert::blocks(input, (input_counts, input_offsets), comm.peers(), unit)?;
            let mut to =
                convert::blocks(output, (output_counts, output_offsets), comm.peers(), unit)?;
            collectives::start_exchange(comm, "all-to-all", &mut from, &mut to, request)
        })
    }
}
