//! Exact token counts.

use crate::{counter, pieces};

/// One of OpenAI's public byte-pair encodings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// `o200k_base`: GPT-4o and later.
    #[default]
    O200k,
    /// `cl100k_base`: GPT-4, GPT-3.5 and the embedding models.
    Cl100k,
}

impl Encoding {
    /// The name that tiktoken knows it by.
    pub fn name(self) -> &'static str {
        match self {
            Self::O200k => "o200k_base",
            Self::Cl100k => "cl100k_base",
        }
    }

    /// The number of tokens in `text`. Strings such as `<|endoftext|>` are ordinary text.
    pub fn count(self, text: &str) -> usize {
        match self {
            Self::O200k => counter::count::<true>(text.as_bytes()),
            Self::Cl100k => counter::count::<false>(text.as_bytes()),
        }
    }

    /// `count(new)`, given that `count(old)` is `old_tokens`. It skips the start and the end that
    /// the two texts share.
    pub fn recount(self, old: &str, old_tokens: usize, new: &str) -> usize {
        if old == new {
            return old_tokens;
        }
        let start = shared_start(old, new);
        let (old_rest, new_rest) = (&old[start..], &new[start..]);
        let end = shared_end(old_rest, new_rest);
        let (removed, added) =
            (&old_rest[..old_rest.len() - end], &new_rest[..new_rest.len() - end]);
        if removed.len() + added.len() >= new.len() {
            return self.count(new);
        }
        (old_tokens + self.count(added)).saturating_sub(self.count(removed))
    }
}

/// Texts are compared this many bytes at a time. The few equal bytes missed are just counted.
const STRIDE: usize = 16;

/// The length of a common prefix that ends where the pre-tokenizer always cuts.
fn shared_start(old: &str, new: &str) -> usize {
    let (left, right) = (old.as_bytes().as_chunks::<STRIDE>().0, new.as_bytes().as_chunks().0);
    let equal = STRIDE * left.iter().zip(right).take_while(|(a, b)| a == b).count();
    let shared = &old[..old.floor_char_boundary(equal)];
    let mut pairs = shared.char_indices().rev().zip(shared.chars().rev().skip(1));
    pairs.find(|&((_, after), before)| pieces::always_cut(before, after)).map_or(0, |cut| cut.0.0)
}

/// The length of a common suffix that starts where the pre-tokenizer always cuts.
fn shared_end(old: &str, new: &str) -> usize {
    let (left, right) = (old.as_bytes().as_rchunks::<STRIDE>().1, new.as_bytes().as_rchunks().1);
    let equal = left.iter().rev().zip(right.iter().rev()).take_while(|(a, b)| a == b).count();
    let shared = &old[old.ceil_char_boundary(old.len() - STRIDE * equal)..];
    let mut pairs = shared.chars().zip(shared.char_indices().skip(1));
    let cut = pairs.find(|&(before, (_, after))| pieces::always_cut(before, after));
    cut.map_or(0, |(_, (at, _))| shared.len() - at)
}
