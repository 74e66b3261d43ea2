//! Gathers from, and scatters to, chosen items of an array.

use std::ops::Range;
use std::ptr;

use super::{Bytes, Source, Target};
use crate::element::{Element, Kind};

/// Below this mean length, a loop over single items beats a copy for each run.
const SHORTEST_USEFUL_RUN: usize = 8;

/// Positions of items in an array, in an order of their own. They may repeat.
pub struct Selection {
    positions: Positions,
    count: usize,
    /// Above every position. One comparison with it checks a whole loop.
    end: usize,
}

enum Positions {
    Runs(Vec<Range<usize>>),
    Singles(Vec<u32>),
}

impl Selection {
    pub fn new(pieces: impl IntoIterator<Item = Range<usize>>) -> Self {
        let mut runs = Vec::<Range<usize>>::new();
        for piece in pieces.into_iter().filter(|piece| !piece.is_empty()) {
            match runs.last_mut() {
                Some(last) if last.end == piece.start => last.end = piece.end,
                _ => runs.push(piece),
            }
        }
        let count = runs.iter().map(Range::len).try_fold(0, usize::checked_add);
        let count = count.expect("the selected items fit in memory");
        let end = runs.iter().map(|run| run.end).max().unwrap_or(0);
        let is_scattered = runs.len() > 1 && count / runs.len() < SHORTEST_USEFUL_RUN;
        let positions = match is_scattered && u32::try_from(end).is_ok() {
            true => Positions::Singles(runs.into_iter().flatten().map(|at| at as u32).collect()),
            false => Positions::Runs(runs),
        };
        Self { positions, count, end }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// The selected items of `array`, which have `width` bytes each, if they are consecutive.
    #[inline]
    pub fn as_one_run<'a, const WRITABLE: bool>(
        &self,
        array: Bytes<'a, WRITABLE>,
        width: usize,
    ) -> Option<Bytes<'a, WRITABLE>> {
        match &self.positions {
            Positions::Runs(runs) if runs.len() == 1 => {
                Some(array.slice(runs[0].start * width..runs[0].end * width))
            }
            _ => None,
        }
    }

    /// Calls `visit(items of array, items of packed)` for each run of items, in order.
    pub fn try_for_each_run<E>(
        &self,
        array: Target,
        mut packed: Source,
        width: usize,
        mut visit: impl FnMut(Target, Source) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut visit_run = |run: Range<usize>| {
            let items = array.slice(run.start * width..run.end * width);
            visit(items, packed.split_off(items.len()))
        };
        match &self.positions {
            Positions::Runs(runs) => runs.iter().cloned().try_for_each(visit_run),
            Positions::Singles(singles) => {
                singles.iter().try_for_each(|&at| visit_run(at as usize..at as usize + 1))
            }
        }
    }

    /// Copies the selected items of `array` into `packed`.
    pub fn gather(&self, array: Source, packed: Target, width: usize) {
        self.walk(array, packed.as_source(), width, |in_array, in_packed, len| {
            // SAFETY: `walk` passes `len` bytes within each, and `packed` is writable.
            unsafe { ptr::copy(in_array, in_packed, len) }
        });
    }

    /// Copies `packed` to the selected items of `array`.
    #[inline]
    pub fn scatter(&self, packed: Source, array: Target, width: usize) {
        match self.as_one_run(array, width) {
            Some(run) => run.copy_from(packed),
            None => self.scatter_apart(packed, array, width),
        }
    }

    #[inline(never)]
    fn scatter_apart(&self, packed: Source, array: Target, width: usize) {
        self.walk(array.as_source(), packed, width, |in_array, in_packed, len| {
            // SAFETY: `walk` passes `len` bytes within each, and `array` is writable.
            unsafe { ptr::copy(in_packed, in_array, len) }
        });
    }

    /// Adds `packed` to the selected items of `array`. Does nothing and returns false unless the
    /// elements are made of 4-byte or 8-byte numbers.
    pub fn try_add(&self, packed: Source, array: Target, width: usize, element: Element) -> bool {
        match (element.kind, element.size) {
            (Kind::Float, 4) | (Kind::Complex, 8) => {
                self.combine(packed, array, width, |a: f32, b| a + b);
            }
            (Kind::Float, 8) | (Kind::Complex, 16) => {
                self.combine(packed, array, width, |a: f64, b| a + b);
            }
            (Kind::Signed | Kind::Unsigned, 4) => {
                self.combine(packed, array, width, u32::wrapping_add)
            }
            (Kind::Signed | Kind::Unsigned, 8) => {
                self.combine(packed, array, width, u64::wrapping_add)
            }
            _ => return false,
        }
        true
    }

    fn combine<T: bytemuck::Pod>(
        &self,
        packed: Source,
        array: Target,
        width: usize,
        op: impl Fn(T, T) -> T,
    ) {
        self.walk(array.as_source(), packed, width, |in_array, in_packed, len| {
            for i in 0..len / size_of::<T>() {
                // SAFETY: as for `scatter`, and any bits are a valid `T`.
                unsafe {
                    let (left, right) = (in_array.cast::<T>().add(i), in_packed.cast::<T>().add(i));
                    left.write_unaligned(op(left.read_unaligned(), right.read_unaligned()));
                }
            }
        });
    }

    /// Calls `visit(in array, in packed, length)` for each run of bytes, which lies within both.
    #[inline(always)]
    fn walk(
        &self,
        array: Source,
        packed: Source,
        width: usize,
        visit: impl Fn(*mut u8, *mut u8, usize),
    ) {
        assert!(self.end.checked_mul(width).is_some_and(|end| end <= array.len()));
        assert_eq!(self.count.checked_mul(width), Some(packed.len()));
        let (array, mut packed) = (array.as_ptr(), packed.as_ptr());
        match &self.positions {
            Positions::Runs(runs) => {
                for run in runs {
                    visit(array.wrapping_add(run.start * width), packed, run.len() * width);
                    packed = packed.wrapping_add(run.len() * width);
                }
            }
            // A constant width turns each visit into a few instructions.
            Positions::Singles(singles) => match width {
                1 => walk_singles(singles, array, packed, 1, visit),
                2 => walk_singles(singles, array, packed, 2, visit),
                4 => walk_singles(singles, array, packed, 4, visit),
                8 => walk_singles(singles, array, packed, 8, visit),
                12 => walk_singles(singles, array, packed, 12, visit),
                16 => walk_singles(singles, array, packed, 16, visit),
                24 => walk_singles(singles, array, packed, 24, visit),
                32 => walk_singles(singles, array, packed, 32, visit),
                40 => walk_singles(singles, array, packed, 40, visit),
                48 => walk_singles(singles, array, packed, 48, visit),
                64 => walk_singles(singles, array, packed, 64, visit),
                _ => walk_singles(singles, array, packed, width, visit),
            },
        }
    }
}

