//! Fields that APIs add to every record, and that an agent rarely reads.

use std::ops::Range;

use ctx_core::{Amount, Splice};

use super::{Node, Shape, keys, name};

/// Relations of a record's own address, its page or its download.
const OWN_LINKS: [&str; 10] =
    ["html", "web", "download", "clone", "next", "target", "image", "source", "auth", "payment"];

fn is_link(value: &Node<'_>) -> bool {
    let raw = value.raw;
    (raw.starts_with("\"https://") || raw.starts_with("\"http://")) && !raw.contains(' ')
}

/// Whether a field is empty, an id that only the server uses, or a link that the API gives to
/// itself: a template such as `…/issues{/number}`, or one to a related resource.
pub fn is_boilerplate(key: &str, value: &Node<'_>) -> bool {
    let relation = key.strip_suffix("_url").or_else(|| key.strip_suffix("Url"));
    let is_related = |relation: &str| !OWN_LINKS.iter().any(|own| relation.contains(own));
    matches!(value.raw, "null" | "[]" | "{}" | "\"\"")
        || (matches!(key, "node_id" | "request_id" | "requestId" | "etag") && value.raw.len() > 12)
        || key == "_links"
        || (is_link(value) && (value.raw.contains('{') || relation.is_some_and(is_related)))
}

/// The ranges to delete, in order, so that the fields which `is_spare` picks go and the rest is still
/// JSON, each with how many fields it holds. No object is left empty, which would say that it had
/// no fields. A table loses only whole columns.
pub fn spare_fields(
    text: &str,
    root: &Node<'_>,
    is_spare: fn(&str, &Node<'_>) -> bool,
) -> Vec<(Range<usize>, usize)> {
    let mut finder = Finder { text, is_spare, found: Vec::new() };
    finder.value(root);
    finder.found.sort_by_key(|(range, _)| range.start);
    finder.found
}

/// The splices that say, at the top of a document, how many spare fields are gone from all of it.
/// `json` is the document that will stand at `span`.
pub fn announce_spare(span: Range<usize>, json: &str, fields: usize) -> Vec<Splice> {
    let gap = |at| {
        Splice::gap_of(at..at, Amount::Fields(fields), "API links and empty values, at any depth")
    };
    let (start, end) = (span.start, span.end);
    match json.starts_with('{') {
        true => vec![gap(start + 1), Splice::text(start + 1..start + 1, ",")],
        false => vec![
            Splice::text(start..start, "{"),
            gap(start),
            Splice::text(start..start, format!(",{}:", keys::REST)),
            Splice::text(end..end, "}"),
        ],
    }
}

struct Finder<'a> {
    text: &'a str,
    is_spare: fn(&str, &Node<'_>) -> bool,
    found: Vec<(Range<usize>, usize)>,
}

impl Finder<'_> {
    fn value(&mut self, node: &Node<'_>) {
        let members = match &node.shape {
            Shape::Scalar => return,
            Shape::Array(items) => return items.iter().for_each(|item| self.value(item)),
            Shape::Object(members) => members,
        };
        let is_spare = |(key, value): &(&str, Node<'_>)| {
            !keys::is_reserved(key) && (self.is_spare)(name(key), value)
        };
        let goes = sparing_one(members.iter().map(is_spare).collect());
        let start_of = |key: &str| key.as_ptr().addr() - self.text.as_ptr().addr();
        let spans = members.iter().map(|(key, value)| start_of(key)..value.span_in(self.text).end);
        self.delete(spans.collect(), &goes, 1);
        if let [.., (keys::COLUMNS, columns), (keys::ROWS, rows)] = &members[..] {
            self.table(columns.items(), rows.items());
        }
        let kept = members
            .iter()
            .zip(goes)
            .filter(|((key, _), goes)| !goes && !matches!(*key, keys::ROWS | keys::DEFAULTS));
        kept.for_each(|((_, value), _)| self.value(value));
    }

    fn table(&mut self, columns: &[Node<'_>], rows: &[Node<'_>]) {
        // The marker of an earlier cut is no row.
        let rows = || rows.iter().map(Node::items).filter(|row| !row.is_empty());
        if rows().any(|row| row.len() > columns.len()) {
            return;
        }
        let is_spare = |(at, column): (usize, &Node<'_>)| {
            let key = column.raw.trim_matches('"').rsplit('.').next().unwrap_or_default();
            !column.raw.contains('=')
                && rows().all(|row| row.get(at).is_some_and(|cell| (self.is_spare)(key, cell)))
        };
        let mut goes: Vec<bool> = columns.iter().enumerate().map(is_spare).collect();
        goes.iter_mut().take(1).for_each(|first| *first = false);
        let text = self.text;
        let spans = |row: &[Node<'_>]| row.iter().map(|cell| cell.span_in(text)).collect();
        self.delete(spans(columns), &goes, 0);
        for row in rows() {
            self.delete(spans(row), &goes[..row.len()], 1);
            row.iter()
                .zip(&goes)
                .filter(|(_, goes)| !**goes)
                .for_each(|(cell, _)| self.value(cell));
        }
    }

    /// Each run goes with the comma ahead of it, or the first with the one after it.
    fn delete(&mut self, spans: Vec<Range<usize>>, goes: &[bool], fields_each: usize) {
        let mut at = 0;
        for run in goes.chunk_by(|a, b| a == b) {
            let next = at + run.len();
            if run[0] {
                let range = match at {
                    0 => spans[0].start..spans[next].start,
                    _ => spans[at - 1].end..spans[next - 1].end,
                };
                self.found.push((range, run.len() * fields_each));
            }
            at = next;
        }
    }
}

fn sparing_one(mut goes: Vec<bool>) -> Vec<bool> {
    if !goes.is_empty() && !goes.contains(&false) {
        goes[0] = false;
    }
    goes
}
