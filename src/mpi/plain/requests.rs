//! The caller's requests, and the calls that end them.

use std::ffi::{c_int, c_void};
use std::hash::{Hash, Hasher};
use std::mem::MaybeUninit;
use std::sync::OnceLock;

use super::{Envelope, Items, Unit};
use crate::element::Element;
use crate::error::Result;
use crate::mpi::messages::{MPI_Cancel, MPI_Test, MPI_Wait};
use crate::mpi::sys::{self, MPI_Request, MPI_Status};
use crate::mpi::{Communicator, check};

mpi_functions! {
    fn MPI_Waitall(count: c_int, requests: *mut Handle, statuses: *mut MPI_Status);
    fn MPI_Waitany(count: c_int, requests: *mut Handle, index: *mut c_int, status: *mut MPI_Status);
    fn MPI_Waitsome(
        count: c_int, requests: *mut Handle, finished: *mut c_int, indices: *mut c_int,
        statuses: *mut MPI_Status,
    );
    fn MPI_Testall(
        count: c_int, requests: *mut Handle, done: *mut c_int, statuses: *mut MPI_Status,
    );
    fn MPI_Testany(
        count: c_int, requests: *mut Handle, index: *mut c_int, done: *mut c_int,
        status: *mut MPI_Status,
    );
    fn MPI_Testsome(
        count: c_int, requests: *mut Handle, finished: *mut c_int, indices: *mut c_int,
        statuses: *mut MPI_Status,
    );
    fn MPI_Request_get_status(request: Handle, done: *mut c_int, status: *mut MPI_Status);
    fn MPI_Request_free(request: *mut MPI_Request);
}

/// An `MPI_Request`. Whoever passes one to Ferry vouches that it is null or live.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Handle(MPI_Request);

// SAFETY: MPI's handles are valid on every thread.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Eq for Handle {}

impl Hash for Handle {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.0.hash(hasher);
    }
}

impl Handle {
    #[inline(always)]
    pub fn null() -> Self {
        Self(sys::request_null())
    }

    /// # Safety
    /// `raw` is null or live whenever it is given to MPI.
    #[inline(always)]
    pub unsafe fn from_raw(raw: MPI_Request) -> Self {
        Self(raw)
    }

    #[inline(always)]
    pub(super) fn started_by(start: impl FnOnce(*mut MPI_Request) -> c_int) -> Result<Self> {
        let mut request = Self::null();
        check(start(&mut request.0))?;
        Ok(request)
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self == Self::null()
    }

    /// Whether the operation is over. The request stays live.
    pub fn is_done(self) -> Result<bool> {
        let mut done = 0;
        // SAFETY: a null or live request and a place for the result.
        check(unsafe { MPI_Request_get_status(self, &mut done, sys::status_ignore()) })?;
        Ok(done != 0)
    }

    pub fn free(&mut self) -> Result<()> {
        // SAFETY: a live request, which MPI sets to null.
        check(unsafe { MPI_Request_free(&mut self.0) })
    }

    pub fn cancel(mut self) -> Result<()> {
        // SAFETY: a live request.
        check(unsafe { MPI_Cancel(&mut self.0) })
    }

    /// The handles that MPI gives to many operations at once, because those end as they start.
    pub fn shared() -> Result<&'static [Self]> {
        static SHARED: OnceLock<Vec<Handle>> = OnceLock::new();
        if let Some(shared) = SHARED.get() {
            return Ok(shared);
        }
        let nowhere = Envelope { comm: Communicator::world(), peer: sys::proc_null(), tag: 0 };
        let (null, unit) = (std::ptr::null::<c_void>(), Unit::of_element(Element::BYTE));
        // SAFETY: there are no items.
        let (data, room) =
            unsafe { (Items::from_raw(null, 0, unit)?, Items::from_raw(null, 0, unit)?) };
        let (send, receive) = (|| nowhere.start_send(data, false), || nowhere.start_receive(room));
        let mut twins = [[send()?, send()?], [receive()?, receive()?]];
        let shared = twins.iter().filter(|[a, b]| a == b).map(|[a, _]| *a).collect();
        Requests::new(twins.as_flattened_mut(), None)?.all(true)?;
        Ok(SHARED.get_or_init(|| shared))
    }
}

