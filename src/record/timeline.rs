//! This rank's trace file, in the Chrome trace format, with one event a line.
//!
//! Each thread holds a bounded number of calls in memory. The file is complete JSON after every
//! write, so that of a job that was killed still opens.

use std::borrow::Cow;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::{Operation, clock, lock};
use crate::error::print_report;

const SPANS_IN_MEMORY: usize = 4096;
const NANOSECONDS_IN_MEMORY: u64 = 1_000_000_000;
const HEAD: &str = r#"{"displayTimeUnit":"ns","traceEvents":["#;
const TAIL: &str = "\n]}\n";

static OWN: Mutex<Option<RankTrace>> = Mutex::new(None);

/// One finished call.
pub(super) struct Span {
    pub operation: Operation,
    pub began: u64,
    pub nanoseconds: u64,
    pub waiting_nanoseconds: u64,
    pub bytes: u64,
    pub messages: u64,
    pub only_peer: Option<usize>,
}

/// The calls of one thread that are not in the file yet.
pub(super) struct Spans {
    thread: usize,
    pending: Vec<Span>,
    last_flush: u64,
}

impl Spans {
    pub fn new(thread: usize) -> Self {
        Self { thread, pending: Vec::new(), last_flush: 0 }
    }

    pub fn push(&mut self, span: Span) {
        let now = span.began + span.nanoseconds;
        self.pending.push(span);
        if self.pending.len() >= SPANS_IN_MEMORY || now - self.last_flush >= NANOSECONDS_IN_MEMORY {
            self.last_flush = now;
            self.flush();
        }
    }

    /// A failed write, as on a full disk, ends the trace but not the job.
    pub fn flush(&mut self) {
        let spans = self.pending.drain(..);
        let mut own = lock(&OWN);
        let Some(trace) = own.as_mut().filter(|trace| trace.intact) else { return };
        let mut lines = Vec::new();
        for span in spans {
            Event::call(&span, trace.rank, self.thread).append_to(&mut lines);
        }
        if let Err(cause) = trace.file.append(&lines) {
            print_report(format_args!("the trace in {} ends early: {cause}", trace.path.display()));
            trace.intact = false;
        }
    }
}

/// Times are in microseconds.
#[derive(Serialize, Deserialize)]
#[serde(tag = "ph")]
enum Event {
    #[serde(rename = "M")]
    Label { name: Cow<'static, str>, pid: usize, args: LabelArguments },
    #[serde(rename = "X")]
    Call { name: Cow<'static, str>, pid: usize, tid: usize, ts: f64, dur: f64, args: CallArguments },
}

#[derive(Serialize, Deserialize)]
struct LabelArguments {
    name: String,
}

#[derive(Serialize, Deserialize)]
struct CallArguments {
    bytes: u64,
    messages: u64,
    waiting_us: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<usize>,
}

fn microseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e3
}

impl Event {
    fn rank_label(rank: usize) -> Self {
        let args = LabelArguments { name: format!("rank {rank}") };
        Self::Label { name: "process_name".into(), pid: rank, args }
    }

    fn call(span: &Span, rank: usize, thread: usize) -> Self {
        Self::Call {
            name: span.operation.name().into(),
            pid: rank,
            tid: thread,
            ts: microseconds(span.began),
            dur: microseconds(span.nanoseconds),
            args: CallArguments {
                bytes: span.bytes,
                messages: span.messages,
                waiting_us: microseconds(span.waiting_nanoseconds),
                to: span.only_peer,
            },
        }
    }

    fn delay(&mut self, nanoseconds: u64) {
        if let Self::Call { ts, .. } = self {
            *ts = microseconds((*ts * 1e3).round() as u64 + nanoseconds);
        }
    }

