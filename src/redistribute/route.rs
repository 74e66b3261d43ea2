//! The one exchange that takes records to their ranks.

use super::Group;
use super::shares::{Few, Shares};
use crate::error::Result;
use crate::memory::records::{Records, Slots};

/// How a rank's outgoing records divide among the receivers, and its incoming ones among the
/// senders.
#[derive(Clone)]
pub struct Route {
    pub sends: Shares,
    pub receives: Shares,
}

impl Route {
    /// Collective: each rank learns what the others will send it.
    pub fn announce(group: &Group, sends: Shares) -> Result<Self> {
        let receives = Shares::of_counts(group.all_to_all(&Few::from_iter(sends.counts()))?);
        Ok(Self { sends, receives })
    }

    /// Local: the route from one division of a global sequence to another.
    pub fn between(group: &Group, old: &Shares, new: &Shares) -> Self {
        let rank = group.rank();
        Self { sends: new.within(old.range(rank)), receives: old.within(new.range(rank)) }
    }

    /// The route between buffers that leave out what a rank keeps.
    pub fn without_own(&self, group: &Group) -> Self {
        let rank = group.rank();
        Self { sends: self.sends.without(rank), receives: self.receives.without(rank) }
    }

    pub fn reversed(self) -> Self {
        Self { sends: self.receives, receives: self.sends }
    }

    /// Collective: moves every block, the rank's own included.
    pub fn carry(&self, group: &Group, from: Records, to: Slots) -> Result<()> {
        let own = from.slice(self.sends.range(group.rank()));
        if group.size() > 1 && group.threads.parts_to_copy(own) == 1 {
            // The exchange then makes the copy while the other ranks fetch their blocks.
            let (sent, received) = (self.sends.ranges(), self.receives.ranges());
            return group.exchange(
                sent.map(|range| from.slice(range)),
                received.map(|range| to.slice(range)),
            );
        }
        group.threads.copy(own, to.slice(self.receives.range(group.rank())));
        self.carry_others(group, from, to)
    }

    /// Collective: moves every block but the rank's own, whose place in `to` stays untouched.
    pub fn carry_others(&self, group: &Group, from: Records, to: Slots) -> Result<()> {
        let block = |shares: &Shares, peer| {
            if peer == group.rank() { 0..0 } else { shares.range(peer) }
        };
        let peers = 0..group.size();
        group.exchange(
            peers.clone().map(|peer| from.slice(block(&self.sends, peer))),
            peers.map(|peer| to.slice(block(&self.receives, peer))),
        )
    }
}
