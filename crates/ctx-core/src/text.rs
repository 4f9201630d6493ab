use std::any::{Any, TypeId};
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use crate::marker::{self, Omitted};
use crate::{Piece, PieceKind, Splice, With, splicer};

/// Counts the tokens of a text in the request's encoding.
pub type Count<'a> = &'a (dyn Fn(&str) -> usize + Sync);

/// Immutable text with its token count and analyses, so that no stage repeats another's work.
/// It knows which range of the original each piece came from. Cloning is cheap.
#[derive(Clone)]
pub struct Text(Arc<Counted>);

struct Counted {
    string: String,
    tokens: usize,
    analyses: Link,
    lineage: Option<Box<Lineage>>,
}

/// How an edited text differs from the one that arrived.
struct Lineage {
    original: Text,
    pieces: Vec<Piece>,
    is_whole: bool,
}

struct RecallId(String);

/// An append-only list, so that references into it stay valid without a lock.
type Link = OnceLock<Box<Analysis<dyn Any + Send + Sync>>>;

/// An analysis's type, and which variant of it this is.
type Name = (TypeId, u8);

struct Analysis<T: ?Sized> {
    of: Name,
    next: Link,
    value: T,
}

impl Text {
    /// Wraps a string whose token count is known.
    pub fn new(string: String, tokens: usize) -> Self {
        Self(Arc::new(Counted { string, tokens, analyses: OnceLock::new(), lineage: None }))
    }

    /// The text after these splices, or `None` if their ranges overlap or lie outside it. With
    /// `recall`, new markers give the [id](Self::recall_id).
    pub fn spliced(
        &self,
        splices: Vec<Splice>,
        recall: bool,
        count: impl FnOnce(&str) -> usize,
    ) -> Option<Self> {
        let cuts = splices.iter().any(|splice| matches!(splice.with, With::Gap { .. }));
        let id = (recall && (cuts || !self.is_whole())).then(|| self.recall_id());
        let (string, pieces) = splicer::apply(self, splices, id)?;
        Some(self.descendant(count(&string), string, pieces, self.is_whole() && !cuts))
    }

    /// The same information in a form that shares nothing with this one, not even its markers.
    #[must_use]
    pub fn recast(&self, string: String, tokens: usize) -> Self {
        let (range, source) = (0..string.len(), 0..self.original().len());
        let piece = Piece { range, source, kind: PieceKind::Rewritten, fragment: None };
        self.descendant(tokens, string, vec![piece], self.is_whole())
    }

    fn descendant(
        &self,
        tokens: usize,
        string: String,
        pieces: Vec<Piece>,
        is_whole: bool,
    ) -> Self {
        let lineage =
            Some(Box::new(Lineage { original: self.original().clone(), pieces, is_whole }));
        Self(Arc::new(Counted { string, tokens, analyses: OnceLock::new(), lineage }))
    }

    /// The text as it arrived.
    pub fn original(&self) -> &Self {
        self.0.lineage.as_ref().map_or(self, |lineage| &lineage.original)
    }

    /// Where it differs from the original, in order.
    pub fn pieces(&self) -> &[Piece] {
        self.0.lineage.as_ref().map_or(&[], |lineage| &lineage.pieces)
    }

    /// Where the markers of its gaps are, and what each says. Text that merely looks like a marker
    /// is not among them.
    pub fn gaps(&self) -> impl Iterator<Item = (Range<usize>, &Omitted)> {
        self.pieces().iter().filter_map(|piece| match &piece.kind {
            PieceKind::Gap(omitted) => Some((piece.range.clone(), omitted)),
            _ => None,
        })
    }

    /// Whether a marker, of a gap or a pointer, overlaps this range.
    pub fn has_marker(&self, range: Range<usize>) -> bool {
        let pieces = self.pieces();
        let from = pieces.partition_point(|piece| piece.range.end <= range.start);
        pieces[from..]
            .iter()
            .take_while(|piece| piece.range.start < range.end)
            .any(Piece::is_marker)
    }

    /// Whether nothing of the original has been lost.
    pub fn is_whole(&self) -> bool {
        self.0.lineage.as_ref().is_none_or(|lineage| lineage.is_whole)
    }

    /// The id under which the original can be recalled.
    pub fn recall_id(&self) -> &str {
        &self.original().analysis(|text| RecallId(marker::recall_id(text))).0
    }

    /// Its token count.
    pub fn tokens(&self) -> usize {
        self.0.tokens
    }

    /// Whether both are clones of one value. Takes constant time, unlike comparing the strings.
    pub fn same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The analysis of type `T`, computed on first use and shared by every stage.
    pub fn analysis<T: Any + Send + Sync>(&self, analyse: impl FnOnce(&str) -> T) -> &T {
        self.variant(0, analyse)
    }

    /// Like [`analysis`](Self::analysis), for one that depends on a setting. Each is kept apart.
    #[inline]
    pub fn variant<T: Any + Send + Sync>(
        &self,
        setting: u8,
        analyse: impl FnOnce(&str) -> T,
    ) -> &T {
        let name = (TypeId::of::<T>(), setting);
        let mut slot = match find(&self.0.analyses, name) {
            Ok(found) => return found,
            Err(end) => end,
        };
        let node = Analysis { of: name, next: Link::new(), value: analyse(self) };
        let mut node: Box<Analysis<dyn Any + Send + Sync>> = Box::new(node);
        // `analyse` or another thread may have added analyses meanwhile.
        loop {
            let refused = slot.set(node).err();
            match find(slot, name) {
                Ok(found) => return found,
                Err(end) => (slot, node) = (end, refused.expect("a stored node would be found")),
            }
        }
    }
}

/// The analysis of this name, or else the empty link that ends the list.
fn find<T: Any>(mut slot: &Link, name: Name) -> Result<&T, &Link> {
    while let Some(node) = slot.get() {
        if node.of == name {
            return Ok(node.value.downcast_ref().expect("the type was just checked"));
        }
        slot = &node.next;
    }
    Err(slot)
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0.string
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.string.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_analyses_are_each_computed_once() {
        let text = Text::new("abc".into(), 1);
        let doubled: &u64 = text.analysis(|_| 2 * *text.analysis(|s| s.len()) as u64);
        assert_eq!(*doubled, 6);
        assert_eq!(*text.analysis::<usize>(|_| unreachable!()), 3);
        assert_eq!(*text.analysis::<u64>(|_| unreachable!()), 6);
        assert_eq!(*text.variant::<u64>(1, |_| 7), 7);
    }
}
