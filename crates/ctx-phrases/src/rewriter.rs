//! Collects the swaps for one text, and keeps only those that pay.

use std::cell::OnceCell;
use std::ops::Range;

use ctx_core::{Role, Text, View};
use ctx_text::splice;

use crate::pasted::pasted_from;
use crate::prose::{has_code, head, tail};
use crate::spans::Spans;
use crate::{Authored, Dictionary, Entry, is_editable, next_token, starts_sentence};

/// The text with its first letter in upper case.
pub fn capitalise(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Whether a word starts with a vowel sound. An acronym is taken to be spelt out.
pub(crate) fn takes_an(word: &str) -> bool {
    if word.bytes().take(2).all(|byte| byte.is_ascii_uppercase()) {
        return word.starts_with(['A', 'E', 'F', 'H', 'I', 'L', 'M', 'N', 'O', 'R', 'S', 'X']);
    }
    let word = word.to_ascii_lowercase();
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
    starts(&["hour", "honest", "honor", "honour", "heir", "unim", "unin", "8"])
        || (word.starts_with(['a', 'e', 'i', 'o', 'u'])
            && !starts(&["us", "uni", "uti", "ubi", "eu", "one", "once"]))
}

/// The swaps for one text. They must be offered in order; one that overlaps an earlier one, or text
/// that the user protected, is ignored.
pub struct Rewriter<'a> {
    view: &'a View<'a>,
    text: &'a Text,
    protected: OnceCell<Spans>,
    swaps: Vec<(Range<usize>, String)>,
    saves: bool,
    spares_pasted: bool,
}

impl<'a> Rewriter<'a> {
    /// Starts with no swaps.
    pub fn new(view: &'a View<'a>, text: &'a Text) -> Self {
        Self {
            view,
            text,
            protected: OnceCell::new(),
            swaps: Vec::new(),
            saves: false,
            spares_pasted: false,
        }
    }

    /// For changes of wording, which also leave alone what a user has pasted.
    pub fn of_own_words(view: &'a View<'a>, authored: &Authored<'a>) -> Self {
        let spares_pasted = authored.turn.role == Role::User;
        Self { spares_pasted, ..Self::new(view, &authored.part.text) }
    }

    fn is_free(&self, range: &Range<usize>) -> bool {
        let protected = self.protected.get_or_init(|| {
            let mut spans = (self.view.protected)(self.text);
            let pasted = self.spares_pasted.then(|| pasted_from(self.text)).flatten();
            spans.extend(pasted.map(|start| start..self.text.len()));
            Spans::new(spans)
        });
        self.swaps.last().is_none_or(|(last, _)| last.end <= range.start)
            && !protected.overlaps(range)
    }

    /// Makes a swap that the caller knows to save tokens.
    pub fn replace(&mut self, range: Range<usize>, replacement: impl Into<String>) {
        if self.is_free(&range) {
            self.swaps.push((range, replacement.into()));
            self.saves = true;
        }
    }

    /// Makes a swap if it saves tokens where it stands, or if it is `plain` and costs none.
    pub fn offer(&mut self, range: Range<usize>, replacement: String, plain: bool) {
        if !self.is_free(&range) {
            return;
        }
        // No token crosses a space, so the words that the swap touches are context enough.
        let (before, after) = (tail(&self.text[..range.start]), head(&self.text[range.end..]));
        let before = &before[before.rfind(' ').unwrap_or(0)..];
        let after = &after[..after.find(' ').unwrap_or(after.len())];
        let old =
            (self.view.count)(&self.text[range.start - before.len()..range.end + after.len()]);
        let new = (self.view.count)(&[before, &replacement, after].concat());
        if new < old || (plain && new == old) {
            self.saves |= new < old;
            self.swaps.push((range, replacement));
        }
    }

    /// Offers the swaps of a dictionary that lie within this range.
    pub fn apply(&mut self, dictionary: &Dictionary, within: Range<usize>) {
        let text = self.text;
        dictionary.find(text, |range, entry| {
            if within.start <= range.start
                && range.end <= within.end
                && (entry.long.contains([' ', ',']) || !has_code(text))
                && is_editable(text, &range)
                && let Some((range, replacement)) = entry.swap(text, range)
            {
                self.offer(range, replacement, entry.is_plain());
            }
        });
    }

    /// The new text, if a swap saved something.
    pub fn finish(self) -> Option<String> {
        self.saves.then(|| splice(self.text, &self.swaps))
    }
}

impl Entry {
    /// What to replace, and with what, so that capitals and articles come out right. There is no
    /// swap for what looks like a name, or where an acronym is being explained.
    pub fn swap(&self, text: &str, range: Range<usize>) -> Option<(Range<usize>, String)> {
        let (before, found, after) =
            (&text[..range.start], &text[range.clone()], &text[range.end..]);
        let capital = found != self.long;
        if capital {
            let in_name = !found.contains([' ', ','])
                && !matches!(next_token(after), "I" | ",")
                && !next_token(after).starts_with(char::is_lowercase);
            if found != capitalise(&self.long) || !starts_sentence(before) || in_name {
                return None;
            }
        }
        // "I" has its capital anywhere.
        let capital = capital || (found.starts_with('I') && starts_sentence(before));
        if self.short.is_empty() {
            return deletion(text, range, capital);
        }
        if self.is_acronym() && is_explained(text, &range, self.short.trim_end_matches('s')) {
            return None;
        }
        let short = if capital && !self.is_acronym() {
            capitalise(&self.short)
        } else {
            self.short.clone()
        };
        let stem = before.strip_suffix("n ").or_else(|| before.strip_suffix(' ')).unwrap_or("");
        let is_article = match stem.strip_suffix(['a', 'A']) {
            Some(rest) if stem.ends_with('A') => starts_sentence(rest),
            Some(rest) => rest.is_empty() || rest.ends_with([' ', '\n', '(']),
            None => false,
        };
        if !is_article {
            return Some((range, short));
        }
        Some((stem.len()..range.end, format!("{} {short}", if self.takes_an() { "n" } else { "" })))
    }
}

/// Whether a long form stands beside its acronym, or beside a bracket that may hold another.
fn is_explained(text: &str, range: &Range<usize>, acronym: &str) -> bool {
    const NEARBY: usize = 48;
    let start = text.floor_char_boundary(range.start.saturating_sub(NEARBY));
    text[range.end..].starts_with(" (")
        || text[start..text.floor_char_boundary(range.end + NEARBY)].contains(acronym)
}

/// Removes a phrase and the space after it, and hands its capital on to the next word.
fn deletion(text: &str, range: Range<usize>, capital: bool) -> Option<(Range<usize>, String)> {
    let rest = text[range.end..].strip_prefix(' ')?;
    let next = next_token(rest);
    if !rest.starts_with(char::is_alphanumeric) {
        return None;
    }
    let (start, end) = (range.end + 1, range.end + 1 + next.len());
    let is_common = (next.len() > 1 || next == "a")
        && !next.contains(|c: char| c.is_uppercase() || c.is_numeric())
        && text[end..].starts_with([' ', ',']);
    let next = if capital && is_common { capitalise(next) } else { text[start..end].to_owned() };
    Some((range.start..end, next))
}
