//! Short word lists, written as one string with `|` between the items. They suit checks that run
//! on a few words of a turn; a [`Dictionary`](crate::Dictionary) suits a scan of all of it.

use std::iter::once;

use ctx_text::layout::marks::{Lanes, any_of, eight_bytes, marks};
use ctx_text::terms;

/// A list that is tried on every turn. It turns most texts away by their first word alone.
pub struct Openings {
    list: &'static str,
    first_words: [u64; 16],
}

impl Openings {
    /// Indexes a list at compile time.
    pub const fn new(list: &'static str) -> Self {
        let mut first_words = [0; _];
        let (mut rest, mut previous) = (list.as_bytes(), b'|');
        while let [byte, after @ ..] = rest {
            if previous == b'|' {
                let slot = first_word_slot(rest);
                first_words[slot / 64] |= 1 << (slot % 64);
            }
            (rest, previous) = (after, *byte);
        }
        Self { list, first_words }
    }

    /// The same as [`opens_with`].
    #[inline]
    pub fn strip<'a>(&self, text: &'a str) -> Option<&'a str> {
        let slot = first_word_slot(text.as_bytes());
        (self.first_words[slot / 64] >> (slot % 64) & 1 == 1)
            .then(|| opens_with(text, self.list))?
    }
}

/// A hash, below 1024, of the ASCII letters that a text opens with.
const fn first_word_slot(mut text: &[u8]) -> usize {
    let mut hash = 0u32;
    while let [letter @ (b'a'..=b'z' | b'A'..=b'Z'), rest @ ..] = text {
        (hash, text) = (hash.rotate_left(5) ^ (*letter | 0x20) as u32, rest);
    }
    (hash.wrapping_mul(0x9e37_79b9) >> 22) as usize
}

/// The length of a list's first item at the start of `text`, ignoring case and the style of
/// apostrophes.
fn prefix_length(text: &str, items: &[u8]) -> Option<usize> {
    let mut rest = text.as_bytes();
    for wanted in items.iter().take_while(|&&byte| byte != b'|') {
        rest = match rest {
            [byte, rest @ ..] if byte.eq_ignore_ascii_case(wanted) => rest,
            _ if *wanted == b'\'' => rest.strip_prefix("’".as_bytes())?,
            _ => return None,
        };
    }
    Some(text.len() - rest.len()).filter(|&length| length > 0)
}

/// Whether the word is an item of the list.
pub fn is_among(word: &str, list: &str) -> bool {
    matches(word, list).any(|length| length == word.len())
}

/// What follows the longest item that the text opens with, as whole words.
pub fn opens_with<'a>(text: &'a str, list: &str) -> Option<&'a str> {
    let is_whole = |length: &usize| !text[*length..].starts_with(char::is_alphanumeric);
    matches(text, list).filter(is_whole).max().map(|length| &text[length..])
}

/// Whether an item stands anywhere in the text, as whole words.
pub fn has_phrase(text: &str, list: &str) -> bool {
    terms::words(text).any(|word| opens_with(&text[word.range.start..], list).is_some())
}

/// The lengths of the items that the text starts with.
fn matches(text: &str, list: &str) -> impl Iterator<Item = usize> {
    let opening = eight_bytes(text.as_bytes(), 0).to_le_bytes().map(|byte| byte | 0x20);
    // An item may be one letter long, and an apostrophe may be spelt in another way.
    let bars = marks(list.as_bytes(), move |[bar, first, second]| {
        let is = |lanes: Lanes, at: usize| any_of(lanes | Lanes::splat(0x20), &[opening[at]]);
        any_of(bar, b"|") & is(first, 0) & (is(second, 1) | any_of(second, b"|'\0"))
    });
    let starts = once(0).chain(bars.map(|bar| bar + 1));
    starts.filter_map(|start| prefix_length(text, &list.as_bytes()[start..]))
}
