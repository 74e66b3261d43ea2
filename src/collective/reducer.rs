//! An element type with the operation that combines it.

use crate::element::{Element, Op};
use crate::error::Result;
use crate::memory::{Kernel, Scratch, Source, Target};
use crate::mpi::{Combine, Operator};

enum How<'a> {
    Builtin(Op, Kernel),
    Callback(Combine<'a>),
    /// The caller's datatype and operation. Unless it is dense, the element's size is its extent.
    Mpi {
        operator: Operator<'a>,
        is_dense: bool,
    },
}

pub struct Reducer<'a> {
    pub element: Element,
    how: How<'a>,
}

impl<'a> Reducer<'a> {
    #[inline(always)]
    pub fn builtin(element: Element, op: Op) -> Result<Self> {
        match Kernel::find(element, op) {
            Some(kernel) => Ok(Self { element, how: How::Builtin(op, kernel) }),
            None => bail!(Argument, "there is no {op} of the type {element}"),
        }
    }

    pub fn callback(element: Element, combine: Combine<'a>) -> Self {
        Self { element, how: How::Callback(combine) }
    }

    pub fn of_mpi(element: Element, operator: Operator<'a>, is_dense: bool) -> Self {
        Self { element, how: How::Mpi { operator, is_dense } }
    }

    #[inline]
    pub fn is_dense(&self) -> bool {
        !matches!(self.how, How::Mpi { is_dense: false, .. })
    }

    /// Gaps must stay untouched, and only MPI can say what its operations mean for other types.
    #[inline]
    pub fn runs_on_lane(&self) -> bool {
        match &self.how {
            How::Mpi { operator, is_dense } => *is_dense && operator.is_user_defined(),
            _ => true,
        }
    }

    #[inline]
    pub fn as_builtin(&self) -> Option<(Op, Kernel)> {
        match self.how {
            How::Builtin(op, kernel) => Some((op, kernel)),
            _ => None,
        }
    }

    /// `right[i] = left[i] op right[i]`.
    pub fn combine(&self, left: Source, right: Target) -> Result<()> {
        match &self.how {
            _ if right.is_empty() => {}
            How::Builtin(_, kernel) => kernel.apply(left, right.as_source(), right),
            How::Callback(combine) => combine(left, right),
            How::Mpi { operator, .. } => operator.combine(left, right, self.element.size)?,
        }
        Ok(())
    }

    /// `out[i] = left[i] op right[i]`. `out` may be either input.
    #[inline]
    pub fn apply(&self, left: Source, right: Source, out: Target) -> Result<()> {
        if let How::Builtin(_, kernel) = self.how {
            kernel.apply(left, right, out);
            return Ok(());
        }
        let spare = Scratch::new(if out.overlaps(left) { out.len() } else { 0 })?;
        let work = if out.overlaps(left) { spare.target() } else { out };
        work.copy_from(right);
        self.combine(left, work)?;
        out.copy_from(work.as_source());
        Ok(())
    }

    /// Runs `call` with the datatype and operation that make MPI compute the same.
    #[inline(always)]
    pub fn with_operator<T>(&self, call: impl FnOnce(&Operator) -> Result<T>) -> Result<T> {
        let (by_kernel, made);
        call(match &self.how {
            How::Mpi { operator, .. } => operator,
            How::Callback(combine) => {
                made = Operator::lending(self.element.size, *combine)?;
                &made
            }
            &How::Builtin(op, kernel) => {
                by_kernel =
                    move |left: Source, right: Target| kernel.apply(left, right.as_source(), right);
                made = match Operator::builtin(self.element, op)? {
                    Some(operator) => operator,
                    None => Operator::lending(self.element.size, &by_kernel)?,
                };
                &made
            }
        })
    }
}
