//! JSON values that an earlier result, or this one, already shows.

use std::fmt::Write;
use std::ops::Range;

use ctx_core::Splice;
use ctx_output::json::{self, Node, Shape, keys, name};
use rustc_hash::FxHashMap;

use crate::names::Names;

/// Shorter values stay. Ids and hashes are among them, and the model copies those.
const MIN_BYTES: usize = 48;

/// About how many bytes' worth of tokens a label costs, or a pointer to one.
const LABEL_BYTES: usize = 26;

/// A model cannot be trusted to count further into an array than this.
const MAX_INDEX: usize = 9;

/// One step of a path into a result.
#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// The values that earlier results show.
#[derive(Default)]
pub struct Values<'a> {
    /// Each value's result, and its path there.
    earlier: FxHashMap<&'a str, (usize, Vec<Step<'a>>)>,
}

impl<'a> Values<'a> {
    /// Labels the values that repeat within a document, and points to those that came before.
    /// Values in which `has_marker` finds one are left alone: equal markers may hide unequal text.
    pub fn splices(
        &mut self,
        text: &'a str,
        has_marker: &dyn Fn(Range<usize>) -> bool,
        names: &Names<'_>,
    ) -> Vec<Splice> {
        if text.contains(keys::LABEL) || text.contains(keys::SAME_AS) {
            return Vec::new();
        }
        let documents = json::documents(text);
        let mut walk = Walk {
            text,
            has_marker,
            names,
            earlier: &mut self.earlier,
            path: Vec::new(),
            index: FxHashMap::default(),
            firsts: Vec::new(),
        };
        // A path would not say which of several documents it is in.
        if let [(_, root)] = documents.as_slice() {
            walk.inside(root);
        }
        walk.splices().into_iter().map(|(range, new)| Splice::text(range, new)).collect()
    }
}

/// The first copy of a value in this result.
struct First<'a> {
    raw: &'a str,
    span: Range<usize>,
    key: &'a str,
    /// What stands for it, if an earlier result shows it.
    pointer: Option<String>,
    copies: Vec<Range<usize>>,
}

struct Walk<'a, 'w> {
    text: &'a str,
    has_marker: &'w dyn Fn(Range<usize>) -> bool,
    names: &'w Names<'w>,
    earlier: &'w mut FxHashMap<&'a str, (usize, Vec<Step<'a>>)>,
    path: Vec<Step<'a>>,
    index: FxHashMap<&'a str, usize>,
    firsts: Vec<First<'a>>,
}

impl<'a> Walk<'a, '_> {
    fn value(&mut self, step: Step<'a>, node: &Node<'a>) {
        if node.raw.len() < MIN_BYTES {
            return;
        }
        if (self.has_marker)(node.span_in(self.text)) {
            return self.within(step, |walk| walk.inside(node));
        }
        if let Some(first) = self.index.get(node.raw) {
            return self.firsts[*first].copies.push(node.span_in(self.text));
        }
        self.path.push(step);
        let pointer = self.pointer(node.raw);
        let descends = pointer.is_none();
        let key = self.path.iter().rev().find_map(|step| match step {
            Step::Key(key) => key.rsplit('.').next(),
            Step::Index(_) => None,
        });
        self.index.insert(node.raw, self.firsts.len());
        self.firsts.push(First {
            raw: node.raw,
            span: node.span_in(self.text),
            key: key.unwrap_or(""),
            pointer,
            copies: vec![],
        });
        if descends {
            self.inside(node);
        }
        self.path.pop();
    }

