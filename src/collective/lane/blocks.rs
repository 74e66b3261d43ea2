//! Gathers, scatters and all-to-alls. Blocks go straight to their places, all at once. Among many
//! ranks the small ones travel in bundles instead, which keeps the steps at O(log p).

use std::ops::Range;

use smallvec::SmallVec;

use super::bundles::{self, Arrived, LARGEST_BUNDLED, MOST_RANKS_UNBUNDLED};
use super::round::{self, Round};
use super::signature::{Call, Signature};
use super::step::Step;
use super::tree::wrap;
use crate::collective::{Incoming, Pattern, Targets};
use crate::comm::Comm;
use crate::element::Element;
use crate::error::Result;
use crate::link::Lane;
use crate::memory::{Source, Target};
use crate::wait;

/// The `dims` of a message which says that a sparse exchange has none for this rank.
const ABSENT: [u64; 2] = [1, 0];

/// One size for each source, and `None` for one that sends nothing.
type Sizes = SmallVec<[Option<usize>; 8]>;

struct Exchange<'a, F> {
    round: &'a Round<'a>,
    step: Step<'a>,
    sources: Range<usize>,
    block_for: F,
    /// What the bundles brought, if there were any.
    arrived: Option<Arrived>,
}

impl<'a, F: Fn(usize) -> Option<Source<'a>>> Exchange<'a, F> {
    #[inline(always)]
    fn new(round: &'a Round<'a>, pattern: Pattern, block_for: F) -> Result<Self> {
        let arrived = (round.size() > MOST_RANKS_UNBUNDLED)
            .then(|| bundles::route(round, pattern, &block_for))
            .transpose()?;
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
        for to in (0..count)
            .map(|index| destinations.start + wrap(first + index, count))
            .filter(|&to| to != rank)
        {
            match ((self.block_for)(to), self.arrived.is_some()) {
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

    #[inline(always)]
    fn sizes(&mut self) -> Result<Sizes> {
        let rank = self.round.rank();
        let mut sizes = Sizes::new();
        for from in self.sources.clone() {
            sizes.push(match &self.arrived {
                _ if from == rank => (self.block_for)(rank).map(Source::len),
                Some(arrived) => arrived.size(from),
                None => Some(self.step.envelope_from(from)?)
                    .filter(|sent| sent.dims != ABSENT)
                    .map(|sent| sent.bytes),
            });
        }
        Ok(sizes)
    }

    /// `rooms` has one for each source.
    #[inline(always)]
    fn receive(&mut self, rooms: impl Iterator<Item = Target<'a>>) -> Result<()> {
        for (from, room) in self.sources.clone().zip(rooms) {
            if from == self.round.rank() {
                self.step.copy((self.block_for)(from).unwrap_or(Source::EMPTY), room);
            } else if let Some(arrived) = &self.arrived {
                self.round.check_size(from, arrived.size(from).unwrap_or(0), room.len())?;
                match room.len() > LARGEST_BUNDLED {
                    true => self.step.receive(from, room),
                    false => room.copy_from(arrived.block(from)),
                }
            } else {
                self.step.receive(from, room);
            }
        }
        self.step.finish()
    }
}

#[inline]
pub(in crate::collective) fn exchange(
    comm: &Comm,
    lane: &Lane,
    pattern: Pattern,
    outgoing: &[Source],
    incoming: Incoming,
    element: Element,
) -> Result<()> {
    let signature = match pattern {
        Pattern::Gather(root) => Signature::new(Call::Gather, element).rooted(root.rank()),
        Pattern::Scatter(root) => Signature::new(Call::Scatter, element).rooted(root.rank()),
        Pattern::AllGather => Signature::new(Call::AllGather, element),
        Pattern::AllToAll => Signature::new(Call::AllToAll, element),
    };
    round::run(comm, lane, signature, |round, _| {
        let mut exchange =
            Exchange::new(round, pattern, |to| Some(pattern.block_for(outgoing, to)))?;
        exchange.send(pattern.destinations(comm))?;
        let placed;
        let rooms = match incoming {
            Incoming::Claimed(blocks) | Incoming::Agreed { blocks, .. } => blocks,
            Incoming::Unknown(_) if exchange.sources.is_empty() => &[],
            Incoming::Unknown(place) => {
                let sizes = SmallVec::<[usize; 8]>::from_iter(
                    exchange.sizes()?.iter().map(|size| size.unwrap_or(0)),
                );
                placed = place(&sizes)?;
                &placed[..]
            }
        };
        exchange.receive(rooms.iter().copied())
    })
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
        let sizes = exchange.sizes()?;
        let present = sizes.iter().enumerate().filter_map(|(from, size)| Some((from, (*size)?)));
        let mut rooms = place(&SmallVec::<[_; 8]>::from_iter(present))?.into_iter();
        exchange.receive(
            sizes.iter().map(|size| size.and_then(|_| rooms.next()).unwrap_or(Target::EMPTY)),
        )
    })
}
