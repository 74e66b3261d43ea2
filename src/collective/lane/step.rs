//! Sends and receives of a collective that go on side by side.

use super::round::Round;
use crate::error::Result;
use crate::link::{Destination, Envelope, Method, Pipe, Progress, Receiving, Sending};
use crate::memory::{Source, SourceGrid, Target, TargetGrid};
use crate::record::{self, Route};
use crate::wait::{self, Edge, Need, Pending};

/// The own block is copied in pieces, between which this rank answers its peers.
const LOCAL_PIECE: usize = 64 << 10;

#[inline(always)]
fn comes_at_once(pipe: &Pipe) -> bool {
    matches!(wait::briefly(|| Ok(pipe.is_ready())), Ok(true))
}

struct Receive<'a> {
    pipe: &'a Pipe,
    /// `None` only waits for the message to show, and leaves it in the ring.
    wanted: Option<(usize, Destination<'a>)>,
    under_way: Option<Receiving<'a>>,
}

impl Receive<'_> {
    #[inline(always)]
    fn poll(&mut self, round: &Round, help: bool) -> Result<Progress> {
        if let Some(receiving) = &mut self.under_way {
            return receiving.poll(help);
        }
        let Some(head) = self.pipe.peek()? else { return Ok(Progress::Idle) };
        round.admit(self.pipe.peer(), &head.envelope)?;
        let Some((bytes, destination)) = self.wanted else { return Ok(Progress::Done) };
        round.check_size(self.pipe.peer(), head.envelope.bytes, bytes)?;
        match self.pipe.receive(&head, destination)? {
            None => Ok(Progress::Done),
            begun => {
                self.under_way = begun;
                Ok(Progress::Moved)
            }
        }
    }
}

pub struct Step<'a> {
    round: &'a Round<'a>,
    sends: Vec<Sending<'a>>,
    receives: Vec<Receive<'a>>,
    local: Option<(Source<'a>, Target<'a>)>,
    /// Whether sends may be left unfinished.
    only_receives: bool,
}

impl<'a> Step<'a> {
    #[inline(always)]
    pub fn new(round: &'a Round<'a>) -> Self {
        record::step();
        Self { round, sends: Vec::new(), receives: Vec::new(), local: None, only_receives: false }
    }

    #[inline(always)]
    pub fn send_described(
        &mut self,
        to: usize,
        data: SourceGrid<'a>,
        dims: [u64; 2],
        method: Method,
    ) -> Result<()> {
        let (round, pipe) = (self.round, self.round.pipe(to));
        let envelope =
            Envelope { number: round.number, label: round.signature.0, bytes: data.len(), dims };
        if !pipe.try_send(&envelope, data) {
            self.send_later(pipe, envelope, data, method)?;
        }
        round.comm.state().record_sent(to, data.len(), Route::Lane);
        Ok(())
    }

    #[inline(never)]
    fn send_later(
        &mut self,
        pipe: &'a Pipe,
        envelope: Envelope,
        data: SourceGrid<'a>,
        method: Method,
    ) -> Result<()> {
        self.sends.push(pipe.send(envelope, data, method)?);
        Ok(())
    }

    #[inline(always)]
    pub fn send(&mut self, to: usize, data: Source<'a>) -> Result<()> {
        self.send_described(to, data.into(), [0; 2], wait::method_for(1))
    }

    #[inline(always)]
    fn is_idle(&self) -> bool {
        self.sends.is_empty() && self.receives.is_empty() && self.local.is_none()
    }

