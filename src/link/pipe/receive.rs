//! The receiving side of a pipe.

use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::{ADVISED, Description, Form, LABEL, Pipe, count_one};
use crate::error::{Error, Result};
use crate::link::direct::{Region, Share, Side};
use crate::link::ring::{LINE, Record, STAMP};
use crate::link::{Destination, Envelope, Progress, Whole};
use crate::memory::{Layout, Source, mark_defined, prefetch};

const TWO_LINES: RangeInclusive<usize> = LINE - STAMP - LABEL + 1..=2 * LINE - STAMP - LABEL;

/// The first record of the next message.
#[derive(Clone, Copy)]
pub struct Head {
    pub envelope: Envelope,
    record: Record,
}

impl Head {
    #[inline]
    fn is(&self, form: Form) -> bool {
        form.is_in(self.record.tag)
    }
}

enum Phase {
    Copying(Share),
    Streaming { received: usize },
    Done,
}

/// A message that is coming in. If it is dropped unfinished, the peer no longer touches its
/// destination, and that direction of the pipe is closed.
pub struct Receiving<'a> {
    pipe: &'a Pipe,
    destination: Destination<'a>,
    bytes: usize,
    phase: Phase,
    /// The start of a message to learn from, and whether it was offered.
    timed: Option<(Instant, bool)>,
}

impl Pipe {
    #[inline(always)]
    fn payload(&self, record: Record) -> Source<'_> {
        self.inward.bytes(record.body + LABEL, record.len - LABEL).as_source()
    }

    /// Says how large the next message is. Otherwise it is taken to be like the last.
    #[inline(always)]
    pub fn expect(&self, bytes: usize) {
        self.likely_bytes.store(bytes, Relaxed);
    }

    /// Whether a message has come.
    #[inline(always)]
    pub fn is_ready(&self) -> bool {
        // An answer's second line then comes along with its first. In a one-way stream, this would
        // only take lines from under the sender.
        if TWO_LINES.contains(&self.likely_bytes.load(Relaxed))
            && self.posted.get() != self.posted_before.load(Relaxed)
        {
            prefetch(self.inward.records.wrapping_add(self.reader.offset(&self.inward) + LINE));
        }
        self.reader.peek(&self.inward).is_some()
    }

    #[inline(always)]
    fn envelope_of_whole(&self, record: Record) -> Envelope {
        let label = self.inward.bytes(record.body, LABEL).read();
        Envelope { number: record.tag as u32, label, bytes: record.len - LABEL, dims: [0; 2] }
    }

    /// The short way for a small message; `peek` finds all others.
    #[inline(always)]
    pub fn peek_whole(&self) -> Option<Whole<'_>> {
        let record = self.reader.peek(&self.inward)?;
        let is_whole = Form::Whole.is_in(record.tag) && !self.gave_up_receiving.load(Relaxed);
        if !is_whole {
            return None;
        }
        Some(Whole { envelope: self.envelope_of_whole(record), payload: self.payload(record) })
    }

    #[inline(always)]
    pub fn release_whole(&self, bytes: usize) {
        self.reader.consume(&self.inward, LABEL + bytes);
        self.expect(bytes);
        self.posted_before.store(self.posted.get(), Relaxed);
        self.taken.advance();
    }

    #[inline]
    pub fn peek(&self) -> Result<Option<Head>> {
        let Some(record) = self.reader.peek(&self.inward) else { return Ok(None) };
        if self.gave_up_receiving.load(Relaxed) {
            bail!(
                State,
                "an earlier receive from rank {} failed half-way, so no other can follow it",
                self.peer
            );
        }
        let mut head = Head { envelope: self.envelope_of_whole(record), record };
        if !head.is(Form::Whole) {
            let Description { bytes, dims, .. } = self.payload(record).read();
            (head.envelope.bytes, head.envelope.dims) = (bytes, dims);
        }
        Ok(Some(head))
    }

    /// Takes the message that `peek` gave. `None` if that was all of it.
    #[inline]
    pub fn receive<'a>(
        &'a self,
        head: &Head,
        destination: Destination<'a>,
    ) -> Result<Option<Receiving<'a>>> {
        let bytes = head.envelope.bytes;
        let phase = if head.is(Form::Whole) {
            destination.write_at(0, self.payload(head.record));
            None
        } else if head.is(Form::Offer) {
            Some(Phase::Copying(self.accept(head, destination)?))
        } else {
            Some(Phase::Streaming { received: 0 })
        };
        self.reader.consume(&self.inward, head.record.len);
        self.taken.advance();
        let timed =
            (head.record.tag & ADVISED != 0).then(|| (Instant::now(), head.is(Form::Offer)));
        Ok(phase.map(|phase| Receiving { pipe: self, destination, bytes, phase, timed }))
    }

    fn accept(&self, head: &Head, destination: Destination) -> Result<Share> {
        let (Destination::Memory(room), Some(pid)) = (destination, self.pid) else {
            unreachable!("a consumer's messages come in pieces");
        };
        let Description { bytes, address, run, stride, .. } = self.payload(head.record).read();
        assert_eq!(room.len(), bytes);
        let (own, other) = (Region::of(room), Region { address, layout: Layout { run, stride } });
        if !self.inward.control().handshake.accept(count_one(&self.offers_seen), own) {
            return Err(self.sender_gave_up());
        }
        // SAFETY: `Receiving` borrows the room and the sender its data, and both finish on drop.
        Ok(unsafe { Share::new(Side::Receiver, pid, own, other, bytes) })
    }

    fn sender_gave_up(&self) -> Error {
        error!(State, "rank {} gave up sending this message after an error of its own", self.peer)
    }
}

impl Receiving<'_> {
    /// Takes part in a direct copy only if this rank has time to `help`.
    #[inline]
    pub fn poll(&mut self, help: bool) -> Result<Progress> {
        let (pipe, handshake) = (self.pipe, &self.pipe.inward.control().handshake);
        self.phase = match &mut self.phase {
            Phase::Copying(share) => match share.poll(handshake, help) {
                Progress::Done if handshake.has_failed() => Phase::Streaming { received: 0 },
                Progress::Done => {
                    if let Destination::Memory(room) = self.destination {
                        mark_defined(room.span().as_source());
                    }
                    Phase::Done
                }
                progress => return Ok(progress),
            },
            Phase::Streaming { received } if *received == self.bytes => Phase::Done,
            &mut Phase::Streaming { received } => {
                let closed = handshake.is_closed();
                let Some(record) = pipe.reader.peek(&pipe.inward) else {
                    return if closed { Err(pipe.sender_gave_up()) } else { Ok(Progress::Idle) };
                };
                let piece = pipe.payload(record);
                self.destination.write_at(received, piece);
                pipe.reader.consume(&pipe.inward, record.len);
                let received = received + piece.len();
                if received == self.bytes { Phase::Done } else { Phase::Streaming { received } }
            }
            Phase::Done => Phase::Done,
        };
        if !matches!(self.phase, Phase::Done) {
            return Ok(Progress::Moved);
        }
        if let Some((start, was_direct)) = self.timed.take() {
            pipe.adviser.learn(
                &pipe.inward.control().advice,
                self.bytes,
                was_direct,
                start.elapsed(),
            );
        }
        Ok(Progress::Done)
    }
}

impl Drop for Receiving<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Phase::Copying(share) = &mut self.phase {
            share.finish(&self.pipe.inward.control().handshake);
        }
        if !matches!(self.phase, Phase::Done) {
            self.pipe.gave_up_receiving.store(true, Relaxed);
        }
    }
}
