//! Writes arrays of records as tables, with what all records share stated once.

use std::cmp::Reverse;

use ctx_output::json::{Member, Node, Shape, keys};

use crate::layout::{Cell, Column, Field, Layout};

/// About how many bytes' worth of tokens a table's own keys cost.
const OVERHEAD: usize = 36;

/// A column has a default if at most one row in this many has another value.
const ROWS_PER_EXCEPTION: usize = 3;

/// Writes a minified document with tables wherever they are smaller.
pub fn write(root: &Node<'_>, max_columns: usize) -> String {
    let mut writer = Writer { out: String::with_capacity(root.raw.len()), max_columns };
    writer.value(root);
    writer.out
}

/// The value that most of a column has, if stating it once pays, and how many rows have another.
fn default<'l, 'a>(column: &Column<'l, 'a>) -> Option<(Cell<'l, 'a>, usize)> {
    // Whatever makes up more than half survives this vote.
    let vote = |(leader, lead): (Cell<'l, 'a>, usize), cell: &Cell<'l, 'a>| match lead {
        0 => (*cell, 1),
        _ if *cell == leader => (leader, lead + 1),
        _ => (leader, lead - 1),
    };
    let usual = column.cells.iter().fold((column.cells[0], 0), vote).0;
    let (rows, others) =
        (column.cells.len(), column.cells.iter().filter(|cell| **cell != usual).count());
    let pays = (rows - others).saturating_sub(1) * (usual.len() + 1) > column.name.len() + OVERHEAD;
    (others * ROWS_PER_EXCEPTION <= rows && pays).then_some((usual, others))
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
        let mut columns = layout.columns();
        let (constant, keys) = layout.repeated_bytes();
        let header = columns.iter().map(|column| column.name.len() + 2).sum::<usize>();
        let saved_by_rows = (keys * records.len()).saturating_sub(header + OVERHEAD / 3);
        let as_rows = saved_by_rows > 0 && columns.len() <= self.max_columns;
        let saved = constant * (records.len() - 1) + if as_rows { saved_by_rows } else { 0 };
        if saved <= OVERHEAD || (grouped && !as_rows) {
            return None;
        }
        self.out.push('{');
        if layout.has_constants() {
            self.key(keys::COMMON);
            self.constants(&layout);
        }
        let defaults = if as_rows { self.header(&mut columns) } else { Vec::new() };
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
                    self.enclose("[", "]", |writer| writer.row(&columns, &defaults, row));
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

    /// Writes the names of the columns. Those with a default go last, and the defaults are returned.
    fn header<'l, 'a>(&mut self, columns: &mut [Column<'l, 'a>]) -> Vec<Cell<'l, 'a>> {
        // The first column is most likely the record's name, and no row may be empty.
        let rest = columns.get_mut(1..).unwrap_or_default();
        rest.sort_by_cached_key(|column| default(column).map(|(_, others)| Reverse(others)));
        let defaults: Vec<_> =
            rest.iter().filter_map(|column| Some((&column.name, default(column)?.0))).collect();
        if !defaults.is_empty() {
            self.key(keys::DEFAULTS);
            self.enclose("{", "}", |writer| {
                for (name, cell) in &defaults {
                    writer.key(&format!("\"{name}\""));
                    writer.cell(*cell);
                }
            });
        }
        let defaults = defaults.into_iter().map(|(_, cell)| cell).collect();
        let names: Vec<_> = columns.iter().map(|column| format!("\"{}\"", column.name)).collect();
        self.key(keys::COLUMNS);
        self.out.extend(["[", &names.join(","), "]"]);
        defaults
    }

    /// Writes a row as far as its last cell that is not a default.
    fn row(&mut self, columns: &[Column<'_, '_>], defaults: &[Cell<'_, '_>], row: usize) {
        let pairs = columns.iter().rev().zip(defaults.iter().rev());
        let unsaid = pairs.take_while(|(column, default)| column.cells[row] == **default).count();
        for column in &columns[..columns.len() - unsaid] {
            self.separate();
            self.cell(column.cells[row]);
        }
    }

    fn cell(&mut self, cell: Cell<'_, '_>) {
        match cell {
            Cell::Value(node) => self.value(node),
            Cell::Others(members) => {
                self.enclose("{", "}", |writer| writer.members(members.iter().copied()))
            }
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
