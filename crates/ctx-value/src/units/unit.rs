//! The pieces that a text is split into.

use std::ops::Range;

/// What a unit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    /// A sentence with any that overturn it, or a block quotation.
    Sentence,
    /// A heading, or a short line in bold.
    Heading,
    /// The speaker or title that opens a paragraph: `Ines:`.
    Label,
    /// A bracketed date on a line of its own. It dates all that follows, in later turns too.
    Stamp,
    /// A list item's marker with its title or, if it has none, its first sentence.
    Lead {
        /// Whether the marker is a number or a letter.
        numbered: bool,
        /// Whether the item belongs to another.
        nested: bool,
    },
    /// A table's row, or its header.
    Row,
    /// A block of code or data.
    Code,
    /// A horizontal rule.
    Rule,
    /// A line of tool output.
    Line,
    /// A piece of a very long line or JSON string.
    Piece,
    /// An element of a JSON array.
    Element,
    /// A member of a JSON object.
    Field,
    /// The marker of an earlier cut in tool output. It is never kept as such: it joins the gap around it.
    Gap {
        /// How many lines or members it stands for.
        omitted: u32,
    },
}

impl UnitKind {
    /// Whether it says nothing without the units after it.
    pub fn is_frame(self) -> bool {
        matches!(self, Self::Label | Self::Stamp)
    }

    pub(crate) fn is_gap(self) -> bool {
        matches!(self, Self::Gap { .. })
    }
}

/// A piece of text that stays or goes whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    /// Where it stands in its text.
    pub range: Range<usize>,
    /// What it is.
    pub kind: UnitKind,
    /// The earlier unit without which it would be misread: its heading, its list's introduction,
    /// its table's header, or the sentence that its opening pronoun points to.
    pub parent: Option<usize>,
    /// Which JSON container it is in. A gap never spans two.
    pub(crate) container: usize,
    /// Which JSON object it is a field of, or zero.
    pub(crate) object: usize,
}

impl Unit {
    pub(super) fn new(range: Range<usize>, kind: UnitKind, parent: Option<usize>) -> Self {
        Self { range, kind, parent, container: 0, object: 0 }
    }

    /// Whether it marks an earlier cut.
    pub fn is_gap(&self) -> bool {
        self.kind.is_gap()
    }
}

/// The range without the white space at its ends.
pub fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let rest = text[range.clone()].trim_start();
    let start = range.end - rest.len();
    start..start + rest.trim_end().len()
}
