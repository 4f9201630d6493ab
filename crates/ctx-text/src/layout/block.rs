//! Splits a text into blocks. Markdown is understood but not required.

use std::ops::Range;

use ctx_core::Text;
use smallvec::SmallVec;

use super::code::{looks_like_code, reads_as_prose};
use super::line::{self, Fence, indent, lines, list_marker};

/// What a block holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockKind {
    /// Lines of prose up to a blank line or another kind of block.
    Paragraph,
    /// A `#` heading.
    Heading,
    /// One item with its wrapped lines. A nested item is a block of its own: see [`indent`].
    ListItem,
    /// One row of a table, or the dashes under its header.
    TableRow,
    /// A run of `>` lines.
    Quote,
    /// A whole block of code, data, log or diff, or a displayed formula, with its fences if it has any.
    Code,
    /// A horizontal rule, or the line under a heading.
    Rule,
}

/// A run of whole lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// From the start of its first line, indentation included, to before its last line break.
    pub range: Range<usize>,
    /// What it holds.
    pub kind: BlockKind,
}

/// Most messages are one paragraph.
type Blocks = SmallVec<[Block; 1]>;

/// The blocks of a text, computed once and shared by every stage.
pub fn blocks(text: &Text) -> &[Block] {
    text.analysis::<Blocks>(split)
}

/// The blocks of a string, in order. Only blank lines lie between them.
pub fn split_blocks(text: &str) -> Vec<Block> {
    split(text).into_vec()
}

fn split(text: &str) -> Blocks {
    let may_have_fence = memchr::memchr2(b'`', b'~', text.as_bytes()).is_some();
    let mut splitter = Splitter { text, may_have_fence, ..Splitter::default() };
    for line in lines(text) {
        splitter.push(line);
    }
    splitter.blocks
}

#[derive(Default)]
struct Splitter<'a> {
    text: &'a str,
    blocks: Blocks,
    may_have_fence: bool,
    open_fence: Option<Fence>,
    /// Whether the last block is unfenced code, which later lines may continue.
    in_code: bool,
    /// Whether unfenced code has opened a `"""` string, in which prose is code too.
    in_string: bool,
    in_list: bool,
    after_blank: bool,
    previous_line: Range<usize>,
}

