//! The collective that agrees the settings and builds the lane, or agrees that there is none.

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};

use super::{State, registry};
use crate::error::Result;
use crate::link::{Identity, Lane, Plan, Segment, Ticket};
use crate::memory::{Source, Target};
use crate::mpi::{self, Communicator};
use crate::{record, settings};

static CROWDED: AtomicBool = AtomicBool::new(false);

/// Whether some set-up has found more ranks than cores on this machine.
#[inline]
pub fn is_crowded() -> bool {
    CROWDED.load(Relaxed)
}

pub struct Outcome {
    pub lane: Option<Lane>,
    pub restriction: &'static CStr,
    /// On any rank.
    pub supports_gpus: bool,
}

impl Outcome {
    pub fn no_lane(restriction: &'static CStr) -> Self {
        Self { lane: None, restriction, supports_gpus: false }
    }
}

/// What a rank tells the others on its machine.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Card {
    rank: usize,
    has_allowance: u64,
    identity: Identity,
    /// From the machine's first rank.
    ticket: Ticket,
    cores: [u64; 16],
}

/// For each flag, whether any rank has it set.
fn on_any_rank<const N: usize>(comm: Communicator, flags: [bool; N]) -> Result<[bool; N]> {
    Ok(comm.maxima(flags.map(i64::from))?.map(|flag| flag != 0))
}

pub(super) fn run(state: &State) -> Result<Outcome> {
    if state.remote_size.is_some() {
        return Ok(Outcome::no_lane(c"intercommunicators go to MPI"));
    }
    if state.size == 1 {
        return Ok(Outcome::no_lane(c"there is only one rank"));
    }
    let (own, limit) = (settings::get(), settings::get().int_limit as i64);
    let wants_frames = state.has_frames() || state.mpi == Communicator::world();
    let [lane_off, frames, gpus, most, least] = state.mpi.maxima([
        (!own.lane).into(),
        wants_frames.into(),
        mpi::sys::supports_gpus().into(),
        limit,
        -limit,
    ])?;
    if most != -least {
        bail!(
            Setting,
            "FERRY_CHUNK_BYTES must be the same on all ranks, but is {} on one and {most} on another",
            -least
        );
    }
    if frames != 0 && !state.is_private {
        state.start_search(state.mpi.duplicate()?);
        registry::wait_for_peers_at_finalize()?;
    }
    if state.size == Communicator::world().size()?
        && (0..state.size).all(|rank| state.world_rank(rank).is_some())
    {
        registry::set_job_wide()?;
    }
    let machine = state.mpi.split_by_machine()?;
    let built = build_lane(state, machine, lane_off == 0, frames != 0);
    machine.free()?;
    let (lane, restriction) = built?;
    if !restriction.is_empty() {
        record::lane_off(restriction.to_str().expect("written in this file"));
    }
    Ok(Outcome { lane, restriction, supports_gpus: gpus != 0 })
}

fn build_lane(
    state: &State,
    machine: Communicator,
    wanted: bool,
    frames: bool,
) -> Result<(Option<Lane>, &'static CStr)> {
    let (index, ranks) = (machine.rank()?, machine.size()?);
    let useful = ranks > 1 && (frames || ranks == state.size);
    let plan = (wanted && useful).then(|| Plan::reserve(ranks, frames)).flatten();
    let file = plan
        .as_ref()
        .filter(|_| index == 0)
        .and_then(|plan| Segment::create(plan.segment_bytes()).ok());
    let card = Card {
        rank: state.rank,
        has_allowance: plan.is_some().into(),
        identity: Identity::own(),
        ticket: file.as_ref().map_or(Ticket::zeroed(), |(_, ticket)| *ticket),
        cores: mpi::allowed_cores(),
    };
    let mut cards = vec![Card::zeroed(); ranks];
    machine.gather(Source::of(&[card]), Target::of(&mut cards), size_of::<Card>(), None)?;
    let cores_in = |word: usize| {
        cards.iter().fold(0, |all, card| all | card.cores[word]).count_ones() as usize
    };
    CROWDED.fetch_or((0..card.cores.len()).map(cores_in).sum::<usize>() < ranks, Relaxed);

    let plan = match plan {
        _ if !wanted => return Ok((None, c"FERRY_LANE is off")),
        _ if !useful => return Ok((None, c"the other ranks are on other machines")),
        Some(plan) if cards.iter().all(|card| card.has_allowance != 0) => plan,
        _ => return Ok((None, c"the allowance of shared memory is used up")),
    };
    let segment = Segment::join(cards[0].ticket, plan.segment_bytes(), plan.part(index)).ok();
    let readable =
        cards.iter().all(|other| other.rank == state.rank || other.identity.is_readable());
    let [unmapped, denied] = on_any_rank(machine, [segment.is_none(), !readable])?;
    let Some(segment) = segment.filter(|_| !unmapped) else {
        return Ok((
            None,
            c"a rank could not get the shared memory, or is in another process namespace",
        ));
    };
    let pids = (!denied).then(|| cards.iter().map(|card| card.identity.pid()).collect());
    let lane = Lane::new(segment, plan, cards.iter().map(|card| card.rank).collect(), index, pids);
    let restriction = match (ranks == state.size, denied) {
        (true, false) => c"",
        (true, true) => c"direct copies are denied, so large data is copied twice",
        (false, _) => c"the communicator spans machines, so its collectives go to MPI",
    };
    Ok((Some(lane), restriction))
}
