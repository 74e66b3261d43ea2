//! Selection in unsorted records, so that a rank with more than its part need not sort them all.
//!
//! A round splits each window at a pivot that all ranks share, as in quickselect. About log2(p)
//! rounds give each border a window of its own, and a few more make it small enough to sort.

use std::mem::replace;
use std::ops::Range;

use super::{Border, Label, Selection};
use crate::error::Result;
use crate::memory::records::{Buffer, Record, Records, Slots};
use crate::redistribute::local::{Compare, Ties};
use crate::redistribute::shares::Shares;

/// The samples of a round, over all windows; but each window gets `LEAST_SAMPLES`.
const SAMPLES: usize = 1024;
const LEAST_SAMPLES: usize = 32;
/// A window is sorted once it is this many times smaller than a rank's part.
const SMALL: usize = 32;
/// The most rounds beyond log2(p).
const EXTRA_ROUNDS: u32 = 8;

impl Selection<'_> {
    /// Collective: reorders `records` by the rank that they go to, and returns how they divide.
    pub fn cut_unsorted(
        mut self,
        compare: &dyn Compare,
        records: Slots,
        spare: Slots,
    ) -> Result<Shares> {
        let small = self.even.count(0) / SMALL;
        let mut before = usize::MAX;
        for _ in 0..self.group.size().ilog2() + EXTRA_ROUNDS {
            let large = self.windows_over(small);
            let left =
                large.iter().map(|all| all.len() * self.borders[all.start].global.len()).sum();
            // Equal keys may keep windows from shrinking. Those are sorted as they are.
            if left == 0 || left == replace(&mut before, left) {
                break;
            }
            self.split_windows(&large, compare, records, spare)?;
        }
        for borders in self.windows_over(0) {
            let window = self.borders[borders.start].window.clone();
            let (window, spare) = (records.slice(window.clone()), spare.slice(window));
            self.order.sort(*window, window, spare);
        }
        self.cut_sorted(*records)
    }

    /// For each window of more than `len` records in all, the open borders that share it.
    fn windows_over(&self, len: usize) -> Vec<Range<usize>> {
        let mut windows: Vec<Range<usize>> = Vec::new();
        for (number, border) in self.borders.iter().enumerate() {
            if border.cut().is_some() || border.global.len() <= len {
                continue;
            }
            match windows.last_mut() {
                Some(last) if self.borders[last.start].global == border.global => {
                    last.end = number + 1;
                }
                _ => windows.push(number..number + 1),
            }
        }
        windows
    }

    fn split_windows(
        &mut self,
        windows: &[Range<usize>],
        compare: &dyn Compare,
        records: Slots,
        spare: Slots,
    ) -> Result<()> {
        let middles: Vec<usize> = windows.iter().map(|all| all.start.midpoint(all.end)).collect();
        let count = (SAMPLES / windows.len()).max(LEAST_SAMPLES);
        let samples = self.sample(*records, &middles, count)?;
        let border_of = |sample: &Record| sample.tail::<Label>()[0];
        let mut samples: Vec<Record> = samples.records().iter().collect();
        samples.sort_by_key(border_of);

        let mut local: Vec<usize> = middles.iter().map(|&m| self.borders[m].window.start).collect();
        for samples in samples.chunk_by(|left, right| border_of(left) == border_of(right)) {
            let middle = border_of(&samples[0]);
            let border = &self.borders[middle];
            let sorted = self.sort_samples(samples)?;
            let pivot = aim(border, sorted.records());
            let [_, position]: Label = pivot.at(0).tail();
            let ties = if position < self.own.end { Ties::Back } else { Ties::Front };
            let window = || border.window.clone();
            let (records, spare) = (records.slice(window()), spare.slice(window()));
            local[middles.partition_point(|&other| other < middle)] +=
                self.group.threads.partition(compare, records, pivot, ties, spare);
        }
        let global = self.group.sum(&local)?;
        for ((borders, local), global) in windows.iter().zip(local).zip(global) {
            self.borders[borders.clone()].iter_mut().for_each(|each| each.narrow(local, global));
        }
        Ok(())
    }

    fn sort_samples(&self, samples: &[Record]) -> Result<Buffer> {
        let buffer = || Buffer::new(samples.len(), samples[0].size());
        let (sorted, spare) = (buffer()?, buffer()?);
        samples.iter().enumerate().for_each(|(slot, &sample)| spare.slots().put(slot, sample));
        self.order.sort(spare.records(), sorted.slots(), spare.slots());
        Ok(sorted)
    }
}

/// The sample just past the border as seen from the nearer end of its window, so that the border
/// is likely to fall in the smaller piece.
fn aim<'a>(border: &Border, samples: Records<'a>) -> Records<'a> {
    let count = samples.len();
    let before = (border.target - border.global.start) as u128;
    let estimate = (before * count as u128 / border.global.len() as u128) as usize;
    let margin = count.isqrt() / 2 + 1;
    let index = (count / 2).clamp(estimate.saturating_sub(margin), estimate + margin);
    samples.slice(index..index + 1)
}
