//! A resolved pipeline, and the calls on it.

use std::borrow::Cow;

use ctxpress::{Compressed, ContextManager, Error, Pruned};
use pyo3::prelude::*;
use pyo3::types::PyString;
use rayon::prelude::*;

use crate::convert::{self, Source};
use crate::costs::{price_error, tariff};
use crate::errors::{calling_back, exception};
use crate::stats::Stats;
use crate::{llm, stage, workers};

type Outcome<'py> = (Bound<'py, PyAny>, Stats);

/// It never changes: `ctxpress.ContextManager` keeps one for each set of arguments.
#[pyclass(frozen, module = "ctxpress._native")]
pub struct Manager {
    tier1: ContextManager,
    /// With Tier 2, if there is one.
    whole: ContextManager,
    /// The stages that are written in Python.
    python_stages: Vec<String>,
    /// The user's code stays on the calling thread, and sees one request at a time.
    calls_python: bool,
}

#[pymethods]
impl Manager {
    #[new]
    fn new(
        settings: &Bound<'_, PyAny>,
        stages: Vec<Bound<'_, PyAny>>,
        tier2: Option<(Py<PyAny>, String, usize, usize)>,
    ) -> PyResult<Self> {
        let stages: Vec<_> = stages.iter().map(stage::describe).collect::<PyResult<_>>()?;
        let mut python_stages: Vec<_> = stages.iter().map(|stage| stage.name.clone()).collect();
        let tier1 = ContextManager::with_stages(convert::settings(settings)?, stages);
        let tier1 = tier1.map_err(exception)?;
        python_stages.retain(|name| tier1.runs(name));
        let calls_python = tier2.is_some() || !python_stages.is_empty();
        let whole = match tier2 {
            Some(tier2) => tier1.clone().with_llm(llm::tier2(tier2)?),
            None => tier1.clone(),
        };
        Ok(Self { tier1, whole, python_stages, calls_python })
    }

    fn compress<'py>(
        &self,
        request: &Bound<'py, PyAny>,
        budget: Option<usize>,
        dry_run: bool,
    ) -> PyResult<Outcome<'py>> {
        let source = Source::request(request)?;
        let (manager, json) = (self.manager(budget, dry_run)?, &source.json);
        let compressed = self.detached(request.py(), || calling_back(|| manager.compress(json)))?;
        self.outcome(&source, compressed, dry_run)
    }

    fn compress_many<'py>(
        &self,
        py: Python<'py>,
        requests: Vec<Bound<'py, PyAny>>,
        budget: Option<usize>,
        dry_run: bool,
    ) -> PyResult<Vec<Outcome<'py>>> {
        let manager = self.manager(budget, dry_run)?;
        let mut outcomes = Vec::with_capacity(requests.len());
        // Batches bound the memory, and let Ctrl-C through.
        let size = if self.calls_python { 1 } else { 256 };
        for batch in requests.chunks(size) {
            py.check_signals()?;
            let sources = batch.iter().zip(outcomes.len()..).map(|(request, index)| {
                Source::request(request).map_err(|error| located(py, error, index))
            });
            let sources: Vec<_> = sources.collect::<PyResult<_>>()?;
            let texts: Vec<&str> = sources.iter().map(|source| &*source.json).collect();
            let results: Vec<_> = self.detached(py, || {
                Ok(match texts[..] {
                    [only] => vec![calling_back(|| manager.compress(only))],
                    _ => texts
                        .par_iter()
                        .map(|json| calling_back(|| manager.compress(json)))
                        .collect(),
                })
            })?;
            for (source, result) in sources.iter().zip(results) {
                let compressed = result.map_err(|error| located(py, error, outcomes.len()))?;
                outcomes.push(self.outcome(source, compressed, dry_run)?);
            }
        }
        Ok(outcomes)
    }

    fn estimate_tokens(&self, request: &Bound<'_, PyAny>) -> PyResult<usize> {
        self.ask(request, |json| self.tier1.estimate_tokens(json))
    }

    fn estimate_cost<'py>(
        &self,
        request: &Bound<'py, PyAny>,
        provider: &str,
        output_tokens: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (tokens, named) = self.ask(request, |json| {
            let named = ctx_wire::Body::open(json)?.model().map(Cow::into_owned);
            Ok((self.tier1.estimate_tokens(json)?, named))
        })?;
        let model = self.tier1.model().or(named.as_deref());
        let (prices, model) = tariff(self.tier1.prices(), provider, model)?;
        let cost = prices.estimate_cost(model, tokens, output_tokens);
        convert::plain(request.py(), &cost.map_err(price_error)?)
    }

    fn fits_budget(&self, request: &Bound<'_, PyAny>, budget: usize) -> PyResult<bool> {
        self.ask(request, |json| self.tier1.fits_budget(json, budget))
    }

    fn recommend_preset(
        &self,
        request: &Bound<'_, PyAny>,
        budget: usize,
        presets: Vec<String>,
    ) -> PyResult<String> {
        self.ask(request, |json| self.tier1.recommend_among(json, budget, &presets))
    }

    fn prune_passages<'py>(
        &self,
        passages: Vec<Bound<'py, PyString>>,
        query: &Bound<'py, PyString>,
        budget: Option<usize>,
    ) -> PyResult<Vec<(usize, Bound<'py, PyString>)>> {
        let (py, query) = (query.py(), query.to_string_lossy());
        let texts: Vec<_> = passages.iter().map(|passage| passage.to_string_lossy()).collect();
        let kept = workers::detached(py, || Ok(self.tier1.prune_passages(&texts, &query, budget)))?;
        let own = |Pruned { index, text }| match text == texts[index] {
            true => (index, passages[index].clone()),
            false => (index, PyString::new(py, &text)),
        };
        Ok(kept.into_iter().map(own).collect())
    }

    fn pipeline_toml(&self) -> String {
        self.tier1.pipeline_toml()
    }

    /// The pipeline's stages, in order.
    fn pipeline_stages(&self) -> Vec<&str> {
        self.tier1.pipeline_stages().collect()
    }

    /// Every stage that can be named, with its summary.
    fn known_stages(&self) -> Vec<(&str, &str)> {
        self.tier1.stages().iter().map(|stage| (&*stage.name, &*stage.summary)).collect()
    }
}

