use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use ureq::http::header::AUTHORIZATION;
use ureq::http::{HeaderMap, HeaderValue, Uri};

use crate::UnknownName;

/// A wire protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    /// Chat Completions, which llama.cpp, vLLM and most gateways also speak.
    OpenAi,
    /// Anthropic Messages.
    Anthropic,
    /// Gemini `generateContent`.
    Gemini,
    /// Ollama `/api/chat`.
    Ollama,
}

impl FromStr for Provider {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        match name.to_ascii_lowercase().as_str() {
            "openai" => Ok(Self::OpenAi),
            "anthropic" | "claude" => Ok(Self::Anthropic),
            "gemini" => Ok(Self::Gemini),
            "ollama" => Ok(Self::Ollama),
            _ => Err(UnknownName("openai, anthropic, gemini or ollama")),
        }
    }
}

/// A credential. `Debug` does not show it.
#[derive(Clone, PartialEq, Eq)]
pub enum Key {
    /// An API key, sent in the provider's own header.
    Api(String),
    /// A token, sent as `Authorization: Bearer`.
    Bearer(String),
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

/// Where a model is and how to call it.
#[derive(Clone, Debug)]
pub struct Config {
    /// The protocol.
    pub provider: Provider,
    /// The model's name.
    pub model: String,
    /// The server, as the provider's SDK takes it: only OpenAI's includes `/v1`.
    /// `None` is the provider's own.
    pub base_url: Option<String>,
    /// The credential. It is optional for Ollama and with a `base_url`.
    pub key: Option<Key>,
    /// The time allowed for one call, retries included.
    pub timeout: Duration,
}

/// What is wrong with a [`Config`]. No variant quotes a value, which might hold a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    /// The provider needs a key, and there is none.
    #[error("no API key: set {0}")]
    MissingKey(&'static str),
    /// The key cannot go in a header.
    #[error("the API key holds characters that HTTP does not allow")]
    BadKey,
    /// The base URL is unusable.
    #[error("the base URL must be http(s)://host[:port][/path], with no user name or query")]
    BadUrl,
    /// The model's name is unusable.
    #[error("the model name is empty or holds characters that a URL does not allow")]
    BadModel,
}

impl Config {
    /// The default of [`Self::timeout`].
    pub const TIMEOUT: Duration = Duration::from_secs(60);

    /// Takes the key and base URL from the variables that the provider's SDK reads.
    pub fn from_env(provider: Provider, model: impl Into<String>) -> Self {
        Self::from_variables(provider, model, |name| std::env::var(name).ok())
    }

