//! Lines of output that cannot be read without an earlier one.

use std::ops::Range;

use super::is_path;

/// Ends the line that announces a template. The pattern follows, then one indented row a record.
pub const TEMPLATE: &str = " in this pattern; each row after it fills the {}]";

/// For each line, the earlier lines that it depends on: the template that a row fills, the path
/// that heads a file's matches, or the block that a count of repeats refers to. Mostly none.
pub fn headings(lines: &[&str]) -> Vec<Range<usize>> {
    let mut all = vec![0..0; lines.len()];
    let mut path = 0..0;
    for (at, line) in lines.iter().enumerate() {
        let counted = line.strip_prefix('[').map(|rest| rest.split_at(digits(rest)));
        match counted {
            Some((count, rest)) if rest.ends_with(TEMPLATE) => {
                let period = rest.strip_prefix(" blocks of ").map(|rest| &rest[..digits(rest)]);
                let period = period.and_then(|period| period.parse::<u8>().ok()).unwrap_or(1);
                let first_row = (at + 1 + usize::from(period)).min(lines.len());
                let rows = lines[first_row..].iter().take(count.parse().unwrap_or(0));
                let rows = rows.take_while(|row| row.starts_with([' ', '…'])).count();
                all[at..first_row + rows].fill(at..first_row);
            }
            Some((count, rest)) if rest.contains(" above: ") => {
                all[at] = at.saturating_sub(count.parse().unwrap_or(1).min(8))..at;
            }
            _ if line.is_empty() => path = 0..0,
            _ if line.strip_suffix(':').is_some_and(is_path) => path = at..at + 1,
            _ if all[at].is_empty() => all[at] = path.clone(),
            _ => {}
        }
    }
    all
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}
