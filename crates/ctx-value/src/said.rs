//! What sentences claim, and what settled turns have said.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::features::{Feature, FeatureKind, combine};

/// What a pair of terms is said to be: negated or not, or followed by some number.
pub(crate) struct Claim {
    pub subject: u32,
    pub value: u32,
    /// Whether it neither negates nor counts.
    pub is_plain: bool,
}

pub(crate) fn claims(features: &[Feature]) -> impl Iterator<Item = Claim> + '_ {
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
pub struct Said {
    keys: FxHashSet<u32>,
    claims: FxHashMap<u32, u32>,
}

impl Said {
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
