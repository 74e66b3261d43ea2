//! The values that a rank shares with one neighbour, and their way there or back.

use crate::comm::Comm;
use crate::element::Element;
use crate::error::{Error, Result};
use crate::framed::{self, Expected, Frame, Message, Shape};
use crate::link::Pipe;
use crate::memory::indexed::Selection;
use crate::memory::{Source, Target};
use crate::mpi::sparse::Transfer;
use crate::redistribute::sparse::FIRST_FREE_TAG;
use crate::{record, wait};

const TAG: i32 = FIRST_FREE_TAG;

/// What an exchange has for each index.
#[derive(Clone, Copy)]
pub struct Format {
    pub element: Element,
    pub block: usize,
    /// The size of a block in bytes.
    pub width: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    /// The ghosts are of the rank's own values.
    Own,
    Ring,
    Mpi,
}

pub struct Channel<'a> {
    peer: usize,
    items: Selection,
    /// These three are of the current exchange.
    way: Way,
    bytes: usize,
    is_direct: bool,
    transfer: Transfer<'a>,
}

#[inline]
fn pipe_to(comm: &Comm, peer: usize) -> Option<&Pipe> {
    comm.state().lane()?.frames(peer)
}

impl<'a> Channel<'a> {
    pub fn new(peer: usize, items: Selection) -> Self {
        Self {
            peer,
            items,
            way: Way::Own,
            bytes: 0,
            is_direct: false,
            transfer: Transfer::default(),
        }
    }

    #[inline]
    pub fn peer(&self) -> usize {
        self.peer
    }

    #[inline]
    pub fn items(&self) -> &Selection {
        &self.items
    }

    /// Picks the way, as the peer does too. The ring must hold two messages, because a rank may
    /// begin an exchange before its peer has ended the last one.
    #[inline]
    pub fn prepare(&mut self, comm: &Comm, format: Format) -> Result<()> {
        self.bytes = Element::opaque(format.width).bytes(self.items.count())?;
        let fits = |pipe: &Pipe| self.bytes <= crate::link::EAGER && pipe.can_hold(2 * self.bytes);
        self.way = match pipe_to(comm, self.peer) {
            Some(pipe) if fits(pipe) => Way::Ring,
            _ if self.peer == comm.rank() => Way::Own,
            _ => Way::Mpi,
        };
        Ok(())
    }

    /// Posts the receive if MPI brings the message: into `array` itself where that is possible.
    #[inline]
    pub fn expect(&mut self, comm: &Comm, array: Option<Target<'a>>, format: Format) -> Result<()> {
        if self.way != Way::Mpi {
            return Ok(());
        }
        let direct = array.and_then(|array| self.items.as_one_run(array, format.width));
        self.is_direct = direct.is_some();
        self.transfer.start_receive(comm.state().mpi, direct, self.bytes, self.peer, TAG)
    }

    #[inline]
    pub fn send(&mut self, comm: &Comm, array: Source<'a>, format: Format) -> Result<()> {
        let direct = self.items.as_one_run(array, format.width).filter(|_| self.way != Way::Own);
        if direct.is_none() {
            self.items.gather(array, self.transfer.room(self.bytes)?, format.width);
        }
        match self.way {
            Way::Own => Ok(()),
            Way::Ring => {
                // A frame that overflows to MPI could wait for the peer to end this very exchange.
                let pipe = pipe_to(comm, self.peer).expect("the way is the ring");
                if !pipe.has_room_for(self.bytes) {
                    wait::until_true(comm, "for an earlier halo exchange", || {
                        Ok(pipe.has_room_for(self.bytes))
                    })?;
                }
                let data = direct.unwrap_or_else(|| self.transfer.contents());
                framed::send(comm, self.peer, &Message::sequence(data, format.element))
            }
            Way::Mpi => {
                record::payload(self.bytes);
                comm.state().record_sent(self.peer, self.bytes, record::Route::Mpi);
                self.transfer.start_send(comm.state().mpi, direct, self.peer, TAG)
            }
        }
    }

    #[inline]
    pub fn has_request(&self) -> bool {
        self.transfer.is_active()
    }

    #[inline]
    pub fn test_request(&mut self) -> Result<bool> {
        self.transfer.test()
    }

    /// Puts the message in its places in `array`. `own` is the channel that sends to this rank.
    #[inline]
    pub fn receive_into(
        &mut self,
        comm: &Comm,
        own: Option<&Self>,
        array: Target,
        format: Format,
    ) -> Result<()> {
        match (self.way, self.items.as_one_run(array, format.width)) {
            (Way::Ring, Some(room)) => take_frame(comm, self.peer, room, format),
            (Way::Mpi, _) if self.is_direct => self.check_transfer(comm, format),
            _ => {
                self.fetch(comm, format)?;
                self.items.scatter(self.packed(own), array, format.width);
                Ok(())
            }
        }
    }

    /// Completes the message in the channel's buffer.
    #[inline]
    pub fn fetch(&mut self, comm: &Comm, format: Format) -> Result<()> {
        match self.way {
            Way::Own => Ok(()),
            Way::Ring => take_frame(comm, self.peer, self.transfer.room(self.bytes)?, format),
            Way::Mpi => self.check_transfer(comm, format),
        }
    }

    /// The message that `fetch` has completed.
    #[inline]
    pub fn packed<'s>(&'s self, own: Option<&'s Self>) -> Source<'s> {
        own.filter(|_| self.way == Way::Own).unwrap_or(self).transfer.contents()
    }

    fn check_transfer(&self, comm: &Comm, format: Format) -> Result<()> {
        record::payload(self.bytes);
        match self.transfer.received() {
            sent if sent == self.bytes => Ok(()),
            sent => Err(disagreement(comm, self.peer, sent, self.bytes, format)),
        }
    }
}

#[inline]
fn take_frame(comm: &Comm, from: usize, room: Target, format: Format) -> Result<()> {
    let place = |frame: &Frame| match frame.bytes() {
        sent if sent == room.len() => Ok(room.into()),
        sent => Err(disagreement(comm, from, sent, room.len(), format)),
    };
    framed::receive(comm, from, Expected::any(Shape::Sequence, format.element), place)
}

#[cold]
fn disagreement(comm: &Comm, peer: usize, sent: usize, expected: usize, format: Format) -> Error {
    let (rank, Format { element, block, .. }) = (comm.rank(), format);
    error!(
        Mismatch,
        "ranks disagree on a halo exchange: rank {peer} sent {sent} bytes, but rank {rank} expects \
         {expected}, in blocks of {block} x {element}"
    )
}
