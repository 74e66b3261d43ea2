//! MPI calls on the caller's own datatypes, tags and requests. None touches the payload.

mod collectives;
mod items;
mod messages;
mod reduction;
mod requests;
mod short;

pub use collectives::{Block, PerPeer};
pub use items::{Incoming, Items, Outgoing, Unit};
pub use messages::{Envelope, Matched, received_bytes};
pub use reduction::{Reducer, Reduction};
pub use requests::{Handle, Requests};
pub use short::Short;
