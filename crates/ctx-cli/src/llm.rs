//! The options of Tier 2.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::Result;
use ctx_llm::http::{Config, HttpBackend, Provider};
use ctx_llm::{Mode, Tier2};

use crate::seconds;

#[derive(clap::Args)]
#[command(next_help_heading = "Tier 2")]
pub struct Flags {
    /// Send old turns to a model for a summary: openai, anthropic, gemini or ollama
    #[arg(long, value_name = "PROVIDER", requires = "llm_model")]
    llm: Option<Provider>,
    /// The model that summarises
    #[arg(long, value_name = "MODEL", requires = "llm")]
    llm_model: Option<String>,
    /// Its server [default: from the provider's usual variable, else the provider's own]
    #[arg(long, value_name = "URL", requires = "llm")]
    llm_base_url: Option<String>,
    /// replace_all, dedupe_only or summarize_only
    #[arg(long, value_name = "MODE", requires = "llm", default_value = "replace_all")]
    llm_mode: Mode,
    /// Make no call while the old turns are shorter than this
    #[arg(long, value_name = "N", requires = "llm", default_value_t = Tier2::MIN_INPUT_CHARS)]
    llm_min_input_chars: usize,
    /// The longest summary [default: 2048]
    #[arg(long, value_name = "N", requires = "llm")]
    llm_max_summary_tokens: Option<NonZeroUsize>,
    /// The time for one call, retries included [default: 60]
    #[arg(long, value_name = "SECONDS", requires = "llm", value_parser = seconds::parse)]
    llm_timeout: Option<Duration>,
}

impl Flags {
    pub fn tier2(&self) -> Result<Option<Tier2>> {
        let Some((provider, model)) = self.llm.zip(self.llm_model.as_ref()) else {
            return Ok(None);
        };
        let mut config = Config::from_env(provider, model);
        config.base_url = self.llm_base_url.clone().or(config.base_url);
        config.timeout = self.llm_timeout.unwrap_or(config.timeout);
        let tier2 = Tier2::new(HttpBackend::new(config)?);
        Ok(Some(Tier2 {
            mode: self.llm_mode,
            min_input_chars: self.llm_min_input_chars,
            max_summary_tokens: self
                .llm_max_summary_tokens
                .map_or(tier2.max_summary_tokens, Into::into),
            ..tier2
        }))
    }
}
