//! Counts what is never edited: reasoning, unknown blocks and unknown fields. Cache markers never
//! count, since they move.

use crate::caching;
use crate::json::{Json, Object};
use crate::media::is_encoded;
use crate::reader::Reader;
use crate::reasoning::{Signed, is_signed};

/// The keys of signatures and encrypted content.
const SEALS: [&str; 9] = [
    "signature",
    "encrypted_content",
    "encrypted_index",
    "reasoningEncryptedContent",
    "redactedContent",
    "redactedData",
    "thoughtSignature",
    "thought_signature",
    "data",
];
/// The keys of reasoning that is shown, and of the lists that hold it.
const THOUGHTS: [&str; 5] = ["thinking", "text", "content", "summary", "reasoning"];
/// Base64 characters for each token of the text that it hides: 4/3 of four bytes, rounded down.
const BASE64_PER_TOKEN: usize = 5;
/// How far down seals are looked for.
const SEARCH_DEPTH: usize = 4;
/// An unknown field that is no longer than this, and has no space, is an id or a setting.
const LONGEST_SETTING: usize = 64;

impl Reader<'_, '_> {
    pub fn opaque(&mut self, fields: &Object<'_>) -> usize {
        self.members(fields, SEARCH_DEPTH)
    }

    fn members(&mut self, fields: &Object<'_>, depth: usize) -> usize {
        self.note_cache_marker(fields);
        let billed = fields.0.iter().filter(|(key, _)| !caching::MARKERS.contains(&&**key));
        billed
            .map(|(key, value)| match is_seal(key, *value) {
                true => value.0.len() / BASE64_PER_TOKEN,
                false => 1 + self.count(key) + self.value(*value, depth),
            })
            .sum()
    }

    fn value(&mut self, value: Json<'_>, depth: usize) -> usize {
        match depth.checked_sub(1) {
            Some(depth) if value.is_object() => self.members(&value.object(), depth),
            Some(depth) if value.is_array() => {
                value.each().map(|item| 1 + self.value(item, depth)).sum()
            }
            _ => self.count(&value.text()),
        }
    }

    /// Counts and names the fields that were not `read` and may hold text. With `is_blank`, nothing
    /// else was read, so that even a single word may be the content.
    pub fn rest(&mut self, fields: &Object<'_>, read: &[&[&str]], is_blank: bool) -> usize {
        let mut tokens = 0;
        for (key, value) in &fields.0 {
            if is_unbilled(key) || read.iter().any(|keys| keys.contains(&&**key)) {
                continue;
            }
            let is_word = is_blank && value.is_string();
            if value.0.len() > LONGEST_SETTING || is_word || value.minified().contains(' ') {
                tokens += self.value(*value, SEARCH_DEPTH);
                self.note_unread(key);
            }
        }
        tokens
    }

    /// Adds a block of reasoning, or its text, to the turn, and returns its tokens.
    pub fn reasoning(&mut self, thought: Json<'_>) -> usize {
        self.reasoning_in(&Object(vec![(THOUGHTS[0].into(), thought)]))
    }

    pub fn reasoning_in(&mut self, fields: &Object<'_>) -> usize {
        let (shown, sealed) = self.thought(fields, SEARCH_DEPTH);
        self.add_reasoning(1 + shown, sealed)
    }

    /// Notes the reasoning that a signature on a text, a call or a message stands for.
    pub fn signature(&mut self, fields: &Object<'_>) {
        if is_signed(fields) {
            self.layout.sign(Some(Signed::Loose));
            self.add_reasoning(0, sealed(fields, SEARCH_DEPTH));
        }
    }

    fn add_reasoning(&mut self, shown: usize, sealed: usize) -> usize {
        let tokens = self.model.reasoning_tokens(shown, sealed);
        self.turn.fixed_tokens += tokens;
        self.layout.reasoning_tokens += tokens;
        tokens
    }

    /// The tokens that it shows, and the characters that it seals.
    fn thought(&self, fields: &Object<'_>, depth: usize) -> (usize, usize) {
        let (mut shown, mut sealed) = (0, 0);
        for (key, value) in &fields.0 {
            for item in value.each() {
                if is_seal(key, item) {
                    sealed += item.0.len();
                } else if item.is_object() && depth > 0 {
                    let inner = self.thought(&item.object(), depth - 1);
                    (shown, sealed) = (shown + inner.0, sealed + inner.1);
                } else if THOUGHTS.contains(&&**key) {
                    shown += self.count(&item.text());
                }
            }
        }
        (shown, sealed)
    }
}

fn is_seal(key: &str, value: Json<'_>) -> bool {
    SEALS.contains(&key) && value.is_string() && is_encoded(value.0)
}

/// The characters of the signatures in an object and in the objects inside it.
fn sealed(fields: &Object<'_>, depth: usize) -> usize {
    let of = |key: &str, value: Json<'_>| match depth {
        // Gemini's older envelope, which Vertex still uses, opens with this byte and is not billed.
        _ if key.starts_with("thought") && value.0.starts_with("\"C") => 0,
        _ if key != "data" && is_seal(key, value) => value.0.len(),
        // LangChain keeps Gemini's by the id of their call. Its `reasoning` is counted apart.
        _ if key.ends_with("thought_signatures__") => value.0.len(),
        _ if key == "reasoning" => 0,
        0 => 0,
        _ => sealed(&value.object(), depth - 1),
    };
    fields.0.iter().map(|(key, value)| of(key, *value)).sum()
}

/// Whether a field is one of those that the model is never shown, however long it is.
fn is_unbilled(key: &str) -> bool {
    const ENDINGS: [&str; 12] = [
        "_id",
        "Id",
        "_ids",
        "config",
        "Config",
        "options",
        "Options",
        "settings",
        "Settings",
        "signature",
        "Signature",
        "_details",
    ];
    match key {
        "type" | "role" | "from" | "id" | "status" | "timestamp" | "caller" | "logprobs" => true,
        "extra_content" | "extras" | "provider_specific_fields" | "artifact" | "usage" => true,
        "tool_call_chunks" | "partial_json" | "annotations" | "citations" | "retry" => true,
        _ if key.contains("metadata") || key.contains("Metadata") => true,
        _ => caching::MARKERS.contains(&key) || ENDINGS.iter().any(|end| key.ends_with(end)),
    }
}
