//! Moves messages between two ranks, by MPI or by the lane. Nothing here waits for a peer.

mod board;
mod direct;
mod frame;
mod inbox;
mod lane;
mod outbox;
mod pipe;
mod questions;
mod ring;
mod segment;
pub mod wire;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub use board::{Board, Notice};
pub use direct::Identity;
pub use frame::{Frame, Shape};
pub use inbox::{Arrival, Delivery, Inbox, Intake};
pub use lane::{Lane, Plan};
pub use outbox::{Dispatch, EAGER, Mailbox, Outbox, Route};
pub use pipe::{Head, Method, Pipe, Receiving, Sending};
pub use questions::Questions;
pub use segment::{Segment, Ticket};

use crate::memory::{Source, TargetGrid};

/// What a message says about itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Envelope {
    /// A frame's place in its pair's order, or a collective's in its communicator's.
    pub number: u32,
    /// Type and shape, or the collective's signature.
    pub label: u64,
    pub bytes: usize,
    /// Rows and columns, where `bytes` does not tell them.
    pub dims: [u64; 2],
}

/// A small message, still in the ring or in MPI's buffer.
pub struct Whole<'a> {
    pub envelope: Envelope,
    pub payload: Source<'a>,
}

/// What one poll achieved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Idle,
    Moved,
    Done,
}

impl Progress {
    #[inline]
    pub fn done_if(done: bool) -> Self {
        if done { Self::Done } else { Self::Idle }
    }

    /// Polls those of `parts` that are left, and drops the finished ones.
    #[inline]
    pub fn of_all<T>(
        parts: &mut Vec<T>,
        mut poll: impl FnMut(&mut T) -> crate::error::Result<Self>,
    ) -> crate::error::Result<Self> {
        let (mut progress, mut at) = (Self::Idle, 0);
        while let Some(part) = parts.get_mut(at) {
            match poll(part)? {
                Self::Idle => at += 1,
                Self::Moved => (progress, at) = (Self::Moved, at + 1),
                Self::Done => {
                    parts.swap_remove(at);
                    progress = Self::Moved;
                }
            }
        }
        Ok(if parts.is_empty() { Self::Done } else { progress })
    }

    /// That of two tasks which must both finish.
    #[inline]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Done, either) | (either, Self::Done) => either,
            (Self::Idle, Self::Idle) => Self::Idle,
            _ => Self::Moved,
        }
    }
}

/// Where a message's bytes go.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Memory(TargetGrid<'a>),
    /// Gets each piece with its offset. The message must not need a direct copy or its own MPI
    /// receive.
    Consumer(&'a dyn Fn(usize, Source)),
}

impl Destination<'_> {
    #[inline(always)]
    pub fn write_at(self, offset: usize, piece: Source) {
        match self {
            Self::Memory(grid) => grid.write_at(offset, piece),
            Self::Consumer(consume) => consume(offset, piece),
        }
    }
}

/// A wrapping count that one thread at a time advances and any thread may read.
#[derive(Default)]
pub struct Counter(AtomicU32);

impl Counter {
    #[inline]
    pub fn get(&self) -> u32 {
        self.0.load(Relaxed)
    }

    /// Returns the count from before.
    #[inline]
    pub fn advance(&self) -> u32 {
        let before = self.get();
        self.0.store(before.wrapping_add(1), Relaxed);
        before
    }

    /// Whether the item with this number has been counted.
    pub fn is_past(&self, number: u32) -> bool {
        self.get().wrapping_sub(number) as i32 > 0
    }
}
