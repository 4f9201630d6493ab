//! What some records share, and the columns in which they differ.

use ctx_output::json::{Member, Node, keys, name};
use rustc_hash::{FxHashMap, FxHashSet};

/// A larger object that recurs stays whole, so that later copies can point to the first.
const LARGE_OBJECT: usize = 160;
/// A column that equals another is stated once if that saves this many bytes.
const MIN_TWIN_BYTES: usize = 48;

/// The fields of some records.
pub struct Layout<'a> {
    /// The fields that every record has.
    pub fields: Vec<(String, Field<'a>)>,
    /// Each record's other members, or nothing if no record has any.
    pub others: Vec<Vec<&'a Member<'a>>>,
}

pub enum Field<'a> {
    Constant(&'a Node<'a>),
    Column(Vec<&'a Node<'a>>),
    Nested(Layout<'a>),
}

impl<'a> Layout<'a> {
    /// `None` unless all are objects, no key is doubled and they share a good part of their keys.
    pub fn of(records: &[&'a Node<'a>]) -> Option<Self> {
        let first = records.first()?.members();
        let index: FxHashMap<&str, usize> =
            first.iter().enumerate().map(|(at, (key, _))| (*key, at)).collect();
        let mut cells = vec![Vec::new(); first.len()];
        let mut last_row = vec![None; first.len()];
        let mut members = 0;
        for (row, record) in records.iter().enumerate() {
            members += Some(record.members().len()).filter(|count| *count > 0)?;
            for (key, value) in record.members() {
                let Some(&at) = index.get(key) else { continue };
                if last_row[at].replace(row) == Some(row) {
                    return None;
                }
                cells[at].push(value);
            }
        }
        // In a column's name, these signs would read as a step into a value or as another name.
        let is_shared =
            |at: usize| cells[at].len() == records.len() && !first[at].0.contains(['.', '[', '=']);
        let shared = (0..first.len()).filter(|at| is_shared(*at)).count() * records.len();
        if shared * 3 < members {
            return None;
        }
        let others_of = |record: &&'a Node<'a>| {
            let is_other =
                |member: &&Member<'_>| !index.get(member.0).is_some_and(|at| is_shared(*at));
            record.members().iter().filter(is_other).collect()
        };
        let others =
            if shared < members { records.iter().map(others_of).collect() } else { vec![] };
        let fields = (0..first.len()).filter(|at| is_shared(*at));
        let fields = fields.map(|at| Field::named(first[at].0, &cells[at])).collect();
        Some(Self { fields, others })
    }

    pub fn has_constants(&self) -> bool {
        self.fields.iter().any(|(_, field)| match field {
            Field::Constant(_) => true,
            Field::Column(_) => false,
            Field::Nested(layout) => layout.has_constants(),
        })
    }

    /// The bytes of each record that are constant, and those that are the keys of its columns.
    pub fn repeated_bytes(&self) -> (usize, usize) {
        self.fields.iter().fold((0, 0), |(constant, keys), (key, field)| match field {
            Field::Constant(node) => (constant + key.len() + node.raw.len() + 2, keys),
            Field::Column(_) => (constant, keys + key.len() + 1),
            Field::Nested(layout) => {
                let inner = layout.repeated_bytes();
                (constant + inner.0, keys + inner.1 + key.len() + 3)
            }
        })
    }

    /// Its columns. One that equals an earlier one joins it, as in `created=updated`.
    pub fn columns(&self) -> Vec<Column<'_, 'a>> {
        let mut all = Vec::new();
        self.each_column("", &mut all);
        let mut columns: Vec<Column<'_, 'a>> = Vec::with_capacity(all.len());
        for column in all {
            let is_long = || column.cells.iter().map(Cell::len).sum::<usize>() >= MIN_TWIN_BYTES;
            let is_own = matches!(column.cells[0], Cell::Value(_));
            match columns
                .iter_mut()
                .rev()
                .take(32)
                .find(|twin| is_own && twin.cells == column.cells && is_long())
            {
                Some(twin) => twin.name.extend(["=", &column.name]),
                None => columns.push(column),
            }
        }
        columns
    }

    fn each_column<'l>(&'l self, prefix: &str, all: &mut Vec<Column<'l, 'a>>) {
        for (key, field) in &self.fields {
            let name = format!("{prefix}{}", name(key));
            match field {
                Field::Constant(_) => {}
                Field::Column(cells) => all.push(Column {
                    name,
                    cells: cells.iter().map(|cell| Cell::Value(cell)).collect(),
                }),
                Field::Nested(inner) => inner.each_column(&(name + "."), all),
            }
        }
        if !self.others.is_empty() {
            let cells = self.others.iter().map(|members| Cell::Others(members)).collect();
            all.push(Column { name: format!("{prefix}{}", name(keys::OTHER)), cells });
        }
    }
}

pub struct Column<'l, 'a> {
    pub name: String,
    pub cells: Vec<Cell<'l, 'a>>,
}

#[derive(Clone, Copy)]
pub enum Cell<'l, 'a> {
    Value(&'a Node<'a>),
    Others(&'l [&'a Member<'a>]),
}

impl Cell<'_, '_> {
    pub fn len(&self) -> usize {
        if let Self::Value(node) = self { node.raw.len() } else { 2 }
    }
}

impl PartialEq for Cell<'_, '_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Value(a), Self::Value(b)) => a.raw == b.raw,
            (Self::Others(a), Self::Others(b)) => a.is_empty() && b.is_empty(),
            _ => false,
        }
    }
}

impl<'a> Field<'a> {
    /// A field and its key. Lists that all hold one object are that object, under `key[0]`.
    fn named(key: &str, cells: &[&'a Node<'a>]) -> (String, Self) {
        let only = |cell: &&'a Node<'a>| if let [only] = cell.items() { Some(only) } else { None };
        let items: Option<Vec<_>> = cells.iter().map(only).collect();
        match items.map(|items| Self::of(&items)) {
            Some(field @ Self::Nested(_)) => (format!("\"{}[0]\"", name(key)), field),
            _ => (key.to_owned(), Self::of(cells)),
        }
    }

    fn of(cells: &[&'a Node<'a>]) -> Self {
        if cells.iter().all(|cell| cell.raw == cells[0].raw) {
            return Self::Constant(cells[0]);
        }
        let recurs = || {
            let distinct: FxHashSet<&str> = cells.iter().map(|cell| cell.raw).collect();
            cells[0].raw.len() > LARGE_OBJECT && distinct.len() * 4 <= cells.len() * 3
        };
        let nested = (!cells[0].members().is_empty() && !recurs()).then(|| Layout::of(cells));
        nested.flatten().map_or_else(|| Self::Column(cells.to_vec()), Self::Nested)
    }
}
