//! Splits JSON into elements and fields, so that what is left of it still parses.

use std::ops::Range;

use ctx_output::json::{Node, Shape, keys, parse};

use super::output::push_pieces;
use super::unit::{Unit, UnitKind};

/// A member is split further only if it is this large and an eighth of the whole.
const SMALLEST_SPLIT: usize = 400;
/// A first member is split from this size on, so that something is left when no whole one fits.
const LARGEST_FIRST: usize = 1200;

/// `None` unless the text is one object or array with something in it.
pub(super) fn split(text: &str) -> Option<Vec<Unit>> {
    let mut splitter = Splitter { text, units: Vec::new(), legend: None };
    splitter.container(&parse(text)?);
    Some(splitter.units).filter(|units| !units.is_empty())
}

struct Splitter<'a> {
    text: &'a str,
    units: Vec<Unit>,
    /// The last unit that later ones may rely on: a table's columns, or a labelled value.
    legend: Option<usize>,
}

impl Splitter<'_> {
    fn range_of(&self, slice: &str) -> Range<usize> {
        let start = slice.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + slice.len()
    }

    fn container(&mut self, node: &Node<'_>) {
        let large = SMALLEST_SPLIT.max(self.text.len() / 8);
        let mut container = self.range_of(node.raw).start + 1;
        let object = if node.members().is_empty() { 0 } else { container };
        let elements = node.items().iter().map(|value| (None, value));
        let fields = node.members().iter().map(|(key, value)| (Some(*key), value));
        for (index, (key, value)) in elements.chain(fields).enumerate() {
            let range = self.range_of(key.unwrap_or(value.raw)).start..self.range_of(value.raw).end;
            let is_header = matches!(key, Some(keys::COLUMNS | keys::COMMON | keys::DEFAULTS));
            let limit = if index == 0 { large.min(LARGEST_FIRST) } else { large };
            if value.raw.len() >= limit && !is_header && self.split_member(value) {
                // A new number keeps a gap from spanning the split member's brackets.
                container = range.end;
                continue;
            }
            let kind = if key.is_some() { UnitKind::Field } else { UnitKind::Element };
            let is_legend = is_header || self.text[range.clone()].contains(keys::LABEL);
            self.units.push(Unit { container, object, ..Unit::new(range, kind, self.legend) });
            if is_legend {
                self.legend = Some(self.units.len() - 1);
            }
        }
    }

    fn split_member(&mut self, value: &Node<'_>) -> bool {
        let (before, range) = (self.units.len(), self.range_of(value.raw));
        match value.shape {
            Shape::Scalar if value.raw.starts_with('"') => {
                let inside = range.start + 1..range.end - 1;
                push_pieces(self.text, inside, range.start + 1, &mut self.units);
            }
            _ => self.container(value),
        }
        self.units.len() > before
    }
}
