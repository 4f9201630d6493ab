//! Prices. A provider only decides which model is priced when none is named.

use std::sync::LazyLock;

use ctxpress::tokens::{self, PriceError, Prices};
use pyo3::prelude::*;

use crate::convert::plain;
use crate::errors::{config_error, exception};

static FREE: LazyLock<Prices> = LazyLock::new(|| {
    let list = r#"models.local = { provider = "local", input = 0.0, output = 0.0 }"#;
    Prices::default().overridden(list).expect("the list is valid")
});

/// The price list and the model to look up in it.
pub fn tariff<'a>(
    prices: &'a Prices,
    provider: &str,
    model: Option<&'a str>,
) -> PyResult<(&'a Prices, &'a str)> {
    let default = match provider.trim().to_lowercase().as_str() {
        "openai" | "oai" => "gpt-4o-mini",
        "anthropic" | "claude" => "claude-haiku-4-5",
        "google" | "gemini" => "gemini-3.5-flash-lite",
        "local" | "ollama" => return Ok((&FREE, "local")),
        _ => {
            return Err(config_error(format!(
                "unknown provider {provider:?}; expected openai, anthropic, google or local"
            )));
        }
    };
    Ok((prices, model.unwrap_or(default)))
}

pub fn price_error(error: PriceError) -> PyErr {
    exception(error.into())
}

#[pyfunction]
pub fn estimate_token_cost<'py>(
    py: Python<'py>,
    provider: &str,
    model: Option<&str>,
    input_tokens: usize,
    output_tokens: usize,
) -> PyResult<Bound<'py, PyAny>> {
    let (prices, model) = tariff(Prices::builtin(), provider, model)?;
    plain(py, &prices.estimate_cost(model, input_tokens, output_tokens).map_err(price_error)?)
}

#[pyfunction]
pub fn compare_cache_tradeoff(
    py: Python<'_>,
    before: usize,
    after: usize,
    hit_rate: f64,
    read_multiplier: f64,
) -> PyResult<Bound<'_, PyAny>> {
    let tradeoff = tokens::compare_cache_tradeoff(before, after, hit_rate, read_multiplier);
    plain(py, &tradeoff.map_err(price_error)?)
}
