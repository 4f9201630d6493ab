use std::ops::Range;

/// How a word is written, which decides how it becomes terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Script {
    /// Letters and digits of a script that puts spaces between words, or a run of katakana.
    Spaced,
    /// One character of a script whose words cannot be told apart without a dictionary: Han,
    /// Hangul, Thai and its neighbours.
    Dense,
    /// A run of hiragana, which mostly spells endings and particles.
    Hiragana,
}

/// A word of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// Where it stands.
    pub range: Range<usize>,
    /// Its [`hash_word`].
    pub hash: u64,
    /// How it is written.
    pub script: Script,
}

const SEED: u64 = 0xcbf2_9ce4_8422_2325;

pub(super) const fn mix(hash: u64, unit: u64) -> u64 {
    (hash ^ unit).wrapping_mul(0x0000_0100_0000_01b3)
}

fn mix_char(hash: u64, c: char) -> u64 {
    let c = if c == '’' { '\'' } else { c };
    c.to_lowercase().fold(hash, |hash, lower| mix(hash, lower.into()))
}

/// A hash that ignores case and the style of apostrophes. It is the same on every platform.
pub fn hash_word(word: &str) -> u64 {
    word.chars().fold(SEED, |hash, c| {
        if c.is_ascii() { mix(hash, c.to_ascii_lowercase().into()) } else { mix_char(hash, c) }
    })
}

/// The lower case of each ASCII letter and digit, and zero for other bytes.
static FOLDED: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0u8;
    while byte < 128 {
        if byte.is_ascii_alphanumeric() {
            table[byte as usize] = byte.to_ascii_lowercase();
        }
        byte += 1;
    }
    table
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Letter,
    Dense,
    Hiragana,
    Katakana,
    Other,
}

fn class(c: char) -> Class {
    match c {
        '\u{4e00}'..='\u{9fff}'
        | '\u{3400}'..='\u{4dbf}'
        | '\u{ac00}'..='\u{d7a3}'
        | '\u{f900}'..='\u{faff}'
        | '\u{20000}'..='\u{323af}'
        | '\u{0e01}'..='\u{0eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17d3}' => Class::Dense,
        '\u{3041}'..='\u{309f}' => Class::Hiragana,
        '\u{30a1}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' => {
            Class::Katakana
        }
        // Combining accents and the Devanagari virama belong to their word.
        '\u{0300}'..='\u{036f}' | '\u{094d}' => Class::Letter,
        _ if c.is_alphanumeric() => Class::Letter,
        _ => Class::Other,
    }
}

/// The words of a text, in order. An apostrophe between letters is part of its word.
pub fn words(text: &str) -> impl Iterator<Item = Word> + '_ {
    Words { text, at: 0 }
}

struct Words<'a> {
    text: &'a str,
    at: usize,
}

impl Words<'_> {
    fn peek(&self, at: usize) -> Option<char> {
        self.text[at..].chars().next()
    }

    #[inline]
    fn spaced(&mut self) -> Word {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let (mut at, mut hash) = (start, SEED);
        while let Some(&byte) = bytes.get(at) {
            let folded = FOLDED[usize::from(byte)];
            if folded != 0 {
                (at, hash) = (at + 1, mix(hash, folded.into()));
                continue;
            }
            if byte.is_ascii() && byte != b'\'' {
                break;
            }
            let Some(c) = self.peek(at) else { break };
            let after = at + c.len_utf8();
            let joins = match c {
                '\'' | '’' => bytes.get(after).is_some_and(u8::is_ascii_alphabetic),
                _ => class(c) == Class::Letter,
            };
            if !joins {
                break;
            }
            (at, hash) = (after, mix_char(hash, c));
        }
        self.at = at;
        Word { range: start..at, hash, script: Script::Spaced }
    }

    fn run(&mut self, of: Class, script: Script) -> Word {
        let (start, mut hash) = (self.at, SEED);
        while let Some(c) = self.peek(self.at).filter(|&c| class(c) == of) {
            (self.at, hash) = (self.at + c.len_utf8(), mix(hash, c.into()));
            if of == Class::Dense {
                break;
            }
        }
        Word { range: start..self.at, hash, script }
    }
}

impl Iterator for Words<'_> {
    type Item = Word;

    #[inline]
    fn next(&mut self) -> Option<Word> {
        loop {
            let byte = *self.text.as_bytes().get(self.at)?;
            if FOLDED[usize::from(byte)] != 0 {
                return Some(self.spaced());
            }
            if byte.is_ascii() {
                self.at += 1;
                continue;
            }
            let c = self.peek(self.at)?;
            return Some(match class(c) {
                Class::Letter => self.spaced(),
                Class::Dense => self.run(Class::Dense, Script::Dense),
                Class::Hiragana => self.run(Class::Hiragana, Script::Hiragana),
                Class::Katakana => self.run(Class::Katakana, Script::Spaced),
                Class::Other => {
                    self.at += c.len_utf8();
                    continue;
                }
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_each_script_and_hashes_like_hash_word() {
        let text = "Don’t über-size 'it', 東京のホテルv2";
        let found: Vec<_> = words(text).map(|word| &text[word.range]).collect();
        assert_eq!(found, ["Don’t", "über", "size", "it", "東", "京", "の", "ホテル", "v2"]);
        assert!(words(text).all(|word| word.hash == hash_word(&text[word.range])));
        assert_eq!(hash_word("DON’T"), hash_word("don't"));
    }
}
