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
use crate::mpi::Operator;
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

    /// `None` if a reduction of `bytes` bytes is one for the general path.
    #[inline(always)]
    pub fn reduction(self, element: Element, op: Op, bytes: usize) -> Option<Reduction<'a>> {
        let way = match self.lane {
            Some(lane) if bytes <= lane::LARGEST_SHORT => Way::Lane(lane, op),
            Some(_) => return None,
            None => Way::Mpi(Operator::builtin(element, op).ok()??),
        };
        Some(Reduction { comm: self.comm, element, way })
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

enum Way<'a> {
    Lane(&'a Lane, Op),
    Mpi(Operator<'a>),
}

pub struct Reduction<'a> {
    comm: &'a Comm,
    element: Element,
    way: Way<'a>,
}

impl Reduction<'_> {
    #[inline(always)]
    pub fn fold(self, fold: Fold, input: Source, output: Target) -> Result<()> {
        let Self { comm, element, way } = self;
        match way {
            Way::Mpi(operator) => {
                comm.state().mpi.fold(fold, input, output, element.count_in(input.len()), &operator)
            }
            Way::Lane(lane, op) => {
                record::payload(input.len());
                lane::fold_short(comm, lane, fold, input, output, &Reducer::builtin(element, op)?)
            }
        }
    }
}
