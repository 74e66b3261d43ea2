//! Receiving from one peer, or from several side by side.

use super::{Expected, Frame};
use crate::comm::Comm;
use crate::error::{Error, Result};
use crate::link::{Arrival, Delivery, Destination, Inbox, Progress, Route};
use crate::memory::{self, TargetGrid};
use crate::mpi::Guard;
use crate::record;
use crate::wait::{self, Edge, Need, Pending};

/// A wait for a peer's next frame, which stays in its place.
struct Watch<'a> {
    route: Route<'a>,
    inbox: Guard<'a, Inbox>,
    expected: Option<Expected>,
    next: Option<Arrival>,
}

impl<'a> Watch<'a> {
    #[inline(always)]
    fn new(comm: &'a Comm, from: usize, expected: Option<Expected>) -> Result<Self> {
        let route = comm.state().route(from)?;
        Ok(Self { inbox: route.mailbox.inbox.lock(comm.threads())?, route, expected, next: None })
    }

    #[inline(always)]
    fn wait(&mut self, comm: &Comm) -> Result<()> {
        if self.route.is_loopback
            && comm.threads().is_serial()
            && self.inbox.poll(&self.route)?.is_none()
        {
            bail!(
                Deadlock,
                "deadlock: rank {} waits for a message from itself, and has sent none",
                comm.rank()
            );
        }
        wait::until(comm, self)
    }

    /// Takes the frame that has come. `None` if that was all of it.
    #[inline(always)]
    fn take<'d, 'r: 'd>(
        &mut self,
        comm: &Comm,
        place: impl FnOnce(&Frame) -> Result<TargetGrid<'r>>,
    ) -> Result<Option<Delivery<'d>>>
    where
        'a: 'd,
    {
        let (next, expected) =
            (self.next.as_ref().expect("it has come"), self.expected.as_ref().expect("a receive"));
        let destination = admit(comm, self.route.address.peer, expected, &next.frame, place)?;
        self.inbox.receive(&self.route, next, destination)
    }
}

/// Where a frame goes, if it fits.
#[inline(always)]
fn admit<'r>(
    comm: &Comm,
    from: usize,
    expected: &Expected,
    sent: &Frame,
    place: impl FnOnce(&Frame) -> Result<TargetGrid<'r>>,
) -> Result<Destination<'r>> {
    let seen = expected.admit(sent, comm.options().zero_is_empty, [from, comm.rank()])?;
    let room = place(&seen)?;
    assert!(room.len() == seen.bytes());
    memory::prepare(room.span());
    record::payload(room.len());
    if seen.shape == sent.shape {
        return Ok(Destination::Memory(room));
    }
    // A zero that stands for an empty sequence, or the reverse.
    room.span().fill_zero();
    Ok(Destination::Consumer(&|_, _| {}))
}

impl Pending for Watch<'_> {
    #[inline(always)]
    fn poll(&mut self) -> Result<Progress> {
        if self.next.is_none() {
            self.next = self.inbox.poll(&self.route)?;
        }
        Ok(Progress::done_if(self.next.is_some()))
    }

    fn edges(&self) -> Vec<Edge> {
        let peer = self.route.address.peer;
        let what = self.expected.map_or("a message".into(), |expected| expected.to_string());
        let need = Need::SendFrame(self.route.mailbox.taken.get());
        let edge = Edge { peer, need, text: format!("to receive {what} from rank {peer}") };
        Vec::from_iter(self.next.is_none().then_some(edge))
    }

    fn can_give_up(&self) -> bool {
        true
    }
}

impl Pending for Delivery<'_> {
    #[inline]
    fn poll(&mut self) -> Result<Progress> {
        Delivery::poll(self)
    }

    /// Its sender is at work on it.
    fn edges(&self) -> Vec<Edge> {
        Vec::new()
    }

    fn can_give_up(&self) -> bool {
        self.is_on_lane()
    }
}

pub fn peek(comm: &Comm, from: usize) -> Result<Frame> {
    let mut watch = Watch::new(comm, from, None)?;
    watch.wait(comm)?;
    Ok(watch.next.expect("it has come").frame)
}

