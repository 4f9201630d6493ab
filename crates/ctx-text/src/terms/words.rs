use std::ops::Range;

use super::window::{WIDTH, Window};
use crate::scan::{Lanes, alphanumeric, any_of, between, eight_bytes};

/// How a word is written, which decides how it becomes terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Script {
    /// Letters and digits of a script that puts spaces between words, or a run of katakana.
    Spaced,
    /// One character of a script whose words cannot be told apart without a dictionary: Han,
    /// Hangul, Thai and its neighbours.
    Dense,
    /// A run of hiragana, which mostly spells endings and particles.
    Hiragana,
}

/// A word of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// Where it stands.
    pub range: Range<usize>,
    /// Its [`hash_word`].
    pub hash: u64,
    /// How it is written.
    pub script: Script,
}

/// Adds up to 16 bytes of a word to its hash.
#[inline]
fn absorb(hash: u64, bytes: u128) -> u64 {
    let (low, high) =
        (bytes as u64 ^ 0xa076_1d64_78bd_642f, (bytes >> 64) as u64 ^ 0xe703_7ed1_a0b4_28db);
    let product = u128::from(low ^ hash) * u128::from(high);
    product as u64 ^ (product >> 64) as u64
}

/// A hash that ignores case and the style of apostrophes. It is the same on every platform.
pub fn hash_word(word: &str) -> u64 {
    if word.is_ascii() {
        return hash_ascii(word.as_bytes(), 0..word.len());
    }
    let (mut hash, mut bytes, mut filled) = (0, 0u128, 0);
    let mut push = |unit: u32, width: u32| {
        if filled + width > u128::BITS {
            (hash, bytes, filled) = (absorb(hash, bytes), 0, 0);
        }
        bytes |= u128::from(unit) << filled;
        filled += width;
    };
    for c in word.chars() {
        match c {
            '\0'..='\x7f' => push(c.to_ascii_lowercase().into(), 8),
            '’' => push(b'\''.into(), 8),
            // The mark keeps these apart from ASCII. East Asian scripts have no case.
            '\u{3000}'..='\u{9fff}' => push(u32::from(c) << 8 | 0x80, 32),
            _ => c.to_lowercase().for_each(|lower| push(u32::from(lower) << 8 | 0x80, 32)),
        }
    }
    absorb(hash, bytes)
}

/// `KEEP[n]` keeps the first `n` of sixteen bytes.
static KEEP: [u128; 17] = {
    let (mut masks, mut bytes) = ([0; 17], 1);
    while bytes <= 16 {
        masks[bytes] = u128::MAX >> (128 - 8 * bytes);
        bytes += 1;
    }
    masks
};

/// The same as [`hash_word`], for a range of ASCII. It is quickest where the text goes on.
#[inline]
pub(super) fn hash_ascii(text: &[u8], word: Range<usize>) -> u64 {
    let (mut hash, mut at) = (0, word.start);
    loop {
        let halves = [at, text.len().min(at + 8)].map(|at| eight_bytes(text, at));
        let bytes: Lanes = wide::bytemuck::cast(halves.map(u64::to_le));
        let lower = bytes | between(bytes, b'A', b'Z') & Lanes::splat(0x20);
        hash = absorb(hash, u128::from_le_bytes(lower.to_array()) & KEEP[(word.end - at).min(16)]);
        at += 16;
        if at >= word.end {
            return hash;
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Letter,
    Dense,
    Hiragana,
    Katakana,
    Other,
}

fn class(c: char) -> Class {
    match c {
        '\u{4e00}'..='\u{9fff}'
        | '\u{3400}'..='\u{4dbf}'
        | '\u{ac00}'..='\u{d7a3}'
        | '\u{f900}'..='\u{faff}'
        | '\u{20000}'..='\u{323af}'
        | '\u{0e01}'..='\u{0eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17d3}' => Class::Dense,
        // Common punctuation, for which Unicode's tables are slow.
        '\u{2010}'..='\u{2027}'
        | '\u{3000}'..='\u{3004}'
        | '\u{3008}'..='\u{3020}'
        | '\u{ff01}'..='\u{ff0f}'
        | '\u{ff1a}'..='\u{ff20}' => Class::Other,
        '\u{3041}'..='\u{309f}' => Class::Hiragana,
        '\u{30a1}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' => {
            Class::Katakana
        }
        // Combining accents and the Devanagari virama belong to their word.
        '\u{0300}'..='\u{036f}' | '\u{094d}' => Class::Letter,
        _ if c.is_alphanumeric() => Class::Letter,
        _ => Class::Other,
    }
}

/// The words of a text, in order. An apostrophe between letters is part of its word.
#[inline]
pub fn words(text: &str) -> impl Iterator<Item = Word> + '_ {
    Words::starting(text, 0)
}

struct Words<'a> {
    text: &'a str,
    window: Window,
    /// The window's ASCII letters and digits, and the apostrophes inside words.
    plain: u64,
    /// Its other bytes that may belong to a word.
    special: u64,
    /// Its bytes that may belong to a word and have not been read.
    unread: u64,
}

