//! Broadcasts, of a size that all ranks know or that only the root does.

use super::{Place, by_mpi, lane};
use crate::comm::{Comm, Root};
use crate::element::Element;
use crate::error::Result;
use crate::framed::{Expected, Frame, Message, Shape, list};
use crate::memory::{self, Source, Target, TargetGrid};
use crate::record;

/// What a rank brings to a broadcast.
#[derive(Clone, Copy)]
pub(super) enum Buffer<'a> {
    Given(memory::SourceGrid<'a>),
    Wanted(TargetGrid<'a>),
}

impl<'a> Buffer<'a> {
    #[inline]
    pub fn as_source(self) -> memory::SourceGrid<'a> {
        match self {
            Self::Given(data) => data,
            Self::Wanted(room) => room.as_source(),
        }
    }
}

#[inline(always)]
fn of_known_size(comm: &Comm, buffer: Buffer, element: Element, root: Root) -> Result<()> {
    let bytes = buffer.as_source().len();
    record::payload(bytes);
    match comm.begin_collective(if comm.is_inter() { 0 } else { bytes })? {
        Some(lane) => lane::broadcast(comm, lane, buffer, element, root.rank()),
        None if comm.is_alone() => Ok(()),
        None => by_mpi::broadcast(comm, buffer, bytes, root),
    }
}

/// The root's `data` is only read.
#[inline]
pub fn broadcast(comm: &Comm, data: Target, element: Element, root: Root) -> Result<()> {
    if root.is_here {
        return of_known_size(comm, Buffer::Given(data.as_source().into()), element, root);
    }
    memory::prepare(data);
    of_known_size(comm, Buffer::Wanted(data.into()), element, root)
}

/// The root's side of a broadcast whose size the others learn.
#[inline]
pub fn broadcast_any(comm: &Comm, message: &Message, root: Root) -> Result<()> {
    comm.check_intra("a broadcast of unknown size")?;
    record::payload(message.data.len());
    match comm.begin_collective(0)? {
        Some(lane) => lane::broadcast_any(comm, lane, message),
        None if comm.size() == 1 => Ok(()),
        None => by_mpi::broadcast_any(comm, message, root),
    }
}

/// The other side of `broadcast_any`.
#[inline]
pub fn receive_broadcast<'a>(
    comm: &Comm,
    expected: Expected,
    root: Root,
    place: impl FnOnce(&Frame) -> Result<TargetGrid<'a>>,
) -> Result<()> {
    comm.check_intra("a broadcast of unknown size")?;
    let admit = |sent: &Frame| {
        let room = place(&expected.admit(sent, false, [root.rank(), comm.rank()])?)?;
        record::payload(room.len());
        memory::prepare(room.span());
        Ok(room)
    };
    match comm.begin_collective(0)? {
        Some(lane) => lane::receive_broadcast(comm, lane, expected, root.rank(), admit),
        None => by_mpi::receive_broadcast(comm, root, admit),
    }
}

pub fn broadcast_list(comm: &Comm, parts: &[Source], element: Element, root: Root) -> Result<()> {
    let batch = |batch: Source| of_known_size(comm, Buffer::Given(batch.into()), element, root);
    list::write(parts, element, |sizes| broadcast_any(comm, sizes, root), batch)
}

pub fn receive_broadcast_list(
    comm: &Comm,
    element: Element,
    root: Root,
    place: Place,
) -> Result<()> {
    let mut first = list::First::default();
    let room = &mut first;
    receive_broadcast(comm, Expected::any(Shape::List, element), root, move |frame| {
        Ok(list::First::resize(room, frame.bytes())?.into())
    })?;
    list::read(first.target().as_source(), place, |room| broadcast(comm, room, element, root))
}
