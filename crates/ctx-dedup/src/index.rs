//! Prefix filtering: which chunks can pair at all.
//!
//! To pair with a chunk at least as large, a chunk must share a certain number of its n-grams. So
//! the other must hold one of its rarest n-grams, all but that number less one: its *prefix*.

use std::cmp::Reverse;

use crate::grams::{GramSet, GramSets, Overlap};
use crate::{Error, Options};

pub(crate) struct Join<'a> {
    pub(crate) options: &'a Options,
    pub(crate) grams: GramSets,
    /// How many of each chunk's shared n-grams are in its prefix.
    prefix_lengths: Vec<usize>,
    in_a_prefix: Vec<bool>,
    /// A threshold of 0 pairs chunks that share nothing. They all get the one key 0 instead.
    everything_pairs: bool,
}

impl<'a> Join<'a> {
    pub(crate) fn new(texts: &[&str], options: &'a Options) -> Result<Self, Error> {
        let grams = GramSets::new(texts, options)?;
        let prefix_length = |set: &GramSet| {
            let enough =
                |&shared: &usize| Overlap { shared, sizes: [set.size; 2] }.is_redundant(options);
            (1..=set.shared.len()).rev().take_while(enough).count()
        };
        let mut join = Self {
            options,
            prefix_lengths: grams.sets.iter().map(prefix_length).collect(),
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
    pub(crate) fn involved(&self) -> Vec<usize> {
        (0..self.len()).filter(|&chunk| self.keys(chunk).next().is_some()).collect()
    }

    /// The same, from the largest set to the smallest.
    pub(crate) fn largest_first(&self) -> Vec<usize> {
        let mut chunks = self.involved();
        chunks.sort_by_key(|&chunk| Reverse(self.grams.sets[chunk].size));
        chunks
    }

    pub(crate) fn pairs(&self, left: usize, right: usize) -> bool {
        self.grams.overlap(left, right).is_redundant(self.options)
    }
}

/// An inverted index: for each key, a linked list of chunks, the newest first.
pub(crate) struct Postings {
    lists: Vec<List>,
    /// Entry 0 ends every list.
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Default)]
struct List {
    newest: u32,
    len: u32,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    chunk: u32,
    older: u32,
}

impl Postings {
    pub(crate) fn new(keys: usize) -> Self {
        Self { lists: vec![List::default(); keys], entries: vec![Entry::default()] }
    }

    pub(crate) fn add<'k>(&mut self, chunk: usize, keys: impl IntoIterator<Item = &'k u32>) {
        for &key in keys {
            let list = &mut self.lists[key as usize];
            self.entries.push(Entry { chunk: chunk as u32, older: list.newest });
            *list = List { newest: self.entries.len() as u32 - 1, len: list.len + 1 };
        }
    }

    pub(crate) fn len(&self, key: u32) -> usize {
        self.lists[key as usize].len as usize
    }

    pub(crate) fn chunks(&self, key: u32) -> impl Iterator<Item = usize> {
        let mut at = self.newest(key);
        std::iter::from_fn(move || {
            let (chunk, older) = self.entry(at)?;
            at = older;
            Some(chunk)
        })
    }

    /// The first entry of a key's list.
    pub(crate) fn newest(&self, key: u32) -> u32 {
        self.lists[key as usize].newest
    }

    /// An entry's chunk and the next entry, or `None` at the end of a list.
    pub(crate) fn entry(&self, at: u32) -> Option<(usize, u32)> {
        let entry = self.entries[at as usize];
        (at != 0).then_some((entry.chunk as usize, entry.older))
    }

    pub(crate) fn entry_count(&self) -> usize {
        self.entries.len()
    }
}

/// Lets each chunk try each candidate once, however many keys they share.
pub(crate) struct Tried(Vec<u32>);

impl Tried {
    pub(crate) fn new(chunks: usize) -> Self {
        Self(vec![u32::MAX; chunks])
    }

    pub(crate) fn is_new(&mut self, chunk: usize, candidate: usize) -> bool {
        std::mem::replace(&mut self.0[candidate], chunk as u32) != chunk as u32
    }
}
