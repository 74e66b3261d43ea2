//! Handles.

use std::ffi::{c_char, c_int};

use super::{call, cast, ferry_status, guard};
use crate::comm::{self, Comm, Options};
use crate::error::Result;
use crate::mpi::Communicator;
#[cfg(feature = "mpi")]
use crate::mpi::sys::{self, MPI_Comm};
use crate::record::Operation;
use crate::report;

/// Framed messages and collectives use a duplicate that belongs to Ferry. The first such handle
/// for a communicator is made collectively.
pub const FERRY_PRIVATE: u32 = 1;
/// The last copy of the handle frees the MPI communicator.
pub const FERRY_OWNED: u32 = 2;
/// The caller's word that no two threads call Ferry on this communicator at once. Under
/// `MPI_THREAD_MULTIPLE`, a cycle of waits is reported only with it.
pub const FERRY_SERIAL_CALLS: u32 = 4;
/// An integer scalar zero and an empty sequence match each other. Both sides need it.
pub const FERRY_ZERO_IS_EMPTY: u32 = 8;
/// Buffers may be on a GPU: collectives go to MPI if any rank's MPI supports that.
pub const FERRY_DEVICE_BUFFERS: u32 = 16;
/// The caller's word that the counts and offsets of `_v` calls fit `int` on every rank. By MPI,
/// those calls then skip the all-reduce that compares the counts.
pub const FERRY_INT_COUNTS: u32 = 32;

/// A handle to a communicator. Ferry's state is kept on the communicator, so handles are cheap.
pub struct ferry_comm(pub(crate) Comm);

/// What the lane does for a communicator.
#[repr(C)]
pub struct ferry_lane_info {
    /// The other ranks that this one reaches by the lane.
    pub neighbours: c_int,
    /// Whether collectives use it.
    pub collectives: bool,
    /// Whether large data moves in one copy.
    pub direct_copies: bool,
    /// This rank's shared memory for this communicator.
    pub shared_bytes: usize,
    /// Static text: what is off and why. Empty if nothing is.
    pub reason: *const c_char,
}

#[inline]
fn options_of(bits: u32) -> Result<Options> {
    if bits >= 2 * FERRY_INT_COUNTS {
        bail!(Argument, "{bits:#x} has bits that are not options of a handle");
    }
    Ok(Options {
        private: bits & FERRY_PRIVATE != 0,
        owned: bits & FERRY_OWNED != 0,
        serial_calls: bits & FERRY_SERIAL_CALLS != 0,
        zero_is_empty: bits & FERRY_ZERO_IS_EMPTY != 0,
        device_buffers: bits & FERRY_DEVICE_BUFFERS != 0,
        int_counts: bits & FERRY_INT_COUNTS != 0,
    })
}

/// Stores the handle that `make` gives, and else null.
#[inline]
unsafe fn give(
    out: *mut *mut ferry_comm,
    make: impl FnOnce() -> Result<Option<Comm>>,
) -> ferry_status {
    guard(|| {
        // SAFETY: the entry point's contract.
        let out =
            unsafe { cast::out(out, "the place for the handle") }?.write(std::ptr::null_mut());
        if let Some(comm) = make()? {
            *out = Box::into_raw(Box::new(ferry_comm(comm)));
        }
        Ok(())
    })
}

/// A handle to `MPI_COMM_WORLD`, or to the one process of a build without MPI.
///
/// Local unless `options` has `FERRY_PRIVATE`. The caller releases `*out`, which is null on error.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_comm_world(
    options: u32,
    out: *mut *mut ferry_comm,
) -> ferry_status {
    let make = || {
        comm::install(report::HOOKS)
            .and_then(|()| Comm::wrap(Communicator::world(), options_of(options)?))
    };
    // SAFETY: the caller's contract.
    unsafe { give(out, || make().map(Some)) }
}

/// A handle to `comm`, which stays the caller's unless `options` has `FERRY_OWNED`.
///
/// Local unless `options` has `FERRY_PRIVATE`. Pass `FERRY_MPI_FAMILY` as `family`. The caller
/// releases `*out`, which is null on error.
#[cfg(feature = "mpi")]
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_comm_wrap(
    family: u32,
    comm: MPI_Comm,
    options: u32,
    out: *mut *mut ferry_comm,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { give(out, || wrap(family, comm, options).map(Some)) }
}

#[cfg(feature = "mpi")]
unsafe fn wrap(family: u32, comm: MPI_Comm, options: u32) -> Result<Comm> {
    if family != sys::family() {
        let name = |family| if family == 1 { "Open MPI" } else { "an MPICH" };
        bail!(
            Argument,
            "Ferry was built with {}, but its caller with {}; use the same MPI for both",
            name(sys::family()),
            name(family)
        );
    }
    comm::install(report::HOOKS)?;
    if comm == sys::comm_null() || comm.0 as usize == 0 {
        bail!(Argument, "the communicator is MPI_COMM_NULL");
    }
    // SAFETY: the entry point's contract says that the communicator is live.
    Comm::wrap(unsafe { Communicator::from_raw(comm) }, options_of(options)?)
}

