//! The one pass over a text's bytes: it finds the few words at which a phrase may start.

use std::iter::once;

use ctx_text::layout::marks::{Lanes, between, eight_bytes, marks};

const SLOT_BITS: u32 = 17;

/// The keys that phrases starting here could have. A phrase is known by as many of its first bytes
/// as it can fill: eight, four or one. Case is ignored.
#[inline]
pub(crate) fn keys(text: &[u8], at: usize) -> [u64; 3] {
    let folded = eight_bytes(text, at) | u64::from_le_bytes([0x20; 8]);
    [folded, folded & 0xffff_ffff, folded & 0xff]
}

/// The one of those that this phrase is filed under.
pub(crate) fn key(phrase: &str) -> u64 {
    let [eight, four, one] = keys(phrase.as_bytes(), 0);
    match phrase.len() {
        8.. => eight,
        4.. => four,
        _ => one,
    }
}

/// A bit for each key.
pub(crate) struct Sieve {
    bits: Box<[u32; 1 << (SLOT_BITS - 5)]>,
    /// Whether a phrase is very short or starts outside ASCII, which takes a slower scan.
    is_unusual: bool,
}

fn slot(key: u64) -> (usize, u32) {
    let slot = key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS);
    (slot as usize / 32, slot as u32 % 32)
}

impl Sieve {
    pub(crate) fn new<'a>(phrases: impl Iterator<Item = &'a str>) -> Self {
        let mut sieve = Self { bits: Box::new([0; _]), is_unusual: false };
        for phrase in phrases {
            let (index, bit) = slot(key(phrase));
            sieve.bits[index] |= 1 << bit;
            sieve.is_unusual |= phrase.len() < 4 || !phrase.as_bytes()[0].is_ascii();
        }
        sieve
    }

    #[inline]
    fn passes(&self, keys: &[u64]) -> bool {
        let bits = keys.iter().map(|&key| slot(key)).map(|(index, bit)| self.bits[index] >> bit);
        bits.fold(0, |any, bit| any | bit) & 1 == 1
    }

    /// The places where a phrase may start, in order.
    pub(crate) fn places(&self, text: &str) -> Vec<usize> {
        let bytes = text.as_bytes();
        if self.is_unusual {
            let starts = text.char_indices().map(|(at, _)| at);
            return starts.filter(|&at| self.passes(&keys(bytes, at))).collect();
        }
        let in_word = |lanes: Lanes| {
            between(lanes | Lanes::splat(0x20), b'a', b'z') | between(lanes, b'0', b'9')
        };
        let starts = marks(bytes, |[before, first]| in_word(first) & !in_word(before));
        let mut places = Vec::new();
        once(0).chain(starts.map(|before| before + 1)).for_each(|at| {
            if self.passes(&keys(bytes, at)[..2]) {
                places.push(at);
            }
        });
        places
    }
}
