//! Turns the ranks' summaries into the table, or into one line.

use std::collections::BTreeMap;

use super::{BUSIEST_PAIRS, Summary};
use crate::record::{Counters, Operation};

const HEADINGS: [&str; 5] = ["operation", "calls", "bytes", "time", "waiting"];

type Row = [String; HEADINGS.len()];

/// The report of the `ranks` that keep statistics, in a job of `job_size`.
pub fn table(ranks: &[Summary], job_size: usize) -> String {
    let whose = match (ranks.len(), job_size) {
        (1, 1) => "1 rank".to_owned(),
        (some, all) if some < all => format!("{some} of {all} ranks"),
        (_, all) => format!("{all} ranks"),
    };
    let mut lines = vec![format!("statistics of {whose}, as least / mean / most over the ranks")];
    lines.extend(aligned(&rows(ranks)));
    lines.extend(busiest_pairs(ranks));
    lines.push(routes(&ranks.iter().map(Summary::total).sum()));
    lines.extend(lane_reasons(ranks));
    lines.join("\n  ")
}

/// The report of a rank that cannot reach the others.
pub fn line(own: &Summary) -> String {
    let total = own.total();
    let mut parts = vec![format!(
        "statistics of rank {} alone: {} calls, {}, {}, {} waiting",
        own.rank,
        total.calls,
        bytes(total.bytes as f64),
        time(total.nanoseconds as f64),
        time(total.waiting_nanoseconds as f64),
    )];
    let slowest = own.operations.iter().max_by_key(|(_, counters)| counters.nanoseconds);
    parts.extend(slowest.map(|(name, _)| format!("most time in {name}")));
    parts.push(routes(&total));
    parts.extend(own.lane_off.iter().map(|reason| format!("lane off: {reason}")));
    parts.push("no table, as Ferry was not set up by a collective on MPI_COMM_WORLD".to_owned());
    parts.join("; ")
}

/// Headings, the operations that were used with the slowest first, and the total.
fn rows(ranks: &[Summary]) -> Vec<Row> {
    let on_each_rank = |name| -> Vec<Counters> {
        ranks.iter().map(|rank| rank.operations.get(name).copied().unwrap_or_default()).collect()
    };
    let mut used: Vec<_> = (Operation::ALL.iter())
        .map(|operation| (operation.name(), on_each_rank(operation.name())))
        .filter(|(_, counters)| counters.iter().any(|rank| rank.calls > 0))
        .collect();
    used.sort_by_cached_key(|(_, counters)| {
        std::cmp::Reverse(counters.iter().map(|rank| u128::from(rank.nanoseconds)).sum::<u128>())
    });
    used.push(("total", ranks.iter().map(Summary::total).collect()));
    let body = used.iter().map(|(name, counters)| {
        [
            name.to_string(),
            spread(counters, |rank| rank.calls, count),
            spread(counters, |rank| rank.bytes, bytes),
            spread(counters, |rank| rank.nanoseconds, time),
            spread(counters, |rank| rank.waiting_nanoseconds, time),
        ]
    });
    [HEADINGS.map(String::from)].into_iter().chain(body).collect()
}

fn spread(ranks: &[Counters], field: fn(&Counters) -> u64, show: fn(f64) -> String) -> String {
    let values = || ranks.iter().map(|rank| field(rank) as f64);
    let least = values().fold(f64::INFINITY, f64::min);
    let mean = values().sum::<f64>() / ranks.len() as f64;
    let most = values().fold(0.0, f64::max);
    [least, mean, most].map(show).join(" / ")
}

fn aligned(rows: &[Row]) -> impl Iterator<Item = String> {
    let widths: [usize; HEADINGS.len()] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    rows.iter().map(move |row| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        cells.collect::<Vec<_>>().join("   ").trim_end().to_owned()
    })
}

fn busiest_pairs(ranks: &[Summary]) -> Vec<String> {
    let mut pairs: Vec<_> = (ranks.iter())
        .flat_map(|from| from.busiest.iter().map(|(to, sent)| (from.rank, to, sent)))
        .collect();
    pairs.sort_by_key(|(_, _, sent)| sent.busiest_first());
    let lines = pairs.iter().take(BUSIEST_PAIRS).map(|(from, to, sent)| {
        format!("  {from} -> {to}: {} in {} messages", bytes(sent.bytes as f64), sent.messages)
    });
    let heading = (!pairs.is_empty()).then(|| "busiest pairs:".to_owned());
    heading.into_iter().chain(lines).collect()
}

