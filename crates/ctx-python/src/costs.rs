//! Prices. A provider that is asked for outranks a model of another provider.

use std::sync::LazyLock;

use ctxpress::tokens::{self, PriceError, Prices};
use pyo3::prelude::*;

use crate::convert::plain;
use crate::errors::{config_error, exception};

static FREE: LazyLock<Prices> = LazyLock::new(|| {
    let list = r#"models.local = { provider = "local", input = 0.0, output = 0.0 }"#;
    Prices::default().overridden(list).expect("the list is valid")
});

/// Each provider's names, and the model that is priced when none of its own is named.
const PROVIDERS: [([&str; 2], &str); 3] = [
    (["openai", "oai"], "gpt-4o-mini"),
    (["anthropic", "claude"], "claude-haiku-4-5"),
    (["google", "gemini"], "gemini-3.5-flash-lite"),
];

/// The price list and the model to look up in it.
pub fn tariff<'a>(
    prices: &'a Prices,
    provider: Option<&str>,
    model: Option<&'a str>,
) -> PyResult<(&'a Prices, &'a str)> {
    let Some(provider) = provider else { return Ok((prices, model.unwrap_or(PROVIDERS[0].1))) };
    let name = provider.trim().to_lowercase();
    if matches!(&*name, "local" | "ollama") {
        return Ok((&FREE, "local"));
    }
    let Some(([chosen, _], default)) = PROVIDERS.iter().find(|(names, _)| names.contains(&&*name))
    else {
        return Err(config_error(format!(
            "unknown provider {provider:?}; expected openai, anthropic, google or local"
        )));
    };
    let is_a_rivals = |model: &&str| {
        let Ok(cost) = prices.estimate_cost(model, 0, 0) else { return false };
        PROVIDERS.iter().any(|([seller, _], _)| *seller == cost.provider && seller != chosen)
    };
    Ok((prices, model.filter(|model| !is_a_rivals(model)).unwrap_or(default)))
}

pub fn price_error(error: PriceError) -> PyErr {
    exception(error.into())
}

#[pyfunction]
pub fn estimate_token_cost<'py>(
    py: Python<'py>,
    provider: Option<&str>,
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