    /// Visits a node's values. The parts of a table are not values, and stay where they are.
    fn inside(&mut self, node: &Node<'a>) {
        let members = match &node.shape {
            Shape::Scalar => return,
            Shape::Array(items) => {
                return items.iter().enumerate().for_each(|(at, v)| self.value(Step::Index(at), v));
            }
            Shape::Object(members) => members,
        };
        let columns = members.iter().find(|(key, _)| *key == keys::COLUMNS);
        let columns = columns.map_or(&[][..], |(_, columns)| columns.items());
        for (key, value) in members {
            match *key {
                keys::COLUMNS | keys::DEFAULTS | keys::OMITTED => {}
                keys::NESTED | keys::LINES | keys::REST => self.inside(value),
                keys::COMMON => self.within(Step::Key(name(key)), |walk| walk.inside(value)),
                keys::ITEMS => self.each(value, Self::inside),
                keys::ROWS => self.each(value, |walk, row| walk.cells(columns, row)),
                keys::GROUPS => self.each(value, |walk, group| {
                    walk.each(group, |walk, row| walk.cells(columns, row));
                }),
                _ => self.value(Step::Key(name(key)), value),
            }
        }
    }

    fn within(&mut self, step: Step<'a>, visit: impl FnOnce(&mut Self)) {
        self.path.push(step);
        visit(self);
        self.path.pop();
    }

    fn each(&mut self, array: &Node<'a>, visit: impl Fn(&mut Self, &Node<'a>)) {
        for (at, item) in array.items().iter().enumerate() {
            self.within(Step::Index(at), |walk| visit(walk, item));
        }
    }

    fn cells(&mut self, columns: &[Node<'a>], row: &Node<'a>) {
        for (column, cell) in columns.iter().zip(row.items()) {
            let column = column.raw.trim_matches('"');
            if column.ends_with(name(keys::OTHER)) {
                self.within(Step::Key(column), |walk| walk.inside(cell));
            } else {
                self.value(Step::Key(column), cell);
            }
        }
    }

    /// Words for an earlier result's copy of the value at the current path. If there are none, this
    /// copy is the one to point to from now on.
    fn pointer(&mut self, raw: &'a str) -> Option<String> {
        if raw.len() < 2 * MIN_BYTES {
            return None;
        }
        let found = self.earlier.get(raw).and_then(|(result, path)| {
            Some(format!("{} in {}", spell(path), self.names.describe(*result)?))
        });
        let pointer = found.filter(|pointer| pointer.len() + 2 * LABEL_BYTES < raw.len());
        let is_near = |step: &Step<'_>| !matches!(step, Step::Index(at) if *at > MAX_INDEX);
        if pointer.is_none() && self.path.iter().all(is_near) {
            self.earlier.insert(raw, (self.names.current(), self.path.clone()));
        }
        pointer
    }

    fn splices(self) -> Vec<(Range<usize>, String)> {
        let mut splices = Vec::new();
        let mut labels = 0;
        for First { raw, span, key, pointer, copies } in self.firsts {
            let Range { start, end } = span;
            let is_object = raw.starts_with('{') && raw.contains(':');
            let cost = if is_object { LABEL_BYTES } else { 2 * LABEL_BYTES };
            let pays = copies.len() * (raw.len() - LABEL_BYTES) > cost;
            let mut opening = String::from("{");
            if pays || (pointer.is_some() && !copies.is_empty()) {
                labels += 1;
                let stem: String = key.chars().filter(char::is_ascii_alphabetic).take(12).collect();
                let _ = write!(opening, "{}:\"{stem}{labels}\",", keys::LABEL);
                let same = format!("{{{}:\"{stem}{labels}\"}}", keys::SAME_AS);
                splices.extend(copies.iter().map(|copy| (copy.clone(), same.clone())));
            }
            match pointer {
                Some(to) => {
                    splices.push((start..end, format!("{opening}{}:\"{to}\"}}", keys::SAME_AS)))
                }
                None if !pays => {}
                None if is_object => splices.push((start..start + 1, opening)),
                None => {
                    splices.push((start..start, format!("{opening}{}:", keys::VALUE)));
                    splices.push((end..end, "}".to_owned()));
                }
            }
        }
        splices
    }
}

fn spell(path: &[Step<'_>]) -> String {
    let mut spelled = String::new();
    for step in path {
        let _ = match step {
            Step::Key(key) if spelled.is_empty() => write!(spelled, "{key}"),
            Step::Key(key) => write!(spelled, ".{key}"),
            Step::Index(at) => write!(spelled, "[{at}]"),
        };
    }
    spelled
}
