//! Tightens the layout of prose, JSON and logs. Code keeps every byte.

mod data;
mod markdown;
mod table;

use std::cell::LazyCell;
use std::iter::Peekable;
use std::ops::Range;
use std::sync::LazyLock;

use ctx_core::{
    Descriptor, Edits, Part, PartId, Role, Splice, Stage, StageError, Text, Turn, View, inventory,
};
use ctx_output::rewrite_payloads;
use ctx_phrases::{Authored, Rewriter, authored, is_verbatim};
use ctx_text::layout::{BlockKind, blocks, lines};
use memchr::memmem::Finder;

inventory::submit!(Descriptor {
    name: "structure",
    summary: "Removes spare white space, table padding and the bold of labels in replies, minifies \
              JSON and folds identical log lines.",
    example: (
        "| Part   | Price |\n|--------|-------|\n| Washer |     2 |",
        "| Part | Price |\n|-|-|\n| Washer | 2 |"
    ),
    keeps: "Code, quotations, bold that stresses or marks a choice, list numbers and nesting, file reads, \
            and everything once formatting is the subject.",
    loses: "Alignment, and how the Markdown would render.",
    options: &[],
    build: |_| Ok(Box::new(Structure)),
});

struct Structure;

impl Stage for Structure {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let may_tighten = |text: &Authored| {
            let is_reply = text.turn.role == Role::Assistant;
            !text.subject.is_layout() && if is_reply { text.is_open } else { text.may_reword() }
        };
        let mut edits = rewrite_payloads(view, data::tighten);
        // A part takes one edit, and its data is worth more than its prose.
        let with_data: Vec<_> = edits.splice.iter().map(|(id, _)| *id).collect();
        let is_prose = |(id, turn, part): &(PartId, &Turn, &Part)| {
            view.can_edit(*id)
                && turn.role != Role::System
                && part.output.is_none()
                && with_data.binary_search(id).is_err()
        };
        let prose = view.parts().filter(is_prose);
        let mut tightened =
            Edits::of_splices(prose.map(|(id, turn, part)| (id, tighten(view, turn, &part.text))));
        // Finding the subject reads every word of the user's, so it waits until there is an edit.
        if !tightened.splice.is_empty() {
            let open: Vec<_> =
                authored(view).into_iter().filter(may_tighten).map(|it| it.id).collect();
            tightened.splice.retain(|(id, _)| open.binary_search(id).is_ok());
        }
        edits.splice.extend(tightened.splice);
        Ok(edits)
    }
}

fn tighten(view: &View<'_>, turn: &Turn, text: &Text) -> Vec<Splice> {
    static TWO_SPACES: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("  "));
    let bytes = text.as_bytes();
    let stops = TWO_SPACES.find_iter(bytes).filter_map(|spaces| spaces.checked_sub(1));
    let mut stops = stops.filter(|&stop| matches!(bytes[stop], b'.' | b'?' | b'!')).peekable();
    // A plain line has nothing to tighten, and need not be split into blocks.
    if memchr::memchr2(b'\n', b'*', bytes).is_none()
        && stops.peek().is_none()
        && !text.ends_with([' ', '\t'])
    {
        return Vec::new();
    }
    let is_reply = turn.role == Role::Assistant;
    let mut rewriter = Rewriter::new(view, text);
    let mut nesting = markdown::Nesting::default();
    let mut table = table::Table::default();
    let blocks = blocks(text);
    let mut lists = markdown::Siblings::all(text, blocks).peekable();
    for (index, block) in blocks.iter().enumerate() {
        lists.next_if(|list| !list.has(block));
        let siblings = lists.peek().expect("each block is in a list");
        let next = blocks.get(index + 1);
        if is_reply {
            nesting.reindent(text, block, &mut rewriter);
        }
        table.tighten(text, block, next, &mut rewriter);
        if matches!(block.kind, BlockKind::Paragraph | BlockKind::ListItem | BlockKind::Heading) {
            for line in lines(&text[block.range.clone()]) {
                let line = block.range.start + line.start..block.range.start + line.end;
                if is_reply {
                    markdown::unbold_label(text, line.clone(), siblings, &mut rewriter);
                }
                // The space at the end of a part may be all that separates it from the next one.
                let joins_next = line.end == text.len() && turn.parts.len() > 1;
                tighten_line(text, line, joins_next, &mut stops, &mut rewriter);
            }
        }
        if let Some(next) = next {
            tighten_gap(text, block.range.end..next.range.start, &mut rewriter);
        }
    }
    rewriter.finish()
}

/// Removes trailing blanks, and the second space after a sentence. Other runs may be alignment.
fn tighten_line(
    text: &Text,
    line: Range<usize>,
    joins_next: bool,
    stops: &mut Peekable<impl Iterator<Item = usize>>,
    rewriter: &mut Rewriter<'_>,
) {
    let end = line.start + text[line.clone()].trim_end_matches([' ', '\t']).len();
    let has_columns = LazyCell::new(|| text[line.start..end].trim_start().contains("   "));
    while let Some(stop) = stops.next_if(|&stop| stop < end) {
        let second = stop + 2..stop + 3;
        if stop >= line.start
            && !*has_columns
            && text[second.end..].starts_with(|c: char| c.is_ascii_alphabetic())
            && !is_verbatim(text, &second)
        {
            rewriter.replace(second, "");
        }
    }
    if end < line.end && !joins_next && !is_verbatim(text, &(end..line.end)) {
        rewriter.replace(end..line.end, "");
    }
}

/// Leaves one empty line between blocks where there were several, or where it held spaces.
fn tighten_gap(text: &Text, gap: Range<usize>, rewriter: &mut Rewriter<'_>) {
    let blank = &text[gap.clone()];
    let paragraph_break = if blank.starts_with('\r') { "\r\n\r\n" } else { "\n\n" };
    if blank.len() > paragraph_break.len() && !is_verbatim(text, &gap) {
        rewriter.replace(gap, paragraph_break);
    }
}
