//! Rank lookups in the embedded tables.

use std::hint::{cold_path, select_unpredictable};

use crate::layout::{self, BUCKETS, INLINE, JOINT_WORDS, LENGTH_SHIFT, NO_RANK, SLOTS};

/// Keeps each entry inside one cache line.
#[repr(align(64))]
struct Aligned<T: ?Sized>(T);

pub(crate) struct Vocabulary {
    pilots: &'static Aligned<[u8; BUCKETS * 2]>,
    slots: &'static Aligned<[u8; SLOTS * 4]>,
    tokens: &'static Aligned<[u8]>,
    overflow: &'static Aligned<[u8]>,
    /// The rank of every two-byte string, since each merge starts by asking for these.
    pairs: &'static Aligned<[u8; 4 << 16]>,
    joints: &'static Aligned<[u8; JOINT_WORDS * 4]>,
}

macro_rules! embed {
    ($name:literal) => {
        embed!($name, pilots, slots, tokens, overflow, pairs, joints)
    };
    ($name:literal, $($table:ident),+) => {
        Vocabulary {
            $($table: &Aligned(*include_bytes!(
                concat!(env!("OUT_DIR"), "/", $name, ".", stringify!($table))
            ))),+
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
        // Whether a string is a token cannot be predicted, but that a fingerprint tells the truth
        // can. So the processor goes on with the rank while the token is still being fetched.
        let difference = self.token(select_unpredictable(slot < NO_RANK, slot, 0)) ^ key;
        let difference = difference as u64 | (difference >> 64) as u64;
        if difference & (u64::from(slot).wrapping_sub(NO_RANK.into()) as i64 >> 63) as u64 != 0 {
            cold_path();
            return NO_RANK;
        }
        slot.min(NO_RANK)
    }

    #[inline(always)]
    pub(crate) fn pair_rank(&self, first: u8, second: u8) -> u32 {
        let index = usize::from(u16::from_le_bytes([first, second]));
        u32::from_le_bytes(self.pairs.0.as_chunks().0[index])
    }

    /// False only if no token holds these neighbours, which must not both be ASCII.
    #[inline(always)]
    pub(crate) fn may_join(&self, before: u32, after: u32) -> bool {
        let (word, bits) = layout::joint(before, after);
        u32::from_le_bytes(self.joints.0.as_chunks().0[word]) & bits == bits
    }

    #[inline(never)]
    fn long_rank(&self, bytes: &[u8]) -> u32 {
        let Ok(len) = u8::try_from(bytes.len()) else { return NO_RANK };
        let slot = self.slot(layout::hash_long(bytes));
        let is_token = |token: u128| {
            (token >> LENGTH_SHIFT) as u8 == len
                && self.overflow.0[token as u32 as usize..].starts_with(bytes)
        };
        if slot < NO_RANK && is_token(self.token(slot)) { slot } else { NO_RANK }
    }

    /// A rank if the fingerprint matches, and a number above `NO_RANK` if not.
    #[inline(always)]
    fn slot(&self, hash: u64) -> u32 {
        let pilot = u16::from_le_bytes(self.pilots.0.as_chunks().0[layout::bucket(hash)]);
        u32::from_le_bytes(self.slots.0.as_chunks().0[layout::slot(hash, pilot)])
            ^ layout::fingerprint(hash)
    }

    #[inline(always)]
    fn token(&self, rank: u32) -> u128 {
        u128::from_le_bytes(self.tokens.0.as_chunks().0[rank as usize])
    }
}
