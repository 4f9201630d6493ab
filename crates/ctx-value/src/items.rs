//! The units of a conversation, in one list.

use std::ops::Range;

use ctx_core::{PartId, Splice, Text};

use crate::cut::cut;
use crate::features::{Feature, Features, News};
use crate::policy::Priority;
use crate::units::{Form, Unit, UnitKind};

/// An editable part and its units.
pub struct ValuedPart<'a> {
    /// Where it is.
    pub id: PartId,
    /// Its text.
    pub text: &'a Text,
    /// How it was split.
    pub form: Form,
    /// Its units.
    pub units: &'a [Unit],
    /// Their positions in [`Valuation::items`].
    pub items: Range<usize>,
    pub(crate) features: &'a Features,
    pub(crate) is_request: bool,
}

impl ValuedPart<'_> {
    /// The splices that leave only the items that `keep` marks.
    pub fn cut(&self, keep: &[bool]) -> Vec<Splice> {
        cut(self.text, self.units, |unit| keep[self.items.start + unit])
    }

    /// Its items up to the first that says something. A turn without them would open with a marker,
    /// which a model may imitate.
    pub fn opening(&self) -> Range<usize> {
        let frames = self.units.iter().take_while(|unit| unit.kind.is_frame()).count();
        self.items.start..self.items.end.min(self.items.start + frames + 1)
    }

    pub(crate) fn unit_text(&self, unit: usize) -> &str {
        &self.text[self.units[unit].range.clone()]
    }
}

/// A unit's place in the valuation.
#[derive(Clone, Debug)]
pub struct Item {
    /// Its part's position in [`Valuation::parts`].
    pub part: usize,
    /// The item that must stay if this one does.
    pub parent: Option<usize>,
    /// An estimate: its share of its part's tokens.
    pub tokens: f32,
    /// Why it might be needed.
    pub priority: Priority,
    /// Its unit's kind.
    pub kind: UnitKind,
    /// How much its words count, by who said them and when.
    pub(crate) weight: f32,
    /// Whether it warns or sets a condition, which matters even when its words are not new.
    pub(crate) warns: bool,
}

/// The units of a conversation, ranked.
pub struct Valuation<'a> {
    /// The parts that were valued, in order.
    pub parts: Vec<ValuedPart<'a>>,
    /// Their units, in order.
    pub items: Vec<Item>,
    /// The items that are held or reach the threshold, the most needed first and each after its parent.
    pub ranking: Vec<usize>,
}

impl<'a> Valuation<'a> {
    /// An item and those that it would be misread without, the nearest first.
    pub fn lineage(&self, item: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(item), |&item| self.items[item].parent)
    }

    /// Marks an item as kept, with its [lineage](Self::lineage).
    pub fn keep(&self, item: usize, keep: &mut [bool]) {
        for item in self.lineage(item) {
            if std::mem::replace(&mut keep[item], true) {
                break;
            }
        }
    }

    fn place(&self, item: usize) -> (&ValuedPart<'a>, usize) {
        let part = &self.parts[self.items[item].part];
        (part, item - part.items.start)
    }

    pub(crate) fn text(&self, item: usize) -> &str {
        let (part, unit) = self.place(item);
        part.unit_text(unit)
    }

    pub(crate) fn features(&self, item: usize) -> &'a [Feature] {
        let (part, unit) = self.place(item);
        part.features.of_unit(unit)
    }

    pub(crate) fn most_news(&self, item: usize) -> News {
        let (part, unit) = self.place(item);
        part.features.most_news(unit)
    }
}
