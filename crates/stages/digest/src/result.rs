//! What stays of an old result.

use std::ops::Range;

use ctx_core::{Amount, Part, Splice, With};
use ctx_output::outline::outline;
use ctx_output::repeats::has_template;
use ctx_output::{Known, Payload, abridge, gutter, is_error_line, payload};
use ctx_text::layout::line_texts;

use crate::index;
use crate::tuning::Tuning;

/// An index may always have this many bytes.
const SHORTEST_INDEX: usize = 80;

/// Its outline's essentials and best lines, and an index of the names in the rest.
pub fn old_result(part: &Part, tuning: &Tuning, known: &mut Known) -> Vec<Splice> {
    let text = &part.text;
    let scale =
        if payload(text) == Payload::Json { tuning.json_scale } else { tuning.result_scale };
    let mut cuts = match tuning.recall.then(|| between_first_and_last_line(part)).flatten() {
        Some(rest) => vec![Splice::gap(rest, Amount::Lines)],
        // The longer the text, the smaller its share.
        None => abridge(part, ((text.len() as f64).sqrt() * scale) as usize, known),
    };
    let is_diff = payload(text) == Payload::Diff;
    // Each gap indexes its own names, and says if they may be from under another heading.
    let has_sections =
        !tuning.recall && matches!(payload(text), Payload::Log | Payload::Prose | Payload::Listing);
    let crosses = |range: &Range<usize>| has_sections && outline(part).has_heading(range.clone());
    for cut in &mut cuts {
        if let With::Gap { reason, .. } = &mut cut.with {
            let allowance = (cut.range.len() as f64 * tuning.index_share) as usize;
            // A name in a diff's context would read as one that changed.
            let gone = &text[cut.range.clone()];
            let lines = match is_diff {
                true => line_texts(gone).filter(|line| line.starts_with(['+', '-'])).collect(),
                false => vec![gone],
            };
            let index = index::of(&lines, allowance, known);
            let is_mixed = reason.is_empty() && !index.is_empty() && crosses(&cut.range);
            *reason =
                index::reason(if is_mixed { "several sections" } else { reason }, &index).into();
        }
    }
    cuts
}

/// What can go of a result that reports no failure, when it can be recalled.
fn between_first_and_last_line(part: &Part) -> Option<Range<usize>> {
    let text = part.text.trim_end();
    let (second, last) = (text.find('\n')? + 1, text.rfind('\n')? + 1);
    // A template's note, or one of its rows, says nothing without the pattern.
    let is_row = text[last..].starts_with(' ') && has_template(text);
    let start = if has_template(&text[..second]) { 0 } else { second };
    let inner = start..if is_row { part.text.len() } else { last };
    let fails = || {
        part.output.as_ref().is_some_and(|output| output.is_error)
            || (!matches!(payload(&part.text), Payload::Diff | Payload::Code)
                && line_texts(text).any(is_error_line))
    };
    (inner.len() * 2 > text.len() && !fails()).then_some(inner)
}

/// A file that is no longer in use. The agent can read it again, so only an index stays.
pub fn old_read(part: &Part, tuning: &Tuning, known: &mut Known) -> Vec<Splice> {
    let text = &part.text;
    // Without a gutter or a path, it is only suspected of being a file, and may report a failure.
    if gutter::gutters(text.original()).is_empty()
        && (part.file() == Some("") || payload(text) != Payload::Code)
    {
        return old_result(part, tuning, known);
    }
    let allowance = SHORTEST_INDEX.max((text.len() as f64 * tuning.index_share) as usize);
    whole_file(part, index::reason("an old read", &index::of(&[text], allowance, known)))
}

/// A read that a later one has replaced.
pub fn stale_read(part: &Part) -> Vec<Splice> {
    whole_file(part, "read again later".into())
}

/// Gaps for the file's lines. What a harness says around numbered lines stays: that a file was cut
/// short, or that an edit failed.
fn whole_file(part: &Part, reason: String) -> Vec<Splice> {
    let lines = gutter::lines(part);
    let is_numbered = lines.iter().any(|line| line.number.is_some());
    let runs = lines.chunk_by(|a, b| a.number.is_some() == b.number.is_some());
    let runs = runs.filter(|run| run[0].number.is_some() || !is_numbered);
    let mut reason = Some(reason);
    let gap = |run: &[gutter::Line]| {
        let range = run[0].range.start..run[run.len() - 1].range.end;
        Splice::gap_of(range, Amount::Lines, reason.take().unwrap_or_default())
    };
    runs.map(gap).collect()
}
