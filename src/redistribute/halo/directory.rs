//! Who owns which index. Every global index has a home rank, which learns who owns it and
//! answers those who ask. Indices travel as runs, so a block of them costs as much as one.

use std::collections::BTreeMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::error::Error;

/// Consecutive global indices at consecutive positions of a rank's list.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Run {
    first: i64,
    last: i64,
    position: usize,
}

impl Run {
    fn position_of(&self, index: i64) -> usize {
        self.position + index.abs_diff(self.first) as usize
    }
}

/// Consecutive ghosts, whose values lie consecutively at their owner.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Answer {
    pub owner: usize,
    pub ghost_position: usize,
    owned_position: usize,
    len: usize,
}

impl Answer {
    pub fn ghost_positions(&self) -> Range<usize> {
        self.ghost_position..self.ghost_position + self.len
    }

    pub fn owned_positions(&self) -> Range<usize> {
        self.owned_position..self.owned_position + self.len
    }
}

pub type ByRank<T> = BTreeMap<usize, Vec<T>>;

/// Deals blocks of indices to home ranks.
pub struct Homes {
    ranks: i64,
    block: i64,
}

impl Homes {
    pub fn new(owned_in_all: u64, ranks: usize) -> Self {
        Self { ranks: ranks as i64, block: owned_in_all.div_ceil(ranks as u64).max(1) as i64 }
    }

    /// A numbering without gaps gives each rank one block. Further laps round the ranks start at
    /// scrambled places, so that a numbering with regular gaps does not favour one rank.
    fn of(&self, index: i64) -> usize {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let block = index.div_euclid(self.block);
        let lap = (block.div_euclid(self.ranks) as u64).wrapping_mul(GOLDEN_RATIO);
        let start = (lap ^ lap >> 32).wrapping_mul(GOLDEN_RATIO) >> 32;
        ((start + block.rem_euclid(self.ranks) as u64) % self.ranks as u64) as usize
    }

    /// Cuts a list of indices into runs that each have one home.
    pub fn runs(&self, indices: &[i64]) -> ByRank<Run> {
        let mut runs = ByRank::<Run>::new();
        let mut indices = indices.iter().copied().enumerate().peekable();
        while let Some((position, first)) = indices.next() {
            let block_last = first.saturating_add(self.block - 1 - first.rem_euclid(self.block));
            let mut last = first;
            while indices.next_if(|&(_, index)| last < block_last && index == last + 1).is_some() {
                last += 1;
            }
            runs.entry(self.of(first)).or_default().push(Run { first, last, position });
        }
        runs
    }
}

/// Why there can be no plan. Zeroed, it says that there can be one.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Fault {
    index: i64,
    /// The two owners, or the rank that asks.
    ranks: [usize; 2],
    kind: u64,
}

impl Fault {
    const TWO_OWNERS: u64 = 1;
    const NO_OWNER: u64 = 2;

    fn two_owners(index: i64, one: usize, other: usize) -> Self {
        Self { index, ranks: [one.min(other), one.max(other)], kind: Self::TWO_OWNERS }
    }

    fn no_owner(index: i64, asker: usize) -> Self {
        Self { index, ranks: [asker; 2], kind: Self::NO_OWNER }
    }

    pub fn error(self) -> Option<Error> {
        let Self { index, ranks: [one, other], kind } = self;
        let text = match kind {
            Self::TWO_OWNERS if one == other => format!("rank {one} owns index {index} twice"),
            Self::TWO_OWNERS => format!("ranks {one} and {other} both own index {index}"),
            Self::NO_OWNER => format!("rank {one} needs index {index}, which no rank owns"),
            _ => return None,
        };
        Some(error!(Argument, "there can be no halo plan: {text}"))
    }
}

/// The owned runs that have this rank as their home, ascending, each with its owner.
pub struct Directory(Vec<(Run, usize)>);

impl Directory {
    pub fn new(owned: ByRank<Run>) -> Result<Self, Fault> {
        let mut entries = Vec::with_capacity(owned.values().map(Vec::len).sum());
        for (owner, runs) in owned {
            entries.extend(runs.into_iter().map(|run| (run, owner)));
        }
        entries.sort_unstable_by_key(|&(run, owner)| (run.first, owner));
        for (&(lower, one), &(upper, other)) in entries.iter().zip(entries.iter().skip(1)) {
            if upper.first <= lower.last {
                return Err(Fault::two_owners(upper.first, one, other));
            }
        }
        Ok(Self(entries))
    }

    pub fn answer(&self, asker: usize, ghosts: &[Run]) -> Result<Vec<Answer>, Fault> {
        let mut answers = Vec::with_capacity(ghosts.len());
        for ghost in ghosts {
            let from = self.0.partition_point(|(owned, _)| owned.last < ghost.first);
            let (mut entries, mut index) = (self.0[from..].iter(), ghost.first);
            loop {
                let entry = entries.next().filter(|(owned, _)| owned.first <= index);
                let &(owned, owner) = entry.ok_or(Fault::no_owner(index, asker))?;
                let last = owned.last.min(ghost.last);
                answers.push(Answer {
                    owner,
                    ghost_position: ghost.position_of(index),
                    owned_position: owned.position_of(index),
                    len: last.abs_diff(index) as usize + 1,
                });
                if last == ghost.last {
                    break;
                }
                index = last + 1;
            }
        }
        Ok(answers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The most indices that one of 128 ranks is home to, when each rank owns 100.
    fn heaviest_home(index_of: impl Fn(i64, i64) -> i64) -> usize {
        let (homes, mut loads) = (Homes::new(12_800, 128), [0; 128]);
        (0..12_800).for_each(|i| loads[homes.of(index_of(i / 100, i % 100))] += 1);
        loads.into_iter().max().unwrap()
    }

    #[test]
    fn homes_share_the_load_whatever_the_numbering() {
        assert_eq!(heaviest_home(|rank, i| rank * 100 + i), 100);
        assert!(heaviest_home(|rank, i| (rank << 32) + i) <= 600);
        assert!(heaviest_home(|rank, i| rank * 12_800 + i) <= 600);
        assert!(heaviest_home(|rank, i| (i * 128 + rank) << 20) <= 200);
    }

    #[test]
    fn a_block_of_indices_is_one_run_for_each_home() {
        let runs = Homes::new(1000, 4).runs(&Vec::from_iter(200..300));
        let wanted = [
            (0, vec![Run { first: 200, last: 249, position: 0 }]),
            (1, vec![Run { first: 250, last: 299, position: 50 }]),
        ];
        assert_eq!(runs, ByRank::from(wanted));
    }

    #[test]
    fn a_gap_inside_a_ghost_run_is_found() {
        let run = |first, last| Run { first, last, position: 0 };
        let owned = ByRank::from([(0, vec![run(0, 4)]), (1, vec![run(5, 6), run(8, 9)])]);
        let directory = Directory::new(owned).unwrap();
        assert_eq!(directory.answer(2, &[run(3, 6)]).unwrap().len(), 2);
        assert_eq!(directory.answer(2, &[run(3, 9)]), Err(Fault::no_owner(7, 2)));
    }
}
