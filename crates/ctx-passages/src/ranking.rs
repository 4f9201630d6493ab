//! Chooses what stays of some passages: all that reaches a threshold, or the best that fits.

use std::cell::OnceCell;

use ctx_core::marker;
use ctx_text::layout::sentences;
use ctx_text::lists::Language;

use crate::cues::{WANTS_NUMBER, WHOLE_TASK, asks};
use crate::index::Index;
use crate::passage::{Keep, Passage};
use crate::question::{Question, Reach};
use crate::safeguards;
use crate::score::Scores;
use crate::tuning::{
    FEWEST_PASSAGES, FULL_COVERAGE, HIGHEST_THRESHOLD, LEAST_COVERAGE, UNIT_FLOOR,
};

/// How many bytes of each passage show their language. A few from many say more than a whole one.
const LANGUAGE_SAMPLE: usize = 160;

pub struct Ranking<'a> {
    passages: &'a [Passage],
    scores: Scores,
    wants_number: bool,
    needs_everything: bool,
    /// From 0 to 1: how safe it is to cut by these scores.
    confidence: f32,
    /// Every unit's score, passage and position, the most needed first.
    order: OnceCell<Vec<(f32, usize, usize)>>,
}

impl<'a> Ranking<'a> {
    /// There must be at least one passage.
    pub fn new(passages: &'a [Passage], question: &Question) -> Self {
        let language = Language::detect(passages.iter().map(|passage| ending(&passage.body)));
        let mut scores = Scores::new(Index::new(passages, question, language), passages);
        safeguards::raise_passages(&mut scores, passages, question);
        let coverage = scores.index.coverage(|word| scores.index.word(word).passages > 0);
        // Without word lists, neither a task on all the text nor a correction would be noticed. A
        // question that the passages' own words spell is in their language.
        let is_understood = WHOLE_TASK.knows(language)
            && (coverage >= FULL_COVERAGE
                || WHOLE_TASK.knows(Language::detect([&*question.words])));
        let needs_everything = question.reach == Reach::Everything;
        // One of several questions may be a paraphrase, though the others are not.
        let asked = sentences(&question.words).into_iter().map(|at| &question.words[at]);
        let is_paraphrase = asked.filter(|it| asks(it)).any(|it| scores.index.lacks(it));
        let can_tell = is_understood
            && !needs_everything
            && !is_paraphrase
            && passages.len() >= FEWEST_PASSAGES;
        let decisive = (coverage - LEAST_COVERAGE) / (FULL_COVERAGE - LEAST_COVERAGE);
        Self {
            passages,
            scores,
            wants_number: WANTS_NUMBER.is_in(&question.words),
            needs_everything,
            confidence: if can_tell { decisive.clamp(0.0, 1.0) } else { 0.0 },
            order: OnceCell::new(),
        }
    }

    /// Whether the question's words say anything about which passages it needs.
    pub fn can_tell(&self) -> bool {
        self.confidence > 0.0
    }

    /// The least score that keeps a unit.
    pub fn threshold(&self, aggressiveness: f64) -> f32 {
        HIGHEST_THRESHOLD * (aggressiveness as f32).powi(2) * self.confidence
    }

    fn unit_scores(&self, at: usize) -> Vec<f32> {
        let passage = &self.passages[at];
        let mut scores = self.scores.bearings(at, passage, self.wants_number);
        for (unit, score) in scores.iter_mut().enumerate() {
            let own = self.scores.need[at] * (UNIT_FLOOR + (1.0 - UNIT_FLOOR) * *score);
            // With nothing to go by, each passage's opening comes before any passage's rest.
            let opening = 1.0 / (unit + 1) as f32;
            *score =
                if self.needs_everything { opening + 0.5 * own } else { own + 0.001 * opening };
        }
        if !self.needs_everything {
            safeguards::raise_units(passage, &mut scores);
        }
        scores
    }

    /// The units that reach the threshold.
    pub fn select(&self, threshold: f32) -> Vec<Keep> {
        let keep = |(at, passage): (usize, &Passage)| {
            let need = self.scores.need[at];
            if passage.is_fixed || need * UNIT_FLOOR >= threshold {
                return Keep::All;
            } else if need < threshold {
                return Keep::Nothing;
            }
            let scores = self.unit_scores(at);
            let mut flags = vec![false; scores.len()];
            for unit in (0..scores.len()).filter(|&unit| scores[unit] >= threshold) {
                passage.with_context(unit).for_each(|unit| flags[unit] = true);
            }
            if flags.contains(&true) { Keep::Units(flags) } else { Keep::Nothing }
        };
        self.passages.iter().enumerate().map(keep).collect()
    }

    /// Adds to `keep` the best units that reach the threshold, for about `allowance` tokens.
    pub fn fill(&self, mut keep: Vec<Keep>, threshold: f32, allowance: f32) -> Vec<Keep> {
        let mut is_open = vec![false; keep.len()];
        let mut spent = 0.0;
        for &(_, at, unit) in self.order().iter().take_while(|(score, ..)| *score >= threshold) {
            let passage = &self.passages[at];
            let missing = passage.with_context(unit).filter(|&unit| !keep[at].has(unit));
            let opening = passage.label_tokens + marker::tokens(false) as f32;
            let cost = missing.map(|unit| passage.tokens(unit)).sum::<f32>();
            let cost = if is_open[at] { cost } else { cost + opening };
            // A unit that is too large leaves its room to smaller ones.
            if !keep[at].has(unit) && spent + cost <= allowance {
                self.add(&mut keep, at, unit);
                (spent, is_open[at]) = (spent + cost, true);
            }
        }
        keep
    }

    /// The least that may stay: the fixed passages, and the best unit of the others. A prompt that
    /// has lost all its context would be answered from nothing.
    pub fn least(&self) -> Vec<Keep> {
        let mut keep = self.select(f32::INFINITY);
        if let Some(&(_, at, unit)) = self.order().first() {
            self.add(&mut keep, at, unit);
        }
        keep
    }

    fn add(&self, keep: &mut [Keep], at: usize, unit: usize) {
        let passage = &self.passages[at];
        if keep[at] == Keep::Nothing {
            keep[at] = Keep::Units(vec![false; passage.units().len()]);
        }
        if let Keep::Units(flags) = &mut keep[at] {
            passage.with_context(unit).for_each(|unit| flags[unit] = true);
        }
    }

    fn order(&self) -> &[(f32, usize, usize)] {
        self.order.get_or_init(|| {
            let mut order = Vec::new();
            for at in (0..self.passages.len()).filter(|&at| !self.passages[at].is_fixed) {
                order.extend(
                    self.unit_scores(at).into_iter().zip(0..).map(|(s, unit)| (s, at, unit)),
                );
            }
            order.sort_by(|a, b| b.0.total_cmp(&a.0));
            order
        })
    }
}

/// Openings are full of names, which may be in any language.
fn ending(text: &str) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(LANGUAGE_SAMPLE))..]
}
