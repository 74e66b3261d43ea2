//! Partitions: they move the borders between ranks and keep each rank's records in order.

use super::route::Route;
use super::shares::Shares;
use super::{Group, Order, Output, Threads};
use crate::error::Result;
use crate::memory::records::Records;

/// Gives each rank an equal part of the total weight. Without `weights`, each record weighs 1.
pub fn by_weight(
    group: &Group,
    records: Records,
    weights: Option<Records>,
    output: Output,
) -> Result<()> {
    let scale = match weights {
        Some(weights) => Scale::weigh(&group.threads, weights),
        None => Ok(Scale::Unit(records.len())),
    };
    let own = scale.as_ref().map_or(0, Scale::total);
    let (scale, all) = group.begin(scale, [(own >> 64) as usize, own as usize, records.len()])?;
    let weight = |&[high, low, _]: &[usize; 3]| (high as u128) << 64 | low as u128;
    let before: u128 = all[..group.rank()].iter().map(weight).sum();
    let total: u128 = all.iter().map(weight).sum();
    let old = Shares::of_counts(all.iter().map(|&[.., count]| count));
    group.expect(old.total(), records.size())?;

    let ranks = group.size() as u128;
    let cuts = (1..ranks).map(|rank| match total {
        0 => records.len(),
        _ => {
            let threshold = total / ranks * rank + total % ranks * rank / ranks;
            scale.records_to_reach(threshold.saturating_sub(before))
        }
    });
    let route = Route::announce(group, Shares::of_cuts(cuts, records.len()))?;
    deliver(group, &route, records, output)
}

/// Gives this rank `wanted` records, each of as many values as make the totals match.
pub fn by_count(group: &Group, values: Records, wanted: usize, output: Output) -> Result<()> {
    let [old, records] = group.shares([values.len(), wanted])?;
    group.expect(old.total(), values.size())?;
    let Some(group_size) = values_per_record(old.total(), records.total())? else {
        return keep(group, values, output);
    };
    let new = Shares::of_counts(records.counts().map(|count| count * group_size));
    deliver(group, &Route::between(group, &old, &new), values, output)
}

/// Sends each of the locally sorted `records` to the last rank whose splitter is not above it.
pub fn by_splitter(
    group: &Group,
    records: Records,
    order: &dyn Order,
    splitter: Records,
    output: Output,
) -> Result<()> {
    let [old] = group.shares([records.len()])?;
    group.expect(old.total(), records.size())?;
    let splitters = group.all_gather_records(splitter)?;
    let sends = cut_at_splitters(records, order, splitters.records());
    deliver(group, &Route::announce(group, sends)?, records, output)
}

/// Rank 0's splitter plays no part: keys below all others go there.
pub(super) fn cut_at_splitters(sorted: Records, order: &dyn Order, splitters: Records) -> Shares {
    let cut = |rank| sorted.partition_point(|record| order.below(record, splitters.at(rank)));
    Shares::of_cuts((1..splitters.len()).map(cut), sorted.len())
}

/// `None` if either total is zero.
pub(super) fn values_per_record(values: usize, records: usize) -> Result<Option<usize>> {
    if values == 0 || records == 0 {
        return Ok(None);
    }
    if !values.is_multiple_of(records) {
        bail!(Argument, "the {values} values of all ranks do not divide into {records} records");
    }
    Ok(Some(values / records))
}

/// Outputs a copy of the input.
pub(super) fn keep(group: &Group, values: Records, output: Output) -> Result<()> {
    group.threads.copy(values, group.agree(output(values.len()))?);
    Ok(())
}

fn deliver(group: &Group, route: &Route, records: Records, output: Output) -> Result<()> {
    route.carry(group, records, group.agree(output(route.receives.total()))?)
}

/// A rank's weights, summed so that a position can be found from a weight.
enum Scale<'a> {
    Unit(usize),
    Weighted {
        weights: Records<'a>,
        /// The weight before each block, then the total.
        before: Vec<u128>,
    },
}

impl<'a> Scale<'a> {
    const BLOCK: usize = 1024;

    fn block(weights: Records<'a>, block: usize) -> impl Iterator<Item = u64> {
        weights.slice(block * Self::BLOCK..weights.len().min((block + 1) * Self::BLOCK)).values()
    }

    fn weigh(threads: &Threads, weights: Records<'a>) -> Result<Self> {
        // Halves are summed apart, which cannot overflow and lets the loop use vectors.
        let sum_and_sign = |block| {
            let (high, low, bits) =
                Self::block(weights, block).fold((0, 0, 0), |(high, low, bits), weight| {
                    (high + (weight >> 32), low + (weight & 0xFFFF_FFFF), bits | weight)
                });
            ((u128::from(high) << 32) + u128::from(low), bits.cast_signed() < 0)
        };
        let blocks = weights.len().div_ceil(Self::BLOCK);
        let parts = Shares::even(blocks, threads.parts_for(weights.len()));
        let sums = threads.map(&parts, |_, blocks| blocks.map(sum_and_sign).collect::<Vec<_>>());

        let mut before = vec![0];
        let mut total = 0;
        for (sum, negative) in sums.into_iter().flatten() {
            if negative {
                let first = weights.values::<i64>().take_while(|&weight| weight >= 0).count();
                bail!(Argument, "weight {first} is negative: {}", weights.get::<i64>(first));
            }
            total += sum;
            before.push(total);
        }
        Ok(Self::Weighted { weights, before })
    }

    fn total(&self) -> u128 {
        match self {
            Self::Unit(count) => *count as u128,
            Self::Weighted { before, .. } => before[before.len() - 1],
        }
    }

    /// The fewest leading records that weigh at least `weight`, or all of them.
    fn records_to_reach(&self, weight: u128) -> usize {
        let Self::Weighted { weights, before } = self else {
            return weight.min(self.total()) as usize;
        };
        if weight > self.total() {
            return weights.len();
        }
        let Some(block) = before.partition_point(|&sum| sum < weight).checked_sub(1) else {
            return 0;
        };
        let mut sum = before[block];
        let needed = Self::block(*weights, block).take_while(|&next| {
            let short = sum < weight;
            sum += u128::from(next);
            short
        });
        block * Self::BLOCK + needed.count()
    }
}
