//! A sequence cut into consecutive parts.

use std::ops::Range;

/// Something for each rank or thread. Among few, allocating would show in a small call's time.
pub type Few<T> = smallvec::SmallVec<[T; 6]>;

/// Where each part starts, followed by where the last one ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shares(Few<usize>);

impl Shares {
    /// A total too large to count becomes `usize::MAX`.
    pub fn of_counts(counts: impl IntoIterator<Item = usize>) -> Self {
        let ends = counts.into_iter().scan(0, |end: &mut usize, count| {
            *end = end.saturating_add(count);
            Some(*end)
        });
        Self([0].into_iter().chain(ends).collect())
    }

    /// Cuts `total` items at the starts of all parts but the first. A cut that lies past a later
    /// one moves back to it, so that every item is in exactly one part.
    pub fn of_cuts(cuts: impl IntoIterator<Item = usize>, total: usize) -> Self {
        let mut starts: Few<usize> = [0].into_iter().chain(cuts).chain([total]).collect();
        for part in (1..starts.len() - 1).rev() {
            starts[part] = starts[part].min(starts[part + 1]);
        }
        Self(starts)
    }

    /// Part `r` starts at `total * r / parts`.
    pub fn even(total: usize, parts: usize) -> Self {
        let (whole, rest) = (total / parts, total % parts);
        Self((0..=parts).map(|part| whole * part + rest * part / parts).collect())
    }

    pub fn parts(&self) -> usize {
        self.0.len() - 1
    }

    pub fn total(&self) -> usize {
        self.0[self.parts()]
    }

    #[inline]
    pub fn start(&self, part: usize) -> usize {
        self.0[part]
    }

    pub fn range(&self, part: usize) -> Range<usize> {
        self.0[part]..self.0[part + 1]
    }

    pub fn count(&self, part: usize) -> usize {
        self.range(part).len()
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.parts()).map(|part| self.range(part))
    }

    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.ranges().map(|range| range.len())
    }

    /// The starts of all parts but the first.
    #[inline]
    pub fn cuts(&self) -> &[usize] {
        &self.0[1..self.parts()]
    }

    /// A function from a position to the part that holds it.
    #[inline]
    pub fn owner_finder(&self) -> impl Fn(usize) -> usize {
        let cuts = self.cuts();
        move |position| cuts.partition_point(|&cut| cut <= position)
    }

    /// How these parts divide the items in `window`.
    pub fn within(&self, window: Range<usize>) -> Self {
        let clamped = |&start: &usize| start.clamp(window.start, window.end) - window.start;
        Self(self.0.iter().map(clamped).collect())
    }

    /// The same parts, but nothing in `part`.
    pub fn without(&self, part: usize) -> Self {
        let counts = self.counts().enumerate();
        Self::of_counts(counts.map(|(index, count)| if index == part { 0 } else { count }))
    }
}
