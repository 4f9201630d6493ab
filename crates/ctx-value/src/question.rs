//! The latest request, and how much each unit bears on it.

use ctx_core::{Part, Role, Turn, View};
use ctx_text::terms::{Language, term_ids};

use crate::cues::{self, Cues};
use crate::features::{Feature, KeyFilter, features};
use crate::{Form, UnitKind, Valuation, language};

/// A request with more terms than this is a text to work on, not a question about one thing.
const MOST_TERMS: usize = 64;
/// A request stands at the start or the end of a long message.
const EDGE_BYTES: usize = 400;
/// A request that takes this share of its terms from a reply responds to it.
const UPTAKE: f32 = 0.3;
/// About the score of one term that a single unit in a hundred has.
const CLEAR_MATCH: f32 = 4.0;
/// The tokens that relevance may always keep.
const LEAST_ROOM: f32 = 40.0;
/// In a history of fewer tokens, a search needs fewer candidates to be sure of the answer.
const FULL_SHARE_FROM: f32 = 8000.0;

/// What the user's latest message asks of the history.
#[derive(Clone, Debug)]
pub(crate) struct Question {
    /// The language in which its terms, and so those of the history, are read.
    pub(crate) language: Language,
    terms: Vec<u32>,
    sieve: KeyFilter,
    cues: Cues,
    is_short: bool,
    asks: bool,
    /// Whether it says what the user does, as a move in a game or a story does.
    narrates: bool,
}

impl Question {
    /// Reads the latest request.
    pub fn of(view: &View<'_>) -> Option<Self> {
        let language = language(view.turns);
        let turn = &view.turns[view.latest_request()?];
        let mut edges = String::new();
        for part in turn.parts.iter().filter(|part| part.output.is_none()) {
            let head = part.text.floor_char_boundary(EDGE_BYTES);
            let tail = part.text.floor_char_boundary(part.text.len().saturating_sub(EDGE_BYTES));
            let (head, tail) = (&part.text[..head], &part.text[tail.max(head)..]);
            edges.extend([head, tail, "\n"]);
        }
        let mut terms = Vec::new();
        for term in term_ids(&edges, language).into_iter().rev() {
            if terms.len() < MOST_TERMS && !terms.contains(&term) {
                terms.push(term);
            }
        }
        let mut sieve = KeyFilter::default();
        terms.iter().for_each(|&term| sieve.insert(term));
        Some(Self {
            language,
            sieve,
            cues: cues::QUESTION.find(&edges),
            is_short: edges.len() <= EDGE_BYTES,
            asks: edges.contains(['?', '？']) || cues::USER.find(&edges).has(Cues::REQUEST),
            narrates: cues::opens_with_any(&edges, &["I ", "I'll ", "We ", "*"]),
            terms,
        })
    }

    /// Whether it asks about one thing that it names, so that the rest of the history cannot matter.
    pub fn is_narrow(&self) -> bool {
        self.asks && self.is_short && self.terms.len() >= 2 && !self.is_broad()
    }

    /// Whether it concerns the whole conversation, as a summary does.
    pub fn is_broad(&self) -> bool {
        self.cues.has(Cues::BROAD)
    }

    /// Whether it may pick out a list item by its position.
    pub fn names_a_position(&self) -> bool {
        self.cues.has(Cues::POSITION)
    }

    /// Whether it may respond to `reply`: it points back, answers it, makes a move, says too little, or takes
    /// up terms that the reply brought in and the message that `prompted` it did not have.
    pub fn responds_to(&self, reply: &Turn, prompted: &Turn) -> bool {
        if self.cues.has(Cues::FOLLOW_UP)
            || self.cues.has(Cues::REWORK)
            || self.names_a_position()
            || self.is_broad()
            || self.terms.len() < 2
        {
            return true;
        }
        let waits = |part: &Part| {
            part.text.trim_end().ends_with(['?', '？']) || cues::hands_over(&part.text)
        };
        if !self.asks && (self.narrates || reply.parts.last().is_some_and(waits)) {
            return true;
        }
        let taken_up = self.shared(reply) & !self.shared(prompted);
        taken_up.count_ones() as f32 >= self.terms.len() as f32 * UPTAKE
    }

    /// The position of the reply that it asks to have reworked, as in "translate the poem": the
    /// answer to the message that shares most terms with it, or the last revision of that answer.
    pub(crate) fn draft(&self, earlier: &[Turn]) -> Option<usize> {
        if !self.cues.has(Cues::REWORK) {
            return None;
        }
        let prompts = (0..earlier.len()).filter(|&at| earlier[at].is_human());
        let matches = prompts.map(|at| (self.shared(&earlier[at]).count_ones(), at));
        let (_, prompt) = matches.max().filter(|(terms, _)| *terms > 0)?;
        let reworks = |part: &Part| {
            cues::QUESTION
                .find(&part.text[..part.text.floor_char_boundary(EDGE_BYTES)])
                .has(Cues::REWORK)
        };
        let moves_on = |turn: &Turn| turn.is_human() && !turn.parts.iter().any(reworks);
        let thread = (prompt + 1..earlier.len()).take_while(|&at| !moves_on(&earlier[at]));
        thread.filter(|&at| earlier[at].role == Role::Assistant).last()
    }

