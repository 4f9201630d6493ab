//! The two lossless folds of lines: a count of repeats, and a template with a row for each record.
//! Their notes are spelt and recognised here.

use std::ops::Range;

use ctx_core::Splice;
use ctx_text::layout::lines;

use super::{is_code_line, is_error_line};

/// The longest block whose repeats are looked for.
const MAX_PERIOD: usize = 8;

/// About how many bytes' worth of tokens a note costs.
pub const NOTE_BYTES: usize = 40;

const TEMPLATE: &str = " in this pattern; each row after it fills the {}]";
const COUNT: &str = " times in all]";

/// What a fold's note says.
#[derive(Clone, Copy)]
pub(crate) enum Fold {
    /// The lines above repeat.
    Count,
    /// A pattern of `period` lines follows, and then so many indented rows.
    Template { period: usize, rows: usize },
}

/// The note that announces a template.
pub fn template_note(records: usize, period: usize) -> String {
    match period {
        1 => format!("[{records} lines{TEMPLATE}"),
        _ => format!("[{records} blocks of {period} lines{TEMPLATE}"),
    }
}

/// Whether a text may have a template, whose rows say nothing without their pattern.
pub fn has_template(text: &str) -> bool {
    text.contains(TEMPLATE)
}

/// Reads a line that is a fold's note. A tool's look-alike only makes a cut keep more.
pub(crate) fn read(line: &str) -> Option<Fold> {
    let note = line.strip_prefix('[')?;
    let Some(size) = note.strip_suffix(TEMPLATE) else {
        return note.ends_with(COUNT).then_some(Fold::Count);
    };
    let mut numbers = size.split(' ').filter_map(|word| word.parse().ok());
    Some(Fold::Template {
        rows: numbers.next()?,
        period: numbers.next().unwrap_or(1).min(MAX_PERIOD),
    })
}

/// Counts each run of repeats in a text that has no folds yet.
pub fn count_repeats(text: &str) -> Vec<Splice> {
    let ranges: Vec<_> = lines(text).collect();
    let lines: Vec<&str> = ranges.iter().map(|line| &text[line.clone()]).collect();
    let (mut splices, mut at) = (Vec::new(), 0);
    let is_folded = lines.iter().any(|line| read(line).is_some());
    while at < lines.len() && !is_folded {
        let (splice, taken) = count_repeat(&lines[at..], &ranges[at..]).unzip();
        splices.extend(splice);
        at += taken.unwrap_or(1);
    }
    splices
}

/// If the lines open with a block that repeats, a count in place of its copies, and how many lines
/// the block and its copies are.
pub fn count_repeat(lines: &[&str], ranges: &[Range<usize>]) -> Option<(Splice, usize)> {
    (1..=MAX_PERIOD.min(lines.len() / 2)).find_map(|period| {
        let block = &lines[..period];
        if lines[period] != block[0] || block[0].trim().is_empty() {
            return None;
        }
        // A traceback's frames repeat, code and all. Other code stays whole.
        let reports = || !block[0].starts_with([' ', '\t']) && is_error_line(block[0]);
        if is_code_line(block[0]) && !reports() {
            return None;
        }
        let times = lines.chunks_exact(period).take_while(|chunk| *chunk == block).count();
        let bytes: usize = block.iter().map(|line| line.trim().len() + 2).sum();
        (bytes * (times - 1) > NOTE_BYTES).then(|| {
            let subject = if period == 1 { "line".to_owned() } else { format!("{period} lines") };
            let copies = ranges[period].start..ranges[times * period - 1].end;
            (Splice::text(copies, format!("[{subject} above: {times}{COUNT}")), times * period)
        })
    })
}
