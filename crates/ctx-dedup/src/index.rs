//! Prefix filtering: which chunks can pair at all.
//!
//! To pair with a chunk at least as large, a chunk must share a certain number of its n-grams. So
//! the other must hold one of its rarest n-grams, all but that number less one: its *prefix*.

use std::cmp::Reverse;

use crate::grams::{GramSet, GramSets, Overlap, Spelling};
use crate::postings::Postings;
use crate::sketch::Sketch;
use crate::{Error, Options, Strategy};

pub(crate) struct Join<'a> {
    pub(crate) options: &'a Options,
    pub(crate) grams: GramSets,
    /// How many of each chunk's shared n-grams are in its prefix.
    prefix_lengths: Vec<usize>,
    in_a_prefix: Vec<bool>,
    sketches: Vec<Sketch>,
    /// A threshold of 0 pairs chunks that share nothing. They all get the one key 0 instead.
    everything_pairs: bool,
}

impl<'a> Join<'a> {
    pub(crate) fn new(
        texts: &[&str],
        options: &'a Options,
        spelling: Spelling,
    ) -> Result<Self, Error> {
        let grams = GramSets::new(texts, options, spelling)?;
        let prefix_length = |set: &GramSet| {
            let enough =
                |&shared: &usize| Overlap { shared, sizes: [set.size; 2] }.is_redundant(options);
            (1..=set.shared.len()).rev().take_while(enough).count()
        };
        let prefix_lengths: Vec<usize> = grams.sets.iter().map(prefix_length).collect();
        let sketch = |(set, prefix): (&GramSet, &usize)| {
            Sketch::new(&set.shared, set.shared.len() + 1 - prefix)
        };
        let mut join = Self {
            options,
            sketches: grams.sets.iter().zip(&prefix_lengths).map(sketch).collect(),
            prefix_lengths,
            in_a_prefix: Vec::new(),
            everything_pairs: Overlap { shared: 0, sizes: [1; 2] }.is_redundant(options),
            grams,
        };
        let mut in_a_prefix = vec![false; join.key_count()];
        for &key in (0..texts.len()).flat_map(|chunk| join.prefix(chunk)) {
            in_a_prefix[key as usize] = true;
        }
        join.in_a_prefix = in_a_prefix;
        Ok(join)
    }

    pub(crate) fn len(&self) -> usize {
        self.grams.sets.len()
    }

    pub(crate) fn key_count(&self) -> usize {
        self.grams.numbers.max(1)
    }

    /// Any chunk that is no smaller and pairs with this one has one of these keys.
    pub(crate) fn prefix(&self, chunk: usize) -> &[u32] {
        if self.everything_pairs {
            return &[0];
        }
        &self.grams.sets[chunk].shared[..self.prefix_lengths[chunk]]
    }

    /// The chunk's n-grams that some prefix asks for.
    pub(crate) fn keys(&self, chunk: usize) -> impl Iterator<Item = &u32> + Clone {
        let all = if self.everything_pairs { &[0][..] } else { &self.grams.sets[chunk].shared };
        all.iter().filter(|&&key| self.in_a_prefix[key as usize])
    }

    /// The chunks that may be in a pair, in input order.
    fn involved(&self) -> Vec<usize> {
        (0..self.len()).filter(|&chunk| self.keys(chunk).next().is_some()).collect()
    }

    /// The same, in the order in which the strategy would keep them.
    pub(crate) fn preferred(&self, texts: &[&str]) -> Vec<usize> {
        let mut chunks = self.involved();
        if self.options.strategy == Strategy::Longest {
            chunks.sort_by_cached_key(|&chunk| Reverse(texts[chunk].chars().count()));
        }
        chunks
    }

    /// The same, from the largest set to the smallest.
    pub(crate) fn largest_first(&self) -> Vec<usize> {
        let mut chunks = self.involved();
        chunks.sort_by_key(|&chunk| Reverse(self.grams.sets[chunk].size));
        chunks
    }

    /// An empty index with room for the keys of these chunks.
    pub(crate) fn postings(&self, chunks: &[usize]) -> Postings {
        Postings::new(self.key_count(), chunks.iter().flat_map(|&chunk| self.keys(chunk)))
    }

    /// A quick test that passes whenever [`Join::pairs`] does.
    #[inline]
    pub(crate) fn may_pair(&self, left: usize, right: usize) -> bool {
        self.everything_pairs || self.sketches[left].may_pair(&self.sketches[right])
    }

    pub(crate) fn pairs(&self, left: usize, right: usize) -> bool {
        self.grams.overlap(left, right).is_redundant(self.options)
    }
}
