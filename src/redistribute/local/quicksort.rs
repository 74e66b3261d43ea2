//! Quicksort that asks for comparisons in batches and moves records without branching.
//!
//! The standard library's sorts need the record size at compile time, pay for a call with each
//! comparison, and may panic on a bad order. Here every pass copies each record exactly once from
//! one buffer to the other, so no answer can lose a record, and a depth limit bounds the time.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::Compare;
use super::dice::Dice;
use super::merge::Pair;
use crate::memory::records::{Records, Slots};

/// Up to here, comparing all pairs beats partitioning.
const MOST_FOR_RANKING: usize = 6;
const BATCH: usize = 128;

/// Sorts `input` into `out`. All three have one length, and `input` may be either of the others.
pub fn sort(compare: &impl Compare, input: Records, out: Slots, spare: Slots) {
    let mut sorter = Sorter { compare, dice: Dice::new(input.len()) };
    sorter.sort(input, out, spare, 2 * input.len().max(1).ilog2() + 4);
}

/// Which side of a pivot the keys that equal it go to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ties {
    Front,
    Back,
}

/// Deals the records below the one `pivot` to the front of `to` and the others to its back.
/// Returns the slots between them, by number.
pub fn partition<'a, C: Compare + ?Sized>(
    compare: &C,
    from: impl IntoIterator<Item = Records<'a>>,
    pivot: Records,
    ties: Ties,
    to: Slots,
) -> Range<usize> {
    let mut free = 0..to.len();
    let mut answers = [false; BATCH];
    let flipped = ties == Ties::Front;
    for mut rest in from {
        while !rest.is_empty() {
            let batch;
            (batch, rest) = rest.split_at(rest.len().min(BATCH));
            let answers = &mut answers[..batch.len()];
            let (left, right) = if flipped { (pivot, batch) } else { (batch, pivot) };
            compare.less_each(left, right, answers);
            free = to.deal_to_ends(free, batch, answers, !flipped);
        }
    }
    free
}

struct Sorter<'a, C> {
    compare: &'a C,
    dice: Dice,
}

impl<C: Compare> Sorter<'_, C> {
    fn sort(&mut self, input: Records, out: Slots, spare: Slots, depth: u32) {
        let len = input.len();
        let other = if input.as_ptr() == out.as_ptr() { spare } else { out };
        if len <= MOST_FOR_RANKING {
            self.rank(input, other);
            return out.copy_from(*other);
        }
        if depth == 0 {
            return self.merge_sort(input, out, spare);
        }

        let (before, rest) = input.split_at(self.pivot(input, 0, len));
        let (pivot, after) = rest.split_at(1);
        let mut done = partition(self.compare, [before, after], pivot, Ties::Back, other);
        let mut place = done.start;
        if done.start == 0 && len > 2 * MOST_FOR_RANKING {
            // The pivot is a least key. Setting its equals aside keeps repeated keys cheap.
            place = partition(self.compare, [before, after], pivot, Ties::Front, other).start;
            done.end = place + 1;
        }
        other.put(place, pivot.at(0));
        out.slice(done.clone()).copy_from(*other.slice(done.clone()));
        for side in [0..done.start, done.end..len] {
            let (out, spare) = (out.slice(side.clone()), spare.slice(side.clone()));
            self.sort(*other.slice(side), out, spare, depth - 1);
        }
    }

    /// A median of three, each of them such a median again if the range is long.
    fn pivot(&mut self, records: Records, start: usize, len: usize) -> usize {
        let third = len / 3;
        let [a, b, c] = [start, start + third, start + 2 * third].map(|start| {
            if len < 96 {
                start + self.dice.below(third)
            } else {
                let part = third / 2;
                let start = start + self.dice.below(third - part);
                self.pivot(records, start, part)
            }
        });
        let less = |left, right| self.compare.less(records.at(left), records.at(right));
        let (a_b, a_c, b_c) = (less(a, b), less(a, c), less(b, c));
        select_unpredictable(a_b == a_c, select_unpredictable(a_b == b_c, b, c), a)
    }

    /// Sorts a few records by counting how many come before each.
    fn rank(&self, from: Records, to: Slots) {
        let len = from.len();
        let mut places = [0; MOST_FOR_RANKING];
        let mut descents = [false; MOST_FOR_RANKING];
        for gap in 1..len {
            let descents = &mut descents[..len - gap];
            self.compare.less_each(from.slice(gap..len), from.slice(0..len - gap), descents);
            for (earlier, &descent) in descents.iter().enumerate() {
                places[earlier] += usize::from(descent);
                places[earlier + gap] += usize::from(!descent);
            }
        }
        let taken = places[..len].iter().fold(0_u32, |taken, place| taken | 1 << place);
        if taken != (1 << len) - 1 {
            // The answers form a cycle.
            return to.copy_from(from);
        }
        (0..len).for_each(|index| to.put(places[index], from.at(index)));
    }

    fn merge_sort(&mut self, input: Records, out: Slots, spare: Slots) {
        let middle = input.len() / 2;
        for half in [0..middle, middle..input.len()] {
            self.sort(input.slice(half.clone()), spare.slice(half.clone()), out.slice(half), 0);
        }
        let (first, second) = (*spare).split_at(middle);
        Pair { first, second, out }.merge(|left, right| self.compare.less(left, right));
    }
}
