//! An upper bound on two chunks' overlap, from one cache line of each.
//!
//! In text made of stock phrases even the rarest n-grams are common, so a chunk has thousands of
//! candidates. This refuses nearly all of them without reading their n-grams.

const WORDS: usize = 7;

#[repr(align(64))]
pub(crate) struct Sketch {
    /// A bit for each n-gram.
    bits: [u64; WORDS],
    /// The n-grams whose bit another had already set.
    collisions: u32,
    /// It pairs with no larger chunk that shares fewer n-grams than this.
    needed: u32,
}

impl Sketch {
    pub(crate) fn new(grams: &[u32], needed: usize) -> Self {
        let mut bits = [0u64; WORDS];
        for gram in grams {
            let bit = (u64::from(gram.wrapping_mul(0x9e37_79b9)) * 64 * WORDS as u64) >> 32;
            bits[bit as usize / 64] |= 1 << (bit % 64);
        }
        let set: u32 = bits.iter().map(|word| word.count_ones()).sum();
        Self { bits, collisions: grams.len() as u32 - set, needed: needed as u32 }
    }

    /// True of any two chunks that pair.
    #[inline]
    pub(crate) fn may_pair(&self, other: &Self) -> bool {
        let common: u32 =
            self.bits.iter().zip(&other.bits).map(|(a, b)| (a & b).count_ones()).sum();
        common + self.collisions.min(other.collisions) >= self.needed.min(other.needed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_every_pair_and_refuses_strangers() {
        let run = |from: u32, len: u32| (from..from + len).map(|n| n * n).collect::<Vec<_>>();
        // The larger sizes set nearly every bit.
        for len in [2, 60, 400, 5000] {
            let sketch = |from| Sketch::new(&run(from, len), len as usize / 2);
            assert!(sketch(0).may_pair(&sketch(len / 2)), "{len}");
        }
        assert!(!Sketch::new(&run(0, 60), 39).may_pair(&Sketch::new(&run(50, 60), 39)));
    }
}
