//! How likely each unit of each passage is to be needed for a question, from 0 to 1.
//!
//! A passage is needed when it matches the question, or when a passage that does names it: the
//! second half of "who married the director of X" shares no word with the question.

use super::Passage;
use super::index::{At, Index, Terms};
use ctx_value::{Form, units};

/// BM25's usual saturation and length normalisation.
const K1: f32 = 1.2;
const B: f32 = 0.75;
/// How many passages are followed to those that they name, and what a hop leaves of their need.
const HOPS: usize = 6;
const PER_HOP: f32 = 0.9;
/// The strongest link that shared names can make, and their squared rarity at which it is most of
/// that. A title that is named, or the same title, links more surely.
const SHARED_NAMES: f32 = 0.8;
const ENOUGH_RARITY: f32 = 4.0;
const SAME_TITLE: f32 = 0.9;
/// What a passage gets for matching the part of the question that another leaves open.
const COMPLEMENT: f32 = 0.35;
/// The share of its passage's need that a unit has when nothing in it bears on the question.
const UNIT_FLOOR: f32 = 0.55;

/// The question's terms that a passage has, each with its BM25 score.
type Matches = Vec<(At, f32)>;

/// `numeric` says that the answer is likely to be a date or an amount.
pub fn score(index: &Index, passages: &[Passage], numeric: bool) -> Vec<Vec<f32>> {
    let all = &index.passages;
    let mean_length =
        all.iter().map(|terms| terms.body.len()).sum::<usize>() as f32 / all.len().max(1) as f32;
    let matches: Vec<Matches> = all.iter().map(|terms| bm25(index, terms, mean_length)).collect();
    let direct = all.iter().zip(&matches).map(|(terms, matches)| {
        let named = title_share(index, terms, |at| f32::from(index.word(at).asked > 0.0));
        let title = named * index.matched(&terms.title);
        title + matches.iter().map(|(_, score)| score).sum::<f32>()
    });
    let mut need: Vec<f32> = direct.collect();
    let best = need.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    need.iter_mut().for_each(|need| *need = (*need / best).powi(2));
    let mut bridges = vec![0.0; index.words.len()];
    let mut followed = Vec::new();
    while followed.len() < HOPS.min(all.len()) {
        let waiting = (0..all.len()).rev().filter(|at| !followed.contains(at));
        let from = waiting.max_by(|&a, &b| need[a].total_cmp(&need[b])).expect("some are left");
        follow(index, &matches, from, &mut need, &mut bridges);
        followed.push(from);
    }
    let scores = passages.iter().zip(all).zip(need).map(|((passage, terms), need)| {
        let shares = unit_shares(index, passage, terms, &bridges, numeric);
        shares.map(|share| need * (UNIT_FLOOR + (1.0 - UNIT_FLOOR) * share)).collect()
    });
    scores.collect()
}

fn bm25(index: &Index, terms: &Terms, mean_length: f32) -> Matches {
    let length = 1.0 - B + B * terms.body.len() as f32 / mean_length.max(1.0);
    let score = |run: &[At]| {
        let count = run.len() as f32;
        (run[0], index.weight(run[0]) * (K1 + 1.0) * count / (count + K1 * length))
    };
    index.asked(terms.all()).chunk_by(|a, b| a == b).map(score).collect()
}

/// The share of a title's rarity that `has` accepts.
fn title_share(index: &Index, terms: &Terms, has: impl Fn(At) -> f32) -> f32 {
    let rarities = terms.title.iter().map(|&at| (at, index.word(at).rarity));
    let total: f32 = rarities.clone().map(|(_, rarity)| rarity).sum();
    rarities.map(|(at, rarity)| rarity * has(at)).sum::<f32>() / total.max(0.5)
}

