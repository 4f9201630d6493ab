//! Ranks units greedily: each time, the one that adds most for its tokens to those already taken.
//!
//! Taking a unit can only lower what others add, so a unit's last known value is a bound on its
//! true one, and only the best candidate needs to be looked at again.

use std::collections::BinaryHeap;

use crate::features::News;
use crate::items::Valuation;
use crate::novelty::Novelty;
use crate::policy::{Policy, Priority};
use crate::revisions::{revisions, suspect_short_sentences};
use crate::said::Said;
use crate::units::UnitKind;

/// How many of a unit's missing ancestors count towards its cost.
const ANCESTORS: usize = 3;
/// A candidate that has lost less than this share of its value is taken without a second wait.
const TOLERANCE: f32 = 0.05;
/// Tokens added to each unit's cost, so that "Wow!" is not the densest sentence of all.
const OVERHEAD: f32 = 4.0;

/// The weights of new facts, and of the best match to the latest request.
const FACT: f32 = 3.0;
const RELEVANCE: f32 = 3.0;
/// The new words that a warning or a condition counts as.
const WARNING: f32 = 5.0;

/// The items that reach the policy's threshold, the most needed first and each after its parent.
pub(crate) fn rank(
    valuation: &Valuation<'_>,
    policy: &Policy<'_>,
    relevance: &[f32],
) -> Vec<usize> {
    let mut ranker = Ranker::new(valuation, policy, relevance);
    ranker.take_best();
    ranker.ranking
}

/// A tier, a value and an item, packed so that one comparison orders them. Values are never
/// negative, so their bits sort as they do. Ties go to the newer item.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate(u128);

impl Candidate {
    fn new(tier: u8, value: f32, item: usize) -> Self {
        Self(u128::from(tier) << 96 | u128::from(value.to_bits()) << 64 | item as u128)
    }

    fn tier(self) -> u8 {
        (self.0 >> 96) as u8
    }

    fn value(self) -> f32 {
        f32::from_bits((self.0 >> 64) as u32)
    }

    fn item(self) -> usize {
        self.0 as u64 as usize
    }
}

struct Ranker<'r, 'a> {
    valuation: &'r Valuation<'a>,
    policy: &'r Policy<'r>,
    relevance: &'r [f32],
    earlier: Option<&'r Said>,
    /// How strongly each priority is held.
    tiers: [u8; Priority::Fixed as usize + 1],
    revisions: Vec<Option<usize>>,
    novelty: Novelty<'r, 'a>,
    taken: Vec<bool>,
    ranking: Vec<usize>,
}

impl<'r, 'a> Ranker<'r, 'a> {
    fn new(valuation: &'r Valuation<'a>, policy: &'r Policy<'r>, relevance: &'r [f32]) -> Self {
        let count = valuation.items.len();
        let earlier = policy.earlier.filter(|said| !said.is_empty());
        let mut tiers = [0; _];
        for (tier, &held) in (1..).zip(policy.hold.iter().rev()) {
            tiers[held as usize] = tier;
        }
        tiers[Priority::Fixed as usize] = u8::MAX;
        let mut revisions = revisions(valuation);
        // Only a budget, which has no threshold, cuts a language that has no lists.
        if policy.threshold == 0.0 {
            suspect_short_sentences(valuation, &mut revisions);
        }
        Self {
            valuation,
            policy,
            relevance,
            earlier,
            tiers,
            revisions,
            novelty: Novelty::new(valuation, earlier),
            taken: vec![false; count],
            ranking: Vec::with_capacity(count),
        }
    }

    /// How strongly an item is held, or zero.
    fn tier(&mut self, item: usize) -> u8 {
        let priority = self.valuation.items[item].priority;
        let may_lose = self.policy.repeats_first
            && !matches!(priority, Priority::Fresh | Priority::Outcome | Priority::Fixed);
        if may_lose && self.novelty.is_repeat(item) { 0 } else { self.tiers[priority as usize] }
    }

