//! Rust values kept on communicators, and work that hangs off `MPI_Finalize`.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::sync::Arc;

use super::sys::MPI_Comm;
use super::{Communicator, check};
use crate::error::Result;

pub type CopyCallback = unsafe extern "C" fn(
    MPI_Comm,
    c_int,
    *mut c_void,
    *mut c_void,
    *mut c_void,
    *mut c_int,
) -> c_int;
pub type DeleteCallback = unsafe extern "C" fn(MPI_Comm, c_int, *mut c_void, *mut c_void) -> c_int;

local_mpi_functions! {
    fn MPI_Comm_create_keyval(copy: CopyCallback, delete: DeleteCallback, key: *mut c_int, extra: *mut c_void);
    fn MPI_Comm_set_attr(comm: MPI_Comm, key: c_int, value: *mut c_void);
}

/// A value and what to do with it when its communicator is freed.
struct Stored<T> {
    value: Arc<T>,
    on_free: fn(&Arc<T>),
}

unsafe extern "C" fn never_copy(
    _: MPI_Comm,
    _: c_int,
    _: *mut c_void,
    _: *mut c_void,
    _: *mut c_void,
    copied: *mut c_int,
) -> c_int {
    // SAFETY: MPI passes a place for the flag.
    unsafe { copied.write(0) };
    0
}

unsafe extern "C" fn delete<T>(_: MPI_Comm, _: c_int, value: *mut c_void, _: *mut c_void) -> c_int {
    // SAFETY: only `Key<T>::set` stores under this key, and MPI deletes a value once.
    let stored = unsafe { Box::from_raw(value.cast::<Stored<T>>()) };
    (stored.on_free)(&stored.value);
    0
}

/// Duplicates of a communicator do not inherit its value.
pub struct Key<T>(c_int, PhantomData<T>);

impl<T: Send + Sync> Key<T> {
    pub fn new() -> Result<Self> {
        let mut key = 0;
        // SAFETY: the callbacks have the signatures that MPI expects.
        check(unsafe {
            MPI_Comm_create_keyval(never_copy, delete::<T>, &mut key, std::ptr::null_mut())
        })?;
        Ok(Self(key, PhantomData))
    }

    #[inline]
    pub fn get(&self, comm: Communicator) -> Result<Option<Arc<T>>> {
        // SAFETY: `set` stored it, and it lives as long as the communicator.
        Ok(comm
            .attribute(self.0)?
            .map(|value| unsafe { (*value.cast::<Stored<T>>()).value.clone() }))
    }

    pub fn set(&self, comm: Communicator, value: Arc<T>, on_free: fn(&Arc<T>)) -> Result<()> {
        let stored = Box::into_raw(Box::new(Stored { value, on_free }));
        // SAFETY: `delete` takes the box back.
        check(unsafe { MPI_Comm_set_attr(comm.raw(), self.0, stored.cast()) })
    }
}

/// Runs `work` first thing in `MPI_Finalize`, before all that was registered earlier.
pub fn at_finalize(work: fn()) -> Result<()> {
    Key::new()?.set(Communicator::own(), Arc::new(work), |work| work())
}
