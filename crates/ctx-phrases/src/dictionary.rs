//! Finds a dictionary's phrases in a text.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use ctx_core::Text;
use ctx_text::terms::Sieve;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::entry::typed_entry;
use crate::{DictionaryError, Entry, builtin, parse_entries, subject};

/// Every phrase that the presets look for, so that one scan of a text serves all stages.
static STOCK_PHRASES: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| builtin::phrases().chain(subject::cues().map(|(cue, _)| cue)).collect());

static STOCK: LazyLock<Sieve> = LazyLock::new(|| Sieve::new(STOCK_PHRASES.iter().copied()));

/// The same phrases by their key. Most places that pass the sieve start none of them, and are
/// better turned away once than by each dictionary.
static STOCK_BY_KEY: LazyLock<FxHashMap<u64, Vec<&str>>> =
    LazyLock::new(|| STOCK.file(STOCK_PHRASES.iter().copied(), |phrase| phrase));

struct StockPlaces(Vec<usize>);

/// Entries, indexed by their first bytes. Building one takes no automaton, only a hash each.
pub struct Dictionary {
    /// Longest phrase first.
    by_key: FxHashMap<u64, Vec<Entry>>,
    /// `None` if [`STOCK`] has its phrases.
    sieve: Option<Sieve>,
}

impl Dictionary {
    /// Indexes these entries.
    pub fn new(entries: Vec<Entry>) -> Self {
        let sieve = Sieve::new(entries.iter().map(|entry| entry.long.as_str()));
        Self::indexed(entries, Some(sieve))
    }

    /// Indexes entries that [`STOCK`] has.
    pub(crate) fn stock(entries: Vec<Entry>) -> Self {
        Self::indexed(entries, None)
    }

    fn indexed(mut entries: Vec<Entry>, own: Option<Sieve>) -> Self {
        let sieve = own.as_ref().unwrap_or_else(|| &STOCK);
        entries.sort_by_key(|entry| Reverse(entry.long.len()));
        Self { by_key: sieve.file(entries, |entry| &entry.long), sieve: own }
    }

    /// Reads a dictionary file's content.
    ///
    /// # Errors
    /// The first bad line.
    pub fn parse(file: &str, content: &str) -> Result<Self, DictionaryError> {
        let content = content.replace("\r\n", "\n").replace('\r', "\n");
        parse_entries(file, &content, typed_entry).map(Self::new)
    }

    /// Visits each place where a phrase stands as whole words, in any case, and its conditions
    /// hold. Places come in order, and at one place the longest phrase comes first.
    pub fn find<'a>(&'a self, text: &Text, mut visit: impl FnMut(Range<usize>, &'a Entry)) {
        let (sieve, places) = match &self.sieve {
            Some(sieve) => (sieve, &places(sieve, text, |_| true)[..]),
            None => (&*STOCK, stock_places(text)),
        };
        for &at in places {
            for key in sieve.keys(text, at) {
                for entry in self.by_key.get(&key).map_or(&[][..], Vec::as_slice) {
                    let range = at..at + entry.long.len();
                    if stands_at(text, at, &entry.long) && entry.applies(text, &range) {
                        visit(range, entry);
                    }
                }
            }
        }
    }
}

/// Where the phrases of [`STOCK`] start. Most short texts have none.
pub(crate) fn stock_places(text: &Text) -> &[usize] {
    let starts_phrase = |at: usize| {
        let mut filed = STOCK.keys(text, at).filter_map(|key| STOCK_BY_KEY.get(&key)).flatten();
        filed.any(|phrase| stands_at(text, at, phrase))
    };
    &text.analysis(|text| StockPlaces(places(&STOCK, text, starts_phrase))).0
}

fn places(sieve: &Sieve, text: &str, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut places = Vec::new();
    sieve.for_each_place(text, |at| places.extend(is_wanted(at).then_some(at)));
    places
}

/// Whether the phrase stands here as whole words, in any case.
fn stands_at(text: &str, at: usize, phrase: &str) -> bool {
    let end = at + phrase.len();
    text.get(at..end).is_some_and(|found| found.eq_ignore_ascii_case(phrase))
        && !text[end..].starts_with(char::is_alphanumeric)
        && !ends_in_word(&text[..at])
}

/// Whether a letter after this text would go on with its last word. Chinese and Japanese put no
/// space before a Latin word.
fn ends_in_word(before: &str) -> bool {
    let before = before.strip_suffix(['\'', '’']).unwrap_or(before);
    before.ends_with(|last: char| last < '\u{2e80}' && last.is_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phrases_of_any_length_and_script_are_found_as_whole_words() {
        let dictionary = Dictionary::parse("", "ab -> x\nüber -> x\nab und zu -> x").unwrap();
        let text = Text::new("Ab und zu, grab über darüber l'ab abc 好ab".into(), 0);
        let mut found = Vec::new();
        dictionary.find(&text, |range, _| found.push(&text[range]));
        assert_eq!(found, ["Ab und zu", "Ab", "über", "ab"]);
    }

    #[test]
    fn the_shared_scan_misses_no_stock_phrase() {
        for phrase in STOCK_PHRASES.iter() {
            let text = Text::new(format!("So {phrase}."), 0);
            assert!(phrase.len() >= 4 && stock_places(&text).contains(&3), "{phrase}");
        }
    }
}
