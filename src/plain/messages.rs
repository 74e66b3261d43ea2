//! Sends, receives and probes. All are local calls in MPI's sense: no other rank need use Ferry.

use std::sync::{Mutex, PoisonError};

use super::{Address, Entry, Registry, checks};
use crate::comm::Comm;
use crate::error::Result;
use crate::mpi::plain::{Envelope, Handle, Incoming, Matched, Outgoing, Unit, received_bytes};
use crate::mpi::{self, sys, sys::MPI_Status};
use crate::record::{self, Route};
use crate::wait;

#[inline(always)]
fn record_sent(comm: &Comm, to: Address, data: Outgoing) {
    if record::enabled()
        && let Ok(peer) = usize::try_from(to.peer)
    {
        record::payload(data.bytes());
        if let Some(world_peer) = comm.world_rank(peer) {
            record::sent(world_peer, data.bytes(), Route::Mpi);
        }
    }
}

#[inline(always)]
fn record_received(status: MPI_Status) -> Result<MPI_Status> {
    if record::enabled() {
        record::payload(received_bytes(&status)?);
    }
    Ok(status)
}

#[inline(always)]
pub fn send(comm: &Comm, data: Outgoing, to: Address) -> Result<()> {
    let envelope = checks::destination(comm, to)?;
    wait::in_mpi(move || format!("a plain send to {to}"), move || envelope.send(data))?;
    record_sent(comm, to, data);
    Ok(())
}

#[inline(always)]
pub fn receive(comm: &Comm, room: Incoming, from: Address) -> Result<MPI_Status> {
    let envelope = checks::source(comm, from)?;
    record_received(wait::in_mpi(
        move || format!("a plain receive from {from}"),
        move || envelope.receive(room),
    )?)
}

#[inline(always)]
pub fn send_receive(
    comm: &Comm,
    data: Outgoing,
    to: Address,
    room: Incoming,
    from: Address,
) -> Result<MPI_Status> {
    let (destination, source) = (checks::destination(comm, to)?, checks::source(comm, from)?);
    // A shift along a line of ranks often passes any address for the end that has no neighbour.
    if to.peer != sys::proc_null() && from.peer != sys::proc_null() {
        checks::apart(data, room)?;
    }
    record_sent(comm, to, data);
    record_received(wait::in_mpi(
        move || format!("a plain send to {to} and receive from {from}"),
        move || destination.send_receive(data, source, room),
    )?)
}

#[inline(always)]
pub fn start_send(
    comm: &Comm,
    data: Outgoing,
    to: Address,
    synchronous: bool,
    request: &mut Handle,
) -> Result<()> {
    *request = checks::destination(comm, to)?.start_send(data, synchronous)?;
    record_sent(comm, to, data);
    Registry::started(comm, *request, move || Entry::send(to, data.bytes()));
    Ok(())
}

#[inline(always)]
pub fn start_receive(
    comm: &Comm,
    room: Incoming,
    from: Address,
    request: &mut Handle,
) -> Result<()> {
    *request = checks::source(comm, from)?.start_receive(room)?;
    record::payload(room.bytes());
    Registry::started(comm, *request, move || Entry::receive(from, room.bytes()));
    Ok(())
}

/// One message for each block that is not empty, receives first. `requests` has one slot for each.
pub fn start_all_to_all(
    comm: &Comm,
    from: &[Outgoing],
    to: &[Incoming],
    tag: i32,
    requests: &mut [Handle],
) -> Result<()> {
    checks::destination(comm, Address { peer: 0, tag })?;
    checks::blocks_apart(from, to)?;
    let mut slots = requests.iter_mut();
    let mut slot = || slots.next().expect("one slot for each block");
    let mut start_all = || {
        for (peer, &room) in (0..).zip(to).filter(|(_, room)| room.count() > 0) {
            start_receive(comm, room, Address { peer, tag }, slot())?;
        }
        for (peer, &data) in (0..).zip(from).filter(|(_, data)| data.count() > 0) {
            start_send(comm, data, Address { peer, tag }, false, slot())?;
        }
        Ok(())
    };
    let outcome: Result<()> = start_all();
    outcome.or_else(|error| mpi::fatal(error))
}

