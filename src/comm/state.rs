//! What Ferry keeps for one communicator, shared by all handles to it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use super::set_up::Outcome;
use crate::error::Result;
use crate::link::{Counter, Lane, Mailbox, Questions, Route, wire};
use crate::memory::Scratch;
use crate::mpi::{Communicator, Exclusive};
use crate::{record, settings};

/// The tag of frames on a private duplicate.
const FRAME_TAG: i32 = 0;

struct Post {
    /// One for each peer, if the caller lent them.
    tags: Option<Box<[i32]>>,
    mailboxes: Box<[OnceLock<Box<Mailbox>>]>,
}

impl Post {
    #[inline]
    fn tag(&self, peer: usize) -> i32 {
        self.tags.as_ref().map_or(FRAME_TAG, |tags| tags[peer])
    }
}

/// This rank's side of the search for deadlocks.
pub struct Search {
    pub questions: Questions,
    /// The long waits now under way, with the report once another rank has proved one endless.
    pub waits: BTreeMap<u64, Option<String>>,
    pub next_wait: u64,
}

pub struct State {
    pub mpi: Communicator,
    pub rank: usize,
    pub size: usize,
    /// The size of the other group of an intercommunicator.
    pub remote_size: Option<usize>,
    /// Whether `mpi` is Ferry's own duplicate.
    pub is_private: bool,
    pub search: OnceLock<Mutex<Search>>,
    /// Held during a collective on the lane, with the buffer that those reuse.
    pub collective: Exclusive<Scratch>,
    /// Sparse exchanges by MPI so far.
    pub sparse_rounds: Counter,
    /// For each pattern of exchange by MPI: whether the last one had a block too long to travel with
    /// its size. It is the same on all ranks.
    pub had_long_block: [AtomicBool; 4],
    pub(super) outcome: OnceLock<Outcome>,
    pub(super) collectives_before_set_up: Counter,
    pub(super) private: OnceLock<Arc<State>>,
    post: OnceLock<Post>,
    closed: AtomicBool,
    unwatched: AtomicBool,
    passes_through: AtomicBool,
    world_ranks: OnceLock<Vec<i32>>,
}

impl State {
    /// A state that no registry knows of.
    pub fn new(mpi: Communicator, is_private: bool) -> Result<Self> {
        let state = Self {
            mpi,
            rank: mpi.rank()?,
            size: mpi.size()?,
            remote_size: mpi.remote_size()?,
            is_private,
            search: OnceLock::new(),
            collective: Exclusive::default(),
            sparse_rounds: Counter::default(),
            had_long_block: Default::default(),
            outcome: OnceLock::new(),
            collectives_before_set_up: Counter::default(),
            private: OnceLock::new(),
            post: OnceLock::new(),
            closed: AtomicBool::new(false),
            unwatched: AtomicBool::new(
                settings::get().timeout.is_none() && settings::get().int_limit == i32::MAX as usize,
            ),
            passes_through: AtomicBool::new(false),
            world_ranks: OnceLock::new(),
        };
        if is_private {
            state.post.get_or_init(|| state.new_post(None));
            if state.peers() > 1 || state.remote_size.is_some() {
                state.start_search(mpi);
            }
        }
        Ok(state)
    }

    /// For a few collectives at the end of the job.
    pub fn without_lane(mpi: Communicator) -> Result<Self> {
        let state = Self::new(mpi, false)?;
        state.outcome.get_or_init(|| Outcome::no_lane(c"the job is ending"));
        Ok(state)
    }

    /// The number of ranks that messages can go to.
    #[inline]
    pub fn peers(&self) -> usize {
        self.remote_size.unwrap_or(self.size)
    }

    /// Whether the communicator has been freed, or MPI finalized.
    #[inline]
    pub fn is_closed(&self) -> bool {
        self.closed.load(Relaxed)
    }

    /// Whether it is open, and neither a timeout nor a chunk size is set.
    #[inline(always)]
    pub fn is_unwatched(&self) -> bool {
        self.unwatched.load(Relaxed)
    }

