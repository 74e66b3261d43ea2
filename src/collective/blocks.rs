//! Gathers, scatters and all-to-alls, with equal, given or unknown sizes.

use smallvec::SmallVec;

use super::{Pattern, Place, Short, Targets, by_mpi, lane};
use crate::comm::{Comm, Root};
use crate::element::Element;
use crate::error::Result;
use crate::memory::{self, Bytes, Scratch, Source, Target};
use crate::mpi::Communicator;
use crate::{record, settings};

pub enum Incoming<'p, 'a> {
    /// Sizes that the caller gave, which may not match the senders'.
    Claimed(&'p [Target<'a>]),
    /// Sizes that the ranks have exchanged. `large` is the same on all ranks, and true unless all
    /// the data is known to fit `int`.
    Agreed {
        blocks: &'p [Target<'a>],
        large: bool,
    },
    Unknown(Place<'p, 'a>),
}

fn total<const WRITABLE: bool>(blocks: &[Bytes<WRITABLE>]) -> usize {
    blocks.iter().map(|block| block.len()).sum()
}

/// Checks the rooms for the incoming blocks, and gets them ready.
#[inline]
fn accept(comm: &Comm, pattern: Pattern, outgoing: &[Source], rooms: &[Target]) -> Result<()> {
    pattern.check(comm, outgoing, rooms)?;
    rooms.iter().copied().for_each(memory::prepare);
    Ok(())
}

/// The general form. `Pattern` says which blocks a rank has.
pub fn exchange<'a>(
    comm: &Comm,
    pattern: Pattern,
    outgoing: &[Source],
    incoming: Incoming<'_, 'a>,
    element: Element,
) -> Result<()> {
    match incoming {
        Incoming::Unknown(place) => {
            let mut checked = |sizes: &[usize], rooms: &mut Targets<'a>| {
                place(sizes, rooms)?;
                accept(comm, pattern, outgoing, rooms)
            };
            route(comm, pattern, outgoing, Incoming::Unknown(&mut checked), element)
        }
        Incoming::Claimed(blocks) | Incoming::Agreed { blocks, .. } => {
            accept(comm, pattern, outgoing, blocks)?;
            route(comm, pattern, outgoing, incoming, element)
        }
    }
}

#[inline(always)]
fn route(
    comm: &Comm,
    pattern: Pattern,
    outgoing: &[Source],
    incoming: Incoming,
    element: Element,
) -> Result<()> {
    record::payload(total(outgoing));
    match (comm.begin_collective(0)?, incoming) {
        (Some(lane), Incoming::Unknown(place)) => {
            lane::exchange_unknown(comm, lane, pattern, element, outgoing, place)
        }
        (Some(lane), Incoming::Claimed(blocks) | Incoming::Agreed { blocks, .. }) => {
            lane::exchange_known(
                comm,
                lane,
                pattern,
                element,
                |index| outgoing[index],
                |index| blocks[index],
            )
        }
        (None, Incoming::Unknown(place)) if comm.is_alone() => {
            let mut rooms = Targets::new();
            place(&[outgoing[0].len()], &mut rooms).map(|()| rooms[0].copy_from(outgoing[0]))
        }
        (None, Incoming::Claimed(blocks) | Incoming::Agreed { blocks, .. }) if comm.is_alone() => {
            blocks[0].copy_from(outgoing[0]);
            Ok(())
        }
        (None, incoming) => by_mpi::exchange(comm, pattern, outgoing, incoming, element),
    }
}

/// `from` and `to` hold this rank's blocks, of `block` bytes each, side by side.
#[inline]
pub fn exchange_equal(
    comm: &Comm,
    pattern: Pattern,
    from: Source,
    to: Target,
    block: usize,
    element: Element,
) -> Result<()> {
    let (given, wanted) = (pattern.outgoing_blocks(comm), pattern.sources(comm).len());
    assert!(from.len() == given * block && to.len() == wanted * block);
    let rank = comm.own_index();
    if from.is(to)
        && !to.is_empty()
        && rank.is_some()
        && comm.size() > 1
        && matches!(pattern, Pattern::AllToAll)
    {
        return all_to_all_in_place(comm, to, element);
    }
    if from.overlaps(to) {
        let in_place = rank.is_some_and(|rank| match pattern {
            Pattern::Gather(_) | Pattern::AllGather => from.is(to.block(rank, block)),
            Pattern::Scatter(_) => to.is(from.block(rank, block)),
            Pattern::AllToAll => comm.size() == 1 && from.is(to),
        });
        if !in_place {
            bail!(Argument, "the input and the output of {} overlap", pattern.name());
        }
    }
    record::payload(from.len());
    memory::prepare(to);
    let lane = comm.begin_collective(rank.map_or(0, |_| block * comm.size()))?;
    // MPI's gathers and scatters forward many blocks as one message, and count its bytes in `int`.
    let is_forwarded = rank.is_some() && !matches!(pattern, Pattern::AllToAll);
    let large = block * if is_forwarded { comm.size() } else { 1 } > settings::get().int_limit;
    if let Some(lane) = lane {
        return lane::exchange_equal(comm, lane, pattern, from, to, block, element);
    } else if comm.is_alone() {
        to.copy_from(from);
        return Ok(());
    } else if !large && !needs_large_temporary(comm, pattern, block) {
        return by_mpi::exchange_equal(comm, pattern, from, to, block);
    }
    let outgoing = Vec::from_iter((0..given).map(|index| from.block(index, block)));
    let blocks = &Vec::from_iter((0..wanted).map(|index| to.block(index, block)));
    by_mpi::exchange(comm, pattern, &outgoing, Incoming::Agreed { blocks, large }, element)
}

