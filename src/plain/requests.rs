//! Waits and tests. A handle only selects the registry, so each works without one.

use std::ffi::c_int;
use std::mem::MaybeUninit;

use super::Registry;
use crate::comm::Comm;
use crate::error::Result;
use crate::mpi::plain::{Handle, Requests};
use crate::record::{self, Call, Operation};
use crate::{settings, wait};

#[inline(always)]
fn end<T>(
    comm: Option<&Comm>,
    mut requests: Requests,
    blocking: bool,
    call: impl FnOnce(&mut Requests) -> Result<T>,
) -> Result<T> {
    let nothing_observes = || !record::enabled() && settings::get().timeout.is_none();
    match comm.map_or_else(nothing_observes, super::is_unobserved) {
        true => call(&mut requests),
        false => end_observed(comm, requests, blocking, call),
    }
}

#[inline(never)]
fn end_observed<T>(
    comm: Option<&Comm>,
    mut requests: Requests,
    blocking: bool,
    call: impl FnOnce(&mut Requests) -> Result<T>,
) -> Result<T> {
    let _call = Call::begin(if blocking { Operation::Wait } else { Operation::Test });
    let count = requests.handles.len();
    let in_mpi = |requests: &mut Requests| match blocking {
        true => {
            wait::in_mpi(move || format!("a wait on {count} plain requests"), || call(requests))
        }
        false => call(requests),
    };
    match comm.and_then(Registry::active) {
        Some(registry) => registry.ending(requests, in_mpi),
        None => in_mpi(&mut requests),
    }
}

/// Whether they ended: all do, or none.
#[inline(always)]
pub fn end_all(comm: Option<&Comm>, requests: Requests, blocking: bool) -> Result<bool> {
    end(
        comm,
        requests,
        blocking,
        #[inline(always)]
        move |requests| requests.all(blocking),
    )
}

/// The index of the one that ended, `MPI_UNDEFINED` if none is active, else `None`.
#[inline(always)]
pub fn end_any(comm: Option<&Comm>, requests: Requests, blocking: bool) -> Result<Option<i32>> {
    end(
        comm,
        requests,
        blocking,
        #[inline(always)]
        move |requests| requests.any(blocking),
    )
}

/// How many ended. Their indices and statuses ascend.
#[inline(always)]
pub fn end_some(
    comm: Option<&Comm>,
    requests: Requests,
    blocking: bool,
    indices: &mut [MaybeUninit<c_int>],
) -> Result<usize> {
    end(comm, requests, blocking, |requests| requests.some(blocking, indices))
}

pub fn free(comm: Option<&Comm>, request: &mut Handle) -> Result<()> {
    if request.is_null() {
        bail!(Request, "a null request cannot be freed");
    }
    match comm.and_then(Registry::active) {
        Some(registry) => {
            let requests = Requests::new(std::slice::from_mut(request), None)?;
            registry.ending(requests, |requests| requests.handles[0].free())
        }
        None => request.free(),
    }
}

/// The request stays pending until it is waited for.
pub fn cancel(comm: Option<&Comm>, request: Handle) -> Result<()> {
    if request.is_null() {
        bail!(Request, "a null request cannot be cancelled");
    }
    match comm.and_then(Registry::active) {
        Some(registry) => {
            registry.ending(Requests::new(&mut [request], None)?, |_| request.cancel())
        }
        None => request.cancel(),
    }
}
