//! The messages of a step that could not be finished at once.

use super::round::Round;
use crate::error::Result;
use crate::link::{Destination, Pipe, Progress, Receiving, Sending};
use crate::memory::{Source, Target};
use crate::wait::{self, Edge, Need, Pending};

/// The own block is copied in pieces, between which this rank answers its peers.
const LOCAL_PIECE: usize = 64 << 10;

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

pub struct Transfers<'a> {
    round: &'a Round<'a>,
    pub sends: Vec<Sending<'a>>,
    receives: Vec<Receive<'a>>,
    pub local: Option<(Source<'a>, Target<'a>)>,
    /// Whether sends may be left unfinished.
    only_receives: bool,
}

impl<'a> Transfers<'a> {
    pub fn new(round: &'a Round<'a>) -> Self {
        Self { round, sends: Vec::new(), receives: Vec::new(), local: None, only_receives: false }
    }

    pub fn expect(&mut self, pipe: &'a Pipe, wanted: Option<(usize, Destination<'a>)>) {
        self.receives.push(Receive { pipe, wanted, under_way: None });
    }

    #[inline(never)]
    pub fn wait(&mut self, only_receives: bool) -> Result<()> {
        self.only_receives = only_receives;
        // The cause goes on the board before dropping a transfer makes a peer see a closed pipe.
        wait::until(self.round.comm, self).inspect_err(|error| self.round.lane.board().fail(error))
    }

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

impl Pending for Transfers<'_> {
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
        round.lane.own_notice().set_stuck(round.number, round.signature.0);
        let objection = self.peers().find_map(|peer| round.objection_to(peer));
        // All that the peer did before it wrote its notice is visible to this poll.
        match objection {
            Some(objection) if self.poll()? == Progress::Idle => {
                // A peer that has failed and then left has put the cause on the board.
                self.check().and(Err(objection))
            }
            _ => Ok(()),
        }
    }
}
