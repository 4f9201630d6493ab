//! Finds the punctuation of JSON 64 bytes at a time, passing over its strings without a branch.

use wide::u8x16;

const BLOCK: usize = 64;

/// The place of each of these bytes that stands outside a string, and the byte. None may be zero.
#[inline(always)]
pub fn outside_strings<const N: usize>(
    source: &str,
    wanted: [u8; N],
) -> impl Iterator<Item = (usize, u8)> {
    let bytes = source.as_bytes();
    let (mut strings, mut next, mut found) = (Strings::default(), 0, 0u64);
    std::iter::from_fn(move || {
        while found == 0 {
            let rest = bytes.get(next..).filter(|rest| !rest.is_empty())?;
            let mut padded = [0; BLOCK];
            let block = rest.first_chunk().unwrap_or_else(|| {
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            });
            found = places(block, wanted) & !strings.inside(block);
            next += BLOCK;
        }
        let at = next - BLOCK + found.trailing_zeros() as usize;
        found &= found - 1;
        Some((at, bytes[at]))
    })
}

/// A bit for each byte of the block that is in the set.
#[inline(always)]
fn places<const N: usize>(block: &[u8; BLOCK], set: [u8; N]) -> u64 {
    block.as_chunks().0.iter().enumerate().fold(0, |bits, (index, &lane)| {
        let is = |byte| u8x16::from_array(lane).simd_eq(u8x16::splat(byte));
        let passed = set.iter().fold(u8x16::splat(0), |passed, &byte| passed | is(byte));
        bits | u64::from(passed.to_bitmask()) << (16 * index)
    })
}

/// What the blocks so far leave open.
#[derive(Default)]
struct Strings {
    is_open: bool,
    is_escaping: bool,
}

impl Strings {
    /// A bit for each byte of the next block that is in a string.
    #[inline(always)]
    fn inside(&mut self, block: &[u8; BLOCK]) -> u64 {
        let quotes = places(block, *b"\"") & !self.escaped(places(block, *b"\\"));
        // Each bit becomes the parity of the quotes up to it.
        let parity = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, shift| bits ^ bits << shift);
        let inside = parity ^ u64::from(self.is_open).wrapping_neg();
        self.is_open = inside >> (BLOCK - 1) == 1;
        inside
    }

    /// A bit for each byte after an odd number of backslashes. Adding the starts of the runs on
    /// odd places carries through those runs, which tells them from the runs on even places.
    #[inline(always)]
    fn escaped(&mut self, backslashes: u64) -> u64 {
        const EVEN: u64 = u64::MAX / 3;
        let first = u64::from(self.is_escaping);
        let backslashes = backslashes & !first;
        let follows = backslashes << 1 | first;
        let (even_runs, carry) = (backslashes & !EVEN & !follows).overflowing_add(backslashes);
        self.is_escaping = carry;
        (EVEN ^ even_runs << 1) & follows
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
        fn only_commas_between_strings_are_found(
            strings in prop::collection::vec(r#"([,"\\é]|\\{1,70}){0,12}"#, 0..8),
        ) {
            let quoted: Vec<_> = strings.iter().map(|string| crate::json::quoted(string)).collect();
            let source: String = quoted.iter().flat_map(|string| [string, ","]).collect();
            let commas = quoted.iter().scan(0, |end, string| {
                *end += string.len() + 1;
                Some((*end - 1, b','))
            });
            prop_assert!(outside_strings(&source, *b",").eq(commas));
        }
    }
}
