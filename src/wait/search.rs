//! Proves a deadlock by passing a question along the chain of waits.
//!
//! Each waiting rank checks, against its own counters, that it has not done what the rank before
//! it needs, and adds its own wait. If the chain closes, the first rank in it to wake would need
//! something from a rank that has to wake earlier. So the proof does not depend on timing.

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::MutexGuard;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::intake::{Intakes, unreceived};
use super::{Edge, Need, Pending};
use crate::comm::{Comm, Search, State};
use crate::error::{Error, Result, Status};
use crate::mpi::Threads;

const MOST_LINES: usize = 12;
const MOST_FRAMES: usize = 3;
/// Topics of messages that are not a search, whose topic is the rank that started it.
const VERDICT: usize = usize::MAX;
const TAKE_IN: usize = usize::MAX - 1;
const LONGEST_FAREWELL: Duration = Duration::from_secs(2);

#[derive(Clone, Serialize, Deserialize)]
struct Hop {
    rank: usize,
    wait: u64,
    edge: Edge,
    /// Lines about frames that this rank has not received from its neighbours in the chain.
    notes: String,
    /// No other thread of this rank can send meanwhile.
    is_serial: bool,
    is_overdue: bool,
}

#[derive(Serialize, Deserialize)]
enum Message {
    Chase { round: u64, chain: Vec<Hop> },
    TakeIn { from: usize, number: u32 },
    Verdict { wait: u64, report: String },
}

fn post(search: &mut Search, to: usize, topic: usize, message: &Message) {
    search.questions.post(to, topic, serde_json::to_vec(message).expect("plain data"));
}

fn next_message(search: &mut Search) -> Result<Option<Message>> {
    let Some(bytes) = search.questions.receive()? else { return Ok(None) };
    serde_json::from_slice(&bytes)
        .map_err(|cause| error!(State, "another rank runs another version of Ferry: {cause}"))
}

/// Whether this rank has yet to do what `hop` needs, and is not about to.
fn is_owed(state: &State, hop: &Hop, own: &[Edge]) -> bool {
    let mailbox = state.used_mailbox(hop.rank);
    let pipe = || state.collective_lane().map(|lane| lane.collectives(hop.rank));
    let awaits = |wanted: fn(&Need) -> bool| {
        own.iter().any(|edge| edge.peer == hop.rank && wanted(&edge.need))
    };
    match hop.edge.need {
        Need::SendFrame(number) => !mailbox.is_some_and(|mailbox| mailbox.posted.is_past(number)),
        Need::TakeFrame(number) => {
            !mailbox.is_some_and(|mailbox| mailbox.taken.is_past(number))
                && !awaits(|need| matches!(need, Need::SendFrame(_)))
        }
        Need::SendPart(number) => pipe().is_some_and(|pipe| !pipe.posted.is_past(number)),
        Need::TakePart { number, stalled_at } => {
            pipe().is_some_and(|pipe| {
                !pipe.taken.is_past(number) && stalled_at.is_none_or(|at| at == pipe.released().1)
            }) && !awaits(|need| matches!(need, Need::SendPart(_)))
        }
    }
}

fn notes_on(
    state: &State,
    threads: Threads,
    peers: impl IntoIterator<Item = usize>,
) -> Result<String> {
    let (mut notes, mut seen) = (String::new(), HashSet::new());
    for peer in peers.into_iter().filter(|&peer| state.has_frames() && seen.insert(peer)) {
        for frame in unreceived(state, threads, peer, MOST_FRAMES)? {
            write!(notes, "\n    rank {} has not received {frame} from rank {peer}", state.rank)
                .expect("a string");
        }
    }
    Ok(notes)
}

fn lines_of(hops: &[Hop]) -> String {
    let line = |hop: &Hop| format!("  rank {} waits {}{}", hop.rank, hop.edge.text, hop.notes);
    let mut lines = Vec::from_iter(hops.iter().take(MOST_LINES).map(line));
    if hops.len() > MOST_LINES {
        lines.push(format!("  and {} more", hops.len() - MOST_LINES));
    }
    lines.join("\n")
}

