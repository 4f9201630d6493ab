//! The terms of a question and its passages, with each term's rarity among those passages.

use ctx_text::lists::Language;
use ctx_text::terms::for_each_term;
use rustc_hash::FxHashMap;

use crate::passage::Passage;
use crate::question::Question;
use crate::terms::TermReader;
use crate::tuning::{CAPITAL, CHARACTER, CONTEXT, PAIR, RELATIVE};

/// Only this many terms of a question or a title count.
const MOST_TERMS: usize = 256;
/// A question's word that every passage has still tells their sentences apart.
const LEAST_RARITY: f32 = 0.1;
/// A word that is rarer than this tells passages apart.
const TELLING_RARITY: f32 = 0.5;
/// In terms.
const LONGEST_NAME: usize = 4;
/// Words that agree in this many letters are relatives that stemming misses: centre and central.
const ROOT: usize = 5;

/// A position in [`Index::words`].
pub type WordId = u32;

/// A term, or an entry that stands for a pair of terms, for a name or for a root.
#[derive(Clone, Copy, Default)]
pub struct Word {
    /// How many passages have it.
    pub passages: u32,
    pub rarity: f32,
    /// Its weight in the question.
    pub asked: f32,
    pub is_number: bool,
    last_passage: u32,
    /// How much more often it has a capital than not, where a sentence's start does not explain it.
    capitals: i32,
    /// For a name in the question: the entry that stands for its spelling with a capital.
    as_name: Option<WordId>,
    /// The entry for the root that it shares with a word of the question.
    root: Option<WordId>,
}

impl Word {
    pub fn is_name(&self) -> bool {
        self.capitals > 0
    }

    pub fn is_telling(&self) -> bool {
        self.rarity > TELLING_RARITY
    }
}

/// A passage's terms.
#[derive(Default)]
pub struct Terms {
    pub title: Vec<WordId>,
    pub body: Vec<WordId>,
    /// Where in the passage each term of `body` starts.
    starts: Vec<u32>,
    /// Its distinct names that another passage has too, and the question has not.
    pub names: Vec<WordId>,
}

impl Terms {
    pub fn all(&self) -> impl Iterator<Item = WordId> + '_ {
        self.title.iter().chain(&self.body).copied()
    }

    /// The terms of each unit.
    pub fn by_unit<'a>(&'a self, passage: &'a Passage) -> impl Iterator<Item = &'a [WordId]> {
        let first_from = |at: usize| self.starts.partition_point(|&start| (start as usize) < at);
        let units = passage.units().iter();
        units.map(move |unit| &self.body[first_from(unit.range.start)..first_from(unit.range.end)])
    }
}

pub struct Index {
    pub words: Vec<Word>,
    pub passages: Vec<Terms>,
    pub language: Language,
    ids: FxHashMap<u32, WordId>,
    /// The question's neighbouring terms, and the entry that stands for each pair.
    pairs: FxHashMap<(WordId, WordId), WordId>,
    roots: FxHashMap<[u8; ROOT], WordId>,
    /// The distinct terms of the question itself.
    pub question: Vec<WordId>,
}

impl Index {
    pub fn new(passages: &[Passage], question: &Question, language: Language) -> Self {
        // About one distinct term in twelve bytes, in requests of the usual size.
        let bytes: usize = passages.iter().map(|passage| passage.body.len()).sum();
        let capacity = (bytes / 12).min(1 << 14);
        let mut index = Self {
            words: Vec::with_capacity(capacity),
            passages: Vec::with_capacity(passages.len()),
            language,
            ids: FxHashMap::with_capacity_and_hasher(capacity, Default::default()),
            pairs: FxHashMap::default(),
            roots: FxHashMap::default(),
            question: Vec::new(),
        };
        index.question = index.ask(&question.words, 1.0);
        index.ask(&question.context, CONTEXT);
        let reader = TermReader::new(question, language);
        for passage in passages {
            let mut terms = Terms::default();
            index.read(&reader, &passage.title, |word, spelling, _| {
                // A small number in a label counts passages, and says nothing about them.
                let is_serial = spelling.len() <= 2 && spelling.as_bytes()[0].is_ascii_digit();
                terms.title.extend((!is_serial && terms.title.len() < MOST_TERMS).then_some(word));
            });
            terms.body.reserve(passage.body.len() / 6);
            terms.starts.reserve(passage.body.len() / 6);
            index.read(&reader, &passage.body, |word, _, start| {
                terms.body.push(word);
                terms.starts.push(start as u32);
            });
            index.passages.push(terms);
        }
        index.weigh();
        index
    }

    /// Finds each word's rarity, and each passage's subject and names.
    fn weigh(&mut self) {
        let all = self.passages.len();
        let rarity = |seen: f32| (1.0 + (all as f32 - seen + 0.5) / (seen + 0.5)).ln();
        let rarities: Vec<_> = (0..=all).map(|seen| rarity(seen as f32)).collect();
        for word in &mut self.words {
            let least = if word.asked > 0.0 { LEAST_RARITY } else { 0.0 };
            word.rarity = least + rarities[word.passages as usize];
        }
        let word = |id: &WordId| &self.words[*id as usize];
        // What all labels share, such as "Document", is no part of a title.
        let mut shared = self.passages[0].title.clone();
        shared.retain(|id| self.passages.iter().all(|terms| terms.title.contains(id)));
        for terms in &mut self.passages {
            terms.title.retain(|id| !shared.contains(id));
            // A passage with no title of its own is about the name that opens it.
            if terms.title.is_empty() {
                let opening = terms.body.iter().take(LONGEST_NAME);
                terms.title = opening.take_while(|id| word(id).is_name()).copied().collect();
            }
            let is_link = |word: &Word| word.is_name() & (word.passages > 1) & (word.asked == 0.0);
            terms.names = terms.all().filter(|id| is_link(word(id))).collect();
            terms.names.sort_unstable();
            terms.names.dedup();
        }
    }

