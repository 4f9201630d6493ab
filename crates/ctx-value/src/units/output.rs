use std::ops::Range;

use ctx_core::Text;
use ctx_output::outline::{outline_of, pieces};
use ctx_text::layout::lines;

use super::unit::{Unit, UnitKind};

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
            if body.len() > LONGEST_LINE || !is_whole {
                push_pieces(text, line, 0, &mut units);
                units[start..].iter_mut().for_each(|piece| piece.parent = parent);
            } else if !body.trim().is_empty() {
                units.push(Unit::new(line, UnitKind::Line, parent));
                // The lines of a hunk lean on its header.
                parent = Some(first);
            }
        }
        // What leans on a blank line, as rows do on their pattern's last, leans on that line's parent.
        firsts.push(if units.len() > first { Some(first) } else { parent });
    }
    units
}

pub(super) fn push_pieces(text: &str, run: Range<usize>, container: usize, units: &mut Vec<Unit>) {
    let piece = |range| Unit { container, ..Unit::new(range, UnitKind::Piece, None) };
    units.extend(pieces(text, run).into_iter().filter(|range| !range.is_empty()).map(piece));
}
