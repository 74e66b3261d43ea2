//! Repeatable pseudo-random numbers that leave the caller's `rand` alone.

pub struct Dice(u64);

impl Dice {
    pub fn new(seed: usize) -> Self {
        Self(seed as u64)
    }

    /// A number in `0..limit`, by the wyrand generator.
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0xA076_1D64_78BD_642F);
        let product = u128::from(self.0) * u128::from(self.0 ^ 0xE703_7ED1_A0B4_28DB);
        let word = (product >> 64) as u64 ^ product as u64;
        ((u128::from(word) * limit as u128) >> 64) as usize
    }
}
