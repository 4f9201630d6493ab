use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde_json::json;

/// Why one request was not compressed or not relayed. Only its sender sees the message.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{0}")]
    BadRequest(&'static str),
    #[error("x-ctxpress-preset must be one of: {0}")]
    UnknownPreset(String),
    #[error("no upstream serves this path; it must start with one of: {0}")]
    UnknownUpstream(String),
    #[error("a conversation over a WebSocket cannot be compressed; send it by POST")]
    WebSocket,
    #[error("the body stopped arriving")]
    Stalled,
    #[error("the body is over the limit of {0} bytes")]
    TooLarge(usize),
    #[error("the content encoding is not gzip, deflate, br or zstd")]
    UnknownEncoding,
    #[error("the body cannot be decoded as UTF-8 in its content encoding")]
    Undecodable,
    #[error(transparent)]
    Compression(#[from] ctxpress::Error),
    #[error("compression failed unexpectedly")]
    Panic,
    #[error("a {0} request cannot be compressed, and the proxy is strict")]
    Exempt(&'static str),
    #[error("the upstream could not be reached: {0}")]
    Unreachable(String),
    #[error("the upstream did not answer in time")]
    Timeout,
}

impl Failure {
    /// The status, and a name for metrics and clients.
    pub fn kind(&self) -> (StatusCode, &'static str) {
        match self {
            Self::BadRequest(_) | Self::UnknownPreset(_) => {
                (StatusCode::BAD_REQUEST, "bad_request")
            }
            Self::UnknownUpstream(_) => (StatusCode::NOT_FOUND, "unknown_upstream"),
            // Codex takes this status as its cue to use HTTP.
            Self::WebSocket => (StatusCode::UPGRADE_REQUIRED, "use_http"),
            Self::Stalled => (StatusCode::REQUEST_TIMEOUT, "client_timeout"),
            Self::TooLarge(_) => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Self::UnknownEncoding => (StatusCode::UNSUPPORTED_MEDIA_TYPE, "unknown_encoding"),
            Self::Undecodable => (StatusCode::BAD_REQUEST, "undecodable"),
            Self::Compression(_) => (StatusCode::BAD_REQUEST, "not_compressible"),
            Self::Panic => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
            Self::Exempt(_) => (StatusCode::FORBIDDEN, "compression_required"),
            Self::Unreachable(_) => (StatusCode::BAD_GATEWAY, "upstream_unreachable"),
            Self::Timeout => (StatusCode::GATEWAY_TIMEOUT, "upstream_timeout"),
        }
    }

    /// The message, without any part that could quote the request.
    pub fn discreet(&self) -> String {
        use ctxpress::{Error, WireError};
        match self {
            Self::Compression(Error::Request(WireError::Message { list, index, .. })) => {
                format!("{list}[{index}] is no message that ctxpress can read")
            }
            Self::Compression(Error::Request(WireError::Endpoint(_))) => {
                "it is for another endpoint".into()
            }
            Self::Compression(Error::Stage { stage, .. }) => format!("stage `{stage}` failed"),
            _ => self.to_string(),
        }
    }
}

impl IntoResponse for Failure {
    /// One shape that the OpenAI, Anthropic and Google SDKs can all read.
    fn into_response(self) -> Response {
        let (status, name) = self.kind();
        let message = format!("ctxpress: {self}");
        let error = json!({"type": name, "code": status.as_u16(), "message": message});
        let body = json!({"type": "error", "error": error}).to_string();
        (status, [(CONTENT_TYPE, "application/json")], body).into_response()
    }
}
