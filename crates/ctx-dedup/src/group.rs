//! Removal by connected groups, without visiting every pair inside a group.

use crate::index::{Join, Postings, Tried};

/// For each chunk, the most preferred chunk that a chain of pairs links it to.
pub(crate) fn keepers(join: &Join<'_>, preferred: &[usize]) -> Vec<usize> {
    let mut groups = connect(join);
    let mut keeper_of_group = vec![None; join.len()];
    let mut keepers: Vec<_> = (0..join.len()).collect();
    for &chunk in preferred {
        keepers[chunk] = *keeper_of_group[groups.root(chunk)].get_or_insert(chunk);
    }
    keepers
}

fn connect(join: &Join<'_>) -> Groups {
    let mut groups = Groups((0..join.len()).collect());
    let mut index = Postings::new(join.key_count());
    let mut tried = Tried::new(join.len());
    // For each entry, a later one in its list with only members of its own group in between.
    let mut shortcuts: Vec<Option<u32>> = Vec::new();
    for chunk in join.largest_first() {
        shortcuts.resize(index.entry_count(), None);
        for &key in join.prefix(chunk) {
            let mut at = index.newest(key);
            let mut run_start = None;
            while let Some((other, older)) = index.entry(at) {
                let root = groups.root(other);
                if root != groups.root(chunk) {
                    if !(tried.is_new(chunk, other) && join.pairs(chunk, other)) {
                        (at, run_start) = (older, None);
                        continue;
                    }
                    groups.join(chunk, root);
                }
                let first = *run_start.get_or_insert(at);
                at = shortcuts[at as usize].unwrap_or(older);
                shortcuts[first as usize] = Some(at);
            }
        }
        index.add(chunk, join.keys(chunk));
    }
    groups
}

/// Union-find, by each chunk's parent.
struct Groups(Vec<usize>);

impl Groups {
    fn root(&mut self, mut chunk: usize) -> usize {
        while self.0[chunk] != chunk {
            self.0[chunk] = self.0[self.0[chunk]];
            chunk = self.0[chunk];
        }
        chunk
    }

    fn join(&mut self, chunk: usize, root: usize) {
        let own = self.root(chunk);
        self.0[own] = root;
    }
}
