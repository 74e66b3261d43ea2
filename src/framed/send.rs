//! Sending to one peer, or to several side by side.

use super::{Frame, Shape};
use crate::comm::Comm;
use crate::element::Element;
use crate::error::Result;
use crate::link::{Dispatch, Method, Progress};
use crate::memory::{Source, SourceGrid};
use crate::record::{self, Route};
use crate::wait::{self, Edge, Need, Pending};

#[derive(Clone, Copy)]
pub struct Message<'a> {
    pub frame: Frame,
    pub data: SourceGrid<'a>,
}

impl<'a> Message<'a> {
    #[inline(always)]
    pub fn new(mut frame: Frame, data: SourceGrid<'a>, zero_is_empty: bool) -> Self {
        debug_assert_eq!(frame.bytes(), data.len());
        if zero_is_empty && frame.shape == Shape::Scalar && frame.element.kind.is_integer() {
            frame.is_zero =
                (0..data.len()).all(|at| data.span().slice(at..at + 1).read::<u8>() == 0);
        }
        Self { frame, data }
    }

    #[inline]
    pub fn sequence(data: Source<'a>, element: Element) -> Self {
        Self::new(Frame::sequence(element, element.count_in(data.len())), data.into(), false)
    }
}

#[derive(Default)]
struct Sends<'a>(Vec<Dispatch<'a>>);

impl Pending for Sends<'_> {
    #[inline]
    fn poll(&mut self) -> Result<Progress> {
        Progress::of_all(&mut self.0, Dispatch::poll)
    }

    fn edges(&self) -> Vec<Edge> {
        let edge = |send: &Dispatch| {
            let peer = send.peer;
            Edge {
                peer,
                need: Need::TakeFrame(send.number),
                text: format!("to send {} to rank {peer}", send.frame),
            }
        };
        self.0.iter().map(edge).collect()
    }

    fn blocked_on(&self, each: &mut dyn FnMut(usize)) {
        self.0.iter().for_each(|send| each(send.peer));
    }

    fn can_give_up(&self) -> bool {
        self.0.iter().all(Dispatch::is_on_lane)
    }
}

impl<'a> Sends<'a> {
    #[inline(always)]
    fn begin(
        &mut self,
        comm: &'a Comm,
        to: usize,
        message: &Message<'a>,
        method: Method,
    ) -> Result<()> {
        let (route, Message { frame, data }) = (comm.state().route(to)?, message);
        let outbox = route.mailbox.outbox.lock(comm.threads())?;
        let way = if route.send(outbox, *frame, *data, method, &mut self.0)? {
            Route::Lane
        } else {
            Route::Mpi
        };
        record::payload(data.len());
        comm.state().record_sent(to, data.len(), way);
        Ok(())
    }

    #[inline(always)]
    fn finish(&mut self, comm: &Comm) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { self.wait(comm) }
    }

    #[inline(never)]
    fn wait(&mut self, comm: &Comm) -> Result<()> {
        wait::until(comm, self)
    }
}

/// When it returns, the message needs no further call by this rank.
#[inline(always)]
pub fn send(comm: &Comm, to: usize, message: &Message) -> Result<()> {
    let mut sends = Sends::default();
    sends.begin(comm, to, message, wait::method_for(1))?;
    sends.finish(comm)
}

/// The peers must ascend, which is the order in which threads lock them.
pub fn distribute<'a>(
    comm: &'a Comm,
    messages: impl IntoIterator<Item = (usize, Message<'a>)>,
) -> Result<()> {
    let mut sends = Sends::default();
    let method = wait::method_for(comm.peers() - 1);
    let begun =
        messages.into_iter().try_for_each(|(to, message)| sends.begin(comm, to, &message, method));
    sends.finish(comm).and(begun)
}
