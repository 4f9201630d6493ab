//! Martin Porter's revised English stemmer, for short ASCII words.
//!
//! It gives the stems that `rust-stemmers` gives, without allocating and several times as fast.
//! That counts, since every distinct word of a request is stemmed.

use super::words::hash_ascii;

/// The longest word that [`stem`] takes.
pub const LONGEST: usize = 32;

/// A suffix and what replaces it. In a list, each suffix stands ahead of those that it ends with.
type Rule = (&'static str, &'static str);

#[rustfmt::skip]
const COMPOUND: [Rule; 24] = [
    ("ational", "ate"), ("tional", "tion"), ("ization", "ize"), ("ation", "ate"), ("ator", "ate"),
    ("izer", "ize"), ("alism", "al"), ("fulness", "ful"), ("ousness", "ous"), ("iveness", "ive"),
    ("enci", "ence"), ("anci", "ance"), ("aliti", "al"), ("iviti", "ive"), ("biliti", "ble"),
    ("abli", "able"), ("bli", "ble"), ("entli", "ent"), ("alli", "al"), ("ousli", "ous"),
    ("fulli", "ful"), ("lessli", "less"), ("li", ""), ("ogi", "og"),
];

#[rustfmt::skip]
const DERIVING: [Rule; 9] = [
    ("ational", "ate"), ("tional", "tion"), ("alize", "al"), ("icate", "ic"), ("iciti", "ic"),
    ("ical", "ic"), ("ful", ""), ("ness", ""), ("ative", ""),
];

#[rustfmt::skip]
const RESIDUAL: [Rule; 18] = [
    ("al", ""), ("ance", ""), ("ence", ""), ("er", ""), ("ic", ""), ("able", ""), ("ible", ""),
    ("ant", ""), ("ement", ""), ("ment", ""), ("ent", ""), ("ism", ""), ("ate", ""), ("iti", ""),
    ("ous", ""), ("ive", ""), ("ize", ""), ("ion", ""),
];

/// A word in lower case, on its way to its stem.
pub struct Stem {
    letters: [u8; LONGEST],
    len: usize,
    /// A bit for each vowel. A `y` is one only after a consonant.
    vowels: u64,
    /// Where the first and the second syllable end. Most suffixes count only after one of them.
    regions: [usize; 2],
}

/// The stem of an ASCII word of at most [`LONGEST`] bytes that starts with a letter.
pub fn stem(word: &[u8]) -> Stem {
    let mut stem = Stem { letters: [0; _], len: 0, vowels: 0, regions: [0; 2] };
    stem.append(word);
    if let Some(own) = exception(stem.bytes()) {
        stem.len = 0;
        stem.append(own);
    } else if stem.len > 2 {
        stem.find_regions();
        stem.strip_plural();
        if !is_false_inflection(stem.bytes()) {
            stem.strip_tense();
            stem.strip_derivations();
            stem.strip_silent_letter();
        }
    }
    stem
}

fn exception(word: &[u8]) -> Option<&'static [u8]> {
    Some(match word {
        b"skis" => b"ski",
        b"skies" | b"sky" => b"sky",
        b"dying" => b"die",
        b"lying" => b"lie",
        b"tying" => b"tie",
        b"idly" => b"idl",
        b"gently" => b"gentl",
        b"ugly" => b"ugli",
        b"early" => b"earli",
        b"only" => b"onli",
        b"singly" => b"singl",
        b"news" => b"news",
        b"howe" => b"howe",
        b"atlas" => b"atlas",
        b"cosmos" => b"cosmos",
        b"bias" => b"bias",
        b"andes" => b"andes",
        _ => return None,
    })
}

fn is_false_inflection(word: &[u8]) -> bool {
    matches!(word, b"inning" | b"outing" | b"canning" | b"herring" | b"earring")
        || matches!(word, b"proceed" | b"exceed" | b"succeed")
}

impl Stem {
    fn bytes(&self) -> &[u8] {
        &self.letters[..self.len]
    }

    /// The [`hash_word`](super::hash_word) of its letters.
    pub fn hash(&self) -> u64 {
        hash_ascii(&self.letters, 0..self.len)
    }

    fn append(&mut self, letters: &[u8]) {
        self.vowels &= !(u64::MAX << self.len);
        for letter in letters.iter().map(u8::to_ascii_lowercase) {
            let after_consonant = (self.len > 0) & (self.vowels << 1 >> self.len == 0);
            let is_vowel = matches!(letter, b'a' | b'e' | b'i' | b'o' | b'u')
                | ((letter == b'y') & after_consonant);
            self.letters[self.len] = letter;
            self.vowels |= u64::from(is_vowel) << self.len;
            self.len += 1;
        }
    }

    fn replace(&mut self, from: usize, ending: &str) {
        self.len = from;
        self.append(ending.as_bytes());
    }

    fn find_regions(&mut self) {
        let syllable_end = |from: usize| {
            let closers = (self.vowels >> from << from << 1) & !self.vowels;
            (closers.trailing_zeros() as usize + 1).min(self.len)
        };
        let prefix = ["gener", "commun", "arsen"].map(str::as_bytes);
        let prefix = prefix.iter().find(|prefix| self.bytes().starts_with(prefix));
        let first = prefix.map_or_else(|| syllable_end(0), |prefix| prefix.len());
        self.regions = [first, syllable_end(first)];
    }

