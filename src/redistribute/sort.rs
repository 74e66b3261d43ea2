//! Distributed sorts. Each record crosses between ranks at most once.
//!
//! Ranks sort their own records, find the cuts, exchange and merge. But if that would leave one
//! rank with much more than its part of the caller's comparisons, they cut first and sort last.

use super::local::{Compare, Runs, sort_into, sort_with_threads};
use super::partition::cut_at_splitters;
use super::route::Route;
use super::select::Selection;
use super::shares::Shares;
use super::{Group, Order, Output};
use crate::error::Result;
use crate::memory::records::{Buffer, Records, Slots};

/// Below this many records a rank, the extra rounds of cutting first cost more than they save.
const LEAST_TO_CUT_FIRST: usize = 4096;

/// Outputs this rank's even part of all records in order.
pub fn records(group: &Group, input: Records, order: &dyn Order, output: Output) -> Result<()> {
    let (held, unsorted) = survey(group, input, order)?;
    if group.size() == 1 && unsorted.total() > 0 {
        let spare = Buffer::new(input.len(), input.size())?;
        sort_into(&group.threads, order, input, output(input.len())?, spare.slots());
        return Ok(());
    }
    let items = Items::Input(input);
    Sort { group, order, output, held, unsorted }.evenly(items)
}

/// Outputs the old global position of each key in this rank's part of the sorted keys. The parts
/// are even, or start at each rank's `splitter`.
pub fn index(
    group: &Group,
    keys: Records,
    order: &dyn Order,
    splitter: Option<Records>,
    output: Output,
) -> Result<()> {
    let (held, unsorted) = survey(group, keys, order)?;
    let first = held.start(group.rank());
    let tagged = group.agree(Buffer::new(keys.len(), order.tagged_size()))?;
    let slots = tagged.slots();
    group.threads.for_each(&group.threads.split(keys.len()), |_, range| {
        order.tag(keys.slice(range.clone()), first + range.start, slots.slice(range));
    });

    // The output's slots take only the tail of each record, which is its position.
    let sort = Sort { group, order: order.of_tagged(), output, held, unsorted };
    let Some(splitter) = splitter else {
        return sort.evenly(Items::Owned(tagged));
    };
    let sorted = sort.locally(Items::Owned(tagged))?;
    let tagged_splitter = Buffer::new(1, order.tagged_size())?;
    order.tag_splitter(splitter, tagged_splitter.slots());
    let splitters = group.all_gather_records(tagged_splitter.records())?;
    let sends = cut_at_splitters(sorted.records(), sort.order, splitters.records());
    sort.exchange_and_merge(sorted, sends)
}

/// How many records each rank holds, and how many it has to sort.
fn survey(group: &Group, input: Records, order: &dyn Order) -> Result<(Shares, Shares)> {
    let to_sort = if order.is_sorted(input) { 0 } else { input.len() };
    let [held, unsorted] = group.shares([input.len(), to_sort])?;
    group.expect(held.total(), input.size())?;
    Ok((held, unsorted))
}

enum Items<'a> {
    Input(Records<'a>),
    Owned(Buffer),
}

impl Items<'_> {
    fn records(&self) -> Records<'_> {
        match self {
            Self::Input(records) => *records,
            Self::Owned(buffer) => buffer.records(),
        }
    }

    fn same_room(&self) -> Result<Buffer> {
        Buffer::new(self.records().len(), self.records().size())
    }
}

struct Sort<'a, 'out> {
    group: &'a Group<'a>,
    order: &'a dyn Order,
    output: Output<'a, 'out>,
    held: Shares,
    unsorted: Shares,
}

impl<'out> Sort<'_, 'out> {
    fn evenly(&self, items: Items) -> Result<()> {
        let part = self.held.total() / self.group.size();
        let lopsided = self.unsorted.counts().any(|count| count > part + part / 8);
        match self.order.comparison() {
            Some(compare) if lopsided && part >= LEAST_TO_CUT_FIRST => {
                self.cut_first(compare, items)
            }
            _ => {
                let sorted = self.locally(items)?;
                let sends = self.selection().cut_sorted(sorted.records())?;
                self.exchange_and_merge(sorted, sends)
            }
        }
    }

    fn selection(&self) -> Selection<'_> {
        Selection::new(self.group, self.order, &self.held)
    }

    fn locally<'a>(&self, items: Items<'a>) -> Result<Items<'a>> {
        let sort = |input, spare| sort_with_threads(&self.group.threads, self.order, input, spare);
        self.group.agree(match items {
            _ if self.unsorted.count(self.group.rank()) == 0 => Ok(items),
            Items::Input(input) => {
                items.same_room().and_then(|spare| sort(Some(input), spare)).map(Items::Owned)
            }
            Items::Owned(buffer) => sort(None, buffer).map(Items::Owned),
        })
    }

    /// The route, an inbox, and the output.
    fn prepare(&self, sends: Shares, size: usize) -> Result<(Route, Buffer, Slots<'out>)> {
        let route = Route::announce(self.group, sends)?;
        let count = route.receives.total();
        let room = Buffer::new(count, size).and_then(|inbox| Ok((inbox, (self.output)(count)?)));
        let (inbox, out) = self.group.agree(room)?;
        Ok((route, inbox, out))
    }

    fn exchange_and_merge(&self, sorted: Items, sends: Shares) -> Result<()> {
        let Self { group, order, .. } = *self;
        let (route, inbox, out) = self.prepare(sends, sorted.records().size())?;
        if route.receives.counts().filter(|&count| count > 0).count() > 2 {
            route.carry(group, sorted.records(), inbox.slots())?;
            drop(sorted);
            let merged = Buffer::new(out.len(), inbox.records().size()).map(|spare| {
                Runs::new(inbox.slots(), spare.slots(), &route.receives).merge_into(
                    &group.threads,
                    order,
                    out,
                );
            });
            return group.agree(merged);
        }
        // One merge does it, and can read the rank's own run where it lies.
        route.carry_others(group, sorted.records(), inbox.slots())?;
        let run = |sender| match sender == group.rank() {
            true => sorted.records().slice(route.sends.range(sender)),
            false => inbox.records().slice(route.receives.range(sender)),
        };
        let mut runs = (0..group.size()).map(run).filter(|run| !run.is_empty());
        let mut next = || runs.next().unwrap_or(inbox.records().slice(0..0));
        group.threads.merge(order, next(), next(), out);
        // With more than two ranks, others may have had more to merge, and no memory for it.
        if group.size() > 2 { group.agree(Ok(())) } else { Ok(()) }
    }

    fn cut_first(&self, compare: &dyn Compare, items: Items) -> Result<()> {
        let Self { group, order, .. } = *self;
        let spare = group.agree(items.same_room())?;
        let outbox = group.agree(match items {
            Items::Owned(buffer) => Ok(buffer),
            Items::Input(input) => {
                items.same_room().inspect(|copy| group.threads.copy(input, copy.slots()))
            }
        })?;
        let sends = self.selection().cut_unsorted(compare, outbox.slots(), spare.slots())?;
        drop(spare);
        let (route, inbox, out) = self.prepare(sends, outbox.records().size())?;
        route.carry(group, outbox.records(), inbox.slots())?;
        drop(outbox);
        if out.size() == inbox.records().size() {
            sort_into(&group.threads, order, inbox.records(), out, inbox.slots());
            return Ok(());
        }
        let sorted = sort_with_threads(&group.threads, order, None, inbox);
        group.agree(sorted.map(|sorted| group.threads.copy(sorted.records(), out)))
    }
}
