//! A small per-thread table of the pieces that needed merging. Names and rare words recur, and
//! merging costs many times more than a lookup. It changes the time taken, never the count.

use std::cell::Cell;
use std::ops::Range;

use crate::layout::hash;
use crate::vocabulary::load;

const ENTRIES: usize = 1 << 13;
/// An entry is the piece in this many bytes, its length with the encoding, and its count.
pub(crate) const LONGEST: usize = 30;
const COUNT_SHIFT: u32 = 120;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Entry([u128; 2]);

thread_local! {
    static TABLE: Cell<Vec<Entry>> = const { Cell::new(Vec::new()) };
}

/// A piece of at most `LONGEST` bytes, and its place in the table.
#[derive(Clone, Copy)]
pub(crate) struct Key {
    head: u128,
    tail: u128,
    index: usize,
}

impl Key {
    #[inline(always)]
    pub(crate) fn new(is_o200k: bool, text: &[u8], piece: &Range<usize>) -> Self {
        let split = piece.len().min(16);
        let head = load(text, piece.start, split);
        let tag = (piece.len() << 1 | usize::from(is_o200k)) as u128;
        let tail = load(text, piece.start + split, piece.len() - split) | tag << (COUNT_SHIFT - 8);
        let index = (hash(head ^ u128::from(hash(tail))) >> (64 - ENTRIES.ilog2())) as usize;
        Self { head, tail, index }
    }
}

/// The thread's table, taken out until this is dropped.
pub(crate) struct Memo(Vec<Entry>);

impl Memo {
    pub(crate) fn take() -> Self {
        // The thread's own is gone while the thread shuts down.
        let mut table = TABLE.try_with(Cell::take).unwrap_or_default();
        table.resize(ENTRIES, Entry::default());
        Self(table)
    }

    /// The piece's count, or 0 if it is not there.
    #[inline(always)]
    pub(crate) fn get(&self, key: Key) -> usize {
        let Entry([head, tail]) = self.0[key.index];
        let found = (head ^ key.head) | (tail ^ key.tail) << (128 - COUNT_SHIFT) == 0;
        (tail >> COUNT_SHIFT) as usize * usize::from(found)
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, key: Key, count: usize) {
        self.0[key.index] = Entry([key.head, key.tail | (count as u128) << COUNT_SHIFT]);
    }
}

impl Drop for Memo {
    fn drop(&mut self) {
        let _ = TABLE.try_with(|table| table.set(std::mem::take(&mut self.0)));
    }
}
