//! Finds names, and the initials that a conversation already uses.

use std::ops::Range;

use ctx_core::{Text, Turn};
use ctx_phrases::{Word, is_among, words};
use rustc_hash::FxHashSet;

/// How many words a name has.
const LENGTH: Range<usize> = 2..7;

/// Words that have a capital only because they open a sentence.
const OPENERS: &str = "the|a|an|this|that|our|your|my|in|on|at|for|to|by|with|from|as|if|when|\
    while|and|but|is|are|was|does|do|did|can|use|using|ask|dear|hi|hey|thanks";

/// Runs of capitalised words, such as "Harbour Pilotage Board".
pub fn names(text: &Text) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let is_capitalised = |word: &Word| bytes[word.range().start].is_ascii_uppercase();
    let joined = move |first: &Word, second: &Word| {
        is_capitalised(first)
            && is_capitalised(second)
            && text[first.range().end..second.range().start] == *" "
    };
    words(text).chunk_by(joined).filter(|run| run.len() > 1).filter_map(|run| {
        let run = &run[usize::from(is_among(&text[run[0].range()], OPENERS))..];
        let range = run[0].range().start..run[run.len() - 1].range().end;
        let name = &text[range.clone()];
        let is_name = LENGTH.contains(&run.len())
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
