//! Reads the provider's token counts from a response as it passes, without holding it back.

use std::io::{self, Write};
use std::pin::Pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, ready};

use axum::body::{Bytes, HttpBody};
use axum::http::response::Parts;
use hyper::body::{Frame, Incoming, SizeHint};
use regex::bytes::Regex;

use crate::coding::Coding;
use crate::metrics::Metrics;
use crate::route::Api;

/// One pattern serves JSON, SSE and NDJSON alike. It cannot match in what the model wrote, since
/// quotes in a string are escaped, and usage follows any tool arguments that it could match.
static COUNT: LazyLock<Regex> = LazyLock::new(|| {
    let input = "prompt_tokens|input_tokens|promptTokenCount|prompt_eval_count";
    let cached = "cached_tokens|cache_read_input_tokens|cachedContentTokenCount";
    let written = "cache_write_tokens|cache_creation_input_tokens";
    let pattern = format!(r#"(?-u)"(?:({input})|({cached})|({written}))" ?: ?([1-9]\d{{0,11}})\D"#);
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Longer than any match, so that one split between chunks is still found.
const OVERLAP: usize = 64;
/// Decoding stops here, so that a small response cannot buy much work.
const MAX_SCANNED: usize = 256 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    pub input: u64,
    pub cached: u64,
    pub written: u64,
}

/// Keeps the last value of each count, since streams repeat running totals, and reports on drop.
struct Scanner<F: FnMut(Usage)> {
    window: Vec<u8>,
    scanned: usize,
    usage: Usage,
    report: F,
}

impl<F: FnMut(Usage)> Scanner<F> {
    fn new(report: F) -> Self {
        Self { window: Vec::new(), scanned: 0, usage: Usage::default(), report }
    }
}

impl<F: FnMut(Usage)> Write for Scanner<F> {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        self.scanned += chunk.len();
        if self.scanned > MAX_SCANNED {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.window.extend_from_slice(chunk);
        for found in COUNT.captures_iter(&self.window) {
            let count = match (found.get(1), found.get(2)) {
                (Some(_), _) => &mut self.usage.input,
                (_, Some(_)) => &mut self.usage.cached,
                _ => &mut self.usage.written,
            };
            *count = String::from_utf8_lossy(&found[4]).parse().unwrap_or(0);
        }
        self.window.drain(..self.window.len().saturating_sub(OVERLAP));
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<F: FnMut(Usage)> Drop for Scanner<F> {
    fn drop(&mut self) {
        (self.report)(self.usage);
    }
}

/// The upstream's body, frame for frame.
pub(crate) struct Tap {
    body: Incoming,
    scanner: Option<Box<dyn Write + Send>>,
    broke: Option<hyper::Error>,
    metrics: Arc<Metrics>,
}

impl Tap {
    pub fn new(head: &Parts, body: Incoming, api: Option<Api>, metrics: Arc<Metrics>) -> Self {
        let billed = api.filter(|api| *api != Api::Count && head.status.is_success());
        let scanner = billed.and_then(|api| {
            let metrics = metrics.clone();
            let scanner = Scanner::new(move |usage| metrics.usage(api, usage));
            Coding::of(&head.headers).ok()?.decoder(scanner).ok()
        });
        metrics.open_responses.inc();
        Self { body, scanner, broke: None, metrics }
    }
}

impl HttpBody for Tap {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, hyper::Error>>> {
        if let Some(error) = self.broke.take() {
            return Poll::Ready(Some(Err(error)));
        }
        match ready!(Pin::new(&mut self.body).poll_frame(context)) {
            Some(Ok(frame)) => {
                if let Some(data) = frame.data_ref() {
                    self.scanner.take_if(|s| s.write_all(data).and_then(|()| s.flush()).is_err());
                }
                Poll::Ready(Some(Ok(frame)))
            }
            // The error aborts the client's connection, so first let what came before it be flushed.
            Some(Err(error)) => {
                self.metrics.failure("upstream_broke_off");
                self.broke = Some(error);
                context.waker().wake_by_ref();
                Poll::Pending
            }
            None => Poll::Ready(None),
        }
    }

    fn is_end_stream(&self) -> bool {
        self.broke.is_none() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.metrics.open_responses.dec();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_found_wherever_the_stream_is_split() {
        let stream = br#"data: {"usage":{"input_tokens":12,"cache_read_input_tokens": 3400}}
            data: {"usage":{"input_tokens":0,"cache_creation_input_tokens":56}}
            data: {"text":"{\"cached_tokens\": 999}"}"#;
        for size in 1..stream.len() {
            let mut usage = Usage::default();
            let mut scanner = Scanner::new(|found| usage = found);
            stream.chunks(size).for_each(|chunk| scanner.write_all(chunk).unwrap());
            drop(scanner);
            assert_eq!(usage, Usage { input: 12, cached: 3400, written: 56 }, "{size}");
        }
    }
}
