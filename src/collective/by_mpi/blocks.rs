//! Gathers, scatters and all-to-alls by MPI. What does not fit `int` goes by `MPI_Alltoallw`, the
//! one call in which each block has a datatype of its own.

use smallvec::SmallVec;

use super::openings;
use crate::collective::{Fold, Incoming, Pattern, Targets};
use crate::comm::Comm;
use crate::element::{Element, Op};
use crate::error::{Error, Result};
use crate::memory::{Bytes, Scratch, Source, Target};
use crate::mpi::{Recipe, Spread};
use crate::wait::in_mpi;
use crate::{record, settings};

/// An all-to-all of such blocks goes by `MPI_Alltoallv`, which has less overhead. If they lie too
/// far apart for it, they are cheap to copy.
pub(super) const SMALL: usize = 8 << 10;

/// `block` fits `int`.
#[inline(always)]
pub(in crate::collective) fn exchange_equal(
    comm: &Comm,
    pattern: Pattern,
    from: Source,
    to: Target,
    block: usize,
) -> Result<()> {
    let mpi = comm.state().mpi;
    record::left_to_mpi(from.len());
    in_mpi(
        || format!("{} of {block} bytes a rank", pattern.name()),
        || pattern.by_mpi(mpi, from, to, block),
    )
}

#[inline(always)]
pub(in crate::collective) fn exchange(
    comm: &Comm,
    pattern: Pattern,
    outgoing: &[Source],
    incoming: Incoming,
    element: Element,
) -> Result<()> {
    record::left_to_mpi(outgoing.iter().map(|block| block.len()).sum());
    let placed;
    let (blocks, large) = match incoming {
        Incoming::Agreed { blocks, large } => (blocks, large),
        Incoming::Claimed(blocks) if comm.is_inter() => {
            (blocks, matches!(pattern, Pattern::AllToAll))
        }
        Incoming::Claimed(blocks) if comm.options().int_counts => (blocks, false),
        // The root of a scatter is the only rank whose opening others see.
        Incoming::Claimed(blocks)
            if !openings::carries(comm, pattern) || matches!(pattern, Pattern::Scatter(_)) =>
        {
            (blocks, verify_sizes(comm, pattern, outgoing, blocks)?)
        }
        Incoming::Claimed(blocks) => {
            let balance = balance(comm, pattern, outgoing, blocks);
            let (rooms, unbalanced) =
                (|_: &[usize]| Ok(blocks), || unbalanced(comm, pattern, outgoing, blocks));
            let rest = openings::exchange(comm, pattern, outgoing, balance, rooms, unbalanced)?;
            let Some((_, large)) = rest else { return Ok(()) };
            (blocks, large)
        }
        Incoming::Unknown(place) => {
            let other_call =
                || error!(Mismatch, "ranks disagree on {}: only some give counts", pattern.name());
            let place = |sizes: &[usize]| {
                let mut rooms = Targets::new();
                place(sizes, &mut rooms).map(|()| rooms)
            };
            let rest = openings::exchange(comm, pattern, outgoing, 0, place, other_call)?;
            let Some((rooms, large)) = rest else { return Ok(()) };
            placed = rooms;
            (&placed[..], large)
        }
    };
    in_mpi(
        || pattern.name().into(),
        #[inline(always)]
        || match pattern {
            Pattern::Gather(root) if !large => {
                gather(comm, pattern, outgoing, blocks, element, Some(root.raw))
            }
            Pattern::AllGather if !large => gather(comm, pattern, outgoing, blocks, element, None),
            Pattern::Scatter(root) if !large => {
                scatter(comm, pattern, outgoing, blocks, element, root.raw)
            }
            Pattern::AllToAll if !large && !is_in_place(comm, pattern, outgoing, blocks) => {
                let mpi = comm.state().mpi;
                spread(
                    outgoing,
                    element,
                    #[inline(always)]
                    |from| spread(blocks, element, |to| mpi.all_to_all_blocks(from, to)),
                )
            }
            _ => exchange_any_size(comm, pattern, outgoing, blocks, element, large),
        },
    )
}

pub(super) fn is_large(total: usize) -> bool {
    total > settings::get().int_limit
}

/// Senders add a hash of each block's size and receivers subtract one, so the sum over all ranks is
/// 0 if each block has the same size at both ends.
#[inline(always)]
fn balance(comm: &Comm, pattern: Pattern, outgoing: &[Source], incoming: &[Target]) -> u64 {
    let rank = comm.rank();
    // Each pair's size counts with an odd weight of its own, so one wrong size always shows.
    let hash = |from: usize, to: usize, bytes: usize| {
        let mixed =
            ((from as u64) << 32 | to as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) | 1).wrapping_mul(bytes as u64)
    };
    let mut sum = 0u64;
    for to in pattern.destinations(comm) {
        sum = sum.wrapping_add(hash(rank, to, pattern.block_for(outgoing, to).len()));
    }
    for (from, block) in pattern.sources(comm).zip(incoming) {
        sum = sum.wrapping_sub(hash(from, rank, block.len()));
    }
    sum
}

