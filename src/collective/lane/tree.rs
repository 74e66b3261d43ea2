//! The barrier, by dissemination, and broadcasts, down a binary tree.

use super::round::{self, Round};
use super::signature::{Call, Signature};
use super::step::Step;
use crate::collective::broadcast::Buffer;
use crate::comm::Comm;
use crate::element::Element;
use crate::error::Result;
use crate::framed::{Expected, Frame, Message, Shape};
use crate::link::{Envelope, Lane};
use crate::memory::{Source, SourceGrid, Target, TargetGrid};
use crate::wait;

/// In a tree with more than one level, a rank passes one segment on while it gets the next.
const SEGMENT: usize = 1 << 20;

/// The powers of two below `size`.
#[inline]
pub(super) fn distances(size: usize) -> impl Iterator<Item = usize> {
    (0..).map(|level| 1 << level).take_while(move |&distance| distance < size)
}

/// `rank`, which is below twice `size`, on a circle.
#[inline]
pub(super) fn wrap(rank: usize, size: usize) -> usize {
    if rank >= size { rank - size } else { rank }
}

pub(in crate::collective) fn barrier(comm: &Comm, lane: &Lane) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    round::run(
        comm,
        lane,
        Signature::new(Call::Barrier, Element::BYTE),
        #[inline(always)]
        |round, _| {
            distances(size).try_for_each(
                #[inline(always)]
                |distance| {
                    let mut step = Step::new(round);
                    step.send(wrap(rank + distance, size), Source::EMPTY)?;
                    step.receive(wrap(rank + size - distance, size), Target::EMPTY);
                    step.finish()
                },
            )
        },
    )
}

struct Tree<'a> {
    round: &'a Round<'a>,
    root: usize,
    /// This rank's distance from the root.
    position: usize,
}

impl<'a> Tree<'a> {
    #[inline]
    fn new(round: &'a Round<'a>, root: usize) -> Self {
        Self { round, root, position: wrap(round.rank() + round.size() - root, round.size()) }
    }

    #[inline]
    fn rank_at(&self, position: usize) -> usize {
        wrap(self.root + position, self.round.size())
    }

    #[inline]
    fn parent(&self) -> usize {
        self.rank_at((self.position - 1) / 2)
    }

    #[inline]
    fn segment(&self) -> usize {
        if self.round.size() > 3 { SEGMENT } else { usize::MAX }
    }

    /// One step: takes `room` from the parent, and gives `data` to the children.
    #[inline(always)]
    fn relay(
        &self,
        room: Option<TargetGrid>,
        data: Option<SourceGrid>,
        dims: [u64; 2],
    ) -> Result<()> {
        let children = 2 * self.position + 1..self.round.size().min(2 * self.position + 3);
        if room.is_none() && children.is_empty() {
            return Ok(());
        }
        let mut step = Step::new(self.round);
        if let Some(data) = data {
            let method = wait::method_for(children.len());
            for child in children {
                step.send_described(self.rank_at(child), data, dims, method)?;
            }
        }
        if let Some(room) = room {
            step.receive(self.parent(), room);
        }
        step.finish()
    }

    #[inline(always)]
    fn spread(&self, buffer: Buffer, column: usize, dims: [u64; 2]) -> Result<()> {
        if buffer.as_source().len() > self.segment() {
            return self.spread_segments(buffer, column, dims);
        }
        if let Buffer::Wanted(room) = buffer {
            self.relay(Some(room), None, dims)?;
        }
        self.relay(None, Some(buffer.as_source()), dims)
    }

    #[inline(never)]
    fn spread_segments(&self, buffer: Buffer, column: usize, dims: [u64; 2]) -> Result<()> {
        let Buffer::Wanted(room) = buffer else {
            return buffer
                .as_source()
                .pieces(column, SEGMENT)
                .try_for_each(|piece| self.relay(None, Some(piece), dims));
        };
        let mut previous = None;
        for piece in room.pieces(column, SEGMENT) {
            self.relay(Some(piece), previous.replace(piece.as_source()), dims)?;
        }
        self.relay(None, previous, dims)
    }
}

#[inline(never)]
pub(in crate::collective) fn broadcast(
    comm: &Comm,
    lane: &Lane,
    buffer: Buffer,
    element: Element,
    root: usize,
) -> Result<()> {
    let bytes = buffer.as_source().len();
    let signature = Signature::new(Call::Broadcast, element).rooted(root).of_bytes(bytes);
    round::run(comm, lane, signature, |round, _| {
        Tree::new(round, root).spread(buffer, bytes, [0; 2])
    })
}

#[inline]
fn signature_of_any(shape: Shape, element: Element, root: usize) -> Signature {
    Signature::new(Call::BroadcastAny, element).rooted(root).shaped(shape)
}

/// Messages carry the rows and columns, or the size of a sequence that takes several.
#[inline]
pub(in crate::collective) fn broadcast_any(
    comm: &Comm,
    lane: &Lane,
    message: &Message,
) -> Result<()> {
    let Message { frame, data } = message;
    round::run(comm, lane, signature_of_any(frame.shape, frame.element, comm.rank()), |round, _| {
        let tree = Tree::new(round, comm.rank());
        let dims = match frame.shape {
            Shape::Matrix => [frame.rows as u64, frame.cols as u64],
            _ if data.len() > tree.segment() => [data.len() as u64, 1],
            _ => [0; 2],
        };
        tree.spread(Buffer::Given(*data), frame.column_bytes(), dims)
    })
}

#[inline]
pub(in crate::collective) fn receive_broadcast<'a>(
    comm: &Comm,
    lane: &Lane,
    Expected { shape, element, .. }: Expected,
    root: usize,
    admit: impl FnOnce(&Frame) -> Result<TargetGrid<'a>>,
) -> Result<()> {
    round::run(comm, lane, signature_of_any(shape, element, root), |round, _| {
        let tree = Tree::new(round, root);
        let Envelope { bytes, dims, .. } = Step::new(round).envelope_from(tree.parent())?;
        let mut frame = Frame::new(shape, element, dims[0] as usize, dims[1] as usize);
        if shape != Shape::Matrix {
            let bytes = bytes.max(dims[0] as usize);
            let whole =
                Envelope { bytes, dims: [0; 2], ..Frame::new(shape, element, 0, 1).envelope(0) };
            frame = Frame::of(&whole).ok_or_else(|| {
                round.disagreement(
                    root,
                    format_args!("sends {bytes} bytes, which is of another type"),
                )
            })?;
        }
        tree.spread(Buffer::Wanted(admit(&frame)?), frame.column_bytes(), dims)
    })
}
