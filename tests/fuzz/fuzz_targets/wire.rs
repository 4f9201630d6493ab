//! One byte of settings, then a request in any format.

#![no_main]

use ctx_fuzz::{chosen, compress_soundly};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, request @ ..] = data else { return };
    let Ok(request) = str::from_utf8(request) else { return };
    compress_soundly(&chosen(*choice, request), request);
});
