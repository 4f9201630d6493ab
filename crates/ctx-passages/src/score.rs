//! How much a question needs each passage, and each unit of one, by their words alone.
//!
//! A passage is needed when it matches the question, or when a passage that does names it: the
//! second half of "who married the director of X" shares no word with the question.

use crate::index::{Index, Terms, WordId};
use crate::passage::Passage;
use crate::tuning::*;

/// The question's terms that a passage has, in order, each with its BM25 score.
type Matches = Vec<(WordId, f32)>;

pub struct Scores {
    pub index: Index,
    /// For each passage, from 0 to 1.
    pub need: Vec<f32>,
    /// The passage that matches the question best.
    pub best: usize,
    matches: Vec<Matches>,
    /// For each name, how surely it leads from one needed passage to another.
    bridges: Vec<f32>,
}

impl Scores {
    pub fn new(index: Index, passages: &[Passage]) -> Self {
        let all = &index.passages;
        let length: usize = all.iter().map(|terms| terms.body.len()).sum();
        let mean_length = length as f32 / all.len().max(1) as f32;
        let matches: Vec<_> = all.iter().map(|terms| bm25(&index, terms, mean_length)).collect();
        let is_asked = |id| f32::from(index.word(id).asked > 0.0);
        let named: Vec<f32> =
            all.iter().map(|terms| title_share(&index, terms, is_asked)).collect();
        let direct = |at: usize| {
            let in_title = named[at] * index.matched(&all[at].title);
            in_title + matches[at].iter().map(|(_, score)| score).sum::<f32>()
        };
        let direct: Vec<f32> = (0..all.len()).map(direct).collect();
        let best = highest(&direct, |_| true).unwrap_or(0);
        let need = direct.iter().zip(&named).map(|(score, named)| {
            let share = score / direct[best].max(f32::MIN_POSITIVE);
            share.powf(STEEPNESS).max(NAMED * named.powi(4))
        });
        let (need, bridges) = (need.collect(), vec![0.0; index.words.len()]);
        let mut scores = Self { index, need, best, matches, bridges };
        scores.raise_full_matches();
        scores.cover_question();
        let mut followed = Vec::new();
        while followed.len() < HOPS
            && let Some(from) = highest(&scores.need, |at| !followed.contains(&at))
            && scores.need[from] >= LEAST_FOLLOWED
        {
            scores.follow(from, &passages[from]);
            followed.push(from);
        }
        scores
    }

    pub fn has(&self, passage: usize, word: WordId) -> bool {
        self.matches[passage].binary_search_by_key(&word, |(id, _)| *id).is_ok()
    }

    pub fn has_any(&self, passage: usize) -> bool {
        !self.matches[passage].is_empty()
    }

    /// Raises the need of the passages that have as much of the question as any, however seldom
    /// they repeat it.
    fn raise_full_matches(&mut self) {
        let weight = |at: usize| -> f32 {
            let words = self.index.question.iter().filter(|&&id| self.has(at, id));
            words.map(|&id| self.index.weight(id)).sum()
        };
        let shares = shares_of_highest((0..self.need.len()).map(weight).collect());
        for (need, share) in self.need.iter_mut().zip(shares) {
            *need = need.max(FULL_MATCH * share.powi(8));
        }
    }

    /// For each name in the question, raises the need of the best passage that has it, by how rare
    /// the name is.
    fn cover_question(&mut self) {
        let words = self.index.question.iter().filter(|&&id| self.index.word(id).passages > 0);
        let heaviest = words.clone().map(|&id| self.index.weight(id)).fold(0.0, f32::max);
        for &id in words.filter(|&&id| self.index.word(id).is_name()) {
            let Some(holder) = highest(&self.need, |at| self.has(at, id)) else { continue };
            self.need[holder] =
                self.need[holder].max(ONLY_HOLDER * self.index.weight(id) / heaviest);
        }
    }

