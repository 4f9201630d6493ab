//! Any text. Counts equal tiktoken-rs's, also when recounted after an edit.

#![no_main]

use ctxpress::tokens::Encoding;
use tiktoken_rs::{cl100k_base_singleton, o200k_base_singleton};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The edit: what lies between the first and the last `~` goes.
    let cut = text
        .split_once('~')
        .and_then(|(head, rest)| Some([head, rest.rsplit_once('~')?.1].concat()));
    for (encoding, oracle) in
        [(Encoding::O200k, o200k_base_singleton()), (Encoding::Cl100k, cl100k_base_singleton())]
    {
        let tokens = encoding.count(text);
        assert_eq!(tokens, oracle.count_ordinary(text), "{encoding:?}");
        if let Some(cut) = &cut {
            assert_eq!(encoding.recount(text, tokens, cut), encoding.count(cut), "{encoding:?}");
        }
    }
});
