//! The record of one thread, or of threads that take turns. It has one writer at a time.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use super::counters::{Counters, LiveCounters, LiveTraffic, Tally};
use super::timeline::{self, Span, Spans};
use super::{NO_PEER, Operation, Route, clock, lock};

/// After this many calls of an operation, the clock for the next ones is chosen.
const WINDOW_CALLS: u64 = 1024;
/// Calls that are shorter than this on average get the coarse clock.
const SHORT_CALL_NANOSECONDS: u64 = 8000;
const NO_CALL: usize = usize::MAX;

/// Recorders are never freed: their counts outlast their threads. A new thread takes over an idle
/// one, so there are only as many as there were threads at one time.
static ALL: Mutex<Vec<&'static Recorder>> = Mutex::new(Vec::new());
static IDLE: Mutex<Vec<&'static Recorder>> = Mutex::new(Vec::new());

/// Serves all threads if their calls never overlap. In a shared library, reaching a thread-local
/// costs as much as the counting itself.
static SHARED: OnceLock<&'static Recorder> = OnceLock::new();

thread_local! {
    // Apart from `LEASE`, since a value with a destructor is slower to reach.
    static CURRENT: Cell<Option<&'static Recorder>> = const { Cell::new(None) };
    static LEASE: Lease = const { Lease };
}

/// Hands the thread's recorder back when the thread ends.
struct Lease;

impl Drop for Lease {
    fn drop(&mut self) {
        lock(&IDLE).extend(CURRENT.take());
    }
}

#[derive(Default)]
struct Entry {
    counters: LiveCounters,
    coarse: AtomicBool,
    nanoseconds_before_window: Tally,
}

impl Entry {
    #[inline]
    fn now(&self) -> u64 {
        if self.coarse.load(Relaxed) { clock::coarse() } else { clock::exact() }
    }

    #[cold]
    fn choose_clock(&self) {
        let so_far = self.counters.nanoseconds.get();
        let mean = so_far.saturating_sub(self.nanoseconds_before_window.get()) / WINDOW_CALLS;
        self.nanoseconds_before_window.set(so_far);
        self.coarse.store(mean < SHORT_CALL_NANOSECONDS && clock::start_ticking(), Relaxed);
    }
}

pub struct Recorder {
    /// The operation of the open call, or `NO_CALL`.
    open: AtomicUsize,
    call_began: Tally,
    waiting: AtomicBool,
    waiting_began: Tally,
    last_peer: AtomicUsize,
    entries: [Entry; Operation::ALL.len()],
    traffic: LiveTraffic,
    trace: Option<Mutex<Trace>>,
}

struct Trace {
    spans: Spans,
    /// The open call's counters as they were when it began.
    before: Counters,
}

impl Trace {
    #[cold]
    fn begin_call(trace: &Mutex<Self>, entry: &Entry) {
        lock(trace).before = entry.counters.read();
    }
}

