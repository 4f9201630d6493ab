//! Cuts a JSON result so that it stays JSON: first its boilerplate, then items and long strings.

use std::ops::Range;

use ctx_core::marker::Noun;
use ctx_core::{Amount, Splice, Text};

use super::{MARKER_BYTES, MIN_GAIN};
use crate::json::{self, Node, Shape, keys};
use crate::outline::{Outline, items};
use crate::{Known, classify};

/// A longer string is a document, and is cut by its lines.
const LONG_STRING: usize = 500;
/// A shorter list is part of its record.
const MIN_ITEMS: usize = 4;
const MIN_LIST_BYTES: usize = 400;

pub(super) fn abridge(
    text: &Text,
    root: &Node<'_>,
    allowance: usize,
    known: &mut Known,
) -> Vec<Splice> {
    let mut spare = json::spare_fields(text, root, json::is_boilerplate);
    let spare_bytes: usize = spare.iter().map(|(range, _)| range.len()).sum();
    if spare_bytes <= 2 * MIN_GAIN * MARKER_BYTES
        || text.gaps().any(|gap| gap.1.noun == Noun::Field)
    {
        spare.clear();
    }
    let mut cutter = Cutter { text, spare: &spare, known, cuts: Vec::new() };
    cutter.value(root, allowance as f32 / cutter.size(root) as f32);
    let mut splices = cutter.cuts;
    splices.sort_by_key(|splice| splice.range.start);
    let is_cut = |range: &Range<usize>| {
        let next = splices.get(splices.partition_point(|cut| cut.range.end <= range.start));
        next.is_some_and(|cut| cut.range.start < range.end)
    };
    spare.retain(|(range, _)| !is_cut(range));
    let fields = spare.iter().map(|(_, fields)| fields).sum();
    if fields > 0 {
        splices.extend(json::announce_spare(root.span_in(text), root.raw, fields));
        splices.extend(spare.into_iter().map(|(range, _)| Splice::text(range, "")));
    }
    splices
}

struct Cutter<'a> {
    text: &'a Text,
    /// The boilerplate that goes, in order.
    spare: &'a [(Range<usize>, usize)],
    known: &'a mut Known,
    cuts: Vec<Splice>,
}

impl Cutter<'_> {
    fn spare_in(&self, span: &Range<usize>) -> &[(Range<usize>, usize)] {
        let from = self.spare.partition_point(|(range, _)| range.end <= span.start);
        &self.spare[from..self.spare.partition_point(|(range, _)| range.start < span.end)]
    }

    /// A value's bytes without its boilerplate.
    fn size(&self, node: &Node<'_>) -> usize {
        let spare = self.spare_in(&node.span_in(self.text)).iter().map(|(range, _)| range.len());
        node.raw.len().saturating_sub(spare.sum())
    }

    /// Cuts a value to this share of its size.
    fn value(&mut self, node: &Node<'_>, share: f32) {
        match &node.shape {
            _ if self.size(node) == 0 => {}
            Shape::Scalar if node.raw.len() >= LONG_STRING && share < 1.0 => {
                self.string(node, share)
            }
            Shape::Scalar => self.known.learn(node.raw, false),
            Shape::Array(items) => self.list(node, items, share),
            Shape::Object(members) => {
                for (key, value) in members {
                    let is_legend = matches!(*key, keys::COLUMNS | keys::DEFAULTS);
                    let stays = is_legend || items::holds_error(key, value);
                    let is_short = value.raw.len() < 4 * LONG_STRING || is_legend;
                    match *key {
                        keys::ROWS => self.rows(value, share),
                        _ => self.value(value, if stays && is_short { 1.0 } else { share }),
                    }
                }
            }
        }
    }

    fn string(&mut self, node: &Node<'_>, share: f32) {
        let span = node.span_in(self.text);
        // Counts of characters cannot be added to those of an earlier cut.
        let Some(inner) = node.string().filter(|_| !self.text.has_marker(span.clone())) else {
            return;
        };
        let outline = Outline::new(&inner, classify(&inner), false, &[]);
        let allowance = (inner.len() as f32 * share) as usize;
        let cuts = super::lines(&inner, &outline, allowance, self.known);
        self.cuts
            .extend(json::within_string(node.raw, &inner, cuts).map(|cut| cut.shifted(span.start)));
    }

    fn list(&mut self, node: &Node<'_>, items: &[Node<'_>], share: f32) {
        let (kept, share) = self.choose(node, items, share);
        kept.into_iter().for_each(|item| self.value(item, share));
    }

    /// A table's row is no list: each of its cells stays in its column.
    fn rows(&mut self, node: &Node<'_>, share: f32) {
        let (kept, share) = self.choose(node, node.items(), share);
        kept.into_iter().flat_map(Node::items).for_each(|cell| self.value(cell, share));
    }

    /// Cuts a list to its essential items, those that name something from the task, and its first.
    /// Returns them, and the share of each that may stay.
    fn choose<'t, 'a>(
        &mut self,
        node: &Node<'_>,
        items: &'t [Node<'a>],
        share: f32,
    ) -> (Vec<&'t Node<'a>>, f32) {
        if share >= 1.0 || items.len() < MIN_ITEMS || self.size(node) < MIN_LIST_BYTES {
            return (items.iter().collect(), share);
        }
        // Documents inside the items give way before whole items do.
        let cost = |item: &Node<'_>| {
            let documents = long_strings(item) as f32;
            (self.size(item) as f32 - documents).max(0.0) + documents * share
        };
        let mut keep = items::essential(items.iter());
        keep[0] = true;
        let kept = items.iter().zip(&keep).filter(|(_, kept)| **kept);
        let mut left =
            self.size(node) as f32 * share - kept.map(|(item, _)| cost(item)).sum::<f32>();
        let named = (0..items.len()).filter(|at| self.known.mentions_task(items[*at].raw));
        for at in named.chain(0..items.len()) {
            if left <= 0.0 {
                break;
            }
            left -= if std::mem::replace(&mut keep[at], true) { 0.0 } else { cost(&items[at]) };
        }
        let (mut at, mut kept) = (0, Vec::new());
        for run in keep.chunk_by(|a, b| a == b) {
            let run_items = &items[at..at + run.len()];
            at += run.len();
            let range = run_items[0].span_in(self.text).start..items[at - 1].span_in(self.text).end;
            if run[0] || range.len() <= MIN_GAIN * MARKER_BYTES {
                kept.extend(run_items);
            } else {
                let count = run.len() + self.behind_markers(run_items);
                self.cuts.push(Splice::gap(range, Amount::Items(count)));
            }
        }
        (kept, share)
    }

    /// How many more items the markers among these stand for.
    fn behind_markers(&self, items: &[Node<'_>]) -> usize {
        let markers = items.iter().filter(|item| item.raw.starts_with("\"["));
        let gaps = markers
            .filter_map(|item| self.text.gaps().find(|gap| gap.0 == item.span_in(self.text)));
        gaps.map(|(_, omitted)| omitted.count.saturating_sub(1)).sum()
    }
}

fn long_strings(node: &Node<'_>) -> usize {
    match &node.shape {
        _ if node.raw.len() < LONG_STRING => 0,
        Shape::Scalar => node.raw.len(),
        Shape::Array(items) => items.iter().map(long_strings).sum(),
        Shape::Object(members) => members.iter().map(|(_, value)| long_strings(value)).sum(),
    }
}