/// Requests to wait for or to test, and room for their statuses.
pub struct Requests<'a> {
    pub handles: &'a mut [Handle],
    statuses: Option<&'a mut [MaybeUninit<MPI_Status>]>,
}

impl<'a> Requests<'a> {
    #[inline(always)]
    pub fn new(
        handles: &'a mut [Handle],
        statuses: Option<&'a mut [MaybeUninit<MPI_Status>]>,
    ) -> Result<Self> {
        if c_int::try_from(handles.len()).is_err() {
            bail!(Argument, "MPI takes at most 2^31 - 1 requests at once, not {}", handles.len());
        }
        Ok(Self { handles, statuses })
    }

    /// What MPI takes, with room for at least `statuses` statuses or none at all.
    #[inline(always)]
    fn arguments(&mut self, statuses: usize) -> (c_int, *mut Handle, *mut MPI_Status) {
        let statuses = match &mut self.statuses {
            Some(room) => room[..statuses].as_mut_ptr().cast(),
            None if statuses == 1 => sys::status_ignore(),
            None => sys::statuses_ignore(),
        };
        (self.handles.len() as c_int, self.handles.as_mut_ptr(), statuses)
    }

    /// Ends all of them or none, and says which.
    #[inline(always)]
    pub fn all(&mut self, blocking: bool) -> Result<bool> {
        let ((count, requests, statuses), mut done) = (self.arguments(self.handles.len()), 1);
        // SAFETY: `count` requests, and a status for each.
        check(unsafe {
            match (blocking, count) {
                (_, 0) => 0,
                (true, 1) => MPI_Wait(requests.cast(), statuses),
                (false, 1) => MPI_Test(requests.cast(), &mut done, statuses),
                (true, _) => MPI_Waitall(count, requests, statuses),
                (false, _) => MPI_Testall(count, requests, &mut done, statuses),
            }
        })?;
        Ok(done != 0)
    }

    /// The index of the one that ended, `MPI_UNDEFINED` if none is active, else `None`.
    #[inline(always)]
    pub fn any(&mut self, blocking: bool) -> Result<Option<i32>> {
        let ((count, requests, status), mut index, mut done) =
            (self.arguments(1), sys::undefined(), 1);
        // SAFETY: `count` requests, one status and places for the results.
        check(unsafe {
            match blocking {
                true => MPI_Waitany(count, requests, &mut index, status),
                false => MPI_Testany(count, requests, &mut index, &mut done, status),
            }
        })?;
        Ok((done != 0).then_some(index))
    }

    /// Ends those that are ready and returns their number. Indices and statuses ascend.
    #[inline(always)]
    pub fn some(&mut self, blocking: bool, indices: &mut [MaybeUninit<c_int>]) -> Result<usize> {
        let indices = indices[..self.handles.len()].as_mut_ptr().cast::<c_int>();
        let ((count, requests, statuses), mut finished) = (self.arguments(self.handles.len()), 0);
        let some = if blocking { MPI_Waitsome } else { MPI_Testsome };
        // SAFETY: `count` requests, and an index and a status for each.
        check(unsafe { some(count, requests, &mut finished, indices, statuses) })?;
        let finished = if finished == sys::undefined() { 0 } else { finished as usize };
        // SAFETY: MPI has written that many.
        let indices = unsafe { std::slice::from_raw_parts_mut(indices, finished) };
        if !indices.is_sorted() {
            self.sort(indices);
        }
        Ok(finished)
    }

    #[cold]
    fn sort(&mut self, indices: &mut [c_int]) {
        if let Some(statuses) = &mut self.statuses {
            let mut pairs = Vec::from_iter(indices.iter().zip(statuses.iter().copied()));
            pairs.sort_unstable_by_key(|(index, _)| **index);
            for (slot, (_, status)) in statuses.iter_mut().zip(pairs) {
                *slot = status;
            }
        }
        indices.sort_unstable();
    }
}
