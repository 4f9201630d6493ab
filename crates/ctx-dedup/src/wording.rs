//! Whether one chunk says all that another says.
//!
//! No list can name every word that matters, in every language. So the other's sentences must
//! stand in it word for word and in one run. Only a word's first capital, spacing and typography
//! may differ.

use std::cmp::Ordering;

use crate::words::{FULL_STOPS, plain, words};

/// Text that runs on for more words than this without closing a sentence has no punctuation.
const LONGEST_SENTENCE: usize = 40;

/// Units whose capitals matter: `Mb` is not `MB`, nor `mW` `MW`.
const CASED_UNITS: [&str; 9] = ["kb", "mb", "gb", "tb", "mbps", "gbps", "mw", "mwh", "mv"];

pub(crate) struct Wording {
    /// The words in plain spelling, a space apart.
    text: String,
    /// Where in `text` each sentence starts.
    sentences: Vec<usize>,
    /// Whether a splitter has plainly cut it off in mid-sentence, at its start and at its end.
    is_cut: [bool; 2],
}

impl Wording {
    pub(crate) fn of(chunk: &str) -> Self {
        let has_capitals = chunk.contains(char::is_uppercase);
        let (mut text, mut sentences) = (String::with_capacity(chunk.len()), Vec::new());
        let is_shouted = !chunk.contains(char::is_lowercase);
        let (mut previous, mut count, mut depth) = (0..0, 0, None);
        for range in words(chunk, true) {
            let (before, word) = (&chunk[previous.clone()], &chunk[range.clone()]);
            let gap = &chunk[previous.end..range.start];
            let breaks_line = gap.contains('\n');
            let may_open = closes_sentence(before)
                || before.ends_with(']')
                || (breaks_line && !before.ends_with([':', ',', '：']));
            if count > 0 {
                text.push(' ');
            }
            if count == 0 || (may_open && !(has_capitals && word.starts_with(char::is_lowercase))) {
                sentences.push(text.len());
            }
            // In code and in tables, indentation and empty cells say something.
            let blanks = gap.rsplit('\n').next().unwrap_or(gap);
            // Ahead of the first line that opens a block, indentation is only a way to wrap.
            if breaks_line && (depth.is_some() || before.ends_with([':', '{'])) {
                match blanks.len().cmp(&depth.replace(blanks.len()).unwrap_or(0)) {
                    Ordering::Greater => text.push('→'),
                    Ordering::Less => text.push('←'),
                    Ordering::Equal => {}
                }
            } else if count > 0 && !breaks_line {
                text.extend(blanks.matches('\t').skip(1));
            }
            push_plain(&mut text, word, is_shouted);
            (previous, count) = (range, count + 1);
        }
        // A lone sentence may be all that its writer meant: "refunds are given" is not a piece of
        // "no refunds are given".
        let is_window = sentences.len() > 1 || count > LONGEST_SENTENCE;
        let opens_small = chunk.trim_start().starts_with(char::is_lowercase);
        let is_cut = [
            is_window && opens_small && (has_capitals || sentences.len() == 1),
            is_window && !closes_sentence(&chunk[previous]),
        ];
        Self { text, sentences, is_cut }
    }

    pub(crate) fn len(&self) -> usize {
        self.text.len()
    }

    /// Whether all of `other` stands here, from the start of a sentence to the end of one.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        let run = other.text.strip_suffix(FULL_STOPS).unwrap_or(&other.text).trim_end();
        if run.is_empty() {
            return self.text == other.text;
        }
        self.text.match_indices(run).any(|(start, _)| {
            let end = start + run.len();
            let next = self.sentences.get(self.sentences.partition_point(|&at| at < end));
            let rest = self.text[end..*next.unwrap_or(&self.text.len())].trim();
            let opens = self.sentences.binary_search(&start).is_ok()
                || (other.is_cut[0] && self.text[..start].ends_with(' '));
            let closes = rest.strip_prefix(FULL_STOPS).unwrap_or(rest).is_empty()
                || (other.is_cut[1] && self.text[end..].starts_with(' '));
            opens && closes
        })
    }
}

fn closes_sentence(word: &str) -> bool {
    let word = word.trim_end_matches(['"', '\'', ')', '”', '’', '»']);
    word.ends_with(FULL_STOPS) || word.ends_with(['?', '？', '؟'])
}

/// Adds a word with plain quotes and dashes, and in lower case unless it is a flag, a path, an
/// identifier, a unit, a lone letter, or has a capital inside while its chunk is not all capitals.
fn push_plain(text: &mut String, word: &str, is_shouted: bool) {
    let letters = word.trim_end_matches(|c: char| c.is_ascii_punctuation());
    let letters = letters.trim_start_matches(|c: char| c.is_ascii_digit());
    let later = letters.chars().next().map_or("", |first| &letters[first.len_utf8()..]);
    let is_letter = later.is_empty() && !matches!(letters, "A" | "I");
    let keeps_case = word.starts_with('-')
        || (!is_shouted && (is_letter || later.contains(char::is_uppercase)))
        || word.bytes().any(|byte| matches!(byte, b'/' | b'_' | b'='))
        || CASED_UNITS.iter().any(|unit| unit.eq_ignore_ascii_case(letters));
    let start = text.len();
    if keeps_case {
        text.extend(word.chars().map(plain));
    } else if word.is_ascii() {
        text.push_str(word);
        text[start..].make_ascii_lowercase();
    } else {
        text.extend(word.to_lowercase().chars().map(plain));
    }
}