impl Splitter<'_> {
    fn push(&mut self, range: Range<usize>) {
        let line = &self.text[range.clone()];
        let body = line.trim_ascii();
        if body.is_empty() {
            self.after_blank = true;
            return;
        }
        if let Some(fence) = self.open_fence {
            self.open_fence = (!fence.closed_by(body)).then_some(fence);
            self.extend(range.end);
        } else if let Some(fence) = Fence::of_formula(body)
            .or_else(|| self.may_have_fence.then(|| Fence::opened_by(body))?)
        {
            (self.open_fence, self.in_code, self.in_string) = (Some(fence), false, false);
            self.blocks.push(Block { range: range.clone(), kind: BlockKind::Code });
        } else {
            if self.in_code && (self.in_string || self.continues_code(line, body)) {
                self.extend(range.end);
            } else {
                let kind = self.classify(line, body);
                self.add(range.clone(), kind, indent(line));
            }
            self.in_string ^=
                self.in_code && body.contains('"') && body.matches("\"\"\"").count() % 2 == 1;
        }
        self.after_blank = false;
        self.previous_line = range;
    }

    fn extend(&mut self, end: usize) {
        if let Some(last) = self.blocks.last_mut() {
            last.range.end = end;
        }
    }

    /// The kind of the block that ends on the line above.
    fn adjacent(&self) -> Option<BlockKind> {
        self.blocks.last().filter(|_| !self.after_blank).map(|block| block.kind)
    }

    fn continues_code(&self, line: &str, body: &str) -> bool {
        let item = list_marker(line).filter(|_| self.in_list || body.starts_with(char::is_numeric));
        if item.is_some_and(|start| reads_as_prose(&line[start..])) {
            return false;
        }
        (indent(line) >= 2 && !self.in_list)
            || looks_like_code(body)
            || !(self.after_blank || reads_as_prose(body))
    }

    fn classify(&self, line: &str, body: &str) -> BlockKind {
        let in_table = self.adjacent() == Some(BlockKind::TableRow);
        if line::is_rule(body) {
            BlockKind::Rule
        } else if line::is_heading(body) {
            BlockKind::Heading
        } else if line::is_table_rule(body) || (in_table && body.contains('|')) {
            BlockKind::TableRow
        } else if list_marker(line).is_some() {
            BlockKind::ListItem
        } else if body.starts_with('>') && !body.starts_with(">>> ") {
            BlockKind::Quote
        } else if line::is_table_row(body) {
            BlockKind::TableRow
        } else if looks_like_code(body)
            || (indent(line) >= 4 && !self.in_list && !reads_as_prose(body))
        {
            BlockKind::Code
        } else {
            BlockKind::Paragraph
        }
    }

    fn add(&mut self, mut range: Range<usize>, kind: BlockKind, indent: usize) {
        use BlockKind::{Code, Heading, ListItem, Paragraph, Quote, TableRow};
        self.in_code = kind == Code;
        self.in_list = kind == ListItem || (self.in_list && indent > 0);
        let above = &self.text[self.previous_line.clone()];
        match (self.adjacent(), kind) {
            (Some(Paragraph), Paragraph) | (Some(Quote), Quote) => return self.extend(range.end),
            (Some(ListItem), Paragraph)
                if indent > 0 || self.text[range.clone()].starts_with(char::is_lowercase) =>
            {
                self.in_list = true;
                return self.extend(range.end);
            }
            // A table without outer bars shows itself only at its second line.
            (Some(Paragraph), TableRow) if above.contains('|') => {
                let range = self.take_previous_line();
                self.blocks.push(Block { range, kind });
            }
            // So does code that opens with a comment or a bare word.
            (Some(Heading), Code) if !above.starts_with("##") => {
                range.start = self.take_previous_line().start;
            }
            (Some(Paragraph), Code) if !reads_as_prose(above.trim_ascii()) => {
                range.start = self.take_previous_line().start;
            }
            _ => {}
        }
        self.blocks.push(Block { range, kind });
    }

    /// Takes the line above out of its block.
    fn take_previous_line(&mut self) -> Range<usize> {
        let line = self.previous_line.clone();
        if self.blocks.last().is_some_and(|block| block.range.start == line.start) {
            self.blocks.pop();
        } else {
            let before = &self.text[..line.start - 1];
            self.extend(before.strip_suffix('\r').unwrap_or(before).len());
        }
        line
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::BlockKind::*;
    use super::*;

    fn split(text: &str) -> Vec<(BlockKind, &str)> {
        split_blocks(text).into_iter().map(|block| (block.kind, &text[block.range])).collect()
    }

    #[test]
    fn markdown_is_split_by_kind() {
        let text = "# Plan\nTwo lines\nof prose.\n\n1. One\n   wrapped\n   - nested\n\n> a\n> b\n\n---\n\
                    a | b\n--|--\n1 | 2\n\n````md\n```\n\nx\n```\n````\nDone.";
        let expected = [
            (Heading, "# Plan"),
            (Paragraph, "Two lines\nof prose."),
            (ListItem, "1. One\n   wrapped"),
            (ListItem, "   - nested"),
            (Quote, "> a\n> b"),
            (Rule, "---"),
            (TableRow, "a | b"),
            (TableRow, "--|--"),
            (TableRow, "1 | 2"),
            (Code, "````md\n```\n\nx\n```\n````"),
            (Paragraph, "Done."),
        ];
        assert_eq!(split(text), expected);
    }

    #[test]
    fn unfenced_code_is_one_block() {
        let code = "# sums\ndef f(a):\n    \"\"\"Add it all up, in order to see.\n\nMore words go here.\n    \
                    \"\"\"\n\n    return a\n\nprint(f(1))";
        let text = format!("Here is my code:\n{code}\nWhy does it fail?");
        let expected =
            [(Paragraph, "Here is my code:"), (Code, code), (Paragraph, "Why does it fail?")];
        assert_eq!(split(&text), expected);
    }

    #[test]
    fn an_unclosed_fence_runs_to_the_end() {
        assert_eq!(split("```\nSome words.\n\nMore.\n"), [(Code, "```\nSome words.\n\nMore.")]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn blocks_cover_all_but_blanks_and_ignore_line_endings(
            text in "(\n|\n\n|```|    |- |1、|# |> |\\||--|x = 1|It is so\\.|é|好|\"\"\"| ){0,40}"
        ) {
            let mut covered = 0;
            for block in split_blocks(&text) {
                prop_assert!(text[covered..block.range.start].trim().is_empty());
                covered = block.range.end;
            }
            prop_assert!(text[covered..].trim().is_empty());
            let with_crlf = |(kind, block): (BlockKind, &str)| (kind, block.replace('\n', "\r\n"));
            let expected: Vec<_> = split(&text).into_iter().map(with_crlf).collect();
            let crlf = text.replace('\n', "\r\n");
            let found: Vec<_> = split(&crlf).into_iter().map(|(k, b)| (k, b.to_owned())).collect();
            prop_assert_eq!(found, expected);
        }
    }
}
