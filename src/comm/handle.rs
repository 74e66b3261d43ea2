//! The handle through which callers use a communicator.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::registry::{self, private_state, state_of};
use super::{State, in_mpi, set_up};
use crate::error::Result;
use crate::link::Lane;
use crate::mpi::{self, Communicator, Threads};

/// A communicator that is not the world's gets its lane at this collective, or at one that moves
/// this many bytes. Set-up costs about as much as either.
const COLLECTIVES_BEFORE_SET_UP: u32 = 32;
const BYTES_WORTH_SET_UP: usize = 1 << 20;

/// The C ABI says what each one means.
#[derive(Clone, Copy, Default)]
pub struct Options {
    pub private: bool,
    pub owned: bool,
    pub serial_calls: bool,
    pub zero_is_empty: bool,
    pub device_buffers: bool,
    pub int_counts: bool,
}

/// Ends a communicator when the last handle that shares it goes.
struct Owner {
    state: Arc<State>,
    detached: AtomicBool,
}

impl Drop for Owner {
    fn drop(&mut self) {
        if self.state.is_private {
            registry::close(&self.state);
        } else if !self.state.is_closed() && !self.detached.load(Relaxed) {
            // Nobody is there to take an error, and MPI's handler has seen it.
            let _ = self.state.mpi.free();
        }
    }
}

#[derive(Clone)]
pub struct Comm {
    state: Arc<State>,
    caller: Communicator,
    options: Options,
    threads: Threads,
    owner: Option<Arc<Owner>>,
    /// For a module above to keep something with the handle. Copies made later share it.
    pub extension: OnceLock<Arc<dyn Any + Send + Sync>>,
}

impl Comm {
    /// Local, unless the options ask for the private duplicate. Comes after `install`.
    #[inline(always)]
    pub fn wrap(caller: Communicator, options: Options) -> Result<Self> {
        let mut comm = Self::of_state(state_of(caller)?, options);
        if options.owned && !caller.is_predefined() {
            comm.own_state();
        }
        if options.private {
            if comm.state.private.get().is_none() {
                let private = private_state(caller)?;
                comm.state.private.get_or_init(|| private);
            }
            comm.state = comm.state.private.get().expect("just made").clone();
            if caller == Communicator::world() {
                comm.set_up()?;
            }
        }
        Ok(comm)
    }

    #[inline]
    pub fn of_state(state: Arc<State>, options: Options) -> Self {
        let threads = Threads::of_caller(options.serial_calls);
        Self { caller: state.mpi, state, options, threads, owner: None, extension: OnceLock::new() }
    }

    fn own_state(&mut self) {
        self.owner =
            Some(Arc::new(Owner { state: self.state.clone(), detached: AtomicBool::new(false) }));
    }

    /// Collective: the same ranks, with messages and a lane that no other handle shares.
    pub fn isolated(&self) -> Result<Self> {
        let mut comm = Self::of_state(private_state(self.state.mpi)?, self.options);
        comm.own_state();
        Ok(comm)
    }

    /// Leaves it to the caller to free the communicator.
    pub fn detach(&self) {
        if let Some(owner) = &self.owner {
            owner.detached.store(true, Relaxed);
        }
    }

    #[inline(always)]
    pub fn check_open(&self) -> Result<()> {
        match self.state.is_closed() {
            false => Ok(()),
            true if registry::is_finalizing() => {
                bail!(State, "Ferry was called after MPI_Finalize")
            }
            true => bail!(State, "the handle's communicator has been freed"),
        }
    }

    #[inline]
    pub fn state(&self) -> &State {
        &self.state
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.state.rank
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.state.size
    }

    /// The number of ranks that messages can go to: the other group's on an intercommunicator.
    #[inline]
    pub fn peers(&self) -> usize {
        self.state.peers()
    }

    #[inline]
    pub fn is_inter(&self) -> bool {
        self.state.remote_size.is_some()
    }

    /// This rank's place among its peers. It has none on an intercommunicator.
    #[inline]
    pub fn own_index(&self) -> Option<usize> {
        (!self.is_inter()).then_some(self.rank())
    }

    #[inline]
    pub fn options(&self) -> Options {
        self.options
    }

    #[inline]
    pub fn threads(&self) -> Threads {
        self.threads
    }

    /// The communicator that the handle was made from. Plain messages use it.
    #[inline]
    pub fn caller(&self) -> Communicator {
        self.caller
    }

    /// Ferry's own duplicate. The core uses its tags below 16.
    pub fn private(&self) -> Option<Communicator> {
        self.state.is_private.then_some(self.state.mpi)
    }

    pub fn world_rank(&self, peer: usize) -> Option<usize> {
        self.state.world_rank(peer)
    }

