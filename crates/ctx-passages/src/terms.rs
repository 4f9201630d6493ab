//! Reads the terms of passages, and stems only the words that could be a question's.
//!
//! Stemming takes longer than all the rest of the ranking. It changes the end of an English word,
//! so one that starts like no word of the question cannot match it.

use std::ops::Range;
use std::sync::LazyLock;

use ctx_text::lists::{Language, List};
use ctx_text::terms::{Script, Word, for_each_term, hash_word, words};
use rustc_hash::FxHashMap;

use crate::question::Question;

static IRREGULAR: List = List::new("irregular");

enum Exception {
    StopWord,
    /// "Wrote" does not start like "write".
    Irregular,
}

static EXCEPTIONS: LazyLock<FxHashMap<u64, Exception>> = LazyLock::new(|| {
    let hashes = |list| {
        let entries = Language::ENGLISH.entries(list);
        entries.map(|entry| hash_word(entry.split(' ').next().unwrap_or(entry)))
    };
    let irregular = hashes("irregular").map(|hash| (hash, Exception::Irregular));
    irregular.chain(hashes("stop").map(|hash| (hash, Exception::StopWord))).collect()
});

/// One for each pair of letters.
type Openings = [bool; 26 * 26];

pub struct TermReader {
    language: Language,
    /// How the question's words start. Without it, every word is stemmed.
    openings: Option<Openings>,
}

impl TermReader {
    pub fn new(question: &Question, language: Language) -> Self {
        let (mut openings, mut is_english) = ([false; _], language == Language::ENGLISH);
        for text in [&question.words, &question.context] {
            for word in words(text) {
                is_english &= word.script == Script::Spaced;
                let spelling = &text[word.range];
                let forms = [spelling, IRREGULAR.value(spelling).unwrap_or(spelling)];
                let is_stop = matches!(EXCEPTIONS.get(&word.hash), Some(Exception::StopWord));
                forms.into_iter().filter_map(opening).for_each(|at| openings[at] |= !is_stop);
            }
        }
        Self { language, openings: is_english.then_some(openings) }
    }

    /// Visits the id and the place of each term.
    pub fn read(&self, text: &str, mut visit: impl FnMut(u32, Range<usize>)) {
        let Some(openings) = &self.openings else {
            return for_each_term(text, self.language, |term| visit(term.id, term.range));
        };
        words(text).for_each(|Word { range, hash, .. }| {
            let may_match = match EXCEPTIONS.get(&hash) {
                Some(Exception::StopWord) => return,
                Some(Exception::Irregular) => true,
                None => opening(&text[range.clone()]).is_none_or(|at| openings[at]),
            };
            let spelling = &text[range.clone()];
            if may_match {
                for_each_term(spelling, self.language, |term| visit(term.id, range.clone()));
            } else {
                // Such a word can only link passages, as a name does: "Brekke", "Brekke's".
                let singular = spelling.strip_suffix('s').map(|w| w.trim_end_matches(['\'', '’']));
                visit(singular.map_or(hash, hash_word) as u32, range);
            }
        });
    }
}

/// The position in [`Openings`] of a word that starts with two ASCII letters.
fn opening(word: &str) -> Option<usize> {
    let letters = word.as_bytes().first_chunk::<2>()?;
    let [first, second] = letters.map(|byte| usize::from((byte | 0x20).wrapping_sub(b'a')));
    (first < 26 && second < 26).then_some(first * 26 + second)
}
