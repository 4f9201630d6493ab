//! Splits prose into units, each tied to the one that it would be misread without.

use std::ops::Range;

use ctx_text::layout::{Block, BlockKind, each_sentence, indent, list_marker};
use smallvec::SmallVec;

use super::ties::Tie;
use super::titles::{
    LONGEST_LABEL, announces, is_bare_title, is_bold_title, is_enumerated, is_numbered_title,
    is_stamp, title_end,
};
use super::unit::{Unit, UnitKind, trimmed};

const LONGEST_NAME: usize = 24;
const LONGEST_JOINED: usize = 2000;
/// In bytes, for sizing the list.
const TYPICAL_UNIT: usize = 48;

pub(super) fn split(text: &str, blocks: &[Block]) -> Vec<Unit> {
    let units = Vec::with_capacity(2 + text.len() / TYPICAL_UNIT);
    let mut splitter = Splitter { text, units, ..Splitter::default() };
    let mut previous = BlockKind::Rule;
    for block in blocks {
        splitter.block(block.range.clone(), block.kind, previous);
        previous = block.kind;
    }
    splitter.units
}

#[derive(Default)]
struct Splitter<'a> {
    text: &'a str,
    units: Vec<Unit>,
    /// The open headings, each with its level.
    headings: Vec<(usize, usize)>,
    /// The leads of the open list items, each with its indentation. A number counts as less
    /// indented than a bullet below it, since writers often leave such bullets unindented.
    items: Vec<(usize, usize)>,
    /// What introduces the open list.
    list_parent: Option<usize>,
    table_header: usize,
}

