//! The element types and reduction operations that Ferry knows.

use std::fmt;

use crate::error::Result;

/// Numbered as in the C ABI and on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Opaque,
    Signed,
    Unsigned,
    Float,
    Complex,
    Bool,
}

impl Kind {
    #[inline]
    pub fn from_number(number: u32) -> Option<Self> {
        use Kind::*;
        Some(match number {
            0 => Opaque,
            1 => Signed,
            2 => Unsigned,
            3 => Float,
            4 => Complex,
            5 => Bool,
            _ => return None,
        })
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Signed | Self::Unsigned)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub kind: Kind,
    /// In bytes, at least 1.
    pub size: usize,
}

impl Element {
    pub const BYTE: Self = Self::opaque(1);
    pub const I64: Self = Self::new(Kind::Signed, 8);
    pub const U64: Self = Self::new(Kind::Unsigned, 8);
    pub const F64: Self = Self::new(Kind::Float, 8);

    pub const fn new(kind: Kind, size: usize) -> Self {
        Self { kind, size }
    }

    pub const fn opaque(size: usize) -> Self {
        Self::new(Kind::Opaque, size)
    }

    /// The same class and width. Signedness may differ.
    #[inline]
    pub fn matches(self, other: Self) -> bool {
        self.size == other.size
            && (self.kind == other.kind || self.kind.is_integer() && other.kind.is_integer())
    }

    /// The number of whole elements in `bytes`. A division would show in a small call's time.
    #[inline(always)]
    pub fn count_in(self, bytes: usize) -> usize {
        if self.size.is_power_of_two() {
            bytes >> self.size.trailing_zeros()
        } else {
            bytes / self.size
        }
    }

    /// The size of `count` elements.
    #[inline(always)]
    pub fn bytes(self, count: usize) -> Result<usize> {
        match count.checked_mul(self.size) {
            Some(bytes) if bytes <= isize::MAX as usize => Ok(bytes),
            _ => bail!(Argument, "the size of {count} x {self} overflows"),
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let class = match self.kind {
            Kind::Opaque => "record",
            Kind::Signed => "integer",
            Kind::Unsigned => "unsigned integer",
            Kind::Float => "float",
            Kind::Complex => "complex",
            Kind::Bool => "bool",
        };
        write!(f, "{}-byte {class}", self.size)
    }
}

/// Numbered as in the C ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Sum,
    Product,
    Min,
    Max,
    And,
    Or,
    Xor,
    BitAnd,
    BitOr,
    BitXor,
}

impl Op {
    pub const ALL: [Self; 10] = {
        use Op::*;
        [Sum, Product, Min, Max, And, Or, Xor, BitAnd, BitOr, BitXor]
    };

    #[inline]
    pub fn from_number(number: u32) -> Option<Self> {
        Self::ALL.get(number as usize).copied()
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Sum => "sum",
            Self::Product => "product",
            Self::Min => "minimum",
            Self::Max => "maximum",
            Self::And => "logical and",
            Self::Or => "logical or",
            Self::Xor => "logical xor",
            Self::BitAnd => "bitwise and",
            Self::BitOr => "bitwise or",
            Self::BitXor => "bitwise xor",
        })
    }
}
