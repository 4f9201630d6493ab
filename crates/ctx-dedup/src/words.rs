//! Splitting text into words, and numbering them.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// A 1 in each byte.
const EACH: u64 = u64::MAX / 255;

/// What closes a statement, in several scripts.
pub(crate) const FULL_STOPS: [char; 6] = ['.', '!', '。', '！', '।', '۔'];

/// The words of a text: what white space separates, punctuation included. With `by_character`,
/// each character of a script that is written without spaces is a word of its own.
#[inline]
pub fn words(text: &str, by_character: bool) -> impl Iterator<Item = Range<usize>> + '_ {
    let mut at = 0;
    std::iter::from_fn(move || {
        let mut start = at;
        loop {
            at = skip_ascii_word(text.as_bytes(), at);
            if start < at && text.as_bytes().get(at) == Some(&b' ') {
                at += 1;
                return Some(start..at - 1);
            }
            let Some(next) = text[at..].chars().next() else {
                return (start < at).then_some(start..at);
            };
            let (end, space) = (at + next.len_utf8(), is_space(next));
            let alone = by_character && is_unspaced(next);
            if start < at && (space || alone) {
                let word = start..at;
                at = if space { end } else { at };
                return Some(word);
            }
            at = end;
            if space {
                start = end;
            } else if alone {
                return Some(start..end);
            }
        }
    })
}

/// Skips ASCII bytes above the space, eight at a time.
#[inline]
fn skip_ascii_word(bytes: &[u8], mut at: usize) -> usize {
    while let Some(chunk) = bytes[at..].first_chunk() {
        let eight = u64::from_le_bytes(*chunk);
        let stops = (eight.wrapping_sub(EACH * 0x21) | eight) & (EACH * 0x80);
        if stops != 0 {
            return at + stops.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at
}

/// White space as Python's `str.split` sees it, which adds four separator controls to Unicode's.
fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// Thai, Lao, Myanmar, Khmer, kana, Han, and the punctuation that goes with them.
fn is_unspaced(c: char) -> bool {
    matches!(u32::from(c), 0x0e00..=0x0eff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3001..=0x30ff
        | 0x3400..=0x9fff | 0xf900..=0xfaff | 0xff01..=0xff9f | 0x2_0000..=0x3_ffff)
}

/// The keyboard's form of a typographer's quotation mark or dash.
pub(crate) fn plain(c: char) -> char {
    match c {
        '‘' | '’' => '\'',
        '“' | '”' | '„' | '«' | '»' => '"',
        '‐' | '‑' | '–' | '—' | '−' => '-',
        _ => c,
    }
}

/// Gives equal numbers to words that differ only in case.
#[derive(Default)]
pub(crate) struct Lexicon {
    /// Whether they may also differ in typography.
    is_plain: bool,
    /// Words of up to 15 ASCII characters, packed with their length so that no pointer is followed.
    short: FxHashMap<[u64; 2], u32>,
    others: FxHashMap<String, u32>,
}

impl Lexicon {
    pub(crate) fn new(is_plain: bool) -> Self {
        Self { is_plain, ..Self::default() }
    }

    /// The number of `text[word]`.
    pub(crate) fn number(&mut self, text: &str, word: Range<usize>) -> u32 {
        let next = (self.short.len() + self.others.len()) as u32;
        if let Some(key) = packed(&text.as_bytes()[word.start..], word.len()) {
            return *self.short.entry(key).or_insert(next);
        }
        // The Kelvin sign's lower case is in ASCII.
        let mut lower = text[word].to_lowercase();
        if self.is_plain && lower.contains(|c| plain(c) != c) {
            lower = lower.chars().map(plain).collect();
        }
        match packed(lower.as_bytes(), lower.len()) {
            Some(key) => *self.short.entry(key).or_insert(next),
            None => *self.others.entry(lower).or_insert(next),
        }
    }
}

/// The first `len` bytes in lower case, if they are few and ASCII.
#[inline]
fn packed(onward: &[u8], len: usize) -> Option<[u64; 2]> {
    if len > 15 {
        return None;
    }
    let sixteen = onward.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..len].copy_from_slice(&onward[..len]);
        padded
    });
    let key = u128::from_le_bytes(sixteen) & ((1 << (8 * len)) - 1) | (len as u128) << 120;
    let halves = [key as u64, (key >> 64) as u64];
    let lowered = |eight: u64| {
        let capitals =
            (eight + EACH * u64::from(0x80 - b'A')) & !(eight + EACH * u64::from(0x7f - b'Z'));
        eight | (capitals & (EACH * 0x80)) >> 2
    };
    ((halves[0] | halves[1]) & (EACH * 0x80) == 0).then(|| halves.map(lowered))
}
