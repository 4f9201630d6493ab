//! The numbers, units and negations of a chunk: small differences that change what it says.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use ctx_text::terms::{hash_word, is_negation};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::words::{is_unspaced, words};

const NUMBERS: &str = "zero one two three four five six seven eight nine ten eleven twelve \
    thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty \
    seventy eighty ninety hundred thousand million billion trillion dozen half quarter third once \
    twice double triple first fourth fifth sixth seventh eighth ninth tenth minus \
    zwei drei vier fünf sechs sieben acht neun zehn hundert tausend millionen milliarden \
    dos tres cuatro cinco seis siete ocho nueve diez cien mil millones \
    deux trois quatre cinq sept huit neuf dix mille millions milliards \
    〇 零 一 二 两 兩 三 四 五 六 七 八 九 十 百 千 万 萬 亿 億 半";

/// Units that count even with no number before them. Any word after a number counts as its unit.
const UNITS: &str = "second seconds minute minutes hour hours day days week weeks month months \
    year years hourly daily weekly monthly quarterly yearly annually percent dollar dollars euro \
    euros pound pounds cent cents usd eur gbp jpy cny chf cad aud mg kg ml km cm mm lb lbs oz gram \
    grams kilogram kilograms milligram milligrams litre litres liter liters gallon gallons metre \
    metres meter meters kilometres kilometers mile miles foot feet inch inches celsius fahrenheit \
    mph km/h kwh % $ € £ ¥ °c °f";

/// Units whose capitals matter: `Mb` is not `MB`, nor `mW` `MW`.
const CASED_UNITS: [&str; 9] = ["kb", "mb", "gb", "tb", "mb/s", "gb/s", "mw", "mwh", "mv"];

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Number,
    Unit,
    Negation,
    Other,
}

#[derive(Clone, Copy)]
struct Word {
    hash: u64,
    role: Role,
    /// Whether punctuation follows, so that the next word is no unit of this one.
    closed: bool,
}

/// Stands before the first word and after the last.
const EDGE: Word = Word { hash: 0, role: Role::Other, closed: true };

#[derive(Default)]
pub(crate) struct Facts {
    /// Sorted hashes of each number, unit and negation, alone and with the word that it governs.
    stated: Vec<u64>,
    /// A bit for each of those, to refuse most candidates at once.
    signature: u128,
    /// Sorted hashes of the two words around each negation, and of the three that lead up to it.
    negated: Vec<u64>,
}

impl Facts {
    pub(crate) fn of(text: &str) -> Self {
        let (mut stated, mut negated) = (Vec::new(), Vec::new());
        for &[third, second, before, word, after] in read(text).array_windows() {
            if word.role == Role::Other {
                continue;
            }
            stated.push(hash(word.hash));
            if word.role != Role::Unit && !word.closed && after.hash != EDGE.hash {
                stated.push(hash((word.hash, after.hash)));
            }
            if word.role == Role::Negation {
                negated.push(hash([before.hash, after.hash]));
                if !before.closed {
                    negated.push(hash([third.hash, second.hash, before.hash]));
                }
            }
        }
        stated.sort_unstable();
        stated.dedup();
        negated.sort_unstable();
        let signature = stated.iter().fold(0, |bits, fact| bits | 1 << (fact >> 57));
        Self { stated, signature, negated }
    }

    pub(crate) fn stated(&self) -> &[u64] {
        &self.stated
    }

    /// A quick test that passes whenever [`Facts::cover`] does.
    pub(crate) fn may_cover(&self, other: &Self) -> bool {
        other.signature & !self.signature == 0
    }

    /// Whether these facts include all of `other`'s, and negate nothing that its text affirms.
    pub(crate) fn cover(&self, other: &Self, other_text: &str) -> bool {
        other.stated.iter().all(|fact| self.stated.binary_search(fact).is_ok())
            && !self.contradict(other, other_text)
    }

    /// Whether the other text has the words around one of these negations without it: `is allowed`
    /// for `is not allowed`, or `dogs can stay` for `dogs cannot stay`.
    fn contradict(&self, other: &Self, other_text: &str) -> bool {
        let only_here = |around: &u64| other.negated.binary_search(around).is_err();
        if !self.negated.iter().any(only_here) {
            return false;
        }
        read(other_text).array_windows().any(|words| {
            let [a, b, c] = words.map(|word| word.hash);
            [hash([a, b]), hash([a, c]), hash([b, c]), hash([a, b, c])]
                .iter()
                .any(|around| self.negated.binary_search(around).is_ok() && only_here(around))
        })
    }
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The words of a text without the punctuation around them, with edges on both sides.
fn read(text: &str) -> Vec<Word> {
    let mut read = Vec::with_capacity(text.len() / 4);
    read.extend([EDGE; 3]);
    for range in words(text, true) {
        let spelled = &text[range.clone()];
        let opened = spelled.trim_start_matches(|c| c != '.' && is_punctuation(c));
        let bare = opened.trim_end_matches(is_punctuation);
        if !bare.is_empty() {
            let (hash, role) = classify(bare, &text[range.start..]);
            read.push(Word { hash, role, closed: bare.len() < opened.len() });
        } else if let Some(last) = read.last_mut() {
            last.closed = true;
        }
    }
    read.push(EDGE);
    read
}

fn is_punctuation(c: char) -> bool {
    !c.is_ascii_alphanumeric() && ".,;:!?\"'()[]{}*“”‘’«»…。，、；：！？（）「」".contains(c)
}

/// A word's hash and role. `onward` is the text from the word on.
fn classify(word: &str, onward: &str) -> (u64, Role) {
    static LISTED: LazyLock<FxHashMap<u64, Role>> = LazyLock::new(|| {
        let list = |words: &'static str, role| words.split(' ').map(move |w| (hash_word(w), role));
        list(NUMBERS, Role::Number).chain(list(UNITS, Role::Unit)).collect()
    });
    if word.chars().any(char::is_numeric) {
        return (hash(word.to_lowercase()), Role::Number);
    }
    if word.starts_with(['k', 'm', 'g', 't', 'K', 'M', 'G', 'T'])
        && CASED_UNITS.iter().any(|unit| unit.eq_ignore_ascii_case(word))
    {
        return (hash(word), Role::Unit);
    }
    let folded = hash_word(word);
    let listed = |hash| LISTED.get(&hash).copied();
    // Japanese negates with an ending of several characters.
    let ending = || &onward[..onward.floor_char_boundary(9)];
    let role = if is_negation(word) || (word.starts_with(is_unspaced) && is_negation(ending())) {
        Role::Negation
    } else {
        let head = || word.split_once('-').and_then(|(head, _)| listed(hash_word(head)));
        listed(folded).or_else(head).unwrap_or(Role::Other)
    };
    (folded, role)
}
