//! Lines of output that cannot be read without an earlier one.

use std::ops::Range;

use super::is_path;

/// Ends the line that announces a template. The pattern follows, then one indented row a record.
pub const TEMPLATE: &str = " in this pattern; each row after it fills the {}]";

/// For each line, the earlier lines that it depends on: the template that a row fills, the block
/// that a count of repeats refers to, or what heads its section: a path, a table's header, a hunk's
/// header or `[name]`. Mostly none.
pub fn headings(lines: &[&str]) -> Vec<Range<usize>> {
    let mut all = vec![0..0; lines.len()];
    let (mut section, mut changed_file) = (0..0, 0..0);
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
            _ if line.is_empty() => section = 0..0,
            _ if line.starts_with("+++ ") => changed_file = at..at + 1,
            _ if line.starts_with("@@ -") => {
                (all[at], section) = (changed_file.clone(), at..at + 1)
            }
            _ if is_section_name(line) || line.strip_suffix(':').is_some_and(is_path) => {
                section = at..at + 1
            }
            _ if at > 0 && is_table_rule(line) => section = at - 1..at,
            _ if all[at].is_empty() => all[at] = section.clone(),
            _ => {}
        }
    }
    all
}

fn is_section_name(line: &str) -> bool {
    let name = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    name.is_some_and(|name| name.starts_with(char::is_alphabetic) && !name.contains(' '))
}

fn is_table_rule(line: &str) -> bool {
    line.bytes().all(|byte| b"-+|: ".contains(&byte))
        && line.contains('-')
        && line.contains(['+', '|'])
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}
