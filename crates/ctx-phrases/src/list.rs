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
    items(list).any(|item| prefix_length(word, item) == Some(word.len()))
}

/// What follows the longest item that the text opens with, as whole words.
pub fn opens_with<'a>(text: &'a str, list: &str) -> Option<&'a str> {
    let rests = items(list).filter_map(|item| Some(&text[prefix_length(text, item)?..]));
    rests.filter(|rest| !rest.starts_with(char::is_alphanumeric)).min_by_key(|rest| rest.len())
}

/// Whether an item stands anywhere in the text, as whole words.
pub fn has_phrase(text: &str, list: &str) -> bool {
    terms::words(text).any(|word| opens_with(&text[word.range.start..], list).is_some())
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(['|'])
}
