//! Reductions. Operands always combine in rank order, in a tree that does not depend on timing, so
//! every rank and every rerun gets the same bits.

use std::ops::Range;

use smallvec::SmallVec;

use super::round::{self, Round};
use super::signature::{Call, Signature};
use super::step::Step;
use super::tree::distances;
use crate::collective::{Fold, Reducer};
use crate::comm::Comm;
use crate::error::Result;
use crate::link::{Lane, Method};
use crate::memory::{Scratch, Source, Target};

/// Long arrays go segment by segment, so that a rank's share of one stays in its cache.
const SHARE: usize = 128 << 10;
const LARGEST_SEGMENT: usize = 4 << 20;
const CHAIN_SEGMENT: usize = 32 << 10;

pub const LARGEST_SHORT: usize = 128;
/// A larger buffer is not kept for the next call.
const LARGEST_KEPT_SCRATCH: usize = 1 << 20;

/// The signature, and the root if there is one.
#[inline(always)]
fn describe(fold: Fold, bytes: usize, reducer: &Reducer) -> (Signature, Option<usize>) {
    let of = |call| {
        Signature::new(call, reducer.element)
            .combining(reducer.as_builtin().map(|(op, _)| op))
            .of_bytes(bytes)
    };
    match fold {
        Fold::ToRoot(root) => (of(Call::Reduce).rooted(root as usize), Some(root as usize)),
        Fold::ToAll => (of(Call::AllReduce), None),
        Fold::Inclusive => (of(Call::Scan), None),
        Fold::Exclusive => (of(Call::ExclusiveScan), None),
    }
}

/// `fold` for a built-in operation on at most `LARGEST_SHORT` bytes, which needs no segments.
#[inline(always)]
pub fn fold_short(
    comm: &Comm,
    lane: &Lane,
    fold: Fold,
    input: Source,
    output: Target,
    reducer: &Reducer,
) -> Result<()> {
    let (signature, root) = describe(fold, input.len(), reducer);
    round::run(
        comm,
        lane,
        signature,
        #[inline(always)]
        |round, scratch| {
            let work = Work { round, reducer, landing: Target::EMPTY };
            let spare = if fold == Fold::ToAll {
                Target::EMPTY
            } else {
                scratch.at_least(2 * LARGEST_SHORT)?
            };
            let partial = |index| spare.block(index, input.len());
            match fold {
                Fold::ToAll => work.reduce(input, output, None),
                Fold::ToRoot(_) => work.reduce(
                    input,
                    if root == Some(comm.rank()) { output } else { partial(0) },
                    root,
                ),
                _ => work.scan(input, output, [partial(0), partial(1)], fold == Fold::Exclusive),
            }
        },
    )
}

#[inline(never)]
pub(in crate::collective) fn fold(
    comm: &Comm,
    lane: &Lane,
    fold: Fold,
    input: Source,
    output: Target,
    reducer: &Reducer,
) -> Result<()> {
    let (element, bytes) = (reducer.element, input.len());
    let (signature, root) = describe(fold, bytes, reducer);
    round::run(comm, lane, signature, |round, scratch| {
        let mut segment = bytes;
        if bytes > SHARE {
            let most = LARGEST_SEGMENT.min(SHARE * comm.size());
            segment = bytes.min((most / element.size).max(1) * element.size);
        }
        let is_scan = matches!(fold, Fold::Inclusive | Fold::Exclusive);
        let chains = is_scan && comm.size() > 2 && bytes / comm.size() >= CHAIN_SEGMENT;
        if chains {
            segment = (CHAIN_SEGMENT / element.size).max(1) * element.size;
        }
        let has_output = root.is_none_or(|root| root == comm.rank());
        let spares = if is_scan { 2 } else { usize::from(!has_output) };
        let mut spare =
            scratch.at_least((spares + usize::from(reducer.as_builtin().is_none())) * segment)?;
        let partials = spare.split_off(spares * segment);
        let work = Work { round, reducer, landing: spare };
        let mut start = 0;
        loop {
            let range = start..bytes.min(start + segment);
            let (input, partial) =
                (input.slice(range.clone()), |index| partials.block(index, range.len()));
            let output = if has_output { output.slice(range.clone()) } else { partial(0) };
            match is_scan {
                true if chains => work.scan_along_chain(
                    input,
                    output,
                    [partial(0), partial(1)],
                    fold == Fold::Exclusive,
                )?,
                true => {
                    work.scan(input, output, [partial(0), partial(1)], fold == Fold::Exclusive)?
                }
                false => work.reduce(input, output, root)?,
            }
            start = range.end;
            if start == bytes {
                break;
            }
        }
        if scratch.target().len() > LARGEST_KEPT_SCRATCH {
            *scratch = Scratch::default();
        }
        Ok(())
    })
}

pub(super) struct Work<'a> {
    pub round: &'a Round<'a>,
    pub reducer: &'a Reducer<'a>,
    /// Where a caller's operation finds a peer's data. Kernels read it from the ring.
    landing: Target<'a>,
}

/// The largest power of two of ranks does the work. The first `extra` of them stand for a pair.
struct Cube {
    size: usize,
    extra: usize,
    root: Option<usize>,
}

impl Cube {
    #[inline]
    fn corner_of(&self, rank: usize) -> usize {
        if rank < 2 * self.extra { rank / 2 } else { rank - self.extra }
    }

    #[inline]
    fn rank_at(&self, corner: usize) -> usize {
        match self.root {
            _ if corner >= self.extra => corner + self.extra,
            Some(root) if root / 2 == corner => root,
            _ => 2 * corner,
        }
    }

