use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Splice;

/// A part's position in [`View::turns`](crate::View).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PartId {
    /// The turn's position.
    pub turn: usize,
    /// The part's position in the turn.
    pub part: usize,
}

/// What a stage proposes. The guard takes or refuses each replacement and each drop on its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Edits {
    /// New text for parts. It is taken only if it is not blank and has fewer tokens.
    pub replace: Vec<(PartId, String)>,
    /// Splices on parts, each part's taken or refused as one, on the same terms.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub splice: Vec<(PartId, Vec<Splice>)>,
    /// Runs of turns to drop. See [`View::can_drop`](crate::View::can_drop).
    pub drop: Vec<Range<usize>>,
    /// What was done in dropped runs, each by the position of the turn that follows the run. It
    /// goes into the gap's marker, and is refused unless a tool's result can hold that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<(usize, String)>,
    /// Take all of these edits or none, and ask only that their sum saves tokens. A summary needs it.
    pub together: bool,
    /// Messages for the caller. They must not quote the conversation.
    pub warnings: Vec<String>,
}

impl FromIterator<(PartId, String)> for Edits {
    fn from_iter<I: IntoIterator<Item = (PartId, String)>>(replace: I) -> Self {
        Self { replace: replace.into_iter().collect(), ..Self::default() }
    }
}

impl Edits {
    /// Edits of these splices. A part with none is left alone.
    pub fn of_splices(splices: impl IntoIterator<Item = (PartId, Vec<Splice>)>) -> Self {
        let splice = splices.into_iter().filter(|(_, splices)| !splices.is_empty()).collect();
        Self { splice, ..Self::default() }
    }
}
