//! Small calls that MPI will make anyway, with as little as possible before and after it: on the
//! fastest transports the general path would show.
//!
//! Each makes the very MPI call that the general path would, so ranks need not agree on taking it.
//! `None` leaves the call to that path, which also names any bad argument.

use std::ffi::{c_int, c_void};

use super::types::{FERRY_SCALAR, ferry_op, ferry_type, ferry_view};
use super::{ferry_comm, ferry_status, guard};
use crate::collective::Fold;
use crate::comm::Comm;
use crate::element::{Element, Kind, Op};
use crate::error::Result;
use crate::framed::word;
use crate::memory::{Bytes, Source, SourceGrid, Target};
use crate::mpi::Operator;
use crate::record;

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
    ((data.addr() as isize) > 0).then(|| unsafe { Bytes::from_raw(data.cast(), len) })
}

/// The handle, the element and the size of a block, if the collective is small and left to MPI.
#[inline(always)]
unsafe fn small<'a>(
    comm: *const ferry_comm,
    count: i64,
    datatype: &ferry_type,
) -> Option<(&'a Comm, Element, usize)> {
    // SAFETY: the entry point's contract.
    let comm = &unsafe { comm.as_ref() }?.0;
    if !comm.state().passes_through() || record::enabled() || !(1..=LARGEST_COUNT).contains(&count)
    {
        return None;
    }
    element_of(datatype, LARGEST_SIZE).map(|element| (comm, element, element.size * count as usize))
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
    let (comm, _, len) = unsafe { small(comm, count, datatype) }?;
    // SAFETY: as above.
    let data: Source = unsafe { bytes(data, len) }?;
    ((root as usize) < comm.size())
        .then(|| guard(|| comm.state().mpi.broadcast(SourceGrid::from(data), root)))
}

#[inline(always)]
pub unsafe fn fold(
    comm: *const ferry_comm,
    fold: Fold,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    datatype: &ferry_type,
    op: &ferry_op,
) -> Option<ferry_status> {
    // SAFETY: the entry point's contract.
    let (comm, element, len) = unsafe { small(comm, count, datatype) }?;
    let gets = match fold {
        Fold::ToRoot(root) if root as usize >= comm.size() => return None,
        Fold::ToRoot(root) => root as usize == comm.rank(),
        _ => true,
    };
    // SAFETY: as above.
    let (input, output) =
        unsafe { (bytes(input, len)?, if gets { bytes(output, len)? } else { Target::EMPTY }) };
    let operator = Operator::builtin(element, Op::from_number(op.kind)?).ok()??;
    (input.is(output) || !input.overlaps(output))
        .then(|| guard(|| comm.state().mpi.fold(fold, input, output, count as usize, &operator)))
}

/// An all-gather, or else an all-to-all.
#[inline(always)]
pub unsafe fn to_all(
    comm: *const ferry_comm,
    gathers: bool,
    input: *const c_void,
    output: *mut c_void,
    count: i64,
    datatype: &ferry_type,
) -> Option<ferry_status> {
    // SAFETY: the entry point's contract.
    let (comm, _, block) = unsafe { small(comm, count, datatype) }?;
    let (mpi, all) = (comm.state().mpi, block * comm.size());
    // SAFETY: as above.
    let (input, output): (Source, Target) =
        unsafe { (bytes(input, if gathers { block } else { all })?, bytes(output, all)?) };
    (!input.overlaps(output)).then(|| {
        guard(|| {
            if gathers {
                mpi.gather(input, output, block, None)
            } else {
                mpi.all_to_all(input, output, block)
            }
        })
    })
}

/// A gather, or else a scatter. `all` is the root's buffer.
#[inline(always)]
pub unsafe fn rooted(
    comm: *const ferry_comm,
    gathers: bool,
    own: *const c_void,
    all: *const c_void,
    count: i64,
    datatype: &ferry_type,
    root: c_int,
) -> Option<ferry_status> {
    // SAFETY: the entry point's contract.
    let (comm, _, block) = unsafe { small(comm, count, datatype) }?;
    // SAFETY: as above. Each is written only where it is the output.
    let (own, all): (Target, Target) = unsafe {
        (
            bytes(own, block)?,
            if root as usize == comm.rank() {
                bytes(all, block * comm.size())?
            } else {
                Target::EMPTY
            },
        )
    };
    let mpi = comm.state().mpi;
    ((root as usize) < comm.size() && !own.overlaps(all)).then(|| {
        guard(|| match gathers {
            true => mpi.gather(own.as_source(), all, block, Some(root)),
            false => mpi.scatter(all.as_source(), own, block, root),
        })
    })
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

/// Runs the general path out of line, so that a shortcut before it needs no large stack frame.
#[inline(never)]
pub fn apart<T>(general: impl FnOnce() -> T) -> T {
    general()
}
