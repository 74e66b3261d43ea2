//! A lock that costs no atomic instruction where MPI's thread level already keeps threads apart.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Threads {
    serial: bool,
}

impl Threads {
    /// Safe whatever the caller's threads do.
    pub const ANY: Self = Self { serial: false };

    /// `promised` is the caller's word that it makes one call at a time on the communicator.
    #[inline]
    pub fn of_caller(promised: bool) -> Self {
        Self { serial: promised || !super::is_multithreaded() }
    }

    /// Whether no other thread can call Ferry on the communicator while this one does.
    #[inline]
    pub fn is_serial(self) -> bool {
        self.serial
    }
}

#[derive(Default)]
pub struct Exclusive<T> {
    taken: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: `taken` admits one guard at a time. It is set without an atomic exchange only where
// MPI's thread level or the caller's promise rules out a second thread.
unsafe impl<T: Send> Sync for Exclusive<T> {}

pub struct Guard<'a, T>(&'a Exclusive<T>, std::marker::PhantomData<&'a mut T>);

impl<T> Exclusive<T> {
    #[inline(always)]
    pub fn try_lock(&self, threads: Threads) -> Option<Guard<'_, T>> {
        if self.taken.load(Ordering::Relaxed) {
            return None;
        }
        if threads.serial {
            self.taken.store(true, Ordering::Relaxed);
        } else if self.taken.swap(true, Ordering::Acquire) {
            return None;
        }
        Some(Guard(self, std::marker::PhantomData))
    }

    #[inline(always)]
    pub fn lock(&self, threads: Threads) -> Result<Guard<'_, T>> {
        loop {
            match self.try_lock(threads) {
                Some(guard) => return Ok(guard),
                None if threads.serial => bail!(
                    State,
                    "another call is under way on this communicator, in a callback or a thread"
                ),
                None => std::thread::yield_now(),
            }
        }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this is the only guard.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this is the only guard.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.0.taken.store(false, Ordering::Release);
    }
}
