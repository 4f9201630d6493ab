//! Cuts a text into pieces that no token spans, each in the cheapest way, and counts them.

use crate::ascii::{self, BLOCK};
use crate::batch::{Batch, Room};
use crate::layout::char_length;
use crate::pieces;
use crate::vocabulary::{Vocabulary, load};

/// The tokens of UTF-8 text, in o200k or else cl100k.
pub(crate) fn count<const O200K: bool>(text: &[u8]) -> usize {
    Room::lend(O200K, |room| cut_and_count(text, Batch::<O200K>::new(text, room)))
}

#[inline(always)]
fn cut_and_count<const O200K: bool>(text: &[u8], mut batch: Batch<'_, O200K>) -> usize {
    let mut start = 0;
    while start < text.len() {
        batch.reserve(BLOCK + 1);
        let rest = &text[start..];
        if rest.first_chunk::<8>().is_some_and(|head| head.is_ascii()) {
            // Padding that is not ASCII hands the last piece to `pieces`, which knows about the end.
            let mut padded;
            let block = match rest.first_chunk() {
                Some(block) => block,
                None => {
                    padded = [0x80; BLOCK];
                    padded[..rest.len()].copy_from_slice(rest);
                    &padded
                }
            };
            let (ends, obstructed) = ascii::piece_ends::<O200K>(block);
            let mut left = ends;
            while left != 0 {
                batch.cut(start + left.trailing_zeros() as usize, true);
                left &= left - 1;
            }
            start += (ends | 1).ilog2() as usize;
            if ends != 0 && !obstructed {
                continue;
            }
        }
        let end =
            if O200K { pieces::o200k_end(text, start) } else { pieces::cl100k_end(text, start) };
        // Scripts with thousands of characters take three bytes for each.
        if end - start > 4 && char_length(text[end - 3]) == 3 {
            cut_between_characters(&mut batch, text, start, end);
        }
        batch.cut(end, true);
        start = end;
    }
    batch.count()
}

/// No merge crosses two characters that meet in no token. Cut there, a Chinese clause falls into
/// parts that are nearly all single tokens.
fn cut_between_characters<const O200K: bool>(
    batch: &mut Batch<'_, O200K>,
    text: &[u8],
    start: usize,
    end: usize,
) {
    let read = |at: usize| {
        // A branch on the usual length lets the processor run ahead, where a lookup would not.
        let length = if text[at] >> 4 == 0xe { 3 } else { char_length(text[at]) };
        (load(text, at, length) as u32, at + length)
    };
    let vocabulary = Vocabulary::of(O200K);
    let (mut before, mut at) = read(start);
    while at < end {
        let (after, next) = read(at);
        let joined = ((before | after) < 0x80)
            | vocabulary.may_join(before, after)
            | vocabulary.may_join(text[at - 1].into(), after & 0xff);
        batch.reserve(2);
        batch.cut(at, !joined);
        (before, at) = (after, next);
    }
}
