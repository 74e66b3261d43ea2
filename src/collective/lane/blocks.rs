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

    /// Asks for the room of each source in turn.
    #[inline(always)]
    fn receive(&mut self, mut room_at: impl FnMut(usize) -> Target<'a>) -> Result<()> {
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

/// `from` and `to` hold this rank's blocks, of `block` bytes each, side by side.
#[inline(never)]
pub fn exchange_equal(
    comm: &Comm,
    lane: &Lane,
    pattern: Pattern,
    from: Source,
    to: Target,
    block: usize,
    element: Element,
) -> Result<()> {
    round::run(
        comm,
        lane,
        signature_of(pattern, element),
        #[inline(always)]
        |round, _| {
            let mut exchange = Exchange::new(round, pattern, move |peer| {
                Some(from.block(pattern.index_for(peer), block))
            })?;
            exchange.send(pattern.destinations(comm))?;
            exchange.receive(|index| to.block(index, block))
        },
    )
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
    round::run(
        comm,
        lane,
        signature_of(pattern, element),
        #[inline(always)]
        |round, _| {
            let mut exchange =
                Exchange::new(round, pattern, move |to| Some(pattern.block_for(outgoing, to)))?;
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
        let sizes = exchange.sizes()?;
        let present = sizes.iter().enumerate().filter_map(|(from, size)| Some((from, (*size)?)));
        let mut rooms = place(&SmallVec::<[_; 8]>::from_iter(present))?.into_iter();
        exchange.receive(|from| sizes[from].and_then(|_| rooms.next()).unwrap_or(Target::EMPTY))
    })
}
