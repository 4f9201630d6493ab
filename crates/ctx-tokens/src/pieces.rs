//! The two pre-tokenizers, written out by hand. They cut a text into the pieces that tiktoken's
//! patterns match, and no token spans two pieces.

use crate::layout::PAGE;
use crate::layout::class::{LETTER, LOWER, NEWLINE, NUMBER, SPACE, SYMBOL, UPPER};

static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/classes.index"));
static PAGES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/classes.pages"));

#[inline(always)]
fn class_of(code: usize) -> u8 {
    PAGES[usize::from(INDEX[code / PAGE]) * PAGE + code % PAGE]
}

/// The class of the character at `at` in UTF-8 text, and where it ends. The end has no class.
#[inline(always)]
fn read(text: &[u8], at: usize) -> (u8, usize) {
    let Some(&lead) = text.get(at) else { return (0, at) };
    let lead = usize::from(lead);
    if lead < 0x80 {
        return (PAGES[lead], at + 1);
    }
    let tail = |offset: usize| usize::from(text[at + offset] & 0x3f);
    match lead {
        ..0xe0 => (class_of((lead & 0x1f) << 6 | tail(1)), at + 2),
        0xe0..0xf0 => (class_of((lead & 0x0f) << 12 | tail(1) << 6 | tail(2)), at + 3),
        _ => (class_of((lead & 0x07) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3)), at + 4),
    }
}

/// Skips the characters that have any of `classes`.
#[inline(always)]
fn skip(text: &[u8], mut at: usize, classes: u8) -> usize {
    loop {
        let (class, next) = read(text, at);
        if class & classes == 0 {
            return at;
        }
        at = next;
    }
}

/// Skips `a` to `z` eight bytes at a time, so that a word's length costs no mispredicted branch.
#[inline(always)]
fn skip_lowercase(text: &[u8], mut at: usize) -> usize {
    const EACH: u64 = u64::MAX / 255;
    while let Some(chunk) = text[at..].first_chunk() {
        let bytes = u64::from_le_bytes(*chunk);
        let ascii = bytes & (EACH * 0x7f);
        let from_a = ascii + EACH * u64::from(0x80 - b'a');
        let past_z = ascii + EACH * u64::from(0x7f - b'z');
        let others = (!from_a | past_z | bytes) & (EACH * 0x80);
        if others != 0 {
            return at + others.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at
}

/// The end of the o200k piece that starts at `start`.
#[inline(always)]
pub(crate) fn o200k_end(text: &[u8], start: usize) -> usize {
    let (class, next) = read(text, start);
    if class & NUMBER != 0 {
        return number_end(text, next);
    }
    let word = if class & (UPPER | LOWER) != 0 { start } else { next };
    let (first, _) = read(text, word);
    if first & (UPPER | LOWER) != 0 && class & NEWLINE == 0 {
        let end = cased_word_end(text, word);
        return contraction_end(text, end).unwrap_or(end);
    }
    if class & SYMBOL != 0 || (text[start] == b' ' && first & SYMBOL != 0) {
        return symbols_end(text, next, b'/');
    }
    spaces_end(text, start, false)
}

/// The end of the cl100k piece that starts at `start`.
#[inline(always)]
pub(crate) fn cl100k_end(text: &[u8], start: usize) -> usize {
    if let Some(end) = contraction_end(text, start) {
        return end;
    }
    let (class, next) = read(text, start);
    if class & NUMBER != 0 {
        return number_end(text, next);
    }
    let (second, _) = read(text, next);
    if (class | second) & LETTER != 0 && class & NEWLINE == 0 {
        return skip(text, skip_lowercase(text, next), LETTER);
    }
    if class & SYMBOL != 0 || (text[start] == b' ' && second & SYMBOL != 0) {
        return symbols_end(text, next, b'\n');
    }
    spaces_end(text, start, true)
}

/// `UPPER* LOWER+`, or failing that `UPPER+`. Caseless letters and marks are in both classes.
#[inline(always)]
fn cased_word_end(text: &[u8], mut at: usize) -> usize {
    let mut last_caseless = None;
    loop {
        let (class, next) = read(text, at);
        match class & (UPPER | LOWER) {
            LOWER => return skip(text, skip_lowercase(text, next), LOWER),
            0 => return last_caseless.unwrap_or(at),
            UPPER => {}
            _ => last_caseless = Some(next),
        }
        at = next;
    }
}

#[inline(always)]
fn contraction_end(text: &[u8], at: usize) -> Option<usize> {
    if text.get(at) != Some(&b'\'') {
        return None;
    }
    let lowered = |offset: usize| text.get(at + offset).map_or(0, u8::to_ascii_lowercase);
    match [lowered(1), lowered(2)] {
        [b's' | b't' | b'm' | b'd', _] => Some(at + 2),
        // The last is the long s, U+017F, which a case-blind `s` matches.
        [b'r' | b'v', b'e'] | [b'l', b'l'] | [0xc5, 0xbf] => Some(at + 3),
        _ => None,
    }
}

/// Up to two more digits.
#[inline(always)]
fn number_end(text: &[u8], second: usize) -> usize {
    let step = |at| match read(text, at) {
        (NUMBER, next) => next,
        _ => at,
    };
    step(step(second))
}

/// Symbols, then any mix of line breaks and the byte `also`.
#[inline(always)]
fn symbols_end(text: &[u8], at: usize, also: u8) -> usize {
    let end = skip(text, at, SYMBOL);
    let trails = |&&byte: &&u8| byte == b'\n' || byte == b'\r' || byte == also;
    end + text[end..].iter().take_while(trails).count()
}

/// White space up to its last line break. Without one, all but the last character, which goes
/// with what follows.
#[inline(always)]
fn spaces_end(text: &[u8], start: usize, whole_at_end: bool) -> usize {
    let (mut at, mut last, mut line_start) = (start, start, None);
    loop {
        let (class, next) = read(text, at);
        if class & SPACE == 0 {
            break;
        }
        if class & NEWLINE != 0 {
            line_start = Some(next);
        }
        (last, at) = (at, next);
    }
    let at_end = at == text.len();
    match line_start {
        Some(line_start) if !(at_end && whole_at_end) => line_start,
        _ if at_end || last == start => at,
        _ => last,
    }
}

/// Whether both encodings cut between these characters whatever surrounds them, and cut each side
/// as they would cut it alone.
pub(crate) fn always_cut(before: char, after: char) -> bool {
    let (left, right) = (class_of(before as usize), class_of(after as usize));
    if left & SPACE != 0 {
        left & NEWLINE != 0 && right & SPACE == 0 && after != '/'
    } else if left & (LETTER | NUMBER) != 0 {
        right & (UPPER | LOWER | NUMBER) == 0 && after != '\''
    } else {
        after == ' '
    }
}
