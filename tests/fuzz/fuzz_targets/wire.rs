//! One byte of settings, then a request in any format, or a batch. `¶` stands for a long text.

#![no_main]

use std::sync::LazyLock;

use ctx_fuzz::{READER, chosen, compress_soundly};
use ctxpress::{Compressed, ContextManager};
use serde_json::value::RawValue;

static ADDING: LazyLock<ContextManager> = LazyLock::new(|| {
    READER
        .with(|settings| (settings.defer_tools, settings.add_cache_markers) = (true, true))
        .unwrap()
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, source @ ..] = data else { return };
    let Ok(source) = str::from_utf8(source) else { return };
    // Two are enough for tools to be deferred.
    let source = source.replacen('¶', &"Opens a valve. ".repeat(250), 3);
    let batched = ctxpress::batch(&source).map(|range| &source[range]);
    for request in batched.chain([&*source]) {
        let Some(done) = compress_soundly(&chosen(*choice, request), request) else { continue };
        let bare = request.trim_start_matches('\u{feff}');
        assert!(done.removed.iter().all(|range| bare.get(range.clone()).is_some()));
        assert_additions_are_sound(request);
    }
});

/// Deferring tools and adding cache markers leave JSON with the same turns, and are done once.
fn assert_additions_are_sound(request: &str) {
    let plain = READER.compress(request).unwrap();
    let added = ADDING.compress(request).expect("additions make no request invalid");
    if serde_json::from_str::<&RawValue>(&plain.request).is_ok() {
        serde_json::from_str::<&RawValue>(&added.request).expect("the output is JSON");
    }
    let again = ADDING.compress(&added.request).expect("the output can be read");
    assert_eq!(again.request, added.request, "nothing is added twice");
    assert_eq!(texts(&again), texts(&plain), "additions change no text");
}

fn texts(done: &Compressed) -> Vec<Vec<&str>> {
    done.before.iter().map(|turn| turn.parts.iter().map(|part| &*part.text).collect()).collect()
}
