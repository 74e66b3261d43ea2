//! Copies straight between the buffers of two processes, with both of them at work.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;

use super::Progress;
use crate::memory::{Grid, Layout, Target};

/// Large enough to hide the system call, small enough to share the work evenly.
const LARGEST_CHUNK: usize = 1 << 20;
const PAGE: usize = 4096;
/// Each run costs a pinning of its own, so shorter ones are quicker through the ring.
const SHORTEST_RUN: usize = 4096;
const _: () = assert!(LARGEST_CHUNK / SHORTEST_RUN + 2 <= libc::UIO_MAXIOV as usize);

/// A buffer in either process.
#[derive(Clone, Copy)]
pub struct Region {
    pub address: usize,
    pub layout: Layout,
}

impl Region {
    #[inline]
    pub fn of<const WRITABLE: bool>(grid: Grid<WRITABLE>) -> Self {
        Self { address: grid.span().as_ptr().expose_provenance(), layout: grid.layout() }
    }

    #[inline]
    pub fn suits_direct_copy(self) -> bool {
        !self.layout.has_gaps() || self.layout.run >= SHORTEST_RUN
    }

    fn vectors(self, part: Range<usize>) -> SmallVec<[libc::iovec; 2]> {
        let vector = |run: Range<usize>| libc::iovec {
            iov_base: std::ptr::with_exposed_provenance_mut(self.address + run.start),
            iov_len: run.len(),
        };
        self.layout.runs(part).map(vector).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Sender,
    Receiver,
}

/// # Safety
/// Both regions hold `part`, and the receiver's may be written.
unsafe fn copy(side: Side, pid: i32, own: Region, other: Region, mut part: Range<usize>) -> bool {
    let call = if side == Side::Sender { libc::process_vm_writev } else { libc::process_vm_readv };
    while !part.is_empty() {
        let (local, remote) = (own.vectors(part.clone()), other.vectors(part.clone()));
        // SAFETY: see above.
        match unsafe {
            call(pid, local.as_ptr(), local.len() as _, remote.as_ptr(), remote.len() as _, 0)
        } {
            ..=0 => return false,
            copied => part.start += copied as usize,
        }
    }
    true
}

/// A process, and a word in it by which another can prove that it reads the right one.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Identity {
    pid: i64,
    address: usize,
    token: u64,
}

impl Identity {
    pub fn own() -> Self {
        static TOKEN: OnceLock<u64> = OnceLock::new();
        let token = TOKEN.get_or_init(|| RandomState::new().hash_one(0) | 1);
        let address = std::ptr::from_ref(token).expose_provenance();
        Self { pid: std::process::id().into(), address, token: *token }
    }

    pub fn pid(self) -> i32 {
        self.pid as i32
    }

    pub fn is_readable(self) -> bool {
        let mut token = [0u64];
        let own = Region::of(Target::of(&mut token).into());
        let other = Region { address: self.address, ..own };
        // SAFETY: only `token` is written; the kernel checks the other address.
        unsafe { copy(Side::Receiver, self.pid(), own, other, 0..8) && token == [self.token] }
    }
}

/// The shared line on which a pair settles one copy at a time.
#[repr(C, align(64))]
pub struct Handshake {
    /// How many offers the receiver has answered, or `CLOSED`.
    answered: AtomicU64,
    address: AtomicUsize,
    run: AtomicUsize,
    stride: AtomicUsize,
    claimed: AtomicUsize,
    finished: AtomicUsize,
    /// The data has to come through the ring after all.
    failed: AtomicBool,
}

const CLOSED: u64 = u64::MAX;

impl Handshake {
    /// Answers offer number `offer`, counting from 0. False if the sender has given up.
    pub fn accept(&self, offer: u64, room: Region) -> bool {
        self.address.store(room.address, Relaxed);
        self.run.store(room.layout.run, Relaxed);
        self.stride.store(room.layout.stride, Relaxed);
        self.claimed.store(0, Relaxed);
        self.finished.store(0, Relaxed);
        self.failed.store(!room.suits_direct_copy(), Relaxed);
        self.answered.compare_exchange(offer, offer + 1, AcqRel, Relaxed).is_ok()
    }

    pub fn answer(&self, offer: u64) -> Option<Region> {
        (self.answered.load(Acquire) == offer + 1).then(|| Region {
            address: self.address.load(Relaxed),
            layout: Layout { run: self.run.load(Relaxed), stride: self.stride.load(Relaxed) },
        })
    }

    /// Closes the pipe for good, unless more than `answered` offers have been answered.
    pub fn close(&self, answered: u64) -> bool {
        self.answered.compare_exchange(answered, CLOSED, AcqRel, Acquire).is_ok()
    }

    pub fn is_closed(&self) -> bool {
        self.answered.load(Acquire) == CLOSED
    }

    /// Final once the copy is done.
    pub fn has_failed(&self) -> bool {
        self.failed.load(Relaxed)
    }
}

/// One side's part in a copy. The receiver takes chunks from the front and the sender from the
/// back, so that whichever is idle does more, and they seldom fault on the same page.
pub struct Share {
    side: Side,
    pid: i32,
    own: Region,
    other: Region,
    bytes: usize,
    chunk: usize,
    taken: usize,
}

impl Share {
    /// # Safety
    /// Both regions hold `bytes` bytes until `poll` has said `Done`.
    pub unsafe fn new(side: Side, pid: i32, own: Region, other: Region, bytes: usize) -> Self {
        let chunk = bytes.div_ceil(2).next_multiple_of(PAGE).min(LARGEST_CHUNK);
        Self { side, pid, own, other, bytes, chunk, taken: 0 }
    }

    /// Copies one chunk, if one is left and this side has time to `help`.
    pub fn poll(&mut self, handshake: &Handshake, help: bool) -> Progress {
        let chunks = self.bytes.div_ceil(self.chunk);
        let unclaimed = help && handshake.claimed.load(Relaxed) < chunks;
        if !unclaimed || handshake.claimed.fetch_add(1, Relaxed) >= chunks {
            return Progress::done_if(handshake.finished.load(Acquire) == chunks);
        }
        let index = if self.side == Side::Receiver { self.taken } else { chunks - 1 - self.taken };
        let part = index * self.chunk..self.bytes.min((index + 1) * self.chunk);
        self.taken += 1;
        // SAFETY: see `new`; the claim gave this chunk to this side alone.
        let copy_part = || unsafe { copy(self.side, self.pid, self.own, self.other, part) };
        if !handshake.has_failed() && !copy_part() {
            handshake.failed.store(true, Relaxed);
        }
        handshake.finished.fetch_add(1, Release);
        Progress::Moved
    }

    /// Ends the copy on a path that abandons its message. At most the peer's chunk is waited for.
    pub fn finish(&mut self, handshake: &Handshake) {
        while self.poll(handshake, true) != Progress::Done {
            std::thread::yield_now();
        }
    }
}
