//! The work that a rank does alone: sorting and merging, on the threads that the caller lends.

mod compared;
mod dice;
mod merge;
mod numeric;
mod quicksort;
mod radix;
mod runs;
mod threads;

pub use compared::{Compare, order_by};
pub use dice::Dice;
pub use numeric::numeric_order;
pub use quicksort::Ties;
pub use runs::{Runs, sort_into, sort_with_threads};
pub use threads::{Lender, Threads};

use crate::memory::records::{Record, Records, Slots};

/// An order of records, with the fastest ways to sort and merge by it.
///
/// The key is at the start of a record, so a record with a tail compares like one without. If the
/// order contradicts itself, each method still ends and keeps every record.
pub trait Order: Sync {
    fn less(&self, left: Record, right: Record) -> bool;

    /// Whether `record` belongs to a rank before the one that `splitter` starts.
    fn below(&self, record: Record, splitter: Record) -> bool {
        self.less(record, splitter)
    }

    /// How many of the `sorted` records come before `key`.
    fn count_before(&self, sorted: Records, key: Record, ties: Ties) -> usize {
        match ties {
            Ties::Back => sorted.partition_point(|record| self.less(record, key)),
            Ties::Front => sorted.partition_point(|record| !self.less(key, record)),
        }
    }

    /// The caller's comparison, unless the order is built in.
    fn comparison(&self) -> Option<&dyn Compare> {
        None
    }

    /// The alignment that `less` needs.
    fn alignment(&self) -> usize;

    fn is_sorted(&self, records: Records) -> bool;

    /// Sorts `input` into `out`. All three have one length, and `input` may be either other.
    fn sort(&self, input: Records, out: Slots, spare: Slots);

    /// Merges two sorted runs.
    fn merge(&self, first: Records, second: Records, out: Slots);

    /// The size of a tagged record: a key that ends with its position.
    fn tagged_size(&self) -> usize;

    /// Tags `keys` with the positions from `first` on.
    fn tag(&self, keys: Records, first: usize, out: Slots);

    /// Tags a splitter, such that `below` gives the same answers for tagged records.
    fn tag_splitter(&self, splitter: Records, out: Slots) {
        self.tag(splitter, 0, out);
    }

    /// The order of tagged records.
    fn of_tagged(&self) -> &dyn Order;
}
