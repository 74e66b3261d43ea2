//! The layout of a segment: a board, then for each rank its notice and the rings that it reads.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::pipe::{Channel, Control};
use super::{Board, Notice, Pipe, Segment};

const MOST_A_COMMUNICATOR: usize = 4 << 20;
const MOST_IN_ALL: usize = 64 << 20;
const RING_SIZES: Range<usize> = 1 << 10..super::ring::LARGEST_CAPACITY;

static RESERVED: AtomicUsize = AtomicUsize::new(0);

/// The sizes of a lane. It holds this rank's share of the process's allowance.
pub struct Plan {
    ranks: usize,
    /// 1 for collectives alone, 2 with framed messages.
    channels: usize,
    ring: usize,
}

impl Plan {
    /// `None` if a lane for so many ranks does not fit the allowance.
    pub fn reserve(ranks: usize, framed: bool) -> Option<Self> {
        let channels = 1 + usize::from(framed);
        let each = (MOST_A_COMMUNICATOR - size_of::<Board>() - size_of::<Notice>())
            / (channels * (ranks - 1));
        let ring = 1 << each.checked_sub(size_of::<Control>())?.checked_ilog2()?;
        let plan = Self { ranks, channels, ring: RING_SIZES.end.min(ring) };
        let in_all = RESERVED.fetch_add(plan.bytes_a_rank(), Relaxed) + plan.bytes_a_rank();
        (ring >= RING_SIZES.start && in_all <= MOST_IN_ALL).then_some(plan)
    }

    fn channel_bytes(&self) -> usize {
        size_of::<Control>() + self.ring
    }

    fn part_bytes(&self) -> usize {
        size_of::<Notice>() + (self.ranks - 1) * self.channels * self.channel_bytes()
    }

    pub fn bytes_a_rank(&self) -> usize {
        size_of::<Board>() + self.part_bytes()
    }

    pub fn segment_bytes(&self) -> usize {
        self.part(self.ranks).start
    }

    pub fn part(&self, rank: usize) -> Range<usize> {
        let start = size_of::<Board>() + rank * self.part_bytes();
        start..start + self.part_bytes()
    }

    fn channel(&self, index: usize, from: usize, to: usize) -> usize {
        let slot = (from - usize::from(from > to)) * self.channels + index;
        self.part(to).start + size_of::<Notice>() + slot * self.channel_bytes()
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        RESERVED.fetch_sub(self.bytes_a_rank(), Relaxed);
    }
}

/// The pipes to the other ranks of this machine.
pub struct Lane {
    /// The communicator's ranks on this machine, ascending.
    members: Vec<usize>,
    /// For each channel, the pipes in the order of `members`, without this rank.
    pipes: [Vec<Pipe>; 2],
    rank: usize,
    /// The offset of this rank's part.
    own_part: usize,
    direct_copies: bool,
    plan: Plan,
    segment: Segment,
}

impl Lane {
    /// `pids` go with `members`, and are given if direct copies work.
    pub fn new(
        segment: Segment,
        plan: Plan,
        members: Vec<usize>,
        own: usize,
        pids: Option<Vec<i32>>,
    ) -> Self {
        let pipe = |index, other: usize| {
            // SAFETY: the plan gives each channel its own bytes, and the lane keeps the segment.
            let channel = |from, to| unsafe {
                Channel::new(segment.at(plan.channel(index, from, to)), plan.ring)
            };
            let pid = pids.as_ref().map(|pids| pids[other]);
            Pipe::new(members[other], pid, channel(own, other), channel(other, own))
        };
        let pipes = [0, 1].map(|index| {
            let others = (0..plan.ranks).filter(|&other| other != own && index < plan.channels);
            others.map(|other| pipe(index, other)).collect()
        });
        Self {
            rank: members[own],
            own_part: plan.part(own).start,
            members,
            pipes,
            direct_copies: pids.is_some(),
            plan,
            segment,
        }
    }

    pub fn neighbours(&self) -> usize {
        self.members.len() - 1
    }

    pub fn direct_copies(&self) -> bool {
        self.direct_copies
    }

    pub fn shared_bytes(&self) -> usize {
        self.plan.bytes_a_rank()
    }

    #[inline(always)]
    fn index_of(&self, rank: usize) -> Option<usize> {
        // Launchers mostly give a machine consecutive ranks.
        let guess = rank.wrapping_sub(self.members[0]);
        if self.members.get(guess) == Some(&rank) {
            Some(guess)
        } else {
            self.members.binary_search(&rank).ok()
        }
    }

    #[inline(always)]
    pub fn frames(&self, peer: usize) -> Option<&Pipe> {
        let index = self.index_of(peer).filter(|_| peer != self.rank)?;
        self.pipes[1].get(index - usize::from(peer > self.rank))
    }

    /// Only for a communicator that lies within this machine.
    #[inline]
    pub fn collectives(&self, peer: usize) -> &Pipe {
        &self.pipes[0][peer - usize::from(peer > self.rank)]
    }

    pub fn collective_pipes(&self) -> &[Pipe] {
        &self.pipes[0]
    }

    #[inline]
    pub fn board(&self) -> &Board {
        // SAFETY: the segment starts with it, and it is all atomics.
        unsafe { &*self.segment.at(0).cast() }
    }

    pub fn notice(&self, rank: usize) -> &Notice {
        self.notice_at(self.plan.part(self.index_of(rank).expect("a rank of this machine")).start)
    }

    #[inline(always)]
    pub fn own_notice(&self) -> &Notice {
        self.notice_at(self.own_part)
    }

    #[inline(always)]
    fn notice_at(&self, part: usize) -> &Notice {
        // SAFETY: each part starts with one, and it is all atomics.
        unsafe { &*self.segment.at(part).cast() }
    }
}
