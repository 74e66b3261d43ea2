//! The receiving side of a pair's framed channel: frames in order, from the ring or from MPI.

use std::collections::VecDeque;

use super::wire::{self, Requests};
use super::{Destination, Frame, Progress, Receiving, Route, Whole, pipe};
use crate::error::Result;
use crate::memory::{Scratch, Source, Target};
use crate::mpi::{Guard, Mailslot};

/// A pair on the lane asks MPI only at every so many polls, unless its last frame came that way.
const POLLS_A_PROBE: u32 = 256;

/// A frame that was taken in before anybody asked for it.
pub struct Held {
    pub frame: Frame,
    pub bytes: Scratch,
}

impl Held {
    pub fn room_for(frame: Frame) -> Result<Self> {
        Ok(Self { frame, bytes: Scratch::new(frame.bytes())? })
    }
}

#[derive(Clone, Copy)]
enum Origin {
    Held,
    Lane(pipe::Head),
    Mpi(wire::Head),
}

/// The next frame, still in its place.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub frame: Frame,
    origin: Origin,
}

impl Arrival {
    /// Whether all of it has been sent, so that taking it needs nothing more of its sender.
    pub fn is_complete(&self) -> bool {
        match self.origin {
            Origin::Held => true,
            Origin::Lane(_) => self.frame.bytes() <= super::EAGER,
            Origin::Mpi(head) => head.joined_at.is_some(),
        }
    }
}

#[derive(Default)]
pub struct Inbox {
    held: VecDeque<Held>,
    /// For a head by MPI. Frames in the ring may come before the one that is there.
    slot: Option<Mailslot>,
    polls_until_probe: u32,
}

/// A frame whose payload is coming in.
pub enum Delivery<'a> {
    Lane(Receiving<'a>),
    Mpi(Requests<'a>),
}

impl Delivery<'_> {
    #[inline]
    pub fn poll(&mut self) -> Result<Progress> {
        match self {
            Self::Lane(receiving) => receiving.poll(true),
            Self::Mpi(requests) => requests.poll(),
        }
    }

    /// Only there can a receive be given up.
    pub fn is_on_lane(&self) -> bool {
        matches!(self, Self::Lane(_))
    }
}

impl Inbox {
    /// Whether to watch only the usual way, with `poll_usual`, for a moment.
    #[inline(always)]
    pub fn expects_usual(&self, route: &Route) -> bool {
        self.held.is_empty()
            && if route.pipe.is_some() { self.polls_until_probe > 0 } else { self.slot.is_some() }
    }

    /// Whether something has come through the pipe, or by MPI if there is none.
    #[inline(always)]
    pub fn poll_usual(&mut self, route: &Route) -> Result<bool> {
        let wire::Address { comm, peer, tag } = route.address;
        match (route.pipe, &mut self.slot) {
            (Some(pipe), _) => Ok(pipe.is_ready()),
            (None, Some(slot)) => slot.poll(comm, peer, tag),
            (None, None) => Ok(false),
        }
    }

    /// What has come the usual way, if it is the next frame and small.
    #[inline(always)]
    pub fn peek_whole<'s>(&'s self, route: &Route<'s>) -> Option<Whole<'s>> {
        let whole = match route.pipe {
            Some(pipe) => pipe.peek_whole(),
            None => wire::decode_whole(self.slot.as_ref()?.contents()?),
        };
        whole.filter(|whole| whole.envelope.number == route.mailbox.taken.get())
    }

    /// Takes the frame of this many bytes that `peek_whole` gave.
    #[inline(always)]
    pub fn release_whole(&mut self, route: &Route, bytes: usize) {
        match route.pipe {
            Some(pipe) => pipe.release_whole(bytes),
            None => self.slot.as_mut().expect("it was polled").clear(),
        }
        route.mailbox.taken.advance();
    }

    /// Takes what has come by MPI if it is a word with this label, be it zero or not.
    #[inline(always)]
    pub fn take_word(&mut self, route: &Route, label: u64, room: Target) -> bool {
        let word = self.slot.as_ref().and_then(|slot| wire::decode_word(slot.contents()?));
        let Some((_, value)) = word.filter(|(sent, _)| sent & !Frame::ZERO_BIT == label) else {
            return false;
        };
        room.copy_from(value);
        self.release_whole(route, room.len());
        true
    }

    /// The frame that a receive gets next.
    #[inline(always)]
    pub fn poll(&mut self, route: &Route) -> Result<Option<Arrival>> {
        if route.is_loopback {
            for held in route.mailbox.loopback.lock().unwrap().drain(..) {
                route.mailbox.taken.advance();
                self.held.push_back(held);
            }
        }
        match self.held.front() {
            Some(held) => Ok(Some(Arrival { frame: held.frame, origin: Origin::Held })),
            None if route.is_loopback => Ok(None),
            None => self.poll_link(route, route.pipe.is_none()),
        }
    }

    /// The next frame that has not been taken in, with nothing left posted if there is none.
    pub fn look(&mut self, route: &Route) -> Result<Option<Arrival>> {
        self.polls_until_probe = 0;
        self.poll_link(route, false)
    }