#[inline(always)]
fn walk_singles(
    singles: &[u32],
    array: *mut u8,
    packed: *mut u8,
    width: usize,
    visit: impl Fn(*mut u8, *mut u8, usize),
) {
    for (i, &at) in singles.iter().enumerate() {
        visit(array.wrapping_add(at as usize * width), packed.wrapping_add(i * width), width);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_moves_exactly_the_selected_items() {
        for runs in [[7..8, 0..2, 7..8], [20..40, 0..9, 9..12]] {
            let selection = Selection::new(runs.clone());
            for width in 1..70 {
                let array = Vec::from_iter((0..40 * width).map(|at| (at % 251 + 1) as u8));
                let bytes = runs.iter().flat_map(|run| run.start * width..run.end * width);
                let mut packed = vec![0; selection.count() * width];
                selection.gather(Source::of(&array), Target::of(&mut packed), width);
                assert_eq!(packed, Vec::from_iter(bytes.clone().map(|at| array[at])));

                let (mut scattered, mut wanted) = (vec![0; array.len()], vec![0; array.len()]);
                bytes.for_each(|at| wanted[at] = array[at]);
                selection.scatter(Source::of(&packed), Target::of(&mut scattered), width);
                assert_eq!(scattered, wanted);
            }
        }
    }

    #[test]
    fn a_repeated_position_is_added_each_time() {
        let (selection, mut sums) = (Selection::new([1..2, 0..2]), [10_i64, 20]);
        let added = Source::of(&[1_i64, 2, -4]);
        assert!(selection.try_add(added, Target::of(&mut sums), 8, Element::I64));
        assert_eq!(sums, [12, 17]);
    }

    #[test]
    #[should_panic(expected = "array.len()")]
    fn a_short_array_is_never_read() {
        Selection::new([3..4, 0..1]).gather(Source::of(&[0_u8; 3]), Target::of(&mut [0_u8; 2]), 1);
    }
}
