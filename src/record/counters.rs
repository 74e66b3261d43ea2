//! Counters that one thread writes and any thread reads.

use std::cmp::Reverse;
use std::iter::Sum;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

/// What the calls of one operation have done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    pub calls: u64,
    pub bytes: u64,
    pub messages: u64,
    pub lane_bytes: u64,
    pub mpi_bytes: u64,
    pub steps: u64,
    pub nanoseconds: u64,
    pub waiting_nanoseconds: u64,
}

impl Sum for Counters {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            calls: sum.calls + part.calls,
            bytes: sum.bytes + part.bytes,
            messages: sum.messages + part.messages,
            lane_bytes: sum.lane_bytes + part.lane_bytes,
            mpi_bytes: sum.mpi_bytes + part.mpi_bytes,
            steps: sum.steps + part.steps,
            nanoseconds: sum.nanoseconds + part.nanoseconds,
            waiting_nanoseconds: sum.waiting_nanoseconds + part.waiting_nanoseconds,
        })
    }
}

/// What was sent to one rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    pub messages: u64,
    pub bytes: u64,
}

impl Traffic {
    pub fn plus(self, other: Self) -> Self {
        Self { messages: self.messages + other.messages, bytes: self.bytes + other.bytes }
    }

    /// A key for sorting.
    pub fn busiest_first(self) -> Reverse<(u64, u64)> {
        Reverse((self.bytes, self.messages))
    }
}

/// A number with a single writer, which therefore needs no locked instruction.
#[derive(Default)]
pub struct Tally(AtomicU64);

impl Tally {
    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    #[inline]
    pub fn add(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }
}

/// [`Counters`] as they are being written.
#[derive(Default)]
pub struct LiveCounters {
    pub calls: Tally,
    pub bytes: Tally,
    pub messages: Tally,
    pub lane_bytes: Tally,
    pub mpi_bytes: Tally,
    pub steps: Tally,
    pub nanoseconds: Tally,
    pub waiting_nanoseconds: Tally,
}

impl LiveCounters {
    pub fn read(&self) -> Counters {
        Counters {
            calls: self.calls.get(),
            bytes: self.bytes.get(),
            messages: self.messages.get(),
            lane_bytes: self.lane_bytes.get(),
            mpi_bytes: self.mpi_bytes.get(),
            steps: self.steps.get(),
            nanoseconds: self.nanoseconds.get(),
            waiting_nanoseconds: self.waiting_nanoseconds.get(),
        }
    }
}

#[derive(Default)]
struct PeerTallies {
    messages: Tally,
    bytes: Tally,
}

impl PeerTallies {
    fn read(&self) -> Traffic {
        Traffic { messages: self.messages.get(), bytes: self.bytes.get() }
    }
}

/// [`Traffic`] by rank. Block `b` holds the `2^b` ranks from `2^b - 1` on, so the table grows
/// without moving what another thread may be reading.
#[derive(Default)]
pub struct LiveTraffic {
    blocks: [OnceLock<Box<[PeerTallies]>>; 24],
}

/// The block of a peer, and its index there.
#[inline]
fn locate(peer: usize) -> (usize, usize) {
    let position = peer.saturating_add(1);
    let block = position.ilog2() as usize;
    (block, position - (1 << block))
}

impl LiveTraffic {
    /// Ignores a peer past the last block, such as one that has no rank in `MPI_COMM_WORLD`.
    #[inline]
    pub fn add(&self, peer: usize, bytes: u64) {
        let (block, index) = locate(peer);
        if let Some(peers) = self.blocks.get(block) {
            let zeros = || (0..1 << block).map(|_| PeerTallies::default()).collect();
            let tallies = &peers.get_or_init(zeros)[index];
            tallies.messages.add(1);
            tallies.bytes.add(bytes);
        }
    }

    pub fn to(&self, peer: usize) -> Traffic {
        let (block, index) = locate(peer);
        let peers = self.blocks.get(block).and_then(OnceLock::get);
        peers.map(|peers| peers[index].read()).unwrap_or_default()
    }

    /// The peers that got a message, in rank order.
    pub fn read(&self) -> impl Iterator<Item = (usize, Traffic)> {
        let blocks = self.blocks.iter().filter_map(OnceLock::get);
        blocks
            .flat_map(|peers| (peers.len() - 1..).zip(peers.iter().map(PeerTallies::read)))
            .filter(|(_, sent)| sent.messages > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn traffic_keeps_peers_apart_across_blocks() {
        let traffic = LiveTraffic::default();
        let peers = [0, 1, 2, 3, 6, 7, 1022, 1023, 100_000];
        for peer in peers.into_iter().chain(peers).chain([usize::MAX]) {
            traffic.add(peer, peer as u64);
        }
        let want = peers.map(|peer| (peer, Traffic { messages: 2, bytes: 2 * peer as u64 }));
        assert_eq!(traffic.read().collect::<Vec<_>>(), want);
        assert_eq!([7, 8, 500].map(|peer| traffic.to(peer).bytes), [14, 0, 0]);
    }
}
