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

struct Analysis<T: ?Sized> {
    of: TypeId,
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
        let (of, mut slot) = (TypeId::of::<T>(), &self.0.analyses);
        let (mut analyse, mut new) = (Some(analyse), None);
        loop {
            match (slot.get(), analyse.take_if(|_| slot.get().is_none())) {
                // `analyse` may itself add analyses, so the end of the list is looked for again.
                (_, Some(analyse)) => {
                    let node = Analysis { of, next: Link::new(), value: analyse(self) };
                    new = Some(Box::new(node) as Box<Analysis<dyn Any + Send + Sync>>);
                }
                (Some(node), _) if node.of == of => {
                    return node.value.downcast_ref().expect("the type was just checked");
                }
                (Some(node), _) => slot = &node.next,
                (None, _) => new = new.and_then(|node| slot.set(node).err()),
            }
        }
    }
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
    }
}
