//! Turns the library's output back into the caller's own types.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use ctxpress::Compressed;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyList, PyString};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Shape, Source, loads};

type Object<'py> = Bound<'py, PyAny>;

impl<'py> Source<'py> {
    /// The compressed request, in the types that came in.
    pub fn rebuild(&self, compressed: &Compressed) -> PyResult<Object<'py>> {
        self.patched(0, &compressed.request, &compressed.removed)
    }

    /// The request as it came in.
    pub fn unchanged(&self) -> PyResult<Object<'py>> {
        self.copied(0)
    }

    /// Dicts and lists are new, so that a caller who edits the output does not edit the input.
    fn copied(&self, root: usize) -> PyResult<Object<'py>> {
        // The copies that are being filled, each with the node at which it ends.
        let mut open: Vec<(usize, Object<'py>)> = Vec::new();
        let mut at = root;
        loop {
            let node = &self.nodes[at];
            let (copy, next) = match node.shape {
                Shape::Dict => (PyDict::new(node.object.py()).into_any(), at + 1),
                Shape::List => (PyList::empty(node.object.py()).into_any(), at + 1),
                _ => (node.object.clone(), node.end),
            };
            while open.pop_if(|(end, _)| *end <= at).is_some() {}
            match (open.last(), &node.key) {
                (Some((_, dict)), Some(key)) => dict.set_item(key, &copy)?,
                (Some((_, list)), None) => list.cast::<PyList>()?.append(&copy)?,
                (None, _) => {}
            }
            open.push((node.end, copy));
            if next == self.nodes[root].end {
                return Ok(open.swap_remove(0).1);
            }
            at = next;
        }
    }

    /// The node's object, changed to match `json`, which lacks the `removed` bytes of the source.
    fn patched(&self, at: usize, json: &str, removed: &[Range<usize>]) -> PyResult<Object<'py>> {
        let node = &self.nodes[at];
        let py = node.object.py();
        match node.shape {
            Shape::Foreign => self.copied(at),
            _ if json == self.text(at) => self.copied(at),
            Shape::Text if node.object.is_instance_of::<PyBytes>() => {
                Ok(PyBytes::new(py, json.as_bytes()).into_any())
            }
            Shape::Text => Ok(PyString::new(py, json).into_any()),
            Shape::Dict | Shape::Fields => match self.same_members(at, json) {
                Some(values) => {
                    let pairs = self.children(at).zip(values);
                    self.assembled(at, pairs.map(|(at, json)| self.patched(at, json, removed)))
                }
                None => self.parsed(at, json),
            },
            Shape::List | Shape::Items => match self.matched_items(at, json, removed) {
                Some(pairs) => {
                    self.listed(at, pairs.iter().map(|(at, json)| self.patched(*at, json, removed)))
                }
                None => self.parsed(at, json),
            },
            Shape::Scalar => self.parsed(at, json),
        }
    }

    /// The values of an object that still has the node's keys.
    fn same_members<'j>(&self, at: usize, json: &'j str) -> Option<Vec<&'j str>> {
        let Members(members) = serde_json::from_str(json).ok()?;
        let is_key_of = |child: usize, key: &str| {
            self.json[..self.nodes[child].span.start - ":".len()].ends_with(key)
        };
        let same = members.len() == self.children(at).count()
            && self.children(at).zip(&members).all(|(child, (key, _))| is_key_of(child, key));
        same.then(|| members.into_iter().map(|(_, value)| value).collect())
    }

    /// Each item of an array, with the node that it came from.
    fn matched_items<'j>(
        &self,
        at: usize,
        json: &'j str,
        removed: &[Range<usize>],
    ) -> Option<Vec<(usize, &'j str)>> {
        let stays = |child: &usize| {
            let start = self.nodes[*child].span.start;
            let next = removed.partition_point(|span| span.end <= start);
            removed.get(next).is_none_or(|span| start < span.start)
        };
        let (items, children) = (items(json)?, self.children(at).filter(stays).collect::<Vec<_>>());
        (items.len() == children.len()).then(|| children.into_iter().zip(items).collect())
    }

    /// A mapping or object like the node's, with a value for each of its children.
    fn assembled(
        &self,
        at: usize,
        values: impl Iterator<Item = PyResult<Object<'py>>>,
    ) -> PyResult<Object<'py>> {
        static REPLACE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let node = &self.nodes[at];
        let fields = PyDict::new(node.object.py());
        for (child, value) in self.children(at).map(|child| &self.nodes[child]).zip(values) {
            let value = value?;
            if node.shape == Shape::Dict || !value.is(&child.object) {
                fields.set_item(&child.key, value)?;
            }
        }
        if node.shape == Shape::Dict {
            return Ok(fields.into_any());
        }
        let replace = REPLACE.import(fields.py(), "ctxpress._objects", "with_fields")?;
        replace.call1((&node.object, fields))
    }

    /// A sequence like the node's, of these items.
    fn listed(
        &self,
        at: usize,
        items: impl Iterator<Item = PyResult<Object<'py>>>,
    ) -> PyResult<Object<'py>> {
        static REPLACE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let node = &self.nodes[at];
        let list = PyList::new(node.object.py(), items.collect::<PyResult<Vec<_>>>()?)?;
        if node.shape == Shape::List {
            return Ok(list.into_any());
        }
        REPLACE.import(list.py(), "ctxpress._objects", "with_items")?.call1((&node.object, list))
    }

    /// New text, or a tool's structured result in a new form. Bytes and the like in it are put back.
    fn parsed(&self, at: usize, json: &str) -> PyResult<Object<'py>> {
        let inside = at + 1..self.nodes[at].end;
        let foreign = inside.filter(|&at| self.nodes[at].shape == Shape::Foreign);
        let foreign = foreign.map(|at| (self.text(at), &self.nodes[at].object)).collect();
        parse(self.nodes[at].object.py(), json, &foreign)
    }
}

fn parse<'py>(
    py: Python<'py>,
    json: &str,
    foreign: &BTreeMap<&str, &Object<'py>>,
) -> PyResult<Object<'py>> {
    if let Some(&object) = foreign.get(json) {
        Ok(object.clone())
    } else if let Ok(text) = serde_json::from_str::<String>(json) {
        Ok(PyString::new(py, &text).into_any())
    } else if foreign.is_empty() {
        loads(py, json)
    } else if let Some(items) = items(json) {
        let items: PyResult<Vec<_>> = items.iter().map(|item| parse(py, item, foreign)).collect();
        Ok(PyList::new(py, items?)?.into_any())
    } else if let Ok(Members(members)) = serde_json::from_str(json) {
        let dict = PyDict::new(py);
        for (key, value) in members {
            dict.set_item(loads(py, key)?, parse(py, value, foreign)?)?;
        }
        Ok(dict.into_any())
    } else {
        loads(py, json)
    }
}

fn items(json: &str) -> Option<Vec<&str>> {
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(items.into_iter().map(RawValue::get).collect())
}

/// An object's keys and values in order, each as its JSON.
struct Members<'j>(Vec<(&'j str, &'j str)>);

impl<'j> Deserialize<'j> for Members<'j> {
    fn deserialize<D: Deserializer<'j>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'j> Visitor<'j> for Members<'j> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'j>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            self.0.push((key.get(), value.get()));
        }
        Ok(self)
    }
}
