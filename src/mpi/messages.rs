//! Ferry's own point-to-point messages, as bytes.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::sys::{self, MPI_Comm, MPI_Count, MPI_Datatype, MPI_Request, MPI_Status};
use super::{Communicator, Counted, check};
use crate::error::Result;
use crate::memory::{Bytes, Source, SourceGrid, TargetGrid};

mpi_functions! {
    fn MPI_Send(data: *const c_void, count: c_int, datatype: MPI_Datatype, to: c_int, tag: c_int, comm: MPI_Comm);
    fn MPI_Isend(
        data: *const c_void, count: c_int, datatype: MPI_Datatype, to: c_int, tag: c_int,
        comm: MPI_Comm, request: *mut MPI_Request,
    );
    fn MPI_Issend(
        data: *const c_void, count: c_int, datatype: MPI_Datatype, to: c_int, tag: c_int,
        comm: MPI_Comm, request: *mut MPI_Request,
    );
    fn MPI_Irecv(
        data: *mut c_void, count: c_int, datatype: MPI_Datatype, from: c_int, tag: c_int,
        comm: MPI_Comm, request: *mut MPI_Request,
    );
    fn MPI_Iprobe(from: c_int, tag: c_int, comm: MPI_Comm, found: *mut c_int, status: *mut MPI_Status);
    fn MPI_Ibarrier(comm: MPI_Comm, request: *mut MPI_Request);
    fn MPI_Get_elements_x(status: *const MPI_Status, datatype: MPI_Datatype, count: *mut MPI_Count);
    fn MPI_Test(request: *mut MPI_Request, done: *mut c_int, status: *mut MPI_Status);
    fn MPI_Wait(request: *mut MPI_Request, status: *mut MPI_Status);
    fn MPI_Cancel(request: *mut MPI_Request);
}

/// The address to give MPI. An empty slice may be at 1, which is Open MPI's `MPI_IN_PLACE`, and
/// MPICH refuses equal send and receive addresses, so empty buffers get two places of their own.
#[inline]
pub fn address<const WRITABLE: bool>(bytes: Bytes<WRITABLE>) -> *mut c_void {
    static UNUSED: [u64; 2] = [0; 2];
    match bytes.is_empty() {
        true => (&raw const UNUSED[usize::from(WRITABLE)]).cast_mut().cast(),
        false => bytes.as_ptr().cast(),
    }
}

fn byte_count(status: &MaybeUninit<MPI_Status>) -> Result<usize> {
    let mut count = 0;
    // SAFETY: MPI has filled in the status.
    check(unsafe { MPI_Get_elements_x(status.as_ptr(), sys::byte(), &mut count) })?;
    Ok(count as usize)
}

/// An operation on buffers that live for `'a`. Dropping it waits for it.
pub struct Request<'a> {
    raw: MPI_Request,
    /// Holds the message where the request outlives its maker's stack frame.
    owned: Option<Box<[u8]>>,
    buffers: PhantomData<&'a [u8]>,
}

// SAFETY: a request may be completed on any thread.
unsafe impl Send for Request<'static> {}

impl Request<'_> {
    #[inline(always)]
    pub(super) fn started_by(start: impl FnOnce(*mut MPI_Request) -> c_int) -> Result<Self> {
        let mut raw = sys::request_null();
        check(start(&mut raw))?;
        Ok(Self { raw, owned: None, buffers: PhantomData })
    }

    #[inline(always)]
    fn test_into(&mut self, status: *mut MPI_Status) -> Result<bool> {
        let mut done = 0;
        // SAFETY: the request is ours; MPI nulls it when it ends.
        check(unsafe { MPI_Test(&mut self.raw, &mut done, status) })?;
        Ok(done != 0)
    }

    #[inline(always)]
    pub fn test(&mut self) -> Result<bool> {
        Ok(self.raw == sys::request_null() || self.test_into(sys::status_ignore())?)
    }

    /// For a receive that has not ended yet: the number of bytes, once it does.
    #[inline(always)]
    pub fn test_length(&mut self) -> Result<Option<usize>> {
        let mut status = MaybeUninit::uninit();
        self.test_into(status.as_mut_ptr())?.then(|| byte_count(&status)).transpose()
    }

    #[inline(always)]
    pub fn wait(&mut self) -> Result<()> {
        if self.raw == sys::request_null() {
            return Ok(());
        }
        // SAFETY: as for `test_into`.
        check(unsafe { MPI_Wait(&mut self.raw, sys::status_ignore()) })
    }
}

impl Drop for Request<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Err(error) = self.wait() {
            super::fatal(error);
        }
    }
}

