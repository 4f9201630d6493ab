//! Fits an entry's short form into its sentence.

use std::ops::Range;

use ctx_text::lists::capitalise;

use crate::entry::Entry;
use crate::tokens::{next_token, starts_sentence};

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
        Some((
            stem.len()..range.end,
            format!(
                "{} {short}",
                if self
                    .stated_article()
                    .map_or_else(|| takes_an(&self.short), |article| article == "an")
                {
                    "n"
                } else {
                    ""
                }
            ),
        ))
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

/// Whether a word starts with a vowel sound. An acronym is taken to be spelt out.
fn takes_an(word: &str) -> bool {
    if word.bytes().take(2).all(|byte| byte.is_ascii_uppercase()) {
        return word.starts_with(['A', 'E', 'F', 'H', 'I', 'L', 'M', 'N', 'O', 'R', 'S', 'X']);
    }
    let word = word.to_ascii_lowercase();
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
    starts(&["hour", "honest", "honor", "honour", "heir", "unim", "unin", "8"])
        || (word.starts_with(['a', 'e', 'i', 'o', 'u'])
            && !starts(&["us", "uni", "uti", "ubi", "eu", "one", "once"]))
}
