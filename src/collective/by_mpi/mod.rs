//! The route through MPI's own collectives, cut to fit `int`.

mod blocks;

pub(super) use blocks::{exchange, exchange_equal};

use super::broadcast::Buffer;
use super::{Fold, Reducer};
use crate::comm::{Comm, Root};
use crate::error::Result;
use crate::framed::{Frame, Message};
use crate::link::wire;
use crate::memory::{Bytes, Scratch, Source, Target, TargetGrid};
use crate::settings;
use crate::wait::in_mpi;

/// A broadcast of unknown size starts with this many bytes: a length, a head and a small payload.
const OPENING: usize = 96;
/// MPI allocates temporaries as large as a reduction, so long ones are cut. Each rank's share of a
/// piece must still be worth a message.
const LARGEST_REDUCTION: usize = 4 << 20;
const SHARE: usize = 256 << 10;

#[inline]
pub(super) fn fold(
    comm: &Comm,
    fold: Fold,
    input: Source,
    output: Target,
    reducer: &Reducer,
) -> Result<()> {
    /// A buffer that MPI ignores on this rank is empty.
    fn part<const WRITABLE: bool>(
        buffer: Bytes<WRITABLE>,
        range: std::ops::Range<usize>,
    ) -> Bytes<WRITABLE> {
        if buffer.is_empty() { buffer } else { buffer.slice(range) }
    }

    let (size, bytes) = (reducer.element.size, input.len().max(output.len()));
    let most = if comm.is_inter() {
        LARGEST_REDUCTION
    } else {
        LARGEST_REDUCTION.max(SHARE * comm.size())
    };
    let chunk = (settings::get().chunk().min(most) / size).max(1) * size;
    reducer.with_operator(|operator| {
        (0..bytes).step_by(chunk).try_for_each(|start| {
            let range = start..bytes.min(start + chunk);
            let (count, from, mut to) =
                (range.len() / size, part(input, range.clone()), part(output, range));
            // MPI leaves rank 0's result of an exclusive scan undefined.
            let unused = (fold == Fold::Exclusive && comm.rank() == 0 && reducer.is_dense())
                .then(|| Scratch::new(from.len()))
                .transpose()?;
            if let Some(unused) = &unused {
                to = unused.target();
            }
            let describe = || format!("a reduction of {count} x {}", reducer.element);
            in_mpi(describe, || comm.state().mpi.fold(fold, from, to, count, operator))
        })
    })
}

/// `column` is the size of a matrix's columns, or else that of the whole buffer.
#[inline]
pub(super) fn broadcast(comm: &Comm, buffer: Buffer, column: usize, root: Root) -> Result<()> {
    let (mpi, chunk) = (comm.state().mpi, settings::get().chunk());
    let describe =
        || format!("a broadcast of {} bytes from rank {}", buffer.as_source().len(), root.raw);
    in_mpi(describe, || match buffer {
        Buffer::Given(data) => {
            data.pieces(column, chunk).try_for_each(|piece| mpi.broadcast(piece, root.raw))
        }
        Buffer::Wanted(room) => {
            room.pieces(column, chunk).try_for_each(|piece| mpi.broadcast(piece, root.raw))
        }
    })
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
    let (len, joined) =
        wire::encode(&message.frame.envelope(0), message.data, Target::of(&mut opening[1..]));
    opening[0] = len as u8;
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
    let message = opening[1..].get(..opening[0].into()).unwrap_or_default();
    let Some(wire::Head { frame, joined_at, .. }) = wire::decode(message) else {
        bail!(
            Mismatch,
            "rank {} expects a broadcast of unknown size, but rank {} sent another kind",
            comm.rank(),
            root.raw
        );
    };
    match (admit(&frame), joined_at) {
        (room, Some(at)) => room.map(|room| room.write_at(0, Source::of(&message[at..]))),
        (Ok(room), None) => broadcast_payload(comm, Buffer::Wanted(room), &frame, root),
        (Err(refusal), None) => {
            // The other ranks need this one to take part.
            let unused = Scratch::new(frame.bytes())?;
            broadcast_payload(comm, Buffer::Wanted(unused.target().into()), &frame, root)
                .and(Err(refusal))
        }
    }
}
