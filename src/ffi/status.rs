//! Statuses, the text of the last error, and the guard around every entry point.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int, c_void};

use super::{cast, ferry_comm};
use crate::comm::Comm;
use crate::error::{Error, Result, Status};
use crate::memory::{self, Target};
use crate::mpi;
use crate::record::{Call, Operation};

/// What a call returns. The numbers never change their meaning.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ferry_status {
    FERRY_OK = 0,
    /// A null pointer, a bad count, rank, type or tag, or buffers that overlap.
    FERRY_ERR_ARGUMENT = 1,
    /// MPI is not running, the communicator was freed, or an earlier failure left it unusable.
    FERRY_ERR_STATE = 2,
    /// MPI returned an error.
    FERRY_ERR_MPI = 3,
    /// A message is not of the expected shape or type, or ranks disagree on a collective.
    FERRY_ERR_MISMATCH = 4,
    /// The buffer is too small for the message.
    FERRY_ERR_TOO_SMALL = 5,
    FERRY_ERR_MEMORY = 6,
    /// A `FERRY_*` variable has a bad value.
    FERRY_ERR_SETTING = 7,
    /// The call was proved never to end.
    FERRY_ERR_DEADLOCK = 8,
    /// The call waited longer than `FERRY_TIMEOUT`.
    FERRY_ERR_TIMEOUT = 9,
    /// `ferry_check_drained` found a message.
    FERRY_ERR_UNRECEIVED = 10,
    /// A request is null, unknown, registered twice or leaked.
    FERRY_ERR_REQUEST = 11,
    /// A sink returned false.
    FERRY_ERR_REFUSED = 12,
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

#[cold]
#[inline(never)]
fn report(error: Error) -> ferry_status {
    use ferry_status::*;
    let text = CString::new(error.to_string().replace('\0', " ")).unwrap_or_default();
    // A static object's destructor may call after this thread's storage has gone.
    let _ = LAST_ERROR.try_with(|last| last.replace(text));
    match error.status() {
        Status::Argument => FERRY_ERR_ARGUMENT,
        Status::State => FERRY_ERR_STATE,
        Status::Mpi => FERRY_ERR_MPI,
        Status::Mismatch => FERRY_ERR_MISMATCH,
        Status::TooSmall => FERRY_ERR_TOO_SMALL,
        Status::Memory => FERRY_ERR_MEMORY,
        Status::Setting => FERRY_ERR_SETTING,
        Status::Deadlock => FERRY_ERR_DEADLOCK,
        Status::Timeout => FERRY_ERR_TIMEOUT,
        Status::Unreceived => FERRY_ERR_UNRECEIVED,
        Status::Request => FERRY_ERR_REQUEST,
        Status::Refused => FERRY_ERR_REFUSED,
    }
}

/// Stops a panic, and lets a C++ exception pass. `catch_unwind` would abort on the exception, and
/// after a panic nobody knows whether a peer can still touch the caller's buffers.
struct PanicBarrier;

impl Drop for PanicBarrier {
    fn drop(&mut self) {
        if std::thread::panicking() {
            mpi::fatal("an internal error, described above, stopped a call");
        }
    }
}

#[inline(always)]
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> ferry_status {
    let barrier = PanicBarrier;
    let status = body().map_or_else(report, |()| ferry_status::FERRY_OK);
    std::mem::forget(barrier);
    status
}

/// The guard for a call on a handle, which counts as `operation`.
///
/// # Safety
/// `comm` is null or a live handle.
#[inline(always)]
pub(crate) unsafe fn call<'a>(
    operation: Operation,
    comm: *const ferry_comm,
    body: impl FnOnce(&'a Comm) -> Result<()>,
) -> ferry_status {
    guard(|| {
        // SAFETY: see above.
        let comm = unsafe { cast::handle(comm) }?;
        let _call = Call::begin(operation);
        body(comm)
    })
}

/// The text of this thread's last error. Local. Ferry owns it, until the thread's next error.
#[unsafe(no_mangle)]
pub extern "C" fn ferry_last_error() -> *const c_char {
    LAST_ERROR
        .try_with(|last| last.borrow().as_ptr())
        .unwrap_or(c"an error after the end of the thread".as_ptr())
}

/// The library's version, such as "1.2.3". Local. The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn ferry_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Ends the job: `MPI_Abort` on `MPI_COMM_WORLD` if MPI is running, then `abort`. Never returns.
///
/// It first lets the launcher read what this rank has written, for 0.1 to 3 seconds.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn ferry_abort(code: c_int) {
    mpi::abort(code)
}

/// Asks for huge pages for a large buffer that has not been touched yet. Local; changes no byte.
///
/// Ferry does this itself for what it receives into. Call it where a container zeroes its memory
/// before Ferry sees it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferry_prepare_buffer(data: *mut c_void, bytes: usize) {
    if !data.is_null() && bytes <= isize::MAX as usize {
        // SAFETY: the caller owns the buffer.
        memory::prepare(unsafe { Target::from_raw(data.cast(), bytes) });
    }
}
