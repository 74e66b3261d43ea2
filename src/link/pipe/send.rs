//! The sending side of a pipe.

use std::sync::atomic::Ordering::Relaxed;

use super::advice::SMALLEST_DIRECT;
use super::{ADVISED, Description, Form, LABEL, Pipe, count_one};
use crate::error::Result;
use crate::link::direct::{Region, Share, Side};
use crate::link::{Envelope, Progress};
use crate::memory::{Source, SourceGrid};

/// How a large message is to move.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Through the ring, where the receiver can work on it as it comes.
    Pieces,
    /// By a direct copy if possible, which needs nothing of a sender that is busy or asleep.
    Direct,
    Quickest,
}

enum Phase {
    Head(Form),
    Offered(u64),
    Copying(Share),
    Streaming { sent: usize },
    Done,
}

/// A message on its way. If it is dropped unfinished, the peer no longer touches its data, and
/// that direction of the pipe is closed.
pub struct Sending<'a> {
    pipe: &'a Pipe,
    envelope: Envelope,
    data: SourceGrid<'a>,
    phase: Phase,
    is_advised: bool,
}

impl Pipe {
    #[inline]
    fn is_whole(&self, envelope: &Envelope) -> bool {
        envelope.bytes <= self.largest_whole() && envelope.dims == [0; 2]
    }

    #[inline(always)]
    fn try_write_whole(&self, envelope: &Envelope, data: SourceGrid) -> bool {
        self.try_write(Form::Whole.tag(envelope.number), envelope.label, data.len(), |body| {
            data.read_at(0, body)
        })
    }

    /// Sends a message that is one record, if there is room for it.
    #[inline(always)]
    pub fn try_send(&self, envelope: &Envelope, data: SourceGrid) -> bool {
        let sent = self.is_whole(envelope)
            && !self.gave_up_sending.load(Relaxed)
            && self.try_write_whole(envelope, data);
        if sent {
            self.posted.advance();
        }
        sent
    }

    /// Whether the ring can take all of such a message now.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        let records = 1 + bytes.div_ceil(self.piece(bytes));
        self.writer.has_room(
            &self.outward,
            records,
            bytes + size_of::<Description>() + records * LABEL,
        )
    }

    /// Whether leaving such a message in the ring costs less than waiting for its receiver.
    fn takes_at_once(&self, bytes: usize) -> bool {
        bytes <= 4 * SMALLEST_DIRECT && self.has_room_for(bytes)
    }

    /// Whether such a message is sure to fit once the receiver has caught up.
    pub fn can_hold(&self, bytes: usize) -> bool {
        bytes <= self.outward.capacity / 4
    }

    #[inline]
    pub fn send<'a>(
        &'a self,
        envelope: Envelope,
        data: SourceGrid<'a>,
        method: Method,
    ) -> Result<Sending<'a>> {
        if self.gave_up_sending.load(Relaxed) {
            bail!(
                State,
                "an earlier send to rank {} failed half-way, so no other can follow it",
                self.peer
            );
        }
        let can_offer = envelope.bytes > SMALLEST_DIRECT
            && self.pid.is_some()
            && Region::of(data).suits_direct_copy();
        let form = match method {
            _ if self.is_whole(&envelope) => Form::Whole,
            Method::Direct if can_offer && !self.takes_at_once(envelope.bytes) => Form::Offer,
            Method::Quickest
                if can_offer && self.outward.control().advice.says_direct(envelope.bytes) =>
            {
                Form::Offer
            }
            _ => Form::Stream,
        };
        let is_advised = can_offer && method == Method::Quickest;
        self.posted.advance();
        Ok(Sending { pipe: self, envelope, data, phase: Phase::Head(form), is_advised })
    }
}

impl<'a> Sending<'a> {
    #[inline]
    pub fn pipe(&self) -> &'a Pipe {
        self.pipe
    }

    /// If the last poll found the ring full: how far the receiver had read.
    pub fn stalled_at(&self) -> Option<u64> {
        matches!(self.phase, Phase::Head(_) | Phase::Streaming { .. })
            .then(|| self.pipe.released().0)
    }

    /// Takes part in a direct copy only if this rank has time to `help`.
    #[inline]
    pub fn poll(&mut self, help: bool) -> Progress {
        let (pipe, handshake) = (self.pipe, &self.pipe.outward.control().handshake);
        self.phase = match &mut self.phase {
            Phase::Head(Form::Whole) if pipe.try_write_whole(&self.envelope, self.data) => {
                Phase::Done
            }
            Phase::Head(Form::Whole) => return Progress::Idle,
            &mut Phase::Head(form) => match self.try_describe(form) {
                false => return Progress::Idle,
                true if form == Form::Offer => Phase::Offered(count_one(&pipe.offers_made)),
                true => Phase::Streaming { sent: 0 },
            },
            &mut Phase::Offered(offer) => match self.share_of(offer) {
                Some(share) => Phase::Copying(share),
                None => return Progress::Idle,
            },
            Phase::Copying(share) => match share.poll(handshake, help) {
                Progress::Done if handshake.has_failed() => Phase::Streaming { sent: 0 },
                Progress::Done => Phase::Done,
                progress => return progress,
            },
            &mut Phase::Streaming { sent } => {
                let (data, len) =
                    (self.data, pipe.piece(self.data.len()).min(self.data.len() - sent));
                if len > 0
                    && !pipe.try_write(Form::Piece.tag(0), 0, len, |body| data.read_at(sent, body))
                {
                    return Progress::Idle;
                }
                if sent + len == data.len() {
                    Phase::Done
                } else {
                    Phase::Streaming { sent: sent + len }
                }
            }
            Phase::Done => Phase::Done,
        };
        if matches!(self.phase, Phase::Done) { Progress::Done } else { Progress::Moved }
    }

    fn try_describe(&self, form: Form) -> bool {
        let (Envelope { number, label, bytes, dims }, own) = (self.envelope, Region::of(self.data));
        let (address, run, stride) = (own.address, own.layout.run, own.layout.stride);
        let description = [Description { bytes, dims, address, run, stride }];
        let body = Source::of(&description);
        self.pipe.try_write(
            form.tag(number) | if self.is_advised { ADVISED } else { 0 },
            label,
            body.len(),
            |room| room.copy_from(body),
        )
    }

    fn share_of(&self, offer: u64) -> Option<Share> {
        let room = self.pipe.outward.control().handshake.answer(offer)?;
        // SAFETY: `self` borrows the data and the receiver its room, and both finish on drop.
        Some(unsafe {
            Share::new(Side::Sender, self.pipe.pid?, Region::of(self.data), room, self.data.len())
        })
    }

    #[cold]
    fn give_up(&mut self) {
        let handshake = &self.pipe.outward.control().handshake;
        if let Phase::Offered(offer) = self.phase
            && !handshake.close(offer)
            && let Some(share) = self.share_of(offer)
        {
            self.phase = Phase::Copying(share);
        }
        if let Phase::Copying(share) = &mut self.phase {
            share.finish(handshake);
        }
        handshake.close(self.pipe.offers_made.load(Relaxed));
        self.pipe.gave_up_sending.store(true, Relaxed);
    }
}

impl Drop for Sending<'_> {
    #[inline]
    fn drop(&mut self) {
        if !matches!(self.phase, Phase::Done) {
            self.give_up();
        }
    }
}
