//! Halo plans: ghost values that follow their owners, and flow back into them.

mod channel;
mod directory;
mod discovery;

use channel::{Channel, Format};

use crate::collective::Reducer;
use crate::comm::Comm;
use crate::element::{Element, Op};
use crate::error::Result;
use crate::memory::indexed::Selection;
use crate::memory::{Source, Target};
use crate::{mpi, wait};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// From the owners to their ghosts.
    Update,
    /// From the ghosts into their owners.
    Accumulate,
}

#[derive(Clone, Copy)]
struct Exchange<'a> {
    direction: Direction,
    to: Target<'a>,
    format: Format,
}

enum Stage<'a> {
    Idle,
    Begun(Exchange<'a>),
    /// An exchange failed half-way, and may have left messages behind.
    Broken,
}

/// `'a` covers the arrays of every exchange.
pub struct Halo<'a> {
    of_owned: Vec<Channel<'a>>,
    of_ghosts: Vec<Channel<'a>>,
    stage: Stage<'a>,
    owned_count: usize,
    ghost_count: usize,
    /// Not shared, so that plans in flight together never see each other's messages.
    comm: Comm,
}

impl<'a> Halo<'a> {
    /// Collective. Takes the global indices that this rank owns, and those that it needs.
    pub fn new(comm: &Comm, owned: &[i64], ghosts: &[i64]) -> Result<Self> {
        comm.check_intra("a halo plan")?;
        let comm = comm.isolated()?;
        comm.set_up()?;
        let neighbours = discovery::discover(&comm, owned, ghosts)?;
        let open = |peers: Vec<_>| peers.into_iter().map(|(peer, items)| Channel::new(peer, items));
        Ok(Self {
            of_owned: open(neighbours.of_owned).collect(),
            of_ghosts: open(neighbours.of_ghosts).collect(),
            stage: Stage::Idle,
            owned_count: owned.len(),
            ghost_count: ghosts.len(),
            comm,
        })
    }

    /// The numbers of indices that an exchange reads and writes.
    #[inline]
    pub fn counts(&self, direction: Direction) -> [usize; 2] {
        match direction {
            Direction::Update => [self.owned_count, self.ghost_count],
            Direction::Accumulate => [self.ghost_count, self.owned_count],
        }
    }

    pub fn has_begun(&self) -> bool {
        matches!(self.stage, Stage::Begun(_))
    }

    /// The communicator, and the channels that send and receive.
    #[inline]
    fn parts(&mut self, direction: Direction) -> (&Comm, &mut [Channel<'a>], &mut [Channel<'a>]) {
        match direction {
            Direction::Update => (&self.comm, &mut self.of_owned, &mut self.of_ghosts),
            Direction::Accumulate => (&self.comm, &mut self.of_ghosts, &mut self.of_owned),
        }
    }

    /// Both arrays have `block` elements for each of their indices.
    #[inline]
    pub fn begin(
        &mut self,
        direction: Direction,
        from: Source<'a>,
        to: Target<'a>,
        block: usize,
        element: Element,
    ) -> Result<()> {
        self.comm.check_open()?;
        match self.stage {
            Stage::Idle => {}
            Stage::Begun(_) => bail!(State, "the halo plan's last exchange has not ended"),
            Stage::Broken => bail!(State, "an earlier exchange on this halo plan has failed"),
        }
        if from.overlaps(to) {
            bail!(Argument, "the owned values and the ghosts overlap");
        }
        let format = Format { element, block, width: element.bytes(block)? };
        self.stage = Stage::Broken;
        let (comm, sending, receiving) = self.parts(direction);
        sending
            .iter_mut()
            .chain(&mut *receiving)
            .try_for_each(|channel| channel.prepare(comm, format))?;
        // MPI may be using the arrays once the first request has started.
        let direct_room = (direction == Direction::Update).then_some(to);
        let mut start = || {
            receiving
                .iter_mut()
                .try_for_each(|channel| channel.expect(comm, direct_room, format))?;
            sending.iter_mut().try_for_each(|channel| channel.send(comm, from, format))
        };
        start().unwrap_or_else(|error| mpi::fatal(error));
        self.stage = Stage::Begun(Exchange { direction, to, format });
        Ok(())
    }

    /// An accumulation needs a `reducer`, and an update none.
    #[inline]
    pub fn end(&mut self, reducer: Option<&Reducer>) -> Result<()> {
        self.comm.check_open()?;
        let Stage::Begun(Exchange { direction, to, format }) = self.stage else {
            bail!(State, "no exchange has begun on this halo plan");
        };
        assert_eq!(reducer.is_some(), direction == Direction::Accumulate);
        self.stage = Stage::Broken;
        let (comm, sending, receiving) = self.parts(direction);
        // First, so that no later error returns while MPI has the arrays.
        finish_requests(comm, sending, receiving);

        let own = sending.iter().find(|channel| channel.peer() == comm.rank());
        for channel in receiving {
            match reducer {
                None => channel.receive_into(comm, own, to, format)?,
                Some(reducer) => {
                    channel.fetch(comm, format)?;
                    combine(channel.items(), channel.packed(own), to, format, reducer)?;
                }
            }
        }
        self.stage = Stage::Idle;
        Ok(())
    }
}

impl Drop for Halo<'_> {
    fn drop(&mut self) {
        if self.has_begun() && self.comm.check_open().is_err() {
            // MPI has ended, so its requests can no longer be waited for.
            std::mem::forget((
                std::mem::take(&mut self.of_owned),
                std::mem::take(&mut self.of_ghosts),
            ));
        }
    }
}

#[inline]
fn finish_requests<'a>(comm: &Comm, sending: &mut [Channel<'a>], receiving: &mut [Channel<'a>]) {
    for channel in receiving.iter_mut().chain(sending).filter(|channel| channel.has_request()) {
        wait::until_true(comm, "for a halo exchange", || channel.test_request())
            .unwrap_or_else(|error| mpi::fatal(error));
    }
}

fn combine(
    items: &Selection,
    packed: Source,
    owned: Target,
    format: Format,
    reducer: &Reducer,
) -> Result<()> {
    let is_sum = matches!(reducer.as_builtin(), Some((Op::Sum, _)));
    if is_sum && items.try_add(packed, owned, format.width, format.element) {
        return Ok(());
    }
    items.try_for_each_run(owned, packed, format.width, |own, ghosts| {
        reducer.apply(own.as_source(), ghosts, own)
    })
}
