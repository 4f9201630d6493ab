//! Short word lists, written as one string with `|` between the items. They suit checks that run
//! on a few words of a turn; a [`Dictionary`](crate::Dictionary) suits a scan of all of it.

use std::iter::once;

use ctx_text::layout::marks::{Lanes, any_of, eight_bytes, marks};
use ctx_text::terms;

/// A list that is tried on every turn. It turns most texts away by their first bytes alone.
pub struct Openings {
    list: &'static str,
    /// A bit for the first bytes of each item, with either style of apostrophe.
    bits: [u64; SLOTS / 64],
    /// For each word of `bits`, the part of the list that has all its items.
    spans: [(u16, u16); SLOTS / 64],
}

const SLOTS: usize = 4096;
/// An item is known by as many of its first bytes as it can fill.
const LENGTHS: [usize; 3] = [8, 4, 2];

/// The slot of the first bytes of this little-endian number, in any case.
const fn slot(bytes: u64, length: usize) -> usize {
    let key = (bytes | u64::from_le_bytes([0x20; 8])) & u64::MAX >> (64 - 8 * length);
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
}

/// The slot of an item, when its apostrophes are spelt so.
const fn item_slot(mut item: &[u8], apostrophe: &str) -> usize {
    let (mut bytes, mut length) = ([0; 16], 0);
    while let [byte, rest @ ..] = item
        && length < 8
    {
        let spelling =
            if *byte == b'\'' { apostrophe.as_bytes() } else { std::slice::from_ref(byte) };
        bytes.split_at_mut(length).1.split_at_mut(spelling.len()).0.copy_from_slice(spelling);
        (item, length) = (rest, length + spelling.len());
    }
    let mut filled = 0;
    while LENGTHS[filled] > length {
        filled += 1;
    }
    slot(u128::from_le_bytes(bytes) as u64, LENGTHS[filled])
}

impl Openings {
    /// Indexes a list at compile time. Each item must have two bytes or more.
    pub const fn new(list: &'static str) -> Self {
        let mut openings = Self { list, bits: [0; _], spans: [(0, 0); _] };
        let (bytes, mut start, mut end) = (list.as_bytes(), 0, 0);
        while end <= bytes.len() {
            if end == bytes.len() || bytes[end] == b'|' {
                let item = bytes.split_at(end).0.split_at(start).1;
                openings.insert(item_slot(item, "'"), start, end);
                openings.insert(item_slot(item, "’"), start, end);
                start = end + 1;
            }
            end += 1;
        }
        openings
    }

    const fn insert(&mut self, slot: usize, start: usize, end: usize) {
        let word = slot / 64;
        let first = if self.bits[word] == 0 { start as u16 } else { self.spans[word].0 };
        self.spans[word] = (first, end as u16);
        self.bits[word] |= 1 << (slot % 64);
    }

    /// The same as [`opens_with`].
    #[inline]
    pub fn strip<'a>(&self, text: &'a str) -> Option<&'a str> {
        let slots = LENGTHS.map(|length| slot(eight_bytes(text.as_bytes(), 0), length));
        let is_set = |slot: &usize| self.bits[slot / 64] >> (slot % 64) & 1 == 1;
        let rests = slots.into_iter().filter(is_set).filter_map(|slot| {
            let (start, end) = self.spans[slot / 64];
            opens_with(text, &self.list[start.into()..end.into()])
        });
        rests.min_by_key(|rest| rest.len())
    }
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
    let bars = marks(list.as_bytes(), move |[bar, first, second, third]| {
        let is = |lanes: Lanes, at: usize| any_of(lanes | Lanes::splat(0x20), &[opening[at]]);
        let ends = |lanes: Lanes| any_of(lanes, b"|'\0");
        any_of(bar, b"|")
            & is(first, 0)
            & (ends(second) | is(second, 1) & (ends(third) | is(third, 2)))
    });
    let starts = once(0).chain(bars.map(|bar| bar + 1));
    starts.filter_map(|start| prefix_length(text, &list.as_bytes()[start..]))
}
