//! Finds JSON among other text.

use std::ops::Range;

use super::{Node, parse_prefix};

/// The longest label, such as `Observation: `, that may stand ahead of a document.
const MAX_LABEL: usize = 40;

/// The objects and arrays that start a line, or follow the text's opening label, and end a line.
pub fn documents(text: &str) -> Vec<(Range<usize>, Node<'_>)> {
    let bytes = text.as_bytes();
    let opening = memchr::memchr2(b'{', b'[', &bytes[..bytes.len().min(MAX_LABEL)]);
    let labelled = |at: &usize| {
        let label = text[..*at].trim_start_matches('\u{feff}').trim();
        label.is_empty() || label.ends_with([':', '>'])
    };
    let mut found = Vec::new();
    let mut at = opening.filter(labelled).unwrap_or(0);
    loop {
        if matches!(bytes.get(at), Some(b'{' | b'[')) {
            match parse_prefix(&text[at..]) {
                Ok((node, rest)) => {
                    let range = at..at + node.raw.len();
                    at = range.end;
                    let rest = rest.trim_start_matches([' ', '\t', '\r']);
                    if rest.is_empty() || rest.starts_with('\n') || rest.starts_with("</") {
                        found.push((range, node));
                    }
                }
                // Skipping what was read keeps this linear, and leaves a broken document whole.
                Err(offset) => at += offset.saturating_sub(1),
            }
        }
        match memchr::memchr(b'\n', &bytes[at..]) {
            Some(line_end) => at += line_end + 1,
            None => return found,
        }
    }
}
