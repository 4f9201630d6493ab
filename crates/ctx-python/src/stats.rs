//! Figures. They stay in Rust until one is read, so asking for them costs next to nothing.

use ctxpress::ContextManager;
use ctxpress::tokens::Prices;
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::convert::{from_json, plain};
use crate::costs::{price_error, tariff};
use crate::errors::{config_error, exception};

#[pyclass(module = "ctxpress._native")]
pub struct Stats {
    stats: ctxpress::Stats,
    /// Who sells the model that was priced.
    provider: Option<String>,
    /// For its price list. Unpickled stats have the built-in one.
    manager: Option<ContextManager>,
}

impl Stats {
    pub fn of(stats: ctxpress::Stats, manager: &ContextManager) -> Self {
        Self { stats, provider: None, manager: Some(manager.clone()) }
    }
}

#[pymethods]
impl Stats {
    #[new]
    fn unpickle(json: &str) -> PyResult<Self> {
        let (stats, provider) = serde_json::from_str(json).map_err(config_error)?;
        Ok(Self { stats, provider, manager: None })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (serde_json::json!([self.stats, self.provider]).to_string(),))
    }

    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let mut fields = self.stats.to_json();
        fields["cost_provider"] = self.provider.clone().into();
        from_json(py, &fields)
    }

    fn bill<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &self.stats.bill(prices(self.manager.as_ref())))
    }

    fn summary(&self) -> String {
        self.stats.summary()
    }

    fn warnings(&self) -> Vec<&str> {
        self.stats.warnings_emitted.iter().map(String::as_str).collect()
    }

    fn warn(&mut self, warning: String) {
        self.stats.warnings_emitted.push(warning);
    }

    fn attach_cost(
        &mut self,
        provider: Option<&str>,
        model: Option<String>,
        output_tokens: usize,
    ) -> PyResult<()> {
        let prices = prices(self.manager.as_ref());
        let model = model.or_else(|| self.stats.model.clone());
        let (prices, model) = tariff(prices, provider, model.as_deref())?;
        self.provider = Some(prices.estimate_cost(model, 0, 0).map_err(price_error)?.provider);
        self.stats.attach_cost(prices, model, output_tokens).map_err(exception)
    }
}

fn prices(manager: Option<&ContextManager>) -> &Prices {
    manager.map_or_else(|| Prices::builtin(), ContextManager::prices)
}
