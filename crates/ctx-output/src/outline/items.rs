//! The items of a JSON list that a reader cannot do without: its failures and its odd ones.

use std::collections::BTreeMap;
use std::ops::Range;

use super::odd::{NO_CELL, Oddities, stem};
use crate::is_error_line;
use crate::json::{Node, Shape, keys, name};

/// A longer string is a document, in which an error's name is no failure.
const LONGEST_MESSAGE: usize = 300;
/// How deep in an item its cells are compared, and how many of them.
const DEPTH: usize = 3;
const MOST_COLUMNS: usize = 96;
const FEWEST_NAMED_ITEMS: usize = 16;

/// For each item of a list, whether it is essential.
pub(crate) fn essential<'t, 'a: 't>(
    items: impl ExactSizeIterator<Item = &'t Node<'a>> + Clone,
) -> Vec<bool> {
    let mut columns: BTreeMap<[&str; DEPTH], Vec<&str>> = BTreeMap::new();
    let mut cells_by_place: Vec<Vec<&str>> = Vec::new();
    for (row, item) in items.clone().enumerate() {
        for (place, cell) in item.items().iter().enumerate().take(MOST_COLUMNS) {
            if place == cells_by_place.len() {
                cells_by_place.push(vec![NO_CELL; items.len()]);
            }
            cells_by_place[place][row] = state(cell);
        }
        each_field(item, [NO_CELL; DEPTH], 0, &mut |path, cell| {
            if columns.len() < MOST_COLUMNS || columns.contains_key(&path) {
                columns.entry(path).or_insert_with(|| vec![NO_CELL; items.len()])[row] =
                    state(cell);
            }
        });
    }
    let mut odd = Oddities::default();
    columns.values().chain(&cells_by_place).for_each(|column| odd.add(column, |row| row));
    let mut essential: Vec<bool> = items.clone().map(fails).collect();
    odd.rarest(items.len()).into_iter().for_each(|row| essential[row] = true);
    essential
}

fn each_field<'t, 'a>(
    node: &'t Node<'a>,
    mut path: [&'a str; DEPTH],
    depth: usize,
    visit: &mut impl FnMut([&'a str; DEPTH], &'t Node<'a>),
) {
    if node.members().is_empty() || depth == DEPTH {
        return visit(path, node);
    }
    for (key, value) in node.members() {
        path[depth] = key;
        each_field(value, path, depth + 1, visit);
    }
}

/// What is compared of a cell: a short value, or only the sort of a long one.
fn state<'a>(cell: &Node<'a>) -> &'a str {
    match cell.shape {
        Shape::Scalar if cell.raw.len() <= LONGEST_MESSAGE => stem(cell.raw),
        _ if cell.raw.len() <= 2 => cell.raw,
        _ => &cell.raw[..1],
    }
}

/// Whether a value reports a failure. The key of an `"error":null` does not.
pub(crate) fn fails(node: &Node<'_>) -> bool {
    match &node.shape {
        Shape::Scalar => node.raw.len() <= LONGEST_MESSAGE && is_error_line(node.raw),
        Shape::Array(items) => items.iter().any(fails),
        Shape::Object(members) => members.iter().any(|(key, v)| holds_error(key, v) || fails(v)),
    }
}

pub(crate) fn holds_error(key: &str, value: &Node<'_>) -> bool {
    matches!(name(key), "error" | "errors" | "isError" | "stderr")
        && !matches!(value.raw, "null" | "false" | "0" | "[]" | "{}" | "\"\"")
}

/// Where a document's essential items and failures are, in order.
pub(super) fn essential_spans(text: &str, node: &Node<'_>) -> Vec<Range<usize>> {
    let items = node.items().iter().zip(essential(node.items().iter()));
    let items = items.filter(|(_, stays)| *stays).map(|(item, _)| item.span_in(text));
    // An object with many members is mostly a list whose items have names.
    let values = node.members().iter().map(|(_, value)| value);
    let is_list = values.len() >= FEWEST_NAMED_ITEMS;
    let is_odd = if is_list { essential(values) } else { vec![false; values.len()] };
    let members =
        node.members().iter().zip(is_odd).flat_map(|((key, value), is_odd)| match value.shape {
            _ if *key == keys::COLUMNS => Vec::new(),
            _ if (is_odd && value.raw.len() <= LONGEST_MESSAGE) || holds_error(key, value) => {
                vec![value.span_in(text)]
            }
            Shape::Scalar => Vec::from_iter(fails(value).then(|| value.span_in(text))),
            _ => essential_spans(text, value),
        });
    items.chain(members).collect()
}