/// Raises the need of the passages that passage `from` leads to, and notes the names that led there.
fn follow(index: &Index, matches: &[Matches], from: usize, need: &mut [f32], bridges: &mut [f32]) {
    let source = &index.passages[from];
    let mentioned = mentions(index, source);
    let left_open = |matches_of: &Matches| -> f32 {
        let is_open = |at: At| matches[from].binary_search_by_key(&at, |(at, _)| *at).is_err();
        matches_of.iter().filter(|(at, _)| is_open(*at)).map(|(_, score)| score).sum()
    };
    let best_open = matches.iter().map(left_open).fold(2.0, f32::max);
    let is_news = |at: At| mentioned[at as usize] > 0.0 && index.word(at).asked == 0.0;
    let mut names: Vec<At> = Vec::new();
    for (to, terms) in index.passages.iter().enumerate().filter(|(to, _)| *to != from) {
        names.clear();
        names.extend(terms.names.iter().filter(|&&at| mentioned[at as usize] > 0.0));
        let rarity: f32 =
            names.iter().map(|&at| (mentioned[at as usize] * index.word(at).rarity).powi(2)).sum();
        let by_names = SHARED_NAMES * (1.0 - (-rarity / ENOUGH_RARITY).exp());
        let mut telling = terms.title.iter().copied().filter(|&at| index.word(at).is_telling());
        let by_title = if terms.title == source.title {
            telling.next().map_or(0.0, |_| SAME_TITLE)
        } else if telling.any(|at| is_news(at) && !source.title.contains(&at)) {
            title_share(index, terms, |at| mentioned[at as usize]).powi(2)
        } else {
            0.0
        };
        let open = left_open(&matches[to]) / best_open;
        let link = by_names.max(by_title) * (0.85 + 0.15 * open);
        let either = 1.0 - (1.0 - link) * (1.0 - COMPLEMENT * open * open);
        need[to] = need[to].max(need[from] * PER_HOP * either);
        for &at in &names {
            bridges[at as usize] = bridges[at as usize].max(need[from] * link);
        }
    }
}

/// For each word, how prominently the passage mentions it: most in its title, its opening and the
/// unit that best matches the question.
fn mentions(index: &Index, terms: &Terms) -> Vec<f32> {
    let mut mentioned = vec![0.0f32; index.words.len()];
    let scores = &terms.matched;
    let best = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    for (position, (unit, score)) in terms.units().zip(scores).enumerate() {
        let prominence = if position == 0 { 1.0 } else { 0.6 + 0.4 * score / best };
        unit.iter().for_each(|&at| mentioned[at as usize] = prominence.max(mentioned[at as usize]));
    }
    terms.title.iter().for_each(|&at| mentioned[at as usize] = 1.0);
    mentioned
}

/// How much each unit bears on the question, against the passage's best.
fn unit_shares<'a>(
    index: &Index,
    passage: &'a Passage,
    terms: &Terms,
    bridges: &[f32],
    numeric: bool,
) -> impl Iterator<Item = f32> + 'a {
    let bearing = |(unit, matched): (&[At], &f32)| {
        // The title's names are the subject of every sentence, and tell none from another.
        let bridging =
            unit.iter().filter(|&&at| bridges[at as usize] > 0.0 && !terms.title.contains(&at));
        let bridge = bridging.map(|&at| bridges[at as usize] * index.word(at).rarity);
        matched + bridge.fold(0.0, f32::max)
    };
    let bearings: Vec<f32> = terms.units().zip(&terms.matched).map(bearing).collect();
    let best = bearings.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    units(&passage.body, Form::Prose).iter().enumerate().map(move |(at, unit)| {
        // An opening says what the passage is about, and an answer often follows its match.
        let by_place = at.checked_sub(1).map_or(0.8, |before| 0.4 * bearings[before] / best);
        let has_number =
            numeric && passage.body[unit.range.clone()].contains(|c: char| c.is_ascii_digit());
        (by_place.max(bearings[at] / best) + if has_number { 0.35 } else { 0.0 }).min(1.0)
    })
}
