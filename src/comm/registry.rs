//! Finds the state of a communicator, and closes it when the communicator or MPI ends.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use super::{State, in_mpi};
use crate::error::Result;
use crate::mpi::{self, Communicator, Key, Stage};
use crate::{record, settings};

/// What the modules above do at the end.
pub struct Hooks {
    /// The state was closed. Must not wait; its communicator is valid during the call.
    pub closed: fn(&Arc<State>, finalizing: bool),
    /// `MPI_Finalize` was called, and all states are closed.
    pub finalizing: fn(),
}

struct Runtime {
    key: Key<State>,
    hooks: Hooks,
}

static RUNTIME: OnceLock<Result<Runtime>> = OnceLock::new();
static LIVE: Mutex<BTreeMap<usize, Arc<State>>> = Mutex::new(BTreeMap::new());
static FINALIZING: AtomicBool = AtomicBool::new(false);
static JOB_WIDE: AtomicBool = AtomicBool::new(false);

/// Checks that MPI is live and the settings are good. The first call starts Ferry.
#[inline]
pub fn install(hooks: Hooks) -> Result<()> {
    if FINALIZING.load(Relaxed) || RUNTIME.get().is_none() && mpi::stage() == Stage::Finalized {
        bail!(State, "Ferry was called after MPI_Finalize");
    }
    if RUNTIME.get().is_none() && mpi::stage() == Stage::BeforeInit {
        bail!(State, "Ferry was called before MPI_Init");
    }
    let start = || {
        mpi::at_finalize(finalize)?;
        settings::check()?;
        record::start(Communicator::world().rank()?)?;
        if !mpi::is_multithreaded() {
            record::assume_serial_calls();
        }
        Ok(Runtime { key: Key::new()?, hooks })
    };
    RUNTIME.get_or_init(start).as_ref().map(drop).map_err(Clone::clone)
}

fn runtime() -> Option<&'static Runtime> {
    RUNTIME.get()?.as_ref().ok()
}

fn register(state: State) -> Arc<State> {
    let state = Arc::new(state);
    LIVE.lock().unwrap().insert(Arc::as_ptr(&state).addr(), state.clone());
    state
}

/// Local.
#[inline]
pub(super) fn state_of(comm: Communicator) -> Result<Arc<State>> {
    static MAKING: Mutex<()> = Mutex::new(());
    let key = &runtime().expect("handles are made after `install`").key;
    if let Some(state) = key.get(comm)? {
        return Ok(state);
    }
    let _one_thread = MAKING.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if let Some(state) = key.get(comm)? {
        return Ok(state);
    }
    let state = register(State::new(comm, false)?);
    key.set(comm, state.clone(), close)?;
    Ok(state)
}

/// Collective: a state on a new duplicate of `comm`, which it owns.
pub(super) fn private_state(comm: Communicator) -> Result<Arc<State>> {
    let duplicate = in_mpi(|| "duplicating a communicator".into(), || comm.duplicate())?;
    wait_for_peers_at_finalize()?;
    Ok(register(State::new(duplicate, true)?))
}

/// From now on this rank waits for others in `MPI_Finalize`. Hooks run in reverse order, and this
/// is a collective moment, so that wait comes at the same point among other libraries' hooks on
/// all ranks.
pub(super) fn wait_for_peers_at_finalize() -> Result<()> {
    static REGISTERED: AtomicBool = AtomicBool::new(false);
    if REGISTERED.swap(true, Relaxed) { Ok(()) } else { mpi::at_finalize(finalize) }
}

/// Notes that every rank of the job is known to use Ferry, and knows that too.
pub(super) fn set_job_wide() -> Result<()> {
    JOB_WIDE.store(true, Relaxed);
    wait_for_peers_at_finalize()
}

pub fn is_job_wide() -> bool {
    JOB_WIDE.load(Relaxed)
}

fn live_states() -> Vec<Arc<State>> {
    LIVE.lock().unwrap().values().cloned().collect()
}

/// Local, and never waits.
pub(super) fn close(state: &Arc<State>) {
    if !state.close() {
        return;
    }
    LIVE.lock().unwrap().remove(&Arc::as_ptr(state).addr());
    if let Some(lane) = state.lane() {
        lane.own_notice().leave();
    }
    if let Some(runtime) = runtime() {
        (runtime.hooks.closed)(state, FINALIZING.load(Relaxed));
    }
    if let Some(private) = state.private.get() {
        close(private);
    }
}

fn finalize() {
    if !FINALIZING.swap(true, Relaxed) {
        live_states().iter().for_each(close);
        if let Some(runtime) = runtime() {
            (runtime.hooks.finalizing)();
        }
    }
}

pub(super) fn is_finalizing() -> bool {
    FINALIZING.load(Relaxed)
}