impl Communicator {
    /// For a message so small that MPI never waits for its receiver.
    #[inline(always)]
    pub fn send(self, data: Source, to: usize, tag: i32) -> Result<()> {
        let len = c_int::try_from(data.len()).expect("it is small");
        // SAFETY: MPI is done with the data when it returns.
        check(unsafe { MPI_Send(address(data), len, sys::byte(), to as c_int, tag, self.raw()) })
    }
    #[inline(always)]
    pub fn start_send<'a>(
        self,
        data: impl Into<SourceGrid<'a>>,
        to: usize,
        tag: i32,
    ) -> Result<Request<'a>> {
        let data = data.into();
        let (start, size) = (address(data.span()), Counted::grid(data)?);
        // SAFETY: the request borrows the data, and waits when it is dropped.
        Request::started_by(|out| unsafe {
            MPI_Isend(start, size.count, size.raw(), to as c_int, tag, self.raw(), out)
        })
    }

    #[inline(always)]
    pub fn start_receive<'a>(
        self,
        room: impl Into<TargetGrid<'a>>,
        from: usize,
        tag: i32,
    ) -> Result<Request<'a>> {
        let room = room.into();
        let (start, size) = (address(room.span()), Counted::grid(room)?);
        // SAFETY: as for `start_send`.
        Request::started_by(|out| unsafe {
            MPI_Irecv(start, size.count, size.raw(), from as c_int, tag, self.raw(), out)
        })
    }

    /// Ends only when the message has been received.
    pub fn start_synchronous_send(
        self,
        data: Box<[u8]>,
        to: usize,
        tag: i32,
    ) -> Result<Request<'static>> {
        let (start, size) = (address(Source::of(&data)), Counted::bytes(data.len())?);
        // SAFETY: the request owns the data.
        let mut request = Request::started_by(|out| unsafe {
            MPI_Issend(start, size.count, size.raw(), to as c_int, tag, self.raw(), out)
        })?;
        request.owned = Some(data);
        Ok(request)
    }

    pub fn start_barrier(self) -> Result<Request<'static>> {
        // SAFETY: it has no buffers.
        Request::started_by(|out| unsafe { MPI_Ibarrier(self.raw(), out) })
    }

    /// The sender and length of a message that is waiting. A probe that misses makes MPI progress.
    #[inline]
    pub fn probe(self, from: Option<usize>, tag: i32) -> Result<Option<(usize, usize)>> {
        let from = from.map_or(sys::any_source(), |rank| rank as c_int);
        let (mut found, mut status) = (0, MaybeUninit::<MPI_Status>::zeroed());
        // SAFETY: a live communicator and places for the results.
        check(unsafe { MPI_Iprobe(from, tag, self.raw(), &mut found, status.as_mut_ptr()) })?;
        if found == 0 {
            return Ok(None);
        }
        // SAFETY: MPI has filled in the status.
        let source = unsafe { status.assume_init() }.MPI_SOURCE;
        Ok(Some((source as usize, byte_count(&status)?)))
    }
}

/// A buffer with a receive that may stay posted between calls.
pub struct Mailslot {
    posted: Request<'static>,
    is_full: bool,
    buffer: Vec<u8>,
}

impl Mailslot {
    pub fn new(capacity: usize) -> Self {
        let posted = Request { raw: sys::request_null(), owned: None, buffers: PhantomData };
        Self { posted, is_full: false, buffer: vec![0; capacity] }
    }

    /// Whether a receive is posted, or its message has not been cleared.
    #[inline(always)]
    pub fn is_in_use(&self) -> bool {
        self.is_full || self.posted.raw != sys::request_null()
    }

    /// Posts the receive if need be. True once the message has come.
    #[inline(always)]
    pub fn poll(&mut self, comm: Communicator, from: usize, tag: i32) -> Result<bool> {
        if !self.is_in_use() {
            let (room, len) = (self.buffer.as_mut_ptr().cast(), self.buffer.len() as c_int);
            // SAFETY: nothing reads the buffer while the receive is posted, and `drop` ends it.
            check(unsafe {
                MPI_Irecv(
                    room,
                    len,
                    sys::byte(),
                    from as c_int,
                    tag,
                    comm.raw(),
                    &mut self.posted.raw,
                )
            })?;
        }
        self.is_full = self.is_full || self.posted.test_into(sys::status_ignore())?;
        Ok(self.is_full)
    }

    /// The message, followed by stale bytes.
    #[inline(always)]
    pub fn contents(&self) -> Option<&[u8]> {
        self.is_full.then_some(&self.buffer)
    }

    /// Also zeroes the first word, so that a short message cannot pass for the last one.
    #[inline(always)]
    pub fn clear(&mut self) {
        assert!(self.is_full);
        self.buffer[..8].fill(0);
        self.is_full = false;
    }
}

impl Drop for Mailslot {
    fn drop(&mut self) {
        if self.posted.raw != sys::request_null() {
            // SAFETY: the request is ours, and its own drop then waits for it.
            unsafe { MPI_Cancel(&mut self.posted.raw) };
        }
    }
}
