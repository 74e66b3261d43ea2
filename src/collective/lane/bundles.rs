//! Routes small blocks, and the sizes of the others, in log2(p) steps (Bruck's algorithm).
//!
//! In the step for each power of two, a rank sends one bundle to the rank that far ahead. A block
//! rides along if that bit is set in the distance it has left to go.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::round::Round;
use super::step::Step;
use super::tree::{distances, wrap};
use crate::collective::Pattern;
use crate::error::Result;
use crate::memory::{Source, Target};

/// Up to here, a message to each rank costs less than forwarding.
pub const MOST_RANKS_UNBUNDLED: usize = 8;
pub const LARGEST_BUNDLED: usize = 256;

/// Stands before each block in a bundle. An all-gather's blocks are for everybody, whatever `to` is.
#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Label {
    from: u16,
    to: u16,
    size: u64,
}

/// The labels in `bundle`, each with the place of the whole entry.
fn entries(bundle: &[u8]) -> impl Iterator<Item = (Label, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let label: Label = bytemuck::pod_read_unaligned(bundle.get(at..at + size_of::<Label>())?);
        let carried = Some(label.size as usize).filter(|&size| size <= LARGEST_BUNDLED);
        let entry = at..at + size_of::<Label>() + carried.unwrap_or(0);
        at = entry.end;
        Some((label, entry))
    })
}

pub struct Arrived {
    bundle: Vec<u8>,
    /// By source: the size, and where the block is if it came along.
    index: Vec<Option<(usize, Range<usize>)>>,
}

impl Arrived {
    pub fn size(&self, from: usize) -> Option<usize> {
        self.index[from].as_ref().map(|(size, _)| *size)
    }

    /// Fills `room` if the block came along, and says whether it did.
    pub fn deliver(&self, round: &Round, from: usize, room: Target) -> Result<bool> {
        let (size, place) = self.index[from].clone().unwrap_or_default();
        round.check_size(from, size, room.len())?;
        if size <= LARGEST_BUNDLED {
            room.copy_from(Source::of(&self.bundle[place]));
        }
        Ok(size <= LARGEST_BUNDLED)
    }
}

/// Whether `rank` sends in the step for `distance`. In a gather or scatter most have nothing to.
fn sends(pattern: Pattern, rank: usize, size: usize, distance: usize) -> bool {
    match pattern {
        Pattern::Gather(root) => wrap(root.rank() + size - rank, size) % (2 * distance) == distance,
        Pattern::Scatter(root) => {
            wrap(rank + size - root.rank(), size) < distance.min(size - distance)
        }
        Pattern::AllGather | Pattern::AllToAll => true,
    }
}

pub fn route<'a>(
    round: &Round,
    pattern: Pattern,
    block_for: &dyn Fn(usize) -> Option<Source<'a>>,
) -> Result<Box<Arrived>> {
    let (rank, size) = (round.rank(), round.size());
    let for_all = matches!(pattern, Pattern::AllGather);
    let mut held = Vec::new();
    for to in pattern.destinations(round.comm).filter(|&to| (to == rank) == for_all) {
        if let Some(block) = block_for(to) {
            held.extend(bytemuck::bytes_of(&Label {
                from: rank as u16,
                to: to as u16,
                size: block.len() as u64,
            }));
            if block.len() <= LARGEST_BUNDLED {
                block.append_to(&mut held);
            }
        }
    }
    let (mut kept, mut given) = (Vec::<u8>::new(), Vec::<u8>::new());
    for distance in distances(size) {
        kept.clear();
        given.clear();
        for (label, entry) in entries(&held) {
            let rides = match for_all {
                true => wrap(rank + size - usize::from(label.from), size) < size - distance,
                false => wrap(usize::from(label.to) + size - rank, size) & distance != 0,
            };
            if rides {
                given.extend(&held[entry.clone()]);
            }
            if for_all || !rides {
                kept.extend(&held[entry]);
            }
        }
        let (behind, mut step) = (wrap(rank + size - distance, size), Step::new(round));
        if sends(pattern, rank, size, distance) {
            step.send(wrap(rank + distance, size), Source::of(&given))?;
        }
        if sends(pattern, behind, size, distance) {
            let end = kept.len();
            kept.resize(end + step.envelope_from(behind)?.bytes, 0);
            step.receive(behind, Target::of(&mut kept[end..]));
        }
        step.finish()?;
        drop(step);
        std::mem::swap(&mut held, &mut kept);
    }
    let mut index = vec![None; size];
    for (label, entry) in entries(&held) {
        index[usize::from(label.from)] =
            Some((label.size as usize, entry.start + size_of::<Label>()..entry.end));
    }
    Ok(Box::new(Arrived { bundle: held, index }))
}
