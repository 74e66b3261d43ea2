//! Framed messages that nobody has received.

use crate::collective::{self, Reducer};
use crate::comm::{Comm, State};
use crate::element::{Element, Op};
use crate::error::{Result, print_report};
use crate::framed::{self, Frame};
use crate::memory::{Source, Target};
use crate::wait;

const MOST_LISTED: usize = 5;

/// Prints what is left on a closed communicator, and discards it.
pub(super) fn report(state: &State) -> Result<()> {
    if let Some(disagreement) = collective::unmet_collective(state) {
        print_report(disagreement);
    }
    for from in (0..state.peers()).filter(|_| state.has_frames()) {
        let (mut count, to) = (0, state.rank);
        wait::discard(state, from, |frame| {
            count += 1;
            if count <= MOST_LISTED {
                print_report(format_args!(
                    "unreceived message: rank {from} sent {frame} that rank {to} never received"
                ));
            }
        })?;
        if count > MOST_LISTED {
            print_report(format_args!(
                "unreceived messages: {} more from rank {from} to rank {to}",
                count - MOST_LISTED
            ));
        }
    }
    Ok(())
}

/// Collective. The ranks compare counts, so a message that is still in flight is found too.
/// `found` gets this rank's first unreceived message and its sender.
pub fn check_drained(comm: &Comm, found: impl FnOnce(usize, Frame)) -> Result<()> {
    comm.check_intra("the check for unreceived messages")?;
    let state = comm.state();
    let posted = Vec::from_iter(
        (0..comm.size()).map(|to| state.used_mailbox(to).map_or(0, |mailbox| mailbox.posted.get())),
    );
    let mut sent = vec![0u32; comm.size()];
    collective::all_to_all(comm, Source::of(&posted), Target::of(&mut sent), Element::opaque(4))?;
    let mut stray = None;
    for (from, sent) in sent.into_iter().enumerate().rev() {
        let received = match state.used_mailbox(from) {
            Some(mailbox) => mailbox
                .taken
                .get()
                .wrapping_sub(mailbox.inbox.lock(comm.threads())?.held().len() as u32),
            None => 0,
        };
        stray = (sent.wrapping_sub(received) as i32 > 0).then_some(from).or(stray);
    }
    let own = stray.map(|from| framed::peek(comm, from).map(|frame| (from, frame))).transpose()?;
    let mut first = [own.map_or(i64::MAX, |_| comm.rank() as i64)];
    let both = Target::of(&mut first);
    collective::all_reduce(
        comm,
        both.as_source(),
        both,
        &Reducer::builtin(Element::I64, Op::Min)?,
    )?;
    match (own, first) {
        (Some((from, frame)), _) => {
            found(from, frame);
            bail!(Unreceived, "rank {} has not received {frame} from rank {from}", comm.rank())
        }
        (None, [i64::MAX]) => Ok(()),
        (None, [rank]) => bail!(Unreceived, "rank {rank} has not received all its messages"),
    }
}
