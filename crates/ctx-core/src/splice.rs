use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::PartId;

/// One edit to a range of a part's text as it now stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Splice {
    /// The bytes that go. The ranges of one part's splices must not overlap.
    pub range: Range<usize>,
    /// What takes their place.
    pub with: With,
}

/// What takes the place of a range.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum With {
    /// Text that says the same. Markers in the range stay: where the new text repeats them, or
    /// else after it.
    Text(String),
    /// A marker for what is lost. It takes in any marker that it covers or that stands next to it.
    Gap {
        /// How much goes.
        amount: Amount,
        /// A few words on what it was, or nothing.
        #[serde(default)]
        reason: Cow<'static, str>,
    },
    /// A marker that points to equal, earlier text. Only `Reference` stages may point.
    Pointer {
        /// The part that holds the earlier text.
        target: PartId,
        /// Where. Tool output must be equal to the byte, and prose but for white space.
        range: Range<usize>,
        /// How a reader finds it: the marker is `[same as NAME]`.
        name: String,
    },
    /// A marker for lines of a result that its own call's arguments hold.
    Echo {
        /// How a reader finds them: the marker is `[same as NAME]`.
        name: String,
    },
    /// Text that an earlier part had and has lost. The edit may then grow its part, by less than
    /// the stage saves ahead of it.
    Restated {
        /// The part in whose original the text stands. It must be trusted as much as this one.
        from: PartId,
        /// The text.
        text: String,
    },
}

/// How much a gap removes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Amount {
    /// Whole lines, counted in the original. The last one's line break stays, after the marker.
    Lines,
    /// Prose, counted in the original's words, or its characters where words have no spaces.
    Words,
    /// So many characters. With an empty range, it announces what other splices leave out.
    Characters(usize),
    /// So many items of a JSON array, those behind covered markers included.
    Items(usize),
    /// So many fields of a JSON object. Use one for each object, since a key must not repeat, and
    /// remove fields that lie apart with [`Splice::text`].
    Fields(usize),
}

impl Splice {
    /// New text that says the same.
    pub fn text(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, with: With::Text(text.into()) }
    }

    /// A gap.
    pub fn gap(range: Range<usize>, amount: Amount) -> Self {
        Self::gap_of(range, amount, "")
    }

    /// A gap whose marker says what went: `[40 lines omitted: passing tests]`.
    pub fn gap_of(
        range: Range<usize>,
        amount: Amount,
        reason: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self { range, with: With::Gap { amount, reason: reason.into() } }
    }

    /// A pointer to a range of an earlier part.
    pub fn pointer(range: Range<usize>, to: (PartId, Range<usize>), name: String) -> Self {
        Self { range, with: With::Pointer { target: to.0, range: to.1, name } }
    }

    /// Text that was cut from an earlier part, put in at this place.
    pub fn restated(at: usize, from: PartId, text: impl Into<String>) -> Self {
        Self { range: at..at, with: With::Restated { from, text: text.into() } }
    }

    /// The same splice, for a text that has `offset` more bytes ahead of it.
    #[must_use]
    pub fn shifted(self, offset: usize) -> Self {
        Self { range: self.range.start + offset..self.range.end + offset, ..self }
    }
}
