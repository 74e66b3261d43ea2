//! Carries the small messages by which waiting ranks look for a deadlock.
//!
//! Sends are synchronous, and a peer gets one at a time. So a rank that computes for hours finds
//! at most one from each peer, and the communicator can be freed with none left in MPI's queues,
//! where a later communicator might find it.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::memory::Target;
use crate::mpi::{Communicator, Request};

const TAG: i32 = 1;

pub struct Questions {
    comm: Communicator,
    under_way: BTreeMap<usize, Request<'static>>,
    /// By peer and topic. A newer message on a topic replaces the older.
    queued: BTreeMap<(usize, usize), Box<[u8]>>,
    /// Closing takes two: after the first no rank asks, and after the second none answers.
    barriers_begun: u8,
    barrier: Option<Request<'static>>,
}

impl Questions {
    pub fn new(comm: Communicator) -> Self {
        Self {
            comm,
            under_way: BTreeMap::new(),
            queued: BTreeMap::new(),
            barriers_begun: 0,
            barrier: None,
        }
    }

    pub fn comm(&self) -> Communicator {
        self.comm
    }

    pub fn post(&mut self, to: usize, topic: usize, message: Vec<u8>) {
        self.queued.insert((to, topic), message.into());
    }

    /// Sends what can be sent. Returns whether all has been received.
    pub fn flush(&mut self) -> Result<bool> {
        for (peer, mut request) in std::mem::take(&mut self.under_way) {
            if !request.test()? {
                self.under_way.insert(peer, request);
            }
        }
        for ((peer, topic), message) in std::mem::take(&mut self.queued) {
            if self.under_way.contains_key(&peer) {
                self.queued.insert((peer, topic), message);
            } else {
                self.under_way.insert(peer, self.comm.start_synchronous_send(message, peer, TAG)?);
            }
        }
        Ok(self.under_way.is_empty())
    }

    /// Whether something for `peer` has not been received yet.
    pub fn is_sending_to(&self, peer: usize) -> bool {
        self.under_way.contains_key(&peer)
    }

    /// Keeps MPI progressing, too.
    pub fn receive(&mut self) -> Result<Option<Vec<u8>>> {
        let Some((from, len)) = self.comm.probe(None, TAG)? else { return Ok(None) };
        let mut message = vec![0u8; len];
        self.comm.start_receive(Target::of(&mut message), from, TAG)?.wait()?;
        Ok(Some(message))
    }

    /// True once every rank has stopped using the communicator. Until then, keep receiving.
    pub fn poll_closing(&mut self) -> Result<bool> {
        let flushed = self.flush()?;
        if !self.barrier.as_mut().map_or(Ok(true), Request::test)? || !flushed {
            return Ok(false);
        }
        if self.barriers_begun == 2 {
            return Ok(true);
        }
        self.barrier = Some(self.comm.start_barrier()?);
        self.barriers_begun += 1;
        Ok(false)
    }
}