    fn has_vowel_before(&self, end: usize) -> bool {
        (self.vowels.trailing_zeros() as usize) < end
    }

    /// Whether the first `end` letters end as "hop" or "at" do, and not as "hoop" or "box" do.
    fn ends_short(&self, end: usize) -> bool {
        match end {
            0 | 1 => false,
            2 => self.vowels & 0b11 == 0b01,
            _ => {
                self.vowels >> (end - 3) & 0b111 == 0b010
                    && !b"wxy".contains(&self.letters[end - 1])
            }
        }
    }

    /// The first of the rules that fits, with the place where its suffix starts.
    #[inline(always)]
    fn rule<const N: usize>(&self, rules: &[Rule; N]) -> Option<(usize, Rule)> {
        let rule = rules.iter().find(|(suffix, _)| self.bytes().ends_with(suffix.as_bytes()))?;
        Some((self.len - rule.0.len(), *rule))
    }

    fn strip_plural(&mut self) {
        self.len -= match self.bytes() {
            [.., b'\'', b's', b'\''] => 3,
            [.., b'\'', b's'] => 2,
            [.., b'\''] => 1,
            _ => 0,
        };
        self.len -= match self.bytes() {
            [.., b's', b's', b'e', b's'] | [_, _, .., b'i', b'e', b'd' | b's'] => 2,
            [.., b'i', b'e', b'd' | b's'] => 1,
            [.., b'u' | b's', b's'] => 0,
            [front @ .., _, b's'] => usize::from(self.has_vowel_before(front.len())),
            _ => 0,
        };
    }

    fn strip_tense(&mut self) {
        let endings =
            [("eedly", "ee"), ("eed", "ee"), ("edly", ""), ("ed", ""), ("ingly", ""), ("ing", "")];
        match self.rule(&endings) {
            Some((at, (_, "ee"))) if at >= self.regions[0] => self.len = at + 2,
            Some((at, (_, ""))) if self.has_vowel_before(at) => {
                self.len = at;
                match self.bytes() {
                    [.., b'a', b't'] | [.., b'b', b'l'] | [.., b'i', b'z'] => self.append(b"e"),
                    [.., a, b] if a == b && b"bdfgmnprt".contains(b) => self.len -= 1,
                    _ if at == self.regions[0] && self.ends_short(at) => self.append(b"e"),
                    _ => {}
                }
            }
            _ => {}
        }
        if matches!(self.bytes(), [_, _, .., b'y']) && self.vowels >> (self.len - 2) & 1 == 0 {
            self.replace(self.len - 1, "i");
        }
    }

    fn strip_derivations(&mut self) {
        let [first, second] = self.regions;
        if self.len < first + 2 {
            return;
        }
        let follows =
            |stem: &Self, at: usize, letters: &[u8]| letters.contains(&stem.letters[at - 1]);
        match self.rule(&COMPOUND).filter(|(at, _)| *at >= first) {
            Some((at, ("li", _))) if !follows(self, at, b"cdeghkmnrt") => {}
            Some((at, ("ogi", _))) if !follows(self, at, b"l") => {}
            Some((at, (_, ending))) => self.replace(at, ending),
            None => {}
        }
        match self.rule(&DERIVING).filter(|(at, _)| *at >= first) {
            Some((at, ("ative", _))) if at < second => {}
            Some((at, (_, ending))) => self.replace(at, ending),
            None => {}
        }
        match self.rule(&RESIDUAL).filter(|(at, _)| *at >= second) {
            Some((at, ("ion", _))) if !follows(self, at, b"st") => {}
            Some((at, _)) => self.len = at,
            None => {}
        }
    }

    fn strip_silent_letter(&mut self) {
        let ([first, second], last) = (self.regions, self.len - 1);
        self.len -= usize::from(match self.bytes() {
            [.., b'e'] => last >= second || (last >= first && !self.ends_short(last)),
            [.., b'l', b'l'] => last >= second,
            _ => false,
        });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rust_stemmers::{Algorithm, Stemmer};

    use super::*;

    fn assert_agrees(word: &str) {
        let expected = Stemmer::create(Algorithm::English).stem(word).into_owned();
        let found = stem(word.to_uppercase().as_bytes());
        assert_eq!(str::from_utf8(found.bytes()), Ok(&*expected), "{word}");
    }

    #[test]
    fn each_suffix_after_each_kind_of_root_agrees_with_snowball() {
        let roots = "a y by ay sk d new inn succ hop hopp hoop box rat troubl gener commun arsen \
            analog possess adopt controll employ yell obey'";
        let suffixes = COMPOUND.iter().chain(&DERIVING).chain(&RESIDUAL).map(|rule| rule.0);
        for suffix in suffixes.chain(["", "e", "y", "eed", "ly"]) {
            for ending in ["", "s", "es", "ies", "ied", "ed", "ing", "ingly", "ly", "'s", "e"] {
                roots.split(' ').for_each(|root| assert_agrees(&[root, suffix, ending].concat()));
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 4000, ..Default::default() })]

        #[test]
        fn any_word_agrees_with_snowball(word in "[a-z]([aeiyslt']|[a-z]){0,8}(s|ed|ing|ly|y|e|ation|)") {
            assert_agrees(&word);
        }
    }
}
