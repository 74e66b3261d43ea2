//! What is checked before MPI is called. Each check is local.

use crate::comm::Comm;
use crate::error::Result;
use crate::mpi::plain::{Envelope, Incoming, Outgoing, PerPeer};
use crate::mpi::{self, sys};

use super::Address;

#[inline(always)]
pub fn destination(comm: &Comm, to: Address) -> Result<Envelope> {
    envelope(comm, to, false)
}

#[inline(always)]
pub fn source(comm: &Comm, from: Address) -> Result<Envelope> {
    envelope(comm, from, true)
}

#[inline(always)]
fn envelope(comm: &Comm, Address { peer, tag }: Address, wildcards: bool) -> Result<Envelope> {
    if !(peer == sys::proc_null() || wildcards && peer == sys::any_source()) {
        comm.peer(peer)?;
    }
    let most = mpi::tag_upper_bound();
    if !((0..=most).contains(&tag) || wildcards && tag == sys::any_tag()) {
        bail!(Argument, "the tag {tag} is not between 0 and MPI_TAG_UB, which is {most}");
    }
    Ok(Envelope { comm: comm.caller(), peer, tag })
}

#[inline(always)]
pub fn apart(from: Outgoing, to: Incoming) -> Result<()> {
    let (a, b) = (from.addresses(), to.addresses());
    if a.start.max(b.start) < a.end.min(b.end) {
        bail!(Argument, "the send and receive buffers overlap");
    }
    Ok(())
}

/// Blocks that are sent may overlap each other. One that is received may overlap nothing.
pub fn blocks_apart(from: &[Outgoing], to: &[Incoming]) -> Result<()> {
    let mut written = PerPeer::from_iter(to.iter().map(|block| block.addresses()));
    written.retain(|block| block.start < block.end);
    written.sort_unstable_by_key(|block| block.start);
    if written.windows(2).any(|pair| pair[0].end > pair[1].start) {
        bail!(Argument, "two blocks of the receive buffer overlap");
    }
    for read in from.iter().map(|block| block.addresses()).filter(|block| !block.is_empty()) {
        let next = written.partition_point(|block| block.end <= read.start);
        if written.get(next).is_some_and(|block| block.start < read.end) {
            bail!(Argument, "the send and receive buffers overlap");
        }
    }
    Ok(())
}
