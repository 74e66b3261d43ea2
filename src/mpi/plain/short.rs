//! Messages whose count fits `int`, so that Ferry need not know what the datatype is.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;

use super::Handle;
use super::messages::{Envelope, MPI_Get_count, MPI_Probe, MPI_Recv};
use crate::error::Result;
use crate::mpi::check;
use crate::mpi::messages::{MPI_Irecv, MPI_Isend, MPI_Issend, MPI_Send};
use crate::mpi::sys::{self, MPI_Datatype};

/// Each function needs a live datatype, and a buffer that holds the count.
#[derive(Clone, Copy)]
pub struct Short {
    pub envelope: Envelope,
    pub datatype: MPI_Datatype,
}

#[allow(clippy::missing_safety_doc, reason = "the type states it for all")]
impl Short {
    #[inline(always)]
    pub unsafe fn send(self, data: *const c_void, count: c_int) -> Result<()> {
        let Envelope { comm, peer, tag } = self.envelope;
        // SAFETY: see above.
        check(unsafe { MPI_Send(data, count, self.datatype, peer, tag, comm.raw()) })
    }

    #[inline(always)]
    pub unsafe fn receive(self, room: *mut c_void, count: c_int) -> Result<()> {
        let (Envelope { comm, peer, tag }, status) = (self.envelope, sys::status_ignore());
        // SAFETY: see above.
        check(unsafe { MPI_Recv(room, count, self.datatype, peer, tag, comm.raw(), status) })
    }

    #[inline(always)]
    pub unsafe fn start_send(
        self,
        data: *const c_void,
        count: c_int,
        synchronous: bool,
    ) -> Result<Handle> {
        let Envelope { comm, peer, tag } = self.envelope;
        let send = if synchronous { MPI_Issend } else { MPI_Isend };
        // SAFETY: see above. The buffer outlives the request.
        Handle::started_by(|out| unsafe {
            send(data, count, self.datatype, peer, tag, comm.raw(), out)
        })
    }

    #[inline(always)]
    pub unsafe fn start_receive(self, room: *mut c_void, count: c_int) -> Result<Handle> {
        let Envelope { comm, peer, tag } = self.envelope;
        // SAFETY: as for `start_send`.
        Handle::started_by(|out| unsafe {
            MPI_Irecv(room, count, self.datatype, peer, tag, comm.raw(), out)
        })
    }

    /// Waits for the next message. Its count is negative unless it is whole and fits `int`.
    #[inline(always)]
    pub unsafe fn next_count(self) -> Result<c_int> {
        let Envelope { comm, peer, tag } = self.envelope;
        let (mut status, mut count) = (MaybeUninit::uninit(), 0);
        // SAFETY: see above; the probe fills in the status.
        unsafe {
            check(MPI_Probe(peer, tag, comm.raw(), status.as_mut_ptr()))?;
            check(MPI_Get_count(status.as_ptr(), self.datatype, &mut count))?;
        }
        Ok(count)
    }
}
