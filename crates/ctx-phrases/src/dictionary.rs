//! Finds a dictionary's phrases among a text's words.

use std::cmp::Reverse;
use std::ops::Range;

use ctx_core::Text;
use ctx_text::terms;
use rustc_hash::FxHashMap;

use crate::{DictionaryError, Entry, parse_entries, words};

const FILTER_BITS: usize = 1 << 16;

/// Entries, indexed by their first two words. Building one takes no automaton, only a hash each.
pub struct Dictionary {
    /// Longest phrase first.
    by_key: FxHashMap<u64, Vec<Entry>>,
    filter: Vec<u64>,
}

fn pair(first: u64, second: u64) -> u64 {
    first.rotate_left(21) ^ second
}

fn filter_bit(key: u64) -> (usize, u64) {
    let bit = (key ^ key >> 32) as usize % FILTER_BITS;
    (bit / 64, 1 << (bit % 64))
}

impl Dictionary {
    /// Indexes these entries.
    pub fn new(mut entries: Vec<Entry>) -> Self {
        entries.sort_by_key(|entry| Reverse(entry.long.len()));
        let mut by_key = FxHashMap::<u64, Vec<Entry>>::default();
        let mut filter = vec![0; FILTER_BITS / 64];
        for entry in entries {
            let hashes = terms::words(&entry.long).take(2).map(|word| word.hash);
            let Some(key) = hashes.reduce(pair) else { continue };
            let (index, bit) = filter_bit(key);
            filter[index] |= bit;
            by_key.entry(key).or_default().push(entry);
        }
        Self { by_key, filter }
    }

    /// Reads a dictionary file's content.
    ///
    /// # Errors
    /// The first bad line.
    pub fn parse(file: &str, content: &str) -> Result<Self, DictionaryError> {
        parse_entries(file, content, Entry::parse).map(Self::new)
    }

    #[inline]
    fn may_hold(&self, key: u64) -> bool {
        let (index, bit) = filter_bit(key);
        self.filter[index] & bit != 0
    }

    /// Visits each place where a phrase stands as whole words, in any case, and its conditions
    /// hold. Places come in order, and at one place the longest phrase comes first.
    pub fn find<'a>(&'a self, text: &Text, mut visit: impl FnMut(Range<usize>, &'a Entry)) {
        let words = words(text);
        for (index, word) in words.iter().enumerate() {
            let next = words.get(index + 1).map_or(0, |next| next.hash);
            for key in [pair(word.hash, next), word.hash] {
                if !self.may_hold(key) {
                    continue;
                }
                for entry in self.by_key.get(&key).into_iter().flatten() {
                    let range = word.range().start..word.range().start + entry.long.len();
                    if text.get(range.clone()).is_some_and(|s| s.eq_ignore_ascii_case(&entry.long))
                        && !text[range.end..].starts_with(char::is_alphanumeric)
                        && entry.applies(text, &range)
                    {
                        visit(range, entry);
                    }
                }
            }
        }
    }
}
