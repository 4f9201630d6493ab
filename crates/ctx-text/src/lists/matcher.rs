//! Finds many phrases at once, in any case and with any style of apostrophe.
//!
//! Each phrase is filed under its first bytes, and a table of bits turns nearly every word of a
//! text away. An automaton would take longer to build than a small request takes to compress.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::scan::{alphanumeric, any_of, between, eight_bytes, marks};

const APOSTROPHES: [char; 5] = ['\'', '’', '‘', 'ʼ', '´'];

/// A phrase is filed under its first eight bytes if it has them, or else under this many, or else
/// under as many as the shortest phrase has.
const MIDDLE: usize = 5;

/// What a [`Matcher`] looks for.
pub trait Phrase {
    /// Its text, which starts with a letter, a digit or a character outside ASCII.
    fn text(&self) -> &str;

    /// Whether it also matches longer words that start with it.
    fn is_stem(&self) -> bool {
        false
    }
}

impl Phrase for &str {
    fn text(&self) -> &str {
        self
    }
}

/// A set of phrases. They match whole words, but anywhere in a script that does not space its words.
pub struct Matcher<P> {
    phrases: Vec<P>,
    /// Those that start with ASCII.
    ascii: Index,
    /// The rest, which English text never needs.
    others: OnceLock<Index>,
}

impl<P: Phrase> Matcher<P> {
    /// Indexes these phrases.
    pub fn new(phrases: Vec<P>) -> Self {
        Self { ascii: Index::new(&phrases, true), others: OnceLock::new(), phrases }
    }

    /// Visits each place where a phrase stands, in order, and at one place the longest first.
    pub fn find<'p>(&'p self, text: &str, mut visit: impl FnMut(Range<usize>, &'p P)) {
        let bytes = text.as_bytes();
        let starts = marks(bytes, |[before, this, next]| {
            // The dashes and curly quotes of English start no phrase.
            let punctuation = any_of(this, b"\xe2") & any_of(next, b"\x80");
            alphanumeric(this) & !alphanumeric(before) | between(this, 0xc2, 0xff) & !punctuation
        });
        self.at(text, 0, &mut visit);
        for before in starts {
            self.at(text, before + 1, &mut visit);
        }
    }

    /// Visits each phrase that starts at this place, the longest first.
    #[inline(always)]
    pub fn at<'p>(&'p self, text: &str, at: usize, visit: &mut impl FnMut(Range<usize>, &'p P)) {
        let opening = eight_bytes(text.as_bytes(), at);
        let index = match opening & 0x80 {
            0 => &self.ascii,
            _ => self.others.get_or_init(|| Index::new(&self.phrases, false)),
        };
        let keys = [8, MIDDLE, index.shortest].map(|length| key(opening, length));
        if index.may_hold(keys[0]) | index.may_hold(keys[1]) | index.may_hold(keys[2]) {
            self.compare(index, &keys[..2 + usize::from(index.shortest < MIDDLE)], text, at, visit);
        }
    }

    #[inline(never)]
    fn compare<'p>(
        &'p self,
        index: &Index,
        keys: &[u64],
        text: &str,
        at: usize,
        visit: &mut dyn FnMut(Range<usize>, &'p P),
    ) {
        for &key in keys.iter().filter(|&&key| index.may_hold(key)) {
            let first = index.firsts.get(&key).map_or(index.filed.len(), |at| *at as usize);
            for entry in index.filed[first..].iter().take_while(|entry| entry.0 == key) {
                let phrase = &self.phrases[entry.2 as usize];
                if let Some(end) = end_of(phrase, text, at) {
                    visit(at..end, phrase);
                }
            }
        }
    }
}

struct Index {
    /// A key, and the length and position of a phrase that it stands for. Sorted.
    filed: Vec<(u64, Reverse<u32>, u32)>,
    /// Where each key first stands in `filed`.
    firsts: FxHashMap<u64, u32>,
    /// A bit for each key. Their number is a power of two.
    bits: Vec<u64>,
    shortest: usize,
}

impl Index {
    fn new(phrases: &[impl Phrase], ascii: bool) -> Self {
        let texts = phrases.iter().map(Phrase::text).zip(0..);
        let texts = texts.filter(|(text, _)| text.starts_with(|c: char| c.is_ascii() == ascii));
        let shortest = texts.clone().map(|(text, _)| text.len()).fold(MIDDLE, usize::min);
        let mut filed = Vec::with_capacity(phrases.len());
        for (text, position) in texts {
            each_spelling(text, |spelling| {
                let length = [8, MIDDLE].into_iter().find(|&length| spelling.len() >= length);
                let key = key(eight_bytes(spelling.as_bytes(), 0), length.unwrap_or(shortest));
                filed.push((key, Reverse(text.len() as u32), position));
            });
        }
        filed.sort_unstable();
        filed.dedup();
        let mut bits = vec![0; (2 * filed.len()).next_power_of_two()];
        for &(key, ..) in &filed {
            let (word, bit) = slot(key, bits.len());
            bits[word] |= bit;
        }
        let firsts = filed.iter().enumerate().rev().map(|(at, entry)| (entry.0, at as u32));
        Self { firsts: firsts.collect(), filed, bits, shortest }
    }

