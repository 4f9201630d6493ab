//! Tells English from other languages by their function words and scripts.

use super::marks::{eight_bytes, letters, marks};

/// The most bytes of a text that are read.
const SAMPLE: usize = 2000;

/// Whether the text is clearly English. Text with no English function word is not.
pub fn is_english(text: &str) -> bool {
    let evidence = Evidence::of(text);
    evidence.english > 3 * evidence.foreign && evidence.english * 12 >= evidence.words
}

/// Whether the text shows signs of another language. A short text may be neither this nor English.
pub fn is_foreign(text: &str) -> bool {
    let evidence = Evidence::of(text);
    evidence.foreign > 0 && evidence.english <= 3 * evidence.foreign
}

/// The start of a text. A CRLF counts as one byte, so that line endings cannot change the answer.
fn sample(text: &str) -> &str {
    if text.len() <= SAMPLE {
        return text;
    }
    let near = &text.as_bytes()[..text.len().min(2 * SAMPLE)];
    let end = memchr::memchr_iter(b'\r', near).fold(SAMPLE, |end, at| end + usize::from(at < end));
    &text[..text.floor_char_boundary(end)]
}

#[derive(Default)]
struct Evidence {
    words: usize,
    english: usize,
    foreign: usize,
}

impl Evidence {
    fn of(text: &str) -> Self {
        let sample = sample(text);
        let mut evidence = Self::default();
        let bytes = sample.as_bytes();
        let opens =
            bytes.first().is_some_and(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii());
        let mut edges = marks(bytes, |[this, next]| letters(this) ^ letters(next)).map(|at| at + 1);
        let mut next_start = if opens { Some(0) } else { edges.next() };
        let is_ascii = sample.is_ascii();
        while let Some((start, end)) = next_start.zip(edges.next()) {
            if is_ascii || bytes[start..end].is_ascii() {
                evidence.add_ascii(eight_bytes(bytes, start), end - start);
            } else {
                evidence.add_run(&sample[start..end]);
            }
            next_start = edges.next();
        }
        evidence
    }

    /// Counts a word of this length, which these eight bytes start with.
    fn add_ascii(&mut self, bytes: u64, length: usize) {
        let word = bytes & u64::MAX >> (64 - 8 * length.min(8)) | 0x20;
        self.words += 1;
        self.english += usize::from(ENGLISH.holds(word));
        self.foreign += usize::from(FOREIGN.holds(word));
    }

    /// Counts the words of a run that is not all ASCII, and so may hold punctuation.
    fn add_run(&mut self, run: &str) {
        let is_letter = |c: char| ('\u{4e00}'..='\u{9fff}').contains(&c) || c.is_alphabetic();
        for word in run.split(|c| !is_letter(c)).filter(|word| !word.is_empty()) {
            if word.is_ascii() {
                self.add_ascii(eight_bytes(word.as_bytes(), 0), word.len());
            } else {
                self.words += 1;
                // Accented names are common in English, and scripts without spaces make long runs.
                self.foreign +=
                    usize::from(!word.starts_with(char::is_uppercase)) + word.len() / 16;
            }
        }
    }
}

/// Words such as "a", "in", "so" and "was" are left out, since other languages have them too.
static ENGLISH: WordSet = WordSet::new(
    "the and of to is are that this it you your for with we be have has not what \
    how can from they which would should could there their were been my our if \
    or at by but she his its does did had about when why who these those please \
    thanks thank",
);

static FOREIGN: WordSet = WordSet::new(
    "der das und ist nicht ich ein eine mit sie wir auf zu den wie bitte el la \
    los las que una por para con del es en de se le les des est une pour vous \
    nous je pas dans du il che di um uma het een niet och att yang untuk nie bir",
);

/// Words of under eight letters, each packed into a number, in a table that has no collisions.
struct WordSet {
    multiplier: u64,
    slots: [u64; 512],
}

impl WordSet {
    /// Tries multipliers, at compile time, until each word has a slot to itself.
    const fn new(words: &str) -> Self {
        let mut multiplier = 1u64;
        'search: loop {
            multiplier = multiplier.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let mut set = Self { multiplier, slots: [0; _] };
            let (mut rest, mut word) = (words.as_bytes(), 0);
            while let [before @ .., letter] = rest {
                (rest, word) = (before, word << 8 | *letter as u64);
                if let [] | [.., b' '] = rest {
                    if set.slots[set.slot(word)] != 0 {
                        continue 'search;
                    }
                    set.slots[set.slot(word)] = word;
                    (rest, word) = (rest.trim_ascii_end(), 0);
                }
            }
            return set;
        }
    }

    const fn slot(&self, word: u64) -> usize {
        (word.wrapping_mul(self.multiplier) >> 55) as usize
    }

    fn holds(&self, word: u64) -> bool {
        self.slots[self.slot(word)] == word
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_endings_do_not_move_the_end_of_the_sample() {
        let text = "\n".repeat(SAMPLE - 20) + "this is the end";
        assert!(is_english(&text) && is_english(&text.replace('\n', "\r\n")));
    }

    #[test]
    fn english_is_told_from_other_languages() {
        assert!(is_english("We met José at the café in order to talk about it."));
        for text in [
            "Das Team will in order to sagen, und das ist nicht gut.",
            "El informe de la empresa dice thank you.",
            "请把 the report 发给我，谢谢你的帮助。",
        ] {
            assert!(!is_english(text) && is_foreign(text), "{text}");
        }
        assert!(!is_english("Sure!") && !is_foreign("Sure!"));
    }
}