impl Splitter<'_> {
    fn push(&mut self, range: Range<usize>, kind: UnitKind, parent: Option<usize>) -> usize {
        self.units.push(Unit::new(range, kind, parent));
        self.units.len() - 1
    }

    fn heading(&self) -> Option<usize> {
        self.headings.last().map(|&(_, unit)| unit)
    }

    /// The last unit, if it announces what comes next.
    fn introduction(&self) -> Option<usize> {
        let last = &self.text[self.units.last()?.range.clone()];
        announces(last).then(|| self.units.len() - 1)
    }

    /// The last unit, if it names the case that this block is for, or leads up to its quotation.
    fn frame(&self, block: &str) -> Option<usize> {
        let last = self.units.last().filter(|unit| unit.kind == UnitKind::Sentence)?;
        let is_alone =
            || self.text.as_bytes()[..last.range.start].last().is_none_or(|&byte| byte == b'\n');
        let supposes = || Tie::of("", &self.text[last.range.clone()]) == Some(Tie::Supposes);
        (block.starts_with(['"', '“']) || (is_alone() && supposes())).then(|| self.units.len() - 1)
    }

    fn block(&mut self, whole: Range<usize>, kind: BlockKind, previous: BlockKind) {
        let range = trimmed(self.text, whole.clone());
        let (body, depth) = (&self.text[range.clone()], indent(&self.text[whole.clone()]));
        let inside_item = self.items.last().filter(|_| depth > 0).map(|&(_, lead)| lead);
        let lead_in = self.introduction().or_else(|| self.frame(body));
        let parent = lead_in.or(inside_item).or(self.heading());
        match kind {
            BlockKind::ListItem => return self.item(range, depth),
            BlockKind::Code if !is_stamp(body) => _ = self.push(whole, UnitKind::Code, parent),
            BlockKind::Quote => _ = self.push(range, UnitKind::Sentence, parent),
            BlockKind::Rule => _ = self.push(range, UnitKind::Rule, None),
            BlockKind::TableRow => self.row(range, previous, parent),
            BlockKind::Heading => {
                self.open_heading(range, body.bytes().take_while(|&byte| byte == b'#').count());
            }
            _ if inside_item.is_none() && (is_bold_title(body) || is_numbered_title(body)) => {
                self.open_heading(range, usize::MAX)
            }
            _ if inside_item.is_none() && is_bare_title(body) => {
                // It may as well be a remark, so it keeps the value of one.
                self.headings.pop_if(|open| open.0 == usize::MAX);
                let parent = self.introduction().or(self.heading());
                let unit = self.push(range, UnitKind::Sentence, parent);
                self.headings.push((usize::MAX, unit));
            }
            _ => self.paragraph(range, parent),
        }
        if depth == 0 && kind != BlockKind::Code {
            self.items.clear();
        }
    }

    fn open_heading(&mut self, range: Range<usize>, level: usize) {
        while self.headings.pop_if(|open| open.0 >= level).is_some() {}
        let unit = self.push(range, UnitKind::Heading, self.heading());
        self.headings.push((level, unit));
    }

    fn row(&mut self, range: Range<usize>, previous: BlockKind, parent: Option<usize>) {
        let is_rule = self.text[range.clone()].bytes().all(|byte| b"|-: ".contains(&byte));
        match self.units.last_mut().filter(|_| previous == BlockKind::TableRow) {
            Some(header) if is_rule => header.range.end = range.end,
            Some(_) => _ = self.push(range, UnitKind::Row, Some(self.table_header)),
            None => self.table_header = self.push(range, UnitKind::Row, parent),
        }
    }

    fn item(&mut self, range: Range<usize>, indent: usize) {
        let body = &self.text[range.clone()];
        let numbered = body.starts_with(char::is_alphanumeric);
        let depth = 2 * indent + usize::from(!numbered);
        if self.items.is_empty() {
            // The sentence ahead of a list says what its items are, with or without a colon.
            let last = self.units.len().checked_sub(1);
            let sentence = last.filter(|&unit| self.units[unit].kind == UnitKind::Sentence);
            self.list_parent = self.introduction().or(sentence).or(self.heading());
        }
        while self.items.pop_if(|open| open.0 >= depth).is_some() {}
        let outer = self.items.last().map(|&(_, lead)| lead);
        let parent = self.introduction().filter(|_| outer.is_some() && !self.last_is_lead());
        let parent = parent.or(outer).or(self.list_parent);
        let marker = list_marker(body).unwrap_or(0);
        let mut rest = whole_sentences(body);
        let Some(first) = rest.first_mut() else { return };
        let title = title_end(&body[marker.min(first.end)..first.end]).map(|end| marker + end);
        first.start = title.unwrap_or(first.end);
        let lead = trimmed(self.text, range.start..range.start + first.start);
        let lead = self.push(lead, UnitKind::Lead { numbered, nested: outer.is_some() }, parent);
        self.items.push((depth, lead));
        self.sentences(range.start, rest, Some(lead), Some(lead));
    }

    fn last_is_lead(&self) -> bool {
        self.units.last().is_some_and(|unit| matches!(unit.kind, UnitKind::Lead { .. }))
    }

    fn paragraph(&mut self, mut range: Range<usize>, outer: Option<usize>) {
        let mut parent = outer;
        let bracketed = Some(&self.text[range.clone()]).filter(|body| body.starts_with(['[', '(']));
        if let Some(first_line) =
            bracketed.and_then(|body| body.lines().next()).filter(|line| is_stamp(line))
        {
            self.push(range.start..range.start + first_line.len(), UnitKind::Stamp, None);
            range = trimmed(self.text, range.start + first_line.len()..range.end);
        }
        let body = &self.text[range.clone()];
        let mut rest = whole_sentences(body);
        if let Some(first) = rest.first_mut()
            && let Some(end) = title_end(&body[..first.end]).filter(|&end| end <= LONGEST_LABEL)
            // "Option 2:" alone would not say what the option is.
            && !is_enumerated(body)
        {
            first.start = end;
            parent = Some(self.push(range.start..range.start + end, UnitKind::Label, parent));
        }
        self.sentences(range.start, rest, parent, outer);
    }

    /// Whether this sentence opens a line with a label, or is a line that announces the next ones.
    fn opens_section(&self, range: &Range<usize>, is_first: bool) -> bool {
        let bytes = self.text.as_bytes();
        if !matches!(bytes[..range.start], [] | [.., b'\n']) {
            return false;
        }
        let body = &self.text[range.clone()];
        let head = &bytes[range.start..range.end.min(range.start + LONGEST_NAME)];
        let ends_line = matches!(bytes.get(range.end), Some(b'\r' | b'\n'));
        head.windows(2).any(|pair| matches!(pair, b": "))
            || (ends_line && (announces(body) || (is_first && is_bare_title(body))))
            || (!is_first && title_end(body).is_some())
    }

    /// `parent` is that of the sentences of this block, from here on.
    fn sentence(&mut self, range: Range<usize>, parent: &mut Option<usize>) {
        let (text, last) = (self.text, self.units.len().checked_sub(1));
        let previous = self.units.last_mut().filter(|unit| {
            matches!(unit.kind, UnitKind::Sentence | UnitKind::Lead { .. } | UnitKind::Code)
        });
        let before = previous.as_ref().map_or("", |unit| &text[unit.range.clone()]);
        match (Tie::of(before, &text[range.clone()]), previous) {
            // As one unit they cannot be parted. A long run of such sentences may be.
            (Some(Tie::Overturns), Some(unit))
                if unit.kind == UnitKind::Code || before.len() < LONGEST_JOINED =>
            {
                unit.range.end = range.end
            }
            (Some(Tie::Overturns | Tie::Leans), Some(unit)) if unit.kind != UnitKind::Code => {
                self.push(range, UnitKind::Sentence, last);
            }
            (Some(Tie::GoesOn), _) if last > *parent => {
                self.push(range, UnitKind::Sentence, last);
            }
            (Some(Tie::Supposes), _) => {
                *parent = Some(self.push(range, UnitKind::Sentence, *parent))
            }
            _ => _ = self.push(range, UnitKind::Sentence, *parent),
        }
    }

    /// A line with a label of its own, such as another speaker's, leaves `parent` for `outer`, and
    /// what follows belongs to it.
    fn sentences(
        &mut self,
        offset: usize,
        sentences: Sentences,
        mut parent: Option<usize>,
        outer: Option<usize>,
    ) {
        let has_lines = sentences.len() > 1;
        for sentence in sentences {
            let mut range = offset + sentence.start..offset + sentence.end;
            // Only a sentence that has lost its label can start with a blank.
            if !self.text.as_bytes().get(range.start).is_some_and(u8::is_ascii_alphabetic) {
                range = trimmed(self.text, range);
            }
            let is_labelled = has_lines && self.opens_section(&range, sentence.start == 0);
            if is_labelled && sentence.start > 0 {
                parent = outer;
            }
            if !range.is_empty() {
                self.sentence(range, &mut parent);
                if is_labelled {
                    parent = Some(self.units.len() - 1);
                }
            }
        }
    }
}

type Sentences = SmallVec<[Range<usize>; 8]>;

/// A line that ends in a comma, as in verse, runs on into the next.
fn whole_sentences(text: &str) -> Sentences {
    let mut all = Sentences::new();
    each_sentence(text, |sentence| match all.last_mut() {
        Some(last) if text[last.clone()].ends_with([',', '，', '、']) => last.end = sentence.end,
        _ => all.push(sentence),
    });
    all
}