    /// Whether it is also set up, and leaves a small collective to one plain MPI call.
    #[inline(always)]
    pub fn passes_through(&self) -> bool {
        self.passes_through.load(Relaxed)
    }

    pub(super) fn finish_set_up(&self, outcome: Outcome) {
        self.outcome.get_or_init(|| outcome);
        let by_mpi =
            self.collective_lane().is_none() && self.size > 1 && self.remote_size.is_none();

        self.passes_through.store(by_mpi && self.is_unwatched(), Relaxed);
    }

    /// False if it was closed already.
    pub(super) fn close(&self) -> bool {
        self.unwatched.store(false, Relaxed);
        self.passes_through.store(false, Relaxed);
        !self.closed.swap(true, Relaxed)
    }

    pub(super) fn start_search(&self, comm: Communicator) {
        let search =
            Search { questions: Questions::new(comm), waits: BTreeMap::new(), next_wait: 0 };
        self.search.get_or_init(|| Mutex::new(search));
    }

    #[inline]
    pub fn lane(&self) -> Option<&Lane> {
        self.outcome.get()?.lane.as_ref()
    }

    /// The lane, if it reaches all ranks.
    #[inline]
    pub fn collective_lane(&self) -> Option<&Lane> {
        self.lane().filter(|lane| lane.neighbours() + 1 == self.size)
    }

    fn new_post(&self, tags: Option<Box<[i32]>>) -> Post {
        Post { tags, mailboxes: (0..self.peers()).map(|_| OnceLock::new()).collect() }
    }

    pub(super) fn lend_tags(&self, tags: &[i32]) -> Result<()> {
        if self.post.get_or_init(|| self.new_post(Some(tags.into()))).tags.as_deref() != Some(tags)
        {
            bail!(State, "framed messages on this communicator already use other tags");
        }
        Ok(())
    }

    pub fn has_frames(&self) -> bool {
        self.post.get().is_some()
    }

    /// `peer` must be in range.
    #[inline(always)]
    pub fn route(&self, peer: usize) -> Result<Route<'_>> {
        let Some(post) = self.post.get() else {
            bail!(
                State,
                "framed messages need a handle made with FERRY_PRIVATE, or ferry_comm_lend_tags"
            );
        };
        Ok(Route {
            mailbox: post.mailboxes[peer].get_or_init(Box::default),
            pipe: self.lane().and_then(|lane| lane.frames(peer)),
            address: wire::Address { comm: self.mpi, peer, tag: post.tag(peer) },
            is_loopback: peer == self.rank && self.remote_size.is_none(),
        })
    }

    /// The mailbox for `peer`, if it has been used.
    pub fn used_mailbox(&self, peer: usize) -> Option<&Mailbox> {
        self.post.get()?.mailboxes[peer].get().map(|mailbox| &**mailbox)
    }

    /// False if `peer` has surely sent no frame, which spares making a mailbox to find that out.
    pub fn may_have_mail(&self, peer: usize) -> Result<bool> {
        let Some(post) = self.post.get() else { return Ok(false) };
        let is_near = self.used_mailbox(peer).is_some()
            || self.lane().is_some_and(|lane| lane.frames(peer).is_some());
        Ok(is_near
            || (self.size > 1 || self.remote_size.is_some())
                && self.mpi.probe(Some(peer), post.tag(peer))?.is_some())
    }

    /// `None` for a process of another job.
    pub fn world_rank(&self, peer: usize) -> Option<usize> {
        let ranks = self.world_ranks.get_or_init(|| self.mpi.world_ranks().unwrap_or_default());
        usize::try_from(*ranks.get(peer)?).ok()
    }

    /// Counts one message, if statistics or a trace are on.
    #[inline(always)]
    pub fn record_sent(&self, peer: usize, bytes: usize, route: record::Route) {
        if record::enabled()
            && let Some(world_peer) = self.world_rank(peer)
        {
            record::sent(world_peer, bytes, route);
        }
    }
}
