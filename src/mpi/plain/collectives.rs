//! MPI's non-blocking collectives. A buffer is empty on a rank where MPI ignores it.

use std::any::Any;
use std::collections::HashMap;
use std::ffi::{c_int, c_void};
use std::sync::Mutex;

use smallvec::{SmallVec, smallvec};

use super::{Handle, Incoming, Items, Outgoing, Reduction};
use crate::error::Result;
use crate::mpi::messages::MPI_Ibarrier;
use crate::mpi::sparse::MPI_Iallreduce;
use crate::mpi::sys::{self, MPI_Comm, MPI_Datatype, MPI_Op, MPI_Request};
use crate::mpi::{Communicator, Datatype, Fold, at_finalize, fatal};
use crate::settings;

mpi_functions! {
    fn MPI_Ibcast(
        data: *mut c_void, count: c_int, datatype: MPI_Datatype, root: c_int, comm: MPI_Comm,
        request: *mut MPI_Request,
    );
    fn MPI_Ireduce(
        from: *const c_void, to: *mut c_void, count: c_int, datatype: MPI_Datatype, op: MPI_Op,
        root: c_int, comm: MPI_Comm, request: *mut MPI_Request,
    );
    fn MPI_Iscan(
        from: *const c_void, to: *mut c_void, count: c_int, datatype: MPI_Datatype, op: MPI_Op,
        comm: MPI_Comm, request: *mut MPI_Request,
    );
    fn MPI_Iexscan(
        from: *const c_void, to: *mut c_void, count: c_int, datatype: MPI_Datatype, op: MPI_Op,
        comm: MPI_Comm, request: *mut MPI_Request,
    );
    fn MPI_Igather(
        from: *const c_void, from_count: c_int, from_type: MPI_Datatype, to: *mut c_void,
        to_count: c_int, to_type: MPI_Datatype, root: c_int, comm: MPI_Comm, request: *mut MPI_Request,
    );
    fn MPI_Iscatter(
        from: *const c_void, from_count: c_int, from_type: MPI_Datatype, to: *mut c_void,
        to_count: c_int, to_type: MPI_Datatype, root: c_int, comm: MPI_Comm, request: *mut MPI_Request,
    );
    fn MPI_Iallgather(
        from: *const c_void, from_count: c_int, from_type: MPI_Datatype, to: *mut c_void,
        to_count: c_int, to_type: MPI_Datatype, comm: MPI_Comm, request: *mut MPI_Request,
    );
    fn MPI_Ialltoall(
        from: *const c_void, from_count: c_int, from_type: MPI_Datatype, to: *mut c_void,
        to_count: c_int, to_type: MPI_Datatype, comm: MPI_Comm, request: *mut MPI_Request,
    );
    fn MPI_Ialltoallw(
        from: *const c_void, from_counts: *const c_int, from_offsets: *const c_int,
        from_types: *const MPI_Datatype, to: *mut c_void, to_counts: *const c_int,
        to_offsets: *const c_int, to_types: *const MPI_Datatype, comm: MPI_Comm,
        request: *mut MPI_Request,
    );
}

/// One value for each peer. Small jobs need no allocation for it.
pub type PerPeer<T> = SmallVec<[T; 8]>;

/// A collective that moves blocks of one size.
#[derive(Clone, Copy)]
pub enum Block {
    Gather { root: i32 },
    Scatter { root: i32 },
    AllGather,
    AllToAll,
}

impl Handle {
    pub fn start_barrier(comm: Communicator) -> Result<Self> {
        // SAFETY: a live communicator.
        Self::started_by(|out| unsafe { MPI_Ibarrier(comm.raw(), out) })
    }

    #[inline]
    pub fn start_broadcast(comm: Communicator, data: Incoming, root: i32) -> Result<Self> {
        let (start, size) = (data.address(), data.counted()?);
        // SAFETY: `size` describes `data`, which outlives the request.
        Self::started_by(|out| unsafe {
            MPI_Ibcast(start, size.count, size.raw(), root, comm.raw(), out)
        })
    }

    /// Where MPI uses a buffer, it holds the elements that `by` was made for.
    #[inline(always)]
    pub fn start_fold(
        comm: Communicator,
        fold: Fold,
        from: Outgoing,
        to: Incoming,
        by: Reduction,
    ) -> Result<Self> {
        let from = if from.is(to) { sys::in_place() } else { from.address() };
        let (to, comm) = (to.address(), comm.raw());
        let (count, datatype, op) = (by.count, by.operator.datatype.raw(), by.operator.op);
        // SAFETY: see above. Both buffers outlive the request.
        let request = Self::started_by(|out| unsafe {
            match fold {
                Fold::ToRoot(root) => MPI_Ireduce(from, to, count, datatype, op, root, comm, out),
                Fold::ToAll => MPI_Iallreduce(from, to, count, datatype, op, comm, out),
                Fold::Inclusive => MPI_Iscan(from, to, count, datatype, op, comm, out),
                Fold::Exclusive => MPI_Iexscan(from, to, count, datatype, op, comm, out),
            }
        })?;
        if by.is_lent() {
            keep(request, Box::new(by));
        }
        Ok(request)
    }

