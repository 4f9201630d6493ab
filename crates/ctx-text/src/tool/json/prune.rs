//! Leaves fields out of a document, dense or plain, and says so.

use super::{Member, Node, Shape, keys, name};

/// What becomes of a field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It stays, though fields inside it may go.
    Keep,
    /// It goes. In a table it goes only if its whole column does.
    Drop,
    /// This JSON, which marks its own gaps, takes its place.
    Replace(String),
}

/// Whether a field is one of the links that hypermedia APIs add beside a record's own address.
pub fn is_secondary_link(key: &str, value: &Node<'_>, record: &[Member<'_>]) -> bool {
    let is_link = |node: &Node<'_>| node.raw.starts_with("\"http") && !node.raw.contains(' ');
    let own_address = record.iter().find(|(key, _)| matches!(name(key), "url" | "href" | "self"));
    let extends_address = |(_, address): &Member<'_>| {
        let rest = value.raw.strip_prefix(address.raw.trim_end_matches('"'));
        is_link(address) && rest.is_some_and(|rest| rest.starts_with(['/', '{']))
    };
    key == "_links"
        || (is_link(value) && (value.raw.contains('{') || own_address.is_some_and(extends_address)))
}

/// Rewrites a document without the fields that `fate` drops, or returns `None` if nothing changes.
///
/// `fate` gets a field's name, its value and the record that holds it. `note` follows the count of
/// dropped fields in the marker, which replaces an earlier one.
pub fn prune(
    root: &Node<'_>,
    note: &str,
    fate: impl FnMut(&str, &Node<'_>, &[Member<'_>]) -> Fate,
) -> Option<String> {
    let mut pruner = Pruner { fate, out: String::new(), dropped: 0, earlier: 0, replaced: false };
    pruner.value(root);
    let Pruner { out, dropped, earlier, replaced, .. } = pruner;
    if dropped + earlier == 0 || (dropped == 0 && !replaced) {
        return replaced.then_some(out);
    }
    let marker = format!("{}:\"{} {note}\"", keys::OMITTED, dropped + earlier);
    Some(match out.strip_prefix('{') {
        Some("}") => format!("{{{marker}}}"),
        Some(members) => format!("{{{marker},{members}"),
        None => format!("{{{marker},{}:{out}}}", keys::REST),
    })
}

struct Pruner<F> {
    fate: F,
    out: String,
    dropped: usize,
    earlier: usize,
    replaced: bool,
}

impl<F: FnMut(&str, &Node<'_>, &[Member<'_>]) -> Fate> Pruner<F> {
    fn value(&mut self, node: &Node<'_>) {
        match &node.shape {
            Shape::Scalar => self.out.push_str(node.raw),
            Shape::Array(items) => {
                self.out.push('[');
                for item in items {
                    self.separate();
                    self.value(item);
                }
                self.out.push(']');
            }
            Shape::Object(members) => {
                self.out.push('{');
                match members.as_slice() {
                    [rest @ .., (keys::COLUMNS, columns), (keys::ROWS, rows)] => {
                        self.members(rest);
                        self.table(columns.items(), rows.items());
                    }
                    [rest @ .., (keys::COLUMNS, columns), (keys::GROUPS, groups)] => {
                        self.members(rest);
                        for (key, value) in [(keys::COLUMNS, columns), (keys::GROUPS, groups)] {
                            self.key(key);
                            self.out.push_str(value.raw);
                        }
                    }
                    members => self.members(members),
                }
                self.out.push('}');
            }
        }
    }

    fn separate(&mut self) {
        if !self.out.ends_with(['[', '{']) {
            self.out.push(',');
        }
    }

    fn key(&mut self, key: &str) {
        self.separate();
        self.out.push_str(key);
        self.out.push(':');
    }

    fn field(&mut self, value: &Node<'_>, fate: &Fate) {
        if let Fate::Replace(json) = fate {
            self.replaced = true;
            self.out.push_str(json);
        } else {
            self.value(value);
        }
    }

    fn members(&mut self, members: &[Member<'_>]) {
        // Looking up a record's address for each field of a huge map would take quadratic time.
        let record = &members[..members.len().min(128)];
        for (key, value) in members {
            if *key == keys::OMITTED {
                let count = value.raw.trim_start_matches('"').split(' ').next();
                self.earlier +=
                    count.and_then(|count| count.parse::<u32>().ok()).unwrap_or(0) as usize;
                continue;
            }
            let structural = keys::is_reserved(key);
            let fate = if structural { Fate::Keep } else { (self.fate)(name(key), value, record) };
            if fate == Fate::Drop {
                self.dropped += 1;
            } else {
                self.key(key);
                self.field(value, &fate);
            }
        }
    }

    fn table(&mut self, columns: &[Node<'_>], rows: &[Node<'_>]) {
        let fates: Vec<Vec<Fate>> = rows.iter().map(|row| self.fates(columns, row)).collect();
        let kept: Vec<bool> = (0..columns.len().min(128))
            .map(|column| fates.iter().any(|row| row.get(column) != Some(&Fate::Drop)))
            .collect();
        let is_kept = |column: usize| kept.get(column) != Some(&false) || column == 0;
        self.dropped += rows.len() * (0..columns.len()).filter(|column| !is_kept(*column)).count();
        self.key(keys::COLUMNS);
        self.out.push('[');
        for (_, name) in columns.iter().enumerate().filter(|(column, _)| is_kept(*column)) {
            self.separate();
            self.out.push_str(name.raw);
        }
        self.out.push(']');
        self.key(keys::ROWS);
        self.out.push('[');
        for (row, fates) in rows.iter().zip(&fates) {
            self.separate();
            self.out.push('\n');
            if row.items().is_empty() {
                self.out.push_str(row.raw);
                continue;
            }
            self.out.push('[');
            for (column, cell) in row.items().iter().enumerate().filter(|(at, _)| is_kept(*at)) {
                self.separate();
                self.field(cell, fates.get(column).unwrap_or(&Fate::Keep));
            }
            self.out.push(']');
        }
        self.out.push(']');
    }

    fn fates(&mut self, columns: &[Node<'_>], row: &Node<'_>) -> Vec<Fate> {
        let cells =
            || columns.iter().map(|name| name.raw.trim_matches('"')).zip(row.items()).take(128);
        cells()
            .map(|(path, cell)| {
                let (parent, leaf) = path.split_at(path.rfind('.').map_or(0, |dot| dot + 1));
                let is_address = |(path, _): &(&str, _)| path.strip_prefix(parent) == Some("url");
                let address = cell.raw.starts_with("\"http").then(|| cells().find(is_address));
                let record = address.flatten().map(|(_, url)| ("\"url\"", url.clone()));
                (self.fate)(leaf, cell, record.as_slice())
            })
            .collect()
    }
}
