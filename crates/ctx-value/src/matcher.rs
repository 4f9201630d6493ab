//! Finds the phrases of [`cues`](crate::cues) in a sentence, with one look-up for most words.

use aho_corasick::AhoCorasick;
use ctx_text::layout::marks::eight_bytes;
use ctx_text::terms::for_each_ascii_word_start;

use crate::cues::Cues;

/// Phrases are filed by their first bytes: this many, or two if they are shorter.
const KEY_BYTES: usize = 5;
const BUCKETS: usize = 1 << 13;

struct Phrase {
    text: &'static str,
    cue: Cues,
    opens_clause: bool,
    whole_word: bool,
}

pub(crate) struct Matcher {
    /// Phrases that start with an ASCII letter or digit, sorted by bucket.
    spaced: Vec<(usize, Phrase)>,
    /// For each bucket, one more than the position of its first phrase, or zero.
    firsts: Box<[u16; BUCKETS]>,
    /// Phrases that may start anywhere.
    others: Vec<Phrase>,
    automaton: AhoCorasick,
}

#[inline]
fn bucket(head: u64, bytes: usize) -> usize {
    let key = (head | 0x2020_2020_2020_2020) << (64 - 8 * bytes);
    (key.rotate_left(32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - BUCKETS.ilog2()))
        as usize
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
        let (spaced, others): (Vec<_>, Vec<_>) = phrases.partition(|phrase| {
            phrase.text.len() >= 2 && phrase.text.starts_with(|c: char| c.is_ascii_alphanumeric())
        });
        let filed = |phrase: Phrase| {
            let bytes = if phrase.text.len() < KEY_BYTES { 2 } else { KEY_BYTES };
            (bucket(eight_bytes(phrase.text.as_bytes(), 0), bytes), phrase)
        };
        let mut spaced: Vec<_> = spaced.into_iter().map(filed).collect();
        spaced.sort_by_key(|(bucket, _)| *bucket);
        let mut firsts = Box::new([0; BUCKETS]);
        for (at, (bucket, _)) in spaced.iter().enumerate().rev() {
            firsts[*bucket] = at as u16 + 1;
        }
        let automaton = AhoCorasick::new(others.iter().map(|phrase| phrase.text));
        Self { spaced, firsts, others, automaton: automaton.expect("a few short phrases fit") }
    }

    /// The cues in a sentence.
    pub fn find(&self, sentence: &str) -> Cues {
        let mut cues = Cues::default();
        for_each_ascii_word_start(sentence, |start| {
            let head = eight_bytes(sentence.as_bytes(), start);
            let buckets = [bucket(head, KEY_BYTES), bucket(head, 2)];
            if self.firsts[buckets[0]] | self.firsts[buckets[1]] != 0 {
                cues = cues.with(self.starting_at(sentence, start, buckets));
            }
        });
        if !sentence.is_ascii() || memchr::memchr(b'#', sentence.as_bytes()).is_some() {
            for hit in self.automaton.find_overlapping_iter(sentence) {
                cues = cues.with(self.others[hit.pattern()].cue_at(sentence, hit.start()));
            }
        }
        cues
    }

    #[inline(never)]
    fn starting_at(&self, sentence: &str, start: usize, buckets: [usize; 2]) -> Cues {
        let (mut cues, rest) = (Cues::default(), &sentence.as_bytes()[start..]);
        for own in buckets {
            let Some(first) = self.firsts[own].checked_sub(1) else { continue };
            for (_, phrase) in
                self.spaced[first.into()..].iter().take_while(|(bucket, _)| *bucket == own)
            {
                let text = phrase.text.as_bytes();
                if rest.get(..text.len()).is_some_and(|head| head.eq_ignore_ascii_case(text)) {
                    cues = cues.with(phrase.cue_at(sentence, start));
                }
            }
        }
        cues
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
