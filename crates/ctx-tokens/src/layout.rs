//! The layout of the generated tables, shared by the build script that writes them and the code
//! that reads them.
//!
//! A vocabulary is a perfect hash table. A token's hash picks a bucket, and the bucket's pilot
//! picks a slot, so a lookup never probes. The slot holds a rank and a fingerprint. The tokens
//! themselves are listed by rank, which keeps the common ones together in the processor's cache.

/// Bit flags for the character classes that the two pre-tokenizer patterns name.
pub mod class {
    /// `[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`: may open an o200k word.
    pub const UPPER: u8 = 1;
    /// `[\p{Ll}\p{Lm}\p{Lo}\p{M}]`: may close an o200k word.
    pub const LOWER: u8 = 2;
    pub const LETTER: u8 = 4;
    pub const NUMBER: u8 = 8;
    pub const SPACE: u8 = 16;
    pub const NEWLINE: u8 = 32;
    /// Neither space, letter nor number.
    pub const SYMBOL: u8 = 64;
}

/// Code points are classified in pages of this many, and equal pages are stored once.
pub const PAGE: usize = 256;
pub const SLOTS: usize = 1 << 18;
pub const BUCKETS: usize = 1 << 16;
/// A slot is a rank in this many bits, below a fingerprint.
pub const RANK_BITS: u32 = 18;
/// The rank of a byte string that is no token. It is above every real rank.
pub const NO_RANK: u32 = (1 << RANK_BITS) - 1;

/// A token is listed as a little-endian `u128`: up to this many bytes, and last its length. For a
/// longer token the bytes are its offset in the overflow table.
pub const INLINE: usize = 15;
pub const LENGTH_SHIFT: usize = 8 * INLINE;

/// The size, in words of 32 bits, of the Bloom filter of characters that meet inside some token.
pub const JOINT_WORDS: usize = 1 << 15;

/// Up to 16 bytes as a little-endian number.
#[inline(always)]
pub fn padded(bytes: &[u8]) -> u128 {
    let mut word = [0; 16];
    word[..bytes.len()].copy_from_slice(bytes);
    u128::from_le_bytes(word)
}

#[inline(always)]
pub fn hash(key: u128) -> u64 {
    let low = key as u64 ^ 0x243f_6a88_85a3_08d3;
    let high = (key >> 64) as u64 ^ 0x9e37_79b9_7f4a_7c15;
    let product = u128::from(low) * u128::from(high);
    (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

pub fn hash_long(token: &[u8]) -> u64 {
    token
        .chunks(16)
        .fold(token.len() as u64, |state, chunk| hash(padded(chunk) ^ u128::from(state)))
}

#[inline(always)]
pub fn bucket(hash: u64) -> usize {
    (hash >> (64 - BUCKETS.ilog2())) as usize
}

#[inline(always)]
pub fn slot(hash: u64, pilot: u16) -> usize {
    (hash.wrapping_mul(2 * u64::from(pilot) + 1) >> 30) as usize % SLOTS
}

#[inline(always)]
pub fn fingerprint(hash: u64) -> u32 {
    hash as u32 >> RANK_BITS << RANK_BITS
}

/// The filter's word and bits for two neighbours, each given as its UTF-8 bytes in a number.
#[inline(always)]
pub fn joint(before: u32, after: u32) -> (usize, u32) {
    let hash = (u64::from(before) << 32 | u64::from(after)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bit = |shift: u32| 1 << ((hash >> shift) % 32);
    ((hash >> (64 - JOINT_WORDS.ilog2())) as usize, bit(39) | bit(44))
}

/// The length of the UTF-8 character that starts with this byte, or 0 if none does.
#[inline(always)]
pub fn char_length(lead: u8) -> usize {
    usize::from([1u8, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 2, 2, 3, 4][usize::from(lead >> 4)])
}
