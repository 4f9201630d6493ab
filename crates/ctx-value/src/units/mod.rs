//! Splits a text into the pieces that may be removed.

mod json;
mod output;
mod prose;
mod ties;
mod titles;

use std::ops::Range;

use ctx_core::{Part, Text};
pub(crate) use ties::leans_on_previous;
pub(crate) use titles::is_enumerated;

/// How a text is split, and how its gaps are marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Sentences, list items, table rows and code blocks.
    Prose,
    /// Lines, or the members of a JSON value.
    Output,
}

impl Form {
    /// The form of this part, by where it came from.
    pub fn of(part: &Part) -> Self {
        if part.output.is_some() { Self::Output } else { Self::Prose }
    }
}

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
    /// The marker of an earlier cut. It is never kept as such: it joins the gap around it.
    Gap {
        /// How many lines or members it stands for, or zero if it does not say.
        omitted: u32,
    },
}

impl UnitKind {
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
    fn new(range: Range<usize>, kind: UnitKind, parent: Option<usize>) -> Self {
        Self { range, kind, parent, container: 0, object: 0 }
    }

    /// Whether it marks an earlier cut.
    pub fn is_gap(&self) -> bool {
        self.kind.is_gap()
    }
}

struct ProseUnits(Vec<Unit>);
struct OutputUnits(Vec<Unit>);

/// The units of a text, in order, computed once. Only white space and JSON punctuation lie
/// between them.
pub fn units(text: &Text, form: Form) -> &[Unit] {
    match form {
        Form::Prose => &text.analysis(|_| ProseUnits(prose::split(text))).0,
        Form::Output => {
            let split = || json::split(text).unwrap_or_else(|| output::split(text));
            &text.analysis(|_| OutputUnits(split())).0
        }
    }
}

/// The range without the white space at its ends.
#[doc(hidden)]
pub fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let rest = text[range.clone()].trim_start();
    let start = range.end - rest.len();
    start..start + rest.trim_end().len()
}