    pub fn word(&self, id: WordId) -> &Word {
        &self.words[id as usize]
    }

    /// The first term of a piece of the question.
    pub fn first_term(&self, text: &str) -> Option<WordId> {
        let mut first = None;
        for_each_term(text, self.language, |term| {
            first = first.or(self.ids.get(&term.id).copied())
        });
        first
    }

    /// Whether a piece of the question has terms, and no passage has any of them.
    pub fn lacks(&self, text: &str) -> bool {
        let (mut terms, mut is_found) = (0, false);
        for_each_term(text, self.language, |term| {
            terms += 1;
            is_found |= self.ids.get(&term.id).is_some_and(|id| self.word(*id).passages > 0);
        });
        terms > 0 && !is_found
    }

    /// What finding this word counts toward the question.
    pub fn weight(&self, id: WordId) -> f32 {
        self.word(id).asked * self.word(id).rarity
    }

    /// Those of these terms that the question has, sorted, with repeats.
    pub fn asked(&self, terms: impl Iterator<Item = WordId>) -> Vec<WordId> {
        let mut asked: Vec<WordId> = terms.filter(|&id| self.word(id).asked > 0.0).collect();
        asked.sort_unstable();
        asked
    }

    /// The weight of the question's distinct terms among these.
    pub fn matched(&self, terms: &[WordId]) -> f32 {
        let asked = self.asked(terms.iter().copied());
        asked.chunk_by(|a, b| a == b).map(|run| self.weight(run[0])).sum()
    }

    /// The share of the question's words that `has` accepts.
    pub fn coverage(&self, has: impl Fn(WordId) -> bool) -> f32 {
        let weights = self.question.iter().map(|&id| (id, self.word(id).asked));
        let found: f32 = weights.clone().filter(|(id, _)| has(*id)).map(|(_, weight)| weight).sum();
        found / weights.map(|(_, weight)| weight).sum::<f32>().max(1.0)
    }

    fn add(words: &mut Vec<Word>, word: Word) -> WordId {
        words.push(word);
        words.len() as WordId - 1
    }

    /// Gives the terms of a text this weight, unless they have one. Returns those that had none.
    fn ask(&mut self, text: &str, weight: f32) -> Vec<WordId> {
        let (mut new, mut previous) = (Vec::new(), None);
        for_each_term(text, self.language, |term| {
            if new.len() >= MOST_TERMS {
                return;
            }
            let mut add = |share: f32| {
                Self::add(&mut self.words, Word { asked: weight * share, ..Word::default() })
            };
            let spelling = &text[term.range];
            let is_spaced = spelling.starts_with(|first: char| first.len_utf8() <= 2);
            let id = *self.ids.entry(term.id).or_insert_with(|| {
                let id = add(if is_spaced || term.pair { 1.0 } else { CHARACTER });
                new.push(id);
                id
            });
            let root =
                root(spelling).map(|root| *self.roots.entry(root).or_insert_with(|| add(RELATIVE)));
            if let Some(before) = previous.replace(id).filter(|_| is_spaced) {
                self.pairs.entry((before, id)).or_insert_with(|| add(PAIR));
                if spelling.starts_with(char::is_uppercase)
                    && self.words[id as usize].as_name.is_none()
                {
                    let name = Word { asked: weight * CAPITAL, ..Word::default() };
                    self.words[id as usize].as_name = Some(Self::add(&mut self.words, name));
                }
            }
            self.words[id as usize].root = root;
        });
        new
    }

    /// Counts the terms of a text for the next passage, and visits each with its spelling and start.
    fn read(
        &mut self,
        reader: &TermReader,
        text: &str,
        mut visit: impl FnMut(WordId, &str, usize),
    ) {
        let passage = self.passages.len() as u32 + 1;
        let mut previous = WordId::MAX;
        reader.read(text, |term, range| {
            let (start, spelling) = (range.start, &text[range]);
            let id = *self.ids.entry(term).or_insert_with(|| {
                let root = root(spelling).and_then(|root| self.roots.get(&root).copied());
                let is_number = spelling.as_bytes()[0].is_ascii_digit();
                Self::add(&mut self.words, Word { root, is_number, ..Word::default() })
            });
            let has_capital = spelling.starts_with(char::is_uppercase);
            let opens_sentence = || {
                matches!(
                    text.as_bytes()[..start],
                    [] | [.., b'\n'] | [.., b'.' | b'!' | b'?', b' ']
                )
            };
            let word = &mut self.words[id as usize];
            word.capitals += if has_capital { i32::from(!opens_sentence()) } else { -1 };
            let Word { as_name, root, asked, .. } = *word;
            let mut note = |id: WordId| {
                let word = &mut self.words[id as usize];
                word.passages += u32::from(word.last_passage != passage);
                word.last_passage = passage;
                visit(id, spelling, start);
            };
            note(id);
            if asked > 0.0 || root.is_some() {
                let pair = self.pairs.get(&(previous, id)).copied();
                [pair, as_name.filter(|_| has_capital), root].into_iter().flatten().for_each(note);
            }
            previous = id;
        });
    }
}

fn root(spelling: &str) -> Option<[u8; ROOT]> {
    let root = spelling.as_bytes().first_chunk::<ROOT>()?;
    root.iter().all(u8::is_ascii_alphabetic).then(|| root.map(|byte| byte.to_ascii_lowercase()))
}