/// Tells those who wait for this rank that it will do nothing more. `how` completes "rank 3 ...".
pub fn answer_as_closed(
    state: &State,
    search: &mut Search,
    how: &str,
    has_frames: bool,
) -> Result<()> {
    while let Some(message) = next_message(search)? {
        if let Message::Chase { chain, .. } = message
            && let Some(hop) = chain.last().filter(|hop| hop.is_overdue && is_owed(state, hop, &[]))
        {
            let (waiter, notes) = (
                lines_of(std::slice::from_ref(hop)),
                notes_on(state, Threads::ANY, has_frames.then_some(hop.rank))?,
            );
            let report = format!(
                "deadlock: a rank waits for one that has left\n{waiter}\n  rank {} {how}{notes}",
                state.rank
            );
            post(search, hop.rank, VERDICT, &Message::Verdict { wait: hop.wait, report });
        }
    }
    Ok(())
}

/// One wait's part in the search.
pub(super) struct Seeker<'a> {
    comm: &'a Comm,
    /// Given when the wait first appears in a chain.
    wait: Option<u64>,
    rounds: u64,
    /// The latest search of each rank that has been passed on.
    passed_on: std::collections::HashMap<usize, (u64, u64)>,
}

impl<'a> Seeker<'a> {
    pub fn new(comm: &'a Comm) -> Self {
        Self { comm, wait: None, rounds: 0, passed_on: Default::default() }
    }

    /// Ranks of an intercommunicator do not share a numbering, so they do not search.
    fn lock(&self) -> Option<MutexGuard<'a, Search>> {
        self.comm.state().search.get().filter(|_| !self.comm.is_inter())?.try_lock().ok()
    }

    fn hop(&self, edge: Edge, before: Option<usize>, is_overdue: bool) -> Result<Hop> {
        let (state, threads) = (self.comm.state(), self.comm.threads());
        let notes = if is_overdue {
            notes_on(state, threads, before.into_iter().chain([edge.peer]))?
        } else {
            String::new()
        };
        Ok(Hop {
            rank: state.rank,
            wait: self.wait.unwrap_or_default(),
            edge,
            notes,
            is_serial: threads.is_serial(),
            is_overdue,
        })
    }

    /// What this rank waits for.
    pub fn describe(&self, pending: &dyn Pending) -> Result<String> {
        let hops: Vec<_> = pending
            .edges()
            .into_iter()
            .map(|edge| self.hop(edge, None, true))
            .collect::<Result<_>>()?;
        Ok(match hops.is_empty() {
            true => format!("  rank {} waits {}", self.comm.rank(), pending.purpose()),
            false => lines_of(&hops),
        })
    }

    pub fn search(&mut self, pending: &dyn Pending, is_overdue: bool) -> Result<()> {
        let Some(mut search) = self.lock() else { return Ok(()) };
        self.rounds += 1;
        self.extend(&mut search, self.rounds, &[], pending.edges(), is_overdue)
    }

    fn extend(
        &mut self,
        search: &mut Search,
        round: u64,
        chain: &[Hop],
        edges: Vec<Edge>,
        is_overdue: bool,
    ) -> Result<()> {
        self.wait.get_or_insert_with(|| {
            search.next_wait += 1;
            search.waits.insert(search.next_wait, None);
            search.next_wait
        });
        let is_overdue_chain = chain.first().map_or(is_overdue, |first| first.is_overdue);
        for edge in edges.into_iter().filter(|edge| edge.peer != self.comm.rank()) {
            let (peer, mut hop) =
                (edge.peer, self.hop(edge, chain.last().map(|hop| hop.rank), is_overdue_chain)?);
            hop.is_overdue = is_overdue;
            let chain = [chain, &[hop]].concat();
            post(search, peer, chain[0].rank, &Message::Chase { round, chain });
        }
        Ok(())
    }

    /// Answers other ranks, and fails if one has proved this wait endless. Returns whether that
    /// made MPI progress.
    pub fn serve(
        &mut self,
        pending: &dyn Pending,
        intakes: &mut Intakes<'a>,
        is_overdue: bool,
    ) -> Result<bool> {
        let Some(mut search) = self.lock() else { return Ok(false) };
        while let Some(message) = next_message(&mut search)? {
            match message {
                Message::Chase { round, chain } => {
                    self.follow(&mut search, round, chain, pending, is_overdue)?
                }
                Message::TakeIn { from, number } => {
                    let (state, threads) = (self.comm.state(), self.comm.threads());
                    let taken = &state.route(from)?.mailbox.taken;
                    while !taken.is_past(number) && intakes.begin(state, threads, from, |_| true)? {
                    }
                }
                Message::Verdict { wait, report } => {
                    search.waits.entry(wait).and_modify(|verdict| *verdict = Some(report));
                }
            }
        }
        search.questions.flush()?;
        match self.wait.and_then(|wait| search.waits.get_mut(&wait)?.take()) {
            Some(report) => Err(Error::new(Status::Deadlock, report)),
            None => Ok(true),
        }
    }

    fn follow(
        &mut self,
        search: &mut Search,
        round: u64,
        mut chain: Vec<Hop>,
        pending: &dyn Pending,
        is_overdue: bool,
    ) -> Result<()> {
        let (state, edges) = (self.comm.state(), pending.edges());
        let before = chain.last().expect("a chain starts with a hop");
        if edges.is_empty() || !is_owed(state, before, &edges) {
            return Ok(());
        }
        match chain.iter().position(|hop| hop.rank == state.rank) {
            Some(own)
                if Some(chain[own].wait) == self.wait
                    && edges.iter().any(|edge| {
                        edge.need == chain[own].edge.need && edge.peer == chain[own].edge.peer
                    }) =>
            {
                chain[own].notes =
                    notes_on(state, self.comm.threads(), [before.rank, chain[own].edge.peer])?;
                conclude(search, &chain[own..])
            }
            Some(_) => Ok(()),
            None if self.passed_on.insert(chain[0].rank, (chain[0].wait, round))
                == Some((chain[0].wait, round)) =>
            {
                Ok(())
            }
            None => self.extend(search, round, &chain, edges, is_overdue),
        }
    }
}

