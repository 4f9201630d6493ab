//! Writes arrays of records as tables, with what all records share stated once.

use ctx_output::json::{Member, Node, Shape, keys, name};
use rustc_hash::{FxHashMap, FxHashSet};

/// About how many bytes' worth of tokens a table's own keys cost.
const OVERHEAD: usize = 36;

/// Writes a minified document with tables wherever they are smaller.
pub fn write(root: &Node<'_>, max_columns: usize) -> String {
    let mut writer = Writer { out: String::with_capacity(root.raw.len()), max_columns };
    writer.value(root);
    writer.out
}

/// The fields of some records.
struct Layout<'a> {
    /// The fields that every record has.
    fields: Vec<(&'a str, Field<'a>)>,
    /// Each record's other members, or nothing if no record has any.
    others: Vec<Vec<&'a Member<'a>>>,
}

enum Field<'a> {
    Constant(&'a Node<'a>),
    Column(Vec<&'a Node<'a>>),
    Nested(Layout<'a>),
}

impl<'a> Layout<'a> {
    /// `None` unless all are objects, no key is doubled and they share a good part of their keys.
    fn of(records: &[&'a Node<'a>]) -> Option<Self> {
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
        // A dot in a column's name would read as a step into an object.
        let is_shared = |at: usize| cells[at].len() == records.len() && !first[at].0.contains('.');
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
        let fields = fields.map(|at| (first[at].0, Field::of(&cells[at]))).collect();
        Some(Self { fields, others })
    }

    fn has_constants(&self) -> bool {
        self.fields.iter().any(|(_, field)| match field {
            Field::Constant(_) => true,
            Field::Column(_) => false,
            Field::Nested(layout) => layout.has_constants(),
        })
    }

    /// The bytes of each record that are constant, and those that are the keys of its columns.
    fn repeated_bytes(&self) -> (usize, usize) {
        self.fields.iter().fold((0, 0), |(constant, keys), (key, field)| match field {
            Field::Constant(node) => (constant + key.len() + node.raw.len() + 2, keys),
            Field::Column(_) => (constant, keys + key.len() + 1),
            Field::Nested(layout) => {
                let inner = layout.repeated_bytes();
                (constant + inner.0, keys + inner.1 + key.len() + 3)
            }
        })
    }

    fn column_names(&self, prefix: &str, names: &mut Vec<String>) {
        for (key, field) in &self.fields {
            match field {
                Field::Constant(_) => {}
                Field::Column(_) => names.push(format!("\"{prefix}{}\"", name(key))),
                Field::Nested(inner) => {
                    inner.column_names(&format!("{prefix}{}.", name(key)), names)
                }
            }
        }
        if !self.others.is_empty() {
            names.push(format!("\"{prefix}{}\"", name(keys::OTHER)));
        }
    }
}

impl<'a> Field<'a> {
    fn of(cells: &[&'a Node<'a>]) -> Self {
        if cells.iter().all(|cell| cell.raw == cells[0].raw) {
            return Self::Constant(cells[0]);
        }
        // A few large objects that recur stay whole, so that later copies can point to the first.
        let recurs = || {
            let distinct: FxHashSet<&str> = cells.iter().map(|cell| cell.raw).collect();
            cells[0].raw.len() > 160 && distinct.len() * 4 <= cells.len() * 3
        };
        let nested = (!cells[0].members().is_empty() && !recurs()).then(|| Layout::of(cells));
        nested.flatten().map_or_else(|| Self::Column(cells.to_vec()), Self::Nested)
    }
}

struct Writer {
    out: String,
    max_columns: usize,
}

impl Writer {
    fn value(&mut self, node: &Node<'_>) {
        match &node.shape {
            Shape::Scalar => self.out.push_str(node.raw),
            Shape::Object(members) => self.enclose("{", "}", |writer| writer.members(members)),
            Shape::Array(items) => {
                if self.table(items).is_none() {
                    self.enclose("[", "]", |writer| {
                        items.iter().for_each(|item| writer.item(item))
                    });
                }
            }
        }
    }

