//! JSON values that an earlier result, or this one, already shows.

use std::fmt::Write;
use std::ops::Range;

use ctx_core::{PartId, Splice, Text};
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
    earlier: FxHashMap<&'a str, Shown<'a>>,
}

/// Where a value stands.
struct Shown<'a> {
    result: usize,
    path: Vec<Step<'a>>,
    place: (PartId, Range<usize>),
}

impl<'a> Values<'a> {
    /// Labels the values that repeat within a document, and points to those that came before.
    /// Only the `range` of the part's text is read.
    pub fn splices(
        &mut self,
        id: PartId,
        text: &'a Text,
        range: Range<usize>,
        names: &Names<'_>,
    ) -> Vec<Splice> {
        let json = &text[range];
        if json.contains(keys::LABEL) || json.contains(keys::SAME_AS) {
            return Vec::new();
        }
        let documents = json::documents(json);
        let mut walk = Walk {
            id,
            text,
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
        walk.splices()
    }
}

/// The first copy of a value in this result.
struct First<'a> {
    raw: &'a str,
    span: Range<usize>,
    key: &'a str,
    /// What stands for it, if an earlier result shows it.
    pointer: Option<Splice>,
    copies: Vec<Range<usize>>,
}

struct Walk<'a, 'w> {
    id: PartId,
    text: &'a Text,
    names: &'w Names<'w>,
    earlier: &'w mut FxHashMap<&'a str, Shown<'a>>,
    path: Vec<Step<'a>>,
    index: FxHashMap<&'a str, usize>,
    firsts: Vec<First<'a>>,
}

impl<'a> Walk<'a, '_> {
    fn value(&mut self, step: Step<'a>, node: &Node<'a>) {
        if node.raw.len() < MIN_BYTES {
            return;
        }
        // Equal markers may hide unequal text.
        if self.text.has_marker(node.span_in(self.text)) {
            return self.within(step, |walk| walk.inside(node));
        }
        if let Some(first) = self.index.get(node.raw) {
            return self.firsts[*first].copies.push(node.span_in(self.text));
        }
        self.path.push(step);
        let pointer = self.pointer(node.raw, node.span_in(self.text));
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

    /// A pointer to an earlier result's copy of the value at the current path. If there is none,
    /// this copy is the one to point to from now on.
    fn pointer(&mut self, raw: &'a str, span: Range<usize>) -> Option<Splice> {
        if raw.len() < 2 * MIN_BYTES {
            return None;
        }
        let pointer = self.earlier.get(raw).and_then(|shown| {
            let name = format!("{} in {}", spell(&shown.path), self.names.describe(shown.result)?);
            let pays = name.len() + 2 * LABEL_BYTES < raw.len();
            pays.then(|| Splice::pointer(span.clone(), shown.place.clone(), name))
        });
        let is_near = |step: &Step<'_>| !matches!(step, Step::Index(at) if *at > MAX_INDEX);
        if pointer.is_none() && self.path.iter().all(is_near) {
            let (result, path) = (self.names.current(), self.path.clone());
            self.earlier.insert(raw, Shown { result, path, place: (self.id, span) });
        }
        pointer
    }

    fn splices(self) -> Vec<Splice> {
        let mut splices = Vec::new();
        let mut labels = 0;
        for First { raw, span, key, pointer, copies } in self.firsts {
            let Range { start, end } = span;
            let is_object = raw.starts_with('{') && raw.contains(':');
            let cost = if is_object { LABEL_BYTES } else { 2 * LABEL_BYTES };
            let pays = copies.len() * (raw.len() - LABEL_BYTES) > cost;
            let (mut opening, mut closing) = (String::new(), String::new());
            if pays || (pointer.is_some() && !copies.is_empty()) {
                labels += 1;
                let stem: String = key.chars().filter(char::is_ascii_alphabetic).take(12).collect();
                let same = format!("{{{}:\"{stem}{labels}\"}}", keys::SAME_AS);
                splices.extend(copies.iter().map(|copy| Splice::text(copy.clone(), &*same)));
                opening = format!("{{{}:\"{stem}{labels}\",", keys::LABEL);
                if is_object && pointer.is_none() {
                    splices.push(Splice::text(start..start + 1, opening));
                    continue;
                }
                let _ = write!(opening, "{}:", keys::VALUE);
                closing.push('}');
            }
            if let Some(pointer) = pointer {
                splices.push(pointer);
                opening.push('"');
                closing.insert(0, '"');
            }
            if !opening.is_empty() {
                splices
                    .extend([Splice::text(start..start, opening), Splice::text(end..end, closing)]);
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
