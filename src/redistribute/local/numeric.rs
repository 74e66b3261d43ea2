//! The order of integers and floating-point numbers.

use std::marker::PhantomData;

use super::Order;
use super::merge::Pair;
use super::radix::{self, Key};
use crate::element::{Element, Kind};
use crate::memory::records::{Record, Records, Slots};

/// The built-in order of `element`, if it has one.
pub fn numeric_order(element: Element) -> Option<Box<dyn Order>> {
    fn of<K: Key>() -> Option<Box<dyn Order>> {
        Some(Box::new(Numeric::<K>(PhantomData)))
    }
    match (element.kind, element.size) {
        (Kind::Unsigned | Kind::Bool, 1) => of::<u8>(),
        (Kind::Unsigned, 2) => of::<u16>(),
        (Kind::Unsigned, 4) => of::<u32>(),
        (Kind::Unsigned, 8) => of::<u64>(),
        (Kind::Signed, 1) => of::<i8>(),
        (Kind::Signed, 2) => of::<i16>(),
        (Kind::Signed, 4) => of::<i32>(),
        (Kind::Signed, 8) => of::<i64>(),
        (Kind::Float, 4) => of::<f32>(),
        (Kind::Float, 8) => of::<f64>(),
        _ => None,
    }
}

macro_rules! integer_keys {
    ($($integer:ty),*) => {$(
        impl Key for $integer {
            #[inline]
            fn ordinal(self) -> u64 {
                (i128::from(self) - i128::from(Self::MIN)) as u64
            }
        }
    )*};
}
integer_keys!(u8, u16, u32, u64, i8, i16, i32, i64);

macro_rules! float_keys {
    ($($float:ty: $bits:ty),*) => {$(
        impl Key for $float {
            /// Counts up from minus infinity, so negative NaNs wrap round to follow the others.
            #[inline]
            fn ordinal(self) -> u64 {
                let ascending = |bits: $bits| {
                    let negative = (bits.cast_signed() >> (<$bits>::BITS - 1)).cast_unsigned();
                    bits ^ (negative | !(<$bits>::MAX >> 1))
                };
                let lowest = ascending(Self::NEG_INFINITY.to_bits());
                ascending(self.to_bits()).wrapping_sub(lowest).into()
            }

            fn lowest_equal(self) -> Self {
                if self == 0.0 { -0.0 } else { self }
            }
        }
    )*};
}
float_keys!(f32: u32, f64: u64);

/// A key's ordinal and its position.
type Tagged = [u64; 2];

impl Key for Tagged {
    #[inline]
    fn ordinal(self) -> u64 {
        self[0]
    }
}

struct Numeric<K>(PhantomData<fn() -> K>);

impl<K: Key> Order for Numeric<K> {
    #[inline]
    fn less(&self, left: Record, right: Record) -> bool {
        left.head::<K>().ordinal() < right.head::<K>().ordinal()
    }

    fn below(&self, record: Record, splitter: Record) -> bool {
        record.head::<K>().ordinal() < splitter.head::<K>().lowest_equal().ordinal()
    }

    fn alignment(&self) -> usize {
        1
    }

    fn is_sorted(&self, records: Records) -> bool {
        records.values().map(K::ordinal).is_sorted()
    }

    fn sort(&self, input: Records, out: Slots, spare: Slots) {
        radix::sort::<K>(input, out, spare);
    }

    fn merge(&self, first: Records, second: Records, out: Slots) {
        let less = |left: Record, right: Record| self.less(left, right);
        let (first, second) = (first.typed::<K>(), second.typed::<K>());
        if out.size() == size_of::<K>() {
            Pair { first, second, out: out.typed::<K>() }.merge(less);
        } else {
            Pair { first, second, out: out.typed::<i64>() }.merge(less);
        }
    }

    fn tagged_size(&self) -> usize {
        size_of::<Tagged>()
    }

    fn tag(&self, keys: Records, first: usize, out: Slots) {
        for (index, key) in keys.values::<K>().enumerate() {
            out.set::<Tagged>(index, [key.ordinal(), (first + index) as u64]);
        }
    }

    fn tag_splitter(&self, splitter: Records, out: Slots) {
        self.tag(Records::of(&[splitter.get::<K>(0).lowest_equal()]), 0, out);
    }

    fn of_tagged(&self) -> &dyn Order {
        &Numeric::<Tagged>(PhantomData)
    }
}