#[cold]
fn unbalanced(comm: &Comm, pattern: Pattern, outgoing: &[Source], incoming: &[Target]) -> Error {
    let given = Vec::from_iter(outgoing.iter().take(16).map(|block| block.len()));
    let wanted = Vec::from_iter(incoming.iter().take(16).map(|block| block.len()));
    error!(
        Mismatch,
        "the counts of {} do not add up: a block has one size at its sender and another at its receiver; \
         rank {} gives {given:?} bytes and expects {wanted:?}",
        pattern.name(),
        comm.rank()
    )
}

/// One small all-reduce checks the balance, and finds out whether the data is large.
#[inline(always)]
fn verify_sizes(
    comm: &Comm,
    pattern: Pattern,
    outgoing: &[Source],
    incoming: &[Target],
) -> Result<bool> {
    let given = outgoing.iter().map(|block| block.len() as u64).sum();
    let own = [balance(comm, pattern, outgoing, incoming), given];
    let mut all = [0u64; 2];
    let sum = Recipe::builtin(Element::U64, Op::Sum)?.expect("MPI has it");
    let compare = || {
        comm.state().mpi.fold(Fold::ToAll, Source::of(&own), Target::of(&mut all), own.len(), sum)
    };
    in_mpi(|| pattern.name().into(), compare)?;
    if all[0] != 0 {
        return Err(unbalanced(comm, pattern, outgoing, incoming));
    }
    comm.expect_bytes(all[1] as usize)?;
    let total = all[1] as usize;
    let blocks = comm.size() * if matches!(pattern, Pattern::AllToAll) { comm.size() } else { 1 };
    openings::remember(comm, pattern, total / blocks);
    Ok(is_large(total) || matches!(pattern, Pattern::AllToAll) && total > SMALL * comm.size())
}

/// Runs `call` on the blocks as counts and offsets. Those that lie too far apart go through a
/// packed copy.
#[inline(always)]
fn spread<const WRITABLE: bool>(
    blocks: &[Bytes<WRITABLE>],
    element: Element,
    call: impl FnOnce(&Spread<WRITABLE>) -> Result<()>,
) -> Result<()> {
    let (mut spread, mut scratch, mut packed) = (Spread::default(), Scratch::default(), Vec::new());
    if !spread.describe(blocks, element.size)? {
        let mut rest = scratch.at_least(blocks.iter().map(|block| block.len()).sum())?;
        packed.extend(blocks.iter().map(|block| rest.split_off(block.len())));
        packed.iter().zip(blocks).for_each(|(copy, block)| copy.copy_from(block.as_source()));
        if !spread
            .describe(&Vec::from_iter(packed.iter().map(|copy| copy.restricted())), element.size)?
        {
            bail!(
                Argument,
                "the counts must fit int on an intercommunicator, or with FERRY_INT_COUNTS"
            );
        }
    }
    call(&spread)?;
    for (copy, room) in packed.iter().zip(blocks.iter().filter_map(|block| block.as_target())) {
        room.copy_from(copy.as_source());
    }
    Ok(())
}

#[inline(always)]
fn is_in_place(comm: &Comm, pattern: Pattern, outgoing: &[Source], incoming: &[Target]) -> bool {
    pattern.own(comm, outgoing).is_some_and(|(own, index)| own.overlaps(incoming[index]))
}

#[inline(always)]
fn gather(
    comm: &Comm,
    pattern: Pattern,
    outgoing: &[Source],
    incoming: &[Target],
    element: Element,
    root: Option<i32>,
) -> Result<()> {
    let own = outgoing.first().copied().unwrap_or(Source::EMPTY);
    let in_place = is_in_place(comm, pattern, outgoing, incoming);
    spread(incoming, element, |all| comm.state().mpi.gather_blocks(own, in_place, all, root))
}

#[inline(always)]
fn scatter(
    comm: &Comm,
    pattern: Pattern,
    outgoing: &[Source],
    incoming: &[Target],
    element: Element,
    root: i32,
) -> Result<()> {
    let room = incoming.first().copied().unwrap_or(Target::EMPTY);
    let in_place =
        pattern.own(comm, outgoing).is_some_and(|(own, _)| own.is_empty() || own.is(room));
    spread(outgoing, element, |all| comm.state().mpi.scatter_blocks(all, room, in_place, root))
}

fn exchange_any_size(
    comm: &Comm,
    pattern: Pattern,
    outgoing: &[Source],
    incoming: &[Target],
    element: Element,
    large: bool,
) -> Result<()> {
    let mut from = SmallVec::<[Source; 8]>::from_elem(Source::EMPTY, comm.peers());
    let mut to = Targets::from_elem(Target::EMPTY, comm.peers());
    pattern.destinations(comm).for_each(|peer| from[peer] = pattern.block_for(outgoing, peer));
    to[pattern.sources(comm)].copy_from_slice(incoming);
    // The own block needs MPI only if it may be on a GPU.
    if let Some(rank) =
        comm.own_index().filter(|&rank| from[rank].is(to[rank]) || !comm.options().device_buffers)
    {
        to[rank].copy_from(from[rank]);
        (from[rank], to[rank]) = (Source::EMPTY, Target::EMPTY);
    }
    let mpi = comm.state().mpi;
    if large {
        return mpi.exchange_blocks(&from, &to);
    }
    spread(&from, element, |from| spread(&to, element, |to| mpi.all_to_all_blocks(from, to)))
}
