//! Permutes records by an index of global positions, without sorting.
//!
//! Each rank deals its index entries out by the rank that owns the position, and tells the owners.
//! Walking the index again with one cursor for each owner then gives every entry's place in the
//! exchanged blocks. Records that stay on their rank go straight from input to output.

use std::hint::select_unpredictable;

use super::partition::{keep, values_per_record};
use super::route::Route;
use super::shares::Shares;
use super::{Group, Output};
use crate::error::Result;
use crate::memory::records::{Buffer, Records, Slots};

const POSITION: usize = size_of::<i64>();

/// Output record `i` is the global input record `index[i]`.
pub fn forward(group: &Group, values: Records, index: Records, output: Output) -> Result<()> {
    let [held, entries] = group.shares([values.len(), index.len()])?;
    group.expect(held.total(), values.size())?;
    let Some(group_size) = values_per_record(held.total(), entries.total())? else {
        return keep(group, values, output);
    };
    let records = values.grouped(group_size);
    let plan = Plan::new(group, index, in_records(&held, group_size)?)?;
    let route = plan.route.clone().reversed();
    let room = plan.check(index).and_then(|()| {
        Ok((boxes(&route, records.size())?, apart_from(index, output(index.len() * group_size)?)?))
    });
    let ([outbox, inbox], out) = group.agree(room)?;
    let (outbox, inbox, out) = (outbox.slots(), inbox.slots(), out.grouped(group_size));

    plan.for_each_request(move |slot, offset| outbox.put(slot, records.at(offset)));
    route.carry_others(group, *outbox, inbox)?;
    let sources = [records, *inbox];
    plan.for_each_entry(index, move |entry, remote, place| {
        out.put(entry, sources[usize::from(remote)].at(place));
    });
    Ok(())
}

/// Global output record `index[i]` is the global input record `i`. This rank gets `wanted` records
/// if all ranks' wishes make up the total, in records or in any multiple; else an even part.
pub fn reverse(
    group: &Group,
    values: Records,
    index: Records,
    wanted: i64,
    output: Output,
) -> Result<()> {
    // A negative wish is too large to make up any total.
    let [held, entries, wishes] = group.shares([values.len(), index.len(), wanted as usize])?;
    group.expect(held.total(), values.size())?;
    let Some(group_size) = values_per_record(held.total(), entries.total())? else {
        return keep(group, values, output);
    };
    let records = values.grouped(group_size);
    let held = in_records(&held, group_size)?;
    let moved_index;
    let index = if held == entries {
        index
    } else {
        moved_index = group.agree(Buffer::new(records.len(), POSITION))?;
        Route::between(group, &entries, &held).carry(group, index, moved_index.slots())?;
        moved_index.records()
    };

    let owners = granted(&wishes, held.total());
    let count = owners.count(group.rank());
    let plan = Plan::new(group, index, owners)?;
    let room = plan.check(index).and_then(|()| {
        Ok((boxes(&plan.route, records.size())?, apart_from(index, output(count * group_size)?)?))
    });
    let ([outbox, inbox], out) = group.agree(room)?;
    let (outbox, inbox, out) = (outbox.slots(), inbox.slots(), out.grouped(group_size));

    let targets = [out, outbox];
    plan.for_each_entry(index, move |entry, remote, place| {
        targets[usize::from(remote)].put(place, records.at(entry));
    });
    plan.route.carry_others(group, *outbox, inbox)?;
    plan.for_each_request(move |slot, offset| out.put(offset, inbox.at(slot)));
    Ok(())
}

fn in_records(values: &Shares, group_size: usize) -> Result<Shares> {
    let mut counts = values.counts().enumerate();
    if let Some((rank, count)) = counts.find(|(_, count)| count % group_size != 0) {
        bail!(Argument, "rank {rank} has {count} values, but a record is {group_size} values");
    }
    Ok(Shares::of_counts(values.counts().map(|count| count / group_size)))
}

fn granted(wishes: &Shares, total: usize) -> Shares {
    let unit = (wishes.total() / total).max(1);
    let records = Shares::of_counts(wishes.counts().map(|count| count / unit));
    let exact = wishes.total() <= i64::MAX as usize && wishes.total() == unit * total;
    if exact && records.total() == total { records } else { Shares::even(total, wishes.parts()) }
}

/// The index is read while the output is written.
fn apart_from<'a>(index: Records, out: Slots<'a>) -> Result<Slots<'a>> {
    if out.source().overlaps(index.source()) {
        bail!(Argument, "the sink's memory overlaps the index");
    }
    Ok(out)
}

/// An outbox and an inbox for `route`.
fn boxes(route: &Route, size: usize) -> Result<[Buffer; 2]> {
    Ok([Buffer::new(route.sends.total(), size)?, Buffer::new(route.receives.total(), size)?])
}

