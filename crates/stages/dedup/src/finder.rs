//! Finds the runs of words that stand earlier in the request, reading each text once.

use std::ops::Range;

use ctx_core::{Splice, View, marker, total_tokens};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::document::{
    Document, Duty, ENDS_PASSAGE, ENDS_SENTENCE, OPENS_PASSAGE, OPENS_SENTENCE, PROSE, REPLACED,
    STAYS,
};
use crate::pointer::{Place, Quotations};

/// Text is indexed in anchors of this many words, end to end, so any run of twice that holds one.
const ANCHOR: usize = 8;
const SHORTEST_RUN: usize = 2 * ANCHOR;
/// How many words a run reaches back from its anchor.
const REACH: usize = 400;
/// A pointer is harder to read than the text, so it has to save this many tokens.
const LEAST_SAVING: usize = 4;

/// Words of the newest document that equal those from `source` on.
struct Run {
    words: Range<usize>,
    source: Place,
}

impl Run {
    fn source_of(&self, word: usize) -> usize {
        self.source.word + word - self.words.start
    }
}

pub(crate) struct Finder<'v, 'a> {
    view: &'v View<'a>,
    documents: Vec<Document<'a>>,
    anchors: FxHashMap<u64, Place>,
    quotations: Quotations,
    /// The newest document's pointers.
    pointers: Vec<Splice>,
}

impl<'v, 'a> Finder<'v, 'a> {
    pub(crate) fn new(view: &'v View<'a>) -> Self {
        Self {
            view,
            documents: Vec::new(),
            anchors: FxHashMap::with_capacity_and_hasher(
                total_tokens(view.turns) / 4,
                FxBuildHasher,
            ),
            quotations: Quotations::default(),
            pointers: Vec::new(),
        }
    }

    /// Takes the next text, and returns the pointers for what it repeats.
    pub(crate) fn read(&mut self, document: Document<'a>) -> Vec<Splice> {
        let number = self.documents.len();
        let anchor_count = (document.words.len() + 1).saturating_sub(ANCHOR);
        let mut resume = if document.duty == Duty::Source { usize::MAX } else { 0 };
        self.documents.push(document);
        let mut hash = 0;
        for word in 0..anchor_count {
            hash = self.newest().next_hash(hash, word..word + ANCHOR);
            if word >= resume
                && let Some(&source) = self.anchors.get(&hash)
            {
                resume = self.follow(word, source).saturating_sub(ANCHOR - 1);
            }
            if word % ANCHOR == 0 && !self.newest().has(word, REPLACED) {
                let here = Place { document: number, word };
                let known = self.anchors.entry(hash).or_insert(here);
                if self.documents[known.document].has(known.word, REPLACED) {
                    *known = here;
                }
            }
        }
        std::mem::take(&mut self.pointers)
    }

    fn newest(&self) -> &Document<'a> {
        &self.documents[self.documents.len() - 1]
    }

    /// Replaces what it can around a matching anchor, and returns where the match ends.
    fn follow(&mut self, anchor: usize, source: Place) -> usize {
        let run = self.extend(anchor, source);
        if run.words.len() < SHORTEST_RUN {
            return run.words.end;
        }
        for number in [source.document, self.documents.len() - 1] {
            self.documents[number].analyse(self.view.protected);
        }
        let mut start = run.words.start;
        while start < run.words.end {
            let is_free = |&word: &usize| {
                self.newest().words[word].flags & (PROSE | STAYS | REPLACED) == PROSE
                    && self.documents[source.document].has(run.source_of(word), PROSE)
            };
            let end = start + (start..run.words.end).take_while(is_free).count();
            self.replace_stretch(&run, start..end);
            start = end + 1;
        }
        run.words.end
    }

    fn replace_stretch(&mut self, run: &Run, stretch: Range<usize>) {
        let (own, source) = (self.newest(), &self.documents[run.source.document]);
        let between_edges = |opens: u8, ends: u8| {
            let is_edge = |word: usize, here: u8, there: u8| {
                own.has(word, here) || source.has(run.source_of(word), there)
            };
            let first = stretch.clone().find(|&word| is_edge(word, OPENS_SENTENCE, opens));
            let last = stretch.clone().rfind(|&word| is_edge(word, ENDS_SENTENCE, ends));
            first.zip(last).map_or(0..0, |(first, last)| first..last + 1)
        };
        // Whole sentences read best, unless cutting where the earlier window was cut saves much more.
        let mut choices = [between_edges(0, 0), between_edges(OPENS_PASSAGE, ENDS_PASSAGE)];
        if choices[1].len() >= choices[0].len() + SHORTEST_RUN {
            choices.reverse();
        }
        for words in choices.into_iter().filter(|words| words.len() >= SHORTEST_RUN) {
            let original = run.source_of(words.start)..run.source_of(words.end);
            if self.point(words, run.source.document, &original) {
                return;
            }
        }
    }

    /// The longest run of equal words, all still present, around an anchor.
    fn extend(&self, anchor: usize, source: Place) -> Run {
        let (own, earlier) = (self.newest(), &self.documents[source.document]);
        let equal = |&(here, there): &(usize, usize)| {
            !own.has(here, REPLACED)
                && !earlier.has(there, REPLACED)
                && own.word(here) == earlier.word(there)
        };
        // Within one text, the run must not reach into its own source.
        let is_own = source.document == self.documents.len() - 1;
        let longest = if is_own { anchor - source.word } else { usize::MAX };
        let behind = (0..anchor).rev().zip((0..source.word).rev());
        let back = behind.take(REACH.min(longest)).take_while(equal).count();
        let ahead = (anchor..own.words.len()).zip(source.word..earlier.words.len());
        let forward = ahead.take(longest - back).take_while(equal).count();
        Run {
            words: anchor - back..anchor + forward,
            source: Place { word: source.word - back, ..source },
        }
    }

    /// Puts a pointer in the place of `words`, if a clear one saves enough.
    fn point(&mut self, words: Range<usize>, source: usize, original: &Range<usize>) -> bool {
        let document = self.documents.len() - 1;
        if !self.newest().repeats(&words, &self.documents[source], original) {
            return false;
        }
        let reader = Place { document, word: words.start };
        let Some(name) = self.quotations.name(&self.documents, reader, source, original) else {
            return false;
        };
        let target = (self.documents[source].id, self.documents[source].bytes(original));
        let (own, count) = (&mut self.documents[document], self.view.count);
        if count(own.slice(&words)) < count(&marker::same_as(&name)) + LEAST_SAVING {
            return false;
        }
        self.pointers.push(Splice::pointer(own.bytes(&words), target, name));
        own.words[words].iter_mut().for_each(|word| word.flags |= REPLACED);
        self.documents[source].words[original.clone()]
            .iter_mut()
            .for_each(|word| word.flags |= STAYS);
        true
    }
}
