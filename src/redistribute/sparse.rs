//! Sparse exchange: each rank has messages for a few others, and does not know who writes to it.

use smallvec::SmallVec;

use crate::collective;
use crate::comm::{Comm, Options};
use crate::element::{Element, Kind};
use crate::error::{Error, Result};

use crate::memory::{self, Source, Target};
use crate::mpi::sparse::Arena;
use crate::mpi::{self, Communicator, Request};
use crate::{record, wait};

/// Rounds take these in turn. Two are enough: nobody ends a round before all have begun it.
const TAGS: [i32; 2] = [16, 17];
pub(super) const FIRST_FREE_TAG: i32 = 18;

/// Collective. `messages` has one entry at most for each rank. `place(sender, count)` gives the room
/// for each message that comes. One that it refuses is dropped, and the error returned at the end.
#[inline]
pub fn exchange<'a>(
    comm: &Comm,
    messages: &[(usize, Source)],
    element: Element,
    mut place: impl FnMut(usize, usize) -> Result<Target<'a>>,
) -> Result<()> {
    comm.check_intra("a sparse exchange")?;
    check_destinations(messages)?;
    let (spare, mut refusal) = (Arena::default(), None::<Error>);
    let mut room_for = |from: usize, bytes: usize| {
        let placed = match bytes % element.size {
            0 => place(from, bytes / element.size),
            _ => Err(error!(
                Mismatch,
                "rank {from} sent {bytes} bytes, which are not whole elements ({element})"
            )),
        };
        placed.or_else(|error| {
            refusal.get_or_insert(error);
            spare.allocate(bytes)
        })
    };
    if comm.begin_collective(0)?.is_some() {
        collective::sparse_on_lane(comm, messages, element, |arriving| {
            arriving.iter().map(|&(from, bytes)| room_for(from, bytes)).collect()
        })?;
    } else if comm.size() == 1 {
        for &(own, data) in messages {
            room_for(own, data.len())?.copy_from(data);
        }
    } else {
        by_consensus(comm, messages, element, &spare, &mut room_for)?;
    }
    refusal.map_or(Ok(()), Err)
}

#[inline]
fn check_destinations(messages: &[(usize, Source)]) -> Result<()> {
    if messages.is_sorted_by(|lower, upper| lower.0 < upper.0) {
        return Ok(());
    }
    let mut ranks = SmallVec::<[usize; 32]>::from_iter(messages.iter().map(|&(to, _)| to));
    ranks.sort_unstable();
    match ranks.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => bail!(Argument, "a sparse exchange has two messages for rank {}", pair[0]),
        None => Ok(()),
    }
}

/// The non-blocking consensus of Hoefler, Siebert and Lumsdaine. A rank votes once its own messages
/// have been matched, and receives until all have voted. The vote also compares the element types.
fn by_consensus<'a>(
    comm: &Comm,
    messages: &[(usize, Source)],
    element: Element,
    spare: &'a Arena,
    room_for: &mut dyn FnMut(usize, usize) -> Result<Target<'a>>,
) -> Result<()> {
    let opened;
    let comm = match comm.private() {
        Some(_) => comm,
        None => {
            opened = Comm::wrap(
                comm.caller(),
                Options { private: true, owned: false, ..comm.options() },
            )?;
            &opened
        }
    };
    let class = if element.kind.is_integer() { Kind::Signed } else { element.kind };
    let label = (element.size as u64) << 8 | class as u64;
    let mut vote = [label, !label];
    let mut round = Round {
        comm,
        tag: TAGS[comm.state().sparse_rounds.advance() as usize % TAGS.len()],
        requests: SmallVec::new(),
        vote: Vote::Ahead(Target::of(&mut vote)),
        spare,
    };
    round.send(messages).unwrap_or_else(|error| mpi::fatal(error));
    round.finish(room_for);
    drop(round);
    if vote != [label, !label] {
        bail!(
            Mismatch,
            "ranks disagree on the element type of a sparse exchange: rank {} has {element}",
            comm.rank()
        );
    }
    Ok(())
}

enum Vote<'v> {
    Ahead(Target<'v>),
    Cast(Request<'v>),
    Counted,
}

struct Round<'r> {
    comm: &'r Comm,
    tag: i32,
    /// The sends, and the receives that have begun.
    requests: SmallVec<[Request<'r>; 8]>,
    vote: Vote<'r>,
    spare: &'r Arena,
}

impl<'r> Round<'r> {
    fn mpi(&self) -> Communicator {
        self.comm.state().mpi
    }

    fn send(&mut self, messages: &[(usize, Source<'r>)]) -> Result<()> {
        for &(to, data) in messages {
            record::payload(data.len());
            self.comm.state().record_sent(to, data.len(), record::Route::Mpi);
            self.requests.push(self.mpi().start_confirmed_send(data, to, self.tag)?);
        }
        Ok(())
    }

    /// MPI has the callers' buffers until the end, so an error cannot be returned.
    fn finish<'a: 'r>(&mut self, room_for: &mut dyn FnMut(usize, usize) -> Result<Target<'a>>) {
        wait::until_true(self.comm, "for a sparse exchange", || self.poll(room_for))
            .unwrap_or_else(|error| mpi::fatal(error));
    }

    fn poll<'a: 'r>(
        &mut self,
        room_for: &mut dyn FnMut(usize, usize) -> Result<Target<'a>>,
    ) -> Result<bool> {
        while let Some((from, bytes)) = self.mpi().probe(None, self.tag)? {
            let room = room_for(from, bytes)?;
            memory::prepare(room);
            self.requests.push(self.mpi().start_receive(room, from, self.tag)?);
        }
        while let Some(request) = self.requests.last_mut() {
            if !request.test()? {
                return Ok(false);
            }
            self.requests.pop();
        }
        if let Vote::Ahead(bits) = self.vote {
            self.vote = Vote::Cast(self.mpi().start_union(bits)?);
        }
        if let Vote::Cast(request) = &mut self.vote
            && request.test()?
        {
            self.vote = Vote::Counted;
        }
        Ok(matches!(self.vote, Vote::Counted))
    }
}

/// If a sink throws, the other ranks still need this one to take their messages and to vote.
impl Drop for Round<'_> {
    fn drop(&mut self) {
        if !matches!(self.vote, Vote::Counted) && !std::thread::panicking() {
            let spare = self.spare;
            self.finish(&mut |_, bytes| spare.allocate(bytes));
        }
    }
}
