//! Classifies 64 bytes at a time, so that finding a word takes no branch for each byte.

use crate::scan::{Lanes, padded};

pub const WIDTH: usize = 64;

/// Bit `n` of a mask stands for the byte at `start + n`. Bytes past the text's end are zero.
pub struct Window {
    pub start: usize,
    /// With room to read a lane from any position.
    bytes: [u8; WIDTH + 16],
}

impl Window {
    #[inline]
    pub fn at(text: &[u8], start: usize) -> Self {
        let rest = &text[start..];
        Self { start, bytes: rest.first_chunk().copied().unwrap_or_else(|| padded(rest)) }
    }

    /// The 16 bytes from this offset.
    #[inline]
    pub fn lane(&self, offset: usize) -> [u8; 16] {
        *self.bytes[offset % WIDTH..].first_chunk().expect("the window is padded")
    }

    #[inline]
    pub fn mask(&self, test: impl Fn(Lanes) -> Lanes) -> u64 {
        let bits = |offset: usize| u64::from(test(self.lane(offset).into()).to_bitmask()) << offset;
        bits(0) | bits(16) | bits(32) | bits(48)
    }
}
