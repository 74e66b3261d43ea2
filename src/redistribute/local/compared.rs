//! An order that the caller defines by a comparison.

use super::merge::Pair;
use super::{Order, quicksort};
use crate::memory::records::{Record, Records, Slots};

/// The caller's comparison. It may contradict itself, and it may unwind.
pub trait Compare: Sync {
    fn less(&self, left: Record, right: Record) -> bool;

    /// Sets `results[i]` to whether `left[i] < right[i]`. A side with one record stands for as many
    /// copies of it.
    fn less_each(&self, left: Records, right: Records, results: &mut [bool]);

    fn alignment(&self) -> usize;
}

/// The order of records of `size` bytes by `compare`.
pub fn order_by(compare: impl Compare, size: usize) -> impl Order {
    Compared { compare, size }
}

struct Compared<C> {
    compare: C,
    size: usize,
}

impl<C: Compare> Order for Compared<C> {
    fn less(&self, left: Record, right: Record) -> bool {
        self.compare.less(left, right)
    }

    fn comparison(&self) -> Option<&dyn Compare> {
        Some(&self.compare)
    }

    fn alignment(&self) -> usize {
        self.compare.alignment()
    }

    fn is_sorted(&self, records: Records) -> bool {
        let mut descents = [false; 64];
        (1..records.len()).step_by(descents.len()).all(|start| {
            let end = records.len().min(start + descents.len());
            let descents = &mut descents[..end - start];
            let (later, earlier) = (records.slice(start..end), records.slice(start - 1..end - 1));
            self.compare.less_each(later, earlier, descents);
            !descents.contains(&true)
        })
    }

    fn sort(&self, input: Records, out: Slots, spare: Slots) {
        quicksort::sort(&self.compare, input, out, spare);
    }

    fn merge(&self, first: Records, second: Records, out: Slots) {
        Pair { first, second, out }.merge(|left, right| self.compare.less(left, right));
    }

    fn tagged_size(&self) -> usize {
        (self.size + size_of::<i64>()).next_multiple_of(self.alignment())
    }

    fn tag(&self, keys: Records, first: usize, out: Slots) {
        (0..keys.len()).for_each(|index| out.put_with_tail(index, keys.at(index), first + index));
    }

    fn of_tagged(&self) -> &dyn Order {
        self
    }
}
