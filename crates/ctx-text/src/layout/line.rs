//! What a single line says about itself.

use std::ops::Range;

/// The range of each line, without its LF or CRLF.
pub fn lines(text: &str) -> impl Iterator<Item = Range<usize>> + '_ {
    let bytes = text.as_bytes();
    let mut start = 0;
    memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]).filter_map(move |end| {
        let line = start..end - usize::from(bytes[start..end].ends_with(b"\r"));
        start = end + 1;
        (line.start < bytes.len()).then_some(line)
    })
}

/// The text of each of the [`lines`].
pub fn line_texts(text: &str) -> impl Iterator<Item = &str> {
    lines(text).map(|line| &text[line])
}

/// Each line with its line break.
pub fn whole_lines(text: &str) -> impl Iterator<Item = &str> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()]);
    let mut start = 0;
    ends.map(move |end| &text[std::mem::replace(&mut start, end)..end]).filter(|it| !it.is_empty())
}

/// The columns that a line is indented by. A tab counts as four.
pub fn indent(line: &str) -> usize {
    let blanks = line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
    blanks.map(|byte| if byte == b'\t' { 4 } else { 1 }).sum()
}

/// Where a list item's text starts: after its indentation, its bullet or number, and the blanks.
pub fn list_marker(line: &str) -> Option<usize> {
    let body = line.trim_ascii_start();
    if let [b'A'..=b'Z' | b'a'..=b'z', b'a'..=b'z' | b' ', ..] = body.as_bytes() {
        return None;
    }
    let digits = body.bytes().take(4).take_while(u8::is_ascii_digit).count();
    let rest = match (digits, body.as_bytes()) {
        (1..=3, _) if body[digits..].starts_with(['、', '．', '）']) => {
            return Some(line.len() - body[digits + '、'.len_utf8()..].trim_ascii_start().len());
        }
        (1..=3, _) => body[digits..].strip_prefix(['.', ')'])?,
        (_, [b'a'..=b'h', b'.' | b')', ..] | [b'A'..=b'H', b')', ..]) => &body[2..],
        _ => body.strip_prefix(['-', '*', '+', '•', '◦', '▪', '–', '・'])?,
    };
    // Chinese and Japanese need no space after the marker.
    let dense = digits > 0 && rest.starts_with(|next| ('\u{3040}'..='\u{9fff}').contains(&next));
    let spaced = rest.starts_with([' ', '\t']) || dense || body.starts_with('・');
    spaced.then(|| line.len() - rest.trim_ascii_start().len())
}

/// The character and length of a code fence.
#[derive(Clone, Copy)]
pub(super) struct Fence(u8, usize);

impl Fence {
    /// The fence that this trimmed line opens, at its start or after some words.
    pub(super) fn opened_by(body: &str) -> Option<Self> {
        let tildes = body.bytes().take_while(|&byte| byte == b'~').count();
        if tildes >= 3 && tildes < body.len() || tildes == 3 {
            return Some(Self(b'~', tildes));
        }
        let at = memchr::memchr(b'`', body.as_bytes())?;
        let ticks = body[at..].bytes().take_while(|&byte| byte == b'`').count();
        let info = &body[at + ticks..];
        (ticks >= 3 && !info.contains('`') && (at == 0 || !info.contains(' ')))
            .then_some(Self(b'`', ticks))
    }

    /// The displayed formula that this trimmed line opens and does not close.
    pub(super) fn of_formula(body: &str) -> Option<Self> {
        match body.as_bytes() {
            b"$$" => Some(Self(b'$', 2)),
            [b'$', b'$', ..] if body.contains(['\\', '=']) && !body[2..].contains("$$") => {
                Some(Self(b'$', 2))
            }
            b"\\[" => Some(Self(b']', 1)),
            _ => None,
        }
    }

    /// Whether this trimmed line closes it. People also close a fence at the end of a line of code.
    pub(super) fn closed_by(self, body: &str) -> bool {
        match self.0 {
            b'$' => return body.contains("$$"),
            b']' => return body.contains("\\]"),
            _ => {}
        }
        let rest = body.trim_end_matches(char::from(self.0));
        body.len() - rest.len() >= self.1
            && (rest.is_empty() || self.0 == b'`' && !rest.contains("```"))
    }
}

pub(super) fn is_heading(body: &str) -> bool {
    let hashes = body.bytes().take_while(|&byte| byte == b'#').count();
    (1..=6).contains(&hashes) && body[hashes..].starts_with(' ')
}

pub(super) fn is_rule(body: &str) -> bool {
    let Some(mark @ (b'-' | b'*' | b'_' | b'=' | b'~')) = body.bytes().next() else { return false };
    body.bytes().all(|byte| byte == mark || byte == b' ')
        && body.bytes().filter(|&byte| byte == mark).count() >= 3
}

/// Whether this is the row of dashes under a table's header, or a table's border.
pub(super) fn is_table_rule(body: &str) -> bool {
    body.bytes().all(|byte| matches!(byte, b'|' | b'+' | b'-' | b':' | b' ' | b'='))
        && body.contains(['|', '+'])
        && body.contains(['-', '='])
        && body.len() >= 3
}

pub(super) fn is_table_row(body: &str) -> bool {
    body.strip_prefix('|').is_some_and(|rest| rest.contains('|'))
        || body.starts_with(|first| ('\u{2500}'..='\u{257f}').contains(&first))
        || memchr::memchr_iter(b'\t', body.as_bytes()).nth(1).is_some()
}
