//! Splits JSON into elements and fields, so that what is left of it still parses.

use std::ops::Range;

use super::output::{gap, push_pieces};
use super::{Unit, UnitKind, trimmed};

/// A member is split further only if it is this large and an eighth of the whole.
const SMALLEST_SPLIT: usize = 400;
const DEEPEST: usize = 12;

/// `None` unless the text is one object or array.
pub(super) fn split(text: &str) -> Option<Vec<Unit>> {
    let mut splitter = Splitter { text, units: Vec::new() };
    splitter.container(trimmed(text, 0..text.len()), 0)?;
    Some(splitter.units)
}

struct Splitter<'a> {
    text: &'a str,
    units: Vec<Unit>,
}

struct Member {
    whole: Range<usize>,
    value: Range<usize>,
}

impl Splitter<'_> {
    fn container(&mut self, range: Range<usize>, depth: usize) -> Option<()> {
        let kind = match self.text.as_bytes()[range.clone()] {
            [b'[', .., b']'] if gap(&self.text[range.clone()]).is_none() => UnitKind::Element,
            [b'{', .., b'}'] => UnitKind::Field,
            _ => return None,
        };
        let large = SMALLEST_SPLIT.max(self.text.len() / 8);
        // A new number after each split member keeps gaps from spanning it.
        let mut container = range.start + 1;
        for Member { whole, value } in members(self.text, range.start + 1..range.end - 1)? {
            if value.len() >= large && depth < DEEPEST && self.value(value.clone(), depth) {
                container = whole.end;
                continue;
            }
            let note = gap(self.text[value].trim_matches('"'));
            self.units.push(Unit { container, ..Unit::new(whole, note.unwrap_or(kind), None) });
        }
        Some(())
    }

    fn value(&mut self, range: Range<usize>, depth: usize) -> bool {
        if let [b'"', .., b'"'] = self.text.as_bytes()[range.clone()] {
            push_pieces(
                self.text,
                range.start + 1..range.end - 1,
                range.start + 1,
                &mut self.units,
            );
            return true;
        }
        self.container(range, depth + 1).is_some()
    }
}

/// The members between a container's brackets, or `None` if they are not JSON.
fn members(text: &str, inside: Range<usize>) -> Option<Vec<Member>> {
    let mut found = Vec::new();
    let (mut start, mut value_start) = (inside.start, inside.start);
    let (mut depth, mut in_string, mut escaped) = (0usize, false, false);
    let bytes = text[inside.clone()].bytes().chain([b',']);
    for (at, byte) in (inside.start..).zip(bytes) {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.checked_sub(1)?,
            b':' if depth == 0 => value_start = at + 1,
            b',' if depth == 0 => {
                let value = trimmed(text, value_start..at);
                if !text[value.clone()].starts_with(|c| "\"[{-0123456789tfn".contains(c)) {
                    return None;
                }
                found.push(Member { whole: trimmed(text, start..at), value });
                (start, value_start) = (at + 1, at + 1);
            }
            _ => {}
        }
    }
    (start > inside.end).then_some(found)
}