/// Who owns the positions in a rank's index, and which of its own positions the others name.
struct Plan<'a> {
    group: &'a Group<'a>,
    owners: Shares,
    /// The threads' parts of the index.
    parts: Shares,
    /// For each part and owner, the place of its first entry among those that leave the rank.
    cursors: Vec<Vec<usize>>,
    /// From index entries to their owners, without the entries that stay.
    route: Route,
    /// The positions that other ranks name here, in the order of `route`.
    requests: Buffer,
}

impl<'a> Plan<'a> {
    /// Collective. Checks that all positions are in range and that each rank is named as often as
    /// it has positions.
    fn new(group: &'a Group<'a>, index: Records, owners: Shares) -> Result<Self> {
        let parts = group.threads.split(index.len());
        let tallies = group.threads.map(&parts, |_, range| tally(index.slice(range), &owners));
        let named = |owner| tallies.iter().map(|(counts, _)| counts[owner]).sum();
        let all = Route::announce(group, Shares::of_counts((0..group.size()).map(named)))?;
        let route = all.without_own(group);

        let in_range = tallies.iter().all(|&(_, highest)| highest < owners.total());
        group.agree(if in_range { Ok(()) } else { refuse_range(index, owners.total()) })?;
        let room = check_count(all.receives.total(), owners.count(group.rank()));
        let [outbox, requests] = group.agree(room.and_then(|()| boxes(&route, POSITION)))?;

        let mut next: Vec<usize> = route.sends.ranges().map(|range| range.start).collect();
        let cursors = tallies.iter().map(|(counts, _)| {
            let starts = next.clone();
            next.iter_mut().zip(counts).for_each(|(next, count)| *next += count);
            starts
        });
        let plan = Self { group, owners, parts, cursors: cursors.collect(), route, requests };
        plan.send_requests(index, outbox)?;
        Ok(plan)
    }

    fn send_requests(&self, index: Records, outbox: Buffer) -> Result<()> {
        let slots = outbox.slots();
        self.for_each_entry(index, move |entry, remote, place| {
            if remote {
                slots.set(place, index.get::<usize>(entry));
            }
        });
        self.route.carry_others(self.group, *slots, self.requests.slots())
    }

    /// Local: no position of this rank is named twice.
    fn check(&self, index: Records) -> Result<()> {
        let own = self.owners.range(self.group.rank());
        let mut seen = vec![0_u64; own.len() / 64 + 1];
        for positions in [index, self.requests.records()] {
            for position in positions.values::<usize>() {
                // The positions of other ranks all fall on a spare bit, which is never set.
                let offset = position.wrapping_sub(own.start).min(own.len());
                let (word, bit) = (&mut seen[offset / 64], offset % 64);
                if *word >> bit & 1 == 1 {
                    bail!(Argument, "the index is no permutation: it names {position} twice");
                }
                *word |= u64::from(offset < own.len()) << bit;
            }
        }
        Ok(())
    }

    /// Calls `visit(entry, remote, place)` for each index entry. `place` is among those that leave
    /// if the position is on another rank, and else among this rank's records.
    fn for_each_entry(&self, index: Records, visit: impl Fn(usize, bool, usize) + Sync) {
        let (rank, owners, starts) = (self.group.rank(), &self.owners, &self.cursors);
        let first = owners.start(rank);
        self.group.threads.for_each(&self.parts, |part, range| {
            let mut cursors = starts[part].clone();
            for entry in range {
                let position: usize = index.get(entry);
                let owner = owners.owner(position);
                let (remote, cursor) = (owner != rank, cursors[owner]);
                cursors[owner] += 1;
                let place = select_unpredictable(remote, cursor, position.wrapping_sub(first));
                visit(entry, remote, place);
            }
        });
    }

    /// Calls `visit(slot, offset)` for each request, with the offset of the record that it names.
    fn for_each_request(&self, visit: impl Fn(usize, usize) + Sync) {
        let (threads, requests) = (&self.group.threads, self.requests.records());
        let first = self.owners.start(self.group.rank());
        threads.for_each(&threads.split(requests.len()), |_, range| {
            range.for_each(|slot| visit(slot, requests.get::<usize>(slot) - first));
        });
    }
}

/// How often each owner is named, and the highest position; a negative one reads as huge.
fn tally(index: Records, owners: &Shares) -> (Vec<usize>, usize) {
    let mut counts = vec![0; owners.parts()];
    let mut highest = 0;
    for position in index.values() {
        counts[owners.owner(position)] += 1;
        highest = highest.max(position);
    }
    (counts, highest)
}

fn refuse_range(index: Records, total: usize) -> Result<()> {
    let entry = index.values::<usize>().take_while(|&position| position < total).count();
    let position: i64 = index.get(entry);
    bail!(Argument, "index entry {entry} is out of range: {position}, with {total} records in all");
}

fn check_count(named: usize, owned: usize) -> Result<()> {
    if named != owned {
        bail!(Argument, "the index is no permutation: {named} entries name its {owned} positions");
    }
    Ok(())
}