    /// Raises the need of the passages that this one leads to, and notes the names that led there.
    fn follow(&mut self, from: usize, passage: &Passage) {
        let (index, source) = (&self.index, &self.index.passages[from]);
        let mentioned = mentions(index, source, passage);
        let left_open = |matches: &Matches| -> f32 {
            matches.iter().filter(|(id, _)| !self.has(from, *id)).map(|(_, score)| score).sum()
        };
        let open: Vec<f32> = self.matches.iter().map(left_open).collect();
        // One rare word scores about 2, and less than that says little.
        let best_open = open.iter().copied().fold(2.0, f32::max);
        let is_news = |id: WordId| mentioned[id as usize] > 0.0 && index.word(id).asked == 0.0;
        let covered = index.coverage(|word| self.has(from, word));
        let passed_on = self.need[from] * PER_HOP * (1.0 - ANSWERED * covered.powi(4));
        for (to, terms) in index.passages.iter().enumerate().filter(|(to, _)| *to != from) {
            let names = terms.names.iter().copied().filter(|&id| mentioned[id as usize] > 0.0);
            let rarity = |id: WordId| (mentioned[id as usize] * index.word(id).rarity).powi(2);
            let rarity: f32 = names.clone().map(rarity).sum();
            let by_names = SHARED_NAMES * (1.0 - (-rarity / ENOUGH_RARITY).exp());
            let mut telling = terms.title.iter().copied().filter(|&id| index.word(id).is_telling());
            let by_title = if terms.title == source.title {
                telling.next().map_or(0.0, |_| SAME_TITLE)
            } else if telling.any(|id| is_news(id) && !source.title.contains(&id)) {
                title_share(index, terms, |id| mentioned[id as usize]).powi(2)
            } else {
                0.0
            };
            let has = |id| match index.word(id).asked > 0.0 {
                true => f32::from(self.has(to, id)),
                false => f32::from(terms.names.binary_search(&id).is_ok()),
            };
            let by_naming = NAMES_TITLE * title_share(index, source, has).powi(4);
            let open = open[to] / best_open;
            let link =
                by_names.max(by_title).max(by_naming) * (BARE_LINK + (1.0 - BARE_LINK) * open);
            let either = 1.0 - (1.0 - link) * (1.0 - COMPLEMENT * open * open);
            self.need[to] = self.need[to].max(passed_on * either);
            for id in names {
                let bridge = &mut self.bridges[id as usize];
                *bridge = bridge.max(self.need[from] * link);
            }
        }
    }

    /// How much each unit of a passage bears on the question, from 0 to 1 for its best.
    pub fn bearings(&self, at: usize, passage: &Passage, wants_number: bool) -> Vec<f32> {
        let (index, terms) = (&self.index, &self.index.passages[at]);
        let bearing = |unit: &[WordId]| {
            // The title's names are the subject of every sentence, and tell none from another.
            let is_bridge =
                |id: &&WordId| self.bridges[**id as usize] > 0.0 && !terms.title.contains(id);
            let bridge = |&id: &WordId| self.bridges[id as usize] * index.word(id).rarity;
            index.matched(unit) + unit.iter().filter(is_bridge).map(bridge).fold(0.0, f32::max)
        };
        let own = shares_of_highest(terms.by_unit(passage).map(bearing).collect());
        let in_place = |unit: usize| {
            let by_place = unit.checked_sub(1).map_or(OPENING, |before| AFTER_MATCH * own[before]);
            let has_number = wants_number && passage.text(unit).bytes().any(|b| b.is_ascii_digit());
            (by_place.max(own[unit]) + if has_number { NUMBER } else { 0.0 }).min(1.0)
        };
        (0..own.len()).map(in_place).collect()
    }
}

/// The position of the first highest value among those that are `eligible`.
fn highest(values: &[f32], eligible: impl Fn(usize) -> bool) -> Option<usize> {
    let positions = (0..values.len()).rev().filter(|&at| eligible(at));
    positions.max_by(|&a, &b| values[a].total_cmp(&values[b]))
}

fn shares_of_highest(mut values: Vec<f32>) -> Vec<f32> {
    let highest = values.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    values.iter_mut().for_each(|value| *value /= highest);
    values
}

fn bm25(index: &Index, terms: &Terms, mean_length: f32) -> Matches {
    let length = 1.0 - B + B * terms.body.len() as f32 / mean_length.max(1.0);
    let score = |run: &[WordId]| {
        let count = run.len() as f32;
        (run[0], index.weight(run[0]) * (K1 + 1.0) * count / (count + K1 * length))
    };
    index.asked(terms.all()).chunk_by(|a, b| a == b).map(score).collect()
}

/// The share of a title's rarity that `has` accepts.
fn title_share(index: &Index, terms: &Terms, has: impl Fn(WordId) -> f32) -> f32 {
    let rarities = terms.title.iter().map(|&id| (id, index.word(id).rarity));
    let total: f32 = rarities.clone().map(|(_, rarity)| rarity).sum();
    rarities.map(|(id, rarity)| rarity * has(id)).sum::<f32>() / total.max(f32::MIN_POSITIVE)
}

/// For each word, how prominently the passage mentions it: most in its title, its opening and the
/// unit that best matches the question.
fn mentions(index: &Index, terms: &Terms, passage: &Passage) -> Vec<f32> {
    let mut mentioned = vec![0.0f32; index.words.len()];
    let shares =
        shares_of_highest(terms.by_unit(passage).map(|unit| index.matched(unit)).collect());
    for (position, (unit, share)) in terms.by_unit(passage).zip(shares).enumerate() {
        let share = if position == 0 { 1.0 } else { share };
        let prominence = PASSING_MENTION + (1.0 - PASSING_MENTION) * share;
        unit.iter().for_each(|&id| mentioned[id as usize] = prominence.max(mentioned[id as usize]));
    }
    terms.title.iter().for_each(|&id| mentioned[id as usize] = 1.0);
    mentioned
}
