//! Python values to JSON and back.
//!
//! Writing a [`Source`] notes which object each span of the JSON came from. The library splices its
//! edits into that text, so whatever is unchanged is found by comparing spans and is never parsed:
//! bytes, SDK objects and all else that JSON cannot hold come back as they went in.

mod encode;
mod rebuild;

use std::ops::Range;
use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyList, PyString};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::errors::{ConfigError, RequestError};

/// A value as JSON, and the way back to its objects.
pub struct Source<'py> {
    /// Shared with the thread that works on it.
    pub json: Arc<String>,
    /// Each value ahead of those that it holds.
    nodes: Vec<Node<'py>>,
}

struct Node<'py> {
    object: Bound<'py, PyAny>,
    /// Its key in a mapping, or its name as an attribute.
    key: Option<Bound<'py, PyAny>>,
    span: Range<usize>,
    /// The position of the first node that is not inside this one.
    end: usize,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Scalar,
    /// Exactly a `list`.
    List,
    /// Exactly a `dict`.
    Dict,
    /// Another sequence.
    Items,
    /// Another mapping, or an object with fields.
    Fields,
    /// What the JSON only stands in for, such as bytes. It is never replaced.
    Foreign,
    /// A whole request that came as JSON text.
    Text,
}

impl<'py> Source<'py> {
    /// A request: a sequence of messages, a body, or the JSON text of either.
    pub fn request(request: &Bound<'py, PyAny>) -> PyResult<Self> {
        let text = match (request.cast::<PyString>(), request.cast::<PyBytes>()) {
            (Ok(text), _) => text.to_str().ok(),
            (_, Ok(bytes)) => str::from_utf8(bytes.as_bytes()).ok(),
            _ => return Self::of(request)?.checked(),
        };
        let json = text.ok_or_else(|| RequestError::new_err("JSON text must be valid UTF-8"))?;
        let (object, span) = (request.clone(), 0..json.len());
        let node = Node { object, key: None, span, end: 1, shape: Shape::Text };
        Self { json: json.to_owned().into(), nodes: vec![node] }.checked()
    }

    fn checked(self) -> PyResult<Self> {
        let root = &self.nodes[0];
        let opens = self.json.trim_start_matches('\u{feff}').trim_start().starts_with(['[', '{']);
        if opens && root.shape != Shape::Foreign {
            return Ok(self);
        }
        let hint = if root.shape == Shape::Text {
            "; for plain text, call compress_text or put it in a list"
        } else {
            ""
        };
        Err(PyTypeError::new_err(format!(
            "messages must be a list, a request body or the JSON of one, not this {}{hint}",
            root.object.get_type().name()?
        )))
    }

    /// The positions of the nodes directly inside this one.
    fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let inside = move |at: usize| (at < self.nodes[parent].end).then_some(at);
        std::iter::successors(inside(parent + 1), move |&at| inside(self.nodes[at].end))
    }

    fn text(&self, at: usize) -> &str {
        &self.json[self.nodes[at].span.clone()]
    }
}

/// Reads a dict of settings. An error names the key.
pub fn settings<T: DeserializeOwned>(value: &Bound<'_, PyAny>) -> PyResult<T> {
    let json: serde_json::Value = serde_json::from_str(&Source::of(value)?.json)
        .map_err(|_| ConfigError::new_err("settings must be valid Unicode"))?;
    serde_path_to_error::deserialize(json).map_err(|error| ConfigError::new_err(error.to_string()))
}

/// A library value as plain dicts and lists.
pub fn plain<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    from_json(py, &serde_json::to_value(value).expect("the library's keys are strings"))
}

pub fn from_json<'py>(py: Python<'py>, value: &serde_json::Value) -> PyResult<Bound<'py, PyAny>> {
    use pyo3::IntoPyObjectExt;
    use serde_json::Value;
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Number(number) => match number.as_i128() {
            Some(whole) => whole.into_bound_py_any(py),
            None => number.as_f64().into_bound_py_any(py),
        },
        Value::String(text) => text.into_bound_py_any(py),
        Value::Array(items) => {
            let items: PyResult<Vec<_>> = items.iter().map(|item| from_json(py, item)).collect();
            Ok(PyList::new(py, items?)?.into_any())
        }
        Value::Object(members) => {
            let dict = PyDict::new(py);
            members.iter().try_for_each(|(key, item)| dict.set_item(key, from_json(py, item)?))?;
            Ok(dict.into_any())
        }
    }
}

/// `json.loads`, for what serde would round or refuse: large integers and lone surrogates.
pub fn loads<'py>(py: Python<'py>, json: &str) -> PyResult<Bound<'py, PyAny>> {
    static LOADS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    LOADS.import(py, "json", "loads")?.call1((json,))
}
