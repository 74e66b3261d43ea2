//! `FERRY_STATS`: what the job's calls cost, printed at its end.

mod text;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::exchange;
use crate::comm::Comm;
use crate::error::{Result, print_report};
use crate::record::{self, Counters, Operation, Traffic};
use crate::settings;

const BUSIEST_PAIRS: usize = 5;

/// What one rank adds to the report. Its size does not grow with the job's.
#[derive(Serialize, Deserialize)]
struct Summary {
    rank: usize,
    operations: BTreeMap<String, Counters>,
    busiest: Vec<(usize, Traffic)>,
    lane_off: Vec<String>,
}

impl Summary {
    fn of_this_rank() -> Self {
        let operations = (Operation::ALL.iter())
            .map(|&operation| (operation.name().to_owned(), record::counters(operation)))
            .filter(|(_, counters)| counters.calls > 0);
        let mut busiest: Vec<_> = record::traffic().into_iter().collect();
        busiest.sort_by_key(|(_, sent)| sent.busiest_first());
        busiest.truncate(BUSIEST_PAIRS);
        Self {
            rank: record::world_rank(),
            operations: operations.collect(),
            busiest,
            lane_off: record::lane_off_reasons().into_iter().map(String::from).collect(),
        }
    }

    fn total(&self) -> Counters {
        self.operations.values().copied().sum()
    }
}

/// Prints one table for `job`, or without one a line for this rank.
///
/// Collective over `job`. Ranks without `FERRY_STATS` take part too, and add nothing.
pub fn report(job: Option<&Comm>) {
    let own = settings::get().stats.then(Summary::of_this_rank);
    match (job, own) {
        (Some(job), own) => print_table(job, own).unwrap_or_else(|cause| {
            print_report(format_args!("the statistics could not be gathered: {cause}"));
        }),
        (None, Some(own)) => print_report(text::line(&own)),
        (None, None) => {}
    }
}

fn print_table(job: &Comm, own: Option<Summary>) -> Result<()> {
    let ranks = exchange::values_to_first(job, own)?;
    if !ranks.is_empty() {
        print_report(text::table(&ranks, job.size()));
    }
    Ok(())
}
