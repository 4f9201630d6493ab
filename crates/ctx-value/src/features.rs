//! What each unit of a text says.

use std::ops::Range;
use std::sync::LazyLock;

use ctx_core::Text;
use ctx_text::terms::{FactKind, Language, facts, for_each_term, term_ids};
use rustc_hash::FxHashSet;

use crate::units::{Form, units};

/// One thing that a unit says.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Feature {
    /// Equal keys say the same thing.
    pub key: u32,
    /// The term that a question matches, or zero.
    pub term: u32,
    pub kind: FeatureKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FeatureKind {
    Word,
    /// One character of a script without spaces.
    Character,
    /// Two such characters.
    Pair,
    /// A name or a month.
    Name,
    /// A small number with what it counts.
    Count,
    /// An address, an identifier or a long number.
    Fact,
}

/// New words and new facts.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct News {
    pub words: f32,
    pub facts: f32,
}

impl News {
    /// A known word still says a little in a new sentence.
    pub const TOLD: Self = Self { words: 0.02, facts: 0.0 };
    pub const VAGUE: Self = Self { words: 0.4, facts: 0.0 };

    pub fn of(kind: FeatureKind) -> Self {
        // A table, since the kind of the next feature cannot be predicted.
        const WORDS: [f32; 6] = {
            let mut words = [1.0; _];
            words[FeatureKind::Character as usize] = 0.7;
            words[FeatureKind::Pair as usize] = 0.1;
            words[FeatureKind::Count as usize] = 3.0;
            words[FeatureKind::Fact as usize] = 0.0;
            words
        };
        Self { words: WORDS[kind as usize], facts: f32::from(kind == FeatureKind::Fact) }
    }

    /// With more than a feature of this kind can add, whether it is new or told.
    #[inline]
    fn with_room_for(self, kind: FeatureKind) -> Self {
        let Self { words, facts } = Self::of(kind);
        Self { words: self.words + (words + Self::TOLD.words), facts: self.facts + facts }
    }
}

impl std::iter::Sum for News {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            words: a.words + b.words,
            facts: a.facts + b.facts,
        })
    }
}

/// A bit for each of a few keys or terms. Most others are turned away by one test.
#[derive(Clone, Debug)]
pub(crate) struct KeyFilter([u64; 128]);

impl Default for KeyFilter {
    fn default() -> Self {
        Self([0; _])
    }
}

impl KeyFilter {
    pub fn insert(&mut self, key: u32) {
        self.0[key as usize / 64 % 128] |= 1 << (key % 64);
    }

    #[inline]
    pub fn may_hold(&self, key: u32) -> bool {
        self.0[key as usize / 64 % 128] & 1 << (key % 64) != 0
    }
}

/// The features of every unit of one text.
pub(crate) struct Features {
    all: Vec<Feature>,
    /// For each unit, where its features are and the most that they can add.
    units: Vec<(Range<u32>, News)>,
}

impl Features {
    pub fn all(&self) -> &[Feature] {
        &self.all
    }

    #[inline]
    pub fn of_unit(&self, unit: usize) -> &[Feature] {
        let Range { start, end } = self.units[unit].0;
        &self.all[start as usize..end as usize]
    }

    /// More than a unit can add, whatever is taken.
    pub fn most_news(&self, unit: usize) -> News {
        self.units[unit].1
    }
}

/// The features of a text's units, computed once.
pub(crate) fn features(text: &Text, form: Form, language: Language) -> &Features {
    text.variant(2 * language.index() + form as u8, |_| {
        let mut all = Vec::with_capacity(text.len() / 6);
        let mut described = Vec::with_capacity(units(text, form).len());
        for unit in units(text, form) {
            let (start, mut bound) = (all.len() as u32, News::default());
            if !unit.is_gap() {
                read(&text[unit.range.clone()], language, |feature| {
                    bound = bound.with_room_for(feature.kind);
                    all.push(feature);
                });
            }
            described.push((start..all.len() as u32, bound));
        }
        Features { all, units: described }
    })
}

/// Whether a word with this key is so general that a first use of it is little news.
pub(crate) fn is_vague(key: u32) -> bool {
    static KEYS: LazyLock<FxHashSet<u32>> = LazyLock::new(|| {
        let words = Language::all().flat_map(|language| {
            language.entries("vague").flat_map(move |word| term_ids(word, language))
        });
        words.collect()
    });
    KEYS.contains(&key)
}

pub(crate) fn combine(left: u32, right: u32) -> u32 {
    left.wrapping_mul(0x9e37_79b1).rotate_left(13) ^ right
}

fn read(text: &str, language: Language, mut found: impl FnMut(Feature)) {
    let marker = ctx_text::layout::list_marker(text).unwrap_or(0);
    let text = &text[marker..];
    let mut previous = 0;
    for_each_term(text, language, |term| {
        let mut feature = Feature { key: term.id, term: term.id, kind: FeatureKind::Word };
        let first = text.as_bytes()[term.range.start];
        if term.pair {
            feature.kind = FeatureKind::Pair;
        } else if first >= 0xe0 && term.range.len() <= 4 {
            feature.kind = FeatureKind::Character;
        } else if first.is_ascii_digit() && term.range.len() < 3 {
            // "Room 4" and "4 days" are different news, however often 4 has been seen.
            feature =
                Feature { key: combine(previous, term.id), kind: FeatureKind::Count, ..feature };
        } else if term.negated {
            feature.key = combine(1, term.id);
        }
        previous = term.id;
        found(feature);
    });
    for fact in facts(text) {
        let kind = match fact.kind {
            FactKind::Name | FactKind::Date => FeatureKind::Name,
            FactKind::Number if fact.range.len() < 3 => continue,
            _ => FeatureKind::Fact,
        };
        found(Feature { key: combine(2, fact.id), term: 0, kind });
    }
}
