//! The ordering of a ring with one writer and one reader.
//!
//! A record starts on a cache line with a stamp that says it is ready, so a small one costs a
//! single hand-over. The stamp names the lap, which makes clearing it unnecessary. Records never
//! wrap: both sides skip the end of the ring once the largest would not fit there.

use std::ops::Range;
use std::sync::atomic::AtomicU64 as PrivateU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

#[cfg(all(test, loom))]
pub use loom::sync::atomic::AtomicU64;
#[cfg(not(all(test, loom)))]
pub use std::sync::atomic::AtomicU64;

pub const LINE: usize = 64;
pub const STAMP: usize = 8;
pub const LARGEST_CAPACITY: usize = 256 << 10;
const TAG_BITS: u32 = 40;
const LAP_SHIFT: u32 = 56;

pub trait Memory {
    /// A power of two, from four times `largest` to `LARGEST_CAPACITY`.
    fn capacity(&self) -> usize;
    /// The size of the largest record, in whole lines, at most 64 KiB.
    fn largest(&self) -> usize;
    fn stamp(&self, offset: usize) -> &AtomicU64;
    /// The position up to which the writer may overwrite.
    fn released(&self) -> &AtomicU64;

    #[inline]
    fn offset(&self, position: u64) -> usize {
        position as usize & (self.capacity() - 1)
    }

    /// Alternates, and is never zero, which is what fresh memory holds. Each lap rewrites all lines.
    #[inline]
    fn lap(&self, position: u64) -> u64 {
        2 | u64::from(position & self.capacity() as u64 != 0)
    }

    #[inline(always)]
    fn after(&self, position: u64, len: usize) -> u64 {
        let next = position + ((STAMP + len + LINE - 1) & !(LINE - 1)) as u64;
        let rest = self.capacity() - self.offset(next);
        if rest < self.largest() { next + rest as u64 } else { next }
    }
}

pub struct Writer {
    position: PrivateU64,
    /// The reader's position when it was last read, which is seldom.
    released: PrivateU64,
    /// A bit for each line that starts with payload, which could pass for a stamp. Looking at the
    /// line itself would cost a second hand-over.
    payloads: [PrivateU64; LARGEST_CAPACITY / LINE / 64],
}

impl Default for Writer {
    fn default() -> Self {
        let zero = || PrivateU64::new(0);
        Self { position: zero(), released: zero(), payloads: std::array::from_fn(|_| zero()) }
    }
}

impl Writer {
    #[inline(never)]
    fn note_payload(&self, lines: Range<usize>) {
        for word in lines.start / 64..lines.end.div_ceil(64) {
            let (first, end) =
                (lines.start.saturating_sub(64 * word), (lines.end - 64 * word).min(64));
            let bits = u64::MAX >> (64 - end) & u64::MAX << first;
            self.payloads[word].store(self.payloads[word].load(Relaxed) | bits, Relaxed);
        }
    }
    /// Whether `records` records with `len` bytes in all can be written now.
    #[inline(always)]
    pub fn has_room(&self, memory: &impl Memory, records: usize, len: usize) -> bool {
        // Covers padding, a skipped end, and the line after the last record.
        let needed = len + records * (LINE + STAMP) + memory.largest() + LINE;
        let end = self.position.load(Relaxed) + needed as u64;
        let fits = |released| end <= released + memory.capacity() as u64;
        fits(self.released.load(Relaxed)) || {
            self.released.store(memory.released().load(Acquire), Relaxed);
            fits(self.released.load(Relaxed))
        }
    }

    /// As of the last `has_room` that had to look.
    pub fn released(&self) -> u64 {
        self.released.load(Relaxed)
    }

    /// Where the next record's bytes go.
    #[inline]
    pub fn body(&self, memory: &impl Memory) -> usize {
        memory.offset(self.position.load(Relaxed)) + STAMP
    }

    /// Makes the next record visible. `tag` has 40 bits.
    #[inline(always)]
    pub fn publish(&self, memory: &impl Memory, len: usize, tag: u64) {
        let position = self.position.load(Relaxed);
        let next = memory.after(position, len);
        if STAMP + len > LINE {
            let first = memory.offset(position) / LINE;
            self.note_payload(first + 1..first + (STAMP + len).div_ceil(LINE));
        }
        let following = memory.offset(next) / LINE;
        let (word, bit) = (&self.payloads[following / 64], 1 << (following % 64));
        if word.load(Relaxed) & bit != 0 {
            word.store(word.load(Relaxed) & !bit, Relaxed);
            memory.stamp(following * LINE).store(0, Relaxed);
        }
        let stamp = memory.lap(position) << LAP_SHIFT | (len as u64) << TAG_BITS | tag;
        memory.stamp(memory.offset(position)).store(stamp, Release);
        self.position.store(next, Relaxed);
    }
}

