//! Byte-pair merging that keeps only the number of parts.
//!
//! Each step joins the two neighbouring parts whose union has the lowest rank, the leftmost on a
//! tie. A candidate is packed as rank above position, so that the least number is the next merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::select_unpredictable;
use std::ops::Range;

use crate::layout::{INLINE, NO_RANK};
use crate::vocabulary::{GROUP, Vocabulary, key};

/// The number of tokens in one piece of any length.
pub(crate) fn count(vocabulary: &Vocabulary, text: &[u8], piece: Range<usize>) -> usize {
    if piece.len() >= 64 {
        let bytes = &text[piece];
        return by_windows(vocabulary, bytes).unwrap_or_else(|| by_heap(vocabulary, bytes).len());
    }
    let mut scan = Scan::<64>::new(vocabulary, text, piece);
    while scan.choose() {
        let unions = scan.join();
        scan.offer(unions.map(|[start, end]| vocabulary.rank(text, start, end)));
    }
    scan.parts()
}

/// Finishes the scans, one merge of each in turn, so that their ranks are looked up together.
pub(crate) fn finish<const N: usize>(vocabulary: &Vocabulary, text: &[u8], scans: &mut [Scan<N>]) {
    for scans in scans.chunks_mut(GROUP / 2) {
        let mut active: [usize; GROUP / 2] = std::array::from_fn(|lane| lane);
        let (mut keys, mut count) = ([[0; 2]; GROUP / 2], scans.len());
        while count > 0 {
            for index in 0..std::mem::take(&mut count) {
                let lane = active[index];
                active[count] = lane;
                count += usize::from(scans[lane].choose());
            }
            for (keys, &lane) in keys.iter_mut().zip(&active[..count]) {
                let [left, right] = scans[lane].join();
                *keys = [key(text, left[0], left[1]), key(text, right[0], right[1])];
            }
            let ranks = vocabulary.ranks(keys[..count].as_flattened());
            for (mut ranks, &lane) in ranks.as_chunks().0.iter().copied().zip(&active[..count]) {
                for (rank, [start, end]) in ranks.iter_mut().zip(scans[lane].unions()) {
                    if N > INLINE + 1 && end - start > INLINE {
                        *rank = vocabulary.long_rank(&text[start..end]);
                    }
                }
                scans[lane].offer(ranks);
            }
        }
    }
}

/// A piece of fewer than `N` bytes, at most 64, whose next merge is found by scanning.
pub(crate) struct Scan<const N: usize> {
    candidates: [i32; N],
    /// A bit for the start of each part, and one for the end of the last.
    bounds: u64,
    /// For the merge in hand: where the part before it starts, its own start and end, and where the
    /// part after it ends.
    around: [usize; 4],
    pub(crate) piece: Range<usize>,
}

const fn candidate(rank: u32, at: usize) -> i32 {
    (rank << 8 | at as u32) as i32
}

const NONE: i32 = candidate(NO_RANK, 0);

impl<const N: usize> Scan<N> {
    #[inline(always)]
    pub(crate) fn new(vocabulary: &Vocabulary, text: &[u8], piece: Range<usize>) -> Self {
        let mut candidates = [NONE; N];
        for (at, &[first, second]) in text[piece.clone()].array_windows().enumerate() {
            candidates[at] = candidate(vocabulary.pair_rank(first, second), at);
        }
        Self { candidates, bounds: u64::MAX >> (63 - piece.len()), around: [0; 4], piece }
    }

    pub(crate) fn parts(&self) -> usize {
        self.bounds.count_ones() as usize - 1
    }

    /// Picks the next merge, and tells whether there is one.
    #[inline(always)]
    fn choose(&mut self) -> bool {
        let best = self.candidates.iter().fold(NONE, |best, &other| best.min(other));
        self.around[1] = best as usize % N;
        best != NONE
    }

    /// Makes the chosen merge, and returns its [`Scan::unions`].
    #[inline(always)]
    fn join(&mut self) -> [[usize; 2]; 2] {
        let (bounds, start) = (self.bounds, self.around[1]);
        let after = |at: usize| at + 1 + (bounds >> at >> 1).trailing_zeros() as usize;
        let middle = after(start);
        let end = after(middle);
        let before = (bounds & ((1 << start) - 1) | 1).ilog2() as usize;
        self.bounds ^= 1 << middle;
        self.candidates[middle % N] = NONE;
        self.around = [before, start, end, after(end).min(self.piece.len())];
        self.unions()
    }

    /// The new part with its left and with its right neighbour. At either end of the piece, a
    /// lookup that is thrown away costs less than a branch.
    #[inline(always)]
    fn unions(&self) -> [[usize; 2]; 2] {
        let ([before, start, end, after], at) = (self.around, self.piece.start);
        [[at + before, at + end], [at + start, at + after]]
    }

    /// Takes the ranks of the two unions.
    #[inline(always)]
    fn offer(&mut self, [left, right]: [u32; 2]) {
        let [before, start, end, after] = self.around;
        self.candidates[before % N] = candidate(left, before);
        self.candidates[start % N] =
            select_unpredictable(end < after, candidate(right, start), NONE);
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
