//! Splitting text into words, and numbering them.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// The words of a text: what white space separates, punctuation included. With `by_character`,
/// each character of a script that is written without spaces is a word of its own.
pub fn words(text: &str, by_character: bool) -> impl Iterator<Item = Range<usize>> + '_ {
    let mut at = 0;
    std::iter::from_fn(move || {
        let mut start = at;
        loop {
            at = skip_ascii_word(text.as_bytes(), at);
            let Some(next) = text[at..].chars().next() else {
                return (start < at).then_some(start..at);
            };
            let (end, space) = (at + next.len_utf8(), is_space(next));
            let alone = by_character && is_unspaced(next);
            if start < at && (space || alone) {
                let word = start..at;
                at = if space { end } else { at };
                return Some(word);
            }
            at = end;
            if space {
                start = end;
            } else if alone {
                return Some(start..end);
            }
        }
    })
}

/// Skips ASCII bytes above the space, eight at a time.
fn skip_ascii_word(bytes: &[u8], mut at: usize) -> usize {
    const EACH: u64 = u64::MAX / 255;
    while let Some(chunk) = bytes[at..].first_chunk() {
        let eight = u64::from_le_bytes(*chunk);
        let stops = (eight.wrapping_sub(EACH * 0x21) | eight) & (EACH * 0x80);
        if stops != 0 {
            return at + stops.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at
}

/// White space as Python's `str.split` sees it, which adds four separator controls to Unicode's.
fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// Thai, Lao, Myanmar, Khmer, kana, Han, and the punctuation that goes with them.
pub(crate) fn is_unspaced(c: char) -> bool {
    matches!(u32::from(c), 0x0e00..=0x0eff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3001..=0x30ff
        | 0x3400..=0x9fff | 0xf900..=0xfaff | 0xff01..=0xff9f | 0x2_0000..=0x3_ffff)
}

/// Gives equal numbers to words that differ only in case.
#[derive(Default)]
pub(crate) struct Lexicon {
    /// Each word met so far, once. A word's number is where it starts.
    spellings: String,
    table: HashTable<Range<u32>>,
}

impl Lexicon {
    pub(crate) fn number(&mut self, word: &str) -> u32 {
        let start = self.spellings.len();
        if word.is_ascii() {
            self.spellings.push_str(word);
            self.spellings[start..].make_ascii_lowercase();
        } else {
            self.spellings.push_str(&word.to_lowercase());
        }
        let bytes = self.spellings.as_bytes();
        let spelling = |range: &Range<u32>| &bytes[range.start as usize..range.end as usize];
        let hash_of = |range: &Range<u32>| FxBuildHasher.hash_one(spelling(range));
        let new = start as u32..bytes.len() as u32;
        let hash = hash_of(&new);
        if let Some(known) = self.table.find(hash, |known| spelling(known) == spelling(&new)) {
            self.spellings.truncate(start);
            return known.start;
        }
        self.table.insert_unique(hash, new, hash_of).get().start
    }
}
