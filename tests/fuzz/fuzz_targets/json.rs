//! A tool's result. The parser agrees with serde_json, and the dense forms lose nothing.

#![no_main]

use std::sync::LazyLock;

use ctx_fuzz::decode::decode;
use ctx_fuzz::{fresh_result, only};
use ctx_output::json::{self, MAX_DEPTH};
use ctxpress::ContextManager;
use serde_json::Value;

static LOW: LazyLock<ContextManager> = LazyLock::new(|| only("low", &["json"]));
static HIGH: LazyLock<ContextManager> = LazyLock::new(|| only("high", &["json"]));

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (ours, theirs) = (json::parse(text), serde_json::from_str::<Value>(text));
    let pruned = fresh_result(&HIGH, text);
    let Ok(value) = theirs else { return };
    assert!(
        ours.is_some() || text.matches(['[', '{']).count() >= MAX_DEPTH,
        "valid JSON is parsed"
    );
    // The reader cannot tell a document's own `$` keys from the stage's.
    if value.to_string().contains('$') || !(value.is_array() || value.is_object()) {
        return;
    }
    serde_json::from_str::<Value>(&pruned).expect("JSON stays JSON");
    // Copies make a table of what is too short to be one.
    for text in [text.to_owned(), format!("[{text}, {text}, {text}, {text}]")] {
        let dense = fresh_result(&LOW, &text);
        assert!(dense == text || decode(&dense) == decode(&text), "{text}\nbecame\n{dense}");
    }
});
