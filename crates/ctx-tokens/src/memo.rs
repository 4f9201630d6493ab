//! A small per-thread table of the pieces that needed merging. Names and rare words recur, and
//! merging costs many times more than a lookup. It changes the time taken, never the count.

use std::cell::RefCell;

use crate::layout::hash;
use crate::vocabulary::load;

const ENTRIES: usize = 1 << 13;
/// An entry is the piece in 30 bytes, its length with the encoding, and its count.
const LONGEST: usize = 30;
const COUNT_SHIFT: u32 = 120;

thread_local! {
    static TABLE: RefCell<Vec<[u128; 2]>> = RefCell::new(vec![[0; 2]; ENTRIES]);
}

/// The remembered count of `text[start..end]`, or else that of `merge`.
#[inline]
pub(crate) fn count(
    is_o200k: bool,
    text: &[u8],
    start: usize,
    end: usize,
    merge: impl Fn() -> usize,
) -> usize {
    let len = end - start;
    if len > LONGEST {
        return merge();
    }
    let split = len.min(16);
    let head = load(text, start, split);
    let tag = (len << 1 | usize::from(is_o200k)) as u128;
    let tail = load(text, start + split, len - split) | tag << (COUNT_SHIFT - 8);
    let index = (hash(head ^ u128::from(hash(tail))) >> (64 - ENTRIES.ilog2())) as usize;
    let remembered = TABLE.try_with(|table| {
        let entry = &mut table.borrow_mut()[index];
        if entry[0] != head || entry[1] % (1 << COUNT_SHIFT) != tail {
            *entry = [head, tail | (merge() as u128) << COUNT_SHIFT];
        }
        (entry[1] >> COUNT_SHIFT) as usize
    });
    // The table is gone while the thread shuts down.
    remembered.unwrap_or_else(|_| merge())
}
