//! Waits and tests.

use std::ffi::c_int;

use super::convert::{self, registry_handle};
use crate::error::Result;
use crate::ffi::{cast, ferry_comm, ferry_status, guard};
use crate::mpi::plain::{Handle, Requests};
use crate::mpi::sys::{self, MPI_Request, MPI_Status};
use crate::plain;

/// An entry point's arguments, which are valid by its contract.
#[derive(Clone, Copy)]
struct Arguments {
    comm: *const ferry_comm,
    requests: *mut MPI_Request,
    count: i64,
    statuses: *mut MPI_Status,
    blocking: bool,
}

impl Arguments {
    /// With one status, or one for each request.
    #[inline(always)]
    unsafe fn requests<'a>(self, one_status: bool) -> Result<Requests<'a>> {
        let count = cast::count(self.count, "the number of requests")?;
        // SAFETY: see above; a `Handle` is an `MPI_Request`.
        unsafe {
            let handles =
                convert::mutable_array(self.requests.cast(), count, "the array of requests")?;
            Requests::new(
                handles,
                convert::statuses(self.statuses, if one_status { 1 } else { count })?,
            )
        }
    }

    #[inline(always)]
    unsafe fn all(self, done: *mut bool) -> ferry_status {
        // SAFETY: see above.
        guard(
            #[inline(always)]
            || unsafe {
                let done = cast::out(done, "`done`")?;
                done.write(plain::end_all(
                    registry_handle(self.comm)?,
                    self.requests(false)?,
                    self.blocking,
                )?);
                Ok(())
            },
        )
    }

    #[inline(always)]
    unsafe fn any(self, index: *mut c_int, done: *mut bool) -> ferry_status {
        // SAFETY: see above.
        guard(
            #[inline(always)]
            || unsafe {
                let (index, done) = (cast::out(index, "`index`")?, cast::out(done, "`done`")?);
                let ended = plain::end_any(
                    registry_handle(self.comm)?,
                    self.requests(true)?,
                    self.blocking,
                )?;
                index.write(ended.unwrap_or(sys::undefined()));
                done.write(ended.is_some());
                Ok(())
            },
        )
    }

    #[inline(always)]
    unsafe fn some(self, finished: *mut c_int, indices: *mut c_int) -> ferry_status {
        // SAFETY: see above.
        guard(|| unsafe {
            let (finished, requests) = (cast::out(finished, "`finished`")?, self.requests(false)?);
            let indices = convert::mutable_array(
                indices.cast(),
                requests.handles.len(),
                "the array of indices",
            )?;
            finished.write(plain::end_some(
                registry_handle(self.comm)?,
                requests,
                self.blocking,
                indices,
            )? as c_int);
            Ok(())
        })
    }
}

/// `MPI_Wait`. Not collective.
///
/// All waits and tests take any MPI request, and set those that end to `MPI_REQUEST_NULL`. `comm`
/// only selects the request registry, and may be null. So may the statuses.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_wait(
    comm: *const ferry_comm,
    request: *mut MPI_Request,
    status: *mut MPI_Status,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { ferry_wait_all(comm, request, 1, status) }
}

/// `MPI_Waitall`. Not collective. See `ferry_wait`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_wait_all(
    comm: *const ferry_comm,
    requests: *mut MPI_Request,
    count: i64,
    statuses: *mut MPI_Status,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { Arguments { comm, requests, count, statuses, blocking: true }.all(&mut false) }
}

/// `MPI_Waitany`; `index` is `MPI_UNDEFINED` if none is active. Not collective. See `ferry_wait`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_wait_any(
    comm: *const ferry_comm,
    requests: *mut MPI_Request,
    count: i64,
    index: *mut c_int,
    status: *mut MPI_Status,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        Arguments { comm, requests, count, statuses: status, blocking: true }.any(index, &mut false)
    }
}

/// `MPI_Waitsome`, but the indices ascend and `finished` is 0 if none is active. Not collective.
/// See `ferry_wait`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_wait_some(
    comm: *const ferry_comm,
    requests: *mut MPI_Request,
    count: i64,
    finished: *mut c_int,
    indices: *mut c_int,
    statuses: *mut MPI_Status,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { Arguments { comm, requests, count, statuses, blocking: true }.some(finished, indices) }
}

/// `MPI_Test`. Local. See `ferry_wait`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_test(
    comm: *const ferry_comm,
    request: *mut MPI_Request,
    done: *mut bool,
    status: *mut MPI_Status,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { ferry_test_all(comm, request, 1, done, status) }
}

/// `MPI_Testall`. Local. See `ferry_wait`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_test_all(
    comm: *const ferry_comm,
    requests: *mut MPI_Request,
    count: i64,
    done: *mut bool,
    statuses: *mut MPI_Status,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { Arguments { comm, requests, count, statuses, blocking: false }.all(done) }
}

/// `MPI_Testany`. Local. See `ferry_wait`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_test_any(
    comm: *const ferry_comm,
    requests: *mut MPI_Request,
    count: i64,
    index: *mut c_int,
    done: *mut bool,
    status: *mut MPI_Status,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        Arguments { comm, requests, count, statuses: status, blocking: false }.any(index, done)
    }
}

/// Like `ferry_wait_some`, but returns at once. Local.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_test_some(
    comm: *const ferry_comm,
    requests: *mut MPI_Request,
    count: i64,
    finished: *mut c_int,
    indices: *mut c_int,
    statuses: *mut MPI_Status,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        Arguments { comm, requests, count, statuses, blocking: false }.some(finished, indices)
    }
}

/// Says whether a wait would return at once. Local. The caller still owns the request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_request_peek(
    request: MPI_Request,
    done: *mut bool,
) -> ferry_status {
    // SAFETY: the caller's contract.
    guard(|| unsafe {
        cast::out(done, "`done`")?.write(Handle::from_raw(request).is_done()?);
        Ok(())
    })
}

/// `MPI_Cancel`. Local. The caller must still end the request. `comm` is as for `ferry_wait`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_request_cancel(
    comm: *const ferry_comm,
    request: MPI_Request,
) -> ferry_status {
    // SAFETY: the caller's contract.
    guard(|| unsafe { plain::cancel(registry_handle(comm)?, Handle::from_raw(request)) })
}

/// `MPI_Request_free`. Local. The operation goes on, and MPI keeps using its buffer. `comm` is as
/// for `ferry_wait`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_request_free(
    comm: *const ferry_comm,
    request: *mut MPI_Request,
) -> ferry_status {
    // SAFETY: the caller's contract; a `Handle` is an `MPI_Request`.
    guard(|| unsafe {
        plain::free(registry_handle(comm)?, cast::mutable(request.cast(), "the request")?)
    })
}
