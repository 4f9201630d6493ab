//! A resolved pipeline, and the calls on it.

use std::borrow::Cow;
use std::sync::Arc;

use ctxpress::{Cancel, Compressed, ContextManager, Error};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PyString;
use rayon::prelude::*;

use crate::convert::{self, Source};
use crate::costs::{price_error, tariff};
use crate::errors::{calling_back, exception};
use crate::stats::Stats;
use crate::{llm, passages, stage, workers};

type Outcome<'py> = (Bound<'py, PyAny>, Stats);

/// What the library gives: a compressed request, or only the stats of a preview.
enum Done {
    Compressed(Compressed),
    Previewed(ctxpress::Stats),
}

/// How many requests are held as JSON at once.
const BATCH: usize = 256;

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
        let (manager, json) = (self.within(budget)?, source.json.clone());
        let done = self.detached(request.py(), &manager, json.len(), move |manager| {
            work(manager, &json, dry_run)
        })?;
        self.outcome(&source, done)
    }

    /// An outcome for each request or, if `errors_in_place`, its exception.
    fn compress_many<'py>(
        &self,
        py: Python<'py>,
        requests: Vec<Bound<'py, PyAny>>,
        budget: Option<usize>,
        dry_run: bool,
        errors_in_place: bool,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let manager = self.within(budget)?;
        let mut outcomes = Vec::with_capacity(requests.len());
        for batch in requests.chunks(if self.calls_python { 1 } else { BATCH }) {
            py.check_signals()?;
            let sources: Vec<_> = batch.iter().map(Source::request).collect();
            let texts: Vec<Arc<String>> =
                sources.iter().flatten().map(|it| it.json.clone()).collect();
            let bytes = texts.iter().map(|json| json.len()).sum();
            let done: Vec<_> =
                self.detached(py, &manager, bytes, move |manager| match &texts[..] {
                    [only] => Ok(vec![work(manager, only, dry_run)]),
                    all => Ok(all.par_iter().map(|json| work(manager, json, dry_run)).collect()),
                })?;
            let mut done = done.into_iter();
            for source in sources {
                let outcome = source.and_then(|source| {
                    self.outcome(&source, done.next().expect("each source was worked on")?)
                });
                outcomes.push(match outcome.map_err(|error| located(py, error, outcomes.len())) {
                    Ok(outcome) => outcome.into_pyobject(py)?.into_any(),
                    Err(error) if errors_in_place && error.is_instance_of::<PyException>(py) => {
                        error.into_value(py).into_bound(py).into_any()
                    }
                    Err(error) => return Err(error),
                });
            }
        }
        Ok(outcomes)
    }

    fn estimate_tokens(&self, request: &Bound<'_, PyAny>) -> PyResult<usize> {
        self.ask(request, ContextManager::estimate_tokens)
    }

    fn estimate_cost<'py>(
        &self,
        request: &Bound<'py, PyAny>,
        provider: Option<&str>,
        output_tokens: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (tokens, named) = self.ask(request, |manager, json| {
            let named = ctx_wire::Body::open(json)?.model().map(Cow::into_owned);
            Ok((manager.estimate_tokens(json)?, named))
        })?;
        let model = self.tier1.model().or(named.as_deref());
        let (prices, model) = tariff(self.tier1.prices(), provider, model)?;
        let cost = prices.estimate_cost(model, tokens, output_tokens);
        convert::plain(request.py(), &cost.map_err(price_error)?)
    }

    fn fits_budget(&self, request: &Bound<'_, PyAny>, budget: usize) -> PyResult<bool> {
        self.ask(request, move |manager, json| manager.fits_budget(json, budget))
    }

    fn recommend_preset(
        &self,
        request: &Bound<'_, PyAny>,
        budget: usize,
        presets: Vec<String>,
    ) -> PyResult<String> {
        self.ask(request, move |manager, json| manager.recommend_among(json, budget, &presets))
    }

    fn answer_recall(&self, request: &Bound<'_, PyAny>, arguments: String) -> PyResult<String> {
        self.ask(request, move |manager, json| manager.answer_recall(json, &arguments))
    }

    fn prune_passages<'py>(
        &self,
        hits: Vec<passages::Retrieved<'py>>,
        query: &Bound<'py, PyString>,
        budget: Option<usize>,
    ) -> PyResult<Vec<(usize, Bound<'py, PyString>)>> {
        passages::prune(self.tier1.clone(), &hits, query, budget)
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
    fn within(&self, budget: Option<usize>) -> PyResult<Cow<'_, ContextManager>> {
        if budget.is_none() {
            return Ok(Cow::Borrowed(&self.whole));
        }
        self.whole.with(|settings| settings.budget = budget).map(Cow::Owned).map_err(exception)
    }

    /// Works on so many `bytes` without the interpreter lock. Ctrl-C stops the work.
    fn detached<T: Send + 'static>(
        &self,
        py: Python<'_>,
        manager: &ContextManager,
        bytes: usize,
        work: impl FnOnce(&ContextManager) -> PyResult<T> + Send + 'static,
    ) -> PyResult<T> {
        let cancel = Cancel::default();
        let manager = manager.with_cancel(cancel.clone());
        let work = move || work(&manager);
        let outcome =
            if self.calls_python { py.detach(work) } else { workers::detached(py, bytes, work) };
        outcome.inspect_err(|_| cancel.cancel())
    }

    fn ask<T: Send + 'static>(
        &self,
        request: &Bound<'_, PyAny>,
        question: impl FnOnce(&ContextManager, &str) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let json = Source::request(request)?.json;
        self.detached(request.py(), &self.tier1, json.len(), move |manager| {
            calling_back(|| question(manager, &json))
        })
    }

    fn outcome<'py>(&self, source: &Source<'py>, done: Done) -> PyResult<Outcome<'py>> {
        let (request, mut stats) = match done {
            Done::Compressed(compressed) => (source.rebuild(&compressed)?, compressed.stats),
            Done::Previewed(stats) => (source.unchanged()?, stats),
        };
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

fn work(manager: &ContextManager, json: &str, dry_run: bool) -> PyResult<Done> {
    calling_back(|| match dry_run {
        true => manager.preview(json).map(Done::Previewed),
        false => manager.compress(json).map(Done::Compressed),
    })
}

/// Says which request of a batch failed, in a note that tracebacks show.
fn located(py: Python<'_>, error: PyErr, index: usize) -> PyErr {
    // Python 3.10 has no notes.
    let _ = error.value(py).call_method1("add_note", (format!("in conversations[{index}]"),));
    error
}