    #[inline(always)]
    fn may_hold(&self, key: u64) -> bool {
        let (word, bit) = slot(key, self.bits.len());
        self.bits[word] & bit != 0
    }
}

/// The first bytes of an opening, with ASCII letters in lower case.
#[inline(always)]
fn key(opening: u64, length: usize) -> u64 {
    (opening | u64::from_le_bytes([0x20; 8])) & u64::MAX >> (64 - 8 * length)
}

#[inline(always)]
fn slot(key: u64, words: usize) -> (usize, u64) {
    let hash = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((hash >> 40) as usize & (words - 1), 1 << (hash >> 58))
}

/// Visits the ways in which a text may spell the opening of a phrase, beyond what [`key`] folds.
fn each_spelling(phrase: &str, mut visit: impl FnMut(&str)) {
    let opening = &phrase[..phrase.ceil_char_boundary(8)];
    let mut with_any_apostrophe = |spelling: &str| match spelling.contains(APOSTROPHES) {
        true => {
            APOSTROPHES.iter().for_each(|c| visit(&spelling.replace(APOSTROPHES, &c.to_string())))
        }
        false => visit(spelling),
    };
    with_any_apostrophe(opening);
    if opening.contains(|c: char| !c.is_ascii() && is_spaced(c)) {
        let lower = opening.to_lowercase();
        for spelling in [capitalise(&lower), opening.to_uppercase(), lower] {
            with_any_apostrophe(&spelling);
        }
    }
}

/// The text with its first letter in upper case.
pub fn capitalise(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Whether this is a letter or a digit of a script in which spaces show where a word ends.
fn is_spaced(c: char) -> bool {
    c < '\u{2e80}' && !('\u{e00}'..'\u{1100}').contains(&c) && c.is_alphanumeric()
}

fn fold(c: char) -> char {
    match c {
        '\0'..='\x7f' => c.to_ascii_lowercase(),
        _ if APOSTROPHES.contains(&c) => '\'',
        '\u{2e80}'.. => c,
        _ => c.to_lowercase().next().unwrap_or(c),
    }
}

/// Where the phrase ends, if it stands at this place.
fn end_of(phrase: &impl Phrase, text: &str, at: usize) -> Option<usize> {
    let wanted = phrase.text();
    let pairs = wanted.bytes().zip(text[at..].bytes());
    let same = pairs.take_while(|(a, b)| a.is_ascii() && a.eq_ignore_ascii_case(b)).count();
    // Most candidates end here, at another letter.
    let next = wanted.as_bytes().get(same).zip(text.as_bytes().get(at + same));
    if next.is_some_and(|(a, b)| a.is_ascii() && b.is_ascii()) {
        return None;
    }
    let mut rest = text[at + same..].chars();
    if !wanted[same..].chars().all(|c| rest.next().is_some_and(|r| r == c || fold(r) == fold(c))) {
        return None;
    }
    let rest = rest.as_str();
    let rest = if phrase.is_stem() { rest.trim_start_matches(is_spaced) } else { rest };
    let in_word = (rest.starts_with(is_spaced) && wanted.ends_with(is_spaced))
        || (text[..at].ends_with(is_spaced) && wanted.starts_with(is_spaced));
    (!in_word).then_some(text.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found<'t>(phrases: &[&'static str], text: &'t str) -> Vec<&'t str> {
        let mut found = Vec::new();
        Matcher::new(phrases.to_vec()).find(text, |range, _| found.push(&text[range]));
        found
    }

    #[test]
    fn case_and_apostrophes_are_folded_in_any_script() {
        let phrases = ["i can't eat", "не так", "échec", "c'est", "ab"];
        let text = "I CAN’T eat. Не так, НЕ ТАК! Échec: Cʼest “Ab”";
        assert_eq!(
            found(&phrases, text),
            ["I CAN’T eat", "Не так", "НЕ ТАК", "Échec", "Cʼest", "Ab"]
        );
    }

    #[test]
    fn words_match_whole_and_dense_scripts_anywhere() {
        let phrases = ["ab", "ab und zu", "über", "да", "不对", "ないで"];
        let text = "Ab und zu grab abé éab darüber когда 好ab 这不对吧 行かないでね";
        assert_eq!(found(&phrases, text), ["Ab und zu", "Ab", "ab", "不对", "ないで"]);
    }
}
