//! A pair's framed channel, and its sending side, which picks the route for each frame.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::inbox::Held;
use super::wire::{self, Address, Requests};
use super::{Counter, Frame, Inbox, Method, Pipe, Progress, Sending};
use crate::error::Result;
use crate::memory::{Scratch, SourceGrid, Target};
use crate::mpi::{Exclusive, Guard};

/// Callers count on sends up to MPI's eager limit to return at once, so those never wait for
/// the ring: they overflow to MPI.
pub const EAGER: usize = super::pipe::SMALLEST_DIRECT;
/// How long a full ring may take to show that its reader is at work.
const GRACE: Duration = Duration::from_micros(50);

#[derive(Default)]
pub struct Mailbox {
    /// Frames whose sending has begun.
    pub posted: Counter,
    /// Frames whose receiving has begun, or that were taken in.
    pub taken: Counter,
    pub outbox: Exclusive<Outbox>,
    pub inbox: Exclusive<Inbox>,
    /// Frames that a rank sends to itself, while a receive may hold the inbox.
    pub(super) loopback: Mutex<VecDeque<Held>>,
}

/// All ways to one peer.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub mailbox: &'a Mailbox,
    pub pipe: Option<&'a Pipe>,
    pub address: Address,
    pub is_loopback: bool,
}

#[derive(Default)]
pub struct Outbox {
    /// Holds a head while MPI sends it.
    head: Scratch,
    /// Where the reader stood when a full ring last outlasted the grace.
    stalled_at: Option<u64>,
}

enum Way<'a> {
    Lane(Sending<'a>),
    Mpi(Requests<'a>),
}

/// A frame on its way.
pub struct Dispatch<'a> {
    // Declared first, so that MPI is done with the head before the lock goes.
    way: Way<'a>,
    pub peer: usize,
    pub number: u32,
    pub frame: Frame,
    _outbox: Guard<'a, Outbox>,
}

impl Mailbox {
    fn loop_back(&self, frame: Frame, data: SourceGrid) -> Result<()> {
        let held = Held::room_for(frame)?;
        data.read_at(0, held.bytes.target());
        self.posted.advance();
        self.loopback.lock().unwrap().push_back(held);
        Ok(())
    }
}

impl Outbox {
    #[inline(never)]
    fn ring_takes(&mut self, pipe: &Pipe, bytes: usize) -> bool {
        if bytes > EAGER || pipe.has_room_for(bytes) {
            return true;
        }
        if !pipe.can_hold(bytes) || self.stalled_at == Some(pipe.released().0) {
            return false;
        }
        let start = Instant::now();
        while start.elapsed() < GRACE {
            if pipe.has_room_for(bytes) {
                return true;
            }
        }
        self.stalled_at = Some(pipe.released().0);
        false
    }
}

impl<'a> Route<'a> {
    /// Begins to send, and adds the frame to `pending` unless that was all. Returns whether it
    /// goes by the lane.
    #[inline(always)]
    pub fn send(
        self,
        mut outbox: Guard<'a, Outbox>,
        frame: Frame,
        data: SourceGrid<'a>,
        method: Method,
        pending: &mut Vec<Dispatch<'a>>,
    ) -> Result<bool> {
        let envelope = frame.envelope(self.mailbox.posted.get());
        match self.pipe {
            Some(pipe) if pipe.try_send(&envelope, data) => {
                self.mailbox.posted.advance();
                return Ok(true);
            }
            Some(pipe) if outbox.ring_takes(pipe, data.len()) => {
                let sending = pipe.send(frame.envelope(envelope.number), data, method)?;
                self.add_pending(pending, Way::Lane(sending), frame, outbox);
                return Ok(true);
            }
            None if self.is_loopback => return self.mailbox.loop_back(frame, data).map(|()| false),
            _ => {}
        }
        let (head, to) = (outbox.head.at_least(wire::LONGEST_HEAD)?, self.address);
        // SAFETY: a dispatch holds the lock on this buffer for longer than its requests.
        let head: Target<'a> = unsafe { Target::from_raw(head.as_ptr(), head.len()) };
        let (len, joined) = wire::encode(&envelope, data, head);
        let mut head = to.comm.start_send(head.slice(0..len).as_source(), to.peer, to.tag)?;
        if joined && head.test()? {
            self.mailbox.posted.advance();
            return Ok(false);
        }
        let mut requests = Requests::of(head);
        if !joined {
            requests.send_payload(frame, data, to)?;
        }
        self.add_pending(pending, Way::Mpi(requests), frame, outbox);
        Ok(false)
    }

    #[inline(always)]
    fn add_pending(
        self,
        pending: &mut Vec<Dispatch<'a>>,
        way: Way<'a>,
        frame: Frame,
        outbox: Guard<'a, Outbox>,
    ) {
        let (peer, number) = (self.address.peer, self.mailbox.posted.advance());
        pending.push(Dispatch { way, peer, number, frame, _outbox: outbox });
    }
}

impl Dispatch<'_> {
    #[inline]
    pub fn poll(&mut self) -> Result<Progress> {
        match &mut self.way {
            Way::Lane(sending) => Ok(sending.poll(true)),
            Way::Mpi(requests) => requests.poll(),
        }
    }

    /// Only there can a send be taken back.
    pub fn is_on_lane(&self) -> bool {
        matches!(self.way, Way::Lane(_))
    }
}
