//! What a text says: its words, their stems as [`Term`]s, its [`Fact`]s, and TF-IDF similarity.
//!
//! Words and terms are hashes with ranges into the text, so scanning allocates nothing.

mod facts;
mod language;
mod stem;
mod tfidf;
mod words;

pub use facts::{Fact, FactKind, facts};
pub use language::{Language, is_negation};
pub use stem::{Term, for_each_term, term_ids};
pub use tfidf::{Vector, tfidf};
pub use words::{Script, Word, hash_word, words};
