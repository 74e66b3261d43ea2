//! Framed messages.

use std::ffi::{c_int, c_void};

use smallvec::SmallVec;

use super::shortcut::{self, apart};
use super::staging::{Room, Staging, staged};
use super::types::{ferry_part, ferry_parts_sink, ferry_sink, ferry_type, ferry_view};
use super::{call, cast, ferry_comm, ferry_status};
use crate::comm::Comm;
use crate::element::Element;
use crate::error::Result;
use crate::framed::{self, Expected, Message, Shape, list};
use crate::memory::Bytes;
use crate::record::Operation;
use crate::report;

/// Sends one framed message. Not collective; `to` may be this rank.
///
/// On return the caller may reuse the data, and the message needs no further call by this rank.
/// Two ranks may both send first, at any size.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_send(
    comm: *const ferry_comm,
    message: *const ferry_view,
    to: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        shortcut::send(comm, message, to).unwrap_or_else(|| {
            apart(move || {
                call(Operation::Send, comm, |comm| match cast::reference(message, "the message")? {
                    view if view.is_simple() => send(comm, view, to),
                    view => apart(|| send(comm, view, to)),
                })
            })
        })
    }
}

#[inline(always)]
unsafe fn send(comm: &Comm, view: &ferry_view, to: c_int) -> Result<()> {
    let staging = Staging::default();
    // SAFETY: the entry point's contract.
    let message = unsafe { staging.message(view, comm.options().zero_is_empty) }?;
    framed::send(comm, comm.peer(to)?, &message)
}

/// Waits for the next message from `from`, and describes it in the caller's `*next` without
/// receiving it. Not collective.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_peek(
    comm: *const ferry_comm,
    next: *mut ferry_view,
    from: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Peek, comm, |comm| {
            let next = cast::out(next, "the view")?;
            next.write(ferry_view::describing(&framed::peek(comm, comm.peer(from)?)?));
            Ok(())
        })
    }
}

/// Receives the next message from `from`. Not collective.
///
/// `room` gives the type and shape. With a null `sink` it also gives the caller's buffer and its
/// capacity. Its `rows` and `cols` return what came. A message that does not fit or is refused
/// stays the next one, and nothing is written.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_receive(
    comm: *const ferry_comm,
    room: *mut ferry_view,
    sink: *const ferry_sink,
    from: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        if sink.is_null()
            && let Some(status) = shortcut::receive(comm, room, from)
        {
            return status;
        }
        apart(move || {
            call(Operation::Receive, comm, |comm| match cast::mutable(room, "the view")? {
                view if view.is_simple() => receive(comm, view, sink, from),
                view => apart(|| receive(comm, view, sink, from)),
            })
        })
    }
}

#[inline(always)]
unsafe fn receive(
    comm: &Comm,
    view: &mut ferry_view,
    sink: *const ferry_sink,
    from: c_int,
) -> Result<()> {
    // SAFETY: the entry point's contract.
    let (mut room, from) = (unsafe { Room::new(view, sink) }?, comm.peer(from)?);
    let mut staging = Staging::default();
    framed::receive(
        comm,
        from,
        room.expected,
        #[inline(always)]
        |frame| room.place(&staging, from, frame),
    )?;
    staging.unpack()
}

/// Sends `message` to every other rank, side by side. Not collective: they receive as from
/// `ferry_send`. The caller keeps the data.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_share(
    comm: *const ferry_comm,
    message: *const ferry_view,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Share, comm, |comm| {
            staged(|staging| {
                let message = staging.message(
                    cast::reference(message, "the message")?,
                    comm.options().zero_is_empty,
                )?;
                framed::distribute(comm, framed::others(comm).map(|to| (to, message)))
            })
        })
    }
}

/// Sends `messages[p]` to every other rank `p`, side by side. Not collective. The caller keeps the
/// data. If one message is bad, none is sent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_distribute(
    comm: *const ferry_comm,
    messages: *const ferry_view,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Distribute, comm, |comm| {
            staged(|staging| {
                let (views, mut checked) = (
                    cast::array(messages, comm.peers(), "the array of messages")?,
                    SmallVec::<[_; 4]>::new(),
                );
                for to in framed::others(comm) {
                    checked.push((to, staging.message(&views[to], comm.options().zero_is_empty)?));
                }
                framed::distribute(comm, checked.iter().copied())
            })
        })
    }
}

/// Receives one message from every other rank `p` into `rooms[p]`, as `ferry_receive` does, in the
/// order in which they come. Not collective.
///
/// Messages that do not fit stay in place, and the first one's error is returned when the others
/// have been received.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_collect(
    comm: *const ferry_comm,
    rooms: *mut ferry_view,
    sink: *const ferry_sink,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Collect, comm, |comm| {
            staged(|staging| {
                cast::array(rooms, comm.peers(), "the array of rooms")?;
                let mut sources = SmallVec::<[_; 4]>::new();
                for from in framed::others(comm) {
                    sources.push((from, Room::new(rooms.add(from), sink)?.expected));
                }
                framed::collect(comm, sources.iter().copied(), |from, frame| {
                    Room::new(rooms.add(from), sink)?.place(staging, from, frame)
                })
            })
        })
    }
}

