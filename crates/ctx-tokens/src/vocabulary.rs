//! Rank lookups in the embedded tables.

use std::hint::select_unpredictable;

use crate::layout::{self, BUCKETS, INLINE, LENGTH_SHIFT, NO_RANK, RANK_SHIFT, SLOTS};

/// Keeps each slot inside one cache line.
#[repr(align(64))]
struct Aligned<T>(T);

pub(crate) struct Vocabulary {
    slots: &'static Aligned<[u8; SLOTS * 16]>,
    pilots: &'static [u8; BUCKETS * 2],
    /// The rank of every two-byte string, since each merge starts by asking for these.
    pairs: &'static [u8; 4 << 16],
    overflow: &'static [u8],
}

macro_rules! embed {
    ($name:literal) => {
        Vocabulary {
            slots: &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".slots"))),
            pilots: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".pilots")),
            pairs: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".pairs")),
            overflow: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".overflow")),
        }
    };
}

pub(crate) static O200K: Vocabulary = embed!("o200k");
pub(crate) static CL100K: Vocabulary = embed!("cl100k");

/// `MASKS[n]` keeps the low `n` bytes.
static MASKS: [u128; 17] = {
    let mut masks = [0; 17];
    let mut bytes = 1;
    while bytes <= 16 {
        masks[bytes] = u128::MAX >> (128 - 8 * bytes);
        bytes += 1;
    }
    masks
};

/// `text[start..start + len]`, at most 16 bytes, as a number: one load wherever the text goes on.
#[inline(always)]
pub(crate) fn load(text: &[u8], start: usize, len: usize) -> u128 {
    match text[start..].first_chunk() {
        Some(chunk) => u128::from_le_bytes(*chunk) & MASKS[len],
        None => layout::padded(&text[start..start + len]),
    }
}

impl Vocabulary {
    /// The rank of `text[start..end]`, or `NO_RANK`.
    #[inline(always)]
    pub(crate) fn rank(&self, text: &[u8], start: usize, end: usize) -> u32 {
        let len = end - start;
        if len > INLINE {
            return self.long_rank(&text[start..end]);
        }
        let key = load(text, start, len) | (len as u128) << LENGTH_SHIFT;
        let slot = self.slot(layout::hash(key));
        let found = slot & MASKS[INLINE + 1] == key;
        select_unpredictable(found, (slot >> RANK_SHIFT) as u32, NO_RANK)
    }

    #[inline(always)]
    pub(crate) fn pair_rank(&self, first: u8, second: u8) -> u32 {
        let index = usize::from(u16::from_le_bytes([first, second]));
        u32::from_le_bytes(self.pairs.as_chunks().0[index])
    }

    fn long_rank(&self, bytes: &[u8]) -> u32 {
        let Ok(len) = u8::try_from(bytes.len()) else { return NO_RANK };
        let slot = self.slot(layout::hash_long(bytes));
        let found = (slot >> LENGTH_SHIFT) as u8 == len
            && self.overflow[slot as u32 as usize..].starts_with(bytes);
        if found { (slot >> RANK_SHIFT) as u32 } else { NO_RANK }
    }

    #[inline(always)]
    fn slot(&self, hash: u64) -> u128 {
        let pilot = u16::from_le_bytes(self.pilots.as_chunks().0[layout::bucket(hash)]);
        u128::from_le_bytes(self.slots.0.as_chunks().0[layout::slot(hash, pilot)])
    }
}
