//! Learns whether large messages are quicker through the ring or by a direct copy.
//!
//! Neither wins everywhere. The ring is twice as fast between cores that share a cache, or where
//! pinning pages is slow, and a direct copy between distant cores; a virtual machine's cores even
//! move. So the receiver times both now and then, and tells the sender. Only speed depends on it.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// Smaller messages always go through the ring.
pub const SMALLEST_DIRECT: usize = 16 << 10;
/// Each class is four times as large as the one before.
const CLASSES: usize = 6;
const LONGEST_RUN: u32 = 64;

fn class_of(bytes: usize) -> usize {
    ((bytes / SMALLEST_DIRECT).max(1).ilog2() as usize / 2).min(CLASSES - 1)
}

/// In shared memory: for each class, whether to copy directly.
pub struct Advice([AtomicBool; CLASSES]);

impl Advice {
    pub fn says_direct(&self, bytes: usize) -> bool {
        self.0[class_of(bytes)].load(Relaxed)
    }
}

#[derive(Default)]
struct Experience {
    /// Nanoseconds a MiB, through the ring and directly; 0 if not tried yet.
    costs: [AtomicU32; 2],
    last_was_direct: AtomicBool,
    messages: AtomicU32,
}

/// The receiver's side.
#[derive(Default)]
pub struct Adviser([Experience; CLASSES]);

impl Adviser {
    pub fn learn(&self, advice: &Advice, bytes: usize, was_direct: bool, time: Duration) {
        let (class, way) = (class_of(bytes), usize::from(was_direct));
        let Experience { costs, last_was_direct, messages } = &self.0[class];
        let mut cost = (time.as_secs_f64() * 1e9 * f64::from(1 << 20) / bytes as f64) as u32;
        let known = costs[way].load(Relaxed);
        if known != 0 && last_was_direct.load(Relaxed) == was_direct {
            // One slow message is mostly a page fault or an interrupt.
            cost = cost.min(known.saturating_add(known / 4));
        }
        costs[way].store(cost.max(1), Relaxed);
        last_was_direct.store(was_direct, Relaxed);
        let count = messages.load(Relaxed).wrapping_add(1);
        messages.store(count, Relaxed);
        let tries_other =
            count >= 4 && (count.is_power_of_two() || count.is_multiple_of(LONGEST_RUN));
        let direct = (costs[1].load(Relaxed) < costs[0].load(Relaxed)) != tries_other;
        if advice.0[class].load(Relaxed) != direct {
            advice.0[class].store(direct, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_quicker_way_when_that_changes() {
        const BYTES: usize = 1 << 20;
        let (adviser, advice) = (Adviser::default(), Advice(Default::default()));
        for micros in [[50, 100], [300, 100], [50, 100]] {
            let mut quick = 0;
            for _ in 0..1000 {
                let direct = advice.says_direct(BYTES);
                let taken = micros[usize::from(direct)];
                adviser.learn(&advice, BYTES, direct, Duration::from_micros(taken));
                quick += u32::from(Some(&taken) == micros.iter().min());
            }
            assert!(quick > 900, "{quick} of 1000 with {micros:?}");
        }
    }
}
