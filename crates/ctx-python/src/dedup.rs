//! Near-duplicate chunks.

use ctxpress::dedup::{self, Options};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::convert;
use crate::errors::config_error;
use crate::workers::detached;

type Text<'py> = Bound<'py, PyString>;

fn compare<T: Send + 'static>(
    texts: &[Text<'_>],
    options: &Bound<'_, PyAny>,
    work: fn(&[String], &Options) -> Result<T, dedup::Error>,
) -> PyResult<T> {
    let texts: Vec<String> = texts.iter().map(|text| text.to_string_lossy().into()).collect();
    let bytes = texts.iter().map(String::len).sum();
    let (py, options) = (options.py(), convert::settings(options)?);
    detached(py, bytes, move || work(&texts, &options).map_err(config_error))
}

#[pyfunction]
pub fn similarity(texts: [Text<'_>; 2], options: &Bound<'_, PyAny>) -> PyResult<f64> {
    compare(&texts, options, |texts, options| dedup::similarity(&texts[0], &texts[1], options))
}

#[pyfunction]
pub fn kept_indices(texts: Vec<Text<'_>>, options: &Bound<'_, PyAny>) -> PyResult<Vec<usize>> {
    compare(&texts, options, dedup::kept_indices)
}

#[pyfunction]
pub fn inspect_context<'py>(
    texts: Vec<Text<'py>>,
    options: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let report = compare(&texts, options, dedup::inspect_context)?;
    // A report can list millions of pairs, which text holds in far less memory than a tree.
    convert::loads(options.py(), &serde_json::to_string(&report).expect("its keys are strings"))
}
