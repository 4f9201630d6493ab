//! Finds the later sentence that contradicts an earlier one. It adds few new words, so by value
//! alone it would go, and leave the claim that it corrects standing.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::features::{Feature, KeyFilter};
use crate::items::Valuation;
use crate::said::claims;
use crate::signals::has_lists;
use crate::units::{Form, UnitKind};

/// For each item, the last sentence of a later turn that says otherwise, if any does.
pub(crate) fn revisions(valuation: &Valuation<'_>) -> Vec<Option<usize>> {
    let sentences = || {
        let prose = valuation.parts.iter().filter(|part| part.form == Form::Prose);
        prose.flat_map(|part| {
            let units =
                (0..part.units.len()).filter(|&unit| part.units[unit].kind == UnitKind::Sentence);
            units.map(|unit| (part.items.start + unit, part.features.of_unit(unit)))
        })
    };
    // Few claims can be disputed, and only by a sentence that negates or counts something.
    let is_marked = |features: &[Feature]| {
        features
            .iter()
            .fold(false, |any, feature| any | ((feature.key != feature.term) & (feature.term != 0)))
    };
    let marked = sentences().filter(|(_, features)| is_marked(features));
    let marked = marked.flat_map(|(_, features)| claims(features)).filter(|claim| !claim.is_plain);
    let disputable: FxHashSet<u32> = marked.map(|claim| claim.subject).collect();
    let mut sieve = KeyFilter::default();
    disputable.iter().for_each(|&subject| sieve.insert(subject));
    let mut last_word = FxHashMap::default();
    let mut revisions = vec![None; valuation.items.len()];
    if disputable.is_empty() {
        return revisions;
    }
    for (item, features) in sentences().rev() {
        for claim in claims(features)
            .filter(|claim| sieve.may_hold(claim.subject) && disputable.contains(&claim.subject))
        {
            let (later, value) = *last_word.entry(claim.subject).or_insert((item, claim.value));
            if value != claim.value && valuation.items[later].part != valuation.items[item].part {
                revisions[item] = Some(later);
            }
        }
    }
    revisions
}

/// In a language without lists, any short sentence may deny or limit the one before it.
pub(crate) fn suspect_short_sentences(valuation: &Valuation<'_>, revisions: &mut [Option<usize>]) {
    const MOST_CHARACTERS: usize = 48;
    for part in
        valuation.parts.iter().filter(|part| part.form == Form::Prose && !has_lists(part.text))
    {
        for unit in
            (1..part.units.len()).filter(|&unit| part.units[unit].kind == UnitKind::Sentence)
        {
            if part.unit_text(unit).chars().nth(MOST_CHARACTERS).is_none() {
                revisions[part.items.start + unit - 1].get_or_insert(part.items.start + unit);
            }
        }
    }
}
