//! Whether a compaction repays rewriting the provider's cache.
//!
//! System text and tools play no part: a client may change those without meaning to change the
//! history.

use ctx_core::{Turn, total_tokens};
use ctx_providers::{Cache, Lifetime, Prices};
use ctx_wire::Request;

use super::Fold;
use super::reasoning::removable_tokens;
use super::sent::{has_same_texts, position};
use crate::pipeline::runner::Record;

/// How many more requests a tool loop is expected to make than a chat of the same length.
const TOOL_LOOP_HORIZON: usize = 10;
/// The most requests that a conversation is expected to go on for.
const LONGEST_HORIZON: usize = 100;
/// A rewrite must be expected to repay its price this many times over. At break-even, a quarter
/// of conversations end before it has.
const REPAYMENTS: f64 = 2.5;
/// Behind bound reasoning the margin is in the price: it is planned at the dearest write, and as if
/// the cache outlived the user's pause. The next chance may also be far off.
const BOUND_REPAYMENTS: f64 = 1.0;
/// A rewrite removes at least one token in this many, so that rewrites are rare.
const SMALLEST_BATCH: usize = 12;
/// Thinking goes along with a compaction but is never the reason for one: stages must have cut at
/// least one token for this many of it.
const THINKING_PER_CUT: usize = 3;
/// A rewrite may cost what ctxpress has saved the conversation so far, and this share of its bill.
/// So one that ends right after it has cost no more than that.
const STAKE: f64 = 0.03;

/// A draft of fewer blocks than this cannot have gone stale.
const RECENT_BLOCKS: usize = 20;

/// What references save in the turns as they arrived.
#[derive(Default)]
pub struct ReferenceSavings(Vec<Saving>);

#[derive(Clone, Default)]
struct Saving {
    tokens: usize,
    /// The origins of the turns that it points to.
    targets: Vec<usize>,
}

impl ReferenceSavings {
    pub fn of(records: &[Record], turns: usize) -> Self {
        let mut savings = vec![Saving::default(); if records.is_empty() { 0 } else { turns }];
        for (_, edit) in records {
            let saving = &mut savings[edit.origin];
            saving.tokens = saving.tokens.saturating_add_signed(edit.saved);
            saving.targets.extend(&edit.targets);
        }
        Self(savings)
    }

    pub fn in_step(&self, turns: &[Turn]) -> usize {
        turns.iter().filter_map(|turn| self.0.get(turn.origin)).map(|saving| saving.tokens).sum()
    }

    /// The tokens of one of `turns` once references are made. Those need both ends to be whole.
    fn size(&self, turn: &Turn, turns: &[Turn], arrived: &[Turn]) -> usize {
        let is_whole = |origin: usize| {
            let now = turns.get(position(turns, origin)).filter(|now| now.origin == origin);
            now.is_some_and(|now| has_same_texts(now, &arrived[position(arrived, origin)]))
        };
        let holds = |saving: &&Saving| {
            saving.tokens > 0
                && is_whole(turn.origin)
                && saving.targets.iter().all(|at| is_whole(*at))
        };
        turn.tokens()
            .saturating_sub(self.0.get(turn.origin).filter(holds).map_or(0, |it| it.tokens))
    }
}

/// The conversation's bill so far, in tokens read from the cache and written to it.
#[derive(Default)]
pub struct Ledger {
    requests: usize,
    uses_tools: bool,
    /// Without ctxpress.
    plain: Account,
    /// What ctxpress has taken off that.
    saved: Account,
    /// What rewrites have cost, in tokens at the input price.
    spent: f64,
}

#[derive(Default)]
struct Account {
    /// The size of the latest request.
    size: usize,
    read: usize,
    written: usize,
}

impl Account {
    fn request(&mut self, added: usize) {
        self.read += self.size;
        self.written += added;
        self.size += added;
    }

    fn bill(&self, cache: &Cache) -> f64 {
        self.read as f64 * cache.read + self.written as f64 * cache.write
    }
}

impl Ledger {
    pub fn note(&mut self, step: &[Turn], request: &Request<'_>, references: &ReferenceSavings) {
        let plain: usize = step.iter().map(|turn| request.turns[turn.origin].tokens()).sum();
        self.requests += 1;
        self.uses_tools |=
            step.iter().flat_map(|turn| &turn.parts).any(|part| part.output.is_some());
        self.plain.request(plain);
        self.saved.request((plain + references.in_step(step)).saturating_sub(total_tokens(step)));
    }

