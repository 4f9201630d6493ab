//! Markdown that a reply uses for looks alone.

use std::ops::Range;

use ctx_core::Text;
use ctx_phrases::Rewriter;
use ctx_text::layout::{Block, BlockKind, indent, list_marker, looks_like_code};

/// Removes the bold from a heading, a whole line, or the label that opens a line. Their place
/// already sets them off, whereas bold within a sentence is stress, and may mark an answer.
pub fn unbold_label(text: &Text, line: Range<usize>, rewriter: &mut Rewriter<'_>) {
    let whole = &text[line.clone()];
    let marker = list_marker(whole);
    let body = whole[marker.unwrap_or(0)..].trim_start_matches([' ', '#']);
    let Some((label, rest)) = body.strip_prefix("**").and_then(|body| body.split_once("**")) else {
        return;
    };
    let is_label = label.ends_with([':', '：'])
        || [":", "：", " - ", " – ", " ("].iter().any(|mark| rest.starts_with(mark));
    // One bold item among plain ones is the chosen one, so a bare item needs sub-items to be a title.
    let is_title =
        rest.trim().is_empty() && (marker.is_none() || has_details(whole, &text[line.end..]));
    if (is_label || is_title) && !label.is_empty() && !label.contains('*') && label.trim() == label
    {
        let start = line.end - body.len();
        rewriter.replace(start..line.end - rest.len(), label);
    }
}

fn has_details(item: &str, after: &str) -> bool {
    indent(after.trim_start_matches(['\r', '\n'])) > indent(item)
}

/// The indentation of the list items that enclose the current one.
#[derive(Default)]
pub struct Nesting(Vec<usize>);

impl Nesting {
    /// Indents a list item by one space a level. The first space is free, being part of the bullet's token.
    pub fn reindent(&mut self, text: &Text, block: &Block, rewriter: &mut Rewriter<'_>) {
        let item = &text[block.range.clone()];
        let columns = indent(item);
        if block.kind != BlockKind::ListItem {
            self.0.retain(|&outer| outer < columns);
            return;
        }
        // In YAML the columns matter.
        if looks_like_code(&item[list_marker(item).unwrap_or(0)..]) && !item.contains('`') {
            return self.0.clear();
        }
        while self.0.pop_if(|outer| *outer >= columns).is_some() {}
        let depth = self.0.len();
        self.0.push(columns);
        let blanks = item.len() - item.trim_ascii_start().len();
        // A list that is indented as a whole may hang under something else.
        if self.0[0] == 0 && depth < columns {
            rewriter.replace(block.range.start..block.range.start + blanks, " ".repeat(depth));
        }
    }
}
