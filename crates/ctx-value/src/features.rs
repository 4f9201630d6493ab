//! What each unit of a text says.

use std::ops::Range;
use std::sync::OnceLock;

use ctx_core::Text;
use ctx_text::terms::{FactKind, Language, facts, for_each_term, is_negation};

use crate::{Form, Unit, units};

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
    /// A name, a month, or a small number with what it counts.
    Detail,
    /// An address, an identifier or a long number.
    Fact,
}

/// The features of every unit of one text.
pub(crate) struct Features {
    all: Vec<Feature>,
    ends: Vec<usize>,
}

impl Features {
    pub fn all(&self) -> &[Feature] {
        &self.all
    }

    pub fn of_unit(&self, unit: usize) -> &[Feature] {
        let start = unit.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.all[start..self.ends[unit]]
    }
}

#[derive(Default)]
struct Cached([[OnceLock<Features>; 3]; 2]);

/// The features of a text's units, computed once.
pub(crate) fn features(text: &Text, form: Form, language: Language) -> &Features {
    text.analysis(|_| Cached::default()).0[form as usize][language as usize].get_or_init(|| {
        let mut all = Vec::with_capacity(text.len() / 8);
        let read = |unit: &Unit| {
            if !unit.is_gap() {
                read(&text[unit.range.clone()], language, &mut all);
            }
            all.len()
        };
        let ends = units(text, form).iter().map(read).collect();
        Features { all, ends }
    })
}

pub(crate) fn combine(left: u32, right: u32) -> u32 {
    left.wrapping_mul(0x9e37_79b1).rotate_left(13) ^ right
}

fn read(text: &str, language: Language, out: &mut Vec<Feature>) {
    let marker = ctx_text::layout::list_marker(text).unwrap_or(0);
    let text = &text[marker..];
    let (mut previous, mut previous_end) = (0, 0);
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
                Feature { key: combine(previous, term.id), kind: FeatureKind::Detail, ..feature };
        } else if negates(text, previous_end..term.range.start) {
            feature.key = combine(1, term.id);
        }
        (previous, previous_end) = (term.id, term.range.end);
        out.push(feature);
    });
    out.extend(facts(text).filter_map(|fact| {
        let kind = match fact.kind {
            FactKind::Name | FactKind::Date => FeatureKind::Detail,
            FactKind::Number if fact.range.len() < 3 => return None,
            _ => FeatureKind::Fact,
        };
        Some(Feature { key: combine(2, fact.id), term: 0, kind })
    }));
}

/// Whether the stop words between two terms hold a negation. Nearly all have an `n` in them.
fn negates(text: &str, between: Range<usize>) -> bool {
    between.len() > 2
        && text.as_bytes()[between.clone()].iter().any(|byte| byte | 0x20 == b'n')
        && text[between].split(' ').any(is_negation)
}
