//! Vectorised loops for the built-in reductions.
//!
//! Integers wrap. A floating minimum or maximum is NaN if either side is, and puts -0 below +0,
//! so that it does not depend on the order of the ranks.

use std::mem::MaybeUninit;

use super::{Source, Target};
use crate::element::{Element, Kind, Op};

type Loop = unsafe extern "C" fn(*const u8, *const u8, *mut u8, usize);

unsafe extern "C" {
    safe static GLUE_LONG_DOUBLE_SIZE: usize;
    fn GLUE_long_sum(left: *const u8, right: *const u8, out: *mut u8, bytes: usize);
    fn GLUE_long_product(left: *const u8, right: *const u8, out: *mut u8, bytes: usize);
    fn GLUE_long_min(left: *const u8, right: *const u8, out: *mut u8, bytes: usize);
    fn GLUE_long_max(left: *const u8, right: *const u8, out: *mut u8, bytes: usize);
    fn GLUE_long_complex_product(left: *const u8, right: *const u8, out: *mut u8, bytes: usize);
}

/// Works on whole blocks that it reads before it writes, so `out` may be one of the inputs and
/// the compiler needs no scalar path for that case.
#[inline(always)]
unsafe fn zip<T: Copy, const BLOCK: usize>(
    [left, right]: [*const u8; 2],
    out: *mut u8,
    bytes: usize,
    combine: impl Fn(T, T) -> T,
) {
    let (left, right, out) = (left.cast::<T>(), right.cast::<T>(), out.cast::<T>());
    let count = bytes / size_of::<T>();
    let whole = count - count % BLOCK;
    // SAFETY: all three are valid for `count` elements.
    unsafe {
        for at in (0..whole).step_by(BLOCK) {
            let mut block = [MaybeUninit::<T>::uninit(); BLOCK];
            for (i, slot) in block.iter_mut().enumerate() {
                let (a, b) = (left.add(at + i), right.add(at + i));
                slot.write(combine(a.read_unaligned(), b.read_unaligned()));
            }
            out.add(at).cast::<[MaybeUninit<T>; BLOCK]>().write_unaligned(block);
        }
        for at in whole..count {
            let (a, b) = (left.add(at).read_unaligned(), right.add(at).read_unaligned());
            out.add(at).write_unaligned(combine(a, b));
        }
    }
}

/// The loop for one type and expression, in the widest form that this processor runs.
macro_rules! vectorised {
    ($type:ty, $combine:expr) => {{
        const BLOCK: usize = 64 / size_of::<$type>();
        unsafe extern "C" fn plain(left: *const u8, right: *const u8, out: *mut u8, bytes: usize) {
            // SAFETY: as for `Kernel::apply`.
            unsafe { zip::<$type, BLOCK>([left, right], out, bytes, $combine) }
        }
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2")]
        unsafe extern "C" fn wide(left: *const u8, right: *const u8, out: *mut u8, bytes: usize) {
            // SAFETY: as for `Kernel::apply`.
            unsafe { zip::<$type, BLOCK>([left, right], out, bytes, $combine) }
        }
        #[cfg(target_arch = "x86_64")]
        let chosen: Loop = if is_x86_feature_detected!("avx2") { wide } else { plain };
        #[cfg(not(target_arch = "x86_64"))]
        let chosen: Loop = plain;
        chosen
    }};
}

macro_rules! integer {
    ($op:expr, $is_signed:expr, $signed:ty, $unsigned:ty) => {
        match $op {
            Op::Sum => vectorised!($unsigned, <$unsigned>::wrapping_add),
            Op::Product => vectorised!($unsigned, <$unsigned>::wrapping_mul),
            Op::Min if $is_signed => vectorised!($signed, Ord::min),
            Op::Max if $is_signed => vectorised!($signed, Ord::max),
            Op::Min => vectorised!($unsigned, Ord::min),
            Op::Max => vectorised!($unsigned, Ord::max),
            Op::And => vectorised!($unsigned, |a, b| ((a != 0) & (b != 0)).into()),
            Op::Or => vectorised!($unsigned, |a, b| (a | b != 0).into()),
            Op::Xor => vectorised!($unsigned, |a, b| ((a != 0) ^ (b != 0)).into()),
            Op::BitAnd => vectorised!(u8, |a, b| a & b),
            Op::BitOr => vectorised!(u8, |a, b| a | b),
            Op::BitXor => vectorised!(u8, |a, b| a ^ b),
        }
    };
}

