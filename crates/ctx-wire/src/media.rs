//! What images, documents and recordings cost.

use std::borrow::Cow;

use crate::json::{Json, Object};
use crate::reader::Reader;

const MEDIA: [&str; 8] =
    ["image", "document", "file", "audio", "video", "media", "binary", "screenshot"];
/// Where a block keeps the object that describes its file.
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
/// Where that keeps the bytes, or else an address.
const DATA: [&str; 11] = [
    "data",
    "bytes",
    "base64",
    "file_data",
    "url",
    "image_url",
    "image",
    "audio",
    "video",
    "content",
    "text",
];
const FORMAT: [&str; 6] =
    ["media_type", "mediaType", "mimeType", "mime_type", "document_mimetype", "format"];
const DETAIL: [&str; 4] = ["detail", "resolution", "mediaResolution", "media_resolution"];
/// Base64 characters for each token of a text file: three bytes, as in code and tables.
const BASE64_PER_TOKEN: usize = 4;

/// Whether a block of this type is a file: `input_image`, `audio-url` and their like.
pub fn is_media(kind: &str) -> bool {
    let mut words = kind.split(['_', '-']).filter(|word| {
        !matches!(*word, "input" | "computer" | "uploaded" | "url" | "id") && !word.is_empty()
    });
    words.next().is_some_and(|word| MEDIA.contains(&word))
        && words.all(|it| matches!(it, "data" | "file"))
}

/// The resolution that a block or a request's settings ask for.
pub fn detail<'a>(fields: &Object<'a>) -> Option<Cow<'a, str>> {
    let detail = fields.any(&DETAIL)?;
    detail.string().or_else(|| detail.object().string(&["level"]))
}

impl<'a> Reader<'a, '_> {
    /// The cost of an image, a document or a recording, if the block is one.
    pub fn media(&mut self, kind: &str, block: &Object<'a>) -> Option<usize> {
        let held = block.entry(&HOLDERS).filter(|(_, holder)| holder.is_object());
        if !is_media(kind) && held.is_none() {
            return None;
        }
        let (key, holder) = held.unzip();
        let holder = holder.map(Json::object).or_else(|| block.child(&["content"]));
        let holder = holder.as_ref().unwrap_or(block);
        let source = holder.child(&["source"]);
        let source = source.as_ref().unwrap_or(holder);
        let data = source.any(&DATA);
        let text = data.and_then(Json::string);
        let in_url =
            text.as_deref().and_then(|url| url.strip_prefix("data:")?.split([';', ',']).next());
        let stated = source.string(&FORMAT).or_else(|| holder.string(&FORMAT));
        let format = stated.as_deref().or(in_url).unwrap_or_default();
        let described = [kind, key.unwrap_or_default(), format].join(" ");
        let detail = detail(holder).or_else(|| detail(block)).or_else(|| self.detail.clone());
        if described.contains("image") || described.contains("screenshot") {
            return Some(self.model.image_tokens(text.as_deref(), detail.as_deref()));
        }
        let captions = ["title", "context"].iter().filter_map(|key| holder.string(&[key]));
        let captions: usize = captions.map(|caption| self.count(&caption)).sum();
        let is_plain = source.kind() == "text" || !text.as_deref().is_some_and(is_encoded);
        let is_address =
            |text: &&str| text.split_once("://").is_some_and(|(scheme, _)| scheme.len() < 8);
        let content = match (data, text.as_deref().filter(|text| !is_address(text))) {
            (Some(data), _) if !data.is_string() => self.opaque(source),
            (_, Some(text)) if is_plain => self.count(text),
            (_, Some(base64)) if is_text_format(format) => base64.len() / BASE64_PER_TOKEN,
            (_, base64) => {
                if base64.is_none() {
                    self.note_unread("file by id or address");
                }
                self.model.file_tokens(&described, base64, detail.as_deref())
            }
        };
        Some(captions + content)
    }
}

/// Whether this looks like base64 or a data URL, as opposed to words.
pub fn is_encoded(text: &str) -> bool {
    text.bytes().take(200).all(|byte| byte.is_ascii() && byte != b' ')
}

fn is_text_format(format: &str) -> bool {
    let name = format.rsplit(['/', '+']).next().unwrap_or_default();
    format.starts_with("text/")
        || matches!(name, "txt" | "md" | "csv" | "html" | "json" | "xml" | "yaml")
}