/// Open MPI's all-gather, and MPICH's gather and scatter, may rotate all the data through a
/// temporary; their `v` forms do not.
fn needs_large_temporary(comm: &Comm, pattern: Pattern, block: usize) -> bool {
    let rotates = match pattern {
        Pattern::AllGather => comm.size() > 2,
        Pattern::Gather(_) | Pattern::Scatter(_) => true,
        Pattern::AllToAll => false,
    };
    rotates && !comm.is_inter() && block * comm.size() >= 4 << 20 && block >= 1 << 20
}

#[inline(never)]
fn all_to_all_in_place(comm: &Comm, data: Target, element: Element) -> Result<()> {
    let (copy, block) = (Scratch::new(data.len())?, data.len() / comm.size());
    if comm.options().device_buffers && !comm.collectives_on_lane() {
        // Only MPI can read what may be on a GPU.
        Communicator::own().copy(data.as_source(), copy.target())?;
    } else {
        copy.target().copy_from(data.as_source());
    }
    exchange_equal(comm, Pattern::AllToAll, copy.source(), data, block, element)
}

#[inline]
pub fn all_gather(comm: &Comm, own: Source, all: Target, element: Element) -> Result<()> {
    exchange_equal(comm, Pattern::AllGather, own, all, own.len(), element)
}

#[inline]
pub fn all_to_all(comm: &Comm, from: Source, to: Target, element: Element) -> Result<()> {
    exchange_equal(comm, Pattern::AllToAll, from, to, from.len() / comm.peers(), element)
}

/// One block each way for each rank, of sizes that the ranks have exchanged.
pub fn all_to_all_v(
    comm: &Comm,
    outgoing: &[Source],
    blocks: &[Target],
    element: Element,
) -> Result<()> {
    exchange(comm, Pattern::AllToAll, outgoing, Incoming::Agreed { blocks, large: true }, element)
}

pub fn all_gather_any(comm: &Comm, own: Source, element: Element, place: Place) -> Result<()> {
    exchange(comm, Pattern::AllGather, &[own], Incoming::Unknown(place), element)
}

pub fn all_to_all_any(
    comm: &Comm,
    outgoing: &[Source],
    element: Element,
    place: Place,
) -> Result<()> {
    exchange(comm, Pattern::AllToAll, outgoing, Incoming::Unknown(place), element)
}

/// At most one message for each rank, empty ones too. `place` gets the senders, ascending, with
/// their sizes. Only if `comm.collectives_on_lane()`.
pub fn sparse_on_lane<'a>(
    comm: &Comm,
    messages: &[(usize, Source)],
    element: Element,
    place: impl FnOnce(&[(usize, usize)]) -> Result<Targets<'a>>,
) -> Result<()> {
    let lane = comm.begin_collective(0)?.expect("the caller has checked");
    lane::exchange_sparse(comm, lane, messages, element, place)
}

/// Each rank asks for `count` elements. On the root, `shares` gives the memory that holds so many
/// elements, and its own share stays there. Elsewhere `own` gives the room.
pub fn scatter_requested<'a>(
    comm: &Comm,
    count: i64,
    element: Element,
    root: Root,
    shares: impl Fn(usize) -> Result<Source<'a>>,
    own: impl Fn(usize) -> Result<Target<'a>>,
) -> Result<()> {
    if let Some(lane) = comm.collective_lane() {
        let (shares, own) = (|total| shares(total).ok(), |count| own(count).ok());
        if lane::try_scatter_requested(
            comm,
            lane,
            element,
            root,
            count.try_into().ok(),
            shares,
            own,
        )? {
            return Ok(());
        }
    }
    // Here all ranks learn all counts, and so name a bad one alike.
    comm.check_intra("a scatter of requested counts")?;
    let mut counts = SmallVec::<[i64; 4]>::from_elem(0, comm.size());
    let own_count = [count];
    let (from, to) = (Source::of(&own_count), Target::of(&mut counts));
    match Short::route(comm) {
        Some(short) => short.exchange(Pattern::AllGather, from, to, from.len(), Element::I64)?,
        None => all_gather(comm, from, to, Element::I64)?,
    }
    let mut sum = 0usize;
    for (rank, &count) in counts.iter().enumerate() {
        let count = usize::try_from(count)
            .map_err(|_| error!(Argument, "rank {rank} asks for a negative count, {count}"))?;
        sum = sum.saturating_add(count);
    }
    let bytes = element.bytes(sum)?;
    comm.expect_bytes(bytes)?;
    let (mut outgoing, mut room) = (SmallVec::<[Source; 8]>::new(), Target::EMPTY);
    if root.is_here {
        let mut all = shares(sum)?;
        for &count in &counts {
            outgoing.push(all.split_off(count as usize * element.size));
        }
        outgoing[root.rank()] = Source::EMPTY;
    } else {
        room = own(count as usize)?;
    }
    let incoming = Incoming::Agreed { blocks: &[room], large: bytes > settings::get().int_limit };
    memory::prepare(room);
    route(comm, Pattern::Scatter(root), &outgoing, incoming, element)
}
