use std::ops::Range;

use super::stem::narrow;
use super::words::hash_ascii;
use crate::lists::List;
use crate::scan::{Lanes, alphanumeric, any_of, between, marks};

/// What sort of detail a fact is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FactKind {
    /// A URL, an e-mail address, a path or a file name.
    Address,
    /// A name from code, or a mix of letters and digits: `max_len`, `HashMap`, `INV-204`.
    Identifier,
    /// An amount, a version, a time, or a date in digits.
    Number,
    /// The name of a month or a weekday.
    Date,
    /// A capitalised word that does not open its sentence.
    Name,
}

/// A detail that cannot be guessed once it is gone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fact {
    /// The hash of its spelling, whatever its case.
    pub id: u32,
    /// Where it stands.
    pub range: Range<usize>,
    /// What sort it is.
    pub kind: FactKind,
}

impl Fact {
    #[inline]
    fn new(text: &[u8], range: Range<usize>, kind: FactKind) -> Self {
        Self { id: narrow(hash_ascii(text, range.clone())), range, kind }
    }
}

const LOWER: u8 = 1;
const UPPER: u8 = 2;
const DIGIT: u8 = 4;
const JOINER: u8 = 8;

static CLASSES: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = match byte as u8 {
            b'a'..=b'z' => LOWER,
            b'A'..=b'Z' => UPPER,
            b'0'..=b'9' => DIGIT,
            b'_' | b'.' | b'/' | b'@' | b'-' | b':' | b',' | b'\\' => JOINER,
            _ => 0,
        };
        byte += 1;
    }
    table
};

static CALENDAR: List = List::new("calendar");

/// The facts of a text, in order.
pub fn facts(text: &str) -> impl Iterator<Item = Fact> + '_ {
    let (bytes, mut at) = (text.as_bytes(), 0);
    // Each fact has a capital, a digit, or a mark ahead of a letter.
    let mut signs = marks(bytes, |[this, next]| {
        let joins = any_of(this, b"/_.:\\") & alphanumeric(next);
        between(this, b'0', b'9') | between(this, b'@', b'Z') | joins
    });
    let mut sign = None;
    std::iter::from_fn(move || {
        loop {
            if sign.is_none_or(|sign| sign < at) {
                let found = signs.next_from(at)?;
                if let Some(word) = capitalised_word(bytes, found) {
                    at = word.end;
                    match name_or_date(text, &word) {
                        Some(kind) => return Some(Fact::new(bytes, word, kind)),
                        None => continue,
                    }
                }
                let gap =
                    bytes[at..found].iter().rposition(|&byte| CLASSES[usize::from(byte)] == 0);
                (sign, at) = (Some(found), gap.map_or(at, |gap| at + gap + 1));
            }
            let (range, classes) = next_token(text, at)?;
            at = range.end;
            if classes == LOWER {
                continue;
            }
            if let Some(kind) = classify(text, &range, classes) {
                return Some(Fact::new(bytes, range, kind));
            }
        }
    })
}

/// The token that starts here, if it is a capital and small letters, as most with a sign are.
#[inline(always)]
fn capitalised_word(text: &[u8], start: usize) -> Option<Range<usize>> {
    let class = |at: usize| text.get(at).map_or(0, |&byte| CLASSES[usize::from(byte)]);
    let rest = Lanes::from_array(*text[start + 1..].first_chunk()?);
    let end = start + 1 + between(rest, b'a', b'z').to_bitmask().trailing_ones() as usize;
    let ends = (class(end) == 0) | ((class(end) == JOINER) & (class(end + 1) == 0));
    ((class(start) == UPPER) & (class(start.wrapping_sub(1)) == 0) & ends).then_some(start..end)
}

