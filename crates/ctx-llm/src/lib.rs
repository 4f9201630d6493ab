//! Tier 2: a language model removes repeats from old turns and summarises them.
//!
//! [`Tier2`] is an ordinary [`Stage`](ctx_core::Stage) as far as the guard is concerned, so no
//! model can touch a system prompt, orphan a tool call or make a request longer. Unlike other
//! stages it does I/O and is not deterministic. It never fails a request: whatever goes wrong
//! leaves the Tier 1 result and a warning.
//!
//! The `http` feature adds back ends for OpenAI, Anthropic, Gemini and Ollama.

mod backend;
#[cfg(feature = "http")]
pub mod http;
mod select;
mod tier2;

pub use backend::{LlmBackend, LlmError};
pub use tier2::{Mode, Tier2, UnknownName};
