//! The layout of the generated tables, shared by the build script that writes them and the code
//! that reads them.
//!
//! A vocabulary is a perfect hash table. A token's hash picks a bucket, the bucket's pilot picks
//! the slot, and the slot holds enough to confirm the token, so a lookup never probes.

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
/// The rank of a byte string that is no token. It is above every real rank.
pub const NO_RANK: u32 = (1 << 22) - 1;

/// The longest token that a slot holds itself. A slot is a little-endian `u128`: these bytes, a
/// length byte and the rank. For a longer token the bytes are its offset in the overflow table.
pub const INLINE: usize = 12;
pub const LENGTH_SHIFT: usize = 8 * INLINE;
pub const RANK_SHIFT: usize = LENGTH_SHIFT + 8;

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
