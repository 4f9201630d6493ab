//! Ranks units greedily: each time, the one that adds most for its tokens to those already taken.
//!
//! Taking a unit can only lower what others add, so a unit's last known value is a bound on its
//! true one, and only the best candidate needs to be looked at again.

use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::features::FeatureKind;
use crate::revisions::revisions;
use crate::{Policy, Standing, UnitKind, Valuation, tune};

/// How many of a unit's missing ancestors count towards its cost.
const ANCESTORS: usize = 3;
/// A candidate that has lost less than this share of its value is taken without a second wait.
const TOLERANCE: f32 = 0.05;

struct Ranker<'v, 'a> {
    valuation: &'v Valuation<'a>,
    relevance: Option<&'v [f32]>,
    /// For each item, its distinct features as positions in `covered`. The first is its whole text.
    features: Vec<(u32, FeatureKind)>,
    starts: Vec<usize>,
    covered: Vec<bool>,
    taken: Vec<bool>,
    k: [f32; 8],
}

pub(crate) fn rank(valuation: &mut Valuation<'_>, policy: &Policy<'_>, relevance: Option<&[f32]>) {
    let mut ranker = Ranker::new(valuation, policy, relevance);
    let revisions = revisions(valuation);
    let tier = |standing: Standing| match policy.hold.iter().position(|&held| held == standing) {
        _ if standing == Standing::Fixed => usize::MAX,
        Some(position) => policy.hold.len() - position,
        None => 0,
    };
    let candidate = |ranker: &Ranker<'_, '_>, item: usize| {
        let standing = valuation.items[item].standing;
        let demoted = policy.repeats_first
            && !matches!(standing, Standing::Fixed | Standing::Fresh)
            && ranker.is_repeat(item);
        // Values are never negative, so their bits sort as they do. Ties go to the newer unit.
        (if demoted { 0 } else { tier(standing) }, ranker.value(item).to_bits(), item)
    };
    let items = (0..valuation.items.len()).filter(|&item| !valuation.unit(item).is_gap());
    let mut heap: BinaryHeap<_> = items.map(|item| candidate(&ranker, item)).collect();
    let mut ranked = Vec::with_capacity(heap.len());
    while let Some((held, bound, item)) = heap.pop() {
        if ranker.taken[item] {
            continue;
        }
        let now = candidate(&ranker, item);
        let value = f32::from_bits(now.1);
        if now.0 < held || value < f32::from_bits(bound) * (1.0 - TOLERANCE) {
            heap.push(now);
            continue;
        }
        // A correction ranks just ahead of what it corrects.
        for wanted in revisions[item].into_iter().chain([item]) {
            let (first, mut next) = (ranked.len(), Some(wanted));
            while let Some(item) = next.filter(|&item| !ranker.taken[item]) {
                ranker.take(item);
                ranked.push((item, if held > 0 { f32::INFINITY } else { value }));
                next = valuation.items[item].parent;
            }
            ranked[first..].reverse();
        }
    }
    for (item, value) in ranked {
        valuation.items[item].value = value;
        valuation.ranking.push(item);
    }
}

impl<'v, 'a> Ranker<'v, 'a> {
    fn new(
        valuation: &'v Valuation<'a>,
        policy: &Policy<'_>,
        relevance: Option<&'v [f32]>,
    ) -> Self {
        let count = valuation.items.len();
        // For each key: its position in `covered`, and the last item that had it.
        let mut slots = FxHashMap::with_capacity_and_hasher(count * 4, FxBuildHasher);
        let (mut features, mut starts, mut covered) = (Vec::new(), vec![0], Vec::new());
        for part in &valuation.parts {
            for (index, unit) in part.units.iter().enumerate() {
                let whole = FxBuildHasher.hash_one(&part.text[unit.range.clone()]) as u32;
                let own = part.features.of_unit(index).iter().map(|f| (f.key, f.kind));
                for (key, kind) in [(whole, FeatureKind::Word)].into_iter().chain(own) {
                    let (slot, last) = slots.entry(key).or_insert_with(|| {
                        covered.push(policy.known.is_some_and(|known| known.contains(&key)));
                        (covered.len() as u32 - 1, 0)
                    });
                    if std::mem::replace(last, starts.len() as u32) != starts.len() as u32 {
                        features.push((*slot, kind));
                    }
                }
                starts.push(features.len());
            }
        }
        let k = [
            tune("CHAR", 0.7),
            tune("PAIR", 0.1),
            tune("DETAIL", 1.0),
            tune("FACT", 1.5) * policy.specifics,
            tune("OVER", 4.0),
            tune("REL", 3.0) * policy.specifics.powf(tune("SP", 0.5)),
            tune("RPOW", 1.0),
            tune("ECHO", 0.02),
        ];
        Self { valuation, relevance, features, starts, covered, taken: vec![false; count], k }
    }

    fn is_repeat(&self, item: usize) -> bool {
        self.covered[self.features[self.starts[item]].0 as usize]
    }

    /// The words and the facts of an item that nothing taken has.
    fn news(&self, item: usize) -> (f32, f32) {
        let (mut words, mut facts) = (0.0, 0.0);
        for &(slot, kind) in &self.features[self.starts[item] + 1..self.starts[item + 1]] {
            match kind {
                // Known words in a new arrangement still say a little.
                _ if self.covered[slot as usize] => words += self.k[7],
                FeatureKind::Word => words += 1.0,
                FeatureKind::Character => words += self.k[0],
                FeatureKind::Pair => words += self.k[1],
                FeatureKind::Detail => words += self.k[2],
                FeatureKind::Fact => facts += 1.0,
            }
        }
        (words, facts)
    }

    fn value(&self, index: usize) -> f32 {
        let items = &self.valuation.items;
        let item = &items[index];
        let is_frame = matches!(self.valuation.unit(index).kind, UnitKind::Label | UnitKind::Stamp);
        if is_frame || self.is_repeat(index) {
            return 0.0;
        }
        let (mut words, facts) = self.news(index);
        let mut tokens = item.tokens + self.k[4];
        let ancestors = std::iter::successors(item.parent, |&parent| items[parent].parent);
        for parent in ancestors.take(ANCESTORS).take_while(|&parent| !self.taken[parent]) {
            words += self.news(parent).0;
            tokens += items[parent].tokens;
        }
        // A fact cannot be had without its whole unit, so length counts less against it.
        let information =
            item.standing.weight() * words / tokens + self.k[3] * (facts / tokens).sqrt();
        let relevance = self.relevance.map_or(0.0, |relevance| relevance[index]);
        let is_users =
            matches!(item.standing, Standing::Request | Standing::Statement | Standing::Wish);
        item.weight * information + self.k[5] * relevance * if is_users { 2.0 } else { 1.0 }
    }

    fn take(&mut self, item: usize) {
        self.taken[item] = true;
        for &(slot, _) in &self.features[self.starts[item]..self.starts[item + 1]] {
            self.covered[slot as usize] = true;
        }
    }
}
