//! Finds the few words of a text at which one of many phrases may start.

use rustc_hash::FxHashMap;

use super::window::{WIDTH, Window};
use crate::scan::{alphanumeric, eight_bytes};

const SLOT_BITS: u32 = 17;

/// A phrase is filed under its first eight bytes if it has them, or else under this many.
const MIDDLE: usize = 5;

const ANY_CASE: u64 = u64::from_le_bytes([0x20; 8]);

/// A bit for the opening bytes of each phrase, in any case.
pub struct Sieve {
    bits: Box<[u64; 1 << (SLOT_BITS - 6)]>,
    /// The length of the shortest phrase, which is what those shorter than [`MIDDLE`] are filed under.
    shortest: usize,
    /// Whether each phrase starts with an ASCII letter or digit, so that only words need be tried.
    starts_words: bool,
}

#[inline(always)]
fn opening(text: &[u8], at: usize) -> u64 {
    eight_bytes(text, at) | ANY_CASE
}

#[inline(always)]
fn first(opening: u64, bytes: usize) -> u64 {
    opening & u64::MAX >> (64 - 8 * bytes)
}

#[inline(always)]
fn slot(key: u64) -> (usize, u32) {
    let slot = key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS);
    (slot as usize / 64, slot as u32 % 64)
}

impl Sieve {
    /// Indexes these phrases, none of which may be empty.
    pub fn new<'a>(phrases: impl Iterator<Item = &'a str>) -> Self {
        let phrases: Vec<_> = phrases.collect();
        let mut sieve = Self {
            bits: Box::new([0; _]),
            shortest: phrases.iter().map(|phrase| phrase.len()).fold(MIDDLE, usize::min),
            starts_words: phrases.iter().all(|phrase| phrase.as_bytes()[0].is_ascii_alphanumeric()),
        };
        for phrase in phrases {
            let (index, bit) = slot(sieve.key(phrase));
            sieve.bits[index] |= 1 << bit;
        }
        sieve
    }

    /// What one of its phrases is filed under.
    fn key(&self, phrase: &str) -> u64 {
        let bytes = [8, MIDDLE].into_iter().find(|&bytes| phrase.len() >= bytes);
        first(opening(phrase.as_bytes(), 0), bytes.unwrap_or(self.shortest))
    }

    /// Files items, in their order, under the keys of their phrases, which it must have.
    pub fn file<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        phrase: impl Fn(&T) -> &str,
    ) -> FxHashMap<u64, Vec<T>> {
        let mut by_key = FxHashMap::<_, Vec<_>>::default();
        for item in items {
            by_key.entry(self.key(phrase(&item))).or_default().push(item);
        }
        by_key
    }

    /// The keys of the phrases that may start here, those of the longer phrases first.
    #[inline]
    pub fn keys(&self, text: &str, at: usize) -> impl Iterator<Item = u64> {
        let opening = opening(text.as_bytes(), at);
        let lengths =
            [8, MIDDLE].into_iter().chain((self.shortest < MIDDLE).then_some(self.shortest));
        lengths.map(move |bytes| first(opening, bytes)).filter(|&key| self.has(key))
    }

    #[inline(always)]
    fn has(&self, key: u64) -> bool {
        let (index, bit) = slot(key);
        self.bits[index] & 1 << bit != 0
    }

    /// Calls `visit` with each place where a phrase may start, in order.
    #[inline]
    pub fn for_each_place(&self, text: &str, mut visit: impl FnMut(usize)) {
        let (bytes, short) = (text.as_bytes(), first(u64::MAX, self.shortest));
        let passes = |opening: u64| {
            self.has(opening) || self.has(first(opening, MIDDLE)) || self.has(opening & short)
        };
        if !self.starts_words {
            let starts = text.char_indices().map(|(at, _)| at);
            return starts.filter(|&at| passes(opening(bytes, at))).for_each(visit);
        }
        let mut in_word = 0;
        for start in (0..bytes.len()).step_by(WIDTH) {
            let window = Window::at(bytes, start);
            let plain = window.mask(alphanumeric);
            let mut starts = plain & !(plain << 1 | in_word);
            in_word = plain >> (WIDTH - 1);
            while starts != 0 {
                let offset = starts.trailing_zeros() as usize;
                if passes(u128::from_le_bytes(window.lane(offset)) as u64 | ANY_CASE) {
                    visit(start + offset);
                }
                starts &= starts - 1;
            }
        }
    }
}
