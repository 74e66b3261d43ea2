//! The pending requests of a handle, for callers that start and end all of them through Ferry.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::fmt::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use smallvec::SmallVec;

use super::Address;
use crate::comm::Comm;
use crate::error::{Result, print_report};
use crate::mpi::plain::{Handle, Requests};
use crate::mpi::{at_finalize, fatal};

/// Told of each fault. True means that the call goes on.
pub type Handler = Arc<dyn Fn(&str) -> bool + Send + Sync>;

#[derive(Clone, Copy)]
enum Work {
    Send(Address),
    Receive(Address),
    MatchedReceive,
    Collective(&'static str),
    Unknown,
}

/// What a request was started for.
pub struct Entry {
    work: Work,
    bytes: usize,
    serial: u64,
    note: String,
}

impl Entry {
    fn new(work: Work, bytes: usize) -> Self {
        Self { work, bytes, serial: 0, note: String::new() }
    }

    pub fn send(to: Address, bytes: usize) -> Self {
        Self::new(Work::Send(to), bytes)
    }

    pub fn receive(from: Address, bytes: usize) -> Self {
        Self::new(Work::Receive(from), bytes)
    }

    pub(super) fn matched_receive(bytes: usize) -> Self {
        Self::new(Work::MatchedReceive, bytes)
    }

    pub(super) fn collective(name: &'static str, bytes: usize) -> Self {
        Self::new(Work::Collective(name), bytes)
    }

    fn is_receive(&self) -> bool {
        matches!(self.work, Work::Receive(_) | Work::MatchedReceive)
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bytes = self.bytes;
        match self.work {
            Work::Send(to) => write!(f, "send to {to}, {bytes} bytes"),
            Work::Receive(from) => write!(f, "receive from {from}, {bytes} bytes"),
            Work::MatchedReceive => write!(f, "receive of a matched message, {bytes} bytes"),
            Work::Collective(name) => write!(f, "{name}, {bytes} bytes"),
            Work::Unknown => f.write_str("request that was started elsewhere"),
        }?;
        if self.note.is_empty() { Ok(()) } else { write!(f, "; {}", self.note) }
    }
}

#[derive(Default)]
struct Book {
    /// A handle has several entries only if MPI gave it to several operations that were over.
    pending: HashMap<Handle, SmallVec<[Entry; 1]>>,
    /// Handles that stand for no operation in particular, and so are never entered.
    shared: Option<&'static [Handle]>,
    handler: Option<Handler>,
    entered: u64,
    /// The value of `entered` when the caller last asked for the leaks.
    listed: u64,
}

impl Book {
    /// Asks MPI on first use, when the caller holds whatever lock it keeps around MPI.
    fn is_shared(&mut self, request: Handle) -> bool {
        let learn = || Handle::shared().unwrap_or_else(|error| fatal(error));
        self.shared.get_or_insert_with(learn).contains(&request)
    }

    fn put(&mut self, request: Handle, entry: Entry) {
        self.pending.entry(request).or_default().push(entry);
    }

    fn take(&mut self, request: Handle) -> Option<Entry> {
        let Slot::Occupied(mut slot) = self.pending.entry(request) else { return None };
        let entry = slot.get_mut().pop();
        if slot.get().is_empty() {
            slot.remove();
        }
        entry
    }

    /// The number of pending requests, and a line for each in the order of their start.
    fn leaks(&mut self) -> (usize, String) {
        self.listed = self.entered;
        let mut entries = Vec::from_iter(self.pending.values().flatten());
        entries.sort_by_key(|entry| entry.serial);
        let mut text = format!("requests that were never completed: {}", entries.len());
        for entry in &entries {
            write!(text, "\n  {entry}").expect("writing to a string");
        }
        (entries.len(), text)
    }
}

pub struct Registry {
    on: AtomicBool,
    world_rank: usize,
    book: Mutex<Book>,
}

/// Every registry, so that those whose handles outlive `MPI_Finalize` still report.
static ALL: Mutex<Option<Vec<Weak<Registry>>>> = Mutex::new(None);

impl Registry {
    /// `None` unless checks are on.
    #[inline]
    pub fn active(comm: &Comm) -> Option<&Self> {
        Self::of(comm).filter(|registry| registry.on.load(Relaxed))
    }

    #[inline]
    fn of(comm: &Comm) -> Option<&Self> {
        comm.extension.get()?.downcast_ref()
    }

    /// Turning checks off forgets the pending requests.
    pub fn switch(comm: &Comm, on: bool, handler: Option<Handler>) {
        if on {
            comm.extension.get_or_init(|| Self::new());
        }
        if let Some(registry) = Self::of(comm) {
            let mut book = registry.book();
            book.handler = handler;
            if !on {
                book.pending.clear();
            }
            registry.on.store(on, Relaxed);
        }
    }

