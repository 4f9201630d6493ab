//! Leaves fields out of a document, dense or plain, and says so.

use super::{Member, Node, Shape, keys, name};

/// Stands for an item or a cell all of whose fields went. `{}` would say that it had none.
const EMPTIED: &str = "\"…\"";

/// What becomes of a field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It stays, though fields inside it may go.
    Keep,
    /// It stays with all that it holds.
    KeepWhole,
    /// It goes. In a table it goes only if its whole column does.
    Drop,
    /// This JSON, which marks its own gaps, takes its place.
    Replace(String),
}

/// Rewrites a document without the fields that `fate` drops, or returns `None` if nothing changes.
///
/// `fate` gets a field's name and its value. `note` follows the count of dropped fields in the
/// marker, which replaces an earlier one.
pub fn prune(
    root: &Node<'_>,
    note: &str,
    fate: impl FnMut(&str, &Node<'_>) -> Fate,
) -> Option<String> {
    let out = String::with_capacity(root.raw.len());
    let mut pruner = Pruner { fate, out, dropped: 0, earlier: 0, replaced: false };
    pruner.value(root);
    let Pruner { out, dropped, earlier, replaced, .. } = pruner;
    if dropped == 0 && (earlier == 0 || !replaced) {
        return replaced.then_some(out);
    }
    let marker = format!("{}:\"{} {note}\"", keys::OMITTED, dropped + earlier);
    Some(match out.strip_prefix('{') {
        Some(members) => format!("{{{marker},{members}"),
        None if out == EMPTIED => format!("{{{marker}}}"),
        None => format!("{{{marker},{}:{out}}}", keys::REST),
    })
}

struct Pruner<F> {
    fate: F,
    out: String,
    dropped: usize,
    /// The count in the markers of earlier cuts.
    earlier: usize,
    replaced: bool,
}

impl<F: FnMut(&str, &Node<'_>) -> Fate> Pruner<F> {
    fn value(&mut self, node: &Node<'_>) {
        match &node.shape {
            Shape::Array(items) => self.array(items, "", |pruner, _, item| pruner.value(item)),
            Shape::Object(members) if !members.is_empty() => self.object(members),
            _ => self.out.push_str(node.raw),
        }
    }

    fn array<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        line_break: &str,
        mut write: impl FnMut(&mut Self, usize, T),
    ) {
        self.out.push('[');
        for (index, item) in items.into_iter().enumerate() {
            self.out.extend([if index == 0 { "" } else { "," }, line_break]);
            write(self, index, item);
        }
        self.out.push(']');
    }

    fn object(&mut self, members: &[Member<'_>]) {
        self.out.push('{');
        match members {
            [rest @ .., (keys::COLUMNS, columns), (keys::ROWS, rows)]
                if is_table(columns, rows) =>
            {
                self.members(rest);
                self.table(columns.items(), rows.items());
            }
            members => self.members(members),
        }
        if self.out.ends_with('{') {
            self.out.pop();
            self.out.push_str(EMPTIED);
        } else {
            self.out.push('}');
        }
    }

    fn key(&mut self, key: &str) {
        let comma = if self.out.ends_with('{') { "" } else { "," };
        self.out.extend([comma, key, ":"]);
    }

    fn field(&mut self, value: &Node<'_>, fate: &Fate) {
        match fate {
            Fate::Replace(json) => {
                self.replaced = true;
                self.out.push_str(json);
            }
            Fate::KeepWhole => self.out.push_str(value.raw),
            Fate::Keep | Fate::Drop => self.value(value),
        }
    }

    fn members(&mut self, members: &[Member<'_>]) {
        for (key, value) in members {
            let fate = match *key {
                keys::OMITTED => {
                    let count =
                        value.raw.split(|c: char| !c.is_ascii_digit()).find(|n| !n.is_empty());
                    self.earlier += count.and_then(|n| n.parse::<u32>().ok()).unwrap_or(0) as usize;
                    continue;
                }
                keys::GROUPS => Fate::KeepWhole,
                key if keys::is_reserved(key) => Fate::Keep,
                key => (self.fate)(name(key), value),
            };
            if fate == Fate::Drop {
                self.dropped += 1;
                continue;
            }
            let start = self.out.len();
            self.key(key);
            let value_start = self.out.len();
            self.field(value, &fate);
            if &self.out[value_start..] == EMPTIED && value.raw != EMPTIED {
                self.out.truncate(start);
            }
        }
    }

    fn table(&mut self, columns: &[Node<'_>], rows: &[Node<'_>]) {
        let names: Vec<&str> = (columns.iter())
            .map(|path| path.raw.trim_matches('"').rsplit('.').next().unwrap_or_default())
            .collect();
        let mut fates_of = |row: &Node<'_>| -> Vec<Fate> {
            names.iter().zip(row.items()).map(|(name, cell)| (self.fate)(name, cell)).collect()
        };
        let fates: Vec<Vec<Fate>> = rows.iter().map(&mut fates_of).collect();
        let kept: Vec<usize> = (0..columns.len())
            .filter(|at| *at == 0 || fates.iter().any(|row| row[*at] != Fate::Drop))
            .collect();
        self.dropped += rows.len() * (columns.len() - kept.len());
        self.key(keys::COLUMNS);
        self.array(&kept, "", |pruner, _, at| pruner.out.push_str(columns[*at].raw));
        self.key(keys::ROWS);
        self.array(rows, "\n", |pruner, index, row| {
            pruner.array(&kept, "", |pruner, _, at| {
                pruner.field(&row.items()[*at], &fates[index][*at])
            });
        });
    }
}

fn is_table(columns: &Node<'_>, rows: &Node<'_>) -> bool {
    !rows.items().is_empty()
        && rows.items().iter().all(|row| row.items().len() == columns.items().len())
}
