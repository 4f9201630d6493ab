//! What requests cost when the provider caches prefixes. The model is simple: whole turns are
//! cached, at any length and for ever.

use std::hash::{DefaultHasher, Hash, Hasher};

use ctxpress::stage::Turn;
use ctxpress::tokens::Prices;
use rustc_hash::FxHashSet;

use super::snapshot::Snapshot;

/// A model's prices.
#[derive(Clone, Copy, Debug)]
pub struct Tariff {
    read: f64,
    write: f64,
    pub usd_per_token: Option<f64>,
}

impl Tariff {
    pub fn of(prices: &Prices, model: Option<&str>) -> Self {
        let (read, write) =
            model.and_then(|model| prices.cache_rates(model)).unwrap_or(Prices::USUAL_CACHE_RATES);
        let cost = model.and_then(|model| prices.estimate_cost(model, 0, 0).ok());
        Self { read, write, usd_per_token: cost.map(|cost| cost.input_usd_per_1m / 1e6) }
    }
}

/// Each prefix of a request: a hash of it, and its tokens.
#[derive(Clone, Debug)]
pub struct Prefixes(Vec<(u64, usize)>);

impl Prefixes {
    /// Those of `request` with these turns. `model` is part of the hash, since models share no cache.
    pub fn of(request: &Snapshot, turns: &[Turn], model: Option<&str>) -> Self {
        let (mut hasher, mut tokens) = (DefaultHasher::new(), request.overhead);
        (model, &request.system, tokens).hash(&mut hasher);
        let head = (hasher.finish(), request.model.estimate(tokens));
        let turns = turns.iter().map(|turn| {
            hash_turn(turn, &mut hasher);
            tokens += turn.tokens();
            (hasher.finish(), request.model.estimate(tokens))
        });
        Self([head].into_iter().chain(turns).collect())
    }

    /// Those of the same request with only its first turns.
    pub fn first(&self, turns: usize) -> Self {
        Self(self.0[..=turns].to_vec())
    }
}

fn hash_turn(turn: &Turn, hasher: &mut impl Hasher) {
    (turn.role as u8, turn.fixed_tokens).hash(hasher);
    turn.parts.iter().for_each(|part| str::hash(&part.text, hasher));
    // A call with no name is an action that the pipeline found in the text, which is hashed already.
    let calls = turn.calls.iter().filter(|call| !call.name.is_empty());
    calls.for_each(|call| (&call.id, &call.name, &call.arguments).hash(hasher));
}

/// The prefixes that the provider has seen.
#[derive(Debug, Default)]
pub struct Cache(FxHashSet<u64>);

impl Cache {
    /// What sending a request costs, in tokens at the full input price.
    pub fn send(&mut self, request: &Prefixes, tariff: Tariff) -> f64 {
        let (cached, new) =
            request.0.split_at(request.0.partition_point(|(hash, _)| self.0.contains(hash)));
        self.0.extend(new.iter().map(|(hash, _)| hash));
        let size =
            |prefixes: &[(u64, usize)]| prefixes.last().map_or(0.0, |(_, tokens)| *tokens as f64);
        size(cached) * tariff.read + (size(&request.0) - size(cached)) * tariff.write
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_is_paid_for_from_the_edited_turn_on() {
        let (mut cache, tariff) = (Cache::default(), Tariff::of(Prices::builtin(), None));
        assert_eq!(cache.send(&Prefixes(vec![(1, 100), (2, 200)]), tariff), 250.0);
        assert_eq!(cache.send(&Prefixes(vec![(1, 100), (2, 200), (3, 300)]), tariff), 20.0 + 125.0);
        assert_eq!(cache.send(&Prefixes(vec![(1, 100), (4, 150), (5, 300)]), tariff), 10.0 + 250.0);
    }
}
