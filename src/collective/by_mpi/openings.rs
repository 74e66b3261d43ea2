//! The first step of an exchange whose sizes the receivers do not know, or have yet to check. Among
//! few ranks it carries small blocks along, and is then the only step. It has room for them only if the
//! last exchange of that pattern could have used it.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use smallvec::SmallVec;

use super::blocks::{SMALL, exchange_equal, is_large};
use crate::collective::Pattern;
use crate::comm::Comm;
use crate::error::{Error, Result};
use crate::memory::{Source, Target};

/// An opening starts with the block's size, that of its sender's largest block, and its balance.
const HEAD_WORDS: usize = 3;
const CARRIED_WORDS: usize = 11;
const CARRIED_BYTES: usize = CARRIED_WORDS * size_of::<usize>();
/// Among more ranks, longer openings would cost more than they save.
const MOST_RANKS_CARRYING: usize = 32;

type Words = SmallVec<[usize; 4 * (HEAD_WORDS + CARRIED_WORDS)]>;

#[inline(always)]
fn had_long_block(comm: &Comm, pattern: Pattern) -> &AtomicBool {
    &comm.state().had_long_block[match pattern {
        Pattern::Gather(_) => 0,
        Pattern::Scatter(_) => 1,
        Pattern::AllGather => 2,
        Pattern::AllToAll => 3,
    }]
}

#[inline(always)]
pub(super) fn carries(comm: &Comm, pattern: Pattern) -> bool {
    comm.size() <= MOST_RANKS_CARRYING
        && !comm.is_inter()
        && !comm.options().device_buffers
        && !had_long_block(comm, pattern).load(Relaxed)
}

/// All ranks pass the same `block`: the size of the largest, or an estimate.
#[inline(always)]
pub(super) fn remember(comm: &Comm, pattern: Pattern, block: usize) {
    had_long_block(comm, pattern).store(block > CARRIED_BYTES, Relaxed);
}

/// Places the incoming blocks. Unless they have come along, gives their rooms and whether the data
/// is large. The ranks' `balance`s add up to 0, unless they disagree on a size.
#[inline(always)]
pub(super) fn exchange<'a, Rooms: Default + Deref<Target = [Target<'a>]>>(
    comm: &Comm,
    pattern: Pattern,
    outgoing: &[Source],
    balance: u64,
    place: impl FnOnce(&[usize]) -> Result<Rooms>,
    unbalanced: impl FnOnce() -> Error,
) -> Result<Option<(Rooms, bool)>> {
    let carries = carries(comm, pattern);
    let words = HEAD_WORDS + if carries { CARRIED_WORDS } else { 0 };
    let fits = |size: usize| carries && size <= CARRIED_BYTES;
    let largest = outgoing.iter().map(|block| block.len()).max().unwrap_or(0);
    let mut given = Words::from_elem(0, outgoing.len() * words);
    for (opening, block) in given.chunks_exact_mut(words).zip(outgoing) {
        opening[..HEAD_WORDS].copy_from_slice(&[block.len(), largest, balance as usize]);
        if fits(largest) {
            Target::of(&mut opening[HEAD_WORDS..]).slice(0..block.len()).copy_from(*block);
        }
    }
    if matches!(pattern, Pattern::Gather(_) | Pattern::Scatter(_)) {
        comm.check_intra("a gather or scatter of unknown sizes")?;
    }
    // All ranks of a gather have to learn how it goes on.
    let first = if matches!(pattern, Pattern::Gather(_)) { Pattern::AllGather } else { pattern };
    let mut got = Words::from_elem(0, first.sources(comm).len() * words);
    exchange_equal(
        comm,
        first,
        Source::of(&given),
        Target::of(&mut got),
        words * size_of::<usize>(),
    )?;

    let (mut sizes, mut largest, mut balance) = (SmallVec::<[usize; 8]>::new(), 0, 0);
    for opening in got.chunks_exact(words) {
        sizes.push(opening[0]);
        largest = opening[1].max(largest);
        balance = opening[2].wrapping_add(balance);
    }
    remember(comm, pattern, largest);
    if balance != 0 {
        return Err(unbalanced());
    }
    let rooms = if pattern.sources(comm).is_empty() { Rooms::default() } else { place(&sizes)? };
    if fits(largest) {
        for (room, opening) in rooms.iter().zip(got.chunks_exact(words)) {
            room.copy_from(Source::of(&opening[HEAD_WORDS..]).slice(0..room.len()));
        }
        return Ok(None);
    }
    let is_all_to_all = matches!(pattern, Pattern::AllToAll);
    if comm.is_inter() {
        // The two groups see different sizes.
        return Ok(Some((rooms, is_all_to_all)));
    }
    let most = if matches!(first, Pattern::AllGather) {
        sizes.iter().sum()
    } else {
        largest.saturating_mul(comm.size())
    };
    comm.expect_bytes(most)?;
    Ok(Some((rooms, is_large(most) || is_all_to_all && largest > SMALL)))
}
