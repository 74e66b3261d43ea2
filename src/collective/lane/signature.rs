//! The arguments that all ranks must agree on, as the label of every message of a collective.

use std::fmt;
use std::ops::Range;

use crate::element::{Element, Kind, Op};
use crate::framed::Shape;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Call {
    Barrier,
    Broadcast,
    BroadcastAny,
    Gather,
    Scatter,
    AllGather,
    AllToAll,
    Sparse,
    ScatterRequested,
    Reduce,
    AllReduce,
    Scan,
    ExclusiveScan,
}

const NAMES: [&str; 13] = [
    "a barrier",
    "a broadcast",
    "a broadcast",
    "a gather",
    "a scatter",
    "an all-gather",
    "an all-to-all",
    "a sparse exchange",
    "a scatter of requested counts",
    "a reduce",
    "an all-reduce",
    "a scan",
    "an exclusive scan",
];

const CALL: Range<u32> = 0..4;
/// The operation, or the shape of a broadcast of unknown size.
const DETAIL: Range<u32> = 4..8;
/// One more than the root.
const ROOT: Range<u32> = 8..20;
/// One more than the size; past `EXACT_BYTES`, a remainder of it.
const BYTES: Range<u32> = 20..48;
const KIND: Range<u32> = 48..51;
const SIZE: Range<u32> = 51..64;
const EXACT_BYTES: u64 = 1 << 27;
const LARGEST_SIZE: usize = (1 << 13) - 1;
const CALLERS_OP: u64 = 15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Signature(pub u64);

impl Signature {
    #[inline]
    pub fn new(call: Call, element: Element) -> Self {
        Self(call as u64)
            .with(KIND, element.kind as u64)
            .with(SIZE, element.size.min(LARGEST_SIZE) as u64)
    }

    #[inline]
    fn with(self, field: Range<u32>, value: u64) -> Self {
        Self(self.0 | value << field.start)
    }

    fn get(self, field: Range<u32>) -> u64 {
        self.0 >> field.start & ((1 << field.len()) - 1)
    }

    #[inline]
    pub fn rooted(self, root: usize) -> Self {
        self.with(ROOT, root as u64 + 1)
    }

    #[inline]
    pub fn of_bytes(self, bytes: usize) -> Self {
        let stored = bytes as u64 + 1;
        self.with(
            BYTES,
            if stored < EXACT_BYTES { stored } else { EXACT_BYTES | (stored % (EXACT_BYTES - 39)) },
        )
    }

    #[inline]
    pub fn shaped(self, shape: Shape) -> Self {
        self.with(DETAIL, shape as u64)
    }

    /// `None` is the caller's own operation.
    #[inline]
    pub fn combining(self, op: Option<Op>) -> Self {
        self.with(DETAIL, op.map_or(CALLERS_OP, |op| op as u64))
    }

    fn reduces(self) -> bool {
        self.get(CALL) >= Call::Reduce as u64
    }

    fn element(self) -> Element {
        Element::new(
            Kind::from_number(self.get(KIND) as u32).unwrap_or(Kind::Opaque),
            self.get(SIZE) as usize,
        )
    }

    #[inline(always)]
    pub fn agrees_with(self, other: Self) -> bool {
        self == other || self.moves_the_same(other)
    }

    /// Where data is only moved, signedness may differ, and records match any type.
    fn moves_the_same(self, other: Self) -> bool {
        let (a, b) = (self.element(), other.element());
        let same_call = self.get(0..KIND.start) == other.get(0..KIND.start);
        same_call
            && !self.reduces()
            && (a.matches(b) || a.kind == Kind::Opaque || b.kind == Kind::Opaque)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (call, detail, element) = (self.get(CALL), self.get(DETAIL) as u32, self.element());
        f.write_str(NAMES.get(call as usize).unwrap_or(&"a collective"))?;
        if self.reduces() {
            match Op::from_number(detail) {
                Some(op) => write!(f, " ({op})")?,
                None => f.write_str(" (the caller's operation)")?,
            }
        }
        match (self.get(BYTES), Shape::from_number(detail)) {
            _ if call == Call::Barrier as u64 => {}
            (_, Some(shape)) if call == Call::BroadcastAny as u64 => {
                write!(f, " of a {shape} ({element})")?
            }
            (0, _) => write!(f, " of type {element}")?,
            (EXACT_BYTES.., _) => write!(f, " of 128 MiB or more of type {element}")?,
            (stored, _) if element.size == LARGEST_SIZE => write!(f, " of {} bytes", stored - 1)?,
            (stored, _) => {
                write!(f, " of {} x {element}", (stored - 1) / element.size.max(1) as u64)?
            }
        }
        match self.get(ROOT) {
            0 => Ok(()),
            stored => write!(f, " with root {}", stored - 1),
        }
    }
}
