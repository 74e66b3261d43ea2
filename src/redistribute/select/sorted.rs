//! Selection in sorted windows. A round finds the global places of some samples by bisection, and
//! shrinks each window to the two nearest. That takes about log8(N) rounds for N records.

use super::{Border, Label, Selection};
use crate::error::Result;
use crate::memory::records::{Record, Records};
use crate::redistribute::local::Ties;
use crate::redistribute::shares::{Few, Shares};

/// The samples of a round, over all borders; but each border gets `LEAST_SAMPLES`.
const SAMPLES: usize = 48;
const LEAST_SAMPLES: usize = 16;
/// Sampling all of so few records costs less than one more round.
const MOST_TO_FINISH: usize = 3 * SAMPLES;

/// Nearly every round at least halves a window, so only a broken order gets this far.
const MOST_ROUNDS: usize = 256;

impl Selection<'_> {
    /// Collective: how this rank's `records` divide among the ranks.
    pub fn cut_sorted(mut self, records: Records) -> Result<Shares> {
        for _ in 0..MOST_ROUNDS {
            if let Some(cuts) = self.borders.iter().map(Border::cut).collect::<Option<Few<_>>>() {
                let sends = Shares::of_cuts(cuts, records.len());
                let built_in = self.order.comparison().is_none();
                if built_in || *self.group.sum(sends.cuts())? == *self.even.cuts() {
                    return Ok(sends);
                }
                break;
            }
            self.bisect_windows(records)?;
        }
        // The order contradicts itself, so no result is sorted. The parts can still be even.
        Ok(self.even.within(self.own))
    }

    fn bisect_windows(&mut self, records: Records) -> Result<()> {
        let is_open = |&border: &usize| self.borders[border].cut().is_none();
        let open: Few<usize> = (0..self.borders.len()).filter(is_open).collect();
        let left: usize = open.iter().map(|&border| self.borders[border].global.len()).sum();
        let count =
            if left <= MOST_TO_FINISH { left } else { (SAMPLES / open.len()).max(LEAST_SAMPLES) };
        let samples = self.sample(records, &open, count)?;
        let samples = samples.records().iter();
        let local: Vec<usize> = samples.clone().map(|sample| self.place(sample, records)).collect();
        let global = self.group.sum(&local)?;
        for ((sample, local), global) in samples.zip(local).zip(global) {
            let [border, position]: Label = sample.tail();
            // The records can be cut on either side of the sample.
            self.borders[border].narrow(local, global);
            let own_sample = self.own.contains(&position);
            self.borders[border].narrow(local + usize::from(own_sample), global + 1);
        }
        Ok(())
    }

    /// How many of this rank's records come before `sample`. Equal keys go by their positions.
    fn place(&self, sample: Record, records: Records) -> usize {
        let [border, position]: Label = sample.tail();
        let window = self.borders[border].window.clone();
        let (start, records) = (window.start, records.slice(window));
        if self.own.contains(&position) {
            position - self.own.start
        } else {
            let ties = if position < self.own.start { Ties::Back } else { Ties::Front };
            start + self.order.count_before(records, sample, ties)
        }
    }
}
