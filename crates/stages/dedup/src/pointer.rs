//! Names an earlier run of words so that a reader finds that run and no other.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::document::{Document, REPLACED};

/// How many words to quote from each end: few if that is enough.
const WIDTHS: [usize; 2] = [4, 8];

/// A word of a document.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub(crate) document: usize,
    pub(crate) word: usize,
}

/// How often each possible quotation occurs in the text that a reader has passed.
#[derive(Default)]
pub(crate) struct Quotations {
    counts: FxHashMap<u64, u32>,
    read_to: Place,
}

impl Quotations {
    /// Counts the quotations that end ahead of `end`.
    pub(crate) fn read_up_to(&mut self, documents: &[Document<'_>], end: Place) {
        for number in self.read_to.document..=end.document {
            let document = &documents[number];
            let from = if number == self.read_to.document { self.read_to.word } else { 0 };
            let to = if number == end.document { end.word } else { document.words.len() };
            for last in (from..to).filter(|&word| !document.has(word, REPLACED)) {
                for first in WIDTHS.iter().filter_map(|&width| (last + 1).checked_sub(width)) {
                    *self.counts.entry(document.hash(first..last + 1)).or_default() += 1;
                }
            }
            self.read_to = Place { document: number, word: to.max(from) };
        }
    }

    /// `"first words … last words"`, if one end occurs nowhere else and the other nowhere in between.
    pub(crate) fn name(&self, source: &Document<'_>, run: &Range<usize>) -> Option<String> {
        WIDTHS.into_iter().filter(|width| 2 * width < run.len()).find_map(|width| {
            let ends = [run.start..run.start + width, run.end - width..run.end];
            let hashes = ends.clone().map(|end| source.hash(end));
            let in_run = |hash: &u64| {
                (run.start..=run.end - width)
                    .filter(|&at| source.hash(at..at + width) == *hash)
                    .count()
            };
            let is_clear = hashes.iter().any(|hash| self.counts.get(hash) == Some(&1))
                && hashes.iter().all(|hash| in_run(hash) == 1);
            is_clear.then(|| {
                let one_line =
                    |end| source.slice(&end).split_whitespace().collect::<Vec<_>>().join(" ");
                let [first, last] = ends.map(one_line);
                format!("\"{first} … {last}\"")
            })
        })
    }
}