/// `place` gives the room for a frame that fits. After an error from it, or a frame that does not
/// fit, the frame is still the next one.
#[inline(always)]
pub fn receive<'r>(
    comm: &Comm,
    from: usize,
    expected: Expected,
    place: impl FnOnce(&Frame) -> Result<TargetGrid<'r>>,
) -> Result<()> {
    let route = comm.state().route(from)?;
    let mut inbox = route.mailbox.inbox.lock(comm.threads())?;
    if inbox.expects_usual(&route)
        && wait::briefly(
            #[inline(always)]
            || inbox.poll_usual(&route),
        )?
        && let Some(whole) = inbox.peek_whole(&route)
        && let Some(frame) = Frame::of(&whole.envelope)
    {
        admit(comm, from, &expected, &frame, place)?.write_at(0, whole.payload);
        let bytes = whole.envelope.bytes;
        inbox.release_whole(&route, bytes);
        return Ok(());
    }
    receive_any_way(comm, from, inbox, Some(expected), place)
}

#[inline(never)]
fn receive_any_way<'a, 'r>(
    comm: &'a Comm,
    from: usize,
    inbox: Guard<'a, Inbox>,
    expected: Option<Expected>,
    place: impl FnOnce(&Frame) -> Result<TargetGrid<'r>>,
) -> Result<()> {
    let mut watch = Watch { route: comm.state().route(from)?, inbox, expected, next: None };
    watch.wait(comm)?;
    match &mut watch.take(comm, place) {
        Ok(Some(delivery)) => wait::until(comm, delivery),
        Ok(None) => Ok(()),
        Err(refusal) => Err(refusal.clone()),
    }
}

struct Receipt<'a> {
    // Declared first, so that it ends before the inbox is unlocked.
    delivery: Option<Delivery<'a>>,
    watch: Watch<'a>,
}

struct Collection<'a, F> {
    comm: &'a Comm,
    receipts: Vec<Receipt<'a>>,
    place: F,
    refusal: Option<Error>,
}

impl<'a, 'r: 'a, F: FnMut(usize, &Frame) -> Result<TargetGrid<'r>>> Pending for Collection<'a, F> {
    #[inline]
    fn poll(&mut self) -> Result<Progress> {
        Progress::of_all(&mut self.receipts, |Receipt { delivery, watch }| {
            if let Some(delivery) = delivery {
                return delivery.poll();
            }
            if watch.poll()? != Progress::Done {
                return Ok(Progress::Idle);
            }
            let from = watch.route.address.peer;
            match watch.take(self.comm, |frame| (self.place)(from, frame)) {
                Ok(None) => {}
                Ok(begun) => *delivery = begun,
                Err(error) => _ = self.refusal.get_or_insert(error),
            }
            Ok(if delivery.is_some() { Progress::Moved } else { Progress::Done })
        })
    }

    fn edges(&self) -> Vec<Edge> {
        self.receipts.iter().flat_map(|receipt| receipt.watch.edges()).collect()
    }

    fn poll_begun(&mut self) -> Result<Progress> {
        self.receipts.retain(|receipt| receipt.delivery.is_some());
        self.poll()
    }

    fn can_give_up(&self) -> bool {
        self.receipts.iter().flat_map(|receipt| &receipt.delivery).all(Delivery::is_on_lane)
    }
}

/// One frame from each of the ascending peers, in the order in which they come. A refused frame
/// stays in its place, and its error is returned once the others are in.
pub fn collect<'r>(
    comm: &Comm,
    sources: impl IntoIterator<Item = (usize, Expected)>,
    mut place: impl FnMut(usize, &Frame) -> Result<TargetGrid<'r>>,
) -> Result<()> {
    let mut sources = sources.into_iter().peekable();
    let Some(first) = sources.next() else { return Ok(()) };
    if sources.peek().is_none() {
        return receive(comm, first.0, first.1, |frame| place(first.0, frame));
    }
    let mut collection =
        Collection { comm, receipts: Vec::with_capacity(comm.peers()), place, refusal: None };
    for (from, expected) in std::iter::once(first).chain(sources) {
        collection
            .receipts
            .push(Receipt { delivery: None, watch: Watch::new(comm, from, Some(expected))? });
    }
    wait::until(comm, &mut collection)?;
    collection.refusal.take().map_or(Ok(()), Err)
}
