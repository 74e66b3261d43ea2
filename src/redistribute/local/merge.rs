//! Merges two sorted runs. Whatever the comparison answers, each record is written once.

use std::hint::select_unpredictable;

use crate::memory::records::{Record, Records, Slots, bisect};

/// Two runs, and the slots that they fill together.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub first: Records<'a>,
    pub second: Records<'a>,
    pub out: Slots<'a>,
}

/// How many records of each run a merge has taken.
type Taken = (usize, usize);

impl Pair<'_> {
    /// The merge that fills the first `count` slots, and the merge that fills the rest.
    #[inline(always)]
    pub fn split_at(self, count: usize, less: impl Fn(Record, Record) -> bool) -> (Self, Self) {
        let possible = count.saturating_sub(self.second.len())..count.min(self.first.len());
        let from_first = bisect(possible, |index| {
            !less(self.second.at(count - index - 1), self.first.at(index))
        });
        let first = self.first.split_at(from_first);
        let second = self.second.split_at(count - from_first);
        let out = self.out.split_at(count);
        (
            Self { first: first.0, second: second.0, out: out.0 },
            Self { first: first.1, second: second.1, out: out.1 },
        )
    }

    #[inline(always)]
    pub fn merge(self, less: impl Fn(Record, Record) -> bool + Copy) {
        if self.is_in_order(less) {
            return self.append_rest((0, 0));
        }
        // Each step waits for the one before, so two halves in lockstep take the time of one.
        let (front, back) = self.split_at(self.out.len() / 2, less);
        let (mut in_front, mut in_back) = ((0, 0), (0, 0));
        while front.is_open(in_front) && back.is_open(in_back) {
            in_front = front.step(in_front, less);
            in_back = back.step(in_back, less);
        }
        for (half, mut taken) in [(front, in_front), (back, in_back)] {
            while half.is_open(taken) {
                taken = half.step(taken, less);
            }
            half.append_rest(taken);
        }
    }

    fn is_in_order(self, less: impl Fn(Record, Record) -> bool) -> bool {
        !self.is_open((0, 0)) || !less(self.second.at(0), self.first.at(self.first.len() - 1))
    }

    #[inline(always)]
    fn is_open(self, (first, second): Taken) -> bool {
        first < self.first.len() && second < self.second.len()
    }

    #[inline(always)]
    fn step(self, (first, second): Taken, less: impl Fn(Record, Record) -> bool) -> Taken {
        let (left, right) = (self.first.at(first), self.second.at(second));
        let take_second = less(right, left);
        self.out.put(first + second, left.or_if(take_second, right));
        select_unpredictable(take_second, (first, second + 1), (first + 1, second))
    }

    fn append_rest(self, (first, second): Taken) {
        let (first, second) = (self.first.split_at(first).1, self.second.split_at(second).1);
        let (before, last) = self.out.split_at(self.out.len() - second.len());
        before.split_at(before.len() - first.len()).1.copy_from(first);
        last.copy_from(second);
    }
}
