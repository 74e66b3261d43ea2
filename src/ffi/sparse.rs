//! Sparse exchange.

use std::ffi::{c_int, c_void};

use smallvec::SmallVec;

use super::types::{ferry_sink, ferry_type, ferry_view};
use super::{call, cast, ferry_comm, ferry_status};
use crate::framed::Frame;
use crate::record::Operation;
use crate::redistribute::sparse;

/// `count` elements at `data`, for the rank `to`.
#[repr(C)]
pub struct ferry_message {
    pub to: c_int,
    pub data: *const c_void,
    pub count: i64,
}

/// Sends `count` messages, and receives those that are addressed to this rank. Collective.
///
/// There is one message at most for each rank; it may be empty, or for the own rank. `sink` is
/// called for each one that comes, in no set order, and its memory is filled by the time the call
/// returns. A message that the sink refuses is dropped, and the other ranks do not notice.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_sparse_exchange(
    comm: *const ferry_comm,
    messages: *const ferry_message,
    count: i64,
    sink: *const ferry_sink,
    r#type: ferry_type,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::SparseExchange, comm, |comm| {
            let (sink, element) = (cast::reference(sink, "the sink")?, r#type.element()?);
            let mut outgoing = SmallVec::<[_; 32]>::new();
            for message in cast::array(
                messages,
                cast::count(count, "the number of messages")?,
                "the messages",
            )? {
                let count = cast::count(message.count, "a message's count")?;
                outgoing.push((
                    comm.peer(message.to)?,
                    cast::bytes(message.data, count, element, "a message's data")?,
                ));
            }
            sparse::exchange(comm, &outgoing, element, |from, count| {
                let mut view = ferry_view::describing(&Frame::sequence(element, count));
                sink.ask(from, &mut view)?;
                cast::bytes(view.data, count, element, "the sink's memory")
            })
        })
    }
}
