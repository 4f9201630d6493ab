//! One byte of settings, a dictionary, then a [script](ctx_fuzz::script::messages) of turns.

#![no_main]

use ctx_fuzz::{READER, compress_in_turn, compress_soundly, script};
use ctxpress::ContextManager;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, rest @ ..] = data else { return };
    let text = String::from_utf8_lossy(rest);
    let (dictionary, turns) = text.split_once('§').unwrap_or((&text, ""));
    let messages = script::messages(turns);
    compress_in_turn(*choice, &messages);
    if let Some(manager) = Some(dictionary).filter(|it| !it.is_empty()).and_then(swapping) {
        compress_soundly(&manager, &json!(messages).to_string());
    }
});

/// A manager that makes this dictionary's swaps, unless it has a bad line.
fn swapping(dictionary: &str) -> Option<ContextManager> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, dictionary).unwrap();
    let options = serde_json::from_value(json!({"abbrev": {"dictionary": file.path()}})).unwrap();
    READER.with(|it| (it.stages, it.options) = (Some(vec!["abbrev".into()]), options)).ok()
}
