//! The datatype and operation with which MPI reduces: its own, the caller's, or Ferry's.

use std::array::from_fn;
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::sync::{Mutex, OnceLock};

use super::sys::{self, MPI_Datatype, MPI_Op};
use super::{Datatype, address, check};
use crate::element::{Element, Kind, Op};
use crate::error::Result;
use crate::memory::{Kernel, Source, Target};

type UserFunction = unsafe extern "C" fn(*mut c_void, *mut c_void, *mut c_int, *mut MPI_Datatype);

mpi_functions! {
    fn MPI_Op_create(function: UserFunction, commutes: c_int, out: *mut MPI_Op);
    fn MPI_Reduce_local(left: *const c_void, right: *mut c_void, count: c_int, datatype: MPI_Datatype, op: MPI_Op);
}

/// `right[i] = left[i] op right[i]`.
pub type Combine<'a> = &'a dyn Fn(Source, Target);

/// MPI gives an operation no context but the datatype, so each call has one of its own.
struct Lent {
    datatype: MPI_Datatype,
    size: usize,
    combine: Combine<'static>,
}

// SAFETY: the thread that lent the closure is blocked in MPI while any thread runs it.
unsafe impl Send for Lent {}

static LENT: Mutex<Vec<Lent>> = Mutex::new(Vec::new());

unsafe extern "C" fn run_lent(
    left: *mut c_void,
    right: *mut c_void,
    count: *mut c_int,
    datatype: *mut MPI_Datatype,
) {
    // SAFETY: MPI passes `count` elements of the datatype on each side.
    unsafe {
        let all = LENT.lock().unwrap();
        let lent = all.iter().find(|lent| lent.datatype == *datatype).expect("lent for this call");
        let (combine, len) = (lent.combine, *count as usize * lent.size);
        drop(all);
        combine(Source::from_raw(left.cast(), len), Target::from_raw(right.cast(), len));
    }
}

unsafe extern "C" fn run_kernel<const OP: usize>(
    left: *mut c_void,
    right: *mut c_void,
    count: *mut c_int,
    datatype: *mut MPI_Datatype,
) {
    // SAFETY: as for `run_lent`.
    unsafe {
        let element = Element::of_predefined(*datatype).expect("used with predefined types");
        let kernel = Kernel::find(element, Op::ALL[OP]).expect("checked by the caller");
        let len = *count as usize * element.size;
        let right = Target::from_raw(right.cast(), len);
        kernel.apply(Source::from_raw(left.cast(), len), right.as_source(), right);
    }
}

/// What MPI needs to know of a reduction. An `Operator` keeps those alive that Ferry has to make.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub(super) datatype: MPI_Datatype,
    pub(super) op: MPI_Op,
}

impl Recipe {
    /// `None` if MPI has no such type, or the operation no meaning for it.
    #[inline(always)]
    pub fn builtin(element: Element, op: Op) -> Result<Option<Self>> {
        let by_size = &Table::get()?.builtin[element.kind as usize];
        let by_op = by_size
            .get(element.size.trailing_zeros() as usize)
            .filter(|_| element.size.is_power_of_two());
        Ok(by_op.and_then(|by_op| by_op[op as usize]))
    }
}

type ByOp = [Option<Recipe>; Op::ALL.len()];

/// Ferry's operations, and the datatype and operation for each built-in reduction.
struct Table {
    lent: MPI_Op,
    /// By kind, log2 of the size, and operation.
    builtin: [[ByOp; 6]; 6],
}

// SAFETY: MPI's handles are valid on every thread.
unsafe impl Send for Table {}
// SAFETY: as above.
unsafe impl Sync for Table {}

