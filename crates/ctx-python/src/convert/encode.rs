//! Writes Python values as JSON. It does not recurse, since a thread's stack may be small.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ctx_wire::{MAX_BYTES, MAX_DEPTH, WireError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::{Node, Shape, Source};
use crate::errors::RequestError;

/// How many values are written between two looks for Ctrl-C.
const SIGNAL_CHECK: usize = 1 << 14;

type Object<'py> = Bound<'py, PyAny>;
/// A value, with its key if it is in a mapping.
type Entry<'py> = (Option<Object<'py>>, Object<'py>);

impl<'py> Source<'py> {
    /// Any value.
    pub fn of(value: &Object<'py>) -> PyResult<Self> {
        let json = Vec::with_capacity(1 << 12);
        let mut encoder = Encoder { json, nodes: Vec::new(), open: Vec::new() };
        encoder.value((None, value.clone()))?;
        while let Some(open) = encoder.open.last_mut() {
            let (at, closer) = (open.node, open.closer);
            if let Some(entry) = open.rest.next() {
                encoder.json.extend((encoder.nodes.len() > at + 1).then_some(b','));
                encoder.value(entry)?;
            } else {
                encoder.open.pop();
                encoder.json.push(closer);
                encoder.end(at);
            }
        }
        let json = String::from_utf8(encoder.json).expect("only strings were written");
        Ok(Self { json: json.into(), nodes: encoder.nodes })
    }
}

struct Encoder<'py> {
    json: Vec<u8>,
    nodes: Vec<Node<'py>>,
    /// The lists and mappings that are being written, outermost first.
    open: Vec<Open<'py>>,
}

struct Open<'py> {
    node: usize,
    /// A copy: describing an object runs Python code, during which another thread may resize it.
    rest: std::vec::IntoIter<Entry<'py>>,
    closer: u8,
}

impl<'py> Encoder<'py> {
    /// Writes a scalar, or opens a list or a mapping.
    fn value(&mut self, (key, object): Entry<'py>) -> PyResult<()> {
        if self.open.len() > MAX_DEPTH {
            return Err(RequestError::new_err(format!(
                "the request holds itself, or nests deeper than the limit of {MAX_DEPTH} levels"
            )));
        }
        if self.json.len() > MAX_BYTES {
            return Err(RequestError::new_err(WireError::TooLarge.to_string()));
        }
        if self.nodes.len() % SIGNAL_CHECK == SIGNAL_CHECK - 1 {
            object.py().check_signals()?;
        }
        if let Some(key) = &key {
            match key.cast::<PyString>() {
                Ok(name) => self.serialize(&name.to_string_lossy()),
                Err(_) => self.serialize(&key.str()?.to_string_lossy()),
            }
            self.json.push(b':');
        }
        let (at, start) = (self.nodes.len(), self.json.len());
        let shape = match self.built_in(&object)? {
            Some(shape) => shape,
            None => self.described(&object)?,
        };
        self.nodes.push(Node { object, key, span: start..start, end: 0, shape });
        self.end(at);
        Ok(())
    }

    /// Ends the node after what has been written.
    fn end(&mut self, at: usize) {
        (self.nodes[at].span.end, self.nodes[at].end) = (self.json.len(), self.nodes.len());
    }

    fn open(&mut self, [opener, closer]: [u8; 2], entries: impl Iterator<Item = Entry<'py>>) {
        self.json.push(opener);
        let rest = entries.collect::<Vec<_>>().into_iter();
        self.open.push(Open { node: self.nodes.len(), rest, closer });
    }

    /// Writes or opens the object if its type is one of Python's own.
    fn built_in(&mut self, object: &Object<'py>) -> PyResult<Option<Shape>> {
        if let Ok(text) = object.cast::<PyString>() {
            self.string(text)?;
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            self.open(*b"{}", dict.iter().map(|(key, value)| (Some(key), value)));
            return Ok(Some(Shape::Dict));
        } else if let Ok(list) = object.cast_exact::<PyList>() {
            self.open(*b"[]", list.iter().map(|item| (None, item)));
            return Ok(Some(Shape::List));
        } else if let Ok(tuple) = object.cast::<PyTuple>() {
            self.open(*b"[]", tuple.iter().map(|item| (None, item)));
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
    fn described(&mut self, object: &Object<'py>) -> PyResult<Shape> {
        static DESCRIBE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let describe = DESCRIBE.import(object.py(), "ctxpress._objects", "describe")?;
        let description = describe.call1((object,))?;
        Ok(match self.built_in(&description)? {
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
