//! Who owns the positions in a rank's index, and which of its own positions the others name.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::error::Result;
use crate::memory::records::{Buffer, Records, Slots};
use crate::redistribute::Group;
use crate::redistribute::route::Route;
use crate::redistribute::shares::{Few, Shares};

pub const POSITION: usize = size_of::<i64>();

/// Up to this many ranks, trying each owner is faster than searching for it.
const MOST_FOR_PASSES: usize = 4;

pub struct Plan {
    /// The positions that this rank owns.
    own: Range<usize>,
    /// From index entries to their owners, without the entries that stay.
    pub route: Route,
    /// The index by owner, in the order of `route`; then the positions that this rank owns.
    positions: Buffer,
    /// Which entry of the index each of `positions` was.
    entries: Buffer,
    /// The positions that other ranks name here, in the order of `route`.
    requests: Buffer,
}

impl Plan {
    /// Collective. Checks that all positions are in range, and that no rank is named too often.
    pub fn new(group: &Group, index: Records, owners: Shares) -> Result<Self> {
        let (rank, threads) = (group.rank(), &group.threads);
        let parts = threads.split(index.len());
        let tallies = threads.map(&parts, |_, range| tally(index.slice(range), &owners));
        let named = |owner| tallies.iter().flatten().map(|counts| counts[owner]).sum();
        let all = Route::announce(group, Shares::of_counts((0..group.size()).map(named)))?;
        let route = all.without_own(group);

        let in_range = tallies.iter().all(Option::is_some);
        let checked = if in_range { Ok(()) } else { refuse_range(index, owners.total()) };
        let plan = checked.and_then(|()| Self::allocate(owners.range(rank), &all, route));
        let plan = group.agree(plan)?;

        let mut next: Few<usize> = plan.route.sends.ranges().map(|range| range.start).collect();
        next[rank] = plan.route.sends.total();
        let advance = |counts: &Few<usize>| {
            let starts = next.clone();
            next.iter_mut().zip(counts).for_each(|(next, count)| *next += count);
            starts
        };
        let cursors: Few<Few<usize>> = tallies.iter().flatten().map(advance).collect();
        let (positions, entries) = (plan.positions.slots(), plan.entries.slots());
        threads.for_each(&parts, |part, range| {
            deal(index, range, &owners, &mut cursors[part].clone(), positions, entries);
        });
        plan.route.carry_others(group, *positions, plan.requests.slots())?;
        Ok(plan)
    }

    fn allocate(own: Range<usize>, all: &Route, route: Route) -> Result<Self> {
        let (named, owned) = (all.receives.total(), own.len());
        if named > owned {
            bail!(
                Argument,
                "the index is no permutation: {named} entries name its {owned} positions"
            );
        }
        let buffer = |len| Buffer::new(len, POSITION);
        let (positions, entries) = (buffer(all.sends.total())?, buffer(all.sends.total())?);
        Ok(Self { own, requests: buffer(route.receives.total())?, route, positions, entries })
    }

    /// Local: each position of this rank is named once. It has as many names as positions.
    pub fn check(&self) -> Result<()> {
        let staying = self.positions.records().split_at(self.route.sends.total()).1;
        let (staying, requests) =
            (staying.typed::<usize>(), self.requests.records().typed::<usize>());
        let names = || staying.values::<usize>().chain(requests.values());
        let first = self.own.start;
        let mut seen = vec![0_u8; self.own.len()];
        let marks = seen.as_mut_slice();
        names().for_each(|position| marks[position - first] = 1);
        if seen.iter().fold(1, |all, mark| all & mark) == 1 {
            return Ok(());
        }
        let twice = names().find(|position| std::mem::take(&mut seen[position - first]) == 0);
        let position = twice.expect("a position without a name leaves a name over");
        bail!(Argument, "the index is no permutation: it names {position} twice");
    }

    /// From a slot of the incoming requests to the offset that it names on this rank.
    pub fn request(&self) -> impl Fn(usize) -> usize + Copy + Sync {
        let (requests, first) = (self.requests.records(), self.own.start);
        move |slot| requests.get::<usize>(slot) - first
    }

