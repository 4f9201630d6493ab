//! Makes text and numbers fit to show.

use std::fmt::Write;

/// `text` with each character that could move the cursor, reorder a line or hide itself spelled
/// out. Line ends and tabs stay, and CRLF becomes LF.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\r' if chars.peek() == Some(&'\n') => {}
            '\n' | '\t' => shown.push(c),
            _ if c.is_control() || is_hidden(c) => {
                let _ = write!(shown, "{}", c.escape_default());
            }
            _ => shown.push(c),
        }
    }
    shown
}

/// Joiners are left alone: emoji and several scripts need them.
fn is_hidden(c: char) -> bool {
    matches!(c,
        '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}

/// [`visible`] on one line, cut to about `most` characters.
pub fn label(text: &str, most: usize) -> String {
    let end = text.char_indices().nth(most).map_or(text.len(), |(at, _)| at);
    let shown = visible(&text[..end]).replace(['\n', '\t'], " ");
    if end < text.len() { shown + "…" } else { shown }
}

/// 12345 as `12,345`.
pub fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `part` as a percentage of `whole`; 0 when there is no whole.
pub fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { 100.0 * part / whole } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spells_out_what_a_terminal_or_a_browser_would_obey() {
        assert_eq!(
            visible("a\x1b[2J\u{9b}\u{202e}b\rc\r\n\t👩‍💻"),
            "a\\u{1b}[2J\\u{9b}\\u{202e}b\\rc\n\t👩‍💻"
        );
        assert_eq!(label("één\ntwee drie", 8), "één twee…");
        assert_eq!(grouped(1_002_030), "1,002,030");
    }
}
