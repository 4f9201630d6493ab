//! Requests inside other JSON: an envelope around one, or a list of many.

use std::ops::Range;

use crate::WireError;
use crate::json::{Json, Object};

/// The keys of a message list.
pub const LISTS: [&str; 4] = ["messages", "input", "contents", "conversations"];
pub const MODEL: [&str; 2] = ["model", "modelId"];
/// What a body may be wrapped in: by Gemini's CLI and token counter, and in a line of a batch file.
const ENVELOPES: [&str; 6] = [
    "request",
    "generateContentRequest",
    "generate_content_request",
    "body",
    "params",
    "modelInput",
];

/// Where each request stands in a JSON list of them, or in Anthropic's `{"requests": […]}`.
/// There are none in anything else.
pub fn batch(source: &str) -> impl Iterator<Item = Range<usize>> {
    let json = Json::parse(source.trim_start_matches('\u{feff}')).ok();
    let list = json.map(|json| json.object().get("requests").unwrap_or(json));
    let items = list.filter(|list| is_batch(*list)).into_iter().flat_map(Json::each);
    items.map(move |item| item.span_in(source))
}

/// Whether this is a list of whole requests, as opposed to one of messages.
pub fn is_batch(list: Json<'_>) -> bool {
    // Only the first is looked at, and only a short list of keys marks a message.
    list.is_array() && list.each().next().is_some_and(is_request)
}

pub fn is_request(item: Json<'_>) -> bool {
    let fields = item.object();
    fields.any(&["role", "type", "from"]).is_none()
        && (fields.any(&LISTS).is_some() || fields.child(&ENVELOPES).is_some())
}

/// The body inside an envelope, with the model that the envelope names.
pub fn unwrapped(outer: Object<'_>) -> Result<Object<'_>, WireError> {
    if outer.any(&LISTS).is_some() {
        return Ok(outer);
    }
    if outer.get("requests").is_some_and(is_batch) {
        return Err(WireError::Batch);
    }
    let Some(mut inner) = outer.child(&ENVELOPES) else { return Ok(outer) };
    // Text to embed or to moderate is `input` too, and must not be reworded.
    let converses = |url: &str| url.contains("/chat/completions") || url.contains("/responses");
    if let Some(url) = outer.string(&["url"]).filter(|url| !converses(url)) {
        return Err(WireError::Endpoint(url.chars().take(60).collect()));
    }
    if inner.any(&MODEL).is_none() {
        inner.0.extend(outer.any(&MODEL).map(|model| (MODEL[0].into(), model)));
    }
    Ok(inner)
}