impl Recorder {
    pub fn all() -> Vec<&'static Self> {
        lock(&ALL).clone()
    }

    pub fn share_between_threads() {
        SHARED.get_or_init(Self::register_new);
    }

    /// Returns `None` if a call is open already.
    pub fn begin_call(operation: Operation) -> Option<&'static Self> {
        let recorder = Self::current().unwrap_or_else(Self::lease);
        if recorder.open.load(Relaxed) != NO_CALL {
            return None;
        }
        let entry = &recorder.entries[operation as usize];
        if let Some(trace) = &recorder.trace {
            Trace::begin_call(trace, entry);
        }
        recorder.open.store(operation as usize, Relaxed);
        recorder.call_began.set(entry.now());
        Some(recorder)
    }

    pub fn end_call(&self) {
        let operation = self.open.load(Relaxed);
        let Some(entry) = self.entries.get(operation) else { return };
        self.open.store(NO_CALL, Relaxed);
        entry.counters.nanoseconds.add(entry.now().saturating_sub(self.call_began.get()));
        entry.counters.calls.add(1);
        if let Some(trace) = &self.trace {
            self.trace_call(trace, Operation::ALL[operation]);
        } else if entry.counters.calls.get().is_multiple_of(WINDOW_CALLS) {
            entry.choose_clock();
        }
    }

    /// Returns `None` if no call is open or it waits already.
    pub fn begin_waiting() -> Option<&'static Self> {
        let (recorder, entry) = Self::open_call()?;
        if recorder.waiting.load(Relaxed) {
            return None;
        }
        recorder.waiting.store(true, Relaxed);
        recorder.waiting_began.set(entry.now());
        Some(recorder)
    }

    pub fn end_waiting(&self) {
        self.waiting.store(false, Relaxed);
        if let Some(entry) = self.open_entry() {
            entry
                .counters
                .waiting_nanoseconds
                .add(entry.now().saturating_sub(self.waiting_began.get()));
        }
    }

    pub fn add_payload(bytes: usize) {
        if let Some((_, entry)) = Self::open_call() {
            entry.counters.bytes.add(bytes as u64);
        }
    }

    pub fn add_message(peer: usize, bytes: usize, route: Route) {
        if let Some((recorder, Entry { counters, .. })) = Self::open_call() {
            counters.messages.add(1);
            match route {
                Route::Lane => counters.lane_bytes.add(bytes as u64),
                Route::Mpi => counters.mpi_bytes.add(bytes as u64),
            }
            recorder.traffic.add(peer, bytes as u64);
            recorder.last_peer.store(peer, Relaxed);
        }
    }

    pub fn add_step() {
        if let Some((_, entry)) = Self::open_call() {
            entry.counters.steps.add(1);
        }
    }

    pub fn counters(&self, operation: Operation) -> Counters {
        self.entries[operation as usize].counters.read()
    }

    pub fn traffic(&self) -> &LiveTraffic {
        &self.traffic
    }

    pub fn flush_spans(&self) {
        if let Some(trace) = &self.trace {
            lock(trace).spans.flush();
        }
    }

    #[inline]
    fn current() -> Option<&'static Self> {
        SHARED.get().copied().or_else(|| CURRENT.get())
    }

    #[inline]
    fn open_entry(&self) -> Option<&Entry> {
        self.entries.get(self.open.load(Relaxed))
    }

    #[inline]
    fn open_call() -> Option<(&'static Self, &'static Entry)> {
        let recorder = Self::current()?;
        Some((recorder, recorder.open_entry()?))
    }

    #[cold]
    fn trace_call(&self, trace: &Mutex<Trace>, operation: Operation) {
        let mut trace = lock(trace);
        let (before, after) = (trace.before, self.counters(operation));
        let messages = after.messages - before.messages;
        trace.spans.push(Span {
            operation,
            began: self.call_began.get(),
            nanoseconds: after.nanoseconds - before.nanoseconds,
            waiting_nanoseconds: after.waiting_nanoseconds - before.waiting_nanoseconds,
            bytes: after.bytes - before.bytes,
            messages,
            only_peer: Some(self.last_peer.load(Relaxed))
                .filter(|&peer| messages == 1 && peer != NO_PEER),
        });
    }

    #[cold]
    fn lease() -> &'static Self {
        let idle = lock(&IDLE).pop();
        let recorder = idle.unwrap_or_else(Self::register_new);
        CURRENT.set(Some(recorder));
        // This fails in a call from a destructor, after which the thread just keeps the recorder.
        LEASE.try_with(|_| ()).ok();
        recorder
    }

    fn register_new() -> &'static Self {
        let mut all = lock(&ALL);
        let trace = Trace { spans: Spans::new(all.len()), before: Counters::default() };
        let recorder = Box::leak(Box::new(Self {
            open: AtomicUsize::new(NO_CALL),
            call_began: Tally::default(),
            waiting: AtomicBool::new(false),
            waiting_began: Tally::default(),
            last_peer: AtomicUsize::new(0),
            entries: std::array::from_fn(|_| Entry::default()),
            traffic: LiveTraffic::default(),
            trace: timeline::is_open().then(|| Mutex::new(trace)),
        }));
        all.push(recorder);
        recorder
    }
}

#[cfg(test)]
mod tests {
    use std::thread::sleep;
    use std::time::Duration;

    use super::*;

    // Tests may inherit each other's recorders, so each keeps to operations of its own.

    #[test]
    fn nested_calls_count_for_the_outermost() {
        let recorder = Recorder::begin_call(Operation::Sort).unwrap();
        assert!(Recorder::begin_call(Operation::AllToAll).is_none());
        Recorder::add_payload(40);
        Recorder::add_message(3, 16, Route::Lane);
        Recorder::add_message(5, 24, Route::Mpi);
        Recorder::add_step();
        recorder.end_call();
        Recorder::add_payload(1000);

        let got = Counters { nanoseconds: 0, ..recorder.counters(Operation::Sort) };
        let (calls, bytes, messages, lane_bytes, mpi_bytes, steps) = (1, 40, 2, 16, 24, 1);
        let want = Counters { calls, bytes, messages, lane_bytes, mpi_bytes, steps, ..got };
        assert_eq!(got, want);
        assert_eq!(recorder.counters(Operation::AllToAll), Counters::default());
    }

    #[test]
    fn one_long_wait_among_short_calls_is_not_missed() {
        for _ in 0..3 * WINDOW_CALLS + 7 {
            Recorder::begin_call(Operation::Barrier).unwrap().end_call();
        }
        let recorder = Recorder::begin_call(Operation::Barrier).unwrap();
        assert!(Recorder::begin_waiting().is_some());
        assert!(Recorder::begin_waiting().is_none());
        sleep(Duration::from_millis(300));
        recorder.end_waiting();
        recorder.end_call();

        let counted = recorder.counters(Operation::Barrier);
        assert!(counted.waiting_nanoseconds >= 100_000_000, "{counted:?}");
        assert!(counted.nanoseconds >= counted.waiting_nanoseconds, "{counted:?}");
    }
}
