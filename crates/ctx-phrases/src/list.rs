//! Short word lists, written as one string with `|` between the items. They suit checks that run
//! on a few words of a turn; a [`Dictionary`](crate::Dictionary) suits a scan of all of it.

use std::iter::once;

use ctx_text::layout::marks::{Lanes, any_of, eight_bytes, marks};
use ctx_text::terms;

/// A list that is tried on every turn. It turns most texts away by their first words alone.
pub struct Openings {
    list: &'static str,
    /// A bit for the first words of each item.
    openings: [u64; SLOTS / 64],
}

const SLOTS: usize = 4096;
const WORDS_HASHED: usize = 3;
/// More bytes than those words of any item take.
const REACH: usize = 64;

impl Openings {
    /// Indexes a list at compile time.
    pub const fn new(list: &'static str) -> Self {
        let mut openings = [0; _];
        let (mut rest, mut previous) = (list.as_bytes(), b'|');
        while let [byte, after @ ..] = rest {
            if previous == b'|' {
                let slot = word_slots(rest)[WORDS_HASHED - 1];
                openings[slot / 64] |= 1 << (slot % 64);
            }
            (rest, previous) = (after, *byte);
        }
        Self { list, openings }
    }

    /// The same as [`opens_with`].
    #[inline]
    pub fn strip<'a>(&self, text: &'a str) -> Option<&'a str> {
        let slots = word_slots(&text.as_bytes()[..text.len().min(REACH)]);
        let is_set = |slot: &usize| self.openings[slot / 64] >> (slot % 64) & 1 == 1;
        slots.iter().any(is_set).then(|| opens_with(text, self.list))?
    }
}

/// Hashes of the first run of ASCII letters, of the first two and so on, up to a `|`.
const fn word_slots(mut text: &[u8]) -> [usize; WORDS_HASHED] {
    let (mut slots, mut hash, mut word) = ([0; _], 0u32, 0);
    while word < WORDS_HASHED {
        while let [letter @ (b'a'..=b'z' | b'A'..=b'Z'), rest @ ..] = text {
            (hash, text) = (hash.rotate_left(5) ^ (*letter | 0x20) as u32, rest);
        }
        while let [b' ' | b'\'' | b'-' | b',' | 0x80.., rest @ ..] = text {
            text = rest;
        }
        slots[word] = (hash.wrapping_mul(0x9e37_79b9) >> (32 - SLOTS.ilog2())) as usize;
        word += 1;
    }
    slots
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
