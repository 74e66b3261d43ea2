//! Messages of any size between two ranks of one machine, over a ring each way.
//!
//! A small message is one record. A larger one is a head and then pieces, or a head that offers
//! the sender's buffer for a direct copy. If that copy fails, pieces follow after all.

mod advice;
mod receive;
mod send;

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};

pub use advice::SMALLEST_DIRECT;
pub use receive::{Head, Receiving};
pub use send::{Method, Sending};

use advice::{Advice, Adviser};

use super::Counter;
use super::direct::Handshake;
use super::ring::{self, LINE, Reader, Writer};
use crate::memory::{Source, Target, prefetch_for_write};

const LABEL: usize = 8;
/// Longer messages are cut, so that the receiver copies one piece out while the next goes in.
const LARGEST_PIECE: usize = 32 << 10;
const SMALLEST_PIECE: usize = 16 << 10;
const LINES_CLAIMED_AHEAD: usize = 16;
/// In the tag of a head whose sender followed the receiver's advice.
const ADVISED: u64 = 1 << 34;

/// What a record is. With the message's number it makes up the ring's tag.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Whole,
    Stream,
    Offer,
    Piece,
}

impl Form {
    #[inline]
    fn tag(self, number: u32) -> u64 {
        (self as u64) << 32 | u64::from(number)
    }

    #[inline]
    fn is_in(self, tag: u64) -> bool {
        tag >> 32 & 3 == self as u64
    }
}

/// The body of a `Stream` or `Offer` record, after the label.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Description {
    bytes: usize,
    dims: [u64; 2],
    address: usize,
    run: usize,
    stride: usize,
}

/// The lines before a ring's records. Prefetchers fetch lines in pairs, hence the alignment.
#[repr(C, align(128))]
pub(super) struct Control {
    released: ring::AtomicU64,
    apart: [u8; 120],
    handshake: Handshake,
    advice: Advice,
}

/// One direction's shared memory.
#[derive(Clone, Copy)]
pub(super) struct Channel {
    control: *const Control,
    records: *mut u8,
    capacity: usize,
    largest: usize,
}

// SAFETY: the ring's stamps order all access to the records, and the rest is atomic.
unsafe impl Send for Channel {}
// SAFETY: as above.
unsafe impl Sync for Channel {}

impl Channel {
    /// # Safety
    /// `start` is a `Control` and `capacity` more bytes, zero at first, that outlive the result.
    pub(super) unsafe fn new(start: *mut u8, capacity: usize) -> Self {
        let largest = (capacity / 4).min(LARGEST_PIECE + LINE);
        Self {
            control: start.cast(),
            records: start.wrapping_add(size_of::<Control>()),
            capacity,
            largest,
        }
    }

    #[inline]
    fn control(&self) -> &Control {
        // SAFETY: see `new`.
        unsafe { &*self.control }
    }

    #[inline]
    fn bytes(&self, offset: usize, len: usize) -> Target<'_> {
        assert!(offset + len <= self.capacity);
        // SAFETY: inside the ring.
        unsafe { Target::from_raw(self.records.add(offset), len) }
    }
}

impl ring::Memory for Channel {
    #[inline]
    fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline]
    fn largest(&self) -> usize {
        self.largest
    }

    #[inline]
    fn stamp(&self, offset: usize) -> &ring::AtomicU64 {
        // SAFETY: the ring only asks for the start of one of its lines.
        unsafe { &*self.records.add(offset).cast() }
    }

    #[inline]
    fn released(&self) -> &ring::AtomicU64 {
        &self.control().released
    }
}

/// Both directions between this rank and one peer. Each is used by one thread at a time.
pub struct Pipe {
    peer: usize,
    /// The peer's process, if direct copies are allowed.
    pid: Option<i32>,
    outward: Channel,
    writer: Writer,
    offers_made: AtomicU64,
    gave_up_sending: AtomicBool,
    inward: Channel,
    reader: Reader,
    /// Hints: the likely size of the next message, and `posted` when the last small one came.
    likely_bytes: AtomicUsize,
    posted_before: AtomicU32,
    offers_seen: AtomicU64,
    gave_up_receiving: AtomicBool,
    adviser: Adviser,
    /// Messages whose sending has begun.
    pub posted: Counter,
    /// Messages whose receiving has begun.
    pub taken: Counter,
}

fn count_one(count: &AtomicU64) -> u64 {
    let before = count.load(Relaxed);
    count.store(before + 1, Relaxed);
    before
}

impl Pipe {
    pub(super) fn new(peer: usize, pid: Option<i32>, outward: Channel, inward: Channel) -> Self {
        Self {
            peer,
            pid,
            outward,
            writer: Writer::default(),
            offers_made: AtomicU64::new(0),
            gave_up_sending: AtomicBool::new(false),
            inward,
            reader: Reader::default(),
            likely_bytes: AtomicUsize::new(0),
            posted_before: AtomicU32::new(0),
            offers_seen: AtomicU64::new(0),
            gave_up_receiving: AtomicBool::new(false),
            adviser: Adviser::default(),
            posted: Counter::default(),
            taken: Counter::default(),
        }
    }

    #[inline]
    pub fn peer(&self) -> usize {
        self.peer
    }

    /// The largest message that is one record. It is the same on both sides.
    #[inline]
    pub fn largest_whole(&self) -> usize {
        self.outward.largest - LINE
    }

    /// The pieces of a message of this size: a multiple of 64, so they hold whole numbers.
    #[inline]
    fn piece(&self, bytes: usize) -> usize {
        ((bytes / 4) & !(LINE - 1)).max(SMALLEST_PIECE).min(self.largest_whole())
    }

    /// How far this rank knows that the peer has read, and how far it has told the peer.
    pub fn released(&self) -> (u64, u64) {
        (self.writer.released(), self.reader.released())
    }

    /// Writes one record if there is room. `fill` gets its `len` bytes after the label.
    #[inline(always)]
    fn try_write(&self, tag: u64, label: u64, len: usize, fill: impl FnOnce(Target)) -> bool {
        if !self.writer.has_room(&self.outward, 1, LABEL + len) {
            return false;
        }
        let mut body = self.outward.bytes(self.writer.body(&self.outward), LABEL + len);
        let label_bytes = body.split_off(LABEL);
        fill(body);
        label_bytes.copy_from(Source::of(&[label]));
        self.writer.publish(&self.outward, LABEL + len, tag);
        // Start to claim the next record's lines. A prefetch does not do that for a polled line.
        let next = self.writer.body(&self.outward);
        self.outward.bytes(next, LABEL).copy_from(Source::of(&[0u64]));
        for line in 0..((len + 2 * LABEL - 1) / LINE).min(LINES_CLAIMED_AHEAD) {
            prefetch_for_write(self.outward.records.wrapping_add(next + (line + 1) * LINE));
        }
        true
    }
}
