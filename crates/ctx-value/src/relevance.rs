//! How much each unit bears on the latest request.

use crate::items::Valuation;
use crate::question::{MOST_TERMS, Question};
use crate::units::UnitKind;

/// About the score of one term that a single unit in a hundred has.
const CLEAR_MATCH: f32 = 4.0;
/// The tokens that relevance may always keep.
const LEAST_ROOM: f32 = 40.0;
/// In a history of fewer tokens, a search needs fewer candidates to be sure of the answer.
const FULL_SHARE_FROM: f32 = 8000.0;

/// From 0 to 1 for each item: the rarity of the question's terms that it has, and less so of
/// those around it. An answer often has none of them, but follows a turn that does.
pub(crate) fn relevance(question: &Question, valuation: &Valuation<'_>) -> Vec<f32> {
    let mut spread = [0u32; MOST_TERMS];
    let mut masks = Vec::with_capacity(valuation.items.len());
    let mut part_masks = Vec::with_capacity(valuation.parts.len());
    for part in &valuation.parts {
        masks.extend((0..part.units.len()).map(|unit| question.mask(part.features.of_unit(unit))));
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
            valuation.parts.get(at).filter(|part| !part.is_request).map_or(0, |_| part_masks[at])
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
    scale(question, &mut scores, valuation);
    scores
}

/// Scales scores to the best one, and fades those beyond the few that can be meant: when much
/// of a conversation shares the question's words, they are only its subject.
fn scale(question: &Question, scores: &mut [f32], valuation: &Valuation<'_>) {
    let total: f32 = valuation.items.iter().map(|item| item.tokens).sum();
    let share = if question.is_narrow() { 0.2 } else { 0.03 };
    let room = (share * total * (total / FULL_SHARE_FROM).min(1.0).sqrt()).max(LEAST_ROOM);
    // Scores are positive, so their bits sort as they do. Ties go to the older item.
    let matching = scores.iter().zip(0u32..).filter(|(score, _)| **score > 0.0);
    let mut order: Vec<_> =
        matching.map(|(score, item)| u64::from(!score.to_bits()) << 32 | u64::from(item)).collect();
    order.sort_unstable();
    let best = scores.iter().copied().fold(CLEAR_MATCH, f32::max);
    let mut ahead = 0.0;
    for item in order.into_iter().map(|key| key as u32 as usize) {
        let crowding = (ahead / room) * (ahead / room);
        scores[item] = (scores[item] / best) / (1.0 + crowding * crowding);
        ahead += valuation.items[item].tokens;
    }
}

fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(bit)
    })
}
