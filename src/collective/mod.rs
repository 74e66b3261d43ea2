//! Blocking collectives. Each checks its arguments, and then takes the lane or MPI by what all
//! ranks know alike.

mod blocks;
mod broadcast;
mod by_mpi;
mod lane;
mod pattern;
mod reducer;
mod short;

pub use blocks::{
    Incoming, all_gather, all_gather_any, all_to_all, all_to_all_any, all_to_all_v, exchange,
    exchange_equal, scatter_requested, sparse_on_lane,
};
pub use broadcast::{
    broadcast, broadcast_any, broadcast_list, receive_broadcast, receive_broadcast_list,
};
pub use lane::unmet_collective;
pub use pattern::Pattern;
pub use reducer::Reducer;
pub use short::Short;

pub use crate::framed::list::{Place, Targets};
pub use crate::mpi::Fold;

use crate::comm::Comm;
use crate::error::Result;
use crate::memory::{self, Source, Target};
use crate::record;
use crate::wait::in_mpi;

#[inline]
pub fn barrier(comm: &Comm) -> Result<()> {
    match comm.begin_collective(0)? {
        Some(lane) => lane::barrier(comm, lane),
        None if comm.is_alone() => Ok(()),
        None => {
            record::left_to_mpi(0);
            in_mpi(|| "a barrier".into(), || comm.state().mpi.barrier())
        }
    }
}

/// Any reduction. `output` may be `input` itself, and is empty on a rank that gets no result.
#[inline(always)]
pub fn fold(
    comm: &Comm,
    fold: Fold,
    input: Source,
    output: Target,
    reducer: &Reducer,
) -> Result<()> {
    if reducer.is_dense() && input.overlaps(output) && !input.is(output) {
        bail!(
            Argument,
            "the input and the output of a reduction overlap; to work in place, pass the same address"
        );
    }
    if comm.is_inter()
        && (input.overlaps(output) || matches!(fold, Fold::Inclusive | Fold::Exclusive))
    {
        comm.check_intra("a scan, or a reduction in place,")?;
    }
    record::payload(input.len());
    memory::prepare(output);
    match comm.begin_collective(if comm.is_inter() { 0 } else { input.len() })? {
        Some(lane) if reducer.runs_on_lane() => {
            lane::fold(comm, lane, fold, input, output, reducer)
        }
        None if comm.is_alone() && reducer.runs_on_lane() => {
            if fold != Fold::Exclusive {
                output.copy_from(input);
            }
            Ok(())
        }
        _ => by_mpi::fold(comm, fold, input, output, reducer),
    }
}

pub fn all_reduce(comm: &Comm, input: Source, output: Target, reducer: &Reducer) -> Result<()> {
    fold(comm, Fold::ToAll, input, output, reducer)
}
