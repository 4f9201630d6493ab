//! Removal of only those chunks that a kept chunk stands in for.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::Strategy;
use crate::facts::Facts;
use crate::index::Join;
use crate::postings::{Postings, Tried};

/// Takes the chunks in order of preference and keeps each one that no kept chunk stands in for.
pub(crate) fn keepers(texts: &[&str], join: &Join<'_>, preferred: &[usize]) -> Vec<usize> {
    // From here on a chunk is known by its place in `preferred`.
    let facts_of = |&chunk: &usize| match join.options.strategy {
        Strategy::Longest => Facts::of(texts[chunk]),
        Strategy::First => Facts::default(),
    };
    let facts: Vec<_> = preferred.par_iter().with_min_len(64).map(facts_of).collect();

    let mut keepers: Vec<_> = (0..join.len()).collect();
    let mut by_key = join.postings(preferred);
    let prefixes = preferred.iter().flat_map(|&chunk| join.prefix(chunk));
    let mut by_prefix = Postings::new(join.key_count(), prefixes);
    let mut by_fact: FxHashMap<u64, Vec<u32>> = FxHashMap::default();
    let mut tried = Tried::new(preferred.len());
    for (place, &chunk) in preferred.iter().enumerate() {
        let stands_in = |&kept: &usize| {
            join.may_pair(preferred[kept], chunk)
                && tried.is_new(place, kept)
                && facts[kept].may_cover(&facts[place])
                && join.pairs(preferred[kept], chunk)
                && facts[kept].cover(&facts[place], texts[chunk])
        };
        // Either chunk may be the smaller, so each one's prefix is looked for in the other.
        let larger = join.prefix(chunk).iter().map(|&key| (&by_key, key));
        let lists = larger.chain(join.keys(chunk).map(|&key| (&by_prefix, key)));
        let by_gram_cost: usize = lists.clone().map(|(index, key)| index.list(key).len()).sum();
        // Chunks that share a template and differ in their numbers all pair and all stay. Then
        // far fewer kept chunks state this one's rarest fact.
        let holders = |fact| by_fact.get(fact).map_or(&[][..], Vec::as_slice);
        let rarest = facts[place].stated().iter().map(holders).min_by_key(|list| list.len());
        let found = match rarest.filter(|list| list.len() < by_gram_cost) {
            Some(list) => list.iter().rev().map(|&kept| kept as usize).find(stands_in),
            None => lists.flat_map(|(index, key)| index.chunks(key)).find(stands_in),
        };
        if let Some(kept) = found {
            keepers[chunk] = preferred[kept];
            continue;
        }
        by_key.add(place, join.keys(chunk));
        by_prefix.add(place, join.prefix(chunk));
        for &fact in facts[place].stated() {
            by_fact.entry(fact).or_default().push(place as u32);
        }
    }
    keepers
}