    /// From a slot of the outgoing requests to its entry of the index.
    pub fn remote_entry(&self) -> impl Fn(usize) -> usize + Copy + Sync {
        let entries = self.entries.records();
        move |slot| entries.get(slot)
    }

    /// How many entries name this rank, and for each the offset that it names and the entry.
    pub fn staying(&self) -> (usize, impl Fn(usize) -> [usize; 2] + Copy + Sync) {
        let (leaving, first) = (self.route.sends.total(), self.own.start);
        let positions = self.positions.records().split_at(leaving).1;
        let entries = self.entries.records().split_at(leaving).1;
        (entries.len(), move |number| [positions.get::<usize>(number) - first, entries.get(number)])
    }
}

/// How often each owner is named, or `None` if a position is out of range.
fn tally(index: Records, owners: &Shares) -> Option<Few<usize>> {
    let index = index.typed::<usize>();
    // Counts by sign bits. A negative position is below nothing.
    let below = |limit: usize| -> usize {
        let sign =
            |position: usize| (position.wrapping_sub(limit) & !position) >> (usize::BITS - 1);
        index.values().map(sign).sum()
    };
    if below(owners.total()) < index.len() {
        return None;
    }
    if owners.parts() <= MOST_FOR_PASSES {
        let cuts = owners.cuts().iter().map(|&cut| below(cut));
        return Some(Shares::of_cuts(cuts, index.len()).counts().collect());
    }
    let mut counts = Few::from_elem(0, owners.parts());
    let owner = owners.owner_finder();
    index.values().for_each(|position| counts[owner(position)] += 1);
    Some(counts)
}

/// Appends each of the entries in `range`, and its position, at the cursor of its owner.
fn deal(
    index: Records,
    range: Range<usize>,
    owners: &Shares,
    cursors: &mut [usize],
    positions: Slots,
    entries: Slots,
) {
    let (index, entries) = (index.typed::<usize>(), entries.typed::<usize>());
    let positions = positions.typed::<usize>().slice(0..entries.len());
    let named = range.clone().zip(index.slice(range).values::<usize>());
    let put = |slot, (entry, position)| {
        positions.set(slot, position);
        entries.set(slot, entry);
    };
    match owners.parts() {
        ..=2 => deal_among::<2>(named, owners, cursors, put),
        3..=MOST_FOR_PASSES => deal_among::<MOST_FOR_PASSES>(named, owners, cursors, put),
        _ => {
            let owner = owners.owner_finder();
            for (entry, position) in named {
                let cursor = &mut cursors[owner(position)];
                put(std::mem::replace(cursor, *cursor + 1), (entry, position));
            }
        }
    }
}

/// For at most `N` owners, whose cursors then stay in registers.
#[inline(always)]
fn deal_among<const N: usize>(
    named: impl Iterator<Item = (usize, usize)>,
    owners: &Shares,
    cursors: &[usize],
    put: impl Fn(usize, (usize, usize)),
) {
    let starts: [usize; N] = std::array::from_fn(|owner| owners.start(owner.min(owners.parts())));
    let mut cursors: [usize; N] = std::array::from_fn(|owner| *cursors.get(owner).unwrap_or(&0));
    for (entry, position) in named {
        let is_past = |owner: usize| owner == 0 || owner < N && position >= starts[owner];
        let mut slot = 0;
        for (owner, cursor) in cursors.iter_mut().enumerate() {
            slot = select_unpredictable(is_past(owner), *cursor, slot);
            *cursor += usize::from(is_past(owner)) - usize::from(is_past(owner + 1));
        }
        put(slot, (entry, position));
    }
}

fn refuse_range(index: Records, total: usize) -> Result<()> {
    let entry = index.values::<usize>().take_while(|&position| position < total).count();
    let position: i64 = index.get(entry);
    bail!(Argument, "index entry {entry} is out of range: {position}, with {total} records in all");
}
