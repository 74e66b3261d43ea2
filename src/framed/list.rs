//! A list of sequences: a frame with their lengths, and then their elements in batches. The first
//! frame of a short list holds its elements too.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Expected, Frame, Message, Shape};
use crate::comm::Comm;
use crate::element::Element;
use crate::error::Result;
use crate::memory::{self, Scratch, SmallScratch, Source, Target, TargetGrid};
use crate::mpi;

/// Short sequences are packed together up to this size. A longer one travels from its own place.
const BATCH: usize = 256 << 10;

/// The most that a first frame with elements holds. MPI still sends it at once.
const SHORT: usize = 3968;
const LENGTH: usize = size_of::<usize>();
/// Marks the last length if the elements follow it.
const ELEMENTS_FOLLOW: usize = 1 << (usize::BITS - 1);

/// Holds a first frame.
pub type First = SmallScratch<SHORT>;
type Sizes = SmallVec<[usize; 64]>;
pub type Targets<'a> = SmallVec<[Target<'a>; 8]>;
/// Fills an empty list with the room for parts of these sizes in bytes. Returning it would copy it.
pub type Place<'p, 'a> = &'p mut dyn FnMut(&[usize], &mut Targets<'a>) -> Result<()>;

/// The parts of each batch that is not empty, and its size. Both sides derive them from the sizes.
fn batches(sizes: impl Iterator<Item = usize>) -> impl Iterator<Item = (Range<usize>, usize)> {
    let mut parts = sizes.enumerate().filter(|&(_, size)| size > 0).peekable();
    std::iter::from_fn(move || {
        let (first, mut bytes) = parts.next()?;
        let mut last = first;
        while let Some((next, size)) = parts.next_if(|(_, size)| bytes + size <= BATCH) {
            (last, bytes) = (next, bytes + size);
        }
        Some((first..last + 1, bytes))
    })
}

/// Passes the list on as `first` and any number of sequences.
pub fn write(
    parts: &[Source],
    element: Element,
    first: impl FnOnce(&Message) -> Result<()>,
    mut rest: impl FnMut(Source) -> Result<()>,
) -> Result<()> {
    let mut frame = Frame::new(Shape::List, element, parts.len(), 1);
    let bytes = parts.iter().fold(0_usize, |sum, part| sum.saturating_add(part.len()));
    if bytes > 0 && frame.bytes().saturating_add(bytes) <= SHORT {
        // A broadcast tells only the frame's size, which must then be one of whole lengths.
        frame.carried = bytes.next_multiple_of(LENGTH) as u16;
        let mut memory = First::default();
        let packed = memory.resize(frame.bytes())?;
        packed.slice(packed.len() - LENGTH..packed.len()).fill_zero();
        let mut elements = packed;
        let lengths = elements.split_off(parts.len() * LENGTH);
        for (index, part) in parts.iter().enumerate() {
            let mark = if index + 1 == parts.len() { ELEMENTS_FOLLOW } else { 0 };
            lengths.block(index, LENGTH).copy_from(Source::of(&[part.len() | mark]));
            elements.split_off(part.len()).copy_from(*part);
        }
        return first(&Message::new(frame, packed.as_source().into(), false));
    }
    let sizes = Sizes::from_iter(parts.iter().map(|part| part.len()));
    first(&Message::new(frame, Source::of(&sizes).into(), false))?;
    let mut scratch = Scratch::default();
    batches(sizes.iter().copied()).try_for_each(|(range, bytes)| match &parts[range] {
        [alone] => rest(*alone),
        several => {
            let mut room = scratch.at_least(bytes)?;
            let packed = room.as_source();
            several.iter().for_each(|part| room.split_off(part.len()).copy_from(*part));
            rest(packed)
        }
    })
}

/// Asks for the room of the parts, and fills it from the `first` frame, or else from the sequences
/// that `next` receives.
#[inline]
pub fn read<'a>(
    mut first: Source,
    place: impl FnOnce(&[usize], &mut Targets<'a>) -> Result<()>,
    next: impl FnMut(Target) -> Result<()>,
) -> Result<()> {
    let (mut sizes, mut has_elements) = (Sizes::new(), false);
    while !has_elements && !first.is_empty() {
        let length: usize = first.split_off(LENGTH).read();
        has_elements = length & ELEMENTS_FOLLOW != 0;
        sizes.push(length & !ELEMENTS_FOLLOW);
    }
    let mut parts = Targets::new();
    place(&sizes, &mut parts)?;
    if !has_elements {
        return read_batches(&parts, next);
    }
    unpack(first, &parts);
    Ok(())
}

#[inline]
fn unpack(mut packed: Source, parts: &[Target]) {
    parts.iter().for_each(|part| part.copy_from(packed.split_off(part.len())));
}

fn read_batches(parts: &[Target], mut next: impl FnMut(Target) -> Result<()>) -> Result<()> {
    let mut scratch = Scratch::default();
    batches(parts.iter().map(|part| part.len())).try_for_each(|(range, bytes)| {
        match &parts[range] {
            [alone] => {
                memory::prepare(*alone);
                next(*alone)
            }
            several => {
                let packed = scratch.at_least(bytes)?;
                next(packed).map(|()| unpack(packed.as_source(), several))
            }
        }
    })
}

pub fn send(comm: &Comm, to: usize, parts: &[Source], element: Element) -> Result<()> {
    let send = |message: &Message| super::send(comm, to, message);
    write(parts, element, send, |batch| send(&Message::sequence(batch, element)))
}

/// Returns the first frame to the inbox unless the list was placed, also if `place` throws.
struct Unplaced<'a> {
    comm: &'a Comm,
    from: usize,
    frame: Option<Frame>,
    first: &'a mut First,
}

impl Drop for Unplaced<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(frame) = self.frame
            && let Ok(route) = self.comm.state().route(self.from)
            && let Ok(mut inbox) = route.mailbox.inbox.lock(self.comm.threads())
        {
            inbox.put_back(frame, self.first.take().unwrap_or_else(|error| mpi::fatal(error)));
        }
    }
}

pub fn receive(comm: &Comm, from: usize, element: Element, place: Place) -> Result<()> {
    let (mut first, mut frame) = (First::default(), None);
    let (room, seen) = (&mut first, &mut frame);
    super::receive(comm, from, Expected::any(Shape::List, element), move |frame| {
        *seen = Some(*frame);
        Ok(First::resize(room, frame.bytes())?.into())
    })?;
    let Unplaced { frame, first, .. } = &mut Unplaced { comm, from, frame, first: &mut first };
    let place = |sizes: &[usize], rooms: &mut _| place(sizes, rooms).map(|()| *frame = None);
    read(first.target().as_source(), place, |room| {
        super::receive(comm, from, Expected::any(Shape::Sequence, element), |frame| {
            if frame.bytes() != room.len() {
                bail!(Mismatch, "rank {from} sent {frame} in the middle of a list");
            }
            Ok(TargetGrid::from(room))
        })
    })
}
