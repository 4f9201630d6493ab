//! A cheap test of whether a word can share its stem with one of a few others.

use std::sync::LazyLock;

use super::stem::{IRREGULAR, IRREGULAR_STEMS, narrow, reduce};
use super::{Language, hash_word, words};

/// The first two bytes of some words, which their inflections share.
pub struct Openings([u64; 16]);

/// The stem and the opening of each irregular form and of its base.
static IRREGULAR_OPENINGS: LazyLock<Vec<(u32, usize)>> = LazyLock::new(|| {
    let pairs = IRREGULAR.split(' ').filter_map(|pair| pair.split_once(':'));
    let both = |(form, base): (&str, &str)| {
        let stem = narrow(IRREGULAR_STEMS[&hash_word(form)]);
        [form, base].map(|word| (stem, Openings::bit(word.as_bytes())))
    };
    pairs.flat_map(both).collect()
});

impl Openings {
    /// Those of this text's words.
    pub fn of(text: &str, language: Language) -> Self {
        let mut openings = Self([0; 16]);
        for word in words(text).filter(|word| !language.is_stop_word(word.hash)) {
            let spelling = &text[word.range.clone()];
            // German and Spanish stemmers take accents off.
            if !spelling.bytes().take(2).all(|byte| byte.is_ascii())
                || language != Language::English
            {
                return Self([u64::MAX; 16]);
            }
            let stem = reduce(text, &word, language, true);
            let irregular =
                IRREGULAR_OPENINGS.iter().filter(|(id, _)| *id == stem).map(|(_, bit)| *bit);
            for bit in irregular.chain([Self::bit(spelling.as_bytes())]) {
                openings.0[bit / 64] |= 1 << (bit % 64);
            }
        }
        openings
    }

    fn bit(word: &[u8]) -> usize {
        let letter = |at: usize| usize::from(word.get(at).map_or(0, |byte| byte & 31));
        letter(0) * 32 + letter(1)
    }

    pub(super) fn has(&self, word: &[u8]) -> bool {
        let bit = Self::bit(word);
        self.0[bit / 64] >> (bit % 64) & 1 == 1
    }
}