fn routes(total: &Counters) -> String {
    let (lane, mpi) = (total.lane_bytes as f64, total.mpi_bytes as f64);
    let share = 100.0 * lane / (lane + mpi).max(1.0);
    format!("sent {} by the lane ({share:.0}%) and {} by MPI", bytes(lane), bytes(mpi))
}

fn lane_reasons(ranks: &[Summary]) -> impl Iterator<Item = String> {
    let mut affected = BTreeMap::<&str, usize>::new();
    for reason in ranks.iter().flat_map(|rank| &rank.lane_off) {
        *affected.entry(reason).or_default() += 1;
    }
    let all = ranks.len();
    (affected.into_iter())
        .map(move |(reason, some)| format!("lane off on {some} of {all} ranks: {reason}"))
}

fn count(value: f64) -> String {
    ((value * 10.0).round() / 10.0).to_string()
}

fn bytes(value: f64) -> String {
    in_units(value, &["B", "kB", "MB", "GB", "TB", "PB"])
}

fn time(nanoseconds: f64) -> String {
    in_units(nanoseconds, &["ns", "us", "ms", "s"])
}

/// Three significant digits, in units that are each a thousand of the one before.
fn in_units(value: f64, units: &[&str]) -> String {
    let (mut value, mut unit) = (value, 0);
    while value >= 999.5 && unit + 1 < units.len() {
        value /= 1000.0;
        unit += 1;
    }
    let decimals =
        if unit == 0 { 0 } else { usize::from(value < 99.95) + usize::from(value < 9.995) };
    format!("{value:.decimals$} {}", units[unit])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Traffic;

    #[test]
    fn numbers_keep_three_digits() {
        let shown = [0.0, 999.0, 999.6, 12_345.0, 99_999.0, 3.2e12].map(bytes);
        assert_eq!(shown, ["0 B", "999 B", "1.00 kB", "12.3 kB", "100 kB", "3.20 TB"]);
        assert_eq!(time(604_800e9), "604800 s");
        assert_eq!([7.0, 2.0 / 3.0].map(count), ["7", "0.7"]);
    }

    #[test]
    fn table_spreads_over_ranks_that_made_different_calls() {
        let zero = Counters::default();
        let send = Counters { calls: 3, bytes: 3000, lane_bytes: 3000, nanoseconds: 900, ..zero };
        let wait = Counters { calls: 2, nanoseconds: 5000, waiting_nanoseconds: 4000, ..zero };
        let summary = |rank, name: &str, counters| Summary {
            rank,
            operations: [(name.to_owned(), counters)].into(),
            busiest: Vec::new(),
            lane_off: Vec::new(),
        };
        let busiest = vec![(2, Traffic { messages: 3, bytes: 3000 })];
        let ranks = [
            Summary { busiest, ..summary(0, "send", send) },
            Summary { lane_off: vec!["no room".to_owned()], ..summary(2, "wait", wait) },
        ];
        let want = "\
statistics of 2 of 3 ranks, as least / mean / most over the ranks
  operation   calls         bytes                     time                         waiting
  wait        0 / 1 / 2     0 B / 0 B / 0 B           0 ns / 2.50 us / 5.00 us     0 ns / 2.00 us / 4.00 us
  send        0 / 1.5 / 3   0 B / 1.50 kB / 3.00 kB   0 ns / 450 ns / 900 ns       0 ns / 0 ns / 0 ns
  total       2 / 2.5 / 3   0 B / 1.50 kB / 3.00 kB   900 ns / 2.95 us / 5.00 us   0 ns / 2.00 us / 4.00 us
  busiest pairs:
    0 -> 2: 3.00 kB in 3 messages
  sent 3.00 kB by the lane (100%) and 0 B by MPI
  lane off on 1 of 2 ranks: no room";
        assert_eq!(table(&ranks, 3), want);
    }
}