    pub fn pay(&mut self, cut: Cut) {
        self.spent += cut.price;
        self.saved.size += cut.saved;
    }

    /// A conversation is expected to make as many requests again as it has so far.
    fn horizon(&self) -> f64 {
        let more = if self.uses_tools { TOOL_LOOP_HORIZON } else { 0 };
        (self.requests - 1 + more).min(LONGEST_HORIZON) as f64
    }

    fn affordable(&self, cache: &Cache) -> f64 {
        self.saved.bill(cache) - self.spent + STAKE * self.plain.bill(cache)
    }
}

/// A place from which the draft could be sent.
#[derive(Clone, Copy)]
pub struct Cut {
    /// The origin of the first turn that it replaces.
    pub from: usize,
    /// Whether it reaches back past the last few steps.
    pub is_deep: bool,
    /// The tokens that each later request saves.
    saved: usize,
    /// What it adds to this request's bill, in tokens at the input price.
    price: f64,
}

/// The sent turns and the draft, from some origin to their ends.
#[derive(Default)]
struct Tails {
    sent: usize,
    /// The part of `sent` that is in the cache.
    cached: usize,
    draft: usize,
    /// The thinking that would go from `draft`.
    thinking: usize,
    blocks: usize,
    /// How often the user speaks in them.
    rounds: usize,
}

impl Fold<'_, '_> {
    /// The cut that gains most, if any repays its price several times and can be afforded.
    pub(super) fn best_cut(&self) -> Option<Cut> {
        if !self.has_unsent_edits() {
            return None;
        }
        let (sent, draft, request) = (&self.sent, &self.draft.turns, &self.job.request);
        let cache = self.cache();
        let later_reads = cache.read * self.ledger.horizon();
        let repayments = if self.reasoning.binds() { BOUND_REPAYMENTS } else { REPAYMENTS };
        let (mut tails, mut in_draft) = (Tails::default(), draft.len());
        let (mut best, mut best_gain) = (None, 0.0);
        for (at, turn) in sent.turns.iter().enumerate().rev() {
            let size = self.references.size(turn, &sent.turns, self.arrived);
            tails.sent += size;
            tails.cached += if turn.origin < sent.unchanged_below { size } else { 0 };
            tails.rounds += usize::from(turn.opens_round());
            let Some(thinned) = draft[..in_draft].last().filter(|it| it.origin == turn.origin)
            else {
                continue;
            };
            in_draft -= 1;
            tails.draft += self.references.size(thinned, draft, self.arrived);
            tails.blocks += request.blocks(thinned);
            if turn.origin < self.reasoning.closed_below() {
                tails.thinking += removable_tokens(thinned, request).unwrap_or(0);
            }
            let ended_a_request = sent.request_ends.binary_search(&turn.origin).is_ok()
                && (tails.rounds == 0 || turn.origin == sent.newest || cache.outlasts_a_pause());
            // A new gap would put its marker ahead of the cut.
            let is_open = (at == 0 || cache.finds(ended_a_request, tails.blocks))
                && thinned.gap == turn.gap
                && self.reasoning.must_reach().is_none_or(|first| turn.origin <= first);
            let thinned_away = tails.sent.saturating_sub(tails.draft);
            if !is_open || thinned_away == 0 || thinned_away * THINKING_PER_CUT < tails.thinking {
                continue;
            }
            let saved = thinned_away + tails.thinking;
            let price = (tails.sent - saved) as f64 * cache.write
                - tails.cached as f64 * cache.read
                - (tails.sent - tails.cached) as f64 * cache.write;
            let gain =
                saved as f64 * later_reads - price * if price > 0.0 { repayments } else { 1.0 };
            let is_batch = saved * SMALLEST_BATCH >= sent.tokens;
            if gain > best_gain
                && (price <= 0.0 || (is_batch && price <= self.ledger.affordable(&cache)))
            {
                let is_deep = tails.blocks >= RECENT_BLOCKS;
                (best, best_gain) = (Some(Cut { from: turn.origin, is_deep, saved, price }), gain);
            }
        }
        best
    }

    /// The cache to plan for. Claude without markers is taken to have them, so that adding some
    /// changes no byte. Behind bound thinking no byte may depend on their lifetime either.
    fn cache(&self) -> Cache {
        let asked = self.job.request.cache_lifetime.unwrap_or(Lifetime::Short);
        let lifetime = if self.reasoning.binds_thinking() { Lifetime::Long } else { asked };
        Cache::of(&self.job.addressee, Prices::builtin(), Some(lifetime)).at_its_dearest()
    }
}
