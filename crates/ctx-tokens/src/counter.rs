//! Counts a text piece by piece, each in the cheapest way that is exact. `O200K` picks the encoding.

use crate::ascii::{self, BLOCK};
use crate::layout::{INLINE, NO_RANK, char_length};
use crate::vocabulary::{self, Vocabulary, load};
use crate::{memo, merge, pieces};

/// A block, and room to load 16 bytes from anywhere in it.
const WINDOW: usize = BLOCK + 16;

#[inline(always)]
fn vocabulary<const O200K: bool>() -> &'static Vocabulary {
    if O200K { &vocabulary::O200K } else { &vocabulary::CL100K }
}

pub(crate) fn count<const O200K: bool>(text: &[u8]) -> usize {
    let (mut start, mut tokens) = (0, 0);
    while start < text.len() {
        let rest = &text[start..];
        if rest.first_chunk::<8>().is_some_and(|head| head.is_ascii()) {
            // Padding that is not ASCII hands the last piece to `pieces`, which knows about the end.
            let mut padded;
            let window = match rest.first_chunk() {
                Some(window) => window,
                None => {
                    padded = [0x80; WINDOW];
                    padded[..rest.len()].copy_from_slice(rest);
                    &padded
                }
            };
            let block = window.first_chunk().expect("a window holds a block");
            let (ends, obstructed) = ascii::piece_ends::<O200K>(block);
            if ends != 0 {
                tokens += count_block::<O200K>(window, ends);
                start += ends.ilog2() as usize;
                if !obstructed {
                    continue;
                }
            }
        }
        let end =
            if O200K { pieces::o200k_end(text, start) } else { pieces::cl100k_end(text, start) };
        tokens += count_piece::<O200K>(text, start, end);
        start = end;
    }
    tokens
}

/// Looks all the pieces up before merging any, so that the lookups overlap in the processor.
#[inline(always)]
fn count_block<const O200K: bool>(window: &[u8; WINDOW], ends: u64) -> usize {
    let (mut start, mut left, mut tokens, mut unknown) = (0, ends, 0, 0u64);
    while left != 0 {
        let end = left.trailing_zeros() as usize;
        let is_token = vocabulary::<O200K>().rank(window, start, end) != NO_RANK;
        tokens += usize::from(is_token);
        unknown |= u64::from(!is_token) << start;
        (start, left) = (end, left & (left - 1));
    }
    while unknown != 0 {
        let start = unknown.trailing_zeros() as usize;
        let end = start + 1 + (ends >> start >> 1).trailing_zeros() as usize;
        tokens += count_merged::<O200K>(window, start, end);
        unknown &= unknown - 1;
    }
    tokens
}

#[inline(always)]
fn count_piece<const O200K: bool>(text: &[u8], start: usize, end: usize) -> usize {
    // Scripts with thousands of characters take three bytes for each.
    if end - start > INLINE / 2 && char_length(text[end - 3]) == 3 {
        count_between_joints::<O200K>(text, start, end)
    } else {
        count_whole::<O200K>(text, start, end)
    }
}

/// No merge crosses two characters that meet in no token. Cut there, a Chinese clause falls into
/// parts that are nearly all single tokens.
fn count_between_joints<const O200K: bool>(text: &[u8], mut start: usize, end: usize) -> usize {
    let read = |at: usize| {
        let length = char_length(text[at]);
        (load(text, at, length) as u32, at + length)
    };
    let (mut before, mut at) = read(start);
    let mut tokens = 0;
    while at < end {
        // Finding some cuts before counting their parts spares a mispredicted branch at each.
        let (mut cuts, mut found) = ([0; 16], 0);
        while at < end && found < cuts.len() {
            let (after, next) = read(at);
            let joined = ((before | after) < 0x80)
                | vocabulary::<O200K>().may_join(before, after)
                | vocabulary::<O200K>().may_join(text[at - 1].into(), after & 0xff);
            cuts[found] = at;
            found += usize::from(!joined);
            (before, at) = (after, next);
        }
        for &cut in &cuts[..found] {
            tokens += count_whole::<O200K>(text, start, cut);
            start = cut;
        }
    }
    tokens + count_whole::<O200K>(text, start, end)
}

#[inline(always)]
fn count_whole<const O200K: bool>(text: &[u8], start: usize, end: usize) -> usize {
    match vocabulary::<O200K>().rank(text, start, end) {
        NO_RANK => count_merged::<O200K>(text, start, end),
        _ => 1,
    }
}

/// Counts bytes that are known not to be one token.
#[inline(never)]
fn count_merged<const O200K: bool>(text: &[u8], start: usize, end: usize) -> usize {
    let vocabulary = vocabulary::<O200K>();
    match text[start..end] {
        [_, _] => 2,
        [a, b, c] => {
            2 + usize::from(vocabulary.pair_rank(a, b) & vocabulary.pair_rank(b, c) == NO_RANK)
        }
        _ => memo::count(O200K, text, start, end, || merge::count(vocabulary, text, start, end)),
    }
}
