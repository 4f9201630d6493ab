//! Any text. Blocks and sentences cover it in order, and are the same for CRLF as for LF.

#![no_main]

use std::ops::Range;

use ctx_text::layout::{BlockKind, is_english, sentences, split_blocks};

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert_covers(text, split_blocks(text).into_iter().map(|block| block.range));
    assert_covers(text, sentences(text));
    if !text.contains('\r') {
        let crlf = text.replace('\n', "\r\n");
        assert_eq!(shape(text), shape(&crlf));
        assert_eq!(is_english(text), is_english(&crlf));
    }
});

/// Slicing panics if the ranges overlap, run backwards or split a character.
fn assert_covers(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) {
    let mut at = 0;
    for range in ranges {
        assert_eq!(text[at..range.start].trim(), "");
        assert!(!text[range.clone()].is_empty());
        at = range.end;
    }
    assert_eq!(text[at..].trim(), "");
}

fn shape(text: &str) -> Vec<(BlockKind, Vec<String>)> {
    let blocks = split_blocks(text).into_iter().map(|block| {
        let text = &text[block.range];
        (
            block.kind,
            sentences(text).into_iter().map(|range| text[range].replace('\r', "")).collect(),
        )
    });
    blocks.collect()
}
