//! One byte of settings, then a tool's output, which is sent new and old, as a command's and a file's.

#![no_main]

use ctx_fuzz::script::{messages, repeated};
use ctx_fuzz::{chosen, compress_in_turn, compress_soundly};
use ctxpress::Compressed;
use serde_json::json;

/// Enough later steps for a result to be old.
const LATER_STEPS: usize = 12;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, output @ ..] = data else { return };
    let output = String::from_utf8_lossy(output).replace('§', "");
    // One of them for each input, since a fuzzer gains more from many quick runs.
    let kind = ['c', 'c', 'r', 'n'][output.len() % 4];
    let fresh = format!("§uWhy does `start_pump` fail?§{kind}{output}");
    let request = json!(messages(&fresh)).to_string();
    let done = compress_soundly(&chosen(*choice, &request), &request).expect("it is valid");
    if kind != 'c' {
        assert_lines_arrive(&repeated(&output), &done);
    }
    let half = &output[..output.floor_char_boundary(output.len() / 2)];
    let later: String = (0..LATER_STEPS).map(|step| format!("§cstep {step} is done")).collect();
    compress_in_turn(*choice, &messages(&format!("{fresh}§e{half}§{kind}{half}{later}")));
});

/// A file that was just read loses its line numbers at most, unless a marker says so.
fn assert_lines_arrive(file: &str, done: &Compressed) {
    let Some(read) = done.after.last().and_then(|turn| turn.parts.first()) else { return };
    let has_own_numbers = file.lines().any(|line| ctx_output::numbered(line).is_some());
    if read.text.gaps().next().is_none() && !has_own_numbers {
        let mut sent = read.text.lines();
        for line in file.lines() {
            assert!(sent.any(|it| it.ends_with(line)), "{line:?} is not in {:?}", read.text);
        }
    }
}
