//! The stand-in for MPI in a build for one process. Every communicator has one rank, and nothing
//! above this module communicates then, so only their bookkeeping is here.
#![allow(non_snake_case, non_camel_case_types, clippy::missing_safety_doc)]

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::attribute::{CopyCallback, DeleteCallback};
use types::*;

pub mod types {
    macro_rules! handles {
        ($($name:ident)*) => {$(
            #[repr(transparent)]
            #[derive(Clone, Copy, Debug, PartialEq)]
            pub struct $name(pub usize);
        )*};
    }
    handles!(MPI_Comm MPI_Datatype MPI_Group MPI_Info MPI_Message MPI_Op MPI_Request);
    pub type MPI_Aint = isize;
    pub type MPI_Count = i64;

    #[repr(C)]
    #[derive(Clone, Copy)]
    pub struct MPI_Status {
        pub MPI_SOURCE: std::ffi::c_int,
    }

    pub fn predefined() -> &'static [crate::mpi::sys::Predefined] {
        &[]
    }

    pub fn supports_gpus() -> bool {
        false
    }
}

static DELETE_CALLBACKS: Mutex<Vec<DeleteCallback>> = Mutex::new(Vec::new());
/// Values by communicator and key.
static ATTRIBUTES: Mutex<BTreeMap<(usize, c_int), usize>> = Mutex::new(BTreeMap::new());

/// Functions that only store a result through their last argument.
macro_rules! answers {
    ($($name:ident($($input:ty),*) -> $type:ty = $value:expr;)*) => {$(
        pub unsafe fn $name($(_: $input,)* out: *mut $type) -> c_int {
            let value = $value;
            // SAFETY: the caller passes a place for the result.
            unsafe { out.write(value) };
            0
        }
    )*};
}

answers! {
    MPI_Initialized() -> c_int = 1;
    MPI_Finalized() -> c_int = 0;
    MPI_Query_thread() -> c_int = super::sys::thread_multiple();
    MPI_Comm_rank(MPI_Comm) -> c_int = 0;
    MPI_Comm_size(MPI_Comm) -> c_int = 1;
    MPI_Comm_test_inter(MPI_Comm) -> c_int = 0;
    MPI_Comm_dup(MPI_Comm) -> MPI_Comm = {
        static NEXT: AtomicUsize = AtomicUsize::new(3);
        MPI_Comm(NEXT.fetch_add(1, Ordering::Relaxed))
    };
}

pub unsafe fn MPI_Comm_create_keyval(
    _: CopyCallback,
    delete: DeleteCallback,
    key: *mut c_int,
    _: *mut c_void,
) -> c_int {
    let mut callbacks = DELETE_CALLBACKS.lock().unwrap();
    // SAFETY: the caller passes a place for the result.
    unsafe { key.write(callbacks.len() as c_int) };
    callbacks.push(delete);
    0
}

pub unsafe fn MPI_Comm_set_attr(comm: MPI_Comm, key: c_int, value: *mut c_void) -> c_int {
    ATTRIBUTES.lock().unwrap().insert((comm.0, key), value.expose_provenance());
    0
}

pub unsafe fn MPI_Comm_get_attr(
    comm: MPI_Comm,
    key: c_int,
    value: *mut c_void,
    found: *mut c_int,
) -> c_int {
    let stored = ATTRIBUTES.lock().unwrap().get(&(comm.0, key)).copied();
    // SAFETY: the caller passes places for the results.
    unsafe {
        found.write(stored.is_some().into());
        value
            .cast::<*mut c_void>()
            .write(std::ptr::with_exposed_provenance_mut(stored.unwrap_or(0)));
    }
    0
}

pub unsafe fn MPI_Comm_free(comm: *mut MPI_Comm) -> c_int {
    // SAFETY: the caller passes its handle.
    let comm = unsafe { comm.read() };
    let callbacks = DELETE_CALLBACKS.lock().unwrap().clone();
    for (key, delete) in (0..).zip(callbacks) {
        let removed = ATTRIBUTES.lock().unwrap().remove(&(comm.0, key));
        if let Some(value) = removed.map(std::ptr::with_exposed_provenance_mut) {
            // SAFETY: the value was stored under this callback's key.
            unsafe { delete(comm, key, value, std::ptr::null_mut()) };
        }
    }
    0
}