    fn enclose(&mut self, open: &str, close: &str, inside: impl FnOnce(&mut Self)) {
        self.out.push_str(open);
        inside(self);
        self.out.push_str(close);
    }

    fn separate(&mut self) {
        if !self.out.ends_with(['[', '{']) {
            self.out.push(',');
        }
    }

    fn item(&mut self, node: &Node<'_>) {
        self.separate();
        self.value(node);
    }

    fn key(&mut self, key: &str) {
        self.separate();
        self.out.extend([key, ":"]);
    }

    fn members<'a>(&mut self, members: impl IntoIterator<Item = &'a Member<'a>>) {
        for (key, value) in members {
            self.key(key);
            self.value(value);
        }
    }

    fn table<'a>(&mut self, items: &'a [Node<'a>]) -> Option<()> {
        let grouped = items.len() >= 2 && items.iter().all(|item| !item.items().is_empty());
        let records: Vec<&Node<'_>> = match items {
            _ if grouped => items.iter().flat_map(Node::items).collect(),
            [first, _, ..] if !first.members().is_empty() => items.iter().collect(),
            _ => return None,
        };
        let layout = Layout::of(&records)?;
        let mut names = Vec::new();
        layout.column_names("", &mut names);
        let (constant, keys) = layout.repeated_bytes();
        let header = names.iter().map(String::len).sum::<usize>();
        let saved_by_rows = (keys * records.len()).saturating_sub(header + OVERHEAD / 3);
        let as_rows = saved_by_rows > 0 && names.len() <= self.max_columns;
        let saved = constant * (records.len() - 1) + if as_rows { saved_by_rows } else { 0 };
        if saved <= OVERHEAD || (grouped && !as_rows) {
            return None;
        }
        self.out.push('{');
        if layout.has_constants() {
            self.key(keys::COMMON);
            self.constants(&layout);
        }
        if as_rows {
            self.key(keys::COLUMNS);
            self.out.extend(["[", &names.join(","), "]"]);
        }
        self.key(if grouped {
            keys::GROUPS
        } else if as_rows {
            keys::ROWS
        } else {
            keys::ITEMS
        });
        self.out.push('[');
        let mut rows = 0..;
        for item in items {
            self.separate();
            self.out.push_str(if grouped { "\n[" } else { "\n" });
            for row in rows.by_ref().take(if grouped { item.items().len() } else { 1 }) {
                if grouped {
                    self.separate();
                }
                if as_rows {
                    self.enclose("[", "]", |writer| writer.cells(&layout, row));
                } else {
                    self.record(&layout, row);
                }
            }
            self.out.push_str(if grouped { "]" } else { "" });
        }
        self.out.push_str("]}");
        Some(())
    }

    fn constants(&mut self, layout: &Layout<'_>) {
        self.out.push('{');
        for (key, field) in &layout.fields {
            match field {
                Field::Constant(node) => {
                    self.key(key);
                    self.value(node);
                }
                Field::Nested(inner) if inner.has_constants() => {
                    self.key(key);
                    self.constants(inner);
                }
                _ => {}
            }
        }
        self.out.push('}');
    }

    fn cells(&mut self, layout: &Layout<'_>, row: usize) {
        for (_, field) in &layout.fields {
            match field {
                Field::Constant(_) => {}
                Field::Column(cells) => self.item(cells[row]),
                Field::Nested(inner) => self.cells(inner, row),
            }
        }
        if let Some(others) = layout.others.get(row) {
            self.separate();
            self.enclose("{", "}", |writer| writer.members(others.iter().copied()));
        }
    }

    fn record(&mut self, layout: &Layout<'_>, row: usize) {
        self.out.push('{');
        for (key, field) in &layout.fields {
            match field {
                Field::Constant(_) => {}
                Field::Column(cells) => {
                    self.key(key);
                    self.value(cells[row]);
                }
                Field::Nested(inner) => {
                    self.key(key);
                    self.record(inner, row);
                }
            }
        }
        self.members(layout.others.get(row).into_iter().flatten().copied());
        self.out.push('}');
    }
}
