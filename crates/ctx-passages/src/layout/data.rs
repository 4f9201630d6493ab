//! Passages in JSON, or in what Python prints for a list: the long strings of prose.
//!
//! The data may stand anywhere in a prompt, and in either syntax, so it is scanned and not parsed.

use std::ops::Range;

use super::{Certainty, Layout, Span};
use crate::cues::{QUESTION_LABEL, RULES_TITLE, SOURCE_LABEL};

const SHORTEST_PASSAGE: usize = 80;
/// A title may be this long, and so may all the short strings that are taken for a passage's.
const LONGEST_TITLE: usize = 200;
/// Prose has a space at least once in this many bytes.
const LONGEST_MEAN_WORD: usize = 12;

/// A list, a mapping or a call that is still open.
struct Container {
    is_list: bool,
    /// The passages that stand directly in it, by their positions.
    passages: Vec<usize>,
    /// Its short strings, with those of containers in it that hold no passage.
    titles: Vec<Range<usize>>,
    first_passage: usize,
}

pub fn strings(text: &str) -> Layout {
    let mut layout = Layout::default();
    let mut from = 0;
    while let Some(found) = memchr::memchr2(b'[', b'{', &text.as_bytes()[from..]) {
        from += found;
        if !opens_data(&text[from + 1..]) {
            from += 1;
            continue;
        }
        let mut value = Layout::default();
        let (end, is_complete) = read_value(text, from, &mut value);
        if is_complete && !value.spans.is_empty() {
            layout.spans.append(&mut value.spans);
            layout.data.append(&mut value.data);
        }
        from = end;
    }
    layout
}

/// Whether a string, a container or a call such as `Document(` follows a bracket.
fn opens_data(rest: &str) -> bool {
    let rest = rest.trim_ascii_start();
    let after_name = rest.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    rest.starts_with(['"', '\'', '{', '[']) || after_name.starts_with('(')
}

/// Reads the container that opens at `start`. Returns how far it got, and whether that is its end.
fn read_value(text: &str, start: usize, found: &mut Layout) -> (usize, bool) {
    let bytes = text.as_bytes();
    let mut open: Vec<Container> = Vec::new();
    let (mut at, mut data_from, mut key) = (start, start, 0..0);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'[' | b'{' | b'(' => {
                let (is_list, first_passage) = (byte == b'[', found.spans.len());
                let (passages, titles) = Default::default();
                open.push(Container { is_list, passages, titles, first_passage });
                // A list's strings are named by its key: `"rules": ["…", "…"]`.
                key = if is_list { key } else { 0..0 };
            }
            b']' | b'}' | b')' => {
                close(&mut open, &mut found.spans);
                key = 0..0;
                if open.is_empty() {
                    found.data.push(data_from..at);
                    return (at, true);
                }
            }
            b'"' | b'\'' => {
                let inside = match string_end(bytes, at, byte) {
                    Ok(end) => at..end,
                    Err(stop) => return (stop, false),
                };
                at = inside.end + 1;
                if text[at..].trim_ascii_start().starts_with(':') {
                    key = inside;
                    continue;
                }
                let (name, value) = (&text[key.clone()], &text[inside.clone()]);
                let is_outermost = open.len() == 1 && !key.is_empty();
                let is_own = QUESTION_LABEL.holds(name) || RULES_TITLE.opens(name);
                let is_passage =
                    is_passage(name, value) && !(is_own && open.len() <= 2 && bytes[start] == b'{');
                let container = open.last_mut().expect("the last one to close ends the value");
                if is_passage {
                    container.passages.push(found.spans.len());
                    let span = Span::new(inside.clone(), inside, Certainty::Marked);
                    found.spans.push(Span { is_quoted: true, ..span });
                } else if is_outermost && is_own {
                    found.data.push(std::mem::replace(&mut data_from, at)..key.start);
                } else if !value.contains("://") {
                    container.titles.push(inside);
                }
            }
            _ => {}
        }
    }
    (text.len(), false)
}

/// Gives the innermost container's passages their titles, or else hands those to the one around it.
fn close(open: &mut Vec<Container>, spans: &mut [Span]) {
    let Some(mut closed) = open.pop() else { return };
    let mut room = LONGEST_TITLE;
    closed
        .titles
        .retain(|title| room.checked_sub(title.len() + 1).map(|left| room = left).is_some());
    // A list with one passage is a table's row.
    if !closed.is_list || closed.passages.len() == 1 {
        closed.passages.iter().for_each(|&at| spans[at].labels.clone_from(&closed.titles));
    }
    if let Some(outer) = open.last_mut().filter(|_| closed.first_passage == spans.len()) {
        outer.titles.append(&mut closed.titles);
    }
}

/// The position of the closing quotation mark, or else of the line break or end that comes first.
fn string_end(bytes: &[u8], mut at: usize, quote: u8) -> Result<usize, usize> {
    loop {
        let next = bytes.get(at..).and_then(|rest| memchr::memchr3(quote, b'\\', b'\n', rest));
        at += next.ok_or(bytes.len())?;
        match bytes[at] {
            b'\\' => at += 2,
            b'\n' => return Err(at),
            _ => return Ok(at),
        }
    }
}

fn is_passage(key: &str, value: &str) -> bool {
    let is_unspaced = || !value.is_ascii() || value.matches("\\u").count() * 12 > value.len();
    value.len() >= SHORTEST_PASSAGE
        && !value.starts_with(['{', '['])
        && (value.len() > LONGEST_TITLE || !is_title_key(key))
        && (value.matches(' ').count() * LONGEST_MEAN_WORD > value.len() || is_unspaced())
}

fn is_title_key(key: &str) -> bool {
    SOURCE_LABEL.value(key) == Some("title")
}
