//! The counters behind `FERRY_STATS`, for the program itself.

use std::ffi::{CStr, c_char, c_int};

use super::{cast, ferry_status, guard};
use crate::error::Result;
use crate::record::{self, Operation};
use crate::settings;

/// What this process's calls have done so far, over all its threads. The numbers only grow.
#[repr(C)]
pub struct ferry_counters {
    /// Calls that have returned. Work that Ferry does inside a call counts for that call.
    pub calls: u64,
    /// The data that the calls were given, or that receives returned.
    pub bytes: u64,
    /// Messages sent. A collective that is left to MPI counts as one.
    pub messages: u64,
    /// Rounds of collectives on the lane.
    pub steps: u64,
    /// Bytes sent by the lane.
    pub lane_bytes: u64,
    /// Bytes given to MPI to send.
    pub mpi_bytes: u64,
    /// Time inside the calls.
    pub nanoseconds: u64,
    /// The part of that time spent in waiting for other ranks, or inside a blocking MPI call.
    pub waiting_nanoseconds: u64,
}

/// What this process has sent to one rank, apart from collectives that were left to MPI.
#[repr(C)]
pub struct ferry_traffic {
    pub messages: u64,
    pub bytes: u64,
}

fn check_counting() -> Result<()> {
    settings::check()?;
    if !record::is_wanted() {
        bail!(State, "Ferry keeps counters only with FERRY_STATS=1 or FERRY_TRACE");
    }
    Ok(())
}

fn operation_named(name: &CStr) -> Result<Operation> {
    Operation::ALL.iter().copied().find(|known| known.c_name() == name).ok_or_else(|| {
        let known = Vec::from_iter(Operation::ALL.iter().map(|known| known.name()));
        error!(Argument, "{name:?} is not one of the operations: {}", known.join(", "))
    })
}

/// The name of operation number `index`, such as "all_reduce", or null past the last one. Local.
/// The text is static. The numbers may change between versions; the names do not.
#[unsafe(no_mangle)]
pub extern "C" fn ferry_operation_name(index: usize) -> *const c_char {
    Operation::ALL.get(index).map_or(std::ptr::null(), |operation| operation.c_name().as_ptr())
}

/// Reads the counters of the named operation, or with null those of all together.
///
/// Local, and also works after `MPI_Finalize`. Returns `FERRY_ERR_STATE` unless `FERRY_STATS` or
/// `FERRY_TRACE` is set.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_counters_read(
    operation: *const c_char,
    out: *mut ferry_counters,
) -> ferry_status {
    guard(|| {
        // SAFETY: the caller's contract.
        let out = unsafe { cast::out(out, "the place for the counters") }?;
        // SAFETY: the caller's contract; it is not null.
        let name = (!operation.is_null()).then(|| unsafe { CStr::from_ptr(operation) });
        let operation = name.map(operation_named).transpose()?;
        check_counting()?;
        let counted = operation.map_or_else(record::total, record::counters);
        out.write(ferry_counters {
            calls: counted.calls,
            bytes: counted.bytes,
            messages: counted.messages,
            steps: counted.steps,
            lane_bytes: counted.lane_bytes,
            mpi_bytes: counted.mpi_bytes,
            nanoseconds: counted.nanoseconds,
            waiting_nanoseconds: counted.waiting_nanoseconds,
        });
        Ok(())
    })
}

/// Reads what was sent to a rank of `MPI_COMM_WORLD`, on any communicator. Otherwise as
/// `ferry_counters_read`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_traffic_read(
    world_rank: c_int,
    out: *mut ferry_traffic,
) -> ferry_status {
    guard(|| {
        // SAFETY: the caller's contract.
        let out = unsafe { cast::out(out, "the place for the traffic") }?;
        let peer = cast::count(world_rank.into(), "the rank")?;
        check_counting()?;
        let sent = record::traffic_to(peer);
        out.write(ferry_traffic { messages: sent.messages, bytes: sent.bytes });
        Ok(())
    })
}