impl Table {
    #[inline(always)]
    fn get() -> Result<&'static Self> {
        static TABLE: OnceLock<Result<Table>> = OnceLock::new();
        TABLE.get_or_init(Self::new).as_ref().map_err(Clone::clone)
    }

    /// Ferry's kernel stands in where MPIs are known to be wrong: unsigned extremes compare as
    /// signed, floating ones depend on the order if there is a NaN, and Open MPI's vectorised sums
    /// of short integers saturate.
    fn new() -> Result<Self> {
        let create = |function: UserFunction, commutes: bool| {
            let mut op = sys::op_null();
            // SAFETY: the function has the signature that MPI expects.
            check(unsafe { MPI_Op_create(function, commutes.into(), &mut op) }).map(|()| op)
        };
        let min = create(run_kernel::<{ Op::Min as usize }>, true)?;
        let max = create(run_kernel::<{ Op::Max as usize }>, true)?;
        let sum = create(run_kernel::<{ Op::Sum as usize }>, true)?;
        let entry = |kind: usize, size: usize, op: Op| {
            let element = Element::new(Kind::from_number(kind as u32)?, size);
            Kernel::find(element, op)?;
            let op = match (element.kind, op) {
                (Kind::Bool, _) => op.on_bools().mpi_op(),
                (Kind::Unsigned | Kind::Float, Op::Min) => min,
                (Kind::Unsigned | Kind::Float, Op::Max) => max,
                (_, Op::Sum) if size <= 2 => sum,
                _ => op.mpi_op(),
            };
            Some(Recipe { datatype: element.mpi_datatype()?, op })
        };
        let builtin = from_fn(|kind| from_fn(|log| Op::ALL.map(|op| entry(kind, 1 << log, op))));
        Ok(Self { lent: create(run_lent, false)?, builtin })
    }
}

impl Op {
    #[inline(always)]
    fn mpi_op(self) -> MPI_Op {
        use sys::*;
        match self {
            Self::Sum => sum(),
            Self::Product => prod(),
            Self::Min => min(),
            Self::Max => max(),
            Self::And => land(),
            Self::Or => lor(),
            Self::Xor => lxor(),
            Self::BitAnd => band(),
            Self::BitOr => bor(),
            Self::BitXor => bxor(),
        }
    }

    #[inline]
    pub fn of_predefined(raw: MPI_Op) -> Option<Self> {
        Self::ALL.into_iter().find(|op| op.mpi_op() == raw)
    }
}

pub struct Operator<'a> {
    pub datatype: Datatype,
    pub op: MPI_Op,
    lent: Option<PhantomData<Combine<'a>>>,
}

impl<'a> Operator<'a> {
    #[inline(always)]
    pub fn builtin(element: Element, op: Op) -> Result<Option<Self>> {
        Ok(Recipe::builtin(element, op)?.map(|Recipe { datatype, op }| Self {
            datatype: Datatype::borrowed(datatype),
            op,
            lent: None,
        }))
    }

    #[inline(always)]
    pub fn recipe(&self) -> Recipe {
        Recipe { datatype: self.datatype.raw(), op: self.op }
    }

    /// Applies `combine` in rank order to records of `size` bytes.
    pub fn lending(size: usize, combine: Combine<'a>) -> Result<Self> {
        let (op, datatype) = (Table::get()?.lent, Datatype::record(size)?);
        // SAFETY: `drop` takes the entry out before `'a` ends.
        let combine = unsafe { std::mem::transmute::<Combine<'a>, Combine<'static>>(combine) };
        LENT.lock().unwrap().push(Lent { datatype: datatype.raw(), size, combine });
        Ok(Self { datatype, op, lent: Some(PhantomData) })
    }

    /// # Safety
    /// Both handles outlive the result.
    pub unsafe fn of_caller(datatype: MPI_Datatype, op: MPI_Op) -> Self {
        Self { datatype: Datatype::borrowed(datatype), op, lent: None }
    }

    /// Whether the operation was made by `MPI_Op_create`.
    pub fn is_user_defined(&self) -> bool {
        let others = [sys::op_null(), sys::minloc(), sys::maxloc(), sys::replace(), sys::no_op()];
        Op::of_predefined(self.op).is_none() && !others.contains(&self.op)
    }

    /// `right[i] = left[i] op right[i]`, for elements of `size` bytes.
    pub fn combine(&self, left: Source, right: Target, size: usize) -> Result<()> {
        assert_eq!(left.len(), right.len());
        let count = c_int::try_from(left.len() / size).expect("reductions work on segments");
        // SAFETY: both buffers hold `count` elements.
        check(unsafe {
            MPI_Reduce_local(address(left), address(right), count, self.datatype.raw(), self.op)
        })
    }
}

impl Drop for Operator<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.lent.is_some() {
            LENT.lock().unwrap().retain(|lent| lent.datatype != self.datatype.raw());
        }
    }
}
