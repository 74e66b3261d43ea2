//! Messages of any size between two ranks of one machine, over a ring each way.
//!
//! A small message is one record. A larger one is a head and then pieces, or a head that offers
//! the sender's buffer for a direct copy. If that copy fails, pieces follow after all.

mod receive;
mod send;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};

pub use receive::{Head, Receiving, Whole};
pub use send::Sending;

use super::Counter;
use super::direct::Handshake;
use super::ring::{self, LINE, Reader, Writer};
use crate::memory::{Source, Target, mark_defined};

const LABEL: usize = 8;
/// Short enough that the receiver copies one piece out while the sender copies the next in.
const LARGEST_PIECE: usize = 8 << 10;

/// What a record is. With the message's number it makes up the ring's tag.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Whole,
    Stream,
    Offer,
    Piece,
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
    offers_seen: AtomicU64,
    gave_up_receiving: AtomicBool,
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
            offers_seen: AtomicU64::new(0),
            gave_up_receiving: AtomicBool::new(false),
            posted: Counter::default(),
            taken: Counter::default(),
        }
    }

    #[inline]
    pub fn peer(&self) -> usize {
        self.peer
    }

    /// The most payload in one record: a multiple of 64, and the same on both sides.
    #[inline]
    pub fn piece(&self) -> usize {
        self.outward.largest - LINE
    }

    /// How far this rank knows that the peer has read, and how far it has told the peer.
    pub fn released(&self) -> (u64, u64) {
        (self.writer.released(), self.reader.released())
    }

    /// Writes one record if there is room. `fill` gets its `len` bytes after the label.
    #[inline(always)]
    fn try_write(
        &self,
        form: Form,
        number: u32,
        label: u64,
        len: usize,
        fill: impl FnOnce(Target),
    ) -> bool {
        if !self.writer.has_room(&self.outward, 1, LABEL + len) {
            return false;
        }
        let mut body = self.outward.bytes(self.writer.body(&self.outward), LABEL + len);
        let label_bytes = body.split_off(LABEL);
        fill(body);
        if len > LINE - ring::STAMP - LABEL {
            // A struct's padding may land where the ring later looks for stale stamps.
            mark_defined(body.as_source());
        }
        label_bytes.copy_from(Source::of(&[label]));
        self.writer.publish(&self.outward, LABEL + len, (form as u64) << 32 | u64::from(number));
        true
    }
}