    /// A heap entry, unless the item is out of the running.
    fn candidate(&mut self, item: usize) -> Option<Candidate> {
        let tier = self.tier(item);
        let is_frame = self.valuation.items[item].kind.is_frame();
        let is_empty = is_frame || self.novelty.is_repeat(item);
        let value = if is_empty { 0.0 } else { self.value(item, Novelty::news) };
        (tier > 0 || value >= self.policy.threshold).then(|| Candidate::new(tier, value, item))
    }

    /// Whether an item is not taken, and would reach the threshold if all that it says were new.
    fn is_open(&mut self, item: usize) -> bool {
        let (valuation, threshold) = (self.valuation, self.policy.threshold);
        !self.taken[item]
            && (threshold == 0.0
                || self.value(item, |_, item| valuation.most_news(item)) >= threshold)
    }

    fn take_best(&mut self) {
        let valuation = self.valuation;
        let items =
            || (0..valuation.items.len()).filter(|&item| !valuation.items[item].kind.is_gap());
        // With a threshold, all that is held stays, and its order does not matter.
        for item in items() {
            let corrects = |said: &Said| {
                valuation.items[item].kind == UnitKind::Sentence
                    && said.is_contradicted_by(valuation.features(item))
            };
            if self.policy.threshold > 0.0
                && (self.tier(item) > 0 || self.earlier.is_some_and(corrects))
            {
                self.take_with_context(item);
            }
        }
        let open = items().filter_map(|item| self.is_open(item).then(|| self.candidate(item))?);
        let mut heap: BinaryHeap<_> = open.collect();
        while let Some(bound) = heap.pop() {
            let item = bound.item();
            let Some(now) = (!self.taken[item]).then(|| self.candidate(item)).flatten() else {
                continue;
            };
            if now.tier() < bound.tier() || now.value() < bound.value() * (1.0 - TOLERANCE) {
                heap.push(now);
            } else {
                self.take_with_context(item);
            }
        }
    }

    /// A correction ranks just ahead of what it corrects.
    fn take_with_context(&mut self, item: usize) {
        for wanted in self.revisions[item].into_iter().chain([item]) {
            let (first, mut next) = (self.ranking.len(), Some(wanted));
            while let Some(item) = next.filter(|&item| !self.taken[item]) {
                self.take(item);
                next = self.valuation.items[item].parent;
            }
            self.ranking[first..].reverse();
        }
    }

    fn take(&mut self, item: usize) {
        self.taken[item] = true;
        self.ranking.push(item);
        self.novelty.tell(item);
    }

    /// Roughly the new words a token that an item adds to those taken.
    fn value(&mut self, index: usize, news: impl Fn(&mut Novelty<'r, 'a>, usize) -> News) -> f32 {
        let items = &self.valuation.items;
        let (item, specifics) = (&items[index], self.policy.specifics);
        let News { mut words, facts } = news(&mut self.novelty, index);
        let mut tokens = item.tokens + OVERHEAD;
        let ancestors = std::iter::successors(item.parent, |&parent| items[parent].parent);
        for parent in ancestors.take(ANCESTORS).take_while(|&parent| !self.taken[parent]) {
            words += news(&mut self.novelty, parent).words;
            tokens += items[parent].tokens;
        }
        // A fact cannot be had without its whole unit, so length counts less against it.
        let information =
            item.priority.weight() * words / tokens + FACT * specifics * (facts / tokens).sqrt();
        let is_users =
            matches!(item.priority, Priority::Request | Priority::Statement | Priority::Wish);
        let relevance =
            self.relevance.get(index).map_or(0.0, |r| if is_users { 2.0 * r } else { *r });
        let warning = if item.warns { WARNING / tokens.max(20.0) } else { 0.0 };
        item.weight * (information + warning) + RELEVANCE * specifics.sqrt() * relevance
    }
}
