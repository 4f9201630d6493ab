//! Byte-pair merging that keeps only the number of parts.
//!
//! Each step joins the two neighbouring parts whose union has the lowest rank, the leftmost on a
//! tie. A candidate is packed as rank above position, so that the least number is the next merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::layout::NO_RANK;
use crate::vocabulary::Vocabulary;

/// The number of tokens that `text[start..end]` merges into.
pub(crate) fn count(vocabulary: &Vocabulary, text: &[u8], start: usize, end: usize) -> usize {
    match end - start {
        len @ 0..8 => by_scan::<8>(vocabulary, &text[start..], len),
        len @ 8..16 => by_scan::<16>(vocabulary, &text[start..], len),
        len @ 16..32 => by_scan::<32>(vocabulary, &text[start..], len),
        len @ 32..64 => by_scan::<64>(vocabulary, &text[start..], len),
        _ => by_windows(vocabulary, &text[start..end])
            .unwrap_or_else(|| by_heap(vocabulary, &text[start..end]).len()),
    }
}

/// Finds each merge by scanning all `N` candidates, which takes no branch. Needs `len < N <= 64`.
fn by_scan<const N: usize>(vocabulary: &Vocabulary, text: &[u8], len: usize) -> usize {
    let candidate = |rank: u32, at: usize| (rank << 8 | at as u32) as i32;
    let none = candidate(NO_RANK, 0);
    let mut candidates = [none; N];
    for (at, pair) in text[..len].windows(2).enumerate() {
        candidates[at] = candidate(vocabulary.pair_rank(pair[0], pair[1]), at);
    }
    // A bit for the start of each part, and one for the end of the last.
    let mut bounds = u64::MAX >> (63 - len);
    let after = |bounds: u64, at: usize| at + 1 + (bounds >> at >> 1).trailing_zeros() as usize;
    let mut parts = len;
    loop {
        let best = candidates.iter().fold(none, |best, &other| best.min(other));
        if best == none {
            return parts;
        }
        let left = best as usize % N;
        let right = after(bounds, left);
        let end = after(bounds, right);
        bounds ^= 1 << right;
        parts -= 1;
        candidates[right] = none;
        candidates[left] = if end < len {
            candidate(vocabulary.rank(text, left, after(bounds, end)), left)
        } else {
            none
        };
        if let Some(before) = (bounds & ((1 << left) - 1)).checked_ilog2() {
            let before = before as usize;
            candidates[before] = candidate(vocabulary.rank(text, before, end), before);
        }
    }
}

/// Merges a long piece one window at a time, in linear time and constant memory.
///
/// A list of tokens is a text's encoding exactly when each two neighbours are the encoding of their
/// own bytes. So a window starts with a token from well inside the last one, and must produce that
/// token again. If it ever does not, the answer is `None`.
fn by_windows(vocabulary: &Vocabulary, mut rest: &[u8]) -> Option<usize> {
    const WINDOW: usize = 4096;
    const MARGIN: usize = 512;
    let (mut merged, mut lengths): (&[u8], _) = (&[], Vec::new());
    let (mut count, mut expected) = (0, None);
    loop {
        let window = &rest[..rest.len().min(WINDOW)];
        if window != merged {
            (merged, lengths) = (window, by_heap(vocabulary, window));
        }
        if expected.is_some_and(|length| length != lengths[0]) {
            return None;
        }
        if window.len() == rest.len() {
            return Some(count + lengths.len());
        }
        let (mut settled, mut bytes) = (0, 0);
        while bytes < WINDOW - MARGIN {
            bytes += usize::from(lengths[settled]);
            settled += 1;
        }
        (count, expected, rest) = (count + settled, Some(lengths[settled]), &rest[bytes..]);
    }
}

/// The length of each token, in `n log n` time.
fn by_heap(vocabulary: &Vocabulary, text: &[u8]) -> Vec<u8> {
    let len = text.len();
    const POSITION_BITS: u32 = 40;
    let candidate = |rank: u32, at: usize| {
        (rank != NO_RANK).then_some(Reverse(u64::from(rank) << POSITION_BITS | at as u64))
    };
    // Per part, at its first byte: its rank when joined with the next part.
    let mut ranks: Vec<_> =
        text.windows(2).map(|pair| vocabulary.pair_rank(pair[0], pair[1])).collect();
    ranks.push(NO_RANK);
    // Per part, at both its first and its last byte: its length.
    let mut lengths = vec![1u8; len];
    let mut heap: BinaryHeap<_> =
        ranks.iter().enumerate().filter_map(|(at, &rank)| candidate(rank, at)).collect();
    while let Some(Reverse(best)) = heap.pop() {
        let left = (best % (1 << POSITION_BITS)) as usize;
        if u64::from(ranks[left]) != best >> POSITION_BITS {
            continue;
        }
        let right = left + usize::from(lengths[left]);
        let end = right + usize::from(lengths[right]);
        lengths[left] += lengths[right];
        lengths[end - 1] = lengths[left];
        (ranks[left], ranks[right]) = (NO_RANK, NO_RANK);
        let mut offer = |from: usize, to: usize| {
            ranks[from] = vocabulary.rank(text, from, to);
            heap.extend(candidate(ranks[from], from));
        };
        if end < len {
            offer(left, end + usize::from(lengths[end]));
        }
        if left > 0 {
            offer(left - usize::from(lengths[left - 1]), end);
        }
    }
    let starts = std::iter::successors(Some(0), |&at| {
        Some(at + usize::from(lengths[at])).filter(|&at| at < len)
    });
    starts.map(|at| lengths[at]).collect()
}
