//! Tables laid out with spaces, as `ps`, `kubectl` and `docker` print them, lose their padding.

use std::ops::Range;

use ctx_core::Splice;
use ctx_output::Payload;

use crate::{Line, Output};

const MIN_ROWS: usize = 6;
const MIN_COLUMNS: usize = 3;

pub fn edit(output: &Output<'_>) -> Vec<Splice> {
    if !matches!(output.payload, Payload::Log | Payload::Prose) {
        return Vec::new();
    }
    // Only in ASCII is a byte sure to be a column wide.
    let is_padded = |line: &Line<'_>| {
        line.text.trim_ascii().contains("  ")
            && line.text.is_ascii()
            && !line.text.contains(['|', '\t', '\x1b'])
    };
    let runs = output.lines.split(|line| !is_padded(line));
    runs.filter(|run| run.len() >= MIN_ROWS && is_header(run)).filter_map(table).flatten().collect()
}

/// Whether the first line names columns: it is in capitals, or underlined.
fn is_header(run: &[Line<'_>]) -> bool {
    let is_shouted =
        run[0].text.contains(char::is_uppercase) && !run[0].text.contains(char::is_lowercase);
    is_shouted && !run[0].text.contains(|c: char| c.is_ascii_digit()) || is_underline(&run[1])
}

fn is_underline(line: &Line<'_>) -> bool {
    line.text.bytes().all(|byte| matches!(byte, b'-' | b'=' | b' '))
}

/// Cells are parted by one space if each is one word, and else by bars.
fn table(run: &[Line<'_>]) -> Option<Vec<Splice>> {
    let columns = columns(run);
    let rows = run.iter().map(|line| {
        let cell = |column: &Range<usize>| {
            line.text.get(column.start..column.end.min(line.text.len())).unwrap_or("")
        };
        columns.iter().map(cell).collect::<Vec<_>>()
    });
    let rows: Vec<Vec<&str>> = rows.collect();
    // Two columns that no gutter parts, or a tree drawn by indentation, need their padding.
    let is_flush = |at: usize| {
        let filled =
            || rows[1..].iter().map(|row| row[at]).filter(|cell| !cell.trim_ascii().is_empty());
        filled().all(|cell| !cell.starts_with(' '))
            || filled().all(|cell| cell.len() == columns[at].len() && !cell.ends_with(' '))
    };
    let is_named = |cell: &&str| !cell.trim_ascii().is_empty() && !cell.trim_ascii().contains("  ");
    (columns.len() >= MIN_COLUMNS
        && rows[0].iter().all(is_named)
        && (0..columns.len()).all(is_flush))
    .then_some(())?;
    let is_word = |cell: &&str| !cell.trim_ascii().is_empty() && !cell.trim_ascii().contains(' ');
    let divider = if rows.iter().flatten().all(is_word) { " " } else { "|" };
    let dense = run.iter().zip(&rows).map(|(line, row)| match is_underline(line) {
        true => line.replace(["-", "-"].join(divider)),
        false => {
            line.replace(row.iter().map(|cell| cell.trim_ascii()).collect::<Vec<_>>().join(divider))
        }
    });
    Some(dense.collect())
}

/// The stretches between gutters, which are two or more columns that are blank in every line.
fn columns(run: &[Line<'_>]) -> Vec<Range<usize>> {
    let mut is_used = vec![false; run.iter().map(|line| line.text.len()).max().unwrap_or(0)];
    for line in run {
        is_used.iter_mut().zip(line.text.bytes()).for_each(|(used, byte)| *used |= byte != b' ');
    }
    let mut columns: Vec<Range<usize>> = Vec::new();
    for at in (0..is_used.len()).filter(|at| is_used[*at]) {
        match columns.last_mut().filter(|column| column.end + 1 >= at) {
            Some(column) => column.end = at + 1,
            None => columns.push(at..at + 1),
        }
    }
    columns
}
