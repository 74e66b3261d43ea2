//! Halo plans.

use std::ffi::c_void;

use super::types::{ferry_op, ferry_type};
use super::{call, cast, ferry_comm, ferry_status, guard};
use crate::error::Result;
use crate::record::{Call, Operation};
use crate::redistribute::halo::{Direction, Halo};

/// A plan for exchanging ghost values. One thread at a time may use it.
pub struct ferry_halo {
    plan: Halo<'static>,
    /// Of the accumulation that has begun.
    reduction: Option<(ferry_op, ferry_type)>,
}

impl ferry_halo {
    /// An accumulation if there is an `op`, and else an update.
    ///
    /// # Safety
    /// The arrays, the type and the operation stay valid until the exchange has ended.
    #[inline]
    unsafe fn begin(
        &mut self,
        from: *const c_void,
        to: *mut c_void,
        block: i64,
        r#type: ferry_type,
        op: Option<ferry_op>,
    ) -> Result<()> {
        let _call = Call::begin(Operation::HaloBegin);
        let (direction, [from_name, to_name]) = match op {
            None => (Direction::Update, ["the owned array", "the ghost array"]),
            Some(_) => (Direction::Accumulate, ["the ghost array", "the owned array"]),
        };
        let ([from_count, to_count], block) =
            (self.plan.counts(direction), cast::count(block, "the block size")?);
        // SAFETY: see above.
        unsafe {
            let element = r#type.element()?;
            op.map_or(Ok(()), |op| op.with_reducer(r#type, |_| Ok(())))?;
            let from = cast::bytes(from, from_count.saturating_mul(block), element, from_name)?;
            let to = cast::bytes(to, to_count.saturating_mul(block), element, to_name)?;
            self.plan.begin(direction, from, to, block, element)?;
        }
        self.reduction = op.map(|op| (op, r#type));
        Ok(())
    }

    #[inline]
    fn end(&mut self) -> Result<()> {
        let _call = Call::begin(Operation::HaloEnd);
        match self.reduction.take() {
            // SAFETY: the caller of `begin` has vouched for both.
            Some((op, r#type)) => unsafe {
                op.with_reducer(r#type, |reducer| self.plan.end(Some(reducer)))
            },
            None => self.plan.end(None),
        }
    }
}

/// # Safety
/// `halo` is null or a live plan.
#[inline(always)]
unsafe fn on_plan(
    halo: *mut ferry_halo,
    body: impl FnOnce(&mut ferry_halo) -> Result<()>,
) -> ferry_status {
    // SAFETY: see above.
    guard(|| body(unsafe { cast::mutable(halo, "the halo plan") }?))
}

/// Makes a plan from the global indices that this rank owns, and the ghosts that it needs.
/// Collective. The caller releases `*out`, which is null after an error, and may outlive `comm`.
///
/// Indices come in any order, with any gaps. A ghost may repeat, or be the rank's own. If a ghost
/// has no owner, or an index has two, every rank gets the same `FERRY_ERR_ARGUMENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_halo_create(
    comm: *const ferry_comm,
    owned: *const i64,
    owned_count: i64,
    ghosts: *const i64,
    ghost_count: i64,
    out: *mut *mut ferry_halo,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        if !out.is_null() {
            out.write(std::ptr::null_mut());
        }
        call(Operation::HaloPlan, comm, |comm| {
            let out = cast::out(out, "the place for the halo plan")?;
            let owned = cast::array(
                owned,
                cast::count(owned_count, "the number of owned indices")?,
                "the list of owned indices",
            )?;
            let ghosts = cast::array(
                ghosts,
                cast::count(ghost_count, "the number of ghosts")?,
                "the list of ghosts",
            )?;
            let plan = Halo::new(comm, owned, ghosts)?;
            out.write(Box::into_raw(Box::new(ferry_halo { plan, reduction: None })));
            Ok(())
        })
    }
}

/// Frees a plan, after ending an exchange that has begun. Otherwise local. Null is fine, and so is
/// a call after `MPI_Finalize`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_halo_release(halo: *mut ferry_halo) {
    if !halo.is_null() {
        // SAFETY: `ferry_halo_create` made the box, and the caller gives it up.
        let mut halo = unsafe { Box::from_raw(halo) };
        guard(move || if halo.plan.has_begun() { halo.end() } else { Ok(()) });
    }
}

/// Copies each owner's values to its ghosts. Collective over the plan, with the same `block` and
/// `type`, but it waits only for the neighbours.
///
/// Each array is in host memory, and has `block` elements for each index of its list.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_halo_update(
    halo: *mut ferry_halo,
    owned: *const c_void,
    ghosts: *mut c_void,
    block: i64,
    r#type: ferry_type,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        on_plan(halo, |halo| {
            halo.begin(owned, ghosts, block, r#type, None).and_then(|()| halo.end())
        })
    }
}

/// Sets each owned value to `value op ghost` for each of its ghosts, in rank order. Otherwise like
/// `ferry_halo_update`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_halo_accumulate(
    halo: *mut ferry_halo,
    ghosts: *const c_void,
    owned: *mut c_void,
    block: i64,
    r#type: ferry_type,
    op: ferry_op,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        on_plan(halo, |halo| {
            halo.begin(ghosts, owned, block, r#type, Some(op)).and_then(|()| halo.end())
        })
    }
}

/// Begins `ferry_halo_update`. Ferry keeps both arrays until `ferry_halo_end`. Meanwhile the caller
/// may read `owned`, and must not touch `ghosts`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_halo_begin_update(
    halo: *mut ferry_halo,
    owned: *const c_void,
    ghosts: *mut c_void,
    block: i64,
    r#type: ferry_type,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { on_plan(halo, |halo| halo.begin(owned, ghosts, block, r#type, None)) }
}

/// Begins `ferry_halo_accumulate`. Ferry keeps both arrays, `type` and `op` until `ferry_halo_end`.
/// Meanwhile the caller may read `ghosts`, and read and write `owned`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_halo_begin_accumulate(
    halo: *mut ferry_halo,
    ghosts: *const c_void,
    owned: *mut c_void,
    block: i64,
    r#type: ferry_type,
    op: ferry_op,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { on_plan(halo, |halo| halo.begin(ghosts, owned, block, r#type, Some(op))) }
}

/// Ends the exchange that has begun. It waits only for the neighbours. If the exchange fails, the
/// plan can only be released.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_halo_end(halo: *mut ferry_halo) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe { on_plan(halo, ferry_halo::end) }
}