    fn new() -> Arc<Self> {
        let world_rank = crate::record::world_rank();
        let registry = Arc::new(Self { on: false.into(), world_rank, book: Mutex::default() });
        let mut all = ALL.lock().unwrap();
        let all = all.get_or_insert_with(|| {
            at_finalize(Self::report_all).unwrap_or_else(|error| fatal(error));
            Vec::new()
        });
        if all.len() == all.capacity() {
            all.retain(|registry| registry.strong_count() > 0);
        }
        all.push(Arc::downgrade(&registry));
        registry
    }

    fn report_all() {
        let all = ALL.lock().unwrap().take().unwrap_or_default();
        all.iter().filter_map(Weak::upgrade).for_each(|registry| registry.report_leaks());
    }

    fn report_leaks(&self) {
        let mut book = self.book();
        if !book.pending.is_empty() && book.listed != book.entered {
            print_report(format_args!("rank {}: {}", self.world_rank, book.leaks().1));
        }
    }

    fn book(&self) -> MutexGuard<'_, Book> {
        self.book.lock().unwrap()
    }

    /// The handler may throw or call Ferry, so the book must not be locked.
    fn fault(&self, text: &str) -> Result<()> {
        let handler = self.book().handler.clone();
        if handler.is_some_and(|handler| handler(text)) {
            return Ok(());
        }
        bail!(Request, "{text}")
    }

    /// For a request that Ferry has just started. MPI now uses its buffer, so a fault is no error.
    #[inline]
    pub(super) fn started(comm: &Comm, request: Handle, entry: impl FnOnce() -> Entry) {
        if let Some(registry) = Self::active(comm)
            && let Err(error) = registry.add(request, entry())
        {
            print_report(format_args!("rank {}: {error}", registry.world_rank));
        }
    }

    pub fn add(&self, request: Handle, mut entry: Entry) -> Result<()> {
        if request.is_null() {
            return self.fault(&format!("null request for a {entry}"));
        }
        let mut book = self.book();
        if book.is_shared(request) {
            return Ok(());
        }
        book.entered += 1;
        entry.serial = book.entered;
        let may_share = || !entry.is_receive() && request.is_done().unwrap_or(false);
        let is_duplicate = book.pending.contains_key(&request) && !may_share();
        let fault = is_duplicate.then(|| book.take(request)).flatten().map(|stale| {
            format!("duplicate request: a {entry} has the handle of a {stale}, whose end Ferry never saw")
        });
        book.put(request, entry);
        drop(book);
        fault.map_or(Ok(()), |text| self.fault(&text))
    }

    /// For a request that raw MPI has ended.
    pub fn remove(&self, request: Handle) -> Result<()> {
        if request.is_null() {
            return self.fault("null request: there is nothing to remove");
        }
        let mut book = self.book();
        let is_known = book.is_shared(request) || book.take(request).is_some();
        drop(book);
        if is_known { Ok(()) } else { self.fault(UNKNOWN) }
    }

    /// Adds a text to what is reported if the request leaks.
    pub fn annotate(&self, request: Handle, note: &str) {
        if let Some(entry) = self.book().pending.get_mut(&request).and_then(|all| all.last_mut()) {
            note.clone_into(&mut entry.note);
        }
    }

    /// The number of pending requests and their list, which is then not printed again at the end.
    pub fn leaks(&self) -> (usize, String) {
        self.book().leaks()
    }

    /// Runs an MPI call that may end some of the requests. They leave the book before the call,
    /// because MPI may give a handle to another thread as soon as it has ended.
    #[inline(never)]
    pub(super) fn ending<T>(
        &self,
        requests: Requests,
        call: impl FnOnce(&mut Requests) -> Result<T>,
    ) -> Result<T> {
        let mut out = TakenOut { registry: self, requests, entries: Vec::new() };
        let mut first_index = HashMap::new();
        for index in 0..out.requests.handles.len() {
            let request = out.requests.handles[index];
            let mut book = self.book();
            if request.is_null() || book.is_shared(request) {
                continue;
            }
            let (entry, first) = (book.take(request), *first_index.entry(request).or_insert(index));
            drop(book);
            if let Some(entry) = entry {
                out.entries.push((index, entry));
            } else if first < index {
                self.fault(&format!("duplicate request: it is at both index {first} and {index}"))?;
                out.requests.handles[index] = Handle::null();
            } else {
                self.fault(&format!("{UNKNOWN} (index {index})"))?;
                out.entries.push((index, Entry::new(Work::Unknown, 0)));
            }
        }
        call(&mut out.requests)
    }
}

const UNKNOWN: &str = "unknown request: it has already ended, or was not started on this handle";

impl Drop for Registry {
    fn drop(&mut self) {
        self.report_leaks();
    }
}

/// Puts back the entries of the requests that did not end, also when an exception passes through.
struct TakenOut<'a, 'b> {
    registry: &'a Registry,
    requests: Requests<'b>,
    entries: Vec<(usize, Entry)>,
}

impl Drop for TakenOut<'_, '_> {
    fn drop(&mut self) {
        let mut book = self.registry.book();
        for (index, entry) in self.entries.drain(..) {
            let request = self.requests.handles[index];
            if !request.is_null() {
                book.put(request, entry);
            }
        }
    }
}
