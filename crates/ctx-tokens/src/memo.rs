//! The counts of pieces that a thread has met. Words recur, and one read of these tables
//! replaces three of the vocabulary's, or a merge. They change the time taken, never the count.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::layout::hash;
use crate::vocabulary::{Vocabulary, load};

const SHORT_ENTRIES: usize = 1 << 15;
const LONG_ENTRIES: usize = 1 << 11;
/// The longest piece that is remembered.
pub(crate) const LONGEST: usize = 30;
/// A key's last byte is its length. That of a short piece leaves four bits for its count.
const SHORT_COUNT_SHIFT: u32 = 124;
/// A long piece has a whole byte for it, after its length.
const LONG_COUNT_SHIFT: u32 = 120;

/// The tables for one encoding. A count of 0 means that the piece is not there.
pub(crate) struct Memo {
    short: Box<[u128; SHORT_ENTRIES]>,
    long: Box<[[u128; 2]; LONG_ENTRIES]>,
}

fn zeroed<T: Clone + Default, const N: usize>() -> Box<[T; N]> {
    vec![T::default(); N].try_into().unwrap_or_else(|_| unreachable!("it has N items"))
}

#[inline(always)]
fn index<const ENTRIES: usize>(key: u128) -> usize {
    (hash(key) >> (64 - ENTRIES.ilog2())) as usize
}

impl Memo {
    /// Starts with the commonest tokens. Reading them in a row takes less time than
    /// looking them up as they come.
    pub(crate) fn new(vocabulary: &Vocabulary) -> Self {
        let mut memo = Self { short: zeroed(), long: zeroed() };
        vocabulary.short_tokens(SHORT_ENTRIES).rev().for_each(|key| memo.set_short(key, 1));
        memo
    }

    /// The count of the piece with this [`key`](crate::vocabulary::key).
    #[inline(always)]
    pub(crate) fn short(&self, key: u128) -> usize {
        let entry = self.short[index::<SHORT_ENTRIES>(key)];
        let found = (entry ^ key) << (128 - SHORT_COUNT_SHIFT) == 0;
        select_unpredictable(found, (entry >> SHORT_COUNT_SHIFT) as usize, 0)
    }

    #[inline(always)]
    pub(crate) fn set_short(&mut self, key: u128, count: usize) {
        self.short[index::<SHORT_ENTRIES>(key)] = key | (count as u128) << SHORT_COUNT_SHIFT;
    }

    /// The count of a piece of 16 to [`LONGEST`] bytes.
    #[inline(always)]
    pub(crate) fn long(&self, text: &[u8], piece: &Range<usize>) -> usize {
        let (key, index) = long_key(text, piece);
        let [head, tail] = self.long[index];
        let found = (head ^ key[0]) | (tail ^ key[1]) << (128 - LONG_COUNT_SHIFT) == 0;
        (tail >> LONG_COUNT_SHIFT) as usize * usize::from(found)
    }

    #[inline(always)]
    pub(crate) fn set_long(&mut self, text: &[u8], piece: &Range<usize>, count: usize) {
        let ([head, tail], index) = long_key(text, piece);
        self.long[index] = [head, tail | (count as u128) << LONG_COUNT_SHIFT];
    }
}

#[inline(always)]
fn long_key(text: &[u8], piece: &Range<usize>) -> ([u128; 2], usize) {
    let head = load(text, piece.start, 16);
    let length = (piece.len() as u128) << (LONG_COUNT_SHIFT - 8);
    let tail = load(text, piece.start + 16, piece.len() - 16) | length;
    ([head, tail], index::<LONG_ENTRIES>(head ^ u128::from(hash(tail))))
}