    #[inline(never)]
    fn expect(&mut self, pipe: &'a Pipe, wanted: Option<(usize, Destination<'a>)>) {
        self.receives.push(Receive { pipe, wanted, under_way: None });
    }

    /// Hands `take` a small message that comes at once, if nothing else is under way.
    #[inline(always)]
    fn try_receive(&self, pipe: &Pipe, bytes: usize, take: impl FnOnce(Source)) -> bool {
        if self.is_idle()
            && bytes <= pipe.largest_whole()
            && comes_at_once(pipe)
            && let Some(whole) = pipe.peek_whole()
            && self.round.is_own(&whole.envelope)
            && whole.envelope.bytes == bytes
        {
            take(whole.payload);
            pipe.release_whole(bytes);
            return true;
        }
        false
    }

    /// Comes after the step's sends.
    #[inline(always)]
    pub fn receive(&mut self, from: usize, room: impl Into<TargetGrid<'a>>) {
        let (pipe, room) = (self.round.pipe(from), room.into());
        if !self.try_receive(pipe, room.len(), |payload| room.write_at(0, payload)) {
            self.expect(pipe, Some((room.len(), Destination::Memory(room))));
        }
    }

    /// Like `receive`. The message must be sent by `Method::Pieces`.
    #[inline(always)]
    pub fn consume(&mut self, from: usize, bytes: usize, consumer: &'a impl Fn(usize, Source)) {
        let pipe = self.round.pipe(from);
        if !self.try_receive(pipe, bytes, |payload| consumer(0, payload)) {
            self.expect(pipe, Some((bytes, Destination::Consumer(consumer))));
        }
    }

    #[inline(always)]
    pub fn copy(&mut self, from: Source<'a>, to: Target<'a>) {
        if from.len() <= LOCAL_PIECE / 16 || from.is(to) {
            to.copy_from(from);
        } else {
            self.local = Some((from, to));
        }
    }

    /// Waits until the peer's next message shows, and leaves it in the ring. Comes after the
    /// step's sends and before its receives.
    #[inline(always)]
    pub fn envelope_from(&mut self, peer: usize) -> Result<Envelope> {
        let pipe = self.round.pipe(peer);
        if self.is_idle()
            && comes_at_once(pipe)
            && let Some(whole) = pipe.peek_whole()
            && self.round.is_own(&whole.envelope)
        {
            return Ok(whole.envelope);
        }
        self.await_envelope(pipe)
    }

    #[inline(never)]
    fn await_envelope(&mut self, pipe: &'a Pipe) -> Result<Envelope> {
        self.expect(pipe, None);
        self.only_receives = true;
        self.wait()?;
        self.only_receives = false;
        Ok(pipe.peek()?.expect("it has come").envelope)
    }

    #[inline(always)]
    pub fn finish(&mut self) -> Result<()> {
        if self.is_idle() { Ok(()) } else { self.wait() }
    }

    #[inline(never)]
    fn wait(&mut self) -> Result<()> {
        // The cause goes on the board before dropping the step makes peers see a closed pipe.
        wait::until(self.round.comm, self).inspect_err(|error| self.round.lane.board().fail(error))
    }

    #[inline(never)]
    fn poll_outgoing(&mut self, help: bool) -> Result<Progress> {
        let sends = Progress::of_all(&mut self.sends, |sending| Ok(sending.poll(help)))?;
        let Some((from, to)) = &mut self.local else { return Ok(sends) };
        let len = from.len().min(LOCAL_PIECE);
        to.split_off(len).copy_from(from.split_off(len));
        self.local.take_if(|(from, _)| from.is_empty());
        Ok(Progress::Moved)
    }

    fn peers(&self) -> impl Iterator<Item = usize> {
        let senders = self.receives.iter().map(|receive| receive.pipe.peer());
        senders.chain(self.sends.iter().map(|sending| sending.pipe().peer()))
    }
}

impl Pending for Step<'_> {
    /// Nobody else can do the local copy, so it comes before helping with a direct one.
    #[inline(always)]
    fn poll(&mut self) -> Result<Progress> {
        let (round, help) = (self.round, self.local.is_none());
        let incoming = Progress::of_all(&mut self.receives, |receive| receive.poll(round, help))?;
        if (self.sends.is_empty() && help) || (self.only_receives && incoming == Progress::Done) {
            return Ok(incoming);
        }
        // A rank that is copying for itself leaves its own data to its peers.
        Ok(incoming.and(self.poll_outgoing(help && incoming != Progress::Moved)?))
    }

    fn edges(&self) -> Vec<Edge> {
        let edge = |pipe: &Pipe, need| Edge {
            peer: pipe.peer(),
            need,
            text: format!("in {} for rank {}", self.round.signature, pipe.peer()),
        };
        let awaited = self.receives.iter().filter(|receive| receive.under_way.is_none());
        let receives =
            awaited.map(|receive| edge(receive.pipe, Need::SendPart(receive.pipe.taken.get())));
        let sends = self.sends.iter().filter(|_| !self.only_receives).map(|sending| {
            let pipe = sending.pipe();
            edge(
                pipe,
                Need::TakePart {
                    number: pipe.posted.get().wrapping_sub(1),
                    stalled_at: sending.stalled_at(),
                },
            )
        });
        receives.chain(sends).collect()
    }

    fn can_give_up(&self) -> bool {
        true
    }

    fn check(&mut self) -> Result<()> {
        self.round.lane.board().failure().map_or(Ok(()), Err)
    }

    fn audit(&mut self) -> Result<()> {
        let round = self.round;
        round.lane.notice(round.rank()).set_stuck(round.number, round.signature.0);
        let objection = self.peers().find_map(|peer| round.objection_to(peer));
        // All that the peer did before it wrote its notice is visible to this poll.
        match objection {
            Some(objection) if self.poll()? == Progress::Idle => Err(objection),
            _ => Ok(()),
        }
    }
}
