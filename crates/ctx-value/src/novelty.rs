//! What each unit would add to those that are taken.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::features::{Feature, FeatureKind, is_vague};
use crate::{Known, Valuation};

/// New words and new facts.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct News {
    pub words: f32,
    pub facts: f32,
}

impl News {
    /// A known word still says a little in a new sentence.
    const TOLD: Self = Self { words: 0.02, facts: 0.0 };
    const VAGUE: Self = Self { words: 0.4, facts: 0.0 };

    fn of(kind: FeatureKind) -> Self {
        // A table, since the kind of the next feature cannot be predicted.
        const WORDS: [f32; 6] = {
            let mut words = [1.0; _];
            words[FeatureKind::Character as usize] = 0.7;
            words[FeatureKind::Pair as usize] = 0.1;
            words[FeatureKind::Count as usize] = 3.0;
            words[FeatureKind::Fact as usize] = 0.0;
            words
        };
        Self { words: WORDS[kind as usize], facts: f32::from(kind == FeatureKind::Fact) }
    }

    /// With more than a feature of this kind can add, whether it is new or told.
    #[inline]
    pub fn with_room_for(self, kind: FeatureKind) -> Self {
        let Self { words, facts } = Self::of(kind);
        Self { words: self.words + (words + Self::TOLD.words), facts: self.facts + facts }
    }
}

impl std::iter::Sum for News {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            words: a.words + b.words,
            facts: a.facts + b.facts,
        })
    }
}

/// Reads an item's features when it is first asked about. With a high bar, most never are.
pub(crate) struct Novelty<'r, 'a> {
    valuation: &'r Valuation<'a>,
    known: Option<&'r Known>,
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
    pub fn new(valuation: &'r Valuation<'a>, known: Option<&'r Known>) -> Self {
        let count = valuation.items.len();
        let size: usize = valuation.parts.iter().map(|part| part.features.all().len()).sum();
        let slots = FxHashMap::with_capacity_and_hasher(count + size / 3, FxBuildHasher);
        let (untold, features) =
            (Vec::with_capacity(slots.capacity()), Vec::with_capacity(count + size));
        Self { valuation, known, slots, untold, features, spans: vec![0..0; count] }
    }

    #[inline]
    fn span(&mut self, item: usize) -> Range<usize> {
        if self.spans[item].is_empty() {
            self.read(item);
        }
        self.spans[item].start as usize..self.spans[item].end as usize
    }

    fn read(&mut self, item: usize) {
        let Self { valuation, known, slots, untold, features, .. } = self;
        let text = valuation.parts[valuation.items[item].part].text;
        let key = FxBuildHasher.hash_one(&text[valuation.unit(item).range.clone()]) as u32;
        let (whole, start) = (Feature { key, term: 0, kind: FeatureKind::Fact }, features.len());
        for feature in std::iter::once(&whole).chain(valuation.features(item)) {
            let (slot, last) = slots.entry(feature.key).or_insert_with(|| {
                untold.push(match feature.kind {
                    _ if known.is_some_and(|known| known.has(feature.key)) => News::TOLD,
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
