//! A command's output. Folds lose nothing.

#![no_main]

use std::sync::LazyLock;

use ctx_fuzz::script::repeated;
use ctx_fuzz::unfold::unfold;
use ctx_fuzz::{fresh_result, only};
use ctx_output::is_error_line;
use ctxpress::ContextManager;

static LOW: LazyLock<ContextManager> = LazyLock::new(|| only("low", &["logs"]));
static HIGH: LazyLock<ContextManager> =
    LazyLock::new(|| only("high", &["html", "dense", "logs", "listing"]));

libfuzzer_sys::fuzz_target!(|text: &str| {
    let log = repeated(text);
    fresh_result(&HIGH, &log);
    let folded = fresh_result(&LOW, &log);
    // Terminal codes are drawn and not kept, JSON strings are folded inside, and the reader would
    // take a log's own copy of a fold's note for one.
    let is_plain = !log.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t'))
        && !log.trim_start().starts_with(['{', '[', '"'])
        && !["in all]", "fills the {}]"].iter().any(|note| log.contains(note));
    if !is_plain {
        return;
    }
    assert_eq!(words(&unfold(&folded).join("\n")), words(&log), "{log}\nbecame\n{folded}");
    // The time that opens an error line may become a template's slot.
    let is_untimed = |line: &&String| line.matches(':').count() < 2;
    for line in words(&log).iter().filter(is_untimed).filter(|line| is_error_line(line)) {
        assert!(words(&folded).contains(line), "the error line {line:?} is not whole in\n{folded}");
    }
});

/// The lines that are not blank, without padding.
fn words(text: &str) -> Vec<String> {
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.filter(|line| !line.is_empty()).collect()
}
