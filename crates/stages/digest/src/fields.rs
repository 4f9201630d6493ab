//! Chooses the fields and rows of an old JSON result that stay.

use ctx_output::json::{self, Fate, Node, Shape, keys};
use ctx_output::{Payload, classify, is_error_line};

use crate::known::Known;
use crate::{HIGH, allowance, lines};

const NOTE: &str = "old fields (links, empty, repeated); source intact";

/// A longer string is a document, and is cut by lines.
const LONG_STRING: usize = 500;

/// Fields that say which record this is and how it fared. They stay though they repeat.
const IDENTITY: &str = "id number name title path login sha status state conclusion result \
    success ok error errors isError message code text content";

/// The digest of a result that is JSON, or `None` if it would save too little.
pub fn digest(text: &str, aggressiveness: f64, known: &mut Known) -> Option<String> {
    let Some(root) = json::parse(text) else {
        return lines::digest(text, Payload::Log, aggressiveness, known);
    };
    // A short result is likely one record, of which the agent may need any field.
    let drops_repeats = text.len() as f64 > 2400.0 * (1.0 - aggressiveness);
    let pruned = json::prune(&root, NOTE, |key, value| {
        fate(key, value, drops_repeats, aggressiveness, known)
    });
    let kept = pruned.as_deref().unwrap_or(text);
    let allowance = allowance(kept.len(), 750.0 * (1.0 - aggressiveness).powi(2));
    let cut = (kept.len() > allowance).then(|| cut_rows(&json::parse(kept)?, allowance, known));
    cut.flatten().or(pruned).filter(|digest| digest.len() + 40 < text.len())
}

fn fate(
    key: &str,
    value: &Node<'_>,
    drops_repeats: bool,
    aggressiveness: f64,
    known: &mut Known,
) -> Fate {
    let raw = value.raw;
    if matches!(key, "error" | "errors") && raw.len() < 4 * LONG_STRING && raw.len() > 4 {
        return Fate::KeepWhole;
    }
    let is_spare_link = json::is_link(value)
        && (aggressiveness >= HIGH || json::is_link_template(value) || raw.contains("://api."));
    if json::is_bookkeeping(key, value) || json::is_related_link(key, value) || is_spare_link {
        return Fate::Drop;
    }
    // Numbers repeat by chance, and what is true is the exception that the agent looks for.
    let is_plain = raw.starts_with(['"', '{', '[']) || raw == "false";
    let is_scalar = matches!(value.shape, Shape::Scalar);
    if drops_repeats
        && is_plain
        && !known.learn_value(if raw.len() > 40 { "" } else { key }, raw)
        && !(is_scalar && raw.len() < 100 && IDENTITY.split(' ').any(|known| known == key))
        && (raw.len() > LONG_STRING || !is_error_line(raw))
    {
        return Fate::Drop;
    }
    let long = (raw.len() >= LONG_STRING).then(|| value.string()).flatten();
    let digest = long.and_then(|text| lines::digest(&text, classify(&text), aggressiveness, known));
    digest.map_or(Fate::Keep, |digest| Fate::Replace(serde_json::Value::from(digest).to_string()))
}

/// Cuts the longest list down to the items that matter most: failures, then those that name
/// something from the task, then the first.
pub fn cut_rows(root: &Node<'_>, allowance: usize, known: &Known) -> Option<String> {
    let list = longest_list(root).filter(|list| list.raw.len() > allowance)?;
    let items = list.items();
    let mut ranked: Vec<(u8, usize)> = (items.iter().enumerate())
        .map(|(at, item)| match item.raw {
            raw if raw.len() <= 2 * LONG_STRING && is_error_line(raw) => (0, at),
            raw if known.mentions_task(raw) => (1, at),
            _ => (2, at),
        })
        .collect();
    ranked.sort_unstable();
    let (mut keep, mut spent) = (vec![false; items.len()], 0);
    for (rank, at) in ranked {
        keep[at] = rank == 0 || spent < allowance;
        spent += items[at].raw.len();
    }
    let (mut kept, mut at) = (Vec::new(), 0);
    for run in keep.chunk_by(|a, b| a == b) {
        if run[0] {
            kept.extend(items[at..at + run.len()].iter().map(|item| item.raw.to_owned()));
        } else {
            let count: usize =
                items[at..at + run.len()].iter().map(|item| stands_for(item.raw)).sum();
            kept.push(format!("\"[… {count} items omitted; source intact]\""));
        }
        at += run.len();
    }
    let span = list.span_in(root.raw);
    let (before, after) = (&root.raw[..span.start], &root.raw[span.end..]);
    keep.contains(&false).then(|| format!("{before}[{}]{after}", kept.join(",\n")))
}

/// How many items an item stands for: more than one if it marks an earlier cut.
fn stands_for(item: &str) -> usize {
    let count =
        item.strip_prefix("\"[… ").and_then(|rest| rest.split(' ').next()?.parse::<u32>().ok());
    count.map_or(1, |count| count as usize)
}

/// The largest array of several items. A table's row or header is no list.
fn longest_list<'t, 'a>(node: &'t Node<'a>) -> Option<&'t Node<'a>> {
    match &node.shape {
        Shape::Scalar => None,
        Shape::Array(items) if items.len() >= 4 => Some(node),
        Shape::Array(items) => {
            items.iter().filter_map(longest_list).max_by_key(|list| list.raw.len())
        }
        Shape::Object(members) => {
            let lists = members.iter().filter_map(|(key, value)| match *key {
                keys::COLUMNS => None,
                keys::ROWS | keys::GROUPS => Some(value).filter(|rows| rows.items().len() >= 4),
                _ => longest_list(value),
            });
            lists.max_by_key(|list| list.raw.len())
        }
    }
}
