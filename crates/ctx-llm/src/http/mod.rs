//! Back ends for OpenAI (and servers that imitate it), Anthropic, Gemini and Ollama.
//!
//! ```no_run
//! use ctx_llm::Tier2;
//! use ctx_llm::http::{Config, HttpBackend, Provider};
//!
//! let config = Config::from_env(Provider::Anthropic, "claude-haiku-4-5");
//! let tier2 = Tier2::new(HttpBackend::new(config)?);
//! # Ok::<(), ctx_llm::http::ConfigError>(())
//! ```

mod config;
mod prompt;
mod protocol;
mod transport;

use serde_json::Value;

pub use config::{Config, ConfigError, Key, Provider};

use crate::{LlmBackend, LlmError};
use prompt::Prompt;
use transport::Endpoint;

type Post = dyn Fn(&Value) -> Result<Value, LlmError> + Send + Sync;

/// A model behind a provider's HTTP API.
pub struct HttpBackend {
    provider: Provider,
    model: String,
    post: Box<Post>,
}

impl HttpBackend {
    /// Checks the configuration. Nothing is sent yet.
    pub fn new(config: Config) -> Result<Self, ConfigError> {
        let endpoint = Endpoint::new(config.url()?, config.headers()?, config.timeout);
        Ok(Self::with_transport(config.provider, config.model, move |body| endpoint.post(body)))
    }

    /// The same prompts and checks, over a client of your own. `post` gets the body of a request
    /// in the provider's format, and returns the body of the reply.
    pub fn with_transport(
        provider: Provider,
        model: impl Into<String>,
        post: impl Fn(&Value) -> Result<Value, LlmError> + Send + Sync + 'static,
    ) -> Self {
        Self { provider, model: model.into(), post: Box::new(post) }
    }

    fn ask(&self, prompt: &Prompt) -> Result<String, LlmError> {
        let reply = (self.post)(&protocol::request(self.provider, &self.model, prompt))?;
        protocol::answer(self.provider, &reply)
    }
}

impl LlmBackend for HttpBackend {
    fn deduplicate(&self, turns: &[String]) -> Result<Vec<usize>, LlmError> {
        prompt::turns_to_keep(&self.ask(&prompt::deduplicate(turns))?, turns.len())
    }

    fn summarize(&self, transcript: &str, max_tokens: usize) -> Result<String, LlmError> {
        self.ask(&prompt::summarize(transcript, max_tokens))
    }
}
