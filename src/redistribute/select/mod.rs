//! Finds where to cut every rank's records so that the ranks get exactly even, ordered parts.
//!
//! For each border between two parts, every rank keeps a window of its records that holds the cut.
//! Rounds of sampling shrink the windows. A rank never holds more than O(p) samples.

mod sorted;
mod unsorted;

use std::ops::Range;

use super::local::Dice;
use super::shares::{Few, Shares};
use super::{Group, Order};
use crate::error::Result;
use crate::memory::records::{Buffer, Records};

/// What follows a sampled record: its border, and its position among all ranks' records.
type Label = [usize; 2];

struct Border {
    /// The global number of records before the border.
    target: usize,
    window: Range<usize>,
    /// The sum of all ranks' windows.
    global: Range<usize>,
}

impl Border {
    fn cut(&self) -> Option<usize> {
        (self.global.start == self.target).then_some(self.window.start)
    }

    /// Learns that `local` records here and `global` in all come before the rest.
    fn narrow(&mut self, local: usize, global: usize) {
        let local = local.clamp(self.window.start, self.window.end);
        if (self.global.start..=self.target).contains(&global) {
            (self.window.start, self.global.start) = (local, global);
        } else if (self.target..self.global.end).contains(&global) {
            (self.window.end, self.global.end) = (local, global);
        }
    }
}

pub struct Selection<'a> {
    group: &'a Group<'a>,
    order: &'a dyn Order,
    /// The global positions of this rank's records.
    own: Range<usize>,
    even: Shares,
    borders: Few<Border>,
    dice: Dice,
}

impl<'a> Selection<'a> {
    /// `held` gives every rank's count of records.
    pub fn new(group: &'a Group<'a>, order: &'a dyn Order, held: &Shares) -> Self {
        let (own, even) = (held.range(group.rank()), Shares::even(held.total(), group.size()));
        let open = |&target| Border { target, window: 0..own.len(), global: 0..held.total() };
        let borders = even.cuts().iter().map(open).collect();
        Self { group, order, own, even, borders, dice: Dice::new(group.rank()) }
    }

    /// Collective: about `count` labelled records from the windows of each of these borders.
    fn sample(&mut self, records: Records, borders: &[usize], count: usize) -> Result<Buffer> {
        let mut drawn = Vec::with_capacity(count);
        for &border in borders {
            let Border { window, global, .. } = &self.borders[border];
            let step = global.len().div_ceil(count);
            let indices = (window.start + self.dice.below(step)..window.end).step_by(step);
            drawn.extend(indices.take(count).map(|index| (border, index)));
        }
        let size = records.size() + size_of::<Label>();
        let samples = Buffer::new(drawn.len(), size.next_multiple_of(self.order.alignment()))?;
        for (slot, (border, index)) in drawn.into_iter().enumerate() {
            let label: Label = [border, self.own.start + index];
            samples.slots().put_with_tail(slot, records.at(index), label);
        }
        self.group.all_gather_records(samples.records())
    }
}
