//! The names that the agent can still see, against which a line's worth is judged.

use std::hash::BuildHasher;

use ctx_text::scan::{Lanes, any_of, between, marks};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A name that the user or the agent's own calls used says where the work is.
const FOCUS_WORTH: f32 = 0.15;

/// Names, and whether each is part of the task.
#[derive(Default)]
pub struct Known {
    names: FxHashMap<u64, bool>,
}

impl Known {
    /// Records the names in a text that stays.
    pub fn learn(&mut self, text: &str, is_focus: bool) {
        for (name, _) in names(text) {
            *self.names.entry(FxBuildHasher.hash_one(name)).or_default() |= is_focus;
        }
    }

    /// Each occurrence of a name in the text that nothing shows yet.
    pub fn unseen<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let is_new = |name: &[u8]| !self.names.contains_key(&FxBuildHasher.hash_one(name));
        let new = names(text).filter(move |(name, _)| is_new(name));
        new.filter_map(|(name, _)| str::from_utf8(name).ok())
    }

    /// Records one name that [`unseen`](Self::unseen) gave.
    pub fn learn_name(&mut self, name: &str) {
        self.names.entry(FxBuildHasher.hash_one(name.as_bytes())).or_default();
    }

    /// Whether a text has a name that the user or a call used.
    pub fn mentions_task(&self, text: &str) -> bool {
        names(text).any(|(name, _)| self.names.get(&FxBuildHasher.hash_one(name)) == Some(&true))
    }

    /// What a text would add: about one for each name that nothing else shows.
    pub fn worth(&self, text: &str) -> f32 {
        let worth =
            |(name, weight): (&[u8], f32)| match self.names.get(&FxBuildHasher.hash_one(name)) {
                None => weight,
                Some(true) => weight * FOCUS_WORTH,
                Some(false) => 0.0,
            };
        names(text).map(worth).sum()
    }
}

const LOWER: u8 = 1;
const UPPER: u8 = 2;
const DIGIT: u8 = 4;
const UNDERSCORE: u8 = 8;
const JOINER: u8 = 16;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' => LOWER,
            b'A'..=b'Z' => UPPER,
            b'0'..=b'9' => DIGIT,
            b'_' => UNDERSCORE,
            b'-' | b'@' => JOINER,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// The words that a model could not guess, such as identifiers, ids and numbers, with a weight.
fn names(text: &str) -> impl Iterator<Item = (&[u8], f32)> {
    let bytes = text.as_bytes();
    let class = move |at: usize| bytes.get(at).map_or(0, |byte| CLASSES[usize::from(*byte)]);
    // Most words are only letters. A name has something else, a capital inside, or an extension.
    let mut signs = marks(bytes, |[this, next]| {
        let is_small = |lanes: Lanes| between(lanes, b'a', b'z');
        let is_capital = |lanes: Lanes| between(lanes, b'A', b'Z');
        between(this, b'0', b'9')
            | any_of(this, b"_-@")
            | (is_small(this) | is_capital(this)) & is_capital(next)
            | any_of(this, b".") & is_small(next)
    });
    let (mut at, mut sign) = (0, None);
    std::iter::from_fn(move || {
        while at < bytes.len() {
            if sign.is_none_or(|sign| sign < at) {
                let found = *sign.insert(signs.next_from(at)?);
                at = (at..found)
                    .rfind(|&at| class(at) == 0 && bytes[at] != b'\\')
                    .map_or(at, |gap| gap + 1);
            }
            let (start, first) = (at, class(at));
            at += 1;
            if first == 0 || first == JOINER {
                // The letter of an escape such as `\n` is not part of the next word.
                at += usize::from(bytes[start] == b'\\');
                continue;
            }
            let mut rest = 0;
            while class(at) != 0 {
                rest |= class(at);
                at += 1;
            }
            let weight = match first | rest {
                _ if at - start < 4 => continue,
                _ if rest == LOWER && first & (LOWER | UPPER) != 0 => {
                    let is_file = bytes.get(at) == Some(&b'.') && class(at + 1) == LOWER;
                    if is_file { 0.3 } else { continue }
                }
                all if all & (LOWER | UPPER) == 0 => 0.4,
                all if all & (UNDERSCORE | DIGIT) == 0 && all & JOINER != 0 => 0.5,
                _ => 1.0,
            };
            return Some((&bytes[start..at], weight));
        }
        None
    })
}
