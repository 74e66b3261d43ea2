//! Merges many sorted runs in pairs, back and forth between two buffers.

use std::mem::swap;

use super::{Order, Threads};
use crate::error::Result;
use crate::memory::records::{Buffer, Records, Slots};
use crate::redistribute::shares::Shares;

pub struct Runs {
    held: Buffer,
    spare: Buffer,
    bounds: Shares,
}

impl Runs {
    /// `bounds` cuts `held` into sorted runs. `spare` is as large.
    pub(in crate::redistribute) fn new(held: Buffer, spare: Buffer, bounds: &Shares) -> Self {
        Self { held, spare, bounds: Shares::of_counts(bounds.counts().filter(|&count| count > 0)) }
    }

    pub fn merge_into(mut self, threads: &Threads, order: &dyn Order, out: Slots) {
        while self.bounds.parts() > 2 {
            self.halve(threads, order);
        }
        let (first, second) = self.pair(0);
        threads.merge(order, first, second, out);
    }

    fn merge(mut self, threads: &Threads, order: &dyn Order) -> Buffer {
        while self.bounds.parts() > 1 {
            self.halve(threads, order);
        }
        self.held
    }

    fn halve(&mut self, threads: &Threads, order: &dyn Order) {
        let pairs = (0..self.bounds.parts().div_ceil(2)).map(|number| self.pair(number));
        let merged = Shares::of_counts(pairs.clone().map(|(left, right)| left.len() + right.len()));
        for ((first, second), range) in pairs.zip(merged.ranges()) {
            threads.merge(order, first, second, self.spare.slots().slice(range));
        }
        self.bounds = merged;
        swap(&mut self.held, &mut self.spare);
    }

    /// Runs past the last are empty.
    fn pair(&self, number: usize) -> (Records<'_>, Records<'_>) {
        let start = |run: usize| self.bounds.start(run.min(self.bounds.parts()));
        let run = |run| self.held.records().slice(start(run)..start(run + 1));
        (run(2 * number), run(2 * number + 1))
    }
}

/// Sorts `input`, or without it what `spare` holds. Each thread sorts a part; then all merge.
pub fn sort_with_threads(
    threads: &Threads,
    order: &dyn Order,
    input: Option<Records>,
    spare: Buffer,
) -> Result<Buffer> {
    let input = input.unwrap_or(spare.records());
    let sorted = Buffer::new(input.len(), input.size())?;
    let parts = threads.split(input.len());
    let (out, room) = (sorted.slots(), spare.slots());
    threads.for_each(&parts, |_, range| {
        order.sort(input.slice(range.clone()), out.slice(range.clone()), room.slice(range));
    });
    Ok(Runs::new(sorted, spare, &parts).merge(threads, order))
}
