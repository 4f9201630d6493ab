//! The words around a place in a text.

use ctx_text::layout::list_marker;

/// The bytes on each side of a place that decide its language, or hold the words around it.
const REACH: usize = 120;

/// The last [`REACH`] bytes of a text. Looking no further keeps the work for each hit constant.
pub(crate) fn tail(before: &str) -> &str {
    &before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..]
}

/// The first [`REACH`] bytes of a text.
pub(crate) fn head(after: &str) -> &str {
    &after[..after.floor_char_boundary(REACH)]
}

fn in_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '\'' | '’')
}

/// The word or comma that comes next. Any other punctuation, and the end of a line, is `.`.
pub fn next_token(after: &str) -> &str {
    let rest = head(after).trim_start_matches(' ');
    match rest.len() - rest.trim_start_matches(in_word).len() {
        0 if rest.starts_with(',') => ",",
        0 => ".",
        length => &rest[..length],
    }
}

/// The words and commas before a place, nearest first, up to any other punctuation.
pub fn previous_tokens(before: &str) -> impl Iterator<Item = &str> {
    let mut rest = tail(before);
    std::iter::from_fn(move || {
        let trimmed = rest.trim_end_matches([' ', '-']);
        rest = trimmed.strip_suffix(',').unwrap_or_else(|| trimmed.trim_end_matches(in_word));
        (rest.len() < trimmed.len()).then(|| &trimmed[rest.len()..])
    })
}

/// Whether a sentence starts right after this text.
pub fn starts_sentence(before: &str) -> bool {
    let (above, line) = tail(before).rsplit_once('\n').unwrap_or(("", tail(before)));
    let closed =
        |text: &str| text.trim_end_matches([' ', '\r', '*']).ends_with(['.', '!', '?', ':']);
    if line.trim().is_empty() {
        return closed(above) || !above.trim_end_matches([' ', '\r']).ends_with(in_word);
    }
    closed(line) || list_marker(line) == Some(line.len())
}
