//! Token estimates for what is not text. Cache markers never count, since they move.

use crate::caching;
use crate::json::{Json, Object};
use crate::message::Reader;

const ENCRYPTED: [&str; 7] = [
    "signature",
    "encrypted_content",
    "encrypted_index",
    "redactedContent",
    "thoughtSignature",
    "thought_signature",
    "data",
];
/// Base64 characters for each token of the text that it hides: 4/3 of four bytes, rounded down.
const BASE64_PER_TOKEN: usize = 5;
/// What a document costs when only its id or address is given: about one page.
const DOCUMENT_FLOOR: usize = 2_000;
/// Base64 characters for each token of a PDF, a sound or a video.
const BINARY_PER_TOKEN: usize = 20;
/// How far down encrypted fields are looked for.
const SEARCH_DEPTH: usize = 4;

impl<'a> Reader<'a, '_> {
    pub fn note_cache_marker(&mut self, fields: &Object<'_>) {
        self.cache_lifetime = self.cache_lifetime.max(caching::lifetime(fields));
    }

    pub fn opaque(&mut self, fields: &Object<'a>) -> usize {
        self.members(fields, SEARCH_DEPTH)
    }

    fn members(&mut self, fields: &Object<'a>, depth: usize) -> usize {
        self.note_cache_marker(fields);
        let billed = fields.0.iter().filter(|(key, _)| !caching::MARKERS.contains(&&**key));
        billed
            .map(|(key, value)| match ENCRYPTED.contains(&&**key) && value.is_string() {
                true => value.0.len() / BASE64_PER_TOKEN,
                false => 1 + self.count(key) + self.value(*value, depth),
            })
            .sum()
    }

    fn value(&mut self, value: Json<'a>, depth: usize) -> usize {
        match depth.checked_sub(1) {
            Some(depth) if value.is_object() => self.members(&value.object(), depth),
            Some(depth) if value.is_array() => {
                value.items().into_iter().map(|item| 1 + self.value(item, depth)).sum()
            }
            _ => self.count(&value.text()),
        }
    }

    /// The cost of an image, a document or a recording, if the block is one.
    pub fn media(&mut self, kind: &str, block: &Object<'a>) -> Option<usize> {
        const HOLDERS: [&str; 11] = [
            "image_url",
            "image",
            "document",
            "video",
            "audio",
            "input_audio",
            "file",
            "inlineData",
            "inline_data",
            "fileData",
            "file_data",
        ];
        let typed = matches!(
            kind.trim_start_matches("input_"),
            "image" | "image_url" | "document" | "file" | "audio" | "video" | "media"
        );
        let holder = block.child(&HOLDERS);
        if !typed && holder.is_none() {
            return None;
        }
        let holder = holder.as_ref().unwrap_or(block);
        let source = holder.child(&["source"]);
        let source = source.as_ref().unwrap_or(holder);
        let data = source.string(&["data", "bytes", "base64", "file_data", "url", "image_url"]);
        let format = source.string(&["media_type", "mimeType", "mime_type"]);
        let format = format.or(holder.string(&["format"])).unwrap_or_default();
        if kind.contains("image") || block.get("image").is_some() || format.starts_with("image/") {
            let detail = holder.string(&["detail"]);
            return Some(self.model.image_tokens(data.as_deref(), detail.as_deref()));
        }
        let length = data.as_ref().map_or(0, |data| data.len());
        Some(match source.string(&["type"]).as_deref() {
            Some("text") => self.count(&data.unwrap_or_default()),
            Some("content") => self.opaque(source),
            _ if length > 0 && is_text_format(&format) => length / 4,
            _ => DOCUMENT_FLOOR + length / BINARY_PER_TOKEN,
        })
    }
}

fn is_text_format(format: &str) -> bool {
    format.starts_with("text/") || matches!(format, "txt" | "md" | "csv" | "html")
}
