//! The terms of a question and its passages, with each term's rarity among those passages.

use ctx_text::terms::{Language, for_each_term};
use rustc_hash::FxHashMap;

use super::Passage;
use ctx_value::{Form, units};

/// Only this many terms of a question count.
const MOST_TERMS: usize = 256;
/// Against a word of the question, what it counts to find two of its words in a row, one of its
/// names with the capital, or one character of a script without spaces.
const PAIR: f32 = 0.5;
const CAPITAL: f32 = 0.8;
const CHARACTER: f32 = 0.3;
/// A question's word that every passage has still tells their sentences apart.
const LEAST_RARITY: f32 = 0.1;
const LONGEST_NAME: usize = 4;

/// A position in the vocabulary.
pub type At = u32;

#[derive(Clone, Copy, Default)]
pub struct Word {
    /// How many passages have it.
    pub passages: u32,
    pub rarity: f32,
    /// Its weight in the question.
    pub asked: f32,
    last_passage: u32,
    /// How much more often it has a capital than not, where a sentence's start does not explain it.
    capitals: i32,
    /// For a name in the question: the entry that stands for its spelling with a capital.
    as_name: Option<At>,
}

impl Word {
    pub fn is_name(&self) -> bool {
        self.capitals > 0
    }

    /// Whether it is rare enough to tell passages apart, unlike the word that all labels share.
    pub fn is_telling(&self) -> bool {
        self.rarity > 0.5
    }
}

/// A passage's terms.
#[derive(Default)]
pub struct Terms {
    pub title: Vec<At>,
    pub body: Vec<At>,
    /// Where each unit ends in `body`.
    ends: Vec<usize>,
    /// Its distinct names that another passage has too, and the question has not.
    pub names: Vec<At>,
    /// For each unit, the weight of the question's distinct terms in it.
    pub matched: Vec<f32>,
}

impl Terms {
    pub fn all(&self) -> impl Iterator<Item = At> + '_ {
        self.title.iter().chain(&self.body).copied()
    }

    pub fn units(&self) -> impl Iterator<Item = &[At]> {
        let starts = std::iter::once(0).chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.body[start..end])
    }
}

#[derive(Default)]
pub struct Index {
    pub words: Vec<Word>,
    pub passages: Vec<Terms>,
    positions: FxHashMap<u32, At>,
    /// The question's neighbouring terms, and the entry that stands for each pair.
    pairs: FxHashMap<(At, At), At>,
    question: Vec<At>,
}

impl Index {
    pub fn new(passages: &[Passage], question: &str, language: Language) -> Self {
        let mut index = Self::default();
        let bytes: usize = passages.iter().map(|passage| passage.body.len()).sum();
        // About one distinct term in twelve bytes, in requests of the usual size.
        index.positions.reserve((bytes / 12).min(1 << 14));
        index.words.reserve(index.positions.capacity());
        index.ask(question, language);
        for passage in passages {
            let body = Vec::with_capacity(passage.body.len() / 6);
            let mut terms = Terms { body, ..Terms::default() };
            // Numbers in a label count passages, and say nothing about them.
            let title = passage.title.replace(|c: char| c.is_ascii_digit(), " ");
            index.read(&title, language, &mut terms.title);
            terms.title.truncate(MOST_TERMS);
            for unit in units(&passage.body, Form::Prose) {
                index.read(&passage.body[unit.range.clone()], language, &mut terms.body);
                terms.ends.push(terms.body.len());
            }
            index.passages.push(terms);
        }
        let rarity = |seen: f32| (1.0 + (passages.len() as f32 - seen + 0.5) / (seen + 0.5)).ln();
        let rarities: Vec<_> = (0..=passages.len()).map(|seen| rarity(seen as f32)).collect();
        for word in &mut index.words {
            let least = if word.asked > 0.0 { LEAST_RARITY } else { 0.0 };
            word.rarity = least + rarities[word.passages as usize];
        }
        let mut passages = std::mem::take(&mut index.passages);
        let word = |at: &At| index.word(*at);
        for terms in &mut passages {
            // A passage with no title of its own is about the name that opens it.
            if !terms.title.iter().any(|at| word(at).is_telling()) {
                let opening = terms.body.iter().take(LONGEST_NAME);
                terms.title = opening.take_while(|at| word(at).is_name()).copied().collect();
            }
            let is_link = |word: &Word| word.is_name() & (word.passages > 1) & (word.asked == 0.0);
            terms.names = terms.all().filter(|at| is_link(word(at))).collect();
            terms.names.sort_unstable();
            terms.names.dedup();
            terms.matched = terms.units().map(|unit| index.matched(unit)).collect();
        }
        Self { passages, ..index }
    }

