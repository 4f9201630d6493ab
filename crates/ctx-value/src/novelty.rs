//! What each unit would add to those that are taken.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::features::{Feature, FeatureKind, News, is_vague};
use crate::items::Valuation;
use crate::said::Said;

/// Reads an item's features when it is first asked about. With a high threshold, most never are.
pub(crate) struct Novelty<'r, 'a> {
    valuation: &'r Valuation<'a>,
    earlier: Option<&'r Said>,
    /// For each key: its position in `untold`, and the last item that had it.
    slots: FxHashMap<u32, (u32, u32)>,
    /// For each distinct feature, what it would still add.
    untold: Vec<News>,
    /// Each item's distinct features, as positions in `untold`. The first is its whole text.
    features: Vec<u32>,
    /// Where each item's are in `features`. Empty until it has been read.
    spans: Vec<Range<u32>>,
}

impl<'r, 'a> Novelty<'r, 'a> {
    pub fn new(valuation: &'r Valuation<'a>, earlier: Option<&'r Said>) -> Self {
        let count = valuation.items.len();
        let size: usize = valuation.parts.iter().map(|part| part.features.all().len()).sum();
        let slots = FxHashMap::with_capacity_and_hasher(count + size / 3, FxBuildHasher);
        let (untold, features) =
            (Vec::with_capacity(slots.capacity()), Vec::with_capacity(count + size));
        Self { valuation, earlier, slots, untold, features, spans: vec![0..0; count] }
    }

    #[inline]
    fn span(&mut self, item: usize) -> Range<usize> {
        if self.spans[item].is_empty() {
            self.read(item);
        }
        self.spans[item].start as usize..self.spans[item].end as usize
    }

    fn read(&mut self, item: usize) {
        let Self { valuation, earlier, slots, untold, features, .. } = self;
        let key = FxBuildHasher.hash_one(valuation.text(item)) as u32;
        let (whole, start) = (Feature { key, term: 0, kind: FeatureKind::Fact }, features.len());
        for feature in std::iter::once(&whole).chain(valuation.features(item)) {
            let (slot, last) = slots.entry(feature.key).or_insert_with(|| {
                untold.push(match feature.kind {
                    _ if earlier.is_some_and(|earlier| earlier.has(feature.key)) => News::TOLD,
                    FeatureKind::Word if is_vague(feature.key) => News::VAGUE,
                    kind => News::of(kind),
                });
                (untold.len() as u32 - 1, u32::MAX)
            });
            if std::mem::replace(last, item as u32) != item as u32 {
                features.push(*slot);
            }
        }
        self.spans[item] = start as u32..self.features.len() as u32;
    }

    /// Notes that an item is taken.
    pub fn tell(&mut self, item: usize) {
        let span = self.span(item);
        self.features[span].iter().for_each(|&slot| self.untold[slot as usize] = News::TOLD);
    }

    /// Whether an item with the very same text is taken.
    pub fn is_repeat(&mut self, item: usize) -> bool {
        let whole = self.span(item).start;
        self.untold[self.features[whole] as usize].facts == 0.0
    }

    /// The words and the facts of an item that nothing taken has.
    pub fn news(&mut self, item: usize) -> News {
        let span = self.span(item);
        self.features[span][1..].iter().map(|&slot| self.untold[slot as usize]).sum()
    }
}
