//! Non-blocking collectives. Each is one MPI call, so its request is MPI's own.
//!
//! A buffer that a rank does not use, such as a gather's result away from the root, is empty.

use super::{Entry, Registry, checks};
use crate::comm::{Comm, Root};
use crate::error::Result;
use crate::mpi::plain::{Block, Handle, Incoming, Outgoing, PerPeer, Reducer, Reduction};
use crate::mpi::{Communicator, Fold, sys};
use crate::record;

#[inline(always)]
fn start(
    comm: &Comm,
    name: &'static str,
    bytes: usize,
    request: &mut Handle,
    call: impl FnOnce(Communicator) -> Result<Handle>,
) -> Result<()> {
    *request = call(comm.caller())?;
    record::payload(bytes);
    Registry::started(comm, *request, || Entry::collective(name, bytes));
    Ok(())
}

pub fn start_barrier(comm: &Comm, request: &mut Handle) -> Result<()> {
    start(comm, "barrier", 0, request, Handle::start_barrier)
}

#[inline]
pub fn start_broadcast(
    comm: &Comm,
    data: Incoming,
    root: Root,
    request: &mut Handle,
) -> Result<()> {
    const MPICH_FAMILY: u32 = 2;
    // MPICH 4.0's MPI_Ibcast fails past 2 GiB, so there the root sends to each rank.
    if data.bytes() > i32::MAX as usize && sys::family() == MPICH_FAMILY {
        let part = |used: bool| if used { data } else { data.none() };
        let is_other = |peer| comm.own_index() != Some(peer);
        let sent = |peer| part(root.is_here && is_other(peer)).as_outgoing();
        let received = |peer| part(!root.is_here && peer == root.rank());
        let mut from: PerPeer<_> = (0..comm.peers()).map(sent).collect();
        let mut to: PerPeer<_> = (0..comm.peers()).map(received).collect();
        return start_exchange(comm, "broadcast", &mut from, &mut to, request);
    }
    start(comm, "broadcast", data.bytes(), request, |comm| {
        Handle::start_broadcast(comm, data, root.raw)
    })
}

#[inline(always)]
pub fn start_fold(
    comm: &Comm,
    fold: Fold,
    (from, to): (Outgoing, Incoming),
    count: usize,
    reducer: Reducer,
    request: &mut Handle,
) -> Result<()> {
    if matches!(fold, Fold::Inclusive | Fold::Exclusive) {
        comm.check_intra("a scan")?;
    }
    if !from.is(to) || comm.is_inter() {
        checks::apart(from, to)?;
    }
    let name = match fold {
        Fold::ToRoot(_) => "reduce",
        Fold::ToAll => "all-reduce",
        Fold::Inclusive => "scan",
        Fold::Exclusive => "exclusive scan",
    };
    start(comm, name, from.bytes().max(to.bytes()), request, |comm| {
        Handle::start_fold(comm, fold, from, to, Reduction::new(from.unit(), count, reducer)?)
    })
}

/// `count` is that of one block.
#[inline(always)]
pub fn start_blocks(
    comm: &Comm,
    kind: Block,
    (from, to): (Outgoing, Incoming),
    count: usize,
    request: &mut Handle,
) -> Result<()> {
    let own = comm.own_index().map(|rank| rank * count..(rank + 1) * count);
    let in_place = own.is_some_and(|own| match kind {
        Block::Gather { .. } | Block::AllGather => to.count() > 0 && from.is(to.slice(own)),
        Block::Scatter { .. } => from.count() > 0 && to.is(from.slice(own)),
        Block::AllToAll => from.is(to),
    });
    if !in_place {
        checks::apart(from, to)?;
    }
    let name = match kind {
        Block::Gather { .. } => "gather",
        Block::Scatter { .. } => "scatter",
        Block::AllGather => "all-gather",
        Block::AllToAll => "all-to-all",
    };
    start(comm, name, from.bytes().max(to.bytes()), request, |comm| {
        Handle::start_blocks(comm, kind, from, to, count, in_place)
    })
}

/// Any collective with variable counts, as one block to and from each peer.
pub fn start_exchange(
    comm: &Comm,
    name: &'static str,
    from: &mut [Outgoing],
    to: &mut [Incoming],
    request: &mut Handle,
) -> Result<()> {
    let sent: usize = from.iter().map(|block| block.bytes()).sum();
    let received = to.iter().map(|block| block.bytes()).sum();
    if let Some(own) = comm.own_index() {
        let (given, expected) = (from[own].count(), to[own].count());
        if given != expected {
            bail!(Argument, "rank {own} sends itself {given} elements, but expects {expected}");
        }
        if from[own].is(to[own]) {
            (from[own], to[own]) = (from[own].none(), to[own].none());
        }
    }
    checks::blocks_apart(from, to)?;
    start(comm, name, sent.max(received), request, |comm| Handle::start_exchange(comm, from, to))
}