impl<'a> Words<'a> {
    #[inline]
    fn starting(text: &'a str, at: usize) -> Self {
        let window = Window::at(text.as_bytes(), at);
        let (plain, wide) = (window.mask(alphanumeric), window.mask(|bytes| bytes));
        let letters = window.mask(|bytes| between(bytes | Lanes::splat(0x20), b'a', b'z'));
        let apostrophes = window.mask(|bytes| any_of(bytes, b"'"));
        // What follows the window's last byte is not known yet.
        let special = wide | apostrophes & 1 << (WIDTH - 1);
        let plain = plain | apostrophes & plain << 1 & letters >> 1;
        Self { text, window, plain, special, unread: plain | wide }
    }

    /// The word of at most sixteen plain bytes at this offset of the window.
    #[inline(always)]
    fn short(&self, offset: usize, length: usize) -> Word {
        const LOWER_CASE: u128 = u128::from_le_bytes([0x20; 16]);
        let bytes = u128::from_le_bytes(self.window.lane(offset)) | LOWER_CASE;
        let start = self.window.start + offset;
        Word {
            range: start..start + length,
            hash: absorb(0, bytes & KEEP[length]),
            script: Script::Spaced,
        }
    }

    /// Reads any word, or steps over a character that starts none.
    #[inline(never)]
    fn general(&mut self, start: usize) -> Option<Word> {
        let rest = &self.text[start..];
        let first = rest.chars().next()?;
        let run = |of: Class| rest.find(|c| class(c) != of).unwrap_or(rest.len());
        let (length, script) = match class(first) {
            Class::Letter => (spaced_length(rest), Some(Script::Spaced)),
            Class::Dense => (first.len_utf8(), Some(Script::Dense)),
            Class::Hiragana => (run(Class::Hiragana), Some(Script::Hiragana)),
            Class::Katakana => (run(Class::Katakana), Some(Script::Spaced)),
            Class::Other => (first.len_utf8(), None),
        };
        let end = start + length;
        match end - self.window.start {
            read @ ..WIDTH => self.unread &= u64::MAX << read,
            _ => *self = Self::starting(self.text, end),
        }
        Some(Word { range: start..end, script: script?, hash: hash_word(&rest[..length]) })
    }
}

fn spaced_length(text: &str) -> usize {
    let ends = |&(at, c): &(usize, char)| match c {
        '\'' | '’' => {
            !text.as_bytes().get(at + c.len_utf8()).is_some_and(u8::is_ascii_alphabetic)
        }
        _ => !c.is_ascii_alphanumeric() && (c.is_ascii() || class(c) != Class::Letter),
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

impl Iterator for Words<'_> {
    type Item = Word;

    #[inline(always)]
    fn next(&mut self) -> Option<Word> {
        loop {
            let offset = self.unread.trailing_zeros() as usize;
            let length = (self.plain >> (offset % WIDTH)).trailing_ones() as usize;
            let (start, end) = (self.window.start + offset, offset + length);
            if end >= WIDTH && offset > 0 {
                // The word may go on past the window, or there is none left in it.
                if start >= self.text.len() {
                    return None;
                }
                *self = Self::starting(self.text, start);
            } else if length <= 16 && self.special >> end & 1 == 0 {
                self.unread &= u64::MAX << end;
                return Some(self.short(offset, length));
            } else if let Some(word) = self.general(start) {
                return Some(word);
            }
        }
    }

    /// Takes the short plain words of each window in a tight loop, and the others from `next`.
    #[inline(always)]
    fn fold<B, F: FnMut(B, Word) -> B>(mut self, mut state: B, mut step: F) -> B {
        loop {
            let (plain, obstacles) =
                (self.plain & self.unread, self.special & self.unread | 1 << (WIDTH - 1));
            let mut starts = plain & !(plain << 1);
            let mut ends = !plain & plain << 1 & (obstacles - 1) & !obstacles;
            let mut read = 0;
            while ends != 0 {
                let (start, end) =
                    (starts.trailing_zeros() as usize, ends.trailing_zeros() as usize);
                if end - start > 16 {
                    break;
                }
                state = step(state, self.short(start, end - start));
                (starts, ends, read) = (starts & (starts - 1), ends & (ends - 1), end);
            }
            self.unread &= u64::MAX << read;
            let Some(word) = self.next() else { return state };
            state = step(state, word);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_each_script_and_hashes_like_hash_word() {
        let text = "Don’t über-size 'it', 東京のホテルv2";
        let found: Vec<_> = words(text).map(|word| &text[word.range]).collect();
        assert_eq!(found, ["Don’t", "über", "size", "it", "東", "京", "の", "ホテル", "v2"]);
        assert!(words(text).all(|word| word.hash == hash_word(&text[word.range])));
        assert_eq!(hash_word("DON’T"), hash_word("don't"));
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_word_is_the_same_wherever_the_window_falls(
            text in "([a-cA-C1]{1,20}|[ .'’é東のホ😀]|x{60,70}){0,40}",
            shift in 1..WIDTH,
        ) {
            let shifted = " ".repeat(shift) + &text;
            let read = |text: &str| -> Vec<_> {
                words(text).map(|word| (text[word.range].to_owned(), word.hash)).collect()
            };
            assert_eq!(read(&text), read(&shifted));
            let mut one_by_one = words(&shifted);
            words(&shifted).for_each(|word| assert_eq!(one_by_one.next(), Some(word)));
            assert_eq!(one_by_one.next(), None);
            assert!(read(&text).iter().all(|(word, hash)| *hash == hash_word(word)));
            let letters = |text: &str| text.matches(char::is_alphanumeric).count();
            assert_eq!(read(&text).iter().map(|(word, _)| letters(word)).sum::<usize>(), letters(&text));
        }
    }
}