    fn append_to(&self, lines: &mut Vec<u8>) {
        lines.extend_from_slice(b",\n");
        serde_json::to_writer(lines, self).expect("an event is plain data");
    }
}

/// A trace file that is being written.
pub struct TraceFile {
    file: File,
    /// Where the tail begins, which the next events overwrite.
    end: u64,
}

impl TraceFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let file = File::create(path)?;
        file.write_all_at([HEAD, TAIL].concat().as_bytes(), 0)?;
        Ok(Self { file, end: HEAD.len() as u64 })
    }

    /// Adds events, each of which starts with a comma and a line break.
    pub fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        let is_first = self.end == HEAD.len() as u64;
        let lines = lines.strip_prefix(b",").filter(|_| is_first).unwrap_or(lines);
        let written = self.file.write_all_at(&[lines, TAIL.as_bytes()].concat(), self.end);
        match written {
            Ok(()) => self.end += lines.len() as u64,
            Err(_) => self.restore_tail()?,
        }
        written
    }

    fn restore_tail(&self) -> io::Result<()> {
        self.file.set_len(self.end + TAIL.len() as u64)?;
        self.file.write_all_at(TAIL.as_bytes(), self.end)
    }
}

/// The trace of this rank.
pub struct RankTrace {
    /// Where it is.
    pub path: PathBuf,
    /// Where the user wants the trace of the whole job.
    pub job_path: PathBuf,
    /// When its clock read zero, in nanoseconds since 1970.
    pub origin: u64,
    rank: usize,
    file: TraceFile,
    intact: bool,
}

impl RankTrace {
    /// Reads the events back, with their times counted from an earlier `origin`.
    pub fn replay(&self, origin: u64) -> io::Result<Replay> {
        let mut lines = BufReader::new(File::open(&self.path)?).lines();
        lines.next().transpose()?;
        Ok(Replay { lines, delay: self.origin.saturating_sub(origin) })
    }
}

/// Reads a rank's trace in pieces.
pub struct Replay {
    lines: io::Lines<BufReader<File>>,
    delay: u64,
}

impl Replay {
    /// The next events, about `bytes` of them, for [`TraceFile::append`]. Empty at the end.
    pub fn next_piece(&mut self, bytes: usize) -> io::Result<Vec<u8>> {
        let mut piece = Vec::new();
        while piece.len() < bytes {
            let Some(line) = self.lines.next().transpose()? else { break };
            if line != TAIL.trim() {
                let mut event: Event = serde_json::from_str(line.trim_end_matches(','))?;
                event.delay(self.delay);
                event.append_to(&mut piece);
            }
        }
        Ok(piece)
    }
}

/// `run.json` becomes `run.rank3.json`.
fn rank_path(job_path: &Path, rank: usize) -> PathBuf {
    let mut name = job_path.file_stem().unwrap_or_default().to_owned();
    name.push(format!(".rank{rank}"));
    if let Some(extension) = job_path.extension() {
        name.push(".");
        name.push(extension);
    }
    job_path.with_file_name(name)
}

/// Finds out now, not after a week, if the job's file cannot be replaced at the end.
fn check_replaceable(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() => OpenOptions::new().write(true).open(path).map(drop),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
        Err(_) if !path.as_os_str().as_encoded_bytes().ends_with(b"/") => Ok(()),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

pub(super) fn open(job_path: &Path, rank: usize) -> io::Result<()> {
    let mut own = lock(&OWN);
    if own.is_none() {
        // The program may change its directory later.
        let job_path = std::path::absolute(job_path)?;
        check_replaceable(&job_path)?;
        let path = rank_path(&job_path, rank);
        let mut file = TraceFile::create(&path)?;
        let mut label = Vec::new();
        Event::rank_label(rank).append_to(&mut label);
        file.append(&label)?;
        *own =
            Some(RankTrace { path, job_path, origin: clock::origin(), rank, file, intact: true });
    }
    Ok(())
}

pub(super) fn is_open() -> bool {
    lock(&OWN).is_some()
}

/// Completes this rank's trace, if it has one. Later calls are not traced.
pub fn close() -> Option<RankTrace> {
    super::flush_trace();
    lock(&OWN).take()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rank_goes_before_the_extension() {
        for (job, own) in [
            ("/a/run.json", "/a/run.rank3.json"),
            ("/a.b/run", "/a.b/run.rank3"),
            ("/a/run.1.json", "/a/run.1.rank3.json"),
        ] {
            assert_eq!(rank_path(Path::new(job), 3), Path::new(own));
        }
    }
}
