//! Replaces several ranges of a text in one pass.

use std::ops::Range;

/// The text with these ranges replaced. They must be in order and apart.
pub fn splice(text: &str, swaps: &[(Range<usize>, impl AsRef<str>)]) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (range, replacement) in swaps {
        result.push_str(&text[copied..range.start]);
        result.push_str(replacement.as_ref());
        copied = range.end;
    }
    result + &text[copied..]
}
