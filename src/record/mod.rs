//! Counts and times the calls of this process, for `FERRY_STATS` and `FERRY_TRACE`.
//!
//! An entry point opens a [`Call`]. The layers below it report what they do, and that goes to the
//! outermost open call of their thread. Nothing here communicates. With both settings off, each
//! function costs one load.

mod clock;
mod counters;
mod operation;
mod recorder;
pub mod timeline;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

pub use counters::{Counters, Traffic};
pub use operation::Operation;
use recorder::Recorder;

use crate::error::Result;
use crate::settings;

const NO_PEER: usize = usize::MAX;

static ENABLED: AtomicBool = AtomicBool::new(false);
static WORLD_RANK: OnceLock<usize> = OnceLock::new();
static LANE_OFF_REASONS: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());

/// How a message travelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Lane,
    Mpi,
}

/// Starts recording if the settings ask for it. Fails if the trace cannot be written.
pub fn start(world_rank: usize) -> Result<()> {
    WORLD_RANK.get_or_init(|| world_rank);
    if let Some(path) = &settings::get().trace {
        timeline::open(path, world_rank).map_err(|cause| {
            error!(Setting, "FERRY_TRACE={} cannot be written: {cause}", path.display())
        })?;
    }
    ENABLED.store(is_wanted(), Relaxed);
    Ok(())
}

/// Makes the statistics cheaper where no two threads call at once. Only right after [`start`].
pub fn assume_serial_calls() {
    // A trace shows which thread made a call.
    if enabled() && !timeline::is_open() {
        Recorder::share_between_threads();
    }
}

/// Whether the settings ask for recording.
pub fn is_wanted() -> bool {
    settings::get().stats || settings::get().trace.is_some()
}

/// Whether calls are being recorded.
#[inline]
pub fn enabled() -> bool {
    ENABLED.load(Relaxed)
}

/// This process's rank in `MPI_COMM_WORLD`, as given to [`start`].
pub fn world_rank() -> usize {
    WORLD_RANK.get().copied().unwrap_or(0)
}

/// Spans one call of an entry point. One that is nested in another records nothing.
#[must_use]
pub struct Call(Option<&'static Recorder>);

impl Call {
    #[inline]
    pub fn begin(operation: Operation) -> Self {
        Self(if enabled() { Recorder::begin_call(operation) } else { None })
    }
}

impl Drop for Call {
    #[inline]
    fn drop(&mut self) {
        if let Some(recorder) = self.0 {
            recorder.end_call();
        }
    }
}

/// Spans a time in which the open call waits for other ranks. It may be nested.
#[must_use]
pub struct Waiting(Option<&'static Recorder>);

impl Waiting {
    #[inline]
    pub fn begin() -> Self {
        Self(if enabled() { Recorder::begin_waiting() } else { None })
    }
}

impl Drop for Waiting {
    #[inline]
    fn drop(&mut self) {
        if let Some(recorder) = self.0 {
            recorder.end_waiting();
        }
    }
}

/// Adds to the bytes that the caller passed to the open call, or got from it.
#[inline]
pub fn payload(bytes: usize) {
    if enabled() {
        Recorder::add_payload(bytes);
    }
}

/// Counts one message of the open call.
#[inline]
pub fn sent(world_peer: usize, bytes: usize, route: Route) {
    if enabled() {
        Recorder::add_message(world_peer, bytes, route);
    }
}

/// Counts this rank's input to one of MPI's collectives, whose messages Ferry does not see.
#[inline]
pub fn left_to_mpi(bytes: usize) {
    sent(NO_PEER, bytes, Route::Mpi);
}

/// Counts one round of the open collective.
#[inline]
pub fn step() {
    if enabled() {
        Recorder::add_step();
    }
}

/// Notes why some communicator does without the lane.
pub fn lane_off(reason: &'static str) {
    let mut reasons = lock(&LANE_OFF_REASONS);
    if !reasons.contains(&reason) {
        reasons.push(reason);
    }
}

/// Each reason given to [`lane_off`], once.
pub fn lane_off_reasons() -> Vec<&'static str> {
    lock(&LANE_OFF_REASONS).clone()
}

/// The counters of one operation, summed over this process's threads.
pub fn counters(operation: Operation) -> Counters {
    Recorder::all().iter().map(|recorder| recorder.counters(operation)).sum()
}

/// The counters of all operations together.
pub fn total() -> Counters {
    Operation::ALL.iter().copied().map(counters).sum()
}

/// What this process has sent to each rank of `MPI_COMM_WORLD` that it sent anything to.
pub fn traffic() -> BTreeMap<usize, Traffic> {
    let mut peers = BTreeMap::<usize, Traffic>::new();
    for (peer, sent) in Recorder::all().into_iter().flat_map(|recorder| recorder.traffic().read()) {
        peers.entry(peer).and_modify(|sum| *sum = sum.plus(sent)).or_insert(sent);
    }
    peers
}

/// What this process has sent to one rank of `MPI_COMM_WORLD`.
pub fn traffic_to(peer: usize) -> Traffic {
    let of_threads = Recorder::all().into_iter().map(|recorder| recorder.traffic().to(peer));
    of_threads.fold(Traffic::default(), Traffic::plus)
}

/// Writes the calls that are still in memory to this rank's trace file.
pub fn flush_trace() {
    Recorder::all().into_iter().for_each(Recorder::flush_spans);
}

/// Records stay usable after a panic, so that the abort can still save them.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
