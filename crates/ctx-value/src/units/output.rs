use std::ops::Range;

use ctx_core::Text;
use ctx_output::outline::{outline_of, pieces};
use ctx_text::layout::lines;

use super::{Unit, UnitKind, trimmed};
use crate::GAP;

/// A longer line is split, or one line could never be cut to fit.
const LONGEST_LINE: usize = 480;

pub(super) fn split(text: &Text) -> Vec<Unit> {
    let mut units: Vec<Unit> = Vec::new();
    // For each entry of the outline, its first unit.
    let mut firsts: Vec<Option<usize>> = Vec::new();
    for entry in &outline_of(text, None).entries {
        let first = units.len();
        let mut parent = entry.parent.and_then(|parent| firsts[parent]);
        for line in lines(&text[entry.range.clone()]) {
            let line = entry.range.start + line.start..entry.range.start + line.end;
            let (body, start) = (&text[line.clone()], units.len());
            let is_whole = (line.start == 0 || text[..line.start].ends_with('\n'))
                && text[line.end..].chars().next().is_none_or(|next| matches!(next, '\r' | '\n'));
            let bare = (body.trim() == GAP).then_some(UnitKind::Gap { omitted: 0 });
            if let Some(gap) = bare.or_else(|| gap(body.trim())) {
                units.push(Unit::new(line, gap, None));
            } else if body.len() > LONGEST_LINE || !is_whole {
                push_pieces(text, line, 0, &mut units);
                units[start..].iter_mut().for_each(|piece| piece.parent = parent);
            } else if !body.trim().is_empty() {
                units.push(Unit::new(line, UnitKind::Line, parent));
                // The lines of a hunk lean on its header.
                parent = Some(first);
            }
        }
        firsts.push((units.len() > first).then_some(first));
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

pub(super) fn push_pieces(text: &str, run: Range<usize>, container: usize, units: &mut Vec<Unit>) {
    for mut rest in pieces(text, run) {
        if text[rest.clone()].starts_with(GAP) {
            let marker =
                Unit::new(rest.start..rest.start + GAP.len(), UnitKind::Gap { omitted: 0 }, None);
            rest = trimmed(text, marker.range.end..rest.end);
            units.push(Unit { container, ..marker });
        }
        if !rest.is_empty() {
            units.push(Unit { container, ..Unit::new(rest, UnitKind::Piece, None) });
        }
    }
}
