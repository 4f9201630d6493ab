//! The padding of Markdown tables. Boards and boxes drawn with bars have no header rule, and stay.

use ctx_core::Text;
use ctx_phrases::Rewriter;
use ctx_text::layout::{Block, BlockKind};

/// Which row of a Markdown table comes next.
#[derive(Clone, Copy, Default)]
pub enum Table {
    #[default]
    Outside,
    Rule,
    Body,
}

impl Table {
    /// Takes each block of a text in turn.
    pub fn tighten(
        &mut self,
        text: &Text,
        block: &Block,
        next: Option<&Block>,
        rewriter: &mut Rewriter<'_>,
    ) {
        let row = &text[block.range.clone()];
        let heads_table = || next.is_some_and(|next| is_header_rule(&text[next.range.clone()]));
        let (state, tight) = match (block.kind, *self) {
            (BlockKind::TableRow, Self::Outside) if heads_table() => (Self::Rule, unpadded(row)),
            (BlockKind::TableRow, Self::Rule) => (Self::Body, short_rule(row)),
            (BlockKind::TableRow, Self::Body) => (Self::Body, unpadded(row)),
            _ => return *self = Self::Outside,
        };
        *self = state;
        // Inline code may hold bars and spaces of its own.
        if tight.len() < row.len() && !row.contains(['`', '\\']) {
            rewriter.replace(block.range.clone(), tight);
        }
    }
}

fn is_header_rule(row: &str) -> bool {
    row.contains('|') && row.contains('-') && row.bytes().all(|byte| b"|-: ".contains(&byte))
}

fn short_rule(row: &str) -> String {
    let mut marks: Vec<_> = row.chars().filter(|&mark| mark != ' ').collect();
    marks.dedup();
    marks.into_iter().collect()
}

fn unpadded(row: &str) -> String {
    let cells = row.trim_end().split('|').map(|cell| {
        let start = cell.len() - cell.trim_start_matches(' ').len();
        let end = cell.trim_end_matches(' ').len().max(start);
        &cell[start.saturating_sub(1)..cell.len().min(end + 1)]
    });
    cells.collect::<Vec<_>>().join("|")
}
