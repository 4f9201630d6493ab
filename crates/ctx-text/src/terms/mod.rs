//! What a text says: its words, their stems as [`Term`]s, its [`Fact`]s, and its language.
//!
//! Words and terms are hashes with ranges into the text, so scanning allocates nothing.

mod facts;
mod language;
mod stem;
mod window;
mod words;

pub use facts::{Fact, FactKind, facts};
pub use language::{is_english, is_foreign, is_negation};
pub use stem::{Term, for_each_term, term_ids};
pub use words::{Script, Word, hash_word, words};

pub use crate::lists::Language;

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn ranges_are_whole_characters_of_any_text(text in "(\\PC|://|[a-zA-Z0-9_.,:'’ ]|好|ホ){0,60}") {
            let mut ranges: Vec<_> = facts(&text).map(|fact| fact.range).collect();
            for language in Language::all() {
                for_each_term(&text, language, |term| ranges.push(term.range));
            }
            prop_assert!(ranges.into_iter().all(|range| text.get(range).is_some_and(|s| !s.is_empty())));
        }
    }
}
