use std::ops::Range;

use ctx_output::headings;
use ctx_text::layout::{indent, lines, sentences};

use super::{Unit, UnitKind, trimmed};
use crate::GAP;

/// A longer line is split, or one line could never be cut to fit.
const LONGEST_LINE: usize = 480;

pub(super) fn split(text: &str) -> Vec<Unit> {
    let ranges: Vec<_> = lines(text).collect();
    let bodies: Vec<_> = ranges.iter().map(|line| &text[line.clone()]).collect();
    let mut units: Vec<Unit> = Vec::new();
    // For each line, the last unit up to its end.
    let mut last_units = Vec::with_capacity(ranges.len());
    // The lines that the current one is indented under.
    let mut outer: Vec<(usize, usize)> = Vec::new();
    for (at, (line, relies_on)) in ranges.into_iter().zip(headings(&bodies)).enumerate() {
        let body = bodies[at];
        let bare = (body.trim() == GAP).then_some(UnitKind::Gap { omitted: 0 });
        if let Some(gap) = bare.or_else(|| gap(body.trim())) {
            units.push(Unit::new(line, gap, None));
        } else if body.len() > LONGEST_LINE {
            push_pieces(text, line, 0, &mut units);
        } else if !body.trim().is_empty() {
            let depth = indent(body);
            while outer.pop_if(|open| open.0 >= depth).is_some() {}
            let heading =
                (relies_on.start..relies_on.end.min(at)).last().and_then(|line| last_units[line]);
            // The first line often names the columns.
            let first = units.first().filter(|unit| unit.kind == UnitKind::Line).map(|_| 0);
            let parent = heading.or(outer.last().map(|&(_, unit)| unit)).or(first);
            outer.push((depth, units.len()));
            units.push(Unit::new(line, UnitKind::Line, parent));
        }
        last_units.push(units.len().checked_sub(1));
    }
    units
}

/// Reads a note such as `[12 lines left out]`.
pub(super) fn gap(note: &str) -> Option<UnitKind> {
    let (count, what) = note.strip_prefix('[')?.strip_suffix(" left out]")?.split_once(' ')?;
    let omitted = count.parse::<u32>().ok()?;
    let noun = what.rsplit(' ').next()?.trim_end_matches('s');
    matches!(noun, "line" | "item" | "field").then_some(UnitKind::Gap { omitted })
}

/// Splits a long run of text at its sentences, and those still too long at a space or a comma.
pub(super) fn push_pieces(text: &str, run: Range<usize>, container: usize, units: &mut Vec<Unit>) {
    for sentence in sentences(&text[run.clone()]) {
        let mut rest = run.start + sentence.start..run.start + sentence.end;
        if text[rest.clone()].starts_with(GAP) {
            let marker =
                Unit::new(rest.start..rest.start + GAP.len(), UnitKind::Gap { omitted: 0 }, None);
            rest = trimmed(text, marker.range.end..rest.end);
            units.push(Unit { container, ..marker });
        }
        while !rest.is_empty() {
            let end = rest.start + piece_length(&text[rest.clone()]);
            let piece = Unit::new(trimmed(text, rest.start..end), UnitKind::Piece, None);
            units.push(Unit { container, ..piece });
            rest = trimmed(text, end..rest.end);
        }
    }
}

fn piece_length(text: &str) -> usize {
    if text.len() <= LONGEST_LINE {
        return text.len();
    }
    let head = &text[..text.floor_char_boundary(LONGEST_LINE)];
    let after = |mark: &str| head.rfind(mark).map(|at| at + mark.len());
    let length = ["\\n", "},", ", ", " ", ","].into_iter().find_map(after).unwrap_or(head.len());
    // In a JSON string, an escape and the two halves of a surrogate pair must stay together.
    let splits_escape = |&at: &usize| {
        let bytes = &text.as_bytes()[at.saturating_sub(6)..at];
        bytes.contains(&b'\\') && !bytes.ends_with(b"\\n") || bytes.ends_with(b"\\\\n")
    };
    let safe = |at: &usize| text.is_char_boundary(*at) && !splits_escape(at);
    (length..text.len()).find(safe).unwrap_or(text.len())
}
