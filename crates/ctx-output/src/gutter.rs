//! The line numbers that editors and `cat -n` put ahead of a file's lines.

use ctx_text::layout;

/// A line split at its gutter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numbered<'a> {
    /// The line's number.
    pub number: usize,
    /// What divides the number from the text.
    pub separator: &'static str,
    /// The file's own line.
    pub text: &'a str,
}

/// Splits a line that starts like a gutter. Only a run of consecutive numbers proves that it is one.
pub fn numbered(line: &str) -> Option<Numbered<'_>> {
    let line = line.trim_start_matches(' ');
    let digits = line.bytes().take(8).take_while(u8::is_ascii_digit).count();
    let number = line[..digits].parse().ok()?;
    ["\t", "→", ":", " | ", " |", "|", "│", " │"].into_iter().find_map(|separator| {
        Some(Numbered { number, separator, text: line[digits..].strip_prefix(separator)? })
    })
}

/// Whether much of the text is consecutively numbered lines. Compilers quote a line or two that way.
pub(super) fn has_gutter(text: &str) -> bool {
    let (mut lines, mut consecutive, mut previous) = (0, 0, None);
    for line in layout::lines(text).take(60) {
        let number = numbered(&text[line]).map(|line| line.number);
        lines += 1;
        consecutive += usize::from(number.is_some() && number == previous.map(|n: usize| n + 1));
        previous = number;
    }
    consecutive >= 2 && consecutive * 5 >= lines * 2
}
