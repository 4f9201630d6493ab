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
    manager: ContextManager,
    retrieved: &[Retrieved<'py>],
    query: &Text<'py>,
    budget: Option<usize>,
) -> PyResult<Vec<(usize, Text<'py>)>> {
    let own = |text: &Text<'_>| text.to_string_lossy().into_owned();
    let (py, query) = (query.py(), own(query));
    let owned =
        retrieved.iter().map(|(text, title, score)| (own(text), title.as_ref().map(own), *score));
    let owned: Vec<_> = owned.collect();
    let bytes = owned.iter().map(|(text, ..)| text.len()).sum();
    let (kept, owned) = detached(py, bytes, move || {
        let hits = owned.iter().map(|(text, title, score)| Hit {
            text,
            title: title.as_deref(),
            score: *score,
        });
        Ok((manager.prune_hits(&hits.collect::<Vec<_>>(), &query, budget), owned))
    })?;
    let own = |Pruned { index, text }| match text == owned[index].0 {
        true => (index, retrieved[index].0.clone()),
        false => (index, PyString::new(py, &text)),
    };
    Ok(kept.into_iter().map(own).collect())
}
