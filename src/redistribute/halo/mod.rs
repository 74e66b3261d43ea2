//! Halo plans: ghost values that follow their owners, and flow back into them.

mod channel;
mod directory;
mod discovery;
mod ring;

use channel::{Channel, Format};

use crate::collective::Reducer;
use crate::comm::Comm;
use crate::element::{Element, Op};
use crate::error::Result;
use crate::memory::indexed::Selection;
use crate::memory::{Scratch, Source, Target};
use crate::{mpi, wait};

/// Up to this size, a message gains more from leaving early than from finding its receive posted.
const LARGEST_SENT_FIRST: usize = 1024;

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
    /// What the channels are prepared for, and whether any of them then uses MPI.
    format: Option<Format>,
    uses_mpi: bool,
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
            format: None,
            uses_mpi: false,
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
        let format = Format { element, block };
        if self.format != Some(format) {
            self.prepare(format)?;
        }
        // An error cannot be returned once MPI may be using the arrays.
        self.start(direction, from, to).unwrap_or_else(|error| mpi::fatal(error));
        self.stage = Stage::Begun(Exchange { direction, to, format });
        Ok(())
    }

    #[inline(never)]
    fn prepare(&mut self, format: Format) -> Result<()> {
        format.element.bytes(format.block)?;
        (self.format, self.uses_mpi) = (None, false);
        for channel in self.of_owned.iter_mut().chain(&mut self.of_ghosts) {
            channel.prepare(&self.comm, format)?;
            self.uses_mpi |= channel.uses_mpi();
        }
        self.format = Some(format);
        Ok(())
    }

    #[inline(always)]
    fn start(&mut self, direction: Direction, from: Source<'a>, to: Target<'a>) -> Result<()> {
        let uses_mpi = self.uses_mpi;
        let (comm, sending, receiving) = self.parts(direction);
        let array = (direction == Direction::Update).then_some(to);
        if uses_mpi {
            post_receives(comm, receiving, array, |bytes| bytes > LARGEST_SENT_FIRST)?;
        }
        for channel in sending {
            channel.send(comm, from)?;
        }
        if uses_mpi {
            post_receives(comm, receiving, array, |bytes| bytes <= LARGEST_SENT_FIRST)?;
        }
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
        let uses_mpi = self.uses_mpi;
        let (comm, sending, receiving) = self.parts(direction);
        if uses_mpi {
            // First, so that no later error returns while MPI has the arrays.
            finish_requests(comm, sending, receiving);
        }
        for channel in receiving {
            channel.receive(comm, sending, |items, message| match reducer {
                Some(reducer) => combine(items, message, to, format, reducer),
                None => {
                    items.scatter(message, to, format.width());
                    Ok(())
                }
            })?;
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

#[inline(never)]
fn post_receives<'a>(
    comm: &Comm,
    receiving: &mut [Channel<'a>],
    array: Option<Target<'a>>,
    of_size: impl Fn(usize) -> bool,
) -> Result<()> {
    let mut due =
        receiving.iter_mut().filter(|channel| channel.uses_mpi() && of_size(channel.bytes()));
    due.try_for_each(|channel| channel.post_receive(comm, array))
}

#[inline(never)]
fn finish_requests<'a>(comm: &Comm, sending: &mut [Channel<'a>], receiving: &mut [Channel<'a>]) {
    let mut by_mpi = receiving.iter().filter(|channel| channel.uses_mpi());
    by_mpi
        .try_for_each(|channel| channel.check_announcement(comm))
        .unwrap_or_else(|error| mpi::fatal(error));
    let mut left = sending.iter_mut().chain(receiving).peekable();
    let all_done = || {
        while let Some(channel) = left.peek_mut() {
            if !channel.test_request()? {
                return Ok(false);
            }
            left.next();
        }
        Ok(true)
    };
    wait::until_true(comm, "for a halo exchange", all_done)
        .unwrap_or_else(|error| mpi::fatal(error));
}

fn combine(
    items: &Selection,
    packed: Source,
    owned: Target,
    format: Format,
    reducer: &Reducer,
) -> Result<()> {
    let is_sum = matches!(reducer.as_builtin(), Some((Op::Sum, _)));
    if is_sum && items.try_add(packed, owned, format.width(), format.element) {
        return Ok(());
    }
    // A callback reads whole elements, which the ring does not align.
    let aligned = Scratch::new(packed.len())?;
    aligned.target().copy_from(packed);
    items.try_for_each_run(owned, aligned.source(), format.width(), |own, ghosts| {
        reducer.apply(own.as_source(), ghosts, own)
    })
}
