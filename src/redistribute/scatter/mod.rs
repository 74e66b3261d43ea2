//! Permutes records by an index of global positions, without sorting.
//!
//! Each rank deals its index entries out by the rank that owns the position, and tells the owners.
//! Both sides then know the place of every record in the exchanged blocks. Records that stay on
//! their rank go straight from input to output.

mod plan;

use self::plan::{POSITION, Plan};
use super::partition::{keep, values_per_record};
use super::route::Route;
use super::shares::Shares;
use super::{Group, Output};
use crate::error::Result;
use crate::memory::records::{Buffer, Records};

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
    let room = plan
        .check()
        .and_then(|()| Ok((boxes(&route, records.size())?, output(index.len() * group_size)?)));
    let ([outbox, inbox], out) = group.agree(room)?;
    let (outbox, inbox, out) = (outbox.slots(), inbox.slots(), out.grouped(group_size));

    let threads = &group.threads;
    let (request, remote_entry) = (plan.request(), plan.remote_entry());
    threads.copy_each(records, outbox, outbox.len(), move |slot| (request(slot), slot));
    route.carry_others(group, *outbox, inbox)?;
    let (staying, own) = plan.staying();
    threads.copy_each(records, out, staying, move |number| own(number).into());
    threads.copy_each(*inbox, out, inbox.len(), move |slot| (slot, remote_entry(slot)));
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
    let room = plan
        .check()
        .and_then(|()| Ok((boxes(&plan.route, records.size())?, output(count * group_size)?)));
    let ([outbox, inbox], out) = group.agree(room)?;
    let (outbox, inbox, out) = (outbox.slots(), inbox.slots(), out.grouped(group_size));

    let threads = &group.threads;
    let (request, remote_entry) = (plan.request(), plan.remote_entry());
    threads.copy_each(records, outbox, outbox.len(), move |slot| (remote_entry(slot), slot));
    plan.route.carry_others(group, *outbox, inbox)?;
    let (staying, own) = plan.staying();
    threads.copy_each(records, out, staying, move |number| {
        let [offset, entry] = own(number);
        (entry, offset)
    });
    threads.copy_each(*inbox, out, inbox.len(), move |slot| (slot, request(slot)));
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

/// An outbox and an inbox for `route`.
fn boxes(route: &Route, size: usize) -> Result<[Buffer; 2]> {
    Ok([Buffer::new(route.sends.total(), size)?, Buffer::new(route.receives.total(), size)?])
}