    /// A bit for each of its terms that the turn has.
    fn shared(&self, turn: &Turn) -> u64 {
        let said =
            turn.parts.iter().map(|part| features(&part.text, Form::of(part), self.language));
        said.fold(0, |mask, features| mask | self.mask(features.all()))
    }

    fn mask(&self, features: &[Feature]) -> u64 {
        let candidates =
            features.iter().map(|feature| feature.term).filter(|&term| self.sieve.may_hold(term));
        let found = candidates.filter_map(|term| self.terms.iter().position(|&own| own == term));
        found.fold(0, |mask, bit| mask | 1 << bit)
    }

    /// From 0 to 1 for each item: the rarity of the question's terms that it has, and less so of
    /// those around it. An answer often has none of them, but follows a turn that does.
    pub(crate) fn relevance(&self, valuation: &Valuation<'_>) -> Vec<f32> {
        let mut spread = [0u32; MOST_TERMS];
        let mut masks = Vec::with_capacity(valuation.items.len());
        let mut part_masks = Vec::with_capacity(valuation.parts.len());
        for part in &valuation.parts {
            masks.extend((0..part.units.len()).map(|unit| self.mask(part.features.of_unit(unit))));
            let own = &masks[part.items.clone()];
            own.iter().flat_map(|&mask| ones(mask)).for_each(|bit| spread[bit] += 1);
            part_masks.push(own.iter().fold(0, |all, mask| all | mask));
        }
        let rarity = spread.map(|count| ((masks.len() as f32 + 1.0) / (count as f32 + 0.5)).ln());
        let sum = |mask: u64| ones(mask).map(|bit| rarity[bit]).sum::<f32>();
        let mut scores = Vec::with_capacity(masks.len());
        let mut stamp = 0;
        for (index, part) in valuation.parts.iter().enumerate() {
            let own = &masks[part.items.clone()];
            // The latest request matches itself, and says nothing about the turn before it.
            let beside = |at: usize| {
                valuation
                    .parts
                    .get(at)
                    .filter(|part| !part.is_request)
                    .map_or(0, |_| part_masks[at])
            };
            let (before, after) = (beside(index.wrapping_sub(1)), beside(index + 1));
            if part_masks[index] | before | after | stamp == 0 {
                scores.resize(part.items.end, 0.0);
                continue;
            }
            // A term somewhere in a long text says little about each of its sentences.
            let reach = (8.0 / own.len() as f32).min(1.0);
            for (at, (&mask, unit)) in own.iter().zip(part.units).enumerate() {
                if unit.kind == UnitKind::Stamp {
                    stamp = mask;
                }
                let mask_at = |at: usize| own.get(at).copied().unwrap_or(0);
                let near =
                    mask_at(at.wrapping_sub(1)) | mask_at(at + 1) | unit.parent.map_or(0, mask_at);
                let length = valuation.items[part.items.start + at].tokens;
                let rings = [
                    (mask, (60.0 / length).min(1.0).sqrt()),
                    (near, 0.6),
                    (part_masks[index], 0.45 * reach),
                    (before, 0.45 * reach),
                    (stamp, 0.4),
                    (after, 0.25 * reach),
                ];
                let score = rings.iter().fold((0.0, 0), |(score, seen), &(ring, weight)| {
                    (score + weight * sum(ring & !seen), seen | ring)
                });
                scores.push(if part.is_request { 0.0 } else { score.0 });
            }
        }
        self.scale(&mut scores, valuation);
        scores
    }

    /// Scales scores to the best one, and fades those beyond the few that can be meant: when much
    /// of a conversation shares the question's words, they are only its subject.
    fn scale(&self, scores: &mut [f32], valuation: &Valuation<'_>) {
        let total: f32 = valuation.items.iter().map(|item| item.tokens).sum();
        let share = if self.is_narrow() { 0.2 } else { 0.03 };
        let room = (share * total * (total / FULL_SHARE_FROM).min(1.0).sqrt()).max(LEAST_ROOM);
        // Scores are positive, so their bits sort as they do. Ties go to the older item.
        let matching = scores.iter().zip(0u32..).filter(|(score, _)| **score > 0.0);
        let mut order: Vec<_> = matching
            .map(|(score, item)| u64::from(!score.to_bits()) << 32 | u64::from(item))
            .collect();
        order.sort_unstable();
        let best = scores.iter().copied().fold(CLEAR_MATCH, f32::max);
        let mut ahead = 0.0;
        for item in order.into_iter().map(|key| key as u32 as usize) {
            let crowding = (ahead / room) * (ahead / room);
            scores[item] = (scores[item] / best) / (1.0 + crowding * crowding);
            ahead += valuation.items[item].tokens;
        }
    }
}

fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(bit)
    })
}
