//! A reduction as one non-blocking MPI call, whatever its count and operation.

use std::ffi::c_int;

use super::Unit;
use crate::element::{Element, Op};
use crate::error::Result;
use crate::memory::{Kernel, Source, Target};
use crate::mpi::sys::{self, MPI_Op};
use crate::mpi::{Datatype, Operator, Typing, fatal};
use crate::settings;

type Combiner = Box<dyn Fn(Source, Target)>;

pub enum Reducer {
    Builtin(Op),
    /// `right[i] = left[i] op right[i]`, for elements of any size. MPI may call it on any thread.
    Callback(Combiner),
    /// It outlives the reduction.
    Mpi(MPI_Op),
}

pub struct Reduction {
    pub(super) count: c_int,
    pub(super) operator: Operator<'static>,
    /// Lent to `operator`, and so dropped after it.
    combiner: Option<Combiner>,
}

impl Reduction {
    /// MPI's operations take no count past `int`, and cutting would make several requests. So
    /// such data goes as one record, which an operation of Ferry's takes apart.
    #[inline(always)]
    pub fn new(unit: Unit, count: usize, reducer: Reducer) -> Result<Self> {
        if let (&Reducer::Builtin(op), Some(element)) = (&reducer, unit.element())
            && let Some(reduction) = Self::predefined(element, count, op)?
        {
            return Ok(reduction);
        }
        Self::of_any_kind(unit, count, reducer)
    }

    /// `None` unless MPI can take the elements and their count as they are.
    #[inline(always)]
    fn predefined(element: Element, count: usize, op: Op) -> Result<Option<Self>> {
        if count > settings::get().int_limit {
            return Ok(None);
        }
        let operator = Operator::builtin(element, op)?;
        Ok(operator.map(|operator| Self { count: count as c_int, operator, combiner: None }))
    }

    #[inline(never)]
    fn of_any_kind(unit: Unit, count: usize, reducer: Reducer) -> Result<Self> {
        match reducer {
            Reducer::Builtin(op) => {
                let element = dense(unit)?;
                let Some(kernel) = Kernel::find(element, op) else {
                    bail!(Argument, "there is no {op} of a {element}");
                };
                if let Some(reduction) = Self::predefined(element, count, op)? {
                    return Ok(reduction);
                }
                let apply =
                    move |left: Source, right: Target| kernel.apply(left, right.as_source(), right);
                Self::lending(element.size, count, Box::new(apply))
            }
            Reducer::Callback(combiner) => Self::lending(dense(unit)?.size, count, combiner),
            Reducer::Mpi(op) if op == sys::op_null() => {
                bail!(Argument, "the operation is MPI_OP_NULL")
            }
            Reducer::Mpi(op) => match (unit.element(), Op::of_predefined(op)) {
                (Some(element), Some(op)) if Kernel::find(element, op).is_some() => {
                    Self::new(unit, count, Reducer::Builtin(op))
                }
                _ => Self::of_caller(unit, count, op),
            },
        }
    }

    fn of_caller(unit: Unit, count: usize, op: MPI_Op) -> Result<Self> {
        // SAFETY: the caller keeps both until the reduction ends.
        let mut operator = unsafe { Operator::of_caller(unit.datatype, op) };
        if unit.element().is_some_and(|element| element.mpi_datatype().is_none()) {
            operator.datatype = Datatype::record(unit.size())?;
        }
        if count <= i32::MAX as usize {
            return Ok(Self { count: count as c_int, operator, combiner: None });
        }
        let size = dense(unit)?.size;
        let step = i32::MAX as usize * size;
        let in_pieces = move |left: Source, right: Target| {
            for start in (0..left.len()).step_by(step) {
                let piece = start..left.len().min(start + step);
                let combined =
                    operator.combine(left.slice(piece.clone()), right.slice(piece), size);
                combined.unwrap_or_else(|error| fatal(error));
            }
        };
        Self::lending(size, count, Box::new(in_pieces))
    }

    fn lending(size: usize, count: usize, combiner: Combiner) -> Result<Self> {
        let (size, count) =
            if count <= settings::get().int_limit { (size, count) } else { (size * count, 1) };
        let lent = &raw const *combiner;
        // SAFETY: the box stays where it is until the operator has been dropped.
        let operator = Operator::lending(size, unsafe { &*lent })?;
        Ok(Self { count: count as c_int, operator, combiner: Some(combiner) })
    }

    /// Whether MPI calls back into this value, which must then live until the request ends.
    pub(super) fn is_lent(&self) -> bool {
        self.combiner.is_some()
    }
}

fn dense(unit: Unit) -> Result<Element> {
    if let Some(element) = unit.element() {
        return Ok(element);
    }
    // SAFETY: the datatype outlives the unit.
    match unsafe { Typing::of(unit.datatype) }? {
        Typing { element, gapped: None } => Ok(element),
        _ => bail!(
            Argument,
            "a non-blocking reduction of a datatype with gaps needs an MPI_Op and a count below 2^31"
        ),
    }
}
