//! The plainest part of what the `json` and `logs` stages do, for pipelines that list only this stage.

use ctx_core::Splice;
use ctx_output::repeats::count_repeats;
use ctx_output::{Found, Payload, applied, json};

/// Minifies indented JSON, and folds a log's runs of identical lines.
pub fn tighten(found: Found<'_>) -> Option<String> {
    let text = found.text;
    if matches!(found.payload, Payload::Diff | Payload::Html | Payload::Code) {
        return None;
    }
    let documents = if is_indented(text) { json::documents(text) } else { Vec::new() };
    let indented = documents.into_iter().filter(|(_, root)| is_indented(root.raw));
    let mut splices: Vec<_> =
        indented.map(|(range, root)| Splice::text(range, json::minify(&root))).collect();
    let is_log = found.payload == Payload::Log && found.output.is_some();
    if splices.is_empty() && is_log && found.markers.is_empty() {
        splices = count_repeats(text);
    }
    (!splices.is_empty()).then(|| applied(text, splices))
}

/// The `json` stage never indents, so its output is passed over at once.
fn is_indented(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'\n', bytes).any(|at| {
        let opens = matches!(bytes[..at], [.., b'{' | b'['] | [.., b'{' | b'[', b'\r']);
        opens && matches!(bytes.get(at + 1), Some(b' ' | b'\t'))
    })
}
