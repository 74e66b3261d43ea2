//! Who gives a block to whom in a gather, scatter or all-to-all.

use std::ops::Range;

use smallvec::SmallVec;

use crate::comm::{Comm, Root};
use crate::error::Result;
use crate::memory::{Source, Target};
use crate::mpi::Communicator;
use crate::record::Operation;

/// A rank has one outgoing block for each of its `destinations`, except that gathers send one
/// block to all of them, and one incoming block for each of its `sources`.
#[derive(Clone, Copy)]
pub enum Pattern {
    Gather(Root),
    Scatter(Root),
    AllGather,
    AllToAll,
}

#[inline]
fn all_if(condition: bool, comm: &Comm) -> Range<usize> {
    0..if condition { comm.peers() } else { 0 }
}

#[inline]
fn only(root: Root) -> Range<usize> {
    if root.has_block { root.rank()..root.rank() + 1 } else { 0..0 }
}

impl Pattern {
    #[inline(always)]
    pub fn destinations(self, comm: &Comm) -> Range<usize> {
        match self {
            Self::Gather(root) => only(root),
            Self::Scatter(root) => all_if(root.is_here, comm),
            Self::AllGather | Self::AllToAll => all_if(true, comm),
        }
    }

    #[inline(always)]
    pub fn sources(self, comm: &Comm) -> Range<usize> {
        match self {
            Self::Gather(root) => all_if(root.is_here, comm),
            Self::Scatter(root) => only(root),
            Self::AllGather | Self::AllToAll => all_if(true, comm),
        }
    }

    #[inline]
    fn gathers(self) -> bool {
        matches!(self, Self::Gather(_) | Self::AllGather)
    }

    #[inline]
    pub fn outgoing_blocks(self, comm: &Comm) -> usize {
        self.destinations(comm).len().min(if self.gathers() { 1 } else { usize::MAX })
    }

    /// MPI's own call for blocks of one size, which fits `int`.
    #[inline(always)]
    pub fn by_mpi(self, mpi: Communicator, from: Source, to: Target, block: usize) -> Result<()> {
        match self {
            Self::Gather(root) => mpi.gather(from, to, block, Some(root.raw)),
            Self::Scatter(root) => mpi.scatter(from, to, block, root.raw),
            Self::AllGather => mpi.gather(from, to, block, None),
            Self::AllToAll => mpi.all_to_all(from, to, block),
        }
    }

    /// Which outgoing block goes to `destination`.
    #[inline(always)]
    pub fn index_for(self, destination: usize) -> usize {
        if self.gathers() { 0 } else { destination }
    }

    #[inline]
    pub fn block_for<'a>(self, outgoing: &[Source<'a>], destination: usize) -> Source<'a> {
        outgoing[self.index_for(destination)]
    }

    /// The block that this rank gives to itself, and its index among the incoming ones.
    #[inline(always)]
    pub fn own<'a>(self, comm: &Comm, outgoing: &[Source<'a>]) -> Option<(Source<'a>, usize)> {
        let sources = self.sources(comm);
        let rank = comm.own_index().filter(|rank| sources.contains(rank))?;
        Some((self.block_for(outgoing, rank), rank - sources.start))
    }

    #[inline(always)]
    pub fn operation(self) -> Operation {
        match self {
            Self::Gather(_) => Operation::Gather,
            Self::Scatter(_) => Operation::Scatter,
            Self::AllGather => Operation::AllGather,
            Self::AllToAll => Operation::AllToAll,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Gather(_) => "a gather",
            Self::Scatter(_) => "a scatter",
            Self::AllGather => "an all-gather",
            Self::AllToAll => "an all-to-all",
        }
    }

    /// Refuses an own block of two sizes, and blocks that overlap unless it is that one in place.
    #[inline(always)]
    pub fn check(self, comm: &Comm, outgoing: &[Source], incoming: &[Target]) -> Result<()> {
        let mut in_place = None;
        if let Some((own, index)) = self.own(comm, outgoing) {
            let (given, wanted) = (own.len(), incoming[index].len());
            if given != wanted {
                bail!(
                    Argument,
                    "the counts do not add up: rank {} gives itself {given} bytes and expects {wanted}",
                    comm.rank()
                );
            }
            in_place = own.is(incoming[index]).then_some(own);
        }
        // Mostly the rooms ascend, and the inputs lie before or behind them all.
        let (mut start, mut end, mut ascends) = (usize::MAX, 0, true);
        for room in incoming.iter().filter(|room| !room.is_empty()).map(|room| room.addresses()) {
            ascends &= end <= room.start;
            (start, end) = (start.min(room.start), room.end);
        }
        let is_outside =
            |block: &Source| block.addresses().end <= start || end <= block.addresses().start;
        if ascends && outgoing.iter().all(is_outside) {
            Ok(())
        } else {
            self.check_overlap(outgoing, incoming, in_place)
        }
    }

    #[inline(never)]
    fn check_overlap(
        self,
        outgoing: &[Source],
        incoming: &[Target],
        in_place: Option<Source>,
    ) -> Result<()> {
        let mut written = SmallVec::<[Range<usize>; 16]>::new();
        written.extend(
            incoming.iter().filter(|block| !block.is_empty()).map(|block| block.addresses()),
        );
        written.sort_unstable_by_key(|range| range.start);
        if written.windows(2).any(|pair| pair[0].end > pair[1].start) {
            bail!(Argument, "two blocks of the output of {} overlap", self.name());
        }
        for block in outgoing
            .iter()
            .filter(|block| !block.is_empty() && !in_place.is_some_and(|own| own.is(**block)))
        {
            let read = block.addresses();
            let next = written.get(written.partition_point(|range| range.end <= read.start));
            if next.is_some_and(|range| range.start < read.end) {
                bail!(Argument, "the input and the output of {} overlap", self.name());
            }
        }
        Ok(())
    }
}