/// Like `ferry_comm_wrap` with no options, for a caller that has nowhere to keep a handle. Local,
/// and nearly free for the same communicator as last time.
///
/// Ferry owns `*out`, which is valid until this thread calls this function again or ends.
#[cfg(feature = "mpi")]
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_comm_borrow(
    family: u32,
    comm: MPI_Comm,
    out: *mut *const ferry_comm,
) -> ferry_status {
    thread_local! {
        static LAST: std::cell::RefCell<Option<ferry_comm>> = const { std::cell::RefCell::new(None) };
    }
    let lend = |last: &std::cell::RefCell<Option<ferry_comm>>| {
        let mut last = last.borrow_mut();
        // MPI may give a freed communicator's handle to a new one.
        let is_current =
            |last: &ferry_comm| last.0.caller().raw() == comm && !last.0.state().is_closed();
        if family != sys::family() || !last.as_ref().is_some_and(is_current) {
            // SAFETY: the caller's contract.
            *last = Some(ferry_comm(unsafe { wrap(family, comm, 0) }?));
        }
        Ok(last.as_ref().map_or(std::ptr::null(), std::ptr::from_ref))
    };
    guard(|| {
        // SAFETY: the caller's contract.
        let out = unsafe { cast::out(out, "the place for the handle") }?.write(std::ptr::null());
        *out = LAST
            .try_with(lend)
            .map_err(|_| error!(State, "no handle can be borrowed while a thread ends"))??;
        Ok(())
    })
}

/// Another handle, which shares any ownership. Local. The caller releases `*out`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_comm_copy(
    comm: *const ferry_comm,
    out: *mut *mut ferry_comm,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { give(out, || Ok(Some(cast::reference(comm, "the communicator handle")?.0.clone()))) }
}

/// Releases a handle. It never waits, and is fine with null, a freed communicator, or after
/// `MPI_Finalize`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_comm_release(comm: *mut ferry_comm) {
    guard(|| {
        // SAFETY: `give` made the box, and the caller gives it up.
        drop((!comm.is_null()).then(|| unsafe { Box::from_raw(comm) }));
        Ok(())
    });
}

/// Releases a handle, and leaves freeing its communicator to the caller. Local.
#[cfg(feature = "mpi")]
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_comm_detach(comm: *mut ferry_comm) -> MPI_Comm {
    // SAFETY: the caller's contract.
    unsafe {
        let raw = ferry_comm_mpi(comm);
        comm.as_ref().inspect(|comm| comm.0.detach());
        ferry_comm_release(comm);
        raw
    }
}

/// The handle's communicator, or `MPI_COMM_NULL` for null. Local. Ownership does not change.
#[cfg(feature = "mpi")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferry_comm_mpi(comm: *const ferry_comm) -> MPI_Comm {
    // SAFETY: the caller's contract.
    unsafe { comm.as_ref() }.map_or(sys::comm_null(), |comm| comm.0.caller().raw())
}

/// This process's rank, or -1 for null. Local.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferry_comm_rank(comm: *const ferry_comm) -> c_int {
    // SAFETY: the caller's contract.
    unsafe { comm.as_ref() }.map_or(-1, |comm| comm.0.rank() as c_int)
}

/// The number of ranks, or -1 for null. Local.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferry_comm_size(comm: *const ferry_comm) -> c_int {
    // SAFETY: the caller's contract.
    unsafe { comm.as_ref() }.map_or(-1, |comm| comm.0.size() as c_int)
}

/// A duplicate. Collective. `*out` owns it and has `comm`'s options; the caller releases it.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_comm_duplicate(
    comm: *const ferry_comm,
    out: *mut *mut ferry_comm,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { give(out, || cast::handle(comm)?.duplicate().map(Some)) }
}

/// A communicator for each colour, ordered by `key` and then by rank. Collective.
///
/// `*out` is as from `ferry_comm_duplicate`, or null where `colour` is negative.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_comm_split(
    comm: *const ferry_comm,
    colour: c_int,
    key: c_int,
    out: *mut *mut ferry_comm,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { give(out, || cast::handle(comm)?.split((colour >= 0).then_some(colour), key)) }
}

/// A communicator of the listed ranks, in that order. Collective over those alone.
///
/// `*out` is as from `ferry_comm_duplicate`, or null on a rank that is not listed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_comm_subgroup(
    comm: *const ferry_comm,
    ranks: *const c_int,
    count: c_int,
    out: *mut *mut ferry_comm,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        give(out, || {
            cast::handle(comm)?.subgroup(cast::array(
                ranks,
                cast::count(count.into(), "the count")?,
                "the array of ranks",
            )?)
        })
    }
}

/// Lets framed messages use the caller's own communicator, for a host that has no collective
/// start-up. Local. Ferry copies `tags`.
///
/// `tags[p]` is for messages to and from rank `p`, which gives the same tag for this rank. The
/// caller sends nothing else on it between the two, and receives with no wildcard tag.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_comm_lend_tags(
    comm: *const ferry_comm,
    tags: *const c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    guard(|| unsafe {
        let comm = cast::handle(comm)?;
        comm.lend_tags(cast::array(tags, comm.peers(), "the array of tags")?)
    })
}

/// Sets the lane up now. Collective.
///
/// Otherwise that happens at the first collective on `MPI_COMM_WORLD`, and elsewhere at the 32nd
/// or a large one.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_comm_set_up(comm: *const ferry_comm) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { call(Operation::SetUp, comm, Comm::set_up) }
}

/// Fills the caller's `*out` with what the lane does for this communicator. Local.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_comm_lane(
    comm: *const ferry_comm,
    out: *mut ferry_lane_info,
) -> ferry_status {
    guard(|| {
        // SAFETY: the caller's contract.
        let (comm, out) =
            unsafe { (cast::handle(comm)?, cast::out(out, "the place for the result")?) };
        let lane = comm.state().lane();
        out.write(ferry_lane_info {
            neighbours: lane.map_or(0, |lane| lane.neighbours() as c_int),
            collectives: comm.collectives_on_lane(),
            direct_copies: lane.is_some_and(|lane| lane.direct_copies()),
            shared_bytes: lane.map_or(0, |lane| lane.shared_bytes()),
            reason: comm.lane_restriction().as_ptr(),
        });
        Ok(())
    })
}