#[derive(Clone, Copy)]
pub struct Record {
    pub body: usize,
    pub len: usize,
    pub tag: u64,
}

#[derive(Default)]
pub struct Reader {
    position: PrivateU64,
    released: PrivateU64,
}

impl Reader {
    #[inline(always)]
    pub fn peek(&self, memory: &impl Memory) -> Option<Record> {
        let position = self.position.load(Relaxed);
        let offset = memory.offset(position);
        let stamp = memory.stamp(offset).load(Acquire);
        (stamp >> LAP_SHIFT == memory.lap(position)).then_some(Record {
            body: offset + STAMP,
            len: (stamp >> TAG_BITS) as u16 as usize,
            tag: stamp & ((1 << TAG_BITS) - 1),
        })
    }

    /// Where the next record will start.
    #[inline(always)]
    pub fn offset(&self, memory: &impl Memory) -> usize {
        memory.offset(self.position.load(Relaxed))
    }

    /// Moves past the record that `peek` gave. The writer is told in batches.
    #[inline(always)]
    pub fn consume(&self, memory: &impl Memory, len: usize) {
        let next = memory.after(self.position.load(Relaxed), len);
        self.position.store(next, Relaxed);
        if next - self.released.load(Relaxed) >= memory.capacity() as u64 / 8 {
            self.released.store(next, Relaxed);
            memory.released().store(next, Release);
        }
    }

    pub fn released(&self) -> u64 {
        self.released.load(Relaxed)
    }
}

#[cfg(all(test, loom))]
mod loom_tests {
    use loom::cell::UnsafeCell;
    use loom::sync::Arc;

    use super::*;

    const LINES: usize = 8;

    /// Each line is its first word, which stamps share with payloads, and the rest.
    struct Model {
        lines: [(AtomicU64, UnsafeCell<u64>); LINES],
        released: AtomicU64,
    }

    impl Memory for Model {
        fn capacity(&self) -> usize {
            LINES * LINE
        }
        fn largest(&self) -> usize {
            2 * LINE
        }
        fn stamp(&self, offset: usize) -> &AtomicU64 {
            &self.lines[offset / LINE].0
        }
        fn released(&self) -> &AtomicU64 {
            &self.released
        }
    }

    #[test]
    fn loom_records_arrive_whole_and_payloads_never_pass_for_stamps() {
        const LENS: [usize; 8] = [100, 100, 100, 100, 8, 8, 8, 100];
        let mut checker = loom::model::Builder::new();
        checker.preemption_bound = Some(2);
        checker.check(|| {
            let lines = std::array::from_fn(|_| (AtomicU64::new(0), UnsafeCell::new(0)));
            let model = Arc::new(Model { lines, released: AtomicU64::new(0) });
            let shared = model.clone();
            let writing = loom::thread::spawn(move || {
                let (writer, memory) = (Writer::default(), &*shared);
                for (number, len) in (0..).zip(LENS) {
                    while !writer.has_room(memory, 1, len) {
                        loom::thread::yield_now();
                    }
                    let line = writer.body(memory) / LINE;
                    // SAFETY: loom fails the test if the reader can be here too.
                    memory.lines[line].1.with_mut(|cell| unsafe { *cell = number });
                    if len > LINE {
                        let next_lap = memory.lap(memory.capacity() as u64);
                        memory.lines[line + 1].0.store(next_lap << LAP_SHIFT | 99, Relaxed);
                    }
                    writer.publish(memory, len, number);
                }
            });
            let (reader, memory) = (Reader::default(), &*model);
            for (number, len) in (0..).zip(LENS) {
                let record = loop {
                    match reader.peek(memory) {
                        Some(record) => break record,
                        None => loom::thread::yield_now(),
                    }
                };
                // SAFETY: as above.
                let payload = memory.lines[record.body / LINE].1.with(|cell| unsafe { *cell });
                assert_eq!((record.tag, record.len, payload), (number, len, number));
                reader.consume(memory, len);
            }
            writing.join().unwrap();
        });
    }
}
