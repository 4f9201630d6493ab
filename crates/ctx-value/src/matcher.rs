//! Finds the phrases of [`cues`](crate::cues) in a text, with one look-up for most words.

use aho_corasick::AhoCorasick;
use ctx_text::layout::marks::{between, marks};
use ctx_text::terms::Sieve;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::cues::Cues;
use crate::{Unit, UnitKind};

pub type UnitCues = SmallVec<[Cues; 8]>;

struct Phrase {
    text: &'static str,
    cue: Cues,
    opens_clause: bool,
    whole_word: bool,
}

pub struct Matcher {
    sieve: Sieve,
    /// Phrases that start with an ASCII letter or digit, by their key in the sieve.
    spaced: FxHashMap<u64, Vec<Phrase>>,
    /// Phrases that may start anywhere.
    others: Vec<Phrase>,
    automaton: AhoCorasick,
    /// Whether each of those starts with a character that [`letters_of`] finds.
    others_are_letters: bool,
}

/// Where characters outside ASCII start, but for the dashes and curly quotes that English has too.
fn letters_of(text: &str) -> impl Iterator<Item = usize> {
    marks(text.as_bytes(), |[byte]| between(byte, 0xc0, 0xe1) | between(byte, 0xe3, 0xff))
}

impl Matcher {
    pub fn new(lists: &[(Cues, &'static str)]) -> Self {
        let entries = lists.iter().flat_map(|&(cue, list)| list.split(',').map(move |e| (cue, e)));
        let phrases = entries.map(|(cue, entry)| Phrase {
            text: entry.trim_matches(['^', '~']),
            cue,
            opens_clause: entry.starts_with('^'),
            whole_word: !entry.ends_with('~'),
        });
        let (words, others): (Vec<_>, Vec<_>) = phrases
            .partition(|phrase| phrase.text.starts_with(|c: char| c.is_ascii_alphanumeric()));
        let sieve = Sieve::new(words.iter().map(|phrase| phrase.text));
        let spaced = sieve.file(words, |phrase| phrase.text);
        let automaton = AhoCorasick::new(others.iter().map(|phrase| phrase.text));
        Self {
            sieve,
            spaced,
            others_are_letters: others
                .iter()
                .all(|phrase| letters_of(phrase.text).next() == Some(0)),
            others,
            automaton: automaton.expect("a few short phrases fit"),
        }
    }

    /// The cues in a sentence.
    pub fn find(&self, sentence: &str) -> Cues {
        let mut cues = Cues::default();
        self.for_each_hit(sentence, |start, phrase| {
            cues = cues.with(phrase.cue_at(sentence, start))
        });
        cues
    }

    /// The cues in each of a text's units. One pass over the text is quicker than one a unit.
    pub fn find_in_each(&self, text: &str, units: &[Unit]) -> UnitCues {
        let mut cues: UnitCues = smallvec![Cues::default(); units.len()];
        self.for_each_hit(text, |start, phrase| {
            let index = units.partition_point(|unit| unit.range.end < start + phrase.text.len());
            if let Some(unit) = units.get(index).filter(|unit| unit.range.start <= start)
                && !matches!(unit.kind, UnitKind::Code | UnitKind::Label)
            {
                let cue = phrase.cue_at(&text[unit.range.clone()], start - unit.range.start);
                cues[index] = cues[index].with(cue);
            }
        });
        cues
    }

    /// Visits each place that has the text of a phrase.
    fn for_each_hit(&self, text: &str, mut visit: impl FnMut(usize, &Phrase)) {
        self.sieve.for_each_place(text, |start| self.starting_at(text, start, &mut visit));
        if !self.others_are_letters || letters_of(text).next().is_some() {
            for hit in self.automaton.find_overlapping_iter(text) {
                visit(hit.start(), &self.others[hit.pattern()]);
            }
        }
    }

    #[inline(never)]
    fn starting_at(&self, text: &str, start: usize, visit: &mut impl FnMut(usize, &Phrase)) {
        let rest = &text.as_bytes()[start..];
        for phrase in self.sieve.keys(text, start).filter_map(|key| self.spaced.get(&key)).flatten()
        {
            let wanted = phrase.text.as_bytes();
            if rest.get(..wanted.len()).is_some_and(|head| head.eq_ignore_ascii_case(wanted)) {
                visit(start, phrase);
            }
        }
    }
}

impl Phrase {
    /// Its cue, if it counts where its text was found.
    fn cue_at(&self, sentence: &str, start: usize) -> Cues {
        let is_letter =
            |at: usize| sentence.as_bytes().get(at).is_some_and(u8::is_ascii_alphabetic);
        let end = start + self.text.len();
        let in_word = self.whole_word && is_letter(end - 1) && is_letter(end);
        let counts = !in_word && (!self.opens_clause || opens_clause(&sentence[..start]));
        if counts { self.cue } else { Cues::default() }
    }
}

/// Whether a clause starts after this text.
fn opens_clause(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '*']);
    let word = &before[before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len()..];
    !before.ends_with(char::is_alphanumeric)
        || ["please", "also", "but", "just"].iter().any(|w| w.eq_ignore_ascii_case(word))
}
