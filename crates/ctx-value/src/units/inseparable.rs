//! Runs of units that mislead if only some of them stay.

use std::ops::Range;

use super::unit::{Unit, UnitKind};

/// In bytes. A mark that is not closed by then was a stray one.
const LONGEST_QUOTATION: usize = 4000;

const ENCLOSURES: [(&str, &str); 6] =
    [("\"", "\""), ("“", "”"), ("«", "»"), ("「", "」"), ("《", "》"), ("**", "**")];

/// The tables, quotations, titles and unfenced programs among a text's units of prose, by index.
/// They may overlap.
pub fn inseparable(text: &str, units: &[Unit]) -> Vec<Range<usize>> {
    let text_of = |unit: &Unit| &text[unit.range.clone()];
    let is_unfenced = |unit: &Unit| {
        unit.kind == UnitKind::Code && !text_of(unit).trim_start().starts_with(['`', '~'])
    };
    // Without fences, nothing but a full sentence is sure to be no part of the program.
    let may_be_code = |unit: &Unit| {
        is_unfenced(unit) || !text_of(unit).ends_with(['.', '!', '?', ':', '`', '。', '：'])
    };
    let mut runs = Vec::new();
    let mut add_runs = |joins: &dyn Fn(&Unit, &Unit) -> bool, counts: &dyn Fn(&[Unit]) -> bool| {
        let mut start = 0;
        for run in units.chunk_by(joins) {
            runs.extend((run.len() > 1 && counts(run)).then_some(start..start + run.len()));
            start += run.len();
        }
    };
    let goes_on = |a: &Unit, b: &Unit| match (a.kind, b.kind) {
        (UnitKind::Row, UnitKind::Row) => true,
        (UnitKind::Lead { .. } | UnitKind::Label, UnitKind::Sentence) => {
            !text[a.range.end..b.range.start].contains('\n') && is_title(text_of(b))
        }
        // "The answer is:" says nothing alone.
        (UnitKind::Sentence, UnitKind::Sentence) => text_of(a).ends_with([':', '：']),
        _ => false,
    };
    add_runs(&goes_on, &|_| true);
    if units.iter().any(is_unfenced) {
        add_runs(&|a, b| may_be_code(a) && may_be_code(b), &|run| run.iter().any(is_unfenced));
    }
    let unit_at = |at: usize| units.partition_point(|unit| unit.range.end <= at);
    for span in ENCLOSURES.iter().flat_map(|&marks| enclosed(text, marks)) {
        let run = unit_at(span.start)..units.len().min(unit_at(span.end) + 1);
        runs.extend((run.len() > 1).then_some(run));
    }
    runs
}

/// Whether a sentence opens like the rest of a title: its first long words all have capitals.
fn is_title(sentence: &str) -> bool {
    let mut long = sentence.split(' ').take(6).filter(|word| word.len() > 3).take(3).peekable();
    !sentence.ends_with(['!', '?'])
        && long.peek().is_some()
        && long.all(|word| word.starts_with(char::is_uppercase))
}

/// From each opening mark to its closing one.
fn enclosed(text: &str, (opener, closer): (&str, &str)) -> impl Iterator<Item = Range<usize>> {
    let find = |mark: &str, within: Range<usize>| {
        let last = *mark.as_bytes().last()?;
        let ends = memchr::memchr_iter(last, &text.as_bytes()[within.clone()]);
        let mut starts = ends.filter_map(|end| (end + 1).checked_sub(mark.len()));
        starts
            .find(|&at| text.as_bytes()[within.start + at..].starts_with(mark.as_bytes()))
            .map(|at| within.start + at)
    };
    let mut read = 0;
    std::iter::from_fn(move || {
        loop {
            let start = find(opener, read..text.len())?;
            read = start + opener.len();
            // After a digit, a straight quote means inches or seconds.
            let opens =
                opener != closer || !text[..start].ends_with(|c: char| c.is_ascii_alphanumeric());
            if let Some(end) =
                find(closer, read..text.len().min(read + LONGEST_QUOTATION)).filter(|_| opens)
            {
                read = end + closer.len();
                return Some(start..end);
            }
        }
    })
}
