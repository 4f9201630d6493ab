//! Holds a request's body without losing the means to forward it.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use futures_util::{StreamExt, stream};
use tokio::time::timeout;

use crate::failure::Failure;
use crate::lanes::{Lanes, Share};

/// A buffer grows by this factor towards the size that was declared, which may be a lie.
const GROWTH: usize = 16;

/// A body on its way upstream.
pub(crate) enum Payload {
    Whole(Bytes),
    Stream(Body),
}

impl From<Payload> for Body {
    fn from(payload: Payload) -> Self {
        match payload {
            Payload::Whole(bytes) => bytes.into(),
            Payload::Stream(body) => body,
        }
    }
}

/// A body in memory, and its share of the budget.
pub(crate) struct Held {
    pub bytes: Bytes,
    pub share: Share,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// The share is freed once the last byte has been sent.
impl From<Held> for Payload {
    fn from(held: Held) -> Self {
        Self::Whole(Bytes::from_owner(held))
    }
}

pub(crate) enum Intake {
    Held(Held),
    /// The body is over the limit. This still yields all of it.
    TooLarge(Payload),
}

/// Reads a body of up to `limit` bytes, as fast as the budget allows. The client may pause for
/// `patience` at a time.
pub(crate) async fn take(
    body: Body,
    limit: usize,
    patience: Duration,
    lanes: &Lanes,
) -> Result<Intake, Failure> {
    let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    if declared > limit {
        return Ok(Intake::TooLarge(Payload::Stream(body)));
    }
    let (mut bytes, mut share) = (Vec::new(), lanes.share(declared));
    let mut chunks = body.into_data_stream();
    while let Some(chunk) = timeout(patience, chunks.next()).await.or(Err(Failure::Stalled))? {
        let chunk = chunk.or(Err(Failure::BadRequest("the body broke off")))?;
        lanes.grow(&mut share, chunk.len()).await;
        if bytes.spare_capacity_mut().len() < chunk.len() {
            let capacity = declared.min((bytes.len() + chunk.len()) * GROWTH);
            bytes.reserve(capacity.saturating_sub(bytes.len()));
        }
        bytes.extend_from_slice(&chunk);
        // A fast upload would otherwise keep this thread from every other connection.
        if bytes.len() != declared {
            tokio::task::yield_now().await;
        }
        if bytes.len() > limit {
            let start = stream::iter([Ok(Bytes::from_owner(Held { bytes: bytes.into(), share }))]);
            return Ok(Intake::TooLarge(Payload::Stream(Body::from_stream(start.chain(chunks)))));
        }
    }
    Ok(Intake::Held(Held { bytes: bytes.into(), share }))
}
