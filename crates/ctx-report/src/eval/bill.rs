//! What requests cost under the provider's cache rules. Nothing expires: requests have no times.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use ctxpress::stage::Turn;
use ctxpress::tokens::{Cache, Lifetime, Model, Prices};
use rustc_hash::FxHashMap;

use super::snapshot::Snapshot;

/// A bill without compression, with it, and with cache markers added too.
pub type Costs = [f64; 3];

pub fn add(sums: Costs, costs: Costs, price: f64) -> Costs {
    std::array::from_fn(|at| sums[at] + costs[at] * price)
}

/// A model's cache for each kind of marker, and its price.
#[derive(Clone, Debug)]
pub struct Tariff {
    caches: [(Option<Lifetime>, Cache); 3],
    pub usd_per_token: Option<f64>,
}

impl Tariff {
    pub fn of(prices: &Prices, name: Option<&str>) -> Self {
        let model = Model::named(name);
        let lifetimes = [None, Some(Lifetime::Short), Some(Lifetime::Long)];
        let cost = name.and_then(|name| prices.estimate_cost(name, 0, 0).ok());
        Self {
            caches: lifetimes.map(|lifetime| (lifetime, Cache::of(&model, prices, lifetime))),
            usd_per_token: cost.map(|cost| cost.input_usd_per_1m / 1e6),
        }
    }

    fn cache(&self, lifetime: Option<Lifetime>) -> &Cache {
        &self.caches.iter().find(|(own, _)| *own == lifetime).expect("all are listed").1
    }
}

/// A request up to the end of its system text, or of a turn.
#[derive(Clone, Copy, Debug)]
struct Prefix {
    hash: u64,
    tokens: usize,
    blocks: usize,
}

/// Each prefix of a request.
#[derive(Clone, Debug)]
pub struct Prefixes {
    all: Arc<[Prefix]>,
    turns: usize,
    lifetime: Option<Lifetime>,
}

impl Prefixes {
    /// Those of `request` with these turns. `model` is part of the hash, since models share no cache.
    pub fn of(request: &Snapshot, turns: &[Turn], model: Option<&str>) -> Self {
        let (mut hasher, mut tokens, mut blocks) = (DefaultHasher::new(), request.overhead, 0);
        (model, &request.system, tokens).hash(&mut hasher);
        let head = Prefix { hash: hasher.finish(), tokens: request.model.estimate(tokens), blocks };
        let ends = turns.iter().map(|turn| {
            hash_turn(turn, &mut hasher);
            tokens += turn.tokens();
            blocks += request.blocks[turn.origin];
            Prefix { hash: hasher.finish(), tokens: request.model.estimate(tokens), blocks }
        });
        Self {
            all: [head].into_iter().chain(ends).collect(),
            turns: turns.len(),
            lifetime: request.cache_lifetime,
        }
    }

    /// Those of the same request with only its first turns.
    pub fn first(&self, turns: usize) -> Self {
        Self { turns, ..self.clone() }
    }

    /// Those of the same request with these markers.
    pub fn marked(self, lifetime: Option<Lifetime>) -> Self {
        Self { lifetime, ..self }
    }
}

fn hash_turn(turn: &Turn, hasher: &mut impl Hasher) {
    (turn.role as u8, turn.fixed_tokens).hash(hasher);
    turn.parts.iter().for_each(|part| str::hash(&part.text, hasher));
    // A call with no name is an action that the pipeline found in the text, which is hashed already.
    let calls = turn.calls.iter().filter(|call| !call.name.is_empty());
    calls.for_each(|call| (&call.id, &call.name, &call.arguments).hash(hasher));
}

/// The prefixes that the provider has seen without and with compression, and whether a request
/// ended with each.
#[derive(Debug, Default)]
pub struct Entries([FxHashMap<u64, bool>; 2]);

impl Entries {
    /// What a request costs as it came and as it is sent, in tokens at the full input price.
    pub fn send(&mut self, requests: [&Prefixes; 2], tariff: &Tariff) -> Costs {
        let [before, after] = [0, 1].map(|side| {
            let (request, seen) = (requests[side], &mut self.0[side]);
            let (all, cache) = (&request.all[..=request.turns], tariff.cache(request.lifetime));
            let (old, new) = all.split_at(all.partition_point(|it| seen.contains_key(&it.hash)));
            let end = all[request.turns];
            let found = old.iter().rfind(|it| cache.finds(seen[&it.hash], end.blocks - it.blocks));
            // Clients mark their system text too.
            let found = found.or(old.first()).map_or(0, |it| it.tokens);
            seen.extend(new.iter().map(|it| (it.hash, false)).chain([(end.hash, true)]));
            let bill = |lifetime| tariff.cache(lifetime).bill(end.tokens, found);
            [bill(request.lifetime), bill(request.lifetime.or(Some(Lifetime::Short)))]
        });
        [before[0], after[0], after[1]]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bills(model: &str, lifetime: Option<Lifetime>, requests: &[&[u64]]) -> Vec<Costs> {
        let (mut entries, tariff) =
            (Entries::default(), Tariff::of(Prices::builtin(), Some(model)));
        let send = |hashes: &&[u64]| {
            let prefix = |(at, hash): (usize, &u64)| Prefix {
                hash: *hash,
                tokens: 5000 * (at + 1),
                blocks: at,
            };
            let all = hashes.iter().enumerate().map(prefix).collect();
            entries.send([&Prefixes { all, turns: hashes.len() - 1, lifetime }; 2], &tariff)
        };
        requests.iter().map(send).collect()
    }

    #[test]
    fn an_edit_is_paid_for_from_the_last_entry_ahead_of_it() {
        let requests: [&[u64]; 2] = [&[1, 2, 3], &[1, 2, 4]];
        assert_eq!(bills("gpt-5.4", None, &requests)[1][0], 1000.0 + 5000.0);
        assert_eq!(
            bills("claude-sonnet-4-6", Some(Lifetime::Short), &requests)[1][0],
            500.0 + 12500.0
        );
        assert_eq!(bills("claude-sonnet-4-6", None, &requests)[1], [15000.0, 15000.0, 13000.0]);
    }
}
