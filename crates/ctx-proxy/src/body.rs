//! Holds a request's body for compression without losing the means to forward it.

use axum::body::{Body, Bytes, HttpBody};
use futures_util::{StreamExt, stream};

use crate::failure::Failure;

pub(crate) enum Held {
    Whole(Bytes),
    /// The body is over the limit. This still yields all of it.
    TooLarge(Body),
}

pub(crate) async fn hold(body: Body, limit: usize) -> Result<Held, Failure> {
    if body.size_hint().lower() > limit as u64 {
        return Ok(Held::TooLarge(body));
    }
    let mut chunks = body.into_data_stream();
    let mut held = Vec::new();
    while let Some(chunk) = chunks.next().await {
        held.extend_from_slice(&chunk.or(Err(Failure::BadRequest("the body broke off")))?);
        if held.len() > limit {
            let start = stream::iter([Ok(Bytes::from(held))]);
            return Ok(Held::TooLarge(Body::from_stream(start.chain(chunks))));
        }
    }
    Ok(Held::Whole(held.into()))
}
