//! Provider request formats, to and from the conversation model. Nothing else knows their JSON.
//!
//! A request is never rebuilt. Reading notes where each text stands in the source, and writing
//! splices new text into those places, so all that is not understood passes through byte for byte.
//! One reader serves every format: their keys do not clash, and real requests mix them (LangChain
//! messages hold Anthropic blocks, gateways put Gemini signatures in OpenAI calls).

mod batch;
mod billed;
mod block;
mod body;
mod caching;
mod call;
mod defer;
mod json;
mod media;
mod message;
mod object;
mod opaque;
mod overhead;
mod passages;
mod reader;
mod reasoning;
mod request;
mod role;
mod scan;
mod tools;

pub use batch::batch;
pub use body::Body;
pub use object::{closing_note, object_form};
pub use passages::PassagePlace;
pub use reasoning::Signed;
pub use request::Request;

/// The largest request, in bytes. No provider accepts more.
pub const MAX_BYTES: usize = 512 << 20;
/// The most messages of a request: twice what Anthropic accepts.
pub const MAX_MESSAGES: usize = 200_000;
/// The most blocks, calls and tools of a request, together. Content that is one string is none.
pub const MAX_PARTS: usize = 400_000;
/// The deepest nesting of a request's own JSON. JSON inside strings does not count.
pub const MAX_DEPTH: usize = 256;

/// Why a request cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum WireError {
    /// It holds nothing but white space.
    #[error("the input is empty: expected a JSON message list or request body")]
    Empty,
    /// It is over [`MAX_BYTES`].
    #[error("the request is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    /// It is over [`MAX_MESSAGES`].
    #[error("the request has more than the limit of {MAX_MESSAGES} messages")]
    TooManyMessages,
    /// It is over [`MAX_PARTS`].
    #[error("the request has more than the limit of {MAX_PARTS} blocks, calls and tools")]
    TooManyParts,
    /// It is nested deeper than [`MAX_DEPTH`].
    #[error("the request nests deeper than the limit of {MAX_DEPTH} levels, at byte {0}")]
    TooDeep(usize),
    /// It is not JSON.
    #[error("invalid JSON: {0}")]
    Json(serde_json::Error),
    /// It is JSON, but no request.
    #[error("expected a message list, or a body with `messages`, `input` or `contents`")]
    NoMessages,
    /// It is a list of requests, which [`batch`] takes apart.
    #[error("this is a list of requests, where one request is expected")]
    Batch,
    /// It is a line of a batch file, for an endpoint that takes no conversation.
    #[error("the request is for {0:?}; only chat completions and responses can be compressed")]
    Endpoint(String),
    /// One message is malformed.
    #[error("{list}[{index}]: {problem}")]
    Message {
        /// The list's key.
        list: &'static str,
        /// The message's position, from 0.
        index: usize,
        /// What is wrong with it.
        problem: String,
    },
}
