//! The values that a rank shares with one neighbour, and their way there or back.

use super::ring;
use crate::comm::Comm;
use crate::element::Element;
use crate::error::{Error, Result};
use crate::framed::{self, Expected, Frame, Shape};
use crate::memory::indexed::Selection;
use crate::memory::{Source, Target};
use crate::mpi::sparse::Transfer;
use crate::record;
use crate::redistribute::sparse::FIRST_FREE_TAG;

const TAG: i32 = FIRST_FREE_TAG;

/// What an exchange has for each index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub element: Element,
    pub block: usize,
}

impl Format {
    /// The size of a block in bytes.
    #[inline]
    pub fn width(self) -> usize {
        self.block * self.element.size
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    /// The ghosts are of the rank's own values.
    Own,
    Ring,
    /// To a rank of this machine, the size goes ahead through the ring. With another format, that
    /// rank might otherwise wait there for ever.
    Mpi,
}

pub struct Channel<'a> {
    peer: usize,
    items: Selection,
    /// These three follow from the format.
    way: Way,
    frame: Frame,
    width: usize,
    /// Whether MPI receives into the caller's array.
    is_direct: bool,
    transfer: Transfer<'a>,
}

impl<'a> Channel<'a> {
    pub fn new(peer: usize, items: Selection) -> Self {
        let (frame, transfer) = (Frame::sequence(Element::BYTE, 0), Transfer::default());
        Self { peer, items, way: Way::Own, frame, width: 0, is_direct: false, transfer }
    }

    /// Picks the way for this format, as the peer does too.
    pub fn prepare(&mut self, comm: &Comm, format: Format) -> Result<()> {
        let count = self.items.count().saturating_mul(format.block);
        let bytes = format.element.bytes(count)?;
        (self.frame, self.width) = (Frame::sequence(format.element, count), format.width());
        self.way = if self.peer == comm.rank() {
            Way::Own
        } else if ring::carries(comm, self.peer, bytes) {
            Way::Ring
        } else {
            Way::Mpi
        };
        Ok(())
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.items.count() * self.width
    }

    #[inline]
    pub fn is_own(&self) -> bool {
        self.way == Way::Own
    }

    #[inline]
    pub fn uses_mpi(&self) -> bool {
        self.way == Way::Mpi
    }

    /// Posts MPI's receive: into `array` itself where that is possible.
    #[inline]
    pub fn post_receive(&mut self, comm: &Comm, array: Option<Target<'a>>) -> Result<()> {
        let direct = array.and_then(|array| self.items.as_one_run(array, self.width));
        self.is_direct = direct.is_some();
        self.transfer.start_receive(comm.state().mpi, direct, self.bytes(), self.peer, TAG)
    }

    #[inline(always)]
    pub fn send(&mut self, comm: &Comm, array: Source<'a>) -> Result<()> {
        let bytes = self.bytes();
        let direct = self.items.as_one_run(array, self.width).filter(|_| !self.is_own());
        if direct.is_none() {
            self.items.gather(array, self.transfer.room(bytes)?, self.width);
        }
        match self.way {
            Way::Own => Ok(()),
            Way::Ring => {
                let data = direct.unwrap_or_else(|| self.transfer.contents());
                ring::send(comm, self.peer, &self.frame, data)
            }
            Way::Mpi => {
                record::payload(bytes);
                comm.state().record_sent(self.peer, bytes, record::Route::Mpi);
                self.transfer.start_send(comm.state().mpi, direct, self.peer, TAG)?;
                ring::announce(comm, self.peer, bytes)
            }
        }
    }

    /// Fails if a rank of this machine does not send what MPI is to receive.
    pub fn check_announcement(&self, comm: &Comm) -> Result<()> {
        match ring::take_announcement(comm, self.peer)? {
            Some(sent) if sent != self.bytes() => {
                Err(disagreement(comm, self.peer, sent, &self.frame))
            }
            _ => Ok(()),
        }
    }

    /// Whether MPI is done with this channel.
    #[inline]
    pub fn test_request(&mut self) -> Result<bool> {
        self.transfer.test()
    }

    /// Calls `unpack(items, message)`, unless MPI has put the message in its place already.
    /// `sending` are the channels of the other direction.
    #[inline(always)]
    pub fn receive(
        &mut self,
        comm: &Comm,
        sending: &[Self],
        unpack: impl Fn(&Selection, Source) -> Result<()>,
    ) -> Result<()> {
        let message = match self.way {
            Way::Ring => {
                let in_ring = |message: Source| unpack(&self.items, message);
                if ring::try_receive(comm, self.peer, &self.frame, in_ring)? {
                    return Ok(());
                }
                self.receive_frame(comm)?;
                self.transfer.contents()
            }
            Way::Mpi => {
                record::payload(self.bytes());
                if self.transfer.received() != self.bytes() {
                    return Err(disagreement(
                        comm,
                        self.peer,
                        self.transfer.received(),
                        &self.frame,
                    ));
                } else if self.is_direct {
                    return Ok(());
                }
                self.transfer.contents()
            }
            Way::Own => {
                let own = sending.iter().find(|channel| channel.is_own());
                own.expect("the rank owns what it needs from itself").transfer.contents()
            }
        };
        unpack(&self.items, message)
    }

    #[inline(never)]
    fn receive_frame(&mut self, comm: &Comm) -> Result<()> {
        let (peer, expected) = (self.peer, self.frame);
        if framed::peek(comm, peer)?.shape == Shape::Scalar {
            let sent = ring::take_announcement(comm, peer)?.expect("the ring reaches it");
            return Err(disagreement(comm, peer, sent, &expected));
        }
        let room = self.transfer.room(expected.bytes())?;
        let place = |frame: &Frame| match frame.bytes() {
            sent if sent == room.len() => Ok(room.into()),
            sent => Err(disagreement(comm, peer, sent, &expected)),
        };
        framed::receive(comm, peer, Expected::any(Shape::Sequence, expected.element), place)
    }
}

#[cold]
fn disagreement(comm: &Comm, peer: usize, sent: usize, expected: &Frame) -> Error {
    error!(
        Mismatch,
        "ranks disagree on the type or the block size of a halo exchange: rank {peer} sent {sent} \
         bytes, but rank {} expects {expected}",
        comm.rank()
    )
}
