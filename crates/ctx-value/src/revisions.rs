//! Finds the later sentence that contradicts an earlier one. It adds few new words, so by value
//! alone it would go, and leave the claim that it corrects standing.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::features::{Feature, FeatureKind, KeyFilter, combine};
use crate::{Form, UnitKind, Valuation};

/// What a pair of terms is said to be: negated or not, or followed by some number.
struct Claim {
    subject: u32,
    value: u32,
    is_plain: bool,
}

fn claims(features: &[Feature]) -> impl Iterator<Item = Claim> + '_ {
    (1..features.len()).filter_map(|at| {
        let (Feature { key, term, kind }, previous) = (features[at], features[at - 1].term);
        let subject = match kind {
            FeatureKind::Word => combine(previous, term),
            FeatureKind::Count => !combine(features[at.checked_sub(2)?].term, previous),
            _ => return None,
        };
        Some(Claim { subject, value: key, is_plain: key == term })
    })
}

/// What earlier turns say, so that they need not be read again.
#[derive(Debug, Default)]
pub struct Known {
    keys: FxHashSet<u32>,
    claims: FxHashMap<u32, u32>,
}

impl Known {
    pub(crate) fn learn(&mut self, features: &[Feature]) {
        self.keys.extend(features.iter().map(|feature| feature.key));
        self.claims.extend(claims(features).map(|claim| (claim.subject, claim.value)));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub(crate) fn has(&self, key: u32) -> bool {
        self.keys.contains(&key)
    }

    pub(crate) fn is_contradicted_by(&self, features: &[Feature]) -> bool {
        let differs =
            |claim: Claim| self.claims.get(&claim.subject).is_some_and(|&v| v != claim.value);
        claims(features).any(differs)
    }
}

/// For each item, the last sentence of a later turn that says otherwise, if any does.
pub(crate) fn revisions(valuation: &Valuation<'_>) -> Vec<Option<usize>> {
    let sentences = || {
        let prose = valuation.parts.iter().filter(|part| part.form == Form::Prose);
        prose.flat_map(|part| {
            let units =
                (0..part.units.len()).filter(|&unit| part.units[unit].kind == UnitKind::Sentence);
            units.map(|unit| (part.items.start + unit, part.features.of_unit(unit)))
        })
    };
    // Few claims can be disputed, and only by a sentence that negates or counts something.
    let is_marked = |features: &[Feature]| {
        features
            .iter()
            .fold(false, |any, feature| any | ((feature.key != feature.term) & (feature.term != 0)))
    };
    let marked = sentences().filter(|(_, features)| is_marked(features));
    let marked = marked.flat_map(|(_, features)| claims(features)).filter(|claim| !claim.is_plain);
    let disputable: FxHashSet<u32> = marked.map(|claim| claim.subject).collect();
    let mut sieve = KeyFilter::default();
    disputable.iter().for_each(|&subject| sieve.insert(subject));
    let mut last_word = FxHashMap::default();
    let mut revisions = vec![None; valuation.items.len()];
    if disputable.is_empty() {
        return revisions;
    }
    for (item, features) in sentences().rev() {
        for claim in claims(features)
            .filter(|claim| sieve.may_hold(claim.subject) && disputable.contains(&claim.subject))
        {
            let (later, value) = *last_word.entry(claim.subject).or_insert((item, claim.value));
            if value != claim.value && valuation.items[later].part != valuation.items[item].part {
                revisions[item] = Some(later);
            }
        }
    }
    revisions
}
