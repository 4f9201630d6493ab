//! The report of `inspect_context`.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::Serialize;

use crate::grams::Overlap;
use crate::index::Join;
use crate::postings::Tried;
use crate::words::words;
use crate::{Error, Removal};

/// The most pairs that a report lists. 3,000 copies of one chunk come close to it.
pub const MAX_PAIRS: usize = 5_000_000;

/// Two chunks that reach a threshold.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pair {
    /// Their positions, the lower first.
    pub indices: [usize; 2],
    /// Their Jaccard similarity.
    pub similarity: f64,
    /// For each, the share of its n-grams that the other has.
    pub containment: [f64; 2],
}

impl Pair {
    fn of(indices: [usize; 2], overlap: Overlap) -> Self {
        Self { indices, similarity: overlap.jaccard(), containment: overlap.containment() }
    }
}

/// A chunk that stays, and those that go in its favour.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Group {
    /// All their positions.
    pub indices: Vec<usize>,
    /// The one that stays.
    pub representative: usize,
    /// The others.
    pub remove_indices: Vec<usize>,
    /// The highest similarity of a pair in the group.
    pub max_similarity: f64,
    /// The highest containment of a pair in the group.
    pub max_containment: f64,
}

/// How redundant a list of chunks is.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// The number of chunks.
    pub total_chunks: usize,
    /// The number of pairs.
    pub redundant_pairs: usize,
    /// The number of groups.
    pub redundancy_groups: usize,
    /// The number of chunks that go.
    pub redundant_chunks: usize,
    /// Their share of all chunks.
    pub redundancy_ratio: f64,
    /// Their characters.
    pub estimated_redundant_characters: usize,
    /// Their words, as white space separates them.
    pub estimated_redundant_words: usize,
    /// Their positions, in ascending order.
    pub removable_indices: Vec<usize>,
    /// Every pair, in ascending order.
    pub pairs: Vec<Pair>,
    /// Every group, in the order of their first chunks.
    pub groups: Vec<Group>,
}

impl Report {
    pub(crate) fn new(texts: &[&str], join: &Join<'_>, keepers: &[usize]) -> Result<Self, Error> {
        let pairs = all_pairs(join)?;
        let removed: Vec<_> = (0..texts.len()).filter(|&chunk| keepers[chunk] != chunk).collect();
        let groups = groups(join, keepers, &removed, &pairs);
        let total = |measure: fn(&str) -> usize| removed.iter().map(|&i| measure(texts[i])).sum();
        Ok(Self {
            total_chunks: texts.len(),
            redundant_pairs: pairs.len(),
            redundancy_groups: groups.len(),
            redundant_chunks: removed.len(),
            redundancy_ratio: removed.len() as f64 / texts.len().max(1) as f64,
            estimated_redundant_characters: total(|text| text.chars().count()),
            estimated_redundant_words: total(|text| words(text, false).count()),
            removable_indices: removed,
            pairs,
            groups,
        })
    }
}

fn groups(join: &Join<'_>, keepers: &[usize], removed: &[usize], pairs: &[Pair]) -> Vec<Group> {
    let mut by_keeper = BTreeMap::new();
    for &chunk in removed {
        let group = by_keeper.entry(keepers[chunk]).or_insert_with_key(|&representative| Group {
            indices: vec![representative],
            representative,
            remove_indices: Vec::new(),
            max_similarity: 0.0,
            max_containment: 0.0,
        });
        group.indices.push(chunk);
        group.remove_indices.push(chunk);
    }
    // Chunks that differ only in typography may reach no threshold, and are in a group even so.
    let kept_for = removed.iter().map(|&chunk| {
        let indices = [keepers[chunk], chunk];
        Pair::of(indices, join.grams.overlap(indices[0], indices[1]))
    });
    for pair in
        pairs.iter().cloned().chain(kept_for.filter(|_| join.options.removal == Removal::Safe))
    {
        let [left, right] = pair.indices.map(|chunk| keepers[chunk]);
        if let Some(group) = by_keeper.get_mut(&left).filter(|_| left == right) {
            group.max_similarity = group.max_similarity.max(pair.similarity);
            group.max_containment =
                pair.containment.into_iter().fold(group.max_containment, f64::max);
        }
    }
    let mut groups: Vec<_> = by_keeper.into_values().collect();
    groups.iter_mut().for_each(|group| group.indices.sort_unstable());
    groups.sort_by_key(|group| group.indices[0]);
    groups
}

fn all_pairs(join: &Join<'_>) -> Result<Vec<Pair>, Error> {
    let order = join.largest_first();
    // Filled from the smallest, each list starts with the largest chunk.
    let mut index = join.postings(&order);
    for (place, &chunk) in order.iter().enumerate().rev() {
        index.add(place, join.keys(chunk));
    }
    let found = AtomicUsize::new(0);
    let pairs_with_larger = |tried: &mut Tried, (place, &chunk): (usize, &usize)| {
        let larger = |&key: &u32| index.chunks(key).take_while(|&other| other < place);
        let candidates = join.prefix(chunk).iter().flat_map(larger);
        let pairs: Vec<_> = candidates
            .filter(|&other| join.may_pair(chunk, order[other]) && tried.is_new(place, other))
            .filter_map(|other| pair(join, [chunk.min(order[other]), chunk.max(order[other])]))
            .collect();
        let total = found.fetch_add(pairs.len(), Ordering::Relaxed) + pairs.len();
        if total > MAX_PAIRS { Err(Error::TooManyPairs) } else { Ok(pairs) }
    };
    let places = order.par_iter().enumerate().with_min_len(256);
    let lists: Result<Vec<_>, _> =
        places.map_init(|| Tried::new(order.len()), pairs_with_larger).collect();
    let mut pairs: Vec<_> = lists?.into_iter().flatten().collect();
    pairs.par_sort_unstable_by_key(|pair| pair.indices);
    Ok(pairs)
}

fn pair(join: &Join<'_>, indices: [usize; 2]) -> Option<Pair> {
    let overlap = join.grams.overlap(indices[0], indices[1]);
    overlap.is_redundant(join.options).then(|| Pair::of(indices, overlap))
}
