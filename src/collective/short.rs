//! Small collectives on a communicator that is set up, for a caller that has checked the buffers.
//! They skip what only large or unusual calls need, which would show in their time. Their messages
//! are those of the general path, so ranks need not agree on taking this one.

use super::broadcast::Buffer;
use super::{Fold, Pattern, Reducer, lane};
use crate::comm::{Comm, Root};
use crate::element::{Element, Op};
use crate::error::Result;
use crate::link::Lane;
use crate::memory::{Source, Target};
use crate::mpi::Recipe;
use crate::record;

#[derive(Clone, Copy)]
pub struct Short<'a> {
    pub comm: &'a Comm,
    lane: Option<&'a Lane>,
}

impl<'a> Short<'a> {
    #[inline(always)]
    pub fn route(comm: &'a Comm) -> Option<Self> {
        if comm.state().passes_through() {
            return (!record::enabled()).then_some(Self { comm, lane: None });
        }
        let lane = comm.collective_lane()?;
        (!comm.state().is_closed()).then_some(Self { comm, lane: Some(lane) })
    }

    #[inline(always)]
    pub fn broadcast(self, data: Target, element: Element, root: Root) -> Result<()> {
        let Some(lane) = self.lane else {
            return self.comm.state().mpi.broadcast(data.into(), root.raw);
        };
        record::payload(data.len());
        let buffer = if root.is_here {
            Buffer::Given(data.as_source().into())
        } else {
            Buffer::Wanted(data.into())
        };
        lane::broadcast(self.comm, lane, buffer, element, root.rank())
    }

    /// Whether MPI makes the call, and nothing is recorded.
    #[inline(always)]
    pub fn is_by_mpi(self) -> bool {
        self.lane.is_none()
    }

    /// Only if `is_by_mpi`.
    #[inline(always)]
    pub fn fold_by_mpi(
        self,
        fold: Fold,
        input: Source,
        output: Target,
        count: usize,
        recipe: Recipe,
    ) -> Result<()> {
        self.comm.state().mpi.fold(fold, input, output, count, recipe)
    }

    /// Otherwise.
    #[inline(always)]
    pub fn fold_on_lane(
        self,
        fold: Fold,
        input: Source,
        output: Target,
        element: Element,
        op: Op,
    ) -> Result<()> {
        let (comm, reducer) = (self.comm, Reducer::builtin(element, op)?);
        record::payload(input.len());
        let lane = self.lane.expect("the caller has checked");
        match input.len() <= lane::LARGEST_SHORT {
            true => lane::fold_short(comm, lane, fold, input, output, &reducer),
            false => lane::fold(comm, lane, fold, input, output, &reducer),
        }
    }

    /// As `exchange_equal`, for buffers that do not overlap.
    #[inline(always)]
    pub fn exchange(
        self,
        pattern: Pattern,
        from: Source,
        to: Target,
        block: usize,
        element: Element,
    ) -> Result<()> {
        let Some(lane) = self.lane else {
            return pattern.by_mpi(self.comm.state().mpi, from, to, block);
        };
        record::payload(from.len());
        lane::exchange_equal(self.comm, lane, pattern, from, to, block, element)
    }
}
