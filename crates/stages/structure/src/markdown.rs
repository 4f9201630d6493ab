//! Markdown that a reply uses for looks alone.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use ctx_core::Text;
use ctx_phrases::Rewriter;
use ctx_text::layout::{Block, BlockKind, indent, list_marker, looks_like_code};

/// What sets a label off from the rest of its line.
const SEPARATORS: [&str; 5] = [":", "：", " - ", " – ", " ("];
/// In bytes.
const LONGEST_LABEL: usize = 64;

/// Removes the bold from a heading, a title, or the label that opens a line. Their place already
/// sets them off, whereas bold within a sentence is stress, and may mark an answer.
pub fn unbold_label(
    text: &Text,
    line: Range<usize>,
    siblings: &Siblings<'_>,
    rewriter: &mut Rewriter<'_>,
) {
    let whole = &text[line.clone()];
    let marker = list_marker(whole);
    let body = whole[marker.unwrap_or(0)..].trim_start_matches([' ', '#']);
    let Some((label, rest)) = body.strip_prefix("**").and_then(|body| body.split_once("**")) else {
        return;
    };
    let separates = |mark: &&str| rest.starts_with(mark) || label.ends_with(mark);
    let separator = SEPARATORS.iter().position(separates);
    // One bold item among plain ones is the chosen one, so a bare item needs sub-items to be a title.
    let is_for_looks = match (marker, separator) {
        (None, Some(_)) => true,
        (Some(_), Some(separator)) => !siblings.have_plain_label(indent(whole), separator),
        _ if !rest.trim().is_empty() => false,
        (Some(_), None) => has_details(whole, &text[line.end..]),
        (None, None) => whole.starts_with('#') || !is_stressed(label),
    };
    if is_for_looks && !label.is_empty() && !label.contains('*') && label.trim() == label {
        let start = line.end - body.len();
        rewriter.replace(start..line.end - rest.len(), label);
    }
}

/// Whether a line in bold is a warning or one of some lettered answers, and so no title.
fn is_stressed(line: &str) -> bool {
    line.ends_with(['.', '!', '。', '！'])
        || matches!(line.as_bytes(), [b'A'..=b'H', b':' | b')' | b'.', b' ', ..])
}

/// The items of one list, with all that is indented under them.
pub struct Siblings<'a> {
    text: &'a str,
    blocks: &'a [Block],
    /// The indentation and the separator of each kind of label that is not bold.
    plain_labels: OnceCell<BTreeSet<(usize, usize)>>,
}

impl<'a> Siblings<'a> {
    /// A text's lists in order. Any other block counts as a list of one.
    pub fn all(text: &'a str, blocks: &'a [Block]) -> impl Iterator<Item = Self> {
        let in_list = move |block: &Block| {
            block.kind == BlockKind::ListItem || indent(&text[block.range.clone()]) > 0
        };
        let runs = blocks.chunk_by(move |a, b| in_list(a) && in_list(b));
        runs.map(move |blocks| Self { text, blocks, plain_labels: OnceCell::new() })
    }

    pub fn has(&self, block: &Block) -> bool {
        self.blocks.last().is_some_and(|last| block.range.start <= last.range.start)
    }

    fn have_plain_label(&self, columns: usize, separator: usize) -> bool {
        let label = |block: &Block| {
            let item = &self.text[block.range.clone()];
            let body = Some(&item[list_marker(item)?..]).filter(|body| !body.starts_with("**"))?;
            let head = &body[..body.floor_char_boundary(LONGEST_LABEL)];
            let places = SEPARATORS
                .iter()
                .zip(0..)
                .filter_map(|(mark, kind)| Some((head.find(mark)?, kind)));
            Some((indent(item), places.min()?.1))
        };
        let labels =
            self.plain_labels.get_or_init(|| self.blocks.iter().filter_map(label).collect());
        labels.contains(&(columns, separator))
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
