//! Finds the passages in search results that come as JSON: its long strings of prose.

use std::ops::Range;

const SHORTEST_PASSAGE: usize = 120;

/// A string literal, with the short strings beside it, among which is its title.
pub struct Literal {
    pub range: Range<usize>,
    pub text: String,
    pub label: String,
}

pub fn literals(json: &str) -> Vec<Literal> {
    let bytes = json.as_bytes();
    let mut found: Vec<Literal> = Vec::new();
    // The short values of the innermost container, and the first literal found in it.
    let (mut label, mut first) = (String::new(), 0);
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'"' => {
                while bytes.get(at).is_some_and(|byte| *byte != b'"') {
                    at += 1 + usize::from(bytes[at] == b'\\');
                }
                at += 1;
                let Some(Ok(text)) = json.get(start..at).map(serde_json::from_str::<String>) else {
                    continue;
                };
                if text.len() >= SHORTEST_PASSAGE && is_prose(&text) {
                    found.push(Literal { range: start..at, text, label: String::new() });
                } else if !json[at..].trim_start().starts_with(':')
                    && !text.contains("://")
                    && label.len() < SHORTEST_PASSAGE
                {
                    label.extend([&text, " "]);
                }
            }
            b'{' | b'[' | b'}' | b']' => {
                found[first..].iter_mut().for_each(|literal| literal.label.clone_from(&label));
                label.clear();
                first = found.len();
            }
            _ => {}
        }
    }
    found
}

fn is_prose(text: &str) -> bool {
    !text.starts_with(['{', '['])
        && (!text.is_ascii() || text.matches(' ').count() * 12 > text.len())
}
