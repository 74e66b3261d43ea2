//! Radix sort that looks only at the bits in which the keys differ.
//!
//! A large array is split by the top such bits until the pieces fit the cache. A piece is
//! sorted by enough further bits to tell nearly all of its keys apart, in two passes; the few
//! groups that are still out of order are sorted the same way.

use std::ops::AddAssign;

use bytemuck::Pod;

use crate::memory::records::{Records, Slots};

pub trait Key: Pod {
    /// A number that orders as the key does.
    fn ordinal(self) -> u64;

    /// The first key in the order that compares equal to this one.
    fn lowest_equal(self) -> Self {
        self
    }
}

const MOST_FOR_INSERTION: usize = 24;
const MOST_IN_CACHE: usize = 1 << 15;
/// A split aims at pieces of 2^12 keys, and writes at most 2^10 streams.
const PIECE_BITS: u32 = 12;
const MOST_SPLIT_BITS: u32 = 10;
/// With 2^5 times as many prefixes as keys, one key in 64 is left out of order.
const SPARE_BITS: u32 = 5;
const MOST_PILES: usize = 1 << (MOST_IN_CACHE.ilog2() + SPARE_BITS).div_ceil(2);

/// Sorts `input` into `out`. All three have one length, and `input` may be either of the others.
pub fn sort<K: Key>(input: Records, out: Slots, spare: Slots) {
    if input.len() <= MOST_FOR_INSERTION {
        return insertion_sort::<K>(input, out);
    }
    let first = input.get::<K>(0).ordinal();
    let differing = input.values().fold(0, |bits, key: K| bits | (key.ordinal() ^ first));
    let Some(top_bit) = differing.checked_ilog2() else {
        return out.copy_from(input);
    };
    let span = Span { bits: top_bit + 1 };
    if input.len() <= MOST_IN_CACHE && span.bits > MOST_SPLIT_BITS {
        return sort_in_cache::<K>(span, input, out, spare);
    }
    let bits = match span.bits {
        ..=MOST_SPLIT_BITS => span.bits,
        _ => (input.len().ilog2() + 1 - PIECE_BITS).min(MOST_SPLIT_BITS),
    };
    let digit = span.prefix::<K>(bits);
    let mut counts = vec![0_usize; 1 << bits];
    input.values().for_each(|key| counts[digit(key)] += 1);
    split::<K>(span, &mut counts, input, out, spare);
}

/// All ordinals agree above their lowest `bits` bits.
#[derive(Clone, Copy)]
struct Span {
    bits: u32,
}

impl Span {
    /// The top `bits` bits of the span.
    fn prefix<K: Key>(self, bits: u32) -> impl Fn(K) -> usize + Copy {
        let (shift, mask) = (self.bits - bits, (1 << bits) - 1);
        move |key| (key.ordinal() >> shift) as usize & mask
    }
}

/// Sorts piece by piece, given how many keys have each prefix.
fn split<K: Key>(span: Span, counts: &mut [usize], input: Records, out: Slots, spare: Slots) {
    let bits = counts.len().ilog2();
    let in_place = input.as_ptr() == out.as_ptr();
    let pieces = if in_place { spare } else { out };
    deal(input, pieces, counts, span.prefix::<K>(bits));
    if bits == span.bits {
        return out.copy_from(*pieces);
    }
    let mut start = 0;
    for &mut end in counts {
        // Pieces that lie in `out` share the start of `spare`, which then stays in the cache.
        let room = spare.slice(if in_place { start..end } else { 0..end - start });
        sort::<K>(*pieces.slice(start..end), out.slice(start..end), room);
        start = end;
    }
}

fn sort_in_cache<K: Key>(span: Span, input: Records, out: Slots, spare: Slots) {
    if input.as_ptr() == spare.as_ptr() {
        out.copy_from(input);
        return sort_in_cache::<K>(span, *out, out, spare);
    }
    let bits = (input.len().ilog2() + SPARE_BITS).min(span.bits);
    let (prefix, low_bits) = (span.prefix::<K>(bits), bits / 2);
    let low = move |key| prefix(key) & ((1 << low_bits) - 1);
    let high = move |key| prefix(key) >> low_bits;

    // Small counters keep more of the keys in the cache, and masking spares the bounds checks.
    let (mut lows, mut highs) = ([0_u16; MOST_PILES], [0_u16; MOST_PILES]);
    for key in input.values() {
        lows[low(key) % MOST_PILES] += 1;
        highs[high(key) % MOST_PILES] += 1;
    }
    let (lows, highs) = (&mut lows[..1 << low_bits], &mut highs[..1 << (bits - low_bits)]);
    if bits < span.bits
        && usize::from(highs.iter().fold(0, |most, &count| count.max(most))) > lows.len()
    {
        // The keys cluster, as floats do by exponent, and the low digit cannot tell them apart.
        let mut counts = Vec::from_iter(highs.iter().map(|&count| usize::from(count)));
        return split::<K>(span, &mut counts, input, out, spare);
    }
    deal(input, spare, lows, low);
    deal(*spare, out, highs, high);
    if bits < span.bits {
        sort_groups(prefix, out, spare);
    }
}

/// Moves keys to the pile of their digit, in order. Turns the piles' counts into their ends.
fn deal<K: Key, Count: Copy + From<u8> + Into<usize> + AddAssign>(
    from: Records,
    to: Slots,
    piles: &mut [Count],
    digit: impl Fn(K) -> usize,
) {
    let (from, to) = (from.typed::<K>(), to.typed::<K>());
    let mut start = Count::from(0);
    for pile in piles.iter_mut() {
        let count = std::mem::replace(pile, start);
        start += count;
    }
    for key in from.values() {
        let next = &mut piles[digit(key)];
        to.set((*next).into(), key);
        *next += Count::from(1);
    }
}

/// Finishes keys that are in order of their prefixes.
fn sort_groups<K: Key>(prefix: impl Fn(K) -> usize, keys: Slots, spare: Slots) {
    let mut next = 1;
    while next < keys.len() {
        let key: K = keys.get(next);
        if keys.get::<K>(next - 1).ordinal() <= key.ordinal() {
            next += 1;
            continue;
        }
        let outside = |&index: &usize| prefix(keys.get(index)) != prefix(key);
        let start = (0..next - 1).rfind(outside).map_or(0, |before| before + 1);
        next = (next + 1..keys.len()).find(outside).unwrap_or(keys.len());
        let group = keys.slice(start..next);
        sort::<K>(*group, group, spare.slice(0..group.len()));
    }
}

fn insertion_sort<K: Key>(input: Records, out: Slots) {
    for (mut place, key) in input.values::<K>().enumerate() {
        while place > 0 && key.ordinal() < out.get::<K>(place - 1).ordinal() {
            out.set(place, out.get::<K>(place - 1));
            place -= 1;
        }
        out.set(place, key);
    }
}
