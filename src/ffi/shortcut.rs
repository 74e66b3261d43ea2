//! Lean conversions for small calls, on which the general ones would show.
//!
//! `None` leaves the call to the general path, which also names any bad argument.

use std::ffi::{c_int, c_void};

use super::types::{FERRY_SCALAR, ferry_op, ferry_type, ferry_view};
use super::{ferry_comm, ferry_status, guard};

use crate::collective::{Fold, Pattern, Short};
use crate::comm::{Comm, Root};
use crate::element::{Element, Kind, Op};
use crate::error::Result;
use crate::framed::word;
use crate::memory::{Bytes, Source, Target};
use crate::mpi::Recipe;
use crate::record::{self, Call, Operation};

const LARGEST_COUNT: i64 = 2048;
const LARGEST_SIZE: u32 = 32;

#[inline(always)]
fn element_of(datatype: &ferry_type, largest: u32) -> Option<Element> {
    let kind = Kind::from_number(datatype.kind)?;
    (1..=largest).contains(&datatype.size).then_some(Element::new(kind, datatype.size as usize))
}

#[inline(always)]
unsafe fn bytes<'a, const WRITABLE: bool>(
    data: *const c_void,
    len: usize,
) -> Option<Bytes<'a, WRITABLE>> {
    // SAFETY: the entry point's contract.
    (data.addr() as isize > 0 || len == 0).then(|| unsafe { Bytes::from_raw(data.cast(), len) })
}

/// The route, the element and the size of a block, if the collective is small.
#[inline(always)]
unsafe fn small<'a>(
    comm: *const ferry_comm,
    count: i64,
    datatype: &ferry_type,
) -> Option<(Short<'a>, Element, usize)> {
    // SAFETY: the entry point's contract.
    let short = Short::route(&unsafe { comm.as_ref() }?.0)
        .filter(|_| (1..=LARGEST_COUNT).contains(&count))?;
    element_of(datatype, LARGEST_SIZE)
        .map(|element| (short, element, element.size * count as usize))
}

#[inline(always)]
fn root_of(short: Short, raw: c_int) -> Option<Root> {
    let is_here = raw as usize == short.comm.rank();
    ((raw as usize) < short.comm.size()).then_some(Root { raw, is_here, has_block: true })
}

#[inline(always)]
fn run(operation: Operation, body: impl FnOnce() -> Result<()>) -> Option<ferry_status> {
    Some(guard(
        #[inline(always)]
        || {
            let _call = Call::begin(operation);
            body()
        },
    ))
}

#[inline(always)]
pub unsafe fn broadcast(
    comm: *const ferry_comm,
    data: *mut c_void,
    count: i64,
    datatype: &ferry_type,
    root: c_int,
) -> Option<ferry_status> {
    // SAFETY: the entry point's contract.
    let (short, element, len) = unsafe { small(comm, count, datatype) }?;
    // SAFETY: as above. The root's is not written.
    let (data, root) = (unsafe { bytes(data, len) }?, root_of(short, root)?);
    run(
        Operation::Broadcast,
        #[inline(always)]
        || short.broadcast(data, element, root),
    )
}

/// The buffers and the operation of a reduction.
#[inline(always)]
unsafe fn operands<'a>(
    short: Short,
    fold: Fold,
    input: *const c_void,
    output: *mut c_void,
    len: usize,
    op: &ferry_op,
) -> Option<(Source<'a>, Target<'a>, Op)> {
    let gets = if let Fold::ToRoot(root) = fold { root_of(short, root)?.is_here } else { true };
    // SAFETY: the entry point's contract.
    let (input, output) =
        unsafe { (bytes(input, len)?, if gets { bytes(output, len)? } else { Target::EMPTY }) };
    let op = Op::from_number(op.kind).filter(|_| input.is(output) || !input.overlaps(output))?;
    Some((input, output, op))
}

/// Apart from `fold_on_lane`, whose stack frame would show here.
#[inline(always)]
pub unsafe fn fold_by_mpi(
    comm: *const ferry_comm,
    fold: Fold,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    datatype: &ferry_type,
    op: &ferry_op,
) -> Option<ferry_status> {
    // SAFETY: the entry point's contract.
    let (short, element, len) =
        unsafe { small(comm, count, datatype) }.filter(|(short, ..)| short.is_by_mpi())?;
    // SAFETY: as above.
    let (input, output, op) = unsafe { operands(short, fold, input, output, len, op) }?;
    let recipe = Recipe::builtin(element, op).ok()??;
    Some(guard(
        #[inline(always)]
        || short.fold_by_mpi(fold, input, output, count as usize, recipe),
    ))
}

