//! Gathers, scatters and all-to-alls. Blocks go straight to their places, all at once. Among many
//! ranks the small ones travel in bundles instead, which keeps the steps at O(log p).

use std::ops::Range;

use smallvec::SmallVec;

use super::bundles::{self, Arrived, LARGEST_BUNDLED, MOST_RANKS_UNBUNDLED};
use super::round::{self, Round};
use super::signature::{Call, Signature};
use super::step::Step;
use super::tree::wrap;
use crate::collective::{Pattern, Place, Targets};
use crate::comm::Comm;
use crate::element::Element;
use crate::error::Result;
use crate::link::Lane;
use crate::memory::{self, Source, Target};
use crate::wait;

/// The `dims` of a message which says that a sparse exchange has none for this rank.
const ABSENT: [u64; 2] = [1, 0];

struct Exchange<'a, F> {
    round: &'a Round<'a>,
    step: Step<'a>,
    sources: Range<usize>,
    block_for: F,
    /// What the bundles brought, if there were any.
    arrived: Option<Box<Arrived>>,
}

impl<'a, F: Fn(usize) -> Option<Source<'a>> + Copy> Exchange<'a, F> {
    #[inline(always)]
    fn new(round: &'a Round<'a>, pattern: Pattern, block_for: F) -> Result<Self> {
        let mut arrived = None;
        if round.size() > MOST_RANKS_UNBUNDLED {
            arrived = Some(bundles::route(round, pattern, &{ block_for })?);
        }
        Ok(Self {
            round,
            step: Step::new(round),
            sources: pattern.sources(round.comm),
            block_for,
            arrived,
        })
    }

    #[inline(always)]
    fn send(&mut self, destinations: Range<usize>) -> Result<()> {
        let (rank, count) = (self.round.rank(), destinations.len());
        let method = wait::method_for(count - usize::from(destinations.contains(&rank)));
        // Each rank starts with its neighbour, so that they do not all turn to the same one.
        let first = if count > 1 { rank + 1 } else { 0 };
        for index in 0..count {
            let to = destinations.start + wrap(first + index, count);
            match ((self.block_for)(to), self.arrived.is_some()) {
                _ if to == rank => {}
                (Some(block), bundling) if !bundling || block.len() > LARGEST_BUNDLED => {
                    self.step.send_described(to, block.into(), [0; 2], method)?
                }
                (None, false) => {
                    self.step.send_described(to, Source::EMPTY.into(), ABSENT, method)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// `None` if that rank sends nothing.
    #[inline(always)]
    fn size_from(&mut self, from: usize) -> Result<Option<usize>> {
        Ok(match &self.arrived {
            _ if from == self.round.rank() => (self.block_for)(from).map(Source::len),
            Some(arrived) => arrived.size(from),
            None => Some(self.step.envelope_from(from)?)
                .filter(|sent| sent.dims != ABSENT)
                .map(|sent| sent.bytes),
        })
    }

    /// Asks for the room of each source in turn.
    #[inline(always)]
    fn receive<'r: 'a>(&mut self, room_at: impl Fn(usize) -> Target<'r>) -> Result<()> {
        for from in self.sources.clone() {
            let room = room_at(from - self.sources.start);
            if from == self.round.rank() {
                self.step.copy((self.block_for)(from).unwrap_or(Source::EMPTY), room);
            } else if !self
                .arrived
                .as_ref()
                .map_or(Ok(false), |arrived| arrived.deliver(self.round, from, room))?
            {
                self.step.receive(from, room);
            }
        }
        self.step.finish()
    }
}

#[inline(always)]
fn signature_of(pattern: Pattern, element: Element) -> Signature {
    match pattern {
        Pattern::Gather(root) => Signature::new(Call::Gather, element).rooted(root.rank()),
        Pattern::Scatter(root) => Signature::new(Call::Scatter, element).rooted(root.rank()),
        Pattern::AllGather => Signature::new(Call::AllGather, element),
        Pattern::AllToAll => Signature::new(Call::AllToAll, element),
    }
}

/// `block_at` and `room_at` give the outgoing and the incoming blocks by their index.
#[inline(never)]
pub fn exchange_known<'a>(
    comm: &Comm,
    lane: &Lane,
    pattern: Pattern,
    element: Element,
    block_at: impl Fn(usize) -> Source<'a> + Copy,
    room_at: impl Fn(usize) -> Target<'a>,
) -> Result<()> {
    round::run(
        comm,
        lane,
        signature_of(pattern, element),
        #[inline(always)]
        |round, _| {
            let mut exchange =
                Exchange::new(round, pattern, move |peer| Some(block_at(pattern.index_for(peer))))?;
            exchange.send(pattern.destinations(comm))?;
            exchange.receive(room_at)
        },
    )
}

/// `from` and `to` hold this rank's blocks, of `block` bytes each, side by side.
#[inline(always)]
pub fn exchange_equal(
    comm: &Comm,
    lane: &Lane,
    pattern: Pattern,
    from: Source,
    to: Target,
    block: usize,
    element: Element,
) -> Result<()> {
    exchange_known(
        comm,
        lane,
        pattern,
        element,
        move |index| from.block(index, block),
        move |index| to.block(index, block),
    )
}

pub(in crate::collective) fn exchange_unknown(
    comm: &Comm,
    lane: &Lane,
    pattern: Pattern,
    element: Element,
    outgoing: &[Source],
    place: Place,
) -> Result<()> {
    round::run(
        comm,
        lane,
        signature_of(pattern, element),
        #[inline(always)]
        |round, _| {
            let mut exchange =
                Exchange::new(round, pattern, move |to| Some(pattern.block_for(outgoing, to)))?;
            exchange.send(pattern.destinations(comm))?;
            if exchange.sources.is_empty() {
                return exchange.step.finish();
            }
            let mut sizes = SmallVec::<[usize; 8]>::new();
            for from in exchange.sources.clone() {
                sizes.push(exchange.size_from(from)?.unwrap_or(0));
            }
            let mut rooms = Targets::new();
            place(&sizes, &mut rooms)?;
            exchange.receive(|index| rooms[index])
        },
    )
}

pub(in crate::collective) fn exchange_sparse<'a>(
    comm: &Comm,
    lane: &Lane,
    messages: &[(usize, Source)],
    element: Element,
    place: impl FnOnce(&[(usize, usize)]) -> Result<Targets<'a>>,
) -> Result<()> {
    let mut blocks = SmallVec::<[Option<Source>; 8]>::from_elem(None, comm.size());
    messages.iter().for_each(|&(to, block)| blocks[to] = Some(block));
    round::run(comm, lane, Signature::new(Call::Sparse, element), |round, _| {
        let mut exchange = Exchange::new(round, Pattern::AllToAll, |to| blocks[to])?;
        exchange.send(0..comm.size())?;
        let mut present = SmallVec::<[(usize, usize); 8]>::new();
        for from in 0..comm.size() {
            present.extend(exchange.size_from(from)?.map(|size| (from, size)));
        }
        let rooms = place(&present)?;
        rooms.iter().copied().for_each(memory::prepare);
        let index_of = |from| present.binary_search_by_key(&from, |&(from, _)| from);
        exchange.receive(|from| index_of(from).map_or(Target::EMPTY, |index| rooms[index]))
    })
}
