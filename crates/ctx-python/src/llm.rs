//! Tier 2: the library's back ends for Python, and Python's for the library.

use std::sync::Arc;
use std::time::Duration;

use ctx_llm::http::{Config, HttpBackend, Key, Provider};
use ctx_llm::{LlmBackend, LlmError, Tier2};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::convert::{self, Source};
use crate::errors::{self, LLMError, config_error};
use crate::workers;

/// One of the library's back ends.
#[pyclass(frozen, module = "ctxpress._native")]
pub struct Backend {
    http: Arc<HttpBackend>,
    /// Whether requests go through the user's client, which stays on the calling thread.
    calls_python: bool,
}

#[pymethods]
impl Backend {
    /// Speaks HTTP itself. What is not given comes from the environment.
    #[new]
    fn new(
        provider: &str,
        model: String,
        base_url: Option<String>,
        api_key: Option<String>,
        timeout: f64,
    ) -> PyResult<Self> {
        let mut config = Config::from_env(provider_named(provider)?, model);
        config.base_url = base_url.or(config.base_url);
        config.key = api_key.map(Key::Api).or(config.key);
        config.timeout = Duration::try_from_secs_f64(timeout)
            .map_err(|_| config_error("timeout must be a number of seconds, 0 or more"))?;
        Ok(Self {
            http: HttpBackend::new(config).map_err(config_error)?.into(),
            calls_python: false,
        })
    }

    /// Hands each request body to `post`, which returns the reply.
    #[staticmethod]
    fn through(provider: &str, model: String, post: Py<PyAny>) -> PyResult<Self> {
        let transport = move |body: &serde_json::Value| {
            let reply = ask(|py| {
                Ok(Source::of(&post.bind(py).call1((convert::from_json(py, body)?,))?)?.json)
            })?;
            serde_json::from_str(&reply).map_err(|_| LlmError::Malformed)
        };
        let http = HttpBackend::with_transport(provider_named(provider)?, model, transport);
        Ok(Self { http: http.into(), calls_python: true })
    }

    fn summarize(&self, py: Python<'_>, text: String, max_tokens: usize) -> PyResult<String> {
        self.answer(py, move |http| http.summarize(&text, max_tokens))
    }

    fn deduplicate(&self, py: Python<'_>, turns: Vec<String>) -> PyResult<Vec<usize>> {
        self.answer(py, move |http| http.deduplicate(&turns))
    }
}

fn provider_named(name: &str) -> PyResult<Provider> {
    name.parse().map_err(config_error)
}

impl Backend {
    fn answer<T: Send + 'static>(
        &self,
        py: Python<'_>,
        call: impl FnOnce(&HttpBackend) -> Result<T, LlmError> + Send + 'static,
    ) -> PyResult<T> {
        let http = self.http.clone();
        let call = move || errors::calling_back(|| Ok(call(&http)));
        let answer =
            if self.calls_python { py.detach(call) } else { workers::interruptible(py, call) };
        answer?.map_err(|error| LLMError::new_err(error.to_string()))
    }
}

/// Tier 2 from (back end, mode, fewest characters, longest summary).
pub fn tier2(
    (backend, mode, min_input_chars, max_summary_tokens): (Py<PyAny>, String, usize, usize),
) -> PyResult<Tier2> {
    let mode = mode.parse().map_err(|error| config_error(format!("llm_mode: {error}")))?;
    Ok(Tier2 { mode, min_input_chars, max_summary_tokens, ..Tier2::new(PythonBackend(backend)) })
}

struct PythonBackend(Py<PyAny>);

impl LlmBackend for PythonBackend {
    fn deduplicate(&self, turns: &[String]) -> Result<Vec<usize>, LlmError> {
        let kept: Vec<i64> =
            ask(|py| self.0.bind(py).call_method1("deduplicate", (turns,))?.extract())?;
        Ok(kept.into_iter().filter_map(|index| index.try_into().ok()).collect())
    }

    fn summarize(&self, transcript: &str, max_tokens: usize) -> Result<String, LlmError> {
        ask(|py| self.0.bind(py).call_method1("summarize", (transcript, max_tokens))?.extract())
    }
}

/// Calls Python. Another library's message may quote a key or the conversation, and warnings reach
/// logs, so only its class and HTTP status are passed on.
fn ask<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T, LlmError> {
    Python::attach(|py| {
        call(py).map_err(|raised| {
            let error = llm_error(raised.value(py));
            if !raised.is_instance_of::<PyException>(py) {
                errors::hold(raised);
            }
            error
        })
    })
}

fn llm_error(raised: &Bound<'_, PyAny>) -> LlmError {
    if raised.is_instance_of::<LLMError>() {
        // Tier 2 carries on after these two, so they must come back as themselves.
        let message = raised.to_string();
        let known = [LlmError::Malformed, LlmError::Truncated];
        let known = known.into_iter().find(|error| error.to_string() == message);
        return known.unwrap_or(LlmError::Other(message));
    }
    match raised.getattr("status_code").and_then(|status| status.extract()) {
        Ok(status) => LlmError::Status { status, code: None },
        Err(_) => {
            let class = raised.get_type().name().map(|name| name.to_string()).unwrap_or_default();
            LlmError::Other(format!("the back end raised {class}"))
        }
    }
}
