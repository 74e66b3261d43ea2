//! What a caller lends to a sort: a comparison and a parallel loop.

use std::ffi::{c_int, c_void};

use super::guard;
use crate::element::Element;
use crate::error::Result;
use crate::memory::records::{Record, Records};
use crate::redistribute::{Compare, Lender, Order, numeric_order, order_by};

/// Whether the record at `left` comes before the one at `right`.
pub type ferry_less = Option<
    unsafe extern "C-unwind" fn(
        context: *mut c_void,
        left: *const c_void,
        right: *const c_void,
    ) -> bool,
>;

/// Sets `results[i]`, for each `i` below `count`, to whether the record `i * left_step` bytes after
/// `left` comes before the one `i * right_step` bytes after `right`. A step may be 0.
pub type ferry_less_each = Option<
    unsafe extern "C-unwind" fn(
        context: *mut c_void,
        left: *const c_void,
        left_step: usize,
        right: *const c_void,
        right_step: usize,
        count: usize,
        results: *mut bool,
    ),
>;

/// An order of records. If it is no strict weak order, the result is not sorted but loses nothing.
///
/// The callbacks see copies of the records. With lent threads they run on several at once, and
/// must not throw.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ferry_order {
    pub less: ferry_less,
    /// Optional: the same order for many pairs in one call, which is faster.
    pub less_each: ferry_less_each,
    pub context: *mut c_void,
    /// What the callbacks need, at most 64. With 0, they get what the size allows, up to 16.
    pub alignment: usize,
}

/// One piece of a parallel loop.
pub type ferry_task = Option<unsafe extern "C-unwind" fn(job: *mut c_void, index: c_int)>;

/// A parallel loop of the caller's, such as OpenMP's. Only the calling thread communicates.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ferry_threads {
    /// Calls `task(job, i)` once for each `i` below `tasks`, on any threads, and waits for them all.
    pub run: Option<
        unsafe extern "C-unwind" fn(
            context: *mut c_void,
            task: ferry_task,
            job: *mut c_void,
            tasks: c_int,
        ),
    >,
    pub context: *mut c_void,
    /// The number of threads. Below 2, or without `run`, Ferry uses the calling thread alone.
    pub count: c_int,
}

const MOST_ALIGNMENT: usize = 64;

/// The caller's order of `element`, or without one the numeric order.
///
/// # Safety
/// The callbacks stay live while the result is used.
pub(super) unsafe fn order(
    order: Option<&ferry_order>,
    element: Element,
) -> Result<Box<dyn Order>> {
    let Some(&order) = order else {
        return numeric_order(element)
            .ok_or_else(|| error!(Argument, "the type {element} needs an order"));
    };
    if order.less.is_none() {
        bail!(Argument, "the order's function `less` is null");
    }
    let alignment = match order.alignment {
        0 => 1 << element.size.trailing_zeros().min(4),
        given => given,
    };
    if !alignment.is_power_of_two()
        || alignment > MOST_ALIGNMENT
        || !element.size.is_multiple_of(alignment)
    {
        bail!(
            Argument,
            "the order's alignment, {alignment}, is not a power of two up to {MOST_ALIGNMENT} that divides the size of a {element}"
        );
    }
    Ok(Box::new(order_by(Callbacks(ferry_order { alignment, ..order }), element.size)))
}

/// An order that has been checked.
struct Callbacks(ferry_order);

// SAFETY: other threads run only if the caller lends them, and then its callbacks allow that.
unsafe impl Sync for Callbacks {}

impl Compare for Callbacks {
    #[inline]
    fn less(&self, left: Record, right: Record) -> bool {
        let (left, right) = (left.as_ptr().cast(), right.as_ptr().cast());
        // SAFETY: the caller's function, on two of its records.
        self.0.less.is_some_and(|less| unsafe { less(self.0.context, left, right) })
    }

    #[inline]
    fn less_each(&self, left: Records, right: Records, results: &mut [bool]) {
        let step = |side: Records| {
            assert!(side.len() == 1 || side.len() == results.len());
            usize::from(side.len() > 1)
        };
        let (left_step, right_step) = (step(left), step(right));
        let Some(less_each) = self.0.less_each else {
            for (index, result) in results.iter_mut().enumerate() {
                *result = self.less(left.at(index * left_step), right.at(index * right_step));
            }
            return;
        };
        // SAFETY: the caller's function; each side has a record for each result.
        unsafe {
            less_each(
                self.0.context,
                left.as_ptr().cast(),
                left_step * left.size(),
                right.as_ptr().cast(),
                right_step * right.size(),
                results.len(),
                results.as_mut_ptr(),
            );
        }
    }

    fn alignment(&self) -> usize {
        self.0.alignment
    }
}

/// A parallel loop that the caller has vouched for.
pub(super) struct Loop(ferry_threads);

impl Loop {
    /// # Safety
    /// The callback stays live while the result is used.
    pub(super) unsafe fn new(threads: &ferry_threads) -> Self {
        Self(*threads)
    }
}

type Task<'a> = &'a (dyn Fn(usize) + Sync);

impl Lender for Loop {
    fn threads(&self) -> usize {
        self.0.run.and(usize::try_from(self.0.count).ok()).unwrap_or(1)
    }

    fn run(&self, tasks: usize, mut task: Task) {
        unsafe extern "C-unwind" fn one(job: *mut c_void, index: c_int) {
            guard(|| {
                // SAFETY: `job` is the task below, which outlives the loop.
                unsafe { (*job.cast::<Task>())(index as usize) };
                Ok(())
            });
        }
        let run = self.0.run.expect("without a loop there is one thread");
        // SAFETY: the caller's function, which returns only when every task has.
        unsafe { run(self.0.context, Some(one), (&raw mut task).cast(), tasks as c_int) }
    }
}