    /// Where MPI uses a buffer, it holds one block of `count` elements or one for each peer.
    #[inline(always)]
    pub fn start_blocks(
        comm: Communicator,
        kind: Block,
        from: Outgoing,
        to: Incoming,
        count: usize,
        in_place: bool,
    ) -> Result<Self> {
        let size = from.first(count)?;
        let (from, to) = match (in_place, kind) {
            (false, _) => (from.address(), to.address()),
            (true, Block::Scatter { .. }) => (from.address(), sys::in_place()),
            (true, _) => (sys::in_place(), to.address()),
        };
        let (n, unit, comm) = (size.count, size.raw(), comm.raw());
        // SAFETY: see above. Both buffers outlive the request.
        Self::started_by(|out| unsafe {
            match kind {
                Block::Gather { root } => MPI_Igather(from, n, unit, to, n, unit, root, comm, out),
                Block::Scatter { root } => {
                    MPI_Iscatter(from, n, unit, to, n, unit, root, comm, out)
                }
                Block::AllGather => MPI_Iallgather(from, n, unit, to, n, unit, comm, out),
                Block::AllToAll => MPI_Ialltoall(from, n, unit, to, n, unit, comm, out),
            }
        })
    }

    /// One block to and from each peer. Each may have a datatype of its own, so a count or an
    /// offset past `int` concerns no other rank.
    pub fn start_exchange(comm: Communicator, from: &[Outgoing], to: &[Incoming]) -> Result<Self> {
        let mut made = Vec::new();
        let sides = Box::new([Side::of(from, &mut made)?, Side::of(to, &mut made)?]);
        let [from, to] = &*sides;
        // SAFETY: both sides have a block for each peer, and are kept until the request ends.
        let request = Self::started_by(|out| unsafe {
            MPI_Ialltoallw(
                from.base,
                from.counts.as_ptr(),
                from.offsets.as_ptr(),
                from.types.as_ptr(),
                to.base,
                to.counts.as_ptr(),
                to.offsets.as_ptr(),
                to.types.as_ptr(),
                comm.raw(),
                out,
            )
        })?;
        keep(request, sides);
        Ok(request)
    }
}

/// The arguments of `MPI_Ialltoallw` for one direction.
struct Side {
    base: *mut c_void,
    counts: PerPeer<c_int>,
    offsets: PerPeer<c_int>,
    types: PerPeer<MPI_Datatype>,
}

impl Side {
    /// The datatypes that it needs go to `made`, and may be freed once the call has started.
    fn of<const WRITABLE: bool>(
        blocks: &[Items<WRITABLE>],
        made: &mut Vec<Datatype>,
    ) -> Result<Self> {
        let filled = blocks.iter().filter(|block| block.count() > 0);
        let base = filled.map(|block| block.address()).min().unwrap_or(blocks[0].address());
        let mut side = Self {
            base,
            counts: smallvec![0; blocks.len()],
            offsets: smallvec![0; blocks.len()],
            types: smallvec![sys::byte(); blocks.len()],
        };
        for (peer, block) in blocks.iter().enumerate().filter(|(_, block)| block.count() > 0) {
            let offset = block.address().addr() - base.addr();
            let (count, datatype) = if offset <= settings::get().int_limit {
                side.offsets[peer] = offset as c_int;
                let size = block.counted()?;
                (size.count, size.datatype)
            } else {
                (1, block.displaced(offset)?)
            };
            (side.counts[peer], side.types[peer]) = (count, datatype.raw());
            if datatype.raw() != block.unit().datatype {
                made.push(datatype);
            }
        }
        Ok(side)
    }
}

struct Kept(#[expect(dead_code, reason = "only MPI reads it")] Box<dyn Any>);

// SAFETY: it holds numbers, MPI's handles, and callbacks that may run on any thread.
unsafe impl Send for Kept {}

/// Keeps what MPI reads until `request` ends. The caller may end it by raw MPI, so the only sure
/// sign of that is MPI giving out the same handle again. MPI reuses handles, which bounds the map.
fn keep(request: Handle, arguments: Box<dyn Any>) {
    static KEPT: Mutex<Option<HashMap<Handle, Kept>>> = Mutex::new(None);
    let mut kept = KEPT.lock().unwrap();
    let all = kept.get_or_insert_with(|| {
        at_finalize(|| drop(KEPT.lock().unwrap().take())).unwrap_or_else(|error| fatal(error));
        HashMap::new()
    });
    all.insert(request, Kept(arguments));
}
