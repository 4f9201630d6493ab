//! Which headers cross the proxy, and what the proxy reads from them.

use axum::http::header::{AUTHORIZATION, CONNECTION, UPGRADE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName};

use crate::failure::Failure;

pub(crate) const OUTCOME: &str = "x-ctxpress-outcome";
pub(crate) const REASON: &str = "x-ctxpress-reason";
pub(crate) const TOKENS_BEFORE: &str = "x-ctxpress-tokens-before";
pub(crate) const TOKENS_AFTER: &str = "x-ctxpress-tokens-after";
pub(crate) const PRESET: &str = "x-ctxpress-preset";
const BYPASS: &str = "x-ctxpress-bypass";

const HOP_BY_HOP: [&str; 8] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
];

/// Headers that a change to the body would make false.
const BODY_SIGNATURES: [&str; 7] = [
    "content-digest",
    "content-md5",
    "digest",
    "repr-digest",
    "signature",
    "x-amz-content-sha256",
    "x-ms-content-sha256",
];

/// Removes the headers that describe one connection and not the message.
pub(crate) fn remove_hop_by_hop(headers: &mut HeaderMap) {
    let listed: Vec<String> = list(headers, CONNECTION).collect();
    for name in listed.iter().map(String::as_str).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
}

/// Removes the request headers that are addressed to the proxy.
pub(crate) fn remove_own(headers: &mut HeaderMap) {
    let is_own = |name: &&HeaderName| {
        matches!(name.as_str(), "host" | "expect") || name.as_str().starts_with("x-ctxpress")
    };
    for name in headers.keys().filter(is_own).cloned().collect::<Vec<_>>() {
        headers.remove(name);
    }
}

/// The items of a comma-separated header, in lower case.
pub(crate) fn list(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = String> {
    let items = headers.get_all(name).into_iter().flat_map(|v| v.as_bytes().split(|&b| b == b','));
    items
        .map(|item| String::from_utf8_lossy(item.trim_ascii()).to_ascii_lowercase())
        .filter(|item| !item.is_empty())
}

/// Other upgrades, such as the `h2c` that Java offers on every request, are ignored.
pub(crate) fn wants_websocket(headers: &HeaderMap) -> bool {
    list(headers, UPGRADE).any(|protocol| protocol == "websocket")
}

pub(crate) fn is_signed(request: &Parts) -> bool {
    let headers = &request.headers;
    BODY_SIGNATURES.iter().any(|name| headers.contains_key(*name))
        || headers.get(AUTHORIZATION).is_some_and(|value| value.as_bytes().starts_with(b"AWS4-"))
        || request.uri.query().is_some_and(|query| query.contains("X-Amz-Signature="))
}

pub(crate) fn wants_bypass(headers: &HeaderMap) -> Result<bool, Failure> {
    match headers.get(BYPASS).map(|value| value.as_bytes().to_ascii_lowercase()).as_deref() {
        None | Some(b"0" | b"false") => Ok(false),
        Some(b"1" | b"true") => Ok(true),
        Some(_) => Err(Failure::BadRequest("x-ctxpress-bypass must be true or false")),
    }
}
