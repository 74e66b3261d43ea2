//! Two clocks, in nanoseconds since this process began to record.
//!
//! Reading the system's clock costs about 30 ns, too much for calls of 100 ns. Those are timed by
//! a clock that a thread advances every [`TICK`], which costs one load. Most such calls then seem
//! to take no time and a few take a whole tick. That is right on average, and unlike timing every
//! n-th call it never misses a long one.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

const TICK: Duration = Duration::from_millis(2);

struct Origin {
    steady: Instant,
    calendar: SystemTime,
}

static ORIGIN: LazyLock<Origin> =
    LazyLock::new(|| Origin { steady: Instant::now(), calendar: SystemTime::now() });
static LAST_TICK: AtomicU64 = AtomicU64::new(0);

/// Cold, so that the short calls, which do without it, need not save registers for it.
#[cold]
pub fn exact() -> u64 {
    ORIGIN.steady.elapsed().as_nanos() as u64
}

/// Stands still until [`start_ticking`] has succeeded.
#[inline]
pub fn coarse() -> u64 {
    LAST_TICK.load(Relaxed)
}

/// Starts the coarse clock at the first call, and returns whether it runs.
pub fn start_ticking() -> bool {
    static RUNS: OnceLock<bool> = OnceLock::new();
    *RUNS.get_or_init(|| {
        LAST_TICK.store(exact(), Relaxed);
        let tick = || {
            loop {
                thread::sleep(TICK);
                LAST_TICK.store(exact(), Relaxed);
            }
        };
        thread::Builder::new().name("ferry-clock".into()).spawn(tick).is_ok()
    })
}

/// When both clocks read zero, in nanoseconds since 1970.
pub fn origin() -> u64 {
    let since_1970 = ORIGIN.calendar.duration_since(SystemTime::UNIX_EPOCH);
    since_1970.unwrap_or_default().as_nanos() as u64
}
