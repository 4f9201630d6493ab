//! Short word lists, written as one string with `|` between the items. They suit checks that run
//! on a few words of a turn; a [`Dictionary`](crate::Dictionary) suits a scan of all of it.

use ctx_text::terms;

/// The length of `phrase` at the start of `text`, ignoring case and the style of apostrophes.
fn prefix_length(text: &str, phrase: &str) -> Option<usize> {
    let mut rest = text;
    for wanted in phrase.chars() {
        rest = rest.strip_prefix(|c: char| {
            c.eq_ignore_ascii_case(&wanted) || (c, wanted) == ('’', '\'')
        })?;
    }
    Some(text.len() - rest.len())
}

/// Whether the word is an item of the list.
pub fn is_among(word: &str, list: &str) -> bool {
    candidates(list, word).any(|item| prefix_length(word, item) == Some(word.len()))
}

/// What follows the longest item that the text opens with, as whole words.
pub fn opens_with<'a>(text: &'a str, list: &str) -> Option<&'a str> {
    let rests = candidates(list, text).filter_map(|item| Some(&text[prefix_length(text, item)?..]));
    rests.filter(|rest| !rest.starts_with(char::is_alphanumeric)).min_by_key(|rest| rest.len())
}

/// Whether an item stands anywhere in the text, as whole words.
pub fn has_phrase(text: &str, list: &str) -> bool {
    terms::words(text).any(|word| opens_with(&text[word.range.start..], list).is_some())
}

/// The items that start with the text's first byte, which is all that most calls need to see.
fn candidates<'a>(list: &'a str, text: &str) -> impl Iterator<Item = &'a str> {
    let first = text.bytes().next().unwrap_or(0);
    let bytes = list.as_bytes();
    memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), bytes)
        .filter(|&at| at == 0 || bytes[at - 1] == b'|')
        .map(|at| &list[at..memchr::memchr(b'|', &bytes[at..]).map_or(list.len(), |end| at + end)])
}
