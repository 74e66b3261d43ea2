//! MPI's life cycle, limits and errors.

use std::ffi::{c_char, c_int};
use std::fmt::Display;
use std::sync::OnceLock;
use std::time::Duration;

use super::Communicator;
use super::sys::{self, MPI_Comm};
use crate::error::{Error, Result, print_report};

local_mpi_functions! {
    fn MPI_Initialized(flag: *mut c_int);
    fn MPI_Finalized(flag: *mut c_int);
    fn MPI_Query_thread(level: *mut c_int);
}
mpi_functions! {
    fn MPI_Error_string(code: c_int, text: *mut c_char, len: *mut c_int);
    fn MPI_Abort(comm: MPI_Comm, code: c_int);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    BeforeInit,
    Live,
    Finalized,
}

pub fn stage() -> Stage {
    let (mut initialized, mut finalized) = (0, 0);
    // SAFETY: both may be called at any time.
    unsafe {
        MPI_Initialized(&mut initialized);
        MPI_Finalized(&mut finalized);
    }
    match (initialized, finalized) {
        (0, 0) => Stage::BeforeInit,
        (_, 0) => Stage::Live,
        _ => Stage::Finalized,
    }
}

/// Whether several threads may be inside MPI at once. MPI must be live.
#[inline]
pub fn is_multithreaded() -> bool {
    static MULTIPLE: OnceLock<bool> = OnceLock::new();
    *MULTIPLE.get_or_init(|| {
        let mut level = sys::thread_multiple();
        // SAFETY: it only writes `level`.
        unsafe { MPI_Query_thread(&mut level) };
        level == sys::thread_multiple()
    })
}

/// MPI must be live.
#[inline]
pub fn tag_upper_bound() -> i32 {
    const GUARANTEED: i32 = 32767;
    static BOUND: OnceLock<i32> = OnceLock::new();
    *BOUND.get_or_init(|| match Communicator::world().attribute(sys::tag_ub()) {
        // SAFETY: the value of MPI_TAG_UB points to an `int`.
        Ok(Some(value)) if cfg!(feature = "mpi") => unsafe { *value.cast::<c_int>() },
        _ => GUARANTEED,
    })
}

/// The cores that this process may run on, as a bit each.
pub fn allowed_cores() -> [u64; 16] {
    let mut cores = [0u64; 16];
    // SAFETY: it writes at most the given number of bytes.
    if unsafe { libc::sched_getaffinity(0, size_of_val(&cores), cores.as_mut_ptr().cast()) } != 0 {
        // It fails only on a machine with more cores than the mask has bits.
        cores.fill(u64::MAX);
    }
    cores
}

#[inline]
pub fn check(code: c_int) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(error_of(code)) }
}

#[cold]
fn error_of(code: c_int) -> Error {
    let (mut text, mut len) = (vec![0u8; sys::max_error_string() as usize], 0);
    // SAFETY: the buffer has the length that MPI asks for.
    unsafe { MPI_Error_string(code, text.as_mut_ptr().cast(), &mut len) };
    error!(Mpi, "MPI failed: {}", String::from_utf8_lossy(&text[..len as usize]))
}

/// Bytes that the launcher has not yet read from this output, if it is a pipe.
fn unread(output: c_int) -> c_int {
    let mut bytes = 0;
    // SAFETY: the first only asks, and fails on anything but a pipe; the second writes an `int`.
    unsafe {
        if libc::fcntl(output, libc::F_GETPIPE_SZ) > 0 {
            libc::ioctl(output, libc::FIONREAD, &mut bytes);
        }
    }
    bytes
}

/// Comes before any abort: MPICH's launcher drops the output that it has not passed on by then.
pub fn save_last_words() {
    const PAUSE: Duration = Duration::from_millis(100);
    const MOST_PAUSES: u32 = 30;
    crate::record::flush_trace();
    for _ in 0..MOST_PAUSES {
        std::thread::sleep(PAUSE);
        if unread(libc::STDOUT_FILENO) == 0 && unread(libc::STDERR_FILENO) == 0 {
            return;
        }
    }
}

pub fn abort(code: i32) -> ! {
    save_last_words();
    if stage() == Stage::Live {
        // SAFETY: MPI is live.
        unsafe { MPI_Abort(sys::comm_world(), code) };
    }
    std::process::abort()
}

/// For an error that cannot be returned, since MPI or a peer may still touch the call's buffers.
pub fn fatal(report: impl Display) -> ! {
    print_report(format_args!("{report}\nferry: the call cannot return safely; aborting the job"));
    abort(1)
}
