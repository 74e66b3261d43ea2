//! Runs loops on the caller's threads. Ferry starts none of its own.

use std::ops::Range;
use std::sync::OnceLock;

use super::merge::Pair;
use super::{Compare, Order, Ties, quicksort};
use crate::memory::records::{Records, Slots};
use crate::redistribute::shares::{Few, Shares};

/// With fewer records for a thread, waking it costs more than it saves.
const GRAIN: usize = 8192;

/// A parallel loop that the caller lends.
pub trait Lender {
    fn threads(&self) -> usize;

    /// Calls `task` once with each number below `tasks`, and returns when all calls have.
    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync));
}

/// The lent threads, or just the calling one.
pub struct Threads<'a>(pub Option<&'a dyn Lender>);

impl Threads<'_> {
    /// How many threads are worth using for `records` records.
    pub(in crate::redistribute) fn parts_for(&self, records: usize) -> usize {
        (records / GRAIN).min(self.0.map_or(1, Lender::threads)).max(1)
    }

    pub(in crate::redistribute) fn split(&self, records: usize) -> Shares {
        Shares::even(records, self.parts_for(records))
    }

    /// Calls `work(part, range)` for all parts at once.
    pub(in crate::redistribute) fn for_each(
        &self,
        parts: &Shares,
        work: impl Fn(usize, Range<usize>) + Sync,
    ) {
        self.run(parts.parts(), &|part| work(part, parts.range(part)));
    }

    pub(in crate::redistribute) fn map<T: Send + Sync>(
        &self,
        parts: &Shares,
        work: impl Fn(usize, Range<usize>) -> T + Sync,
    ) -> Few<T> {
        if parts.parts() == 1 {
            return Few::from_iter([work(0, parts.range(0))]);
        }
        let results: Vec<OnceLock<T>> = parts.ranges().map(|_| OnceLock::new()).collect();
        self.for_each(parts, |part, range| {
            results[part].get_or_init(|| work(part, range));
        });
        let finished = results.into_iter().map(OnceLock::into_inner);
        finished.map(|result| result.expect("the lent loop skipped a task")).collect()
    }

    /// Copying a record is far less work than sorting one.
    pub(in crate::redistribute) fn parts_to_copy(&self, records: Records) -> usize {
        self.parts_for(records.len() * records.size() / 64)
    }

    pub(in crate::redistribute) fn copy(&self, from: Records, to: Slots) {
        let parts = Shares::even(from.len(), self.parts_to_copy(from));
        self.for_each(&parts, |_, range| to.slice(range.clone()).copy_from(from.slice(range)));
    }

    /// For each number below `count`, copies the record that `pair` names to the slot it names.
    pub(in crate::redistribute) fn copy_each(
        &self,
        from: Records,
        to: Slots,
        count: usize,
        pair: impl Fn(usize) -> (usize, usize) + Copy + Sync,
    ) {
        self.for_each(&self.split(count), |_, numbers| to.copy_each(from, numbers, pair));
    }

    pub(in crate::redistribute) fn merge(
        &self,
        order: &dyn Order,
        first: Records,
        second: Records,
        out: Slots,
    ) {
        if self.parts_for(out.len()) == 1 {
            return order.merge(first, second, out);
        }
        let mut rest = Pair { first, second, out };
        let mut pieces = Few::new();
        for count in self.split(out.len()).counts() {
            let piece;
            (piece, rest) = rest.split_at(count, |left, right| order.less(left, right));
            pieces.push(piece);
        }
        self.run(pieces.len(), &|piece| {
            let Pair { first, second, out } = pieces[piece];
            order.merge(first, second, out);
        });
    }

    /// Moves the records below the one `pivot` to the front, and returns their number.
    pub(in crate::redistribute) fn partition(
        &self,
        compare: &dyn Compare,
        records: Slots,
        pivot: Records,
        ties: Ties,
        spare: Slots,
    ) -> usize {
        let parts = self.split(records.len());
        let lows = self.map(&parts, |_, range| {
            let (from, to) = (*records.slice(range.clone()), spare.slice(range));
            quicksort::partition(compare, [from], pivot, ties, to).start
        });
        let highs = parts.counts().zip(&lows).map(|(count, low)| count - low);
        let places = Shares::of_counts(lows.iter().copied().chain(highs));
        self.for_each(&parts, |part, range| {
            let (low, high) = spare.slice(range).split_at(lows[part]);
            records.slice(places.range(part)).copy_from(*low);
            records.slice(places.range(lows.len() + part)).copy_from(*high);
        });
        places.start(lows.len())
    }

    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        match self.0 {
            Some(lender) if tasks > 1 => lender.run(tasks, task),
            _ => (0..tasks).for_each(task),
        }
    }
}
