//! How a framed message describes itself.

use std::fmt;

use super::Envelope;
use crate::element::{Element, Kind};

/// Numbered as in the C ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Sequence,
    Matrix,
    /// The lengths of a list's sequences. Their elements come along, or in frames of their own.
    List,
}

impl Shape {
    #[inline]
    pub fn from_number(number: u32) -> Option<Self> {
        [Self::Scalar, Self::Sequence, Self::Matrix, Self::List].get(number as usize).copied()
    }

    /// The size of what a row of a frame holds.
    #[inline]
    fn cell(self, element: Element) -> usize {
        if self == Self::List { size_of::<u64>() } else { element.size }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["scalar", "sequence", "matrix", "list"][*self as usize])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub shape: Shape,
    pub element: Element,
    pub rows: usize,
    /// 1 unless it is a matrix.
    pub cols: usize,
    /// An integer scalar that is zero, which some hosts send for an empty sequence.
    pub is_zero: bool,
    /// The bytes that follow the lengths of a list.
    pub carried: u16,
}

/// A label has flags, the element's size, and from this bit on what `bytes` does not tell: the
/// dimensions of a small matrix, or what a list carries.
const DETAIL: u32 = 40;
const DIMENSION_BITS: u32 = 12;

impl Frame {
    /// In a label: `is_zero`.
    pub const ZERO_BIT: u64 = 1 << 5;
    #[inline]
    pub fn new(shape: Shape, element: Element, rows: usize, cols: usize) -> Self {
        Self { shape, element, rows, cols, is_zero: false, carried: 0 }
    }

    #[inline]
    pub fn sequence(element: Element, len: usize) -> Self {
        Self::new(Shape::Sequence, element, len, 1)
    }

    #[inline]
    pub fn column_bytes(&self) -> usize {
        self.rows.wrapping_mul(self.shape.cell(self.element)) + usize::from(self.carried)
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.column_bytes() * self.cols
    }

    #[inline(always)]
    pub fn envelope(&self, number: u32) -> Envelope {
        let flags = self.shape as u64
            | (self.element.kind as u64) << 2
            | (u64::from(self.is_zero) * Self::ZERO_BIT);
        let (rows, cols) = (self.rows as u64, self.cols as u64);
        let (detail, dims) = match self.shape {
            Shape::Matrix if (rows | cols) >> DIMENSION_BITS != 0 => (0, [rows, cols]),
            Shape::Matrix => (rows << DIMENSION_BITS | cols, [0; 2]),
            _ => (self.carried.into(), [0; 2]),
        };
        let label = flags | (self.element.size as u64) << 8 | detail << DETAIL;
        Envelope { number, label, bytes: self.bytes(), dims }
    }

    /// `None` if no frame has this envelope.
    #[inline(always)]
    pub fn of(envelope: &Envelope) -> Option<Self> {
        let Envelope { label, bytes, dims, .. } = *envelope;
        let shape = Shape::from_number(label as u32 & 3)?;
        let size = Some((label >> 8) as u32).filter(|&size| size > 0)? as usize;
        let element = Element::new(Kind::from_number(label as u32 >> 2 & 7)?, size);
        let (cell, detail) = (shape.cell(element), (label >> DETAIL) as usize);
        let (rows, cols, carried) = match shape {
            Shape::Scalar => (1, 1, 0),
            Shape::Sequence => (element.count_in(bytes), 1, 0),
            Shape::Matrix if dims == [0; 2] => {
                (detail >> DIMENSION_BITS, detail % (1 << DIMENSION_BITS), 0)
            }
            Shape::Matrix => (
                isize::try_from(dims[0]).ok()? as usize,
                isize::try_from(dims[1]).ok()? as usize,
                0,
            ),
            Shape::List => (bytes.checked_sub(detail)? / cell, 1, u16::try_from(detail).ok()?),
        };
        let consistent = rows.checked_mul(cols)?.checked_mul(cell)? == bytes - usize::from(carried)
            && bytes <= isize::MAX as usize;
        let is_zero = label & Self::ZERO_BIT != 0;
        consistent.then_some(Self { shape, element, rows, cols, is_zero, carried })
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { element, rows, cols, .. } = self;
        match self.shape {
            Shape::Scalar => write!(f, "a scalar ({element})"),
            Shape::Sequence => write!(f, "a sequence of {rows} ({element})"),
            Shape::Matrix => write!(f, "a matrix of {rows} x {cols} ({element})"),
            Shape::List => write!(f, "a list of {rows} sequences ({element})"),
        }
    }
}