#[inline(always)]
pub unsafe fn fold_on_lane(
    comm: *const ferry_comm,
    fold: Fold,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    datatype: &ferry_type,
    op: &ferry_op,
) -> Option<ferry_status> {
    // SAFETY: the entry point's contract.
    let (short, element, len) =
        unsafe { small(comm, count, datatype) }.filter(|(short, ..)| !short.is_by_mpi())?;
    // SAFETY: as above.
    let (input, output, op) = unsafe { operands(short, fold, input, output, len, op) }?;
    run(
        operation_of(fold),
        #[inline(always)]
        || short.fold_on_lane(fold, input, output, element, op),
    )
}

#[inline(always)]
pub fn operation_of(fold: Fold) -> Operation {
    match fold {
        Fold::ToRoot(_) => Operation::Reduce,
        Fold::ToAll => Operation::AllReduce,
        Fold::Inclusive => Operation::Scan,
        Fold::Exclusive => Operation::ExclusiveScan,
    }
}

/// `pattern` takes the root, if the call has one.
#[inline(always)]
pub unsafe fn exchange(
    comm: *const ferry_comm,
    pattern: impl FnOnce(Root) -> Pattern,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    datatype: &ferry_type,
    root: c_int,
) -> Option<ferry_status> {
    // SAFETY: the entry point's contract.
    let (short, element, block) = unsafe { small(comm, count, datatype) }?;
    let (root, all) = (root_of(short, root)?, block * short.comm.size());
    let (pattern, at_root) = (pattern(root), if root.is_here { all } else { 0 });
    let (given, wanted) = match pattern {
        Pattern::Gather(_) => (block, at_root),
        Pattern::Scatter(_) => (at_root, block),
        Pattern::AllGather => (block, all),
        Pattern::AllToAll => (all, all),
    };
    // SAFETY: as above.
    let (from, to): (Source, Target) = unsafe { (bytes(input, given)?, bytes(output, wanted)?) };
    if from.overlaps(to) {
        return None;
    }
    run(
        pattern.operation(),
        #[inline(always)]
        || short.exchange(pattern, from, to, block, element),
    )
}

/// Runs `attempt` on a scalar of up to 8 bytes.
#[inline(always)]
unsafe fn scalar<const WRITABLE: bool>(
    comm: *const ferry_comm,
    view: *const ferry_view,
    peer: c_int,
    attempt: impl FnOnce(&Comm, usize, Bytes<WRITABLE>, Element) -> Result<bool>,
) -> Option<ferry_status> {
    // SAFETY: the entry point's contract.
    let (comm, view) = unsafe { (&comm.as_ref()?.0, view.as_ref()?) };
    if view.shape != FERRY_SCALAR
        || !comm.state().is_unwatched()
        || record::enabled()
        || peer as usize >= comm.peers()
    {
        return None;
    }
    let element = element_of(&view.r#type, 8)?;
    // SAFETY: as above.
    let value = unsafe { bytes(view.data, element.size) }?;
    let mut declined = false;
    let status = guard(
        #[inline(always)]
        || attempt(comm, peer as usize, value, element).map(|done| declined = !done),
    );
    (!declined).then_some(status)
}

#[inline(always)]
#[allow(clippy::redundant_closure, reason = "a function passed by name is not inlined")]
pub unsafe fn send(
    comm: *const ferry_comm,
    view: *const ferry_view,
    to: c_int,
) -> Option<ferry_status> {
    // SAFETY: the entry point's contract.
    unsafe {
        scalar(
            comm,
            view,
            to,
            #[inline(always)]
            |comm, to, value, element| word::try_send(comm, to, value, element),
        )
    }
}

#[inline(always)]
#[allow(clippy::redundant_closure, reason = "a function passed by name is not inlined")]
pub unsafe fn receive(
    comm: *const ferry_comm,
    view: *mut ferry_view,
    from: c_int,
) -> Option<ferry_status> {
    // SAFETY: the entry point's contract.
    unsafe {
        let status = scalar(
            comm,
            view,
            from,
            #[inline(always)]
            |comm, from, room, element| word::try_receive(comm, from, room, element),
        )?;
        ((*view).rows, (*view).cols) = (1, 1);
        Some(status)
    }
}

/// Keeps the general path out of line, so that the compiler makes a lean one of what comes before.
#[inline(never)]
pub fn apart<T>(general: impl FnOnce() -> T) -> T {
    general()
}