impl Manager {
    fn manager(&self, budget: Option<usize>, dry_run: bool) -> PyResult<Cow<'_, ContextManager>> {
        let manager = if dry_run { &self.tier1 } else { &self.whole };
        if budget.is_none() {
            return Ok(Cow::Borrowed(manager));
        }
        manager.with(|settings| settings.budget = budget).map(Cow::Owned).map_err(exception)
    }

    fn detached<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> PyResult<T> + Send,
    ) -> PyResult<T> {
        if self.calls_python { py.detach(work) } else { workers::detached(py, work) }
    }

    fn ask<T: Send>(
        &self,
        request: &Bound<'_, PyAny>,
        question: impl FnOnce(&str) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let json = Source::request(request)?.json;
        self.detached(request.py(), || calling_back(|| question(&json)))
    }

    fn outcome<'py>(
        &self,
        source: &Source<'py>,
        compressed: Compressed,
        dry_run: bool,
    ) -> PyResult<Outcome<'py>> {
        let request = if dry_run { source.unchanged()? } else { source.rebuild(&compressed)? };
        let mut stats = compressed.stats;
        // Built-in stages expect refusals. The author of a stage must hear of them.
        for stage in stats.stages.iter().filter(|stage| self.python_stages.contains(&stage.name)) {
            stats.warnings_emitted.extend((stage.edits_refused > 0).then(|| {
                format!(
                    "{} edit(s) of stage `{}` were refused: an edit must save tokens, spare \
                     protected text and leave a request that providers accept",
                    stage.edits_refused, stage.name
                )
            }));
        }
        Ok((request, Stats::of(stats, &self.tier1)))
    }
}

/// Says which request of a batch failed, in a note that tracebacks show.
fn located(py: Python<'_>, error: PyErr, index: usize) -> PyErr {
    // Python 3.10 has no notes.
    let _ = error.value(py).call_method1("add_note", (format!("in conversations[{index}]"),));
    error
}
