//! States a file's line numbers as ranges, which loses nothing.

use std::fmt::Write;

use ctx_output::{Numbered, numbered};

/// A new range starts this often, so that a line's number is a short count away.
const RANGE_LINES: usize = 50;

/// Fewer numbered lines than this do not repay a marker.
const MIN_LINES: usize = 4;

/// Each line's gutter, where it is one of a run of consecutive numbers.
pub fn gutters<'a>(lines: &[&'a str]) -> Vec<Option<Numbered<'a>>> {
    let mut all: Vec<_> = lines.iter().map(|line| numbered(line)).collect();
    let mut at = 0;
    for run in all.chunk_by_mut(follows) {
        if run.len() < MIN_LINES || is_data(run, lines[..at].last().unwrap_or(&"")) {
            run.fill(None);
        }
        at += run.len();
    }
    all
}

/// Whether the numbers belong to the text: the hours of a timetable, or a table's column of ids.
fn is_data(run: &[Option<Numbered<'_>>], above: &str) -> bool {
    let mut texts = run.iter().flatten().map(|line| line.text);
    match run[0].and_then(|line| line.separator.trim_matches(' ').chars().next()) {
        Some(':') => texts.all(|text| text.starts_with(|c: char| c.is_ascii_digit())),
        Some(divider @ ('\t' | '|' | '│')) => {
            let dividers = |text: &str| text.trim_start().matches(divider).count();
            let in_rows = texts.next().map_or(0, dividers);
            let has_header = dividers(above) == in_rows + 1 || above.contains("-+-");
            (in_rows > 0 || has_header) && texts.all(|text| dividers(text) == in_rows)
        }
        _ => false,
    }
}

fn follows(a: &Option<Numbered<'_>>, b: &Option<Numbered<'_>>) -> bool {
    a.zip(*b)
        .is_some_and(|(a, b)| a.number + 1 == b.number && a.separator.trim() == b.separator.trim())
}

/// The text without its gutter, or `None` if it has none.
pub fn state_as_ranges(text: &str) -> Option<String> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let gutters = gutters(&lines);
    gutters.iter().flatten().next()?;
    let mut out = String::with_capacity(text.len());
    let mut at = 0;
    for run in gutters.chunk_by(follows) {
        for range in run.chunks(run.len().div_ceil(run.len().div_ceil(RANGE_LINES))) {
            match range[0] {
                Some(Numbered { number, .. }) => {
                    let _ = writeln!(out, "[lines {number}-{}]", number + range.len() - 1);
                    out.extend(range.iter().flatten().map(|line| line.text));
                }
                None => out.push_str(lines[at]),
            }
            at += range.len();
        }
    }
    Some(out)
}
