use std::any::{Any, TypeId};
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

/// Counts the tokens of a text in the request's encoding.
pub type Count<'a> = &'a (dyn Fn(&str) -> usize + Sync);

/// Immutable text with its token count and analyses, so that no stage repeats another's work.
/// Cloning is cheap.
#[derive(Clone)]
pub struct Text(Arc<Counted>);

struct Counted {
    string: String,
    tokens: usize,
    analyses: Link,
}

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
        Self(Arc::new(Counted { string, tokens, analyses: OnceLock::new() }))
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
