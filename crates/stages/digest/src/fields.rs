//! Chooses the fields of an old JSON result that stay.

use ctx_text::tool::json::{self, Fate, Member, Node, Shape};
use ctx_text::tool::{Payload, classify};

use crate::known::Known;
use crate::{lines, tune};

const NOTE: &str = "fields of this old result (links, empty, repeated, metadata); source intact";

/// A longer string is a document, and is cut by lines.
const LONG_STRING: usize = 600;

/// The digest of a result that is JSON, or `None` if it would save too little.
pub fn digest(text: &str, aggressiveness: f64, known: &mut Known) -> Option<String> {
    let Some(root) = json::parse(text) else {
        return lines::digest(text, Payload::Log, aggressiveness, known);
    };
    let digest = json::prune(&root, NOTE, |key, value, record| {
        fate(key, value, record, aggressiveness, known)
    })?;
    (digest.len() + 40 < text.len()).then_some(digest)
}

fn fate(
    key: &str,
    value: &Node<'_>,
    record: &[Member<'_>],
    aggressiveness: f64,
    known: &mut Known,
) -> Fate {
    let raw = value.raw;
    let is_empty = matches!(raw, "null" | "[]" | "{}" | "\"\"");
    let is_link = raw.starts_with("\"http") && !raw.contains(' ');
    let is_container = !matches!(value.shape, Shape::Scalar);
    let _ = record;
    if is_empty
        || (is_link && (key.ends_with("_url") || aggressiveness >= 0.7))
        || is_metadata(key, raw, aggressiveness)
        || (is_container && raw.len() >= tune("REP", 40.0) as usize && !known.learn_value(key, raw))
    {
        return Fate::Drop;
    }
    let long = (raw.len() >= LONG_STRING).then(|| value.string()).flatten();
    let digest = long.and_then(|text| lines::digest(&text, classify(&text), aggressiveness, known));
    digest.map_or(Fate::Keep, |digest| Fate::Replace(serde_json::Value::from(digest).to_string()))
}

/// Bookkeeping that APIs add to every record.
fn is_metadata(key: &str, raw: &str, aggressiveness: f64) -> bool {
    let key = key.to_ascii_lowercase().replace(['_', '-'], "");
    let is_audit = ["created", "updated", "modified", "edited", "pushed"]
        .iter()
        .any(|verb| key.contains(verb));
    matches!(key.as_str(), "nodeid" | "requestid" | "traceid" | "etag" | "links" | "signature")
        || (aggressiveness >= 0.7 && is_audit && raw.len() > 12)
}
