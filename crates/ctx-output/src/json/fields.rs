//! Fields that APIs add to every record, and that an agent rarely reads.

use super::Node;

/// Whether a value is a URL and nothing else.
pub fn is_link(value: &Node<'_>) -> bool {
    let raw = value.raw;
    (raw.starts_with("\"https://") || raw.starts_with("\"http://")) && !raw.contains(' ')
}

/// Whether a value is a URL with blanks to fill in, such as `…/issues{/number}`.
pub fn is_link_template(value: &Node<'_>) -> bool {
    is_link(value) && value.raw.contains('{')
}

/// Whether a field links to a related resource, as opposed to the record's own address, its page
/// or its download.
pub fn is_related_link(key: &str, value: &Node<'_>) -> bool {
    let relation = key.strip_suffix("_url").or_else(|| key.strip_suffix("Url"));
    let is_own = |relation: &str| {
        ["html", "web", "download", "clone", "next", "target", "image", "source", "auth", "payment"]
            .iter()
            .any(|word| relation.contains(word))
    };
    key == "_links" || (is_link(value) && relation.is_some_and(|relation| !is_own(relation)))
}

/// Whether a field is null or empty, or an id that only the server's own machinery uses.
pub fn is_bookkeeping(key: &str, value: &Node<'_>) -> bool {
    matches!(value.raw, "null" | "[]" | "{}" | "\"\"")
        || (matches!(key, "node_id" | "request_id" | "requestId" | "etag") && value.raw.len() > 12)
}
