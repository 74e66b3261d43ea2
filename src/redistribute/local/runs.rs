//! Merges many sorted runs in pairs, back and forth between two buffers.

use std::mem::swap;

use super::{Order, Threads};
use crate::error::Result;
use crate::memory::records::{Buffer, Records, Slots};
use crate::redistribute::shares::Shares;

pub struct Runs<'a> {
    held: Slots<'a>,
    spare: Slots<'a>,
    bounds: Shares,
}

impl<'a> Runs<'a> {
    /// `bounds` cuts `held` into sorted runs. `spare` is as large.
    pub(in crate::redistribute) fn new(held: Slots<'a>, spare: Slots<'a>, bounds: &Shares) -> Self {
        Self { held, spare, bounds: Shares::of_counts(bounds.counts().filter(|&count| count > 0)) }
    }

    pub fn merge_into(mut self, threads: &Threads, order: &dyn Order, out: Slots) {
        while self.bounds.parts() > 2 {
            self.halve(threads, order);
        }
        let (first, second) = self.pair(0);
        threads.merge(order, first, second, out);
    }

    fn halve(&mut self, threads: &Threads, order: &dyn Order) {
        let pairs = (0..self.bounds.parts().div_ceil(2)).map(|number| self.pair(number));
        let merged = Shares::of_counts(pairs.clone().map(|(left, right)| left.len() + right.len()));
        for ((first, second), range) in pairs.zip(merged.ranges()) {
            threads.merge(order, first, second, self.spare.slice(range));
        }
        self.bounds = merged;
        swap(&mut self.held, &mut self.spare);
    }

    /// Runs past the last are empty.
    fn pair(&self, number: usize) -> (Records<'a>, Records<'a>) {
        let start = |run: usize| self.bounds.start(run.min(self.bounds.parts()));
        let run = |run| *self.held.slice(start(run)..start(run + 1));
        (run(2 * number), run(2 * number + 1))
    }
}

/// Each thread sorts a part; then all merge. `input` may be `spare`.
pub fn sort_into(threads: &Threads, order: &dyn Order, input: Records, out: Slots, spare: Slots) {
    let parts = threads.split(input.len());
    // Each round of merging changes the buffer, and the last must end in `out`.
    let rounds = parts.parts().next_power_of_two().ilog2();
    let (first, other) = if rounds.is_multiple_of(2) { (out, spare) } else { (spare, out) };
    threads.for_each(&parts, |_, range| {
        order.sort(input.slice(range.clone()), first.slice(range.clone()), other.slice(range));
    });
    let mut runs = Runs::new(first, other, &parts);
    (0..rounds).for_each(|_| runs.halve(threads, order));
}

/// Sorts `input`, or without it what `spare` holds, into a new buffer.
pub fn sort_with_threads(
    threads: &Threads,
    order: &dyn Order,
    input: Option<Records>,
    spare: Buffer,
) -> Result<Buffer> {
    let input = input.unwrap_or(spare.records());
    let sorted = Buffer::new(input.len(), input.size())?;
    sort_into(threads, order, input, sorted.slots(), spare.slots());
    Ok(sorted)
}
