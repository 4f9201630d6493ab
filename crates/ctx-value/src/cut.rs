//! Turns a choice of units into splices.

use std::collections::BTreeMap;
use std::ops::Range;

use ctx_core::{Amount, Splice, Text};

use crate::units::{Unit, UnitKind};

/// The splices that leave only the units that `keep` accepts, by their index. None, if it accepts all.
pub fn cut(text: &Text, units: &[Unit], keep: impl Fn(usize) -> bool) -> Vec<Splice> {
    let gone = |index: usize| units[index].is_gap() || !keep(index);
    let mut splices = Vec::new();
    let mut objects = BTreeMap::<usize, Vec<&[Unit]>>::new();
    let mut next = 0;
    while let Some(first) = (next..units.len()).find(|&index| gone(index)) {
        let joins =
            |&index: &usize| gone(index) && units[index].container == units[first].container;
        next = first + (first..units.len()).take_while(joins).count();
        let run = &units[first..next];
        match run.iter().find(|unit| !unit.is_gap()).map(|unit| unit.kind) {
            _ if run[0].object != 0 => objects.entry(run[0].object).or_default().push(run),
            None => {}
            Some(UnitKind::Element) => {
                splices.push(Splice::gap(span(run), Amount::Items(size(run))))
            }
            Some(UnitKind::Line | UnitKind::Piece) => {
                let is_lines = starts_line(text, span(run).start) && ends_line(text, span(run).end);
                splices.push(Splice::gap(
                    span(run),
                    if is_lines { Amount::Lines } else { Amount::Words },
                ));
            }
            Some(_) => {
                splices.extend(keep_line_break(text, units, first..next));
                splices.push(Splice::gap(span(run), Amount::Words));
            }
        }
    }
    objects.values().for_each(|runs| cut_fields(text, runs, &mut splices));
    splices
}

fn span(run: &[Unit]) -> Range<usize> {
    run[0].range.start..run[run.len() - 1].range.end
}

/// How many JSON members these units stand for.
fn size(run: &[Unit]) -> usize {
    let size = |unit: &Unit| match unit.kind {
        UnitKind::Gap { omitted } => omitted as usize,
        _ => 1,
    };
    run.iter().map(size).sum()
}

fn starts_line(text: &str, at: usize) -> bool {
    matches!(text[..at].trim_end_matches([' ', '\t']).as_bytes(), [] | [.., b'\n'])
}

fn ends_line(text: &str, at: usize) -> bool {
    matches!(text[at..].trim_start_matches([' ', '\t']).as_bytes(), [] | [b'\r' | b'\n', ..])
}

/// Where a gap runs from the middle of one line to the middle of another, the marker opens the
/// second. What follows it would otherwise read as part of the first.
fn keep_line_break(text: &Text, units: &[Unit], run: Range<usize>) -> Option<Splice> {
    let (before, gap) = (units[..run.start].last()?, span(&units[run.clone()]));
    let blanks = before.range.end..gap.start;
    if starts_line(text, gap.start) || ends_line(text, gap.end) || text.has_marker(blanks.clone()) {
        return None;
    }
    let opener = run.skip(1).rfind(|&index| starts_line(text, units[index].range.start))?;
    let line_break = &text[units[opener - 1].range.end..units[opener].range.start];
    Some(Splice::text(blanks, &line_break[line_break.trim_end().len()..]))
}

/// An object gets one marker for all its missing fields, since a key must not repeat.
fn cut_fields(text: &Text, runs: &[&[Unit]], splices: &mut Vec<Splice>) {
    let is_marked = |run: &&[Unit]| run.iter().any(Unit::is_gap);
    if runs.iter().all(|run| run.iter().all(Unit::is_gap)) {
        return;
    }
    let marked = runs.iter().position(is_marked).unwrap_or(0);
    let mut count = size(runs[marked]);
    for (index, run) in runs.iter().enumerate().filter(|(index, _)| *index != marked) {
        let Range { start, end } = span(run);
        // The comma on the marker's side is sure to be there.
        let with_comma = match index < marked {
            true => start..text[end..].find(',').map_or(end, |comma| end + comma + 1),
            false => text[..start].rfind(',').unwrap_or(start)..end,
        };
        // Only a gap can take in the markers inside a field.
        if !text.has_marker(start..end) {
            splices.push(Splice::text(with_comma, ""));
            count += size(run);
        }
    }
    splices.push(Splice::gap(span(runs[marked]), Amount::Fields(count)));
}
