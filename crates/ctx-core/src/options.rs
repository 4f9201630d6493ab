use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// From this aggressiveness on, stages make the cuts that set the `high` preset apart.
pub const HIGH: f64 = 0.7;

/// An option's type and default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "default", rename_all = "snake_case")]
pub enum OptionKind {
    /// True or false.
    Bool(bool),
    /// A whole number, zero or more.
    Integer(usize),
    /// A number from 0 to 1.
    Fraction(f64),
    /// A string.
    Text(Cow<'static, str>),
    /// A built-in dictionary's name, or the path of a file that the pipeline reads for the stage.
    Dictionary(Cow<'static, str>),
}

/// One option of a stage. It drives validation and the reference docs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OptionSpec {
    /// Its key in `[options.<stage>]`.
    pub name: Cow<'static, str>,
    /// Its type and default.
    #[serde(flatten)]
    pub kind: OptionKind,
    /// One sentence for users.
    pub help: Cow<'static, str>,
}

impl OptionSpec {
    /// Declares an option.
    pub const fn new(name: &'static str, kind: OptionKind, help: &'static str) -> Self {
        Self { name: Cow::Borrowed(name), kind, help: Cow::Borrowed(help) }
    }
}

/// An option's value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// True or false.
    Bool(bool),
    /// A whole number.
    Integer(usize),
    /// A fraction.
    Fraction(f64),
    /// A string, or a built-in dictionary's name.
    Text(String),
    /// A dictionary file.
    File {
        /// Where it was read from, for messages.
        path: String,
        /// What it holds.
        content: String,
    },
}

/// A stage's validated options. Every declared option has a value of its declared type, so the
/// getters panic only when a stage asks for one that it did not declare.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// How hard to cut, from 0 to 1. At 0 no information may be lost. The presets use 0, 0.5 and 0.8.
    pub aggressiveness: f64,
    /// The declared options, by name.
    pub values: BTreeMap<String, Value>,
}

impl Options {
    /// The defaults of these options.
    pub fn defaults(specs: &[OptionSpec], aggressiveness: f64) -> Self {
        let default = |spec: &OptionSpec| match &spec.kind {
            OptionKind::Bool(value) => Value::Bool(*value),
            OptionKind::Integer(value) => Value::Integer(*value),
            OptionKind::Fraction(value) => Value::Fraction(*value),
            OptionKind::Text(text) | OptionKind::Dictionary(text) => Value::Text(text.to_string()),
        };
        let values = specs.iter().map(|spec| (spec.name.to_string(), default(spec))).collect();
        Self { aggressiveness, values }
    }

    /// An option of any type.
    pub fn value(&self, name: &str) -> &Value {
        self.values.get(name).unwrap_or_else(|| undeclared(name))
    }

    /// A `Bool` option.
    pub fn bool(&self, name: &str) -> bool {
        if let Value::Bool(value) = self.value(name) { *value } else { undeclared(name) }
    }

    /// An `Integer` option.
    pub fn integer(&self, name: &str) -> usize {
        if let Value::Integer(value) = self.value(name) { *value } else { undeclared(name) }
    }

    /// A `Fraction` option.
    pub fn fraction(&self, name: &str) -> f64 {
        if let Value::Fraction(value) = self.value(name) { *value } else { undeclared(name) }
    }

    /// A `Text` option.
    pub fn text(&self, name: &str) -> &str {
        if let Value::Text(value) = self.value(name) { value } else { undeclared(name) }
    }
}

fn undeclared(name: &str) -> ! {
    panic!("the stage declares no option `{name}` of this type")
}
