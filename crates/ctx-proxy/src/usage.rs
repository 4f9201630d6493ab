//! Finds the provider's token counts in a response, whatever its format and however it is split.

use std::io::{self, Write};
use std::ops::AddAssign;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::Serialize;

/// One pattern serves JSON, SSE, NDJSON and Bedrock's frames alike. It cannot match in what the
/// model wrote, since quotes in a string are escaped, and usage follows any tool arguments that it
/// could match.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let input = "prompt_tokens|input_tokens|promptTokenCount|total_input_tokens|inputTokens|\
                 prompt_eval_count";
    let cached = "cached_tokens|cache_read_input_tokens|cachedContentTokenCount|\
                  total_cached_tokens|cacheReadInputTokens";
    let written = "cache_write_tokens|cache_creation_input_tokens|cacheWriteInputTokens";
    let count = format!(r#""(?:({input})|({cached})|({written}))" ?: ?([1-9]\d{{0,11}})\D"#);
    Regex::new(&format!(r#"(?-u){count}|"iterations" ?: ?\["#)).expect("the pattern is valid")
});

/// Longer than any match, so that one split between chunks is still found.
const OVERLAP: usize = 64;
/// Decoding stops here, so that a small response cannot buy much work.
const MAX_SCANNED: usize = 256 << 20;

/// Input tokens, as a provider reported them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    /// All of them, cached or not.
    pub input: u64,
    /// Those read from the cache.
    pub cached: u64,
    /// Those written to it.
    pub written: u64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.cached += other.cached;
        self.written += other.written;
    }
}

/// Reports on drop, with `input` as the provider means it.
pub(crate) struct Scanner<F: FnMut(Usage)> {
    unread: Vec<u8>,
    scanned: usize,
    /// The last value of each count, since streams repeat running totals.
    latest: Usage,
    /// The sum over Anthropic's latest list of `iterations`, of which `latest` leaves some out.
    iterations: Usage,
    /// The brackets open within that list, its own included.
    depth: usize,
    report: F,
}

impl<F: FnMut(Usage)> Scanner<F> {
    pub fn new(report: F) -> Self {
        let none = Usage::default();
        Self { unread: Vec::new(), scanned: 0, latest: none, iterations: none, depth: 0, report }
    }
}

/// The depth after these bytes, which stays at zero once the list has closed.
fn deepen(depth: usize, bytes: &[u8]) -> usize {
    let step = |depth: usize, byte: &u8| {
        (depth > 0).then(|| depth + usize::from(*byte == b'[') - usize::from(*byte == b']'))
    };
    bytes.iter().try_fold(depth, step).unwrap_or(0)
}

impl<F: FnMut(Usage)> Write for Scanner<F> {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        self.scanned += chunk.len();
        if self.scanned > MAX_SCANNED {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.unread.extend_from_slice(chunk);
        let mut read = 0;
        for found in FIELD.captures_iter(&self.unread) {
            let whole = found.get_match();
            self.depth = deepen(self.depth, &self.unread[read..whole.start()]);
            read = whole.end();
            let Some(digits) = found.get(4) else {
                (self.depth, self.iterations) = (1, Usage::default());
                continue;
            };
            let value: u64 = String::from_utf8_lossy(digits.as_bytes()).parse().unwrap_or(0);
            let usage = if self.depth > 0 { &mut self.iterations } else { &mut self.latest };
            let count = match (found.get(1), found.get(2)) {
                (Some(_), _) => &mut usage.input,
                (_, Some(_)) => &mut usage.cached,
                _ => &mut usage.written,
            };
            *count = if self.depth > 0 { count.saturating_add(value) } else { value };
        }
        let done = read.max(self.unread.len().saturating_sub(OVERLAP));
        self.depth = deepen(self.depth, &self.unread[read..done]);
        self.unread.drain(..done);
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<F: FnMut(Usage)> Drop for Scanner<F> {
    fn drop(&mut self) {
        let has_iterations = self.iterations != Usage::default();
        (self.report)(if has_iterations { self.iterations } else { self.latest });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_found_wherever_split(stream: &str, [input, cached, written]: [u64; 3]) {
        for size in 1..=stream.len() {
            let mut usage = Usage::default();
            let mut scanner = Scanner::new(|found| usage = found);
            stream.as_bytes().chunks(size).for_each(|chunk| scanner.write_all(chunk).unwrap());
            drop(scanner);
            assert_eq!(usage, Usage { input, cached, written }, "{size}");
        }
    }

    #[test]
    fn the_last_value_of_each_count_is_kept() {
        let stream = r#"data: {"usage":{"input_tokens":12,"cache_read_input_tokens": 3400}}
            data: {"usage":{"input_tokens":0,"cache_creation_input_tokens":56}}
            data: {"text":"{\"cached_tokens\": 999}"}"#;
        assert_found_wherever_split(stream, [12, 3400, 56]);
    }

    #[test]
    fn iterations_are_summed_once() {
        let event = r#"data: {"usage":{"iterations":[
            {"type":"compaction","input_tokens":9000,"notes":[],"cache_read_input_tokens":70},
            {"type":"message","input_tokens":400,"cache_read_input_tokens":5}
            ],"input_tokens":400,"cache_read_input_tokens":5}}"#;
        assert_found_wherever_split(&event.repeat(2), [9400, 75, 0]);
    }

    #[test]
    fn a_tools_own_iterations_are_not_usage() {
        let reply = r#"{"input":{"iterations":[1,2]},"usage":{"input_tokens":8,"iterations":[]}}"#;
        assert_found_wherever_split(reply, [8, 0, 0]);
    }
}
