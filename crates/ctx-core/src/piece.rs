use std::ops::Range;

use crate::marker::Omitted;

/// A stretch of a text that is not as the original had it. All between pieces is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Where it is in the text. It is empty where something was deleted.
    pub range: Range<usize>,
    /// The range of the original that it came from. Fragments of one rewritten range share it.
    pub source: Range<usize>,
    /// What it is.
    pub kind: PieceKind,
    /// What a fragment stands for, since that is no range of the original.
    pub(crate) fragment: Option<String>,
}

/// What a [`Piece`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PieceKind {
    /// Other words or another layout for the same information.
    Rewritten,
    /// The marker of a gap.
    Gap(Omitted),
    /// A marker that points to earlier text.
    Pointer,
}

impl Piece {
    /// Whether it is a marker, which stays or goes whole.
    pub fn is_marker(&self) -> bool {
        self.kind != PieceKind::Rewritten
    }

    /// The text that it replaced.
    pub fn stands_for<'a>(&'a self, original: &'a str) -> &'a str {
        self.fragment.as_deref().unwrap_or(&original[self.source.clone()])
    }
}
