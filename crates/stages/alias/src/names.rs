//! Finds names, and the initials that a conversation already uses.

use std::ops::Range;

use ctx_core::Turn;
use ctx_text::lists::List;
use ctx_text::terms::words;
use rustc_hash::FxHashSet;

/// How many words a name has.
const LENGTH: Range<usize> = 2..7;

static OPENERS: List = List::new("not-a-name");
static ABBREVIATIONS: List<2> = List::several(["abbreviation", "abbreviation-before-number"]);

/// Runs of capitalised words, such as "Harbour Pilotage Board".
pub fn names(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_joint =
        |bytes: &[u8]| matches!(bytes, [b'A'..=b'Z' | b'a'..=b'z' | 0x80.., b' ', b'A'..=b'Z']);
    let mut read = 0;
    let runs = std::iter::from_fn(move || {
        let space = read + text.as_bytes()[read..].windows(3).position(is_joint)? + 1;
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
        if length > 0 && OPENERS.holds(word) {
            (run.start, length) = (space + 1, length - 1);
        }
        Some((run, length))
    });
    runs.filter_map(|(range, length)| {
        let name = &text[range.clone()];
        let is_name = LENGTH.contains(&length)
            // "Order No. 12" goes on past its last capital.
            && !name.rsplit(' ').next().is_some_and(|last| ABBREVIATIONS.holds_exactly(last))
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
