/// A language model, or anything else that can do its two jobs. Calls block.
pub trait LlmBackend: Send + Sync {
    /// The positions of the turns to keep. Positions out of range are ignored.
    ///
    /// Each turn is a JSON object with `role`, `text` and, if it makes any, `calls`.
    /// By default all are kept.
    fn deduplicate(&self, turns: &[String]) -> Result<Vec<usize>, LlmError> {
        Ok((0..turns.len()).collect())
    }

    /// A summary of at most `max_tokens` tokens. The transcript has one such turn a line.
    fn summarize(&self, transcript: &str, max_tokens: usize) -> Result<String, LlmError>;
}

/// Why a model gave no usable answer. Its text reaches logs, so it holds no key or conversation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LlmError {
    /// No answer came in the time allowed.
    #[error("the model did not answer in time")]
    Timeout,
    /// The connection could not be made, or broke.
    #[error("the model could not be reached: {0}")]
    Connection(String),
    /// The provider answered with an error.
    #[error("the provider answered HTTP {status}{}", code.as_ref().map(|code| format!(" ({code})")).unwrap_or_default())]
    Status {
        /// The HTTP status.
        status: u16,
        /// The provider's name for the error, such as `invalid_api_key`.
        code: Option<String>,
    },
    /// The model or a filter declined.
    #[error("the model refused")]
    Refused,
    /// The answer ran into the token limit.
    #[error("the answer was cut off at the token limit")]
    Truncated,
    /// The answer has no text.
    #[error("the answer was blank")]
    Blank,
    /// The answer is not in the form that was asked for.
    #[error("the answer was not in the expected form")]
    Malformed,
    /// The summary is over its limit, or would not make the request smaller.
    #[error("the summary was too long")]
    TooLong,
    /// A failure of a custom back end.
    #[error("{0}")]
    Other(String),
}
