//! Writes Python values as JSON.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ctx_wire::{MAX_BYTES, MAX_DEPTH, WireError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::{Node, Shape, Source};
use crate::errors::RequestError;

impl<'py> Source<'py> {
    /// Any value.
    pub fn of(value: &Bound<'py, PyAny>) -> PyResult<Self> {
        let mut encoder = Encoder { json: Vec::with_capacity(1 << 12), nodes: Vec::new() };
        encoder.value(value.clone(), None, 0)?;
        let json = String::from_utf8(encoder.json).expect("only strings were written");
        Ok(Self { json, nodes: encoder.nodes })
    }
}

struct Encoder<'py> {
    json: Vec<u8>,
    nodes: Vec<Node<'py>>,
}

impl<'py> Encoder<'py> {
    fn value(
        &mut self,
        object: Bound<'py, PyAny>,
        key: Option<Bound<'py, PyAny>>,
        depth: usize,
    ) -> PyResult<()> {
        if depth > MAX_DEPTH {
            return Err(RequestError::new_err(format!(
                "the request holds itself, or nests deeper than the limit of {MAX_DEPTH} levels"
            )));
        }
        if self.json.len() > MAX_BYTES {
            return Err(RequestError::new_err(WireError::TooLarge.to_string()));
        }
        let (at, start) = (self.nodes.len(), self.json.len());
        let shape = Shape::Scalar;
        self.nodes.push(Node { object: object.clone(), key, span: 0..0, end: 0, shape });
        let shape = match self.built_in(&object, depth)? {
            Some(shape) => shape,
            None => self.described(&object, depth)?,
        };
        let end = self.nodes.len();
        let node = &mut self.nodes[at];
        (node.span, node.end, node.shape) = (start..self.json.len(), end, shape);
        Ok(())
    }

    /// Writes the object if its type is one of Python's own.
    fn built_in(&mut self, object: &Bound<'py, PyAny>, depth: usize) -> PyResult<Option<Shape>> {
        if let Ok(text) = object.cast::<PyString>() {
            self.string(text)?;
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            self.members(dict, depth)?;
            return Ok(Some(Shape::Dict));
        } else if let Ok(list) = object.cast_exact::<PyList>() {
            self.items(list.iter(), depth)?;
            return Ok(Some(Shape::List));
        } else if let Ok(tuple) = object.cast::<PyTuple>() {
            self.items(tuple.iter(), depth)?;
            return Ok(Some(Shape::Items));
        } else if object.is_none() {
            self.json.extend(b"null");
        } else if let Ok(flag) = object.cast::<PyBool>() {
            self.serialize(&flag.is_true());
        } else if object.is_instance_of::<PyInt>() {
            match object.extract::<i64>() {
                Ok(number) => self.serialize(&number),
                Err(_) => self.json.extend(object.call_method0("__int__")?.to_string().bytes()),
            }
        } else if let Ok(number) = object.cast::<PyFloat>() {
            if !number.value().is_finite() {
                self.serialize(&number.value().to_string());
                return Ok(Some(Shape::Foreign));
            }
            self.serialize(&number.value());
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            // As SDKs send them, so that an image is counted by its size.
            write!(self.json, "\"{}\"", STANDARD.encode(bytes.as_bytes()))?;
            return Ok(Some(Shape::Foreign));
        } else {
            return Ok(None);
        }
        Ok(Some(Shape::Scalar))
    }

    /// Writes an object of another type, as `ctxpress._objects` describes it.
    fn described(&mut self, object: &Bound<'py, PyAny>, depth: usize) -> PyResult<Shape> {
        static DESCRIBE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let describe = DESCRIBE.import(object.py(), "ctxpress._objects", "describe")?;
        let description = describe.call1((object,))?;
        Ok(match self.built_in(&description, depth)? {
            Some(Shape::Dict) => Shape::Fields,
            Some(Shape::List) => Shape::Items,
            Some(_) => Shape::Foreign,
            None => {
                // The library passes a block that it does not know through, and keeps its turn.
                let class = object.get_type().name()?;
                self.serialize(&serde_json::json!({ "object": class.to_string_lossy() }));
                Shape::Foreign
            }
        })
    }

    fn members(&mut self, dict: &Bound<'py, PyDict>, depth: usize) -> PyResult<()> {
        self.json.push(b'{');
        // Describing an object runs Python code, during which another thread may resize the dict.
        for (index, (key, value)) in dict.iter().collect::<Vec<_>>().into_iter().enumerate() {
            self.json.extend((index > 0).then_some(b','));
            match key.cast::<PyString>() {
                Ok(name) => self.serialize(&name.to_string_lossy()),
                Err(_) => self.serialize(&key.str()?.to_string_lossy()),
            }
            self.json.push(b':');
            self.value(value, Some(key), depth + 1)?;
        }
        self.json.push(b'}');
        Ok(())
    }

    fn items(
        &mut self,
        items: impl Iterator<Item = Bound<'py, PyAny>>,
        depth: usize,
    ) -> PyResult<()> {
        self.json.push(b'[');
        for (index, item) in items.enumerate() {
            self.json.extend((index > 0).then_some(b','));
            self.value(item, None, depth + 1)?;
        }
        self.json.push(b']');
        Ok(())
    }

    fn string(&mut self, text: &Bound<'py, PyString>) -> PyResult<()> {
        static DUMPS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        match text.to_str() {
            Ok(text) => self.serialize(&text),
            // Rust cannot hold a lone surrogate. The library leaves the text with its escape alone.
            Err(_) => {
                let escaped = DUMPS.import(text.py(), "json", "dumps")?.call1((text,))?;
                self.json.extend(escaped.extract::<&str>()?.as_bytes());
            }
        }
        Ok(())
    }

    fn serialize(&mut self, value: &impl serde::Serialize) {
        serde_json::to_writer(&mut self.json, value).expect("writing to memory cannot fail");
    }
}
