//! Sparse exchange: each rank has messages for a few others, and does not know who writes to it.

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;

use crate::collective;
use crate::comm::{Comm, Options};
use crate::element::{Element, Kind};
use crate::error::{Error, Result};

use crate::memory::Arena;
use crate::memory::{self, Source, Target};
use crate::mpi::{self, Communicator, Request};
use crate::{record, wait};

/// Rounds take these in turn. Two are enough: nobody ends a round before all have begun it.
const TAGS: [i32; 2] = [16, 17];
pub(super) const FIRST_FREE_TAG: i32 = 18;

/// Up to here, telling every rank what it gets costs less than a consensus.
const MOST_RANKS_TOLD: usize = 8;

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
        by_mpi(comm, messages, element, &spare, &mut room_for)?;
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

#[inline(never)]
fn by_mpi<'a>(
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
    let (mut vote, mut agreed) = ([label, !label], true);
    let senders = if comm.size() <= MOST_RANKS_TOLD {
        let notices = exchange_notices(comm, messages, label)?;
        agreed = notices.iter().all(|notice| notice.label == label);
        let senders = notices.iter().enumerate().filter(|(_, notice)| notice.has_message != 0);
        Senders::Known(senders.map(|(from, notice)| (from, notice.bytes)).collect())
    } else {
        Senders::Unknown(Target::of(&mut vote))
    };
    let tag = TAGS[comm.state().sparse_rounds.advance() as usize % TAGS.len()];
    {
        let mut round = Round { comm, tag, requests: SmallVec::new(), senders, spare };
        round.send(messages).unwrap_or_else(|error| mpi::fatal(error));
        round.finish(room_for);
    }
    if !agreed || vote != [label, !label] {
        bail!(
            Mismatch,
            "ranks disagree on the element type of a sparse exchange: rank {} has {element}",
            comm.rank()
        );
    }
    Ok(())
}

/// What one rank tells another before it sends.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Notice {
    has_message: u64,
    bytes: usize,
    label: u64,
}

fn exchange_notices(
    comm: &Comm,
    messages: &[(usize, Source)],
    label: u64,
) -> Result<[Notice; MOST_RANKS_TOLD]> {
    let mut own = [Notice { has_message: 0, bytes: 0, label }; MOST_RANKS_TOLD];
    let mut theirs = own;
    for &(to, data) in messages {
        own[to] = Notice { has_message: 1, bytes: data.len(), label };
    }
    let (from, to) = (Source::of(&own[..comm.size()]), Target::of(&mut theirs[..comm.size()]));
    wait::in_mpi(
        || "a sparse exchange".into(),
        || comm.state().mpi.all_to_all(from, to, size_of::<Notice>()),
    )?;
    Ok(theirs)
}

/// Where the senders are unknown, this is the non-blocking consensus of Hoefler, Siebert and
/// Lumsdaine: a rank votes once its own messages have been matched, and receives until all have
/// voted. The vote compares the element types.
enum Senders<'v> {
    /// Those whose messages have no receive yet, each with the size.
    Known(SmallVec<[(usize, usize); MOST_RANKS_TOLD]>),
    /// With the vote that is to be cast.
    Unknown(Target<'v>),
    Voting(Request<'v>),
    Served,
}

struct Round<'r> {
    comm: &'r Comm,
    tag: i32,
    /// The sends, and the receives that have begun.
    requests: SmallVec<[Request<'r>; 8]>,
    senders: Senders<'r>,
    spare: &'r Arena,
}

type RoomFor<'f, 'a> = &'f mut dyn FnMut(usize, usize) -> Result<Target<'a>>;

impl<'r> Round<'r> {
    fn mpi(&self) -> Communicator {
        self.comm.state().mpi
    }

    fn send(&mut self, messages: &[(usize, Source<'r>)]) -> Result<()> {
        for &(to, data) in messages {
            record::payload(data.len());
            self.comm.state().record_sent(to, data.len(), record::Route::Mpi);
            self.requests.push(match self.senders {
                Senders::Known(_) => self.mpi().start_send(data, to, self.tag)?,
                _ => self.mpi().start_confirmed_send(data, to, self.tag)?,
            });
        }
        Ok(())
    }

    /// MPI has the callers' buffers until the end, so an error cannot be returned.
    fn finish<'a: 'r>(&mut self, room_for: RoomFor<'_, 'a>) {
        wait::until_true(self.comm, "for a sparse exchange", || self.poll(room_for))
            .unwrap_or_else(|error| mpi::fatal(error));
    }

    /// The sender and size of a message that has no receive yet.
    fn next_message(&self) -> Result<Option<(usize, usize)>> {
        match &self.senders {
            Senders::Known(left) => Ok(left.last().copied()),
            _ => self.mpi().probe(None, self.tag),
        }
    }

    fn poll<'a: 'r>(&mut self, room_for: RoomFor<'_, 'a>) -> Result<bool> {
        while let Some((from, bytes)) = self.next_message()? {
            let room = room_for(from, bytes)?;
            memory::prepare(room);
            self.requests.push(self.mpi().start_receive(room, from, self.tag)?);
            if let Senders::Known(left) = &mut self.senders {
                left.pop();
            }
        }
        while let Some(request) = self.requests.last_mut() {
            if !request.test()? {
                return Ok(false);
            }
            self.requests.pop();
        }
        let mpi = self.mpi();
        self.senders = match &mut self.senders {
            Senders::Unknown(vote) => Senders::Voting(mpi.start_union(*vote)?),
            Senders::Voting(request) => match request.test()? {
                true => Senders::Served,
                false => return Ok(false),
            },
            Senders::Known(_) | Senders::Served => Senders::Served,
        };
        Ok(matches!(self.senders, Senders::Served))
    }
}

/// If a sink throws, the other ranks still need this one to take their messages and to vote.
impl Drop for Round<'_> {
    fn drop(&mut self) {
        if !matches!(self.senders, Senders::Served) && !std::thread::panicking() {
            let spare = self.spare;
            self.finish(&mut |_, bytes| spare.allocate(bytes));
        }
    }
}
