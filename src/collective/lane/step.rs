//! Sends and receives of a collective that go on side by side. Small ones are mostly done as they
//! are added, and cost no allocation.

use super::round::Round;
use super::transfers::Transfers;
use crate::error::Result;
use crate::link::{Destination, Envelope, Method, Pipe, Progress, Whole};
use crate::memory::{Source, SourceGrid, Target, TargetGrid};
use crate::record::{self, Route};
use crate::wait;

const LARGEST_COPIED_AT_ONCE: usize = 4 << 10;

pub struct Step<'a> {
    round: &'a Round<'a>,
    unfinished: Option<Box<Transfers<'a>>>,
}

impl<'a> Step<'a> {
    #[inline(always)]
    pub fn new(round: &'a Round<'a>) -> Self {
        record::step();
        Self { round, unfinished: None }
    }

    fn unfinished(&mut self) -> &mut Transfers<'a> {
        self.unfinished.get_or_insert_with(|| Box::new(Transfers::new(self.round)))
    }

    #[inline(always)]
    pub fn send_described(
        &mut self,
        to: usize,
        data: SourceGrid<'a>,
        dims: [u64; 2],
        method: Method,
    ) -> Result<()> {
        let pipe = self.round.pipe(to);
        if !pipe.try_send(&self.round.envelope(data.len(), dims), data) {
            self.send_later(pipe, data, dims, method)?;
        }
        self.round.comm.state().record_sent(to, data.len(), Route::Lane);
        Ok(())
    }

    #[inline(never)]
    fn send_later(
        &mut self,
        pipe: &'a Pipe,
        data: SourceGrid<'a>,
        dims: [u64; 2],
        method: Method,
    ) -> Result<()> {
        let mut sending = pipe.send(self.round.envelope(data.len(), dims), data, method)?;
        // The head goes at once, so that the peer can make room while this rank does.
        if sending.poll(false) != Progress::Done {
            self.unfinished().sends.push(sending);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn send(&mut self, to: usize, data: Source<'a>) -> Result<()> {
        self.send_described(to, data.into(), [0; 2], wait::method_for(1))
    }

    /// A small message of this call, if it comes at once and nothing else is under way.
    #[inline(always)]
    fn try_peek(&self, pipe: &'a Pipe) -> Option<Whole<'a>> {
        if self.unfinished.is_some()
            || !matches!(
                wait::briefly(
                    #[inline(always)]
                    || Ok(pipe.is_ready())
                ),
                Ok(true)
            )
        {
            return None;
        }
        let whole = pipe.peek_whole()?;
        if self.round.is_own(&whole.envelope) { Some(whole) } else { None }
    }

    #[inline(always)]
    fn try_take(&self, pipe: &'a Pipe, bytes: usize) -> Option<Source<'a>> {
        pipe.expect(bytes);
        let whole = if bytes <= pipe.largest_whole() { self.try_peek(pipe)? } else { return None };
        (whole.envelope.bytes == bytes).then_some(whole.payload)
    }

    #[inline(never)]
    fn receive_later(&mut self, pipe: &'a Pipe, bytes: usize, destination: Destination<'a>) {
        self.unfinished().expect(pipe, Some((bytes, destination)));
    }

    /// Comes after the step's sends.
    #[inline(always)]
    pub fn receive(&mut self, from: usize, room: impl Into<TargetGrid<'a>>) {
        let (pipe, room) = (self.round.pipe(from), room.into());
        match self.try_take(pipe, room.len()) {
            Some(payload) => {
                room.write_at(0, payload);
                pipe.release_whole(room.len());
            }
            None => self.receive_later(pipe, room.len(), Destination::Memory(room)),
        }
    }

    /// Receives a message that is sent by `Method::Pieces`, and finishes the step.
    #[inline(always)]
    pub fn consume(
        self,
        from: usize,
        bytes: usize,
        consumer: impl Fn(usize, Source) + Copy,
    ) -> Result<()> {
        let pipe = self.round.pipe(from);
        let Some(payload) = self.try_take(pipe, bytes) else {
            return self.consume_later(pipe, bytes, &{ consumer });
        };
        consumer(0, payload);
        pipe.release_whole(bytes);
        Ok(())
    }

    #[inline(never)]
    fn consume_later(
        self,
        pipe: &'a Pipe,
        bytes: usize,
        consumer: &dyn Fn(usize, Source),
    ) -> Result<()> {
        let mut step: Step = self;
        step.receive_later(pipe, bytes, Destination::Consumer(consumer));
        step.finish()
    }

    #[inline(always)]
    pub fn copy(&mut self, from: Source<'a>, to: Target<'a>) {
        if from.len() <= LARGEST_COPIED_AT_ONCE || from.is(to) {
            to.copy_from(from);
        } else {
            self.unfinished().local = Some((from, to));
        }
    }

    /// Waits until the peer's next message shows, and leaves it in the ring. Comes after the
    /// step's sends and before its receives.
    #[inline(always)]
    pub fn envelope_from(&mut self, peer: usize) -> Result<Envelope> {
        let pipe = self.round.pipe(peer);
        match self.try_peek(pipe) {
            Some(whole) => Ok(whole.envelope),
            None => self.await_envelope(pipe),
        }
    }

    #[inline(never)]
    fn await_envelope(&mut self, pipe: &'a Pipe) -> Result<Envelope> {
        self.unfinished().expect(pipe, None);
        self.unfinished().wait(true)?;
        Ok(pipe.peek()?.expect("it has come").envelope)
    }

    #[inline(always)]
    pub fn finish(&mut self) -> Result<()> {
        match self.unfinished.take() {
            Some(mut transfers) => transfers.wait(false),
            None => Ok(()),
        }
    }
}
