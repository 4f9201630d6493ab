//! The inverted index from n-grams to chunks.

use std::ops::Range;

/// For each key, the chunks added under it. Each list is contiguous, since most of the time goes
/// into reading long ones.
pub(crate) struct Postings {
    /// Where in `entries` each key's list stands so far.
    lists: Vec<Range<u32>>,
    entries: Vec<u32>,
}

impl Postings {
    /// An empty index of keys below `keys`, with room for each of the `expected` ones.
    pub(crate) fn new<'k>(keys: usize, expected: impl Iterator<Item = &'k u32>) -> Self {
        let mut lists = vec![0..0; keys];
        expected.for_each(|&key| lists[key as usize].end += 1);
        let mut start = 0;
        for list in &mut lists {
            start += std::mem::replace(list, start..start).end;
        }
        Self { lists, entries: vec![0; start as usize] }
    }

    pub(crate) fn add<'k>(&mut self, chunk: usize, keys: impl IntoIterator<Item = &'k u32>) {
        for &key in keys {
            let list = &mut self.lists[key as usize];
            self.entries[list.end as usize] = chunk as u32;
            list.end += 1;
        }
    }

    /// The positions of a key's entries, the oldest first.
    pub(crate) fn list(&self, key: u32) -> Range<usize> {
        let Range { start, end } = self.lists[key as usize];
        start as usize..end as usize
    }

    /// A key's chunks, the newest first.
    pub(crate) fn chunks(&self, key: u32) -> impl Iterator<Item = usize> {
        self.entries[self.list(key)].iter().rev().map(|&chunk| chunk as usize)
    }

    /// The chunk at each position.
    pub(crate) fn entries(&self) -> &[u32] {
        &self.entries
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
