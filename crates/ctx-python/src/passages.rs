//! Pruning retrieved passages.

use ctxpress::{ContextManager, Hit, Pruned};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::workers::detached;

pub type Text<'py> = Bound<'py, PyString>;

/// A passage, its title and its score.
pub type Retrieved<'py> = (Text<'py>, Option<Text<'py>>, Option<f64>);

/// The position and text of each passage that stays. One that stays whole is the caller's own object.
pub fn prune<'py>(
    manager: &ContextManager,
    retrieved: &[Retrieved<'py>],
    query: &Text<'py>,
    budget: Option<usize>,
) -> PyResult<Vec<(usize, Text<'py>)>> {
    let (py, query) = (query.py(), query.to_string_lossy());
    let owned = retrieved.iter().map(|(text, title, score)| {
        (text.to_string_lossy(), title.as_ref().map(|title| title.to_string_lossy()), *score)
    });
    let owned: Vec<_> = owned.collect();
    let hits = owned.iter().map(|(text, title, score)| Hit {
        text,
        title: title.as_deref(),
        score: *score,
    });
    let hits: Vec<_> = hits.collect();
    let kept = detached(py, || Ok(manager.prune_hits(&hits, &query, budget)))?;
    let own = |Pruned { index, text }| match text == hits[index].text {
        true => (index, retrieved[index].0.clone()),
        false => (index, PyString::new(py, &text)),
    };
    Ok(kept.into_iter().map(own).collect())
}
