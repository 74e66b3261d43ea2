//! A list of sequences: a frame with their lengths, and then their elements in batches.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Expected, Frame, Message, Shape};
use crate::comm::Comm;
use crate::element::Element;
use crate::error::Result;
use crate::memory::{self, Scratch, Source, Target, TargetGrid};

/// Short sequences are packed together up to this size. A longer one travels from its own place.
const BATCH: usize = 256 << 10;

pub type Targets<'a> = SmallVec<[Target<'a>; 8]>;
/// Gives the room for parts of these sizes in bytes.
pub type Place<'p, 'a> = &'p mut dyn FnMut(&[usize]) -> Result<Targets<'a>>;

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
    let sizes = SmallVec::<[usize; 32]>::from_iter(parts.iter().map(|part| part.len()));
    first(&Message::new(
        Frame::new(Shape::List, element, parts.len(), 1),
        Source::of(&sizes).into(),
        false,
    ))?;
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

/// The sizes that the first frame holds.
pub fn sizes_in(bytes: Source) -> SmallVec<[usize; 32]> {
    let mut sizes = SmallVec::from_elem(0, bytes.len() / size_of::<usize>());
    Target::of(&mut sizes).copy_from(bytes);
    sizes
}

/// Fills `parts` from the sequences that follow the first frame.
pub fn read(parts: &[Target], mut next: impl FnMut(Target) -> Result<()>) -> Result<()> {
    let mut scratch = Scratch::default();
    batches(parts.iter().map(|part| part.len())).try_for_each(|(range, bytes)| {
        match &parts[range] {
            [alone] => {
                memory::prepare(*alone);
                next(*alone)
            }
            several => {
                let mut packed = scratch.at_least(bytes)?;
                next(packed)?;
                several
                    .iter()
                    .for_each(|part| part.copy_from(packed.split_off(part.len()).as_source()));
                Ok(())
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
    first: Option<(Frame, Scratch)>,
}

impl Drop for Unplaced<'_> {
    fn drop(&mut self) {
        if let Some((frame, bytes)) = self.first.take()
            && let Ok(route) = self.comm.state().route(self.from)
            && let Ok(mut inbox) = route.mailbox.inbox.lock(self.comm.threads())
        {
            inbox.put_back(frame, bytes);
        }
    }
}

pub fn receive(comm: &Comm, from: usize, element: Element, place: Place) -> Result<()> {
    let first = std::cell::OnceCell::new();
    super::receive(comm, from, Expected::any(Shape::List, element), |frame| {
        let bytes = Scratch::new(frame.bytes())?;
        Ok(first.get_or_init(|| (*frame, bytes)).1.target().into())
    })?;
    let sizes = sizes_in(first.get().expect("it was received").1.source());
    let mut unplaced = Unplaced { comm, from, first: first.into_inner() };
    let parts = place(&sizes)?;
    unplaced.first = None;
    read(&parts, |room| {
        super::receive(comm, from, Expected::any(Shape::Sequence, element), |frame| {
            if frame.bytes() != room.len() {
                bail!(Mismatch, "rank {from} sent {frame} in the middle of a list");
            }
            Ok(TargetGrid::from(room))
        })
    })
}