    /// Like [`Self::from_env`], with the variables looked up by `variable`.
    pub fn from_variables(
        provider: Provider,
        model: impl Into<String>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Self {
        let get = |name| Some(variable(name)?.trim().to_owned()).filter(|value| !value.is_empty());
        let key = get(provider.key_variable()).map(Key::Api);
        let (base_url, other_key) = match provider {
            Provider::OpenAi => (get("OPENAI_BASE_URL"), None),
            Provider::Anthropic => {
                (get("ANTHROPIC_BASE_URL"), get("ANTHROPIC_AUTH_TOKEN").map(Key::Bearer))
            }
            Provider::Gemini => {
                (get("GOOGLE_GEMINI_BASE_URL"), get("GEMINI_API_KEY").map(Key::Api))
            }
            Provider::Ollama => (get("OLLAMA_HOST"), None),
        };
        let key = key.or(other_key);
        Self { provider, model: model.into(), base_url, key, timeout: Self::TIMEOUT }
    }

    pub(super) fn url(&self) -> Result<Uri, ConfigError> {
        if self.model.trim().is_empty() {
            return Err(ConfigError::BadModel);
        }
        let (default, path) = match self.provider {
            Provider::OpenAi => ("https://api.openai.com/v1", "/chat/completions".into()),
            Provider::Anthropic => ("https://api.anthropic.com", "/v1/messages".into()),
            Provider::Gemini => {
                ("https://generativelanguage.googleapis.com", gemini_path(&self.model)?)
            }
            Provider::Ollama => ("127.0.0.1", "/api/chat".into()),
        };
        let base = self.base_url.as_deref().unwrap_or(default).trim_end_matches('/');
        let url = match self.provider {
            Provider::Ollama if !base.contains("://") => ollama_url(base) + &path,
            _ => format!("{base}{path}"),
        };
        let usable = |url: &Uri| {
            matches!(url.scheme_str(), Some("http" | "https"))
                && url.authority().is_some_and(|authority| !authority.as_str().contains('@'))
                && !base.contains(['?', '#'])
        };
        url.parse().ok().filter(usable).ok_or(ConfigError::BadUrl)
    }

    pub(super) fn headers(&self) -> Result<HeaderMap, ConfigError> {
        let mut headers = HeaderMap::new();
        headers.insert("content-type", HeaderValue::from_static("application/json"));
        if self.provider == Provider::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        let (name, value) = match (&self.key, self.provider) {
            (None, Provider::Ollama) => return Ok(headers),
            (None, _) if self.base_url.is_some() => return Ok(headers),
            (None, provider) => return Err(ConfigError::MissingKey(provider.key_variable())),
            (Some(Key::Api(key)), Provider::Anthropic) => ("x-api-key", key.clone()),
            (Some(Key::Api(key)), Provider::Gemini) => ("x-goog-api-key", key.clone()),
            (Some(Key::Api(key) | Key::Bearer(key)), _) => {
                (AUTHORIZATION.as_str(), format!("Bearer {key}"))
            }
        };
        let mut value = HeaderValue::try_from(value).map_err(|_| ConfigError::BadKey)?;
        value.set_sensitive(true);
        headers.insert(name, value);
        Ok(headers)
    }
}

impl Provider {
    fn key_variable(self) -> &'static str {
        match self {
            Self::OpenAi => "OPENAI_API_KEY",
            Self::Anthropic => "ANTHROPIC_API_KEY",
            Self::Gemini => "GOOGLE_API_KEY",
            Self::Ollama => "OLLAMA_API_KEY",
        }
    }
}

fn gemini_path(model: &str) -> Result<String, ConfigError> {
    let model = model.strip_prefix("models/").unwrap_or(model);
    let is_plain = model.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    is_plain.then(|| format!("/v1beta/models/{model}:generateContent")).ok_or(ConfigError::BadModel)
}

/// Ollama lets its host go without a scheme, a port or a name.
fn ollama_url(host: &str) -> String {
    let (authority, path) = host.split_at(host.find('/').unwrap_or(host.len()));
    let name = if authority.starts_with(':') { "127.0.0.1" } else { "" };
    let port = if authority.contains(':') && !authority.ends_with(']') { "" } else { ":11434" };
    format!("http://{name}{authority}{port}{path}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(provider: Provider, variables: &[(&str, &str)]) -> Config {
        let find = |name: &str| variables.iter().find(|(key, _)| *key == name);
        Config::from_variables(provider, "m", |name| Some(find(name)?.1.to_owned()))
    }

    #[test]
    fn ollama_hosts_take_every_short_form() {
        for (host, url) in [
            ("", "http://127.0.0.1:11434/api/chat"),
            ("gpu", "http://gpu:11434/api/chat"),
            (":99", "http://127.0.0.1:99/api/chat"),
            ("[::1]/llm/", "http://[::1]:11434/llm/api/chat"),
            ("https://gpu.example", "https://gpu.example/api/chat"),
        ] {
            assert_eq!(config(Provider::Ollama, &[("OLLAMA_HOST", host)]).url().unwrap(), url);
        }
    }

    #[test]
    fn the_second_key_variable_is_a_fallback() {
        let both = [("GOOGLE_API_KEY", "first"), ("GEMINI_API_KEY", "second")];
        assert_eq!(config(Provider::Gemini, &both).headers().unwrap()["x-goog-api-key"], "first");
        let token = [("ANTHROPIC_API_KEY", ""), ("ANTHROPIC_AUTH_TOKEN", "token\n")];
        let headers = config(Provider::Anthropic, &token).headers().unwrap();
        assert_eq!(headers["authorization"], "Bearer token");
    }

    #[test]
    fn mistakes_are_named_without_quoting_secrets() {
        let missing = config(Provider::OpenAi, &[]).headers();
        assert_eq!(missing, Err(ConfigError::MissingKey("OPENAI_API_KEY")));
        let broken = config(Provider::OpenAi, &[("OPENAI_API_KEY", "sk-\nsecret")]);
        assert_eq!(broken.headers(), Err(ConfigError::BadKey));
        assert!(!format!("{broken:?}").contains("secret"));
        for url in ["llm.example", "ftp://llm.example", "http://u:p@llm.example", "http://a/?k=1"] {
            let config = config(Provider::OpenAi, &[("OPENAI_BASE_URL", url)]);
            assert_eq!(config.url(), Err(ConfigError::BadUrl), "{url}");
        }
        let model = Config { model: "a/../b".into(), ..config(Provider::Gemini, &[]) };
        assert_eq!(model.url(), Err(ConfigError::BadModel));
    }
}
