//! Messages that describe themselves, in order for each pair of ranks.

mod expected;
pub mod list;
mod receive;
mod send;
pub mod word;

pub use expected::Expected;
pub use receive::{collect, peek, receive};
pub use send::{Message, distribute, send};

pub use crate::link::{Frame, Shape};

use crate::comm::Comm;
use crate::link::EAGER;

/// Whether a frame of this size normally goes through the ring. Both ranks get the same answer.
pub fn returns_at_once(comm: &Comm, peer: usize, bytes: usize) -> bool {
    let pipe = comm.state().lane().and_then(|lane| lane.frames(peer));
    pipe.is_some_and(|pipe| bytes <= EAGER && pipe.can_hold(bytes))
}

/// All peers but this rank.
pub fn others(comm: &Comm) -> impl Iterator<Item = usize> + use<> {
    let own = comm.own_index();
    (0..comm.peers()).filter(move |&peer| Some(peer) != own)
}