/// With `take`, the message that it finds is kept for `receive_matched`.
#[inline(always)]
pub fn probe(
    comm: &Comm,
    from: Address,
    blocking: bool,
    take: Option<&mut Matched>,
) -> Result<Option<MPI_Status>> {
    let envelope = checks::source(comm, from)?;
    if blocking {
        wait::in_mpi(
            move || format!("a probe for a message from {from}"),
            move || envelope.probe(true, take),
        )
    } else {
        envelope.probe(false, take)
    }
}

#[inline(always)]
pub fn receive_matched(room: Incoming, message: &mut Matched) -> Result<MPI_Status> {
    record_received(wait::in_mpi(
        || "a plain receive of a matched message".into(),
        || message.receive(room),
    )?)
}

#[inline(always)]
pub fn start_receive_matched(
    comm: &Comm,
    room: Incoming,
    message: &mut Matched,
    request: &mut Handle,
) -> Result<()> {
    *request = message.start_receive(room)?;
    record::payload(room.bytes());
    Registry::started(comm, *request, move || Entry::matched_receive(room.bytes()));
    Ok(())
}

/// The number of items in the message that `status` describes.
#[inline(always)]
pub fn count(status: &MPI_Status, unit: Unit) -> Result<usize> {
    let (bytes, size) = (received_bytes(status)?, unit.size());
    let count = match size.is_power_of_two() {
        true => bytes >> size.trailing_zeros(),
        false => bytes.checked_div(size).unwrap_or(0),
    };
    if count * size != bytes {
        bail!(Mismatch, "the message of {bytes} bytes is no whole number of {size}-byte elements");
    }
    Ok(count)
}

/// Open MPI's probe reports garbage if another thread takes the message at that moment, so the
/// threads in `receive_any` take turns.
fn probe_alone(envelope: Envelope, take: Option<&mut Matched>) -> Result<Option<MPI_Status>> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    envelope.probe(false, take)
}

/// Waits for a message, and leaves it in place.
#[inline(always)]
fn next_message(comm: &Comm, from: Address) -> Result<MPI_Status> {
    if !mpi::is_multithreaded() {
        return Ok(probe(comm, from, true, None)?.expect("a blocking probe finds a message"));
    }
    let envelope = checks::source(comm, from)?;
    let poll = || loop {
        match probe_alone(envelope, None)? {
            Some(seen) => return Ok(seen),
            None => std::thread::yield_now(),
        }
    };
    wait::in_mpi(move || format!("a probe for a message from {from}"), poll)
}

/// Asks `place` for room for the sender and count of the next message. The message is taken only
/// after that, so it stays where it is if `place` fails.
#[inline(always)]
pub fn receive_any<'a>(
    comm: &Comm,
    unit: Unit,
    from: Address,
    mut place: impl FnMut(i32, usize) -> Result<Incoming<'a>>,
) -> Result<MPI_Status> {
    loop {
        let seen = next_message(comm, from)?;
        let wanted = count(&seen, unit)?;
        let mut room = place(seen.MPI_SOURCE, wanted)?;
        let sender = Envelope { comm: comm.caller(), peer: seen.MPI_SOURCE, tag: seen.MPI_TAG };
        if !mpi::is_multithreaded() {
            let describe = move || format!("a plain receive from {from}");
            wait::in_mpi(describe, move || sender.receive(room))?;
            record::payload(room.bytes());
            return Ok(seen);
        }
        // Another thread may have taken that message since the probe.
        let mut message = Matched::null();
        if let Some(taken) = probe_alone(sender, Some(&mut message))? {
            let found = count(&taken, unit)?;
            if found != wanted {
                room = place(sender.peer, found)?;
            }
            return receive_matched(room, &mut message);
        }
    }
}