/// Picking each way round differs only for zeros, whose signs `$merge` settles, and for NaN.
macro_rules! extreme {
    ($type:ty, $beats:tt, $merge:tt) => {
        vectorised!($type, |a, b| {
            let (one, other) = (if a $beats b { a } else { b }, if b $beats a { b } else { a });
            let picked = <$type>::from_bits(one.to_bits() $merge other.to_bits());
            if a.is_nan() | b.is_nan() { <$type>::NAN } else { picked }
        })
    };
}

macro_rules! floating {
    ($op:expr, $is_complex:expr, $type:ty) => {
        match ($op, $is_complex) {
            (Op::Sum, _) => vectorised!($type, |a, b| a + b),
            (Op::Product, false) => vectorised!($type, |a, b| a * b),
            (Op::Product, true) => {
                vectorised!([$type; 2], |[a, b], [c, d]| [a * c - b * d, a * d + b * c])
            }
            (Op::Min, false) => extreme!($type, <, |),
            (Op::Max, false) => extreme!($type, >, &),
            _ => return None,
        }
    };
}

#[derive(Clone, Copy)]
pub struct Kernel(Loop);

impl Kernel {
    /// `None` where the operation has no meaning for the type.
    #[inline]
    pub fn find(element: Element, op: Op) -> Option<Self> {
        let Element { kind, size } = element;
        let (signed, complex) = (kind == Kind::Signed, kind == Kind::Complex);
        Some(Self(match kind {
            Kind::Opaque => return None,
            Kind::Bool => return Self::find(Element::new(Kind::Unsigned, size), op.on_bools()),
            Kind::Signed | Kind::Unsigned => match size {
                1 => integer!(op, signed, i8, u8),
                2 => integer!(op, signed, i16, u16),
                4 => integer!(op, signed, i32, u32),
                8 => integer!(op, signed, i64, u64),
                16 => integer!(op, signed, i128, u128),
                _ => return None,
            },
            Kind::Float | Kind::Complex => match size >> usize::from(complex) {
                4 => floating!(op, complex, f32),
                8 => floating!(op, complex, f64),
                width if width == GLUE_LONG_DOUBLE_SIZE => match (op, complex) {
                    (Op::Sum, _) => GLUE_long_sum,
                    (Op::Product, false) => GLUE_long_product,
                    (Op::Product, true) => GLUE_long_complex_product,
                    (Op::Min, false) => GLUE_long_min,
                    (Op::Max, false) => GLUE_long_max,
                    _ => return None,
                },
                _ => return None,
            },
        }))
    }

    /// `out[i] = left[i] op right[i]`. `out` may be either input.
    #[inline]
    pub fn apply(self, left: Source, right: Source, out: Target) {
        assert!(left.len() == out.len() && right.len() == out.len());
        // SAFETY: all three are valid for that length, and `find` checked the processor.
        unsafe { self.0(left.as_ptr(), right.as_ptr(), out.as_ptr(), out.len()) }
    }
}

impl Op {
    /// What C++ gives when it converts the result back to `bool`.
    pub fn on_bools(self) -> Self {
        match self {
            Self::Sum | Self::Max | Self::Or | Self::BitOr => Self::Or,
            Self::Product | Self::Min | Self::And | Self::BitAnd => Self::And,
            Self::Xor | Self::BitXor => Self::Xor,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floating_extremes_do_not_depend_on_the_order() {
        let cases =
            [(0.0, -0.0, -0.0, 0.0), (1.0, f64::NAN, f64::NAN, f64::NAN), (2.0, -3.0, -3.0, 2.0)];
        for (a, b, least, most) in cases {
            for (op, wanted) in [(Op::Min, least), (Op::Max, most)] {
                for (left, right) in [([a; 11], [b; 11]), ([b; 11], [a; 11])] {
                    let mut out = [7.0f64; 11];
                    let kernel = Kernel::find(Element::F64, op).unwrap();
                    kernel.apply(Source::of(&left), Source::of(&right), Target::of(&mut out));
                    assert_eq!(out.map(f64::to_bits), [f64::to_bits(wanted); 11]);
                }
            }
        }
    }
}
