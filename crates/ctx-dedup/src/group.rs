//! Removal by connected groups, without visiting every pair inside a group.

use crate::index::Join;
use crate::postings::Tried;

/// For each chunk, the most preferred chunk that a chain of pairs links it to.
pub(crate) fn keepers(texts: &[&str], join: &Join<'_>) -> Vec<usize> {
    let mut groups = connect(join);
    let mut keeper_of_group = vec![None; join.len()];
    let mut keepers: Vec<_> = (0..join.len()).collect();
    for chunk in join.preferred(texts) {
        keepers[chunk] = *keeper_of_group[groups.root(chunk)].get_or_insert(chunk);
    }
    keepers
}

fn connect(join: &Join<'_>) -> Groups {
    let mut groups = Groups((0..join.len()).collect());
    let order = join.largest_first();
    let mut index = join.postings(&order);
    let mut tried = Tried::new(join.len());
    // For each entry, how many of those just before it are known to be in its group.
    let mut skips = vec![0u32; index.entries().len()];
    for chunk in order {
        for &key in join.prefix(chunk) {
            let (mut unread, mut run_start) = (index.list(key), None);
            while let Some(at) = unread.next_back() {
                let other = index.entries()[at] as usize;
                let root = groups.root(other);
                if root != groups.root(chunk) {
                    let pairs = join.may_pair(chunk, other)
                        && tried.is_new(chunk, other)
                        && join.pairs(chunk, other);
                    if !pairs {
                        run_start = None;
                        continue;
                    }
                    groups.join(chunk, root);
                }
                unread.end -= skips[at] as usize;
                let first = *run_start.get_or_insert(at);
                skips[first] = (first - unread.end) as u32;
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
