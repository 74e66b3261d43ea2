//! `FERRY_TRACE`: joins the ranks' files into one at the end of the job.
//!
//! The events travel by MPI, so the ranks need no shared file system. A rank removes its own file
//! only once the joined one is complete.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};

use super::exchange;
use crate::comm::Comm;
use crate::error::{Result, print_report};
use crate::record::timeline::{self, RankTrace, TraceFile};

/// About what the first rank holds in memory at a time, from all ranks together.
const ROUND_BYTES: usize = 4 << 20;

/// What a rank that keeps a trace tells the first rank.
#[derive(Serialize, Deserialize)]
struct Offer {
    job_path: Vec<u8>,
    origin: u64,
}

/// Completes the trace: one file for `job` if all its ranks name the same one, else one a rank.
///
/// Collective over `job`. Ranks without `FERRY_TRACE` take part too.
pub fn finish(job: Option<&Comm>) {
    let own = timeline::close();
    let joined = job.map_or(Ok(false), |job| join(job, own.as_ref())).unwrap_or_else(|cause| {
        print_report(format_args!("the ranks' traces could not be joined: {cause}"));
        false
    });
    if let Some(own) = own
        && !(joined && fs::remove_file(&own.path).is_ok())
    {
        print_report(format_args!("this rank's trace is in {}", own.path.display()));
    }
}

/// Returns whether the job's file now has the events of every rank.
fn join(job: &Comm, own: Option<&RankTrace>) -> Result<bool> {
    let offer = own.map(|own| Offer {
        job_path: own.job_path.as_os_str().as_bytes().to_vec(),
        origin: own.origin,
    });
    let offers = exchange::values_to_first(job, offer)?;
    let agreed = offers.len() == job.size()
        && offers.iter().all(|offer| offer.job_path == offers[0].job_path);
    let earliest = offers.iter().map(|offer| offer.origin).min().filter(|_| agreed);
    // The other ranks have no offers and give 0, so all learn what the first one decided.
    let origin = exchange::maximum(job, earliest.unwrap_or(0))?;
    let Some(own) = own.filter(|_| origin != 0) else { return Ok(false) };

    let outcome = copy_events(job, own, origin)?;
    if let Err(cause) = &outcome {
        let path = own.job_path.display();
        print_report(format_args!("the trace in {path} is incomplete: {cause}"));
    }
    Ok(exchange::maximum(job, outcome.is_err().into())? == 0)
}

/// A rank whose file fails stays in step with the others, and returns that failure at the end.
fn copy_events(job: &Comm, own: &RankTrace, origin: u64) -> Result<io::Result<()>> {
    let mut source = own.replay(origin);
    let mut target = (job.rank() == 0).then(|| TraceFile::create(&own.job_path)).transpose();
    loop {
        let piece =
            advance(&mut source, |source| source.next_piece(ROUND_BYTES.div_ceil(job.size())));
        if exchange::maximum(job, piece.len() as u64)? == 0 {
            return Ok(source.and(target).map(drop));
        }
        let lines = exchange::bytes_to_first(job, &piece)?;
        advance(&mut target, |target| target.as_mut().map_or(Ok(()), |file| file.append(&lines)));
    }
}

/// Runs `step` unless an earlier one has failed. A failure takes the place of the file.
fn advance<File, T: Default>(
    file: &mut io::Result<File>,
    step: impl FnOnce(&mut File) -> io::Result<T>,
) -> T {
    let Ok(open) = file else { return T::default() };
    step(open).unwrap_or_else(|cause| {
        *file = Err(cause);
        T::default()
    })
}
