//! The collectives that the reports need. They go to the job's first rank, which writes.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::collective::{self, Incoming, Pattern, Reducer, Targets};
use crate::comm::Comm;
use crate::element::{Element, Op};
use crate::error::Result;
use crate::memory::{Source, Target};

/// The largest `own` of all ranks, on all ranks.
pub fn maximum(job: &Comm, own: u64) -> Result<u64> {
    let mut most = [0];
    let max = Reducer::builtin(Element::U64, Op::Max)?;
    collective::all_reduce(job, Source::of(&[own]), Target::of(&mut most), &max)?;
    Ok(most[0])
}

/// The bytes of all ranks in rank order, on the first. The others get none.
pub fn bytes_to_first(job: &Comm, own: &[u8]) -> Result<Vec<u8>> {
    let mut all = Vec::new();
    let mut unplaced = Some(&mut all);
    let mut place = |sizes: &[usize], rooms: &mut _| {
        let all = unplaced.take().expect("blocks are placed once");
        all.resize(sizes.iter().sum(), 0u8);
        let mut rest = Target::of(all);
        *rooms = Targets::from_iter(sizes.iter().map(|&size| rest.split_off(size)));
        Ok(())
    };
    let (gather, incoming) = (Pattern::Gather(job.root(0)?), Incoming::Unknown(&mut place));
    collective::exchange(job, gather, &[Source::of(own)], incoming, Element::BYTE)?;
    Ok(all)
}

/// The values of the ranks that have one, in rank order, on the first. The others get none.
pub fn values_to_first<T: Serialize + DeserializeOwned>(
    job: &Comm,
    own: Option<T>,
) -> Result<Vec<T>> {
    let own = own.map(|value| serde_json::to_vec(&value).expect("it is plain data"));
    let all = bytes_to_first(job, &own.unwrap_or_default())?;
    let values = serde_json::Deserializer::from_slice(&all).into_iter();
    values
        .map(|value| value.map_err(|cause| error!(Mismatch, "a rank has another Ferry: {cause}")))
        .collect()
}