    #[inline(always)]
    fn poll_link(&mut self, route: &Route, expects_mpi: bool) -> Result<Option<Arrival>> {
        let number = route.mailbox.taken.get();
        if let Some(pipe) = route.pipe {
            match pipe.peek()? {
                Some(head) if head.envelope.number == number => {
                    let frame = Frame::of(&head.envelope).expect("only frames are in this ring");
                    self.polls_until_probe = POLLS_A_PROBE;
                    return Ok(Some(Arrival { frame, origin: Origin::Lane(head) }));
                }
                None if self.polls_until_probe > 0 => {
                    self.polls_until_probe -= 1;
                    return Ok(None);
                }
                None => self.polls_until_probe = POLLS_A_PROBE,
                Some(_later) => {}
            }
        }
        let next = self
            .poll_mpi(route, expects_mpi)?
            .filter(|head| head.number.is_none_or(|own| own == number));
        if next.is_some() {
            self.polls_until_probe = 0;
        }
        Ok(next.map(|head| Arrival { frame: head.frame, origin: Origin::Mpi(head) }))
    }

    #[inline(always)]
    fn poll_mpi(&mut self, route: &Route, expected: bool) -> Result<Option<wire::Head>> {
        let wire::Address { comm, peer, tag } = route.address;
        let posted = self.slot.as_ref().is_some_and(Mailslot::is_in_use);
        if !posted && !expected && comm.probe(Some(peer), tag)?.is_none() {
            return Ok(None);
        }
        let slot = self.slot.get_or_insert_with(|| Mailslot::new(wire::LONGEST_HEAD));
        slot.poll(comm, peer, tag)?;
        let Some(message) = slot.contents() else { return Ok(None) };
        match wire::decode(message) {
            None => {
                slot.clear();
                bail!(
                    Mismatch,
                    "rank {peer} sent something that is not a frame on tag {tag}, which is lent to Ferry"
                )
            }
            head => Ok(head),
        }
    }

    /// Takes the frame that `poll` or `look` gave. `None` if that was all of it.
    #[inline(always)]
    pub fn receive<'a>(
        &mut self,
        route: &Route<'a>,
        next: &Arrival,
        to: Destination<'a>,
    ) -> Result<Option<Delivery<'a>>> {
        let delivery = match &next.origin {
            Origin::Held => {
                to.write_at(0, self.held.pop_front().expect("it was polled").bytes.source());
                return Ok(None);
            }
            Origin::Lane(head) => {
                route.pipe.expect("it was polled").receive(head, to)?.map(Delivery::Lane)
            }
            Origin::Mpi(head) => self.receive_from_mpi(route, head, to)?,
        };
        route.mailbox.taken.advance();
        Ok(delivery)
    }

    #[inline(always)]
    fn receive_from_mpi<'a>(
        &mut self,
        route: &Route,
        head: &wire::Head,
        to: Destination<'a>,
    ) -> Result<Option<Delivery<'a>>> {
        let (bytes, mut delivery) = (head.frame.bytes(), None);
        if let Some(at) = head.joined_at {
            let message = self.slot.as_ref().and_then(Mailslot::contents).expect("it was polled");
            to.write_at(0, Source::of(&message[at..at + bytes]));
        } else if let Destination::Memory(room) = to {
            let mut requests = Requests::default();
            requests.receive_payload(&head.frame, room, route.address)?;
            delivery = Some(Delivery::Mpi(requests));
        } else {
            unreachable!("a consumer's messages are joined to their heads");
        }
        self.slot.as_mut().expect("it was polled").clear();
        Ok(delivery)
    }

    /// Makes a received frame the next one again.
    pub fn put_back(&mut self, frame: Frame, bytes: Scratch) {
        self.held.push_front(Held { frame, bytes });
    }

    /// The frames that were taken in and not yet received, oldest first.
    pub fn held(&self) -> impl ExactSizeIterator<Item = Frame> {
        self.held.iter().map(|held| held.frame)
    }

    pub fn discard_held(&mut self) {
        self.held.clear();
    }

    /// Cancels a posted receive and frees all memory.
    pub fn close(&mut self) {
        *self = Self::default();
    }
}

/// A frame that is being copied into the inbox, so that its sender can go on.
pub struct Intake<'a> {
    delivery: Option<Delivery<'a>>,
    held: Option<Held>,
    inbox: Guard<'a, Inbox>,
}

impl<'a> Intake<'a> {
    pub fn begin(mut inbox: Guard<'a, Inbox>, route: &Route<'a>, next: &Arrival) -> Result<Self> {
        let held = Held::room_for(next.frame)?;
        // SAFETY: an intake drops its delivery first, and `poll` moves the frame on only after.
        let room = unsafe { Target::from_raw(held.bytes.target().as_ptr(), next.frame.bytes()) };
        let delivery = inbox.receive(route, next, Destination::Memory(room.into()))?;
        Ok(Self { delivery, held: Some(held), inbox })
    }

    pub fn poll(&mut self) -> Result<Progress> {
        let progress = self.delivery.as_mut().map_or(Ok(Progress::Done), Delivery::poll)?;
        if progress == Progress::Done {
            self.delivery = None;
            self.inbox.held.extend(self.held.take());
        }
        Ok(progress)
    }
}
