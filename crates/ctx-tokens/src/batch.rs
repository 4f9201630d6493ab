//! Counts many pieces together, since a group of lookups takes little longer than one.

use std::collections::HashMap;

use crate::layout::{INLINE, NO_RANK};
use crate::memo::{self, Key, Memo};
use crate::merge::{self, Scan};
use crate::vocabulary::{GROUP, Vocabulary, key};

const CAPACITY: usize = 512;

/// Consecutive pieces of one text, and the tokens of all that came before them.
pub(crate) struct Batch<'a, const O200K: bool> {
    text: &'a [u8],
    /// Where the first piece starts, and where each one ends.
    cuts: [usize; CAPACITY + 1],
    pieces: usize,
    tokens: usize,
    short: Vec<Scan<16>>,
    medium: Vec<Scan<32>>,
    /// Counts of pieces too long for the memo, such as the rules of a table.
    long: HashMap<&'a [u8], usize>,
}

impl<'a, const O200K: bool> Batch<'a, O200K> {
    #[inline(always)]
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            cuts: [0; _],
            pieces: 0,
            tokens: 0,
            short: Vec::new(),
            medium: Vec::new(),
            long: HashMap::new(),
        }
    }

    /// Makes room for this many more pieces.
    #[inline(always)]
    pub(crate) fn reserve(&mut self, pieces: usize) {
        if self.pieces + pieces > CAPACITY {
            self.count();
        }
    }

    /// Ends a piece at `end` if `wanted`, without a branch. There must be room for it.
    #[inline(always)]
    pub(crate) fn cut(&mut self, end: usize, wanted: bool) {
        self.cuts[self.pieces + 1] = end;
        self.pieces += usize::from(wanted);
    }

    /// Counts the pieces in hand, and returns the tokens of all pieces so far.
    #[inline(never)]
    pub(crate) fn count(&mut self) -> usize {
        let (vocabulary, text) = (Vocabulary::of(O200K), self.text);
        let (mut unknown, mut found, mut keys) = ([0; CAPACITY], 0, [0; GROUP]);
        for first in (0..self.pieces).step_by(GROUP) {
            let keys = &mut keys[..GROUP.min(self.pieces - first)];
            for (slot, &[start, end]) in keys.iter_mut().zip(self.cuts[first..].array_windows()) {
                *slot = key(text, start, end);
            }
            for (piece, &rank) in (first..).zip(&vocabulary.ranks(keys)[..keys.len()]) {
                unknown[found] = piece as u16;
                found += usize::from(rank == NO_RANK);
            }
        }
        self.tokens += self.pieces - found;
        if found > 0 {
            self.merge(&unknown[..found]);
        }
        self.cuts[0] = self.cuts[std::mem::take(&mut self.pieces)];
        self.tokens
    }

    /// Counts the pieces that are not one short token.
    fn merge(&mut self, pieces: &[u16]) {
        let (vocabulary, text, mut memo) = (Vocabulary::of(O200K), self.text, Memo::take());
        let range = |piece: u16| self.cuts[usize::from(piece)]..self.cuts[usize::from(piece) + 1];
        let (mut unknown, mut found) = ([0; CAPACITY], 0);
        for &piece in pieces {
            let count = match text[range(piece)] {
                [_, _] => 2,
                [a, b, c] => {
                    2 + usize::from(
                        vocabulary.pair_rank(a, b) & vocabulary.pair_rank(b, c) == NO_RANK,
                    )
                }
                ref bytes if bytes.len() > INLINE && vocabulary.long_rank(bytes) != NO_RANK => 1,
                ref bytes if bytes.len() > memo::LONGEST => *self
                    .long
                    .entry(bytes)
                    .or_insert_with(|| merge::count(vocabulary, text, range(piece))),
                _ => memo.get(Key::new(O200K, text, &range(piece))),
            };
            unknown[found] = piece;
            found += usize::from(count == 0);
            self.tokens += count;
        }
        for piece in unknown[..found].iter().map(|&piece| range(piece)) {
            match piece.len() {
                ..16 => self.short.push(Scan::new(vocabulary, text, piece)),
                _ => self.medium.push(Scan::new(vocabulary, text, piece)),
            }
        }
        merge::finish(vocabulary, text, &mut self.short);
        merge::finish(vocabulary, text, &mut self.medium);
        let short = self.short.drain(..).map(|scan| (scan.parts(), scan.piece));
        for (count, piece) in
            short.chain(self.medium.drain(..).map(|scan| (scan.parts(), scan.piece)))
        {
            memo.set(Key::new(O200K, text, &piece), count);
            self.tokens += count;
        }
    }
}
