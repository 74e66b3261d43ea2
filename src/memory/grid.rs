//! Equal runs of bytes with gaps between them: the columns of a matrix.

use std::ops::Range;

use super::{Bytes, SmallScratch, Source, Target};

/// Where the bytes of a message lie. It can describe another process's memory too.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub run: usize,
    pub stride: usize,
}

impl Layout {
    #[inline]
    pub fn has_gaps(self) -> bool {
        self.stride != self.run
    }

    /// The offsets in memory of the message's bytes `part`.
    #[inline]
    pub fn runs(self, part: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let (mut left, mut at, mut room) = (part.len(), part.start, usize::MAX);
        if self.has_gaps() {
            at = part.start / self.run * self.stride + part.start % self.run;
            room = self.run - part.start % self.run;
        }
        std::iter::from_fn(move || {
            let run = at..at + left.min(room);
            left -= run.len();
            at = run.end + (self.stride - self.run);
            room = self.run;
            (!run.is_empty()).then_some(run)
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Grid<'a, const WRITABLE: bool> {
    span: Bytes<'a, WRITABLE>,
    layout: Layout,
    len: usize,
}

pub type SourceGrid<'a> = Grid<'a, false>;
pub type TargetGrid<'a> = Grid<'a, true>;

impl<'a, const WRITABLE: bool> From<Bytes<'a, WRITABLE>> for Grid<'a, WRITABLE> {
    #[inline]
    fn from(span: Bytes<'a, WRITABLE>) -> Self {
        let len = span.len();
        Self { span, layout: Layout { run: len, stride: len }, len }
    }
}

impl<'a, const WRITABLE: bool> Grid<'a, WRITABLE> {
    /// `count` runs, the first at the start of `span`.
    pub fn new(span: Bytes<'a, WRITABLE>, layout: Layout, count: usize) -> Self {
        let len = layout.run * count;
        if count <= 1 || len == 0 || !layout.has_gaps() {
            return span.slice(0..len).into();
        }
        assert!(layout.stride > layout.run);
        Self { span: span.slice(0..(count - 1) * layout.stride + layout.run), layout, len }
    }

    /// The number of bytes, without the gaps.
    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// From the first byte to the last, with the gaps.
    #[inline]
    pub fn span(self) -> Bytes<'a, WRITABLE> {
        self.span
    }

    #[inline]
    pub fn layout(self) -> Layout {
        self.layout
    }

    #[inline]
    pub fn as_source(self) -> SourceGrid<'a> {
        SourceGrid { span: self.span.as_source(), layout: self.layout, len: self.len }
    }

    /// Pieces of at most `limit` bytes: whole columns of `column` bytes, or parts of one. Both
    /// sides of a message cut it alike, whatever gaps each has.
    pub fn pieces(self, column: usize, limit: usize) -> impl Iterator<Item = Self> {
        let mut at = 0;
        std::iter::from_fn(move || {
            let left = Some(self.len - at).filter(|&left| left > 0)?;
            let len = match limit / column {
                0 => limit.min(column - at % column),
                columns => left.min(columns * column),
            };
            let start = self.layout.runs(at..at + len).next()?.start;
            let span = self.span.slice(start..self.span.len());
            at += len;
            Some(match self.layout.has_gaps() && len > column {
                true => Self::new(span, self.layout, len / column),
                false => span.slice(0..len).into(),
            })
        })
    }

    /// Fills `packed` with the bytes from `offset` on.
    #[inline(always)]
    pub fn read_at(self, offset: usize, packed: Target) {
        match self.layout.has_gaps() {
            false => packed.copy_from(self.span.as_source().slice(offset..offset + packed.len())),
            true => gather(self.span.as_source(), self.layout, offset, packed),
        }
    }
}

impl TargetGrid<'_> {
    /// Stores `packed` as the bytes from `offset` on.
    #[inline(always)]
    pub fn write_at(self, offset: usize, packed: Source) {
        match self.layout.has_gaps() {
            false => self.span.slice(offset..offset + packed.len()).copy_from(packed),
            true => scatter(self.span, self.layout, offset, packed),
        }
    }
}

/// Packed bytes mostly lie in another core's cache, from and to which one long copy is about twice
/// as fast as many short ones. So short runs pass through a buffer of this size.
const BOUNCE: usize = 8 << 10;
const SHORTEST_LONG_COPY: usize = 2200;

fn bounces(layout: Layout, len: usize) -> bool {
    layout.run < SHORTEST_LONG_COPY && len >= SHORTEST_LONG_COPY
}

#[inline(never)]
fn gather(span: Source, layout: Layout, offset: usize, packed: Target) {
    let pack = |offset: usize, mut packed: Target| {
        for run in layout.runs(offset..offset + packed.len()) {
            packed.split_off(run.len()).copy_from(span.slice(run));
        }
    };
    if !bounces(layout, packed.len()) {
        return pack(offset, packed);
    }
    in_pieces(packed.len(), |piece, near| {
        pack(offset + piece.start, near);
        packed.slice(piece).copy_from(near.as_source());
    });
}

#[inline(never)]
fn scatter(span: Target, layout: Layout, offset: usize, packed: Source) {
    let unpack = |offset: usize, mut packed: Source| {
        for run in layout.runs(offset..offset + packed.len()) {
            span.slice(run.clone()).copy_from(packed.split_off(run.len()));
        }
    };
    if !bounces(layout, packed.len()) {
        return unpack(offset, packed);
    }
    in_pieces(packed.len(), |piece, near| {
        near.copy_from(packed.slice(piece.clone()));
        unpack(offset + piece.start, near.as_source());
    });
}

/// Calls `copy` for each piece of `len` bytes, with a buffer of its size.
#[inline(always)]
fn in_pieces(len: usize, copy: impl Fn(Range<usize>, Target)) {
    let mut buffer = SmallScratch::<BOUNCE>::default();
    for start in (0..len).step_by(BOUNCE) {
        let piece = start..len.min(start + BOUNCE);
        copy(piece.clone(), buffer.resize(piece.len()).expect("it needs no allocation"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_the_columns_and_skip_the_gaps() {
        let memory: Vec<u8> = (0..40).collect();
        let grid = Grid::new(Source::of(&memory), Layout { run: 5, stride: 8 }, 5);
        let wanted: Vec<u8> = (0..40).filter(|at| at % 8 < 5).collect();
        for limit in 1..30 {
            let mut packed = Vec::new();
            for piece in grid.pieces(5, limit) {
                assert!(piece.len() <= limit);
                let mut bytes = vec![0u8; piece.len()];
                piece.read_at(0, Target::of(&mut bytes));
                packed.extend(bytes);
            }
            assert_eq!(packed, wanted, "limit {limit}");
        }
    }
}