    /// Checks a caller's rank argument.
    #[inline(always)]
    pub fn peer(&self, rank: i32) -> Result<usize> {
        match usize::try_from(rank) {
            Ok(peer) if peer < self.peers() => Ok(peer),
            _ => bail!(
                Argument,
                "rank {rank} is out of range: the communicator has {} ranks",
                self.peers()
            ),
        }
    }

    #[inline(always)]
    pub fn check_intra(&self, what: &str) -> Result<()> {
        if self.is_inter() {
            bail!(Argument, "{what} does not work on an intercommunicator");
        }
        Ok(())
    }

    pub fn lend_tags(&self, tags: &[i32]) -> Result<()> {
        let bound = mpi::tag_upper_bound();
        if let Some((peer, tag)) =
            tags.iter().enumerate().find(|(_, tag)| !(0..=bound).contains(tag))
        {
            bail!(
                Argument,
                "tag {tag} for rank {peer} is not within 0 and MPI_TAG_UB, which is {bound}"
            );
        }
        self.state.lend_tags(tags)
    }

    /// Collective, the first time.
    pub fn set_up(&self) -> Result<()> {
        if self.state.outcome.get().is_none() {
            let outcome =
                in_mpi(|| "Ferry's collective set-up".into(), || set_up::run(&self.state))?;
            self.state.finish_set_up(outcome);
        }
        Ok(())
    }

    /// Collective: all ranks say that they are about to move this many bytes.
    #[inline]
    pub fn expect_bytes(&self, bytes: usize) -> Result<()> {
        if bytes >= BYTES_WORTH_SET_UP { self.set_up() } else { Ok(()) }
    }

    /// Every collective starts here, with a size that all ranks agree on, or 0.
    #[inline(always)]
    pub fn begin_collective(&self, bytes: usize) -> Result<Option<&Lane>> {
        if self.state.outcome.get().is_none() {
            self.set_up_if_due(bytes)?;
        }
        Ok(self.collective_lane())
    }

    #[inline(never)]
    fn set_up_if_due(&self, bytes: usize) -> Result<()> {
        let count = self.state.collectives_before_set_up.advance() + 1;
        let is_due = count >= COLLECTIVES_BEFORE_SET_UP || self.caller == Communicator::world();
        if is_due { self.set_up() } else { self.expect_bytes(bytes) }
    }

    #[inline(always)]
    pub fn collective_lane(&self) -> Option<&Lane> {
        let on_device = self.options.device_buffers && self.state.outcome.get()?.supports_gpus;
        self.state.collective_lane().filter(|_| !on_device)
    }

    pub fn collectives_on_lane(&self) -> bool {
        self.collective_lane().is_some()
    }

    /// Whether a collective is a local copy. MPI has to make that copy if it may be on a GPU.
    #[inline(always)]
    pub fn is_alone(&self) -> bool {
        self.size() == 1
            && !self.is_inter()
            && !(self.options.device_buffers && mpi::sys::supports_gpus())
    }

    /// What is off and why; empty if nothing is.
    pub fn lane_restriction(&self) -> &'static std::ffi::CStr {
        match self.state.outcome.get() {
            None => c"the lane is not set up yet",
            Some(_) if self.state.collective_lane().is_some() && !self.collectives_on_lane() => {
                c"collectives go to MPI: buffers may be on a GPU"
            }
            Some(outcome) => outcome.restriction,
        }
    }

    fn adopt(&self, made: Communicator) -> Result<Self> {
        Self::wrap(made, Options { owned: true, ..self.options })
    }

    /// Collective.
    pub fn duplicate(&self) -> Result<Self> {
        self.adopt(in_mpi(|| "duplicating a communicator".into(), || self.caller.duplicate())?)
    }

    /// Collective. Ranks without a colour get `None`.
    pub fn split(&self, colour: Option<i32>, key: i32) -> Result<Option<Self>> {
        if self.size() == 1 && !self.is_inter() {
            return colour.map(|_| self.duplicate()).transpose();
        }
        let made = in_mpi(|| "splitting a communicator".into(), || self.caller.split(colour, key))?;
        made.map(|made| self.adopt(made)).transpose()
    }

    /// Collective over `ranks`, whose order is the new one. Other ranks may call, and get `None`.
    pub fn subgroup(&self, ranks: &[i32]) -> Result<Option<Self>> {
        self.check_intra("making a subgroup")?;
        let mut listed = std::collections::HashSet::new();
        for &rank in ranks {
            if !listed.insert(self.peer(rank)?) {
                bail!(Argument, "rank {rank} is listed twice for the subgroup");
            }
        }
        if !listed.contains(&self.rank()) {
            return Ok(None);
        }
        if self.size() == 1 {
            return self.duplicate().map(Some);
        }
        self.adopt(in_mpi(|| "making a subgroup".into(), || self.caller.subgroup(ranks))?).map(Some)
    }
}
