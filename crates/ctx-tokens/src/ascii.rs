//! Both pre-tokenizers again, for 64 bytes of ASCII at a time and with no branch per piece.
//!
//! Each mask has a bit for each byte, so `mask << 1` reads "follows such a byte". Whatever this
//! cannot settle, an unusual contraction or any other character, is left to `pieces`.

use wide::i8x16;

pub(crate) const BLOCK: usize = 64;

#[derive(Default)]
struct Masks {
    lower: u64,
    upper: u64,
    digit: u64,
    space: u64,
    /// Tab to carriage return.
    control_space: u64,
    newline: u64,
    slash: u64,
    apostrophe: u64,
    not_ascii: u64,
}

impl Masks {
    #[inline(always)]
    fn of(block: &[u8; BLOCK]) -> Self {
        let mut masks = Self::default();
        for (index, chunk) in block.as_chunks::<16>().0.iter().enumerate() {
            let bytes: i8x16 = wide::bytemuck::cast(*chunk);
            let each = |byte: u8| i8x16::splat(byte as i8);
            let is = |byte| bytes.simd_eq(each(byte));
            let within =
                |low: u8, high: u8| bytes.simd_gt(each(low - 1)) & each(high + 1).simd_gt(bytes);
            let bits = |lanes: i8x16| u64::from(lanes.to_bitmask()) << (16 * index);
            masks.lower |= bits(within(b'a', b'z'));
            masks.upper |= bits(within(b'A', b'Z'));
            masks.digit |= bits(within(b'0', b'9'));
            masks.space |= bits(is(b' '));
            masks.control_space |= bits(within(b'\t', b'\r'));
            masks.newline |= bits(is(b'\n') | is(b'\r'));
            masks.slash |= bits(is(b'/'));
            masks.apostrophe |= bits(is(b'\''));
            masks.not_ascii |= bits(bytes);
        }
        masks
    }
}

/// Those of these apostrophes that a contraction in lower case and the end of the word follow.
/// In o200k they are part of the word, just as a small letter would be.
#[inline(always)]
fn plain_contractions(block: &[u8; BLOCK], mut apostrophes: u64) -> u64 {
    let mut found = 0;
    while apostrophes != 0 {
        let at = apostrophes.trailing_zeros() as usize;
        if let [b's' | b't' | b'm' | b'd', next, ..]
        | [b'r' | b'v', b'e', next, ..]
        | [b'l', b'l', next, ..] = block[at + 1..]
        {
            found |= u64::from(matches!(next, b' ' | b'.' | b',' | b'!' | b'?' | b'\n')) << at;
        }
        apostrophes &= apostrophes - 1;
    }
    found
}

/// The ends of the first pieces of a block that starts with a piece, and whether the piece after
/// them runs into something that only `pieces` can read.
#[inline(always)]
pub(crate) fn piece_ends<const O200K: bool>(block: &[u8; BLOCK]) -> (u64, bool) {
    let Masks { lower, upper, digit, space, control_space, newline, slash, apostrophe, not_ascii } =
        Masks::of(block);
    let attached =
        if O200K { plain_contractions(block, apostrophe & (lower | upper) << 1) } else { 0 };
    let (lower, apostrophe) = (lower | attached, apostrophe & !attached);
    let (letter, white) = (lower | upper, space | control_space);
    let contraction = apostrophe & if O200K { letter << 1 } else { letter >> 1 };
    let obstacles = not_ascii | contraction;
    // The last byte counts as unknown, so that every run has a bit after it.
    let known = (obstacles.wrapping_sub(1) & !obstacles) & (u64::MAX >> 1);
    let first_of = |run: u64| run & !(run << 1);

    // Symbols take the line breaks after them, and in o200k any slashes among those.
    let any_symbol = !(letter | digit | white);
    let trailing = if O200K { newline | slash } else { newline };
    let tail_start = newline & any_symbol << 1;
    let tail = (trailing.wrapping_add(tail_start) ^ trailing) & trailing | tail_start;
    let symbols = first_of(any_symbol & !tail) & !(space << 1);

    // A word takes one blank or one lone symbol before it.
    let blank = white & !newline;
    let humps = if O200K { upper & lower << 1 } else { 0 };
    let words = first_of(letter) & !((blank | symbols) << 1) | humps;

    let (mut numbers, mut next) = (0, first_of(digit));
    while next != 0 {
        numbers |= next;
        next = next << 3 & digit & digit << 1 & digit << 2;
    }

    // White space is cut after its last line break, and before a last blank that text follows.
    let mut indents = blank & newline << 1;
    let mut further_breaks = (blank & known).wrapping_add(indents & known) & (newline | !known);
    while further_breaks != 0 {
        let ahead = (further_breaks - 1) & !further_breaks;
        indents ^= 1 << (indents & ahead).ilog2();
        further_breaks &= further_breaks - 1;
    }
    let spaces = first_of(white & !tail) | indents | blank & (!white & known) >> 1;

    ((symbols | words | numbers | spaces) & known & !1, obstacles != 0)
}