    /// Whether `corner` is on the root's side of the cut at `distance`. All are if there is none.
    #[inline]
    fn faces_root(&self, corner: usize, distance: usize) -> bool {
        self.root.is_none_or(|root| (self.corner_of(root) ^ corner) & distance == 0)
    }
}

impl Work<'_> {
    #[inline(never)]
    pub fn give(&self, to: usize, data: Source) -> Result<()> {
        let mut step = Step::new(self.round);
        step.send_described(to, data.into(), [0; 2], Method::Pieces)?;
        step.finish()
    }

    pub fn take(&self, from: usize, room: Target) -> Result<()> {
        let mut step = Step::new(self.round);
        step.receive(from, room);
        step.finish()
    }

    /// Combines `own` with what `peer` sends into `out`, while `giving` goes to a rank.
    #[inline(always)]
    pub fn merge(
        &self,
        peer: usize,
        own: Source,
        out: Target,
        giving: Option<(usize, Source)>,
    ) -> Result<()> {
        let theirs_first = peer < self.round.rank();
        let mut step = Step::new(self.round);
        if let Some((to, data)) = giving {
            step.send_described(to, data.into(), [0; 2], Method::Pieces)?;
            if data.overlaps(out) {
                step.finish()?;
            }
        }
        let Some((_, kernel)) = self.reducer.as_builtin() else {
            return self.merge_by_caller(step, peer, own, out);
        };
        step.consume(
            peer,
            own.len(),
            #[inline(always)]
            move |at: usize, theirs: Source| {
                let (own, out) =
                    (own.slice(at..at + theirs.len()), out.slice(at..at + theirs.len()));
                let (left, right) = if theirs_first { (theirs, own) } else { (own, theirs) };
                kernel.apply(left, right, out);
            },
        )
    }

    #[inline(never)]
    pub fn merge_apart(&self, peer: usize, own: Source, out: Target) -> Result<()> {
        self.merge(peer, own, out, None)
    }

    #[inline(never)]
    fn merge_by_caller<'s>(
        &'s self,
        mut step: Step<'s>,
        peer: usize,
        own: Source,
        out: Target,
    ) -> Result<()> {
        let theirs = self.landing.slice(0..own.len());
        step.receive(peer, theirs);
        step.finish()?;
        if peer < self.round.rank() {
            return self.reducer.apply(theirs.as_source(), own, out);
        }
        self.reducer.combine(own, theirs)?;
        out.copy_from(theirs.as_source());
        Ok(())
    }

    #[inline(always)]
    fn reduce(&self, input: Source, output: Target, root: Option<usize>) -> Result<()> {
        let (rank, size) = (self.round.rank(), self.round.size());
        let cube = Cube { size: 1 << size.ilog2(), extra: size - (1 << size.ilog2()), root };
        let (corner, mut own) = (cube.corner_of(rank), input);
        let mate = (rank < 2 * cube.extra).then_some(rank ^ 1);
        if let Some(mate) = mate {
            if cube.rank_at(corner) == mate {
                self.give(mate, input)?;
                return if root.is_none() { self.take(mate, output) } else { Ok(()) };
            }
            self.merge_apart(mate, input, output)?;
            own = output.as_source();
        }
        let one_record = input.len() <= self.round.lane.collective_pipes()[0].largest_whole();
        if one_record || (root.is_some() && cube.size == 2) {
            for distance in distances(cube.size) {
                let peer = cube.rank_at(corner ^ distance);
                if !cube.faces_root(corner, distance) {
                    return self.give(peer, own);
                }
                self.merge(peer, own, output, root.is_none().then_some((peer, own)))?;
                own = output.as_source();
            }
        } else {
            self.reduce_by_halves(&cube, corner, own, output)?;
        }
        match mate.filter(|_| root.is_none()) {
            Some(mate) => {
                let mut step = Step::new(self.round);
                step.send(mate, output.as_source())?;
                step.finish()
            }
            None => Ok(()),
        }
    }

    /// Each corner reduces its own share, and then the shares are gathered.
    #[inline(never)]
    fn reduce_by_halves<'a>(
        &self,
        cube: &Cube,
        corner: usize,
        mut own: Source<'a>,
        output: Target<'a>,
    ) -> Result<()> {
        let size = self.reducer.element.size;
        let mut cuts = SmallVec::<[(usize, Range<usize>, Range<usize>); 8]>::new();
        let mut share = 0..own.len();
        for distance in distances(cube.size) {
            let middle = share.start + share.len() / size / 2 * size;
            let (lower, upper) = (share.start..middle, middle..share.end);
            let (kept, given) =
                if corner & distance == 0 { (lower, upper) } else { (upper, lower) };
            let peer = cube.rank_at(corner ^ distance);
            self.merge(
                peer,
                own.slice(kept.clone()),
                output.slice(kept.clone()),
                Some((peer, own.slice(given.clone()))),
            )?;
            (own, share) = (output.as_source(), kept.clone());
            cuts.push((distance, kept, given));
        }
        for (distance, kept, given) in cuts.into_iter().rev() {
            let (peer, mut step) = (cube.rank_at(corner ^ distance), Step::new(self.round));
            if cube.faces_root(corner ^ distance, distance) {
                step.send(peer, output.slice(kept).as_source())?;
            }
            if !cube.faces_root(corner, distance) {
                return step.finish();
            }
            step.receive(peer, output.slice(given));
            step.finish()?;
        }
        Ok(())
    }
}
