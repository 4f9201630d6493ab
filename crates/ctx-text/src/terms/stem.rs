use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::language::is_negation;
use super::words::{Script, Word, hash_word, words};
use crate::lists::{Language, List};

/// A content word, reduced so that its inflections are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    /// The hash of its stem. Never zero.
    pub id: u32,
    /// Where it stands.
    pub range: Range<usize>,
    /// Whether it is two neighbouring characters of a [dense](Script::Dense) script. Each is also
    /// a term alone.
    pub pair: bool,
    /// Whether a negation is among the stop words just before it.
    pub negated: bool,
}

/// Stemming costs many times more than a look-up, and most words have been seen before.
const CACHE_SLOTS: usize = 1 << 15;
/// Longer runs of letters are data, not words.
const LONGEST_WORD: usize = 48;
/// Few stemmers read other scripts than Latin, so their words count as one if they agree this far.
const FOREIGN_STEM_CHARS: usize = 6;
/// The ids that stand for a stop word, and for one that negates.
const STOP: u32 = 0;
const NEGATION: u32 = 1;

/// Terms that are found before any is visited.
const BATCH: usize = 64;

/// What a thread keeps between texts.
struct Room {
    /// A word's hash and language, and its id.
    cache: Box<[(u64, u32); CACHE_SLOTS]>,
    /// Here `pair` says that the term may open or close one.
    batch: [Term; BATCH],
}

thread_local! {
    static ROOM: RefCell<Room> = RefCell::new(Room {
        cache: vec![(0, STOP); CACHE_SLOTS].try_into().expect("it has that many slots"),
        batch: [const { Term { id: STOP, range: 0..0, pair: false, negated: false } }; _],
    });
}

static IRREGULAR: List = List::new("irregular");
static ELISIONS: List = List::new("elision");

/// For each language, the stemmer that its file names. Any other is read as English.
static STEMMERS: LazyLock<Vec<Stemmer>> = LazyLock::new(|| {
    let algorithm = |name| {
        Algorithm::deserialize(StrDeserializer::<Error>::new(name)).expect("a Snowball algorithm")
    };
    let named = Language::all().map(|language| language.entries("stemmer").next());
    named.map(|name| Stemmer::create(name.map_or(Algorithm::English, algorithm))).collect()
});

pub(super) fn narrow(hash: u64) -> u32 {
    ((hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32).max(NEGATION + 1)
}

/// Spellings with one hash share a slot of the cache, so they must get one id. If they did not, a
/// result would depend on what its thread had read before.
#[inline(never)]
fn reduce(text: &str, word: Word, language: Language) -> u32 {
    if word.script == Script::Hiragana {
        return STOP;
    }
    let spelling = &*plain_spelling(&text[word.range]);
    if language.is_stop_word(word.hash, word.script) {
        return if is_negation(spelling) { NEGATION } else { STOP };
    }
    if spelling.len() > LONGEST_WORD || spelling.bytes().any(|byte| byte.is_ascii_digit()) {
        return narrow(word.hash);
    }
    let lower = spelling.strip_suffix("'s").unwrap_or(spelling);
    let lower = ELISIONS.strip(lower).unwrap_or(lower);
    let base = IRREGULAR.value(lower).unwrap_or(lower);
    let stem = STEMMERS[usize::from(language.index())].stem(base);
    let cut = stem.char_indices().nth(FOREIGN_STEM_CHARS).filter(|_| stem.as_bytes()[0] > 0xc9);
    narrow(hash_word(&stem[..cut.map_or(stem.len(), |(at, _)| at)]))
}

/// In lower case, with straight apostrophes.
fn plain_spelling(word: &str) -> Cow<'_, str> {
    let plain = |c| if c == '’' { '\'' } else { c };
    if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        word.into()
    } else {
        word.chars().map(plain).flat_map(char::to_lowercase).collect()
    }
}

/// Calls `visit` with each term of the text, in order. Stop words give none.
///
/// # Panics
/// If `visit` itself reads terms.
#[inline]
pub fn for_each_term(text: &str, language: Language, mut visit: impl FnMut(Term)) {
    ROOM.with_borrow_mut(|Room { cache, batch }| {
        let mut previous = (STOP, usize::MAX..usize::MAX);
        let mut flush = |terms: &[Term]| visit_with_pairs(terms, &mut previous, &mut visit);
        // Whether a word is a stop word cannot be predicted, so those are passed over without a branch.
        let (filled, _) = words(text).fold(
            (0, false),
            #[inline(always)]
            |(mut filled, negated), word| {
                let key = word.hash ^ u64::from(language.index());
                let slot = &mut cache[key as usize % CACHE_SLOTS];
                if slot.0 != key {
                    *slot = (key, reduce(text, word.clone(), language));
                }
                let (id, pair) = (slot.1, word.script == Script::Dense);
                batch[filled % BATCH] = Term { id, range: word.range, pair, negated };
                filled += usize::from(id > NEGATION);
                if filled == BATCH {
                    flush(&batch[..std::mem::take(&mut filled)]);
                }
                (filled, (id == NEGATION) | (negated & (id == STOP)))
            },
        );
        flush(&batch[..filled]);
    });
}

/// `previous` is the id and the place of the last character of a dense script.
#[inline(never)]
fn visit_with_pairs(
    terms: &[Term],
    previous: &mut (u32, Range<usize>),
    visit: &mut impl FnMut(Term),
) {
    for term in terms {
        visit(Term { pair: false, ..term.clone() });
        if term.pair {
            let (first, place) = std::mem::replace(previous, (term.id, term.range.clone()));
            if place.end == term.range.start {
                let id = narrow(u64::from(first) << 32 | u64::from(term.id));
                visit(Term { id, range: place.start..term.range.end, pair: true, negated: false });
            }
        }
    }
}

/// The ids of a text's terms, in order and with repeats.
pub fn term_ids(text: &str, language: Language) -> Vec<u32> {
    let mut ids = Vec::new();
    for_each_term(text, language, |term| ids.push(term.id));
    ids
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inflections_meet_and_stop_words_go() {
        for (left, right) in [
            ("Ana’s children bought the tickets", "Ana child buys a ticket"),
            ("die Häuser sind alt", "ein Haus ist alt"),
            ("las canciones nuevas", "una canción nueva"),
            ("les prix pour l'hôtel", "le prix des hôtels"),
            ("os livros são novos", "um livro novo"),
            ("это новые книги", "новая книга"),
        ] {
            let language = Language::detect([left]);
            assert!(term_ids(left, language).len() >= 2);
            assert_eq!(term_ids(left, language), term_ids(right, language));
        }
    }

    #[test]
    fn spellings_with_one_hash_get_one_id_on_any_thread() {
        for spellings in [["news's", "news’s"], ["Peter's", "peter’s"], ["ΟΔΟΣ", "οδοσ"]]
        {
            let language = Language::ENGLISH;
            let ids = spellings
                .map(|word| std::thread::spawn(move || term_ids(word, language)).join().unwrap());
            assert_eq!(hash_word(spellings[0]), hash_word(spellings[1]));
            assert_eq!(ids[0], ids[1], "{spellings:?}");
        }
    }

    #[test]
    fn dense_scripts_give_characters_and_pairs() {
        let text = "保修的期限、東京のホテル";
        let mut found = Vec::new();
        for_each_term(text, Language::ENGLISH, |term| found.push(&text[term.range]));
        assert_eq!(found, ["保", "修", "保修", "期", "限", "期限", "東", "京", "東京", "ホテル"]);
    }
}
