//! Removal of only those chunks whose every sentence a kept chunk has.

use std::cell::OnceCell;

use crate::grams::Spelling;
use crate::index::Join;
use crate::postings::{Postings, Tried};
use crate::wording::Wording;
use crate::{Error, Options, Strategy};

/// Under [`Strategy::First`], a chunk also gives way to an earlier one that it includes, unless it
/// is over this many times as long. A footer must not displace every chunk that ends with it.
const MOST_GROWTH: usize = 2;

/// Takes the chunks in order of preference and keeps each one that no kept chunk stands in for.
pub(crate) fn keepers(texts: &[&str], options: &Options) -> Result<Vec<usize>, Error> {
    options.validate()?;
    // A chunk that includes another has all its n-grams.
    let contained = Options { similarity_threshold: 1.0, containment_threshold: 1.0, ..*options };
    let join = Join::new(texts, &contained, Spelling::Plain)?;
    let wordings: Vec<OnceCell<Wording>> = texts.iter().map(|_| OnceCell::new()).collect();
    let wording = |chunk: usize| wordings[chunk].get_or_init(|| Wording::of(texts[chunk]));
    let prefers_first = options.strategy == Strategy::First;
    let stands_in = |kept: usize, chunk: usize| {
        let is_extended = |kept: &Wording, chunk: &Wording| {
            chunk.len() <= MOST_GROWTH * kept.len() && chunk.includes(kept)
        };
        texts[kept] == texts[chunk]
            || (join.pairs(kept, chunk)
                && (wording(kept).includes(wording(chunk))
                    || (prefers_first && is_extended(wording(kept), wording(chunk)))))
    };

    let preferred = join.preferred(texts);
    let mut keepers: Vec<_> = (0..texts.len()).collect();
    let mut by_key = join.postings(&preferred);
    let prefixes = preferred.iter().flat_map(|&chunk| join.prefix(chunk));
    let mut by_prefix = Postings::new(join.key_count(), prefixes);
    let mut tried = Tried::new(texts.len());
    for &chunk in &preferred {
        let larger = join.prefix(chunk).iter().flat_map(|&key| by_key.chunks(key));
        let smaller = join.keys(chunk).flat_map(|&key| by_prefix.chunks(key));
        let found = larger.chain(smaller).find(|&kept| {
            join.may_pair(kept, chunk) && tried.is_new(chunk, kept) && stands_in(kept, chunk)
        });
        if let Some(kept) = found {
            keepers[chunk] = kept;
            continue;
        }
        by_key.add(chunk, join.keys(chunk));
        if prefers_first {
            by_prefix.add(chunk, join.prefix(chunk));
        }
    }
    Ok(keepers)
}
