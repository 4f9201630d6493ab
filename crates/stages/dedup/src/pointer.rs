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

/// Quotes runs so that they cannot be mistaken.
#[derive(Default)]
pub(crate) struct Quotations([Counts; WIDTHS.len()]);

impl Quotations {
    /// `above: "first words … last words"` for a run of `source`, if one end occurs nowhere else ahead of
    /// `reader` and the other nowhere in between.
    pub(crate) fn name(
        &mut self,
        documents: &[Document<'_>],
        reader: Place,
        source: usize,
        run: &Range<usize>,
    ) -> Option<String> {
        let source = &documents[source];
        let mut widths =
            WIDTHS.into_iter().zip(&mut self.0).filter(|(width, _)| 2 * width < run.len());
        widths.find_map(|(width, counts)| {
            counts.read_up_to(documents, reader, width);
            let ends = [run.start..run.start + width, run.end - width..run.end];
            let hashes = ends.clone().map(|end| source.hash(end));
            let in_run = |hash: &u64| {
                (run.start..=run.end - width)
                    .filter(|&at| source.hash(at..at + width) == *hash)
                    .count()
            };
            let is_clear = hashes.iter().any(|hash| counts.recurs.get(hash) == Some(&false))
                && hashes.iter().all(|hash| in_run(hash) == 1);
            is_clear.then(|| {
                let one_line =
                    |end| source.slice(&end).split_whitespace().collect::<Vec<_>>().join(" ");
                let [first, last] = ends.map(one_line);
                format!("above: \"{first} … {last}\"")
            })
        })
    }
}

/// Which quotations of one width occur more than once in the text that a reader has passed.
#[derive(Default)]
struct Counts {
    recurs: FxHashMap<u64, bool>,
    read_to: Place,
}

impl Counts {
    fn read_up_to(&mut self, documents: &[Document<'_>], end: Place, width: usize) {
        let unread = &documents[self.read_to.document..=end.document];
        if self.recurs.is_empty() {
            self.recurs.reserve(unread.iter().map(|document| document.words.len()).sum());
        }
        for (number, document) in (self.read_to.document..).zip(unread) {
            let from = if number == self.read_to.document { self.read_to.word } else { 0 };
            let to = if number == end.document { end.word } else { document.words.len() };
            for last in (from.max(width - 1)..to).filter(|&word| !document.has(word, REPLACED)) {
                let quotation = self.recurs.entry(document.hash(last + 1 - width..last + 1));
                quotation.and_modify(|recurs| *recurs = true).or_insert(false);
            }
            self.read_to = Place { document: number, word: to.max(from) };
        }
    }
}
