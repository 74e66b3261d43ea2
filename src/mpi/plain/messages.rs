//! Sends, receives and probes.

use std::ffi::{c_int, c_void};

use super::{Handle, Incoming, Outgoing};
use crate::error::Result;
use crate::mpi::messages::{
    MPI_Get_elements_x, MPI_Iprobe, MPI_Irecv, MPI_Isend, MPI_Issend, MPI_Send,
};
use crate::mpi::sys::{self, MPI_Comm, MPI_Datatype, MPI_Request, MPI_Status};
use crate::mpi::{Communicator, check};

mpi_functions! {
    fn MPI_Recv(
        room: *mut c_void, count: c_int, datatype: MPI_Datatype, from: c_int, tag: c_int,
        comm: MPI_Comm, status: *mut MPI_Status,
    );
    fn MPI_Sendrecv(
        data: *const c_void, count: c_int, datatype: MPI_Datatype, to: c_int, send_tag: c_int,
        room: *mut c_void, capacity: c_int, room_type: MPI_Datatype, from: c_int,
        receive_tag: c_int, comm: MPI_Comm, status: *mut MPI_Status,
    );
    fn MPI_Probe(from: c_int, tag: c_int, comm: MPI_Comm, status: *mut MPI_Status);
    fn MPI_Mprobe(
        from: c_int, tag: c_int, comm: MPI_Comm, message: *mut Matched, status: *mut MPI_Status,
    );
    fn MPI_Improbe(
        from: c_int, tag: c_int, comm: MPI_Comm, found: *mut c_int, message: *mut Matched,
        status: *mut MPI_Status,
    );
    fn MPI_Mrecv(
        room: *mut c_void, count: c_int, datatype: MPI_Datatype, message: *mut Matched,
        status: *mut MPI_Status,
    );
    fn MPI_Imrecv(
        room: *mut c_void, count: c_int, datatype: MPI_Datatype, message: *mut Matched,
        request: *mut MPI_Request,
    );
    fn MPI_Get_count(status: *const MPI_Status, datatype: MPI_Datatype, count: *mut c_int);
}

/// The size of the message that a status describes.
#[inline(always)]
pub fn received_bytes(status: &MPI_Status) -> Result<usize> {
    let (mut small, mut bytes) = (0, 0);
    // SAFETY: a status and a place for the result.
    check(unsafe { MPI_Get_count(status, sys::byte(), &mut small) })?;
    // Past `int` it is MPI_UNDEFINED, and only then is the slower call needed.
    if let Ok(bytes) = usize::try_from(small) {
        return Ok(bytes);
    }
    // SAFETY: as above.
    check(unsafe { MPI_Get_elements_x(status, sys::byte(), &mut bytes) })?;
    Ok(bytes as usize)
}

#[inline(always)]
fn status_of(call: impl FnOnce(*mut MPI_Status) -> c_int) -> Result<MPI_Status> {
    // SAFETY: a status holds only integers.
    let mut status = unsafe { std::mem::zeroed() };
    check(call(&mut status))?;
    Ok(status)
}

/// Where a message goes or comes from, in MPI's own numbers.
#[derive(Clone, Copy)]
pub struct Envelope {
    pub comm: Communicator,
    pub peer: i32,
    pub tag: i32,
}

impl Envelope {
    #[inline(always)]
    pub fn send(self, data: Outgoing) -> Result<()> {
        let (start, size, comm) = (data.address(), data.counted()?, self.comm.raw());
        // SAFETY: `size` describes `data`.
        check(unsafe { MPI_Send(start, size.count, size.raw(), self.peer, self.tag, comm) })
    }

    #[inline(always)]
    pub fn start_send(self, data: Outgoing, synchronous: bool) -> Result<Handle> {
        let (start, size, comm) = (data.address(), data.counted()?, self.comm.raw());
        let send = if synchronous { MPI_Issend } else { MPI_Isend };
        // SAFETY: `size` describes `data`, which outlives the request.
        Handle::started_by(|out| unsafe {
            send(start, size.count, size.raw(), self.peer, self.tag, comm, out)
        })
    }

    #[inline(always)]
    pub fn receive(self, room: Incoming) -> Result<MPI_Status> {
        let (start, size, comm) = (room.address(), room.counted()?, self.comm.raw());
        // SAFETY: `size` describes `room`.
        status_of(|out| unsafe {
            MPI_Recv(start, size.count, size.raw(), self.peer, self.tag, comm, out)
        })
    }

    #[inline(always)]
    pub fn start_receive(self, room: Incoming) -> Result<Handle> {
        let (start, size, comm) = (room.address(), room.counted()?, self.comm.raw());
        // SAFETY: `size` describes `room`, which outlives the request.
        Handle::started_by(|out| unsafe {
            MPI_Irecv(start, size.count, size.raw(), self.peer, self.tag, comm, out)
        })
    }

    #[inline(always)]
    pub fn send_receive(self, data: Outgoing, from: Self, room: Incoming) -> Result<MPI_Status> {
        let (size, capacity) = (data.counted()?, room.counted()?);
        // SAFETY: `size` describes `data`, and `capacity` describes `room`.
        status_of(|out| unsafe {
            MPI_Sendrecv(
                data.address(),
                size.count,
                size.raw(),
                self.peer,
                self.tag,
                room.address(),
                capacity.count,
                capacity.raw(),
                from.peer,
                from.tag,
                self.comm.raw(),
                out,
            )
        })
    }

    /// Looks for a message. With `take`, it is also kept from every other receive.
    #[inline(always)]
    pub fn probe(self, blocking: bool, take: Option<&mut Matched>) -> Result<Option<MPI_Status>> {
        let (from, tag, comm, mut found) = (self.peer, self.tag, self.comm.raw(), 1);
        // SAFETY: a live communicator and places for the results.
        let status = status_of(|out| unsafe {
            match (blocking, take) {
                (true, None) => MPI_Probe(from, tag, comm, out),
                (false, None) => MPI_Iprobe(from, tag, comm, &mut found, out),
                (true, Some(message)) => MPI_Mprobe(from, tag, comm, message, out),
                (false, Some(message)) => MPI_Improbe(from, tag, comm, &mut found, message, out),
            }
        })?;
        Ok((found != 0).then_some(status))
    }
}

/// An `MPI_Message` that is null or waits to be received.
#[repr(transparent)]
pub struct Matched(sys::MPI_Message);

impl Matched {
    pub fn null() -> Self {
        Self(sys::message_null())
    }

    fn check_present(&self) -> Result<()> {
        if self.0 == sys::message_null() {
            bail!(
                Argument,
                "the message is MPI_MESSAGE_NULL: none was matched, or it was received"
            );
        }
        Ok(())
    }

    #[inline(always)]
    pub fn receive(&mut self, room: Incoming) -> Result<MPI_Status> {
        self.check_present()?;
        let (start, size) = (room.address(), room.counted()?);
        // SAFETY: `size` describes `room`.
        status_of(|out| unsafe { MPI_Mrecv(start, size.count, size.raw(), self, out) })
    }

    #[inline(always)]
    pub fn start_receive(&mut self, room: Incoming) -> Result<Handle> {
        self.check_present()?;
        let (start, size) = (room.address(), room.counted()?);
        // SAFETY: `size` describes `room`, which outlives the request.
        Handle::started_by(|out| unsafe { MPI_Imrecv(start, size.count, size.raw(), self, out) })
    }
}