/// The next run of ASCII letters and digits with the joiners between them, and the classes in it.
#[inline]
fn next_token(text: &str, from: usize) -> Option<(Range<usize>, u8)> {
    let bytes = text.as_bytes();
    let class = |at: usize| bytes.get(at).map_or(0, |&byte| CLASSES[usize::from(byte)]);
    let start = (from..bytes.len()).find(|&at| class(at) & !JOINER != 0)?;
    let (mut end, mut classes) = (start, 0);
    loop {
        while class(end) & !JOINER != 0 {
            classes |= class(end);
            end += 1;
        }
        if class(end) != JOINER {
            return Some((start..end, classes));
        }
        if bytes[end..].starts_with(b"://") {
            let ends_url = |byte: &u8| !byte.is_ascii_graphic() || b"<>\"'`)]|,".contains(byte);
            let length = bytes[end..].iter().position(ends_url).unwrap_or(bytes.len() - end);
            let url = text[start..end + length].trim_end_matches(['.', ';', ':', '!', '?', '*']);
            return Some((start..start + url.len(), classes | JOINER));
        }
        let width = match &bytes[end..] {
            [b',' | b':', ..] if class(end - 1) & class(end + 1) == DIGIT => 1,
            [b':', b':', ..] | [b'_', b'_', ..] | [b'\\', b'_', ..] => 2,
            [b',' | b':', ..] => 0,
            _ => 1,
        };
        if width == 0 || class(end + width) & !JOINER == 0 {
            return Some((start..end, classes));
        }
        (end, classes) = (end + width, classes | JOINER);
    }
}

fn classify(text: &str, range: &Range<usize>, classes: u8) -> Option<FactKind> {
    let token = &text[range.clone()];
    if classes & (LOWER | UPPER) == 0 {
        return Some(FactKind::Number);
    }
    if classes & JOINER != 0 {
        let is_file = token.rsplit_once('.').is_some_and(|(name, suffix)| {
            name.len() > 1 && !name.ends_with('.') && suffix.starts_with(|c: char| c.is_lowercase())
        });
        let is_path = token.matches(['/', '\\']).count() > 1 || text[..range.start].ends_with('/');
        if is_file || is_path || token.contains('@') {
            return Some(FactKind::Address);
        }
        if token.contains(['_', ':']) {
            return Some(FactKind::Identifier);
        }
    }
    if classes & DIGIT != 0 {
        let has_unit = token.starts_with(|c: char| c.is_ascii_digit());
        return Some(if has_unit { FactKind::Number } else { FactKind::Identifier });
    }
    let is_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    if token.as_bytes().windows(2).any(is_hump) {
        return Some(FactKind::Identifier);
    }
    token.starts_with(|c: char| c.is_ascii_uppercase()).then(|| name_or_date(text, range))?
}

/// What a word with a capital is.
#[inline]
fn name_or_date(text: &str, range: &Range<usize>) -> Option<FactKind> {
    let word = Some(&text[range.clone()]).filter(|word| word.len() > 1)?;
    let before = text[..range.start].trim_end_matches([' ', '*', '"', '“', '(']);
    let inside_sentence = before.ends_with(|c: char| c.is_alphanumeric() || c == ',');
    if CALENDAR.holds_exactly(word) {
        return Some(FactKind::Date);
    }
    inside_sentence.then_some(FactKind::Name)
}

#[cfg(test)]
mod tests {
    use super::FactKind::*;
    use super::*;

    #[test]
    fn finds_each_kind_with_its_whole_spelling() {
        let text = "Pay Ines 1,200.50 by Friday, e.g. at https://a.io/x?y=1. \
                    See src/pay.rs, max_len and/or HashMap for INV-204 at 9:30.";
        let found: Vec<_> = facts(text).map(|fact| (&text[fact.range], fact.kind)).collect();
        let expected = [
            ("Ines", Name),
            ("1,200.50", Number),
            ("Friday", Date),
            ("https://a.io/x?y=1", Address),
            ("src/pay.rs", Address),
            ("max_len", Identifier),
            ("HashMap", Identifier),
            ("INV-204", Identifier),
            ("9:30", Number),
        ];
        assert_eq!(found, expected);
    }
}
