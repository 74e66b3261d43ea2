//! A scatter of requested counts among few ranks, as one round: a request and its answer.

use super::bundles::MOST_RANKS_UNBUNDLED;
use super::round::{self, Round};
use super::signature::{Call, Signature};
use super::step::Step;
use crate::comm::{Comm, Root};
use crate::element::Element;
use crate::error::Result;
use crate::link::Lane;
use crate::memory::{self, Source, Target};
use crate::{record, wait};

/// The request of a rank with a bad argument.
const FAULTY: usize = usize::MAX;
/// The `dims` of the answer if any rank has one.
const DECLINED: [u64; 2] = [1, 0];

/// The root gives `count`, and `shares` for the total; the others give their `room`. `None` stands
/// for a bad argument. False on all ranks if there is one, or if the ranks are too many.
#[inline]
pub(in crate::collective) fn try_scatter_requested<'a>(
    comm: &Comm,
    lane: &Lane,
    element: Element,
    root: Root,
    count: Option<usize>,
    shares: impl FnOnce(usize) -> Option<Source<'a>>,
    room: impl FnOnce(usize) -> Option<Target<'a>>,
) -> Result<bool> {
    if comm.size() > MOST_RANKS_UNBUNDLED {
        return Ok(false);
    }
    let mut done = false;
    let signature = Signature::new(Call::ScatterRequested, element).rooted(root.rank());
    round::run(
        comm,
        lane,
        signature,
        #[inline(always)]
        |round, _| {
            done = match root.is_here {
                true => answer(round, count, element, shares)?,
                false => ask(round, root.rank(), count.and_then(room))?,
            };
            Ok(())
        },
    )?;
    Ok(done)
}

#[inline(always)]
fn ask(round: &Round, root: usize, room: Option<Target>) -> Result<bool> {
    let request = [room.map_or(FAULTY, Target::len)];
    room.into_iter().for_each(memory::prepare);
    let mut step = Step::new(round);
    step.send(root, Source::of(&request))?;
    round.pipe(root).expect(request[0]);
    let room = step.envelope_from(root)?.dims.ne(&DECLINED).then_some(room).flatten();
    step.receive(root, room.unwrap_or(Target::EMPTY));
    step.finish().map(|()| room.is_some())
}

#[inline(always)]
fn answer<'a>(
    round: &Round,
    count: Option<usize>,
    element: Element,
    shares: impl FnOnce(usize) -> Option<Source<'a>>,
) -> Result<bool> {
    let others = || (0..round.size()).filter(|&rank| rank != round.rank());
    let mut sizes = [0; MOST_RANKS_UNBUNDLED];
    sizes[round.rank()] = count.map_or(FAULTY, |count| count.saturating_mul(element.size));
    {
        let (mut step, requests) = (Step::new(round), Target::of(&mut sizes));
        others().for_each(|rank| step.receive(rank, requests.block(rank, size_of::<usize>())));
        step.finish()?;
    }
    let total = sizes.iter().fold(0_usize, |sum, &size| sum.saturating_add(size));
    let count = element.count_in(total);
    let mut rest =
        (total != FAULTY && count * element.size == total).then(|| shares(count)).flatten();
    let (dims, mut step) = (if rest.is_some() { [0; 2] } else { DECLINED }, Step::new(round));
    for (rank, &size) in sizes[..round.size()].iter().enumerate() {
        let share = rest.as_mut().map_or(Source::EMPTY, |rest| rest.split_off(size));
        if rank != round.rank() {
            record::payload(share.len());
            step.send_described(rank, share.into(), dims, wait::method_for(round.size() - 1))?;
        }
    }
    step.finish().map(|()| rest.is_some())
}
