//! Watches a response as it passes, without holding it back.

use std::io::Write;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use axum::body::{Bytes, HttpBody};
use axum::http::response::Parts;
use hyper::body::{Frame, Incoming, SizeHint};

use crate::coding::Coding;
use crate::journal::Entry;
use crate::usage::Scanner;

/// The upstream's body, frame for frame.
pub(crate) struct Tap {
    body: Incoming,
    /// It reports as it is dropped, so it must stand ahead of the entry that takes the report.
    scanner: Option<Box<dyn Write + Send>>,
    broke: Option<hyper::Error>,
    entry: Entry,
}

impl Tap {
    pub fn new(head: &Parts, body: Incoming, entry: Entry) -> Self {
        let scanner = entry
            .usage_sink()
            .and_then(|report| Coding::of(&head.headers).ok()?.decoder(Scanner::new(report)).ok());
        Self { body, scanner, broke: None, entry }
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
                self.entry.blame("upstream_broke_off");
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