/// Acts on a cycle that starts with this rank.
fn conclude(search: &mut Search, cycle: &[Hop]) -> Result<()> {
    for hop in cycle {
        if let Need::TakeFrame(number) = hop.edge.need {
            post(search, hop.edge.peer, TAKE_IN, &Message::TakeIn { from: hop.rank, number });
            return Ok(());
        }
    }
    if !cycle.iter().all(|hop| hop.is_serial) || !cycle.iter().any(|hop| hop.is_overdue) {
        return Ok(());
    }
    let report = format!("deadlock: these ranks wait for each other\n{}", lines_of(cycle));
    for hop in &cycle[1..] {
        post(
            search,
            hop.rank,
            VERDICT,
            &Message::Verdict { wait: hop.wait, report: report.clone() },
        );
    }
    // The caller may not come back to MPI, so see the verdicts out. All their receivers are waiting.
    let start = Instant::now();
    while !search.questions.flush()?
        && cycle[1..].iter().any(|hop| search.questions.is_sending_to(hop.rank))
        && start.elapsed() < LONGEST_FAREWELL
    {
        if matches!(next_message(search)?, Some(Message::Verdict { wait, .. }) if wait == cycle[0].wait)
        {
            // Another rank has found the cycle too, and those that it has told are gone.
            break;
        }
        std::thread::yield_now();
    }
    Err(Error::new(Status::Deadlock, report))
}

impl Drop for Seeker<'_> {
    fn drop(&mut self) {
        if let (Some(wait), Some(search)) = (self.wait, self.comm.state().search.get()) {
            search.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).waits.remove(&wait);
        }
    }
}
