//! The route through MPI's own collectives, cut to fit `int`.

mod blocks;
mod openings;

pub(super) use blocks::{exchange, exchange_equal};

use std::ops::Range;

use super::broadcast::Buffer;
use super::{Fold, Reducer};
use crate::comm::{Comm, Root};
use crate::error::Result;
use crate::framed::{Frame, Message};
use crate::link::wire;
use crate::memory::{Bytes, Grid, Scratch, Source, Target, TargetGrid};
use crate::mpi::{Communicator, Operator};
use crate::wait::in_mpi;
use crate::{record, settings};

/// A broadcast of unknown size starts with this many bytes: a head and a small payload.
const OPENING: usize = 96;
/// MPI allocates temporaries as large as a reduction, so long ones are cut. Each rank's share of a
/// piece must still be worth a message.
const LARGEST_REDUCTION: usize = 4 << 20;
const SHARE: usize = 256 << 10;

#[inline(always)]
pub(super) fn fold(
    comm: &Comm,
    fold: Fold,
    input: Source,
    output: Target,
    reducer: &Reducer,
) -> Result<()> {
    record::left_to_mpi(input.len());
    let (element, bytes) = (reducer.element, input.len().max(output.len()));
    reducer.with_operator(
        #[inline(always)]
        |operator| {
            in_mpi(
                move || format!("a reduction of {bytes} bytes of type {element}"),
                #[inline(always)]
                || {
                    if bytes > LARGEST_REDUCTION.min(settings::get().chunk())
                        || (fold == Fold::Exclusive && comm.rank() == 0)
                    {
                        return fold_in_chunks(comm, fold, input, output, reducer, operator);
                    }
                    let count = element.count_in(bytes);
                    if count == 0 {
                        Ok(())
                    } else {
                        comm.state().mpi.fold(fold, input, output, count, operator.recipe())
                    }
                },
            )
        },
    )
}

#[inline(never)]
fn fold_in_chunks(
    comm: &Comm,
    fold: Fold,
    input: Source,
    output: Target,
    reducer: &Reducer,
    operator: &Operator,
) -> Result<()> {
    /// A buffer that MPI ignores on this rank is empty.
    fn part<const WRITABLE: bool>(buffer: Bytes<WRITABLE>, range: Range<usize>) -> Bytes<WRITABLE> {
        if buffer.is_empty() { buffer } else { buffer.slice(range) }
    }

    let (size, bytes) = (reducer.element.size, input.len().max(output.len()));
    let most = if comm.is_inter() {
        LARGEST_REDUCTION
    } else {
        LARGEST_REDUCTION.max(SHARE * comm.size())
    };
    let chunk = (settings::get().chunk().min(most) / size).max(1) * size;
    // MPI leaves rank 0's result of an exclusive scan undefined.
    let discards = fold == Fold::Exclusive && comm.rank() == 0 && reducer.is_dense();
    let unused = Scratch::new(if discards { bytes.min(chunk) } else { 0 })?;
    (0..bytes).step_by(chunk).try_for_each(|start| {
        let range = start..bytes.min(start + chunk);
        let to = if discards {
            unused.target().slice(0..range.len())
        } else {
            part(output, range.clone())
        };
        comm.state().mpi.fold(
            fold,
            part(input, range.clone()),
            to,
            range.len() / size,
            operator.recipe(),
        )
    })
}

/// `column` is the size of a matrix's columns, or else that of the whole buffer.
#[inline(always)]
pub(super) fn broadcast(comm: &Comm, buffer: Buffer, column: usize, root: Root) -> Result<()> {
    record::left_to_mpi(if root.is_here { buffer.as_source().len() } else { 0 });
    let (mpi, chunk) = (comm.state().mpi, settings::get().chunk());
    let bytes = buffer.as_source().len();
    in_mpi(
        move || format!("a broadcast of {bytes} bytes from rank {}", root.raw),
        #[inline(always)]
        || match buffer {
            Buffer::Given(data) => broadcast_chunks(mpi, data, column, chunk, root),
            Buffer::Wanted(room) => broadcast_chunks(mpi, room, column, chunk, root),
        },
    )
}

#[inline(always)]
fn broadcast_chunks<const WRITABLE: bool>(
    mpi: Communicator,
    grid: Grid<WRITABLE>,
    column: usize,
    chunk: usize,
    root: Root,
) -> Result<()> {
    if grid.len() <= chunk {
        return mpi.broadcast(grid, root.raw);
    }
    grid.pieces(column, chunk).try_for_each(|piece| mpi.broadcast(piece, root.raw))
}

fn broadcast_opening(comm: &Comm, opening: &mut [u8; OPENING], root: Root) -> Result<()> {
    let describe = || format!("a broadcast from rank {}", root.raw);
    in_mpi(describe, || comm.state().mpi.broadcast(TargetGrid::from(Target::of(opening)), root.raw))
}

fn broadcast_payload(comm: &Comm, buffer: Buffer, frame: &Frame, root: Root) -> Result<()> {
    broadcast(comm, buffer, frame.column_bytes(), root)?;
    // All ranks know the size now, and more is likely to follow.
    comm.expect_bytes(frame.bytes())
}

pub(super) fn broadcast_any(comm: &Comm, message: &Message, root: Root) -> Result<()> {
    let mut opening = [0u8; OPENING];
    let (_, joined) =
        wire::encode(&message.frame.envelope(0), message.data, Target::of(&mut opening));
    record::left_to_mpi(if joined { message.data.len() } else { 0 });
    broadcast_opening(comm, &mut opening, root)?;
    if joined {
        Ok(())
    } else {
        broadcast_payload(comm, Buffer::Given(message.data), &message.frame, root)
    }
}

pub(super) fn receive_broadcast<'a>(
    comm: &Comm,
    root: Root,
    admit: impl FnOnce(&Frame) -> Result<TargetGrid<'a>>,
) -> Result<()> {
    let mut opening = [0u8; OPENING];
    broadcast_opening(comm, &mut opening, root)?;

    let Some(wire::Head { frame, joined_at, .. }) = wire::decode(&opening) else {
        bail!(
            Mismatch,
            "rank {} expects a broadcast of unknown size, but rank {} sent another kind",
            comm.rank(),
            root.raw
        );
    };
    match (admit(&frame), joined_at) {
        (room, Some(at)) => {
            room.map(|room| room.write_at(0, Source::of(&opening[at..at + frame.bytes()])))
        }
        (Ok(room), None) => broadcast_payload(comm, Buffer::Wanted(room), &frame, root),
        (Err(refusal), None) => {
            // The other ranks need this one to take part.
            let unused = Scratch::new(frame.bytes())?;
            broadcast_payload(comm, Buffer::Wanted(unused.target().into()), &frame, root)
                .and(Err(refusal))
        }
    }
}