/// The elements from `offsets[p]` to `offsets[p + 1]`, for each rank.
unsafe fn ranges<'a, const WRITABLE: bool>(
    comm: &Comm,
    data: *const c_void,
    offsets: *const i64,
    element: Element,
) -> Result<impl Fn(usize) -> Bytes<'a, WRITABLE> + Copy + use<'a, WRITABLE>> {
    // SAFETY: the entry point's contract.
    let offsets: &'a [i64] =
        unsafe { cast::array(offsets, comm.peers() + 1, "the array of offsets") }?;
    cast::count(offsets[0], "the first offset")?;
    if let Some(rank) = offsets.windows(2).position(|pair| pair[0] > pair[1]) {
        bail!(
            Argument,
            "the offsets decrease at rank {rank}, from {} to {}",
            offsets[rank],
            offsets[rank + 1]
        );
    }
    let is_used = framed::others(comm).any(|peer| offsets[peer] < offsets[peer + 1]);
    let end = if is_used { offsets[comm.peers()] as usize } else { 0 };
    // SAFETY: as above.
    let all = unsafe { cast::bytes(data, end, element, "the data") }?;
    Ok(move |peer: usize| match is_used {
        true => all.slice(
            offsets[peer] as usize * element.size..offsets[peer + 1] as usize * element.size,
        ),
        false => all,
    })
}

/// Sends the elements from `offsets[p]` to `offsets[p + 1]` to every other rank `p`, as a sequence.
/// Not collective. The caller keeps the data.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_distribute_ranges(
    comm: *const ferry_comm,
    data: *const c_void,
    offsets: *const i64,
    r#type: ferry_type,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Distribute, comm, |comm| {
            let element = r#type.element()?;
            let range = ranges(comm, data, offsets, element)?;
            framed::distribute(
                comm,
                framed::others(comm).map(|to| (to, Message::sequence(range(to), element))),
            )
        })
    }
}

/// Receives a sequence from every other rank `p` at `offsets[p]` in the caller's `data`. It may end
/// before `offsets[p + 1]`. Not collective; errors are as in `ferry_collect`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_collect_ranges(
    comm: *const ferry_comm,
    data: *mut c_void,
    offsets: *const i64,
    r#type: ferry_type,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Collect, comm, |comm| {
            let element = r#type.element()?;
            let range = ranges::<true>(comm, data, offsets, element)?;
            let expected = |from| Expected {
                shape: Shape::Sequence,
                element,
                capacity: Some([range(from).len() / element.size, 1]),
            };
            let sources = framed::others(comm).map(|from| (from, expected(from)));
            framed::collect(comm, sources, |from, frame| {
                Ok(range(from).slice(0..frame.bytes()).into())
            })
        })
    }
}

/// Sends `count` sequences as one message, for `ferry_receive_list`. Not collective. The caller
/// keeps the data. No other thread may send to `to` meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_send_list(
    comm: *const ferry_comm,
    parts: *const ferry_part,
    count: i64,
    r#type: ferry_type,
    to: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Send, comm, |comm| {
            staged(|staging| {
                let typing = r#type.typing()?;
                let parts =
                    staging.parts(parts, cast::count(count, "the number of parts")?, &typing)?;
                list::send(comm, comm.peer(to)?, &parts, typing.element)
            })
        })
    }
}

/// Receives a list into the memory that `sink` gives. Not collective. A list that is refused stays
/// the next message. No other thread may receive from `from` meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_receive_list(
    comm: *const ferry_comm,
    sink: *const ferry_parts_sink,
    r#type: ferry_type,
    from: c_int,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::Receive, comm, |comm| {
            staged(|staging| {
                let (typing, sink) = (r#type.typing()?, cast::reference(sink, "the sink")?);
                list::receive(comm, comm.peer(from)?, typing.element, &mut |sizes, rooms| {
                    staging.place_parts(sink, sizes, &typing, rooms)
                })
            })
        })
    }
}

/// Checks that every framed message sent so far has been received. Collective; consumes nothing.
///
/// Otherwise all ranks get `FERRY_ERR_UNRECEIVED`. `*source` is the lowest rank with a message that
/// this one has not received, described in `*first`, or -1. Both may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ferry_check_drained(
    comm: *const ferry_comm,
    source: *mut c_int,
    first: *mut ferry_view,
) -> ferry_status {
    // SAFETY: the caller's contract.
    unsafe {
        call(Operation::CheckDrained, comm, |comm| {
            let mut found = None;
            let result = report::check_drained(comm, |from, frame| found = Some((from, frame)));
            if !source.is_null() {
                source.write(found.map_or(-1, |(from, _)| from as c_int));
            }
            if let Some((_, frame)) = found.filter(|_| !first.is_null()) {
                first.write(ferry_view::describing(&frame));
            }
            result
        })
    }
}
