//! Tool results that a format requires to be JSON objects.

use std::borrow::Cow;

use ctx_core::Text;
use ctx_tokens::Encoding;

use crate::json::{Json, quoted};

/// The braces and quotes around a wrapped text.
pub const WRAPPER_TOKENS: usize = 2;

/// The key and string of an object that only wraps plain text, as most do.
pub fn wrapped_text(json: Json<'_>) -> Option<(Cow<'_, str>, Json<'_>)> {
    let [(key, value)] = <[_; 1]>::try_from(json.object().0).ok()?;
    value.is_string().then_some((key, value))
}

/// `text` as a JSON object on one line: itself if it is one, or else wrapped in one. It is counted
/// as it would be if it were read again.
pub fn object_form(text: &str, encoding: Encoding) -> Text {
    let json = Json(text.trim());
    let object = match json.is_object() && Json::parse(json.0).is_ok() {
        true => json.minified(),
        false => format!("{{\"result\":{}}}", quoted(text)),
    };
    let tokens = match wrapped_text(Json(&object)) {
        Some((key, value)) => WRAPPER_TOKENS + encoding.count(&key) + encoding.count(&value.text()),
        None => encoding.count(&object),
    };
    Text::new(object, tokens)
}

/// Where to insert what, so that an object in [that form](object_form) ends with a note: in the
/// text that it wraps, or else as a last member.
pub fn closing_note(object: &str, note: &str) -> (usize, String) {
    let end = object.len() - 1;
    if wrapped_text(Json(object)).is_some() {
        let line = quoted(&format!("\n{note}"));
        return (end - 1, line[1..line.len() - 1].to_owned());
    }
    let comma = if object == "{}" { "" } else { "," };
    (end, format!("{comma}\"$note\":{}", quoted(note)))
}

/// Whether this is a JSON object or array as a reader would give it: with no layout.
pub fn is_structure(text: &str) -> bool {
    text.starts_with(['{', '[']) && Json::parse(text).is_ok_and(|json| json.minified() == text)
}
