//! The request registry.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::Arc;

use super::convert;
use crate::error::Result;
use crate::ffi::types::ferry_type;
use crate::ffi::{cast, ferry_comm, ferry_status, guard};
use crate::mpi::plain::Handle;
use crate::mpi::sys::MPI_Request;
use crate::plain::{Address, Entry, Handler, Registry};

/// Is told of each fault that a request registry finds, on the thread that made the call.
///
/// `report` returns true to let the call go on, and false to make it `FERRY_ERR_REQUEST`. It may
/// throw. `text` is valid until it returns.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ferry_request_handler {
    pub report:
        Option<unsafe extern "C-unwind" fn(context: *mut c_void, text: *const c_char) -> bool>,
    pub context: *mut c_void,
}

// SAFETY: the caller knows from which of its threads it calls Ferry.
unsafe impl Send for ferry_request_handler {}
// SAFETY: as above.
unsafe impl Sync for ferry_request_handler {}

impl ferry_request_handler {
    /// # Safety
    /// The callback is live.
    unsafe fn tell(&self, text: &str) -> bool {
        let text = CString::new(text).expect("made of numbers and C strings");
        // SAFETY: see above.
        self.report.is_some_and(|report| unsafe { report(self.context, text.as_ptr()) })
    }
}

/// Runs `body` if checks are on. The communicator may have been freed.
///
/// # Safety
/// `comm` is null or a live handle.
unsafe fn if_checked(
    comm: *const ferry_comm,
    body: impl FnOnce(&Registry) -> Result<()>,
) -> ferry_status {
    guard(|| {
        // SAFETY: see above.
        let comm = &unsafe { cast::reference(comm, "the communicator handle") }?.0;
        Registry::active(comm).map_or(Ok(()), body)
    })
}

/// Turns the request registry of this handle and its later copies on or off. Local.
///
/// Ferry must then see the start and end of each of its requests. It reports those that are null,
/// duplicate, unknown or leaked. `handler` may be null; its context must outlive the checks.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_requests_check(
    comm: *const ferry_comm,
    on: bool,
    handler: *const ferry_request_handler,
) -> ferry_status {
    // SAFETY: the caller's contract.
    guard(|| unsafe {
        let comm = if on {
            cast::handle(comm)?
        } else {
            &cast::reference(comm, "the communicator handle")?.0
        };
        let handler = handler
            .as_ref()
            .map(|&handler| Arc::new(move |text: &str| handler.tell(text)) as Handler);
        Registry::switch(comm, on, handler);
        Ok(())
    })
}

/// Tells the registry of a send or receive that raw MPI has started. Local.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_requests_add(
    comm: *const ferry_comm,
    request: MPI_Request,
    is_send: bool,
    peer: c_int,
    tag: c_int,
    count: i64,
    r#type: ferry_type,
) -> ferry_status {
    let entry = if is_send { Entry::send } else { Entry::receive };
    // SAFETY: the caller's contract.
    unsafe {
        if_checked(comm, |registry| {
            let bytes =
                cast::count(count, "the count")?.saturating_mul(convert::unit(r#type)?.size());
            registry.add(Handle::from_raw(request), entry(Address { peer, tag }, bytes))
        })
    }
}

/// Tells the registry that raw MPI ends, or has ended, the request that had this value. Local.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_requests_remove(
    comm: *const ferry_comm,
    request: MPI_Request,
) -> ferry_status {
    // SAFETY: the caller's contract. MPI is not given the request.
    unsafe { if_checked(comm, |registry| registry.remove(Handle::from_raw(request))) }
}

/// Copies `note` into what the registry will say if the request leaks. Local.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_requests_annotate(
    comm: *const ferry_comm,
    request: MPI_Request,
    note: *const c_char,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        if_checked(comm, |registry| {
            cast::reference(note, "the note")?;
            registry.annotate(Handle::from_raw(request), &CStr::from_ptr(note).to_string_lossy());
            Ok(())
        })
    }
}

/// Returns `FERRY_ERR_REQUEST` if the registry holds requests; the error's text lists them. Local.
///
/// `count` gets their number, and may be null. The communicator may have been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_requests_leaked(
    comm: *const ferry_comm,
    count: *mut i64,
) -> ferry_status {
    let mut leaked = 0;
    let list = |registry: &Registry| {
        let (number, text) = registry.leaks();
        leaked = number as i64;
        if number == 0 { Ok(()) } else { Err(error!(Request, "{text}")) }
    };
    // SAFETY: the caller's contract.
    unsafe {
        let status = if_checked(comm, list);
        if !count.is_null() {
            count.write(leaked);
        }
        status
    }
}
