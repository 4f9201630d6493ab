//! Finds the few bytes of interest in a text without a branch for each of the others.

use wide::u8x16;

/// Sixteen neighbouring bytes. A test of them gives all ones for each byte that passes.
pub type Lanes = u8x16;

/// Bytes that are tested together.
const BLOCK: usize = 64;

/// The most bytes that a test may look at for one place.
const WIDEST: usize = 4;

/// Passes the bytes that are in this set.
#[inline(always)]
pub fn any_of<const N: usize>(lanes: Lanes, set: &[u8; N]) -> Lanes {
    set.iter().fold(Lanes::splat(0), |found, &byte| found | lanes.simd_eq(Lanes::splat(byte)))
}

/// Passes the bytes from `low` to `high`.
#[inline(always)]
pub fn between(lanes: Lanes, low: u8, high: u8) -> Lanes {
    let offset = lanes - Lanes::splat(low);
    offset.min(Lanes::splat(high - low)).simd_eq(offset)
}

/// Passes ASCII letters and digits.
#[inline(always)]
pub(crate) fn alphanumeric(lanes: Lanes) -> Lanes {
    between(lanes | Lanes::splat(0x20), b'a', b'z') | between(lanes, b'0', b'9')
}

/// Passes ASCII letters, and all the bytes of other characters.
#[inline(always)]
pub fn letters(lanes: Lanes) -> Lanes {
    between(lanes | Lanes::splat(0x20), b'a', b'z') | between(lanes, 0x80, 0xff)
}

/// The places that pass a test, in order. The test is given the `WIDTH` bytes from each place on,
/// with zeros past the end.
#[inline(always)]
pub fn marks<const WIDTH: usize, Test>(bytes: &[u8], test: Test) -> Marks<'_, WIDTH, Test>
where
    Test: Fn([Lanes; WIDTH]) -> Lanes,
{
    Marks { bytes, test, block: 0, untested: 0, found: 0 }
}

/// What [`marks`] returns.
pub struct Marks<'a, const WIDTH: usize, Test> {
    bytes: &'a [u8],
    test: Test,
    block: usize,
    untested: usize,
    /// A bit for each place of the block that passed and is still to come.
    found: u64,
}

impl<const WIDTH: usize, Test: Fn([Lanes; WIDTH]) -> Lanes> Marks<'_, WIDTH, Test> {
    /// The next place that is not before `from`.
    #[inline(always)]
    pub fn next_from(&mut self, from: usize) -> Option<usize> {
        if from >= self.untested {
            (self.untested, self.found) = (from, 0);
        } else {
            self.found &= u64::MAX << from.saturating_sub(self.block);
        }
        self.next()
    }

    /// Tests the next block, if there is one.
    #[inline(always)]
    fn advance(&mut self) -> Option<()> {
        let rest = self.bytes.get(self.untested..).filter(|rest| !rest.is_empty())?;
        self.found = if let Some(block) = rest.first_chunk() {
            self.test_block(block)
        } else {
            self.test_block(&padded(rest)) & u64::MAX >> BLOCK.saturating_sub(rest.len())
        };
        (self.block, self.untested) = (self.untested, self.untested + BLOCK);
        Some(())
    }

    #[inline(always)]
    fn test_block(&self, block: &[u8; BLOCK + WIDEST]) -> u64 {
        let mut found = 0;
        for at in [0, 16, 32, 48] {
            let mut window = [Lanes::splat(0); WIDTH];
            for (offset, lanes) in window.iter_mut().enumerate() {
                *lanes = Lanes::from_array(
                    *block[at + offset..].first_chunk().expect("a narrow window"),
                );
            }
            found |= u64::from((self.test)(window).to_bitmask()) << at;
        }
        found
    }
}

impl<const WIDTH: usize, Test: Fn([Lanes; WIDTH]) -> Lanes> Iterator for Marks<'_, WIDTH, Test> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            self.advance()?;
        }
        let at = self.block + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(at)
    }
}

/// These bytes, of which there are at most `N`, and then zeros.
#[inline(always)]
pub(crate) fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut padded = [0; N];
    match bytes.len().checked_sub(16) {
        // Overlapping copies of one size take no branch, unlike one copy of any size.
        Some(last) => (0..N).step_by(16).map(|at| at.min(last).min(N - 16)).for_each(|at| {
            padded[at..at + 16].copy_from_slice(&bytes[at..at + 16]);
        }),
        None => padded[..bytes.len()].copy_from_slice(bytes),
    }
    padded
}

/// The eight bytes from this place on as a little-endian number, with zeros past the end.
#[inline]
pub fn eight_bytes(bytes: &[u8], at: usize) -> u64 {
    match bytes.len().checked_sub(8) {
        // Near the end, the last eight are shifted down. That takes no branch.
        Some(last) => {
            let from = at.min(last);
            let chunk = *bytes[from..].first_chunk().expect("eight bytes are left");
            u64::from_le_bytes(chunk).unbounded_shr(8 * (at - from) as u32)
        }
        None => bytes[at..].iter().rfold(0, |packed, &byte| packed << 8 | u64::from(byte)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn marks_agree_with_a_plain_loop(text in "[aZ .é]{0,200}", from in 0..210usize) {
            let bytes = text.as_bytes();
            let is_letter = |at| bytes.get(at).is_some_and(|byte: &u8| !b" .".contains(byte));
            let passes = |at: &usize| !is_letter(at + 1) && bytes[*at] != b'.';
            let mut expected = (0..bytes.len()).filter(passes);
            let mut found = marks(bytes, |[this, next]| !letters(next) & !any_of(this, b"."));
            prop_assert_eq!(found.next(), expected.next());
            prop_assert_eq!(found.next_from(from), expected.find(|at| *at >= from));
            prop_assert!(found.eq(expected));
        }
    }
}
