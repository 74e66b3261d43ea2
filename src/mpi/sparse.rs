//! The MPI calls and the buffers of exchanges with a few peers.

use std::ffi::{c_int, c_void};

use super::messages::MPI_Issend;
use super::sys::{self, MPI_Comm, MPI_Datatype, MPI_Op, MPI_Request};
use super::{Communicator, Counted, Request, address};
use crate::error::Result;
use crate::memory::{Scratch, Source, Target};

mpi_functions! {
    fn MPI_Iallreduce(
        from: *const c_void, to: *mut c_void, count: c_int, datatype: MPI_Datatype, op: MPI_Op,
        comm: MPI_Comm, request: *mut MPI_Request,
    );
}

impl Communicator {
    /// Ends only once the receiver has begun to receive.
    pub fn start_confirmed_send<'a>(
        self,
        data: Source<'a>,
        to: usize,
        tag: i32,
    ) -> Result<Request<'a>> {
        let (start, size) = (address(data), Counted::bytes(data.len())?);
        // SAFETY: the request borrows the data, and waits when it is dropped.
        Request::started_by(|out| unsafe {
            MPI_Issend(start, size.count, size.raw(), to as c_int, tag, self.raw(), out)
        })
    }

    /// Collective: the bitwise or of a few bytes over all ranks, in place.
    pub fn start_union<'a>(self, bits: Target<'a>) -> Result<Request<'a>> {
        let (start, count) = (address(bits), c_int::try_from(bits.len()).expect("a few bytes"));
        // SAFETY: as for `start_confirmed_send`.
        Request::started_by(|out| unsafe {
            MPI_Iallreduce(sys::in_place(), start, count, sys::byte(), sys::bor(), self.raw(), out)
        })
    }
}

/// One message at a time, in the caller's memory or in a buffer that is kept for the next one.
#[derive(Default)]
pub struct Transfer<'a> {
    // Declared first, so that it ends before the buffer is freed.
    request: Option<Request<'a>>,
    is_receive: bool,
    received: usize,
    buffer: Scratch,
    len: usize,
}

impl<'a> Transfer<'a> {
    #[inline]
    pub fn is_active(&self) -> bool {
        self.request.is_some()
    }

    /// Makes the buffer `len` bytes long, to be overwritten.
    #[inline]
    pub fn room(&mut self, len: usize) -> Result<Target<'_>> {
        assert!(!self.is_active());
        let room = self.buffer.at_least(len)?;
        self.len = len;
        Ok(room)
    }

    #[inline]
    pub fn contents(&self) -> Source<'_> {
        assert!(!self.is_active());
        self.buffer.source().slice(0..self.len)
    }

    /// Sends `data`, or else the buffer.
    pub fn start_send(
        &mut self,
        comm: Communicator,
        data: Option<Source<'a>>,
        to: usize,
        tag: i32,
    ) -> Result<()> {
        let own = self.contents();
        // SAFETY: the buffer is neither changed nor freed while there is a request.
        let data = data.unwrap_or(unsafe { Source::from_raw(own.as_ptr(), own.len()) });
        (self.request, self.is_receive) = (Some(comm.start_send(data, to, tag)?), false);
        Ok(())
    }

    /// Receives into `room`, or else up to `len` bytes into the buffer.
    pub fn start_receive(
        &mut self,
        comm: Communicator,
        room: Option<Target<'a>>,
        len: usize,
        from: usize,
        tag: i32,
    ) -> Result<()> {
        let own = self.room(if room.is_some() { 0 } else { len })?;
        // SAFETY: as for `start_send`.
        let room = room.unwrap_or(unsafe { Target::from_raw(own.as_ptr(), own.len()) });
        (self.request, self.is_receive) = (Some(comm.start_receive(room, from, tag)?), true);
        Ok(())
    }

    /// Whether the message has gone, or come.
    #[inline]
    pub fn test(&mut self) -> Result<bool> {
        let done = match &mut self.request {
            Some(request) if self.is_receive => {
                request.test_length()?.map(|len| self.received = len).is_some()
            }
            Some(request) => request.test()?,
            None => true,
        };
        if done {
            self.request = None;
        }
        Ok(done)
    }

    /// The length of the last message that came.
    #[inline]
    pub fn received(&self) -> usize {
        self.received
    }
}