    pub fn word(&self, at: At) -> &Word {
        &self.words[at as usize]
    }

    /// What finding this word counts toward the question.
    pub fn weight(&self, at: At) -> f32 {
        self.word(at).asked * self.word(at).rarity
    }

    /// Those of these terms that the question has, sorted, with repeats.
    pub fn asked(&self, terms: impl Iterator<Item = At>) -> Vec<At> {
        let mut asked: Vec<At> = terms.filter(|&at| self.word(at).asked > 0.0).collect();
        asked.sort_unstable();
        asked
    }

    /// The weight of the question's distinct terms among these.
    pub fn matched(&self, terms: &[At]) -> f32 {
        let asked = self.asked(terms.iter().copied());
        asked.chunk_by(|a, b| a == b).map(|run| self.weight(run[0])).sum()
    }

    /// The share of the question's words that any passage has.
    pub fn coverage(&self) -> f32 {
        let words = self.question.iter().map(|&at| self.word(at));
        let found = words.clone().filter(|word| word.passages > 0).map(|word| word.asked);
        found.sum::<f32>() / words.map(|word| word.asked).sum::<f32>().max(1.0)
    }

    fn add(words: &mut Vec<Word>, asked: f32) -> At {
        words.push(Word { asked, ..Word::default() });
        words.len() as At - 1
    }

    fn position(&mut self, id: u32) -> At {
        *self.positions.entry(id).or_insert_with(|| Self::add(&mut self.words, 0.0))
    }

    fn ask(&mut self, question: &str, language: Language) {
        let mut previous = None;
        for_each_term(question, language, |term| {
            if self.question.len() >= MOST_TERMS {
                return;
            }
            let at = self.position(term.id);
            let first = question[term.range].chars().next().unwrap_or(' ');
            let is_spaced = first.len_utf8() <= 2;
            let weight = if is_spaced || term.pair { 1.0 } else { CHARACTER };
            if std::mem::replace(&mut self.words[at as usize].asked, weight) == 0.0 {
                self.question.push(at);
            }
            let Some(before) = previous.replace(at).filter(|_| is_spaced) else { return };
            self.pairs.entry((before, at)).or_insert_with(|| Self::add(&mut self.words, PAIR));
            if first.is_uppercase() && self.word(at).as_name.is_none() {
                self.words[at as usize].as_name = Some(Self::add(&mut self.words, CAPITAL));
            }
        });
    }

    fn read(&mut self, text: &str, language: Language, out: &mut Vec<At>) {
        let passage = self.passages.len() as u32 + 1;
        let mut previous = At::MAX;
        for_each_term(text, language, |term| {
            let (at, opens) = (self.position(term.id), term.range.start == 0);
            let has_capital = text[term.range].starts_with(char::is_uppercase);
            let word = &mut self.words[at as usize];
            word.capitals += if has_capital { i32::from(!opens) } else { -1 };
            let as_name = word.as_name.filter(|_| has_capital);
            let is_asked = word.asked > 0.0;
            let mut note = |at: At| {
                let word = &mut self.words[at as usize];
                word.passages += u32::from(word.last_passage != passage);
                word.last_passage = passage;
                out.push(at);
            };
            note(at);
            if is_asked {
                self.pairs.get(&(previous, at)).copied().into_iter().chain(as_name).for_each(note);
            }
            previous = at;
        });
    }
}
