//! The pieces that can repeat: sentences, headings, and whole tables and code blocks.

use std::ops::Range;

use ctx_core::{PartId, Text};
use ctx_text::layout::{Block, BlockKind, blocks, each_sentence, list_marker};
use ctx_text::lists::List;

static DEMANDS: List = List::new("demand");

#[derive(Clone)]
pub struct Unit<'a> {
    pub part: PartId,
    /// Where it stands, without its list marker.
    pub range: Range<usize>,
    pub text: &'a str,
    /// All that lies between it and the unit before: white space, and its list marker.
    pub lead: &'a str,
    pub is_code: bool,
}

impl Unit<'_> {
    /// Its list marker with the blanks after it, or nothing.
    pub fn marker(&self) -> &str {
        self.lead.trim_start()
    }

    /// Whether it has the same list marker, or lack of one.
    pub fn is_led_like(&self, other: &Self) -> bool {
        self.lead.trim() == other.lead.trim()
    }
}

/// Fills the list with a text's units.
pub fn split<'a>(part: PartId, text: &'a Text, units: &mut Vec<Unit<'a>>) {
    units.clear();
    let mut push = |range: Range<usize>, is_code| {
        let lead = &text[units.last().map_or(0, |last| last.range.end)..range.start];
        units.push(Unit { part, text: &text[range.clone()], range, lead, is_code });
    };
    // A table is one unit: rows under a pointer would have no header, and a board no shape.
    let is_row = |block: &Block| block.kind == BlockKind::TableRow;
    for run in blocks(text).chunk_by(|a, b| is_row(a) && is_row(b)) {
        let block = &run[0];
        let content = &text[block.range.clone()];
        let start = block.range.start;
        match block.kind {
            BlockKind::Paragraph | BlockKind::ListItem => {
                let marker = list_marker(content).unwrap_or(0);
                each_sentence(&content[marker..], |sentence| {
                    push(start + marker + sentence.start..start + marker + sentence.end, false);
                });
            }
            kind => push(start..run[run.len() - 1].range.end, kind == BlockKind::Code),
        }
    }
}

/// Whether this unit of a user's turn may ask for something. Requests come first or last, in any
/// language; elsewhere their wording gives them away.
pub fn may_be_request(units: &[Unit<'_>], index: usize) -> bool {
    let unit = &units[index];
    let at_edge = index == 0 || index + 1 == units.len();
    if unit.is_code {
        return units.len() == 1;
    }
    at_edge || unit.text.ends_with(['?', '？']) || DEMANDS.is_in(unit.text)
}
