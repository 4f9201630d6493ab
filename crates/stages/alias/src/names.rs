//! Finds names, and the initials that a conversation already uses.

use std::ops::Range;

use ctx_core::Turn;
use ctx_phrases::is_among;
use ctx_text::layout::marks::{any_of, between, letters, marks};
use ctx_text::terms::words;
use rustc_hash::FxHashSet;

/// How many words a name has.
const LENGTH: Range<usize> = 2..7;

/// Words that have a capital only because they open a sentence.
const OPENERS: &str = "the|a|an|this|that|our|your|my|in|on|at|for|to|by|with|from|as|if|when|\
    while|and|but|is|are|was|does|do|did|can|use|using|ask|dear|hi|hey|thanks";

/// Runs of capitalised words, such as "Harbour Pilotage Board".
pub fn names(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut joints = marks(text.as_bytes(), |[last, space, capital]| {
        letters(last) & any_of(space, b" ") & between(capital, b'A', b'Z')
    });
    let mut read = 0;
    let runs = std::iter::from_fn(move || {
        let space = joints.next_from(read)? + 1;
        let in_word = |c: char| c < '\u{2e80}' && (c.is_alphanumeric() || matches!(c, '\'' | '’'));
        let word = text[text[..space].trim_end_matches(in_word).len()..space]
            .trim_start_matches(['\'', '’']);
        let mut run = space - word.len()..space;
        let mut length = usize::from(word.starts_with(|first: char| first.is_ascii_uppercase()));
        while length > 0 && matches!(text.as_bytes()[run.end..], [b' ', b'A'..=b'Z', ..]) {
            run.end += words(&text[run.end..]).next()?.range.end;
            length += 1;
        }
        read = run.end;
        if length > 0 && is_among(word, OPENERS) {
            (run.start, length) = (space + 1, length - 1);
        }
        Some((run, length))
    });
    runs.filter_map(|(range, length)| {
        let name = &text[range.clone()];
        let is_name = LENGTH.contains(&length)
            && name.contains(char::is_lowercase)
            && name.split(' ').all(|word| word.len() > 1 && word.chars().all(char::is_alphabetic));
        is_name.then_some(range)
    })
}

pub fn initials(name: &str) -> String {
    name.split(' ').filter_map(|word| word.chars().next()).collect()
}

/// The runs of capitals in a conversation, system prompt and tool calls included. Turns are read
/// only once an alias is in question, and each only once.
pub struct Acronyms<'a> {
    turns: &'a [Turn],
    read: usize,
    seen: FxHashSet<&'a [u8]>,
}

impl<'a> Acronyms<'a> {
    pub fn new(turns: &'a [Turn]) -> Self {
        Self { turns, read: 0, seen: FxHashSet::default() }
    }

    /// Whether these letters stand in the first `horizon` turns. The horizon may only grow.
    pub fn is_used(&mut self, letters: &str, horizon: usize) -> bool {
        for turn in &self.turns[self.read..horizon] {
            let texts = turn.parts.iter().map(|part| &*part.text);
            for text in texts.chain(turn.calls.iter().map(|call| call.arguments.as_str())) {
                let runs = text.as_bytes().split(|byte| !byte.is_ascii_uppercase());
                self.seen.extend(runs.filter(|run| LENGTH.contains(&run.len())));
            }
        }
        self.read = horizon;
        self.seen.contains(letters.as_bytes())
    }
}
