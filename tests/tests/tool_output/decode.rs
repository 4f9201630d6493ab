//! Reads the dense JSON forms back. It shares no code with the stages that write them.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// A JSON value whose numbers keep their spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Literal(String),
    Text(String),
    /// A string that holds JSON.
    Nested(Box<Value>),
    Array(Vec<Value>),
    Object(Members),
}

pub type Members = BTreeMap<String, Value>;

impl Value {
    /// The value as an API might send it, with a space after each comma and colon.
    pub fn to_json(&self) -> String {
        let quote = |text: &str| serde_json::to_string(text).unwrap().replace('é', "\\u00e9");
        let join = |parts: Vec<String>| parts.join(", ");
        match self {
            Self::Literal(spelling) => spelling.clone(),
            Self::Text(text) => quote(text),
            Self::Nested(inner) => quote(&inner.to_json()),
            Self::Array(items) => format!("[{}]", join(items.iter().map(Self::to_json).collect())),
            Self::Object(members) => {
                let members = members.iter().map(|(k, v)| format!("{}: {}", quote(k), v.to_json()));
                format!("{{{}}}", join(members.collect()))
            }
        }
    }

    fn items(self) -> Vec<Self> {
        let Self::Array(items) = self else { panic!("not an array: {self:?}") };
        items
    }

    fn members(self) -> Members {
        let Self::Object(members) = self else { panic!("not an object: {self:?}") };
        members
    }

    fn text(self) -> String {
        let Self::Text(text) = self else { panic!("not a string: {self:?}") };
        text
    }

    fn map(self, mut change: impl FnMut(Self) -> Self) -> Self {
        match self {
            Self::Array(items) => Self::Array(items.into_iter().map(change).collect()),
            Self::Object(members) => {
                Self::Object(members.into_iter().map(|(k, v)| (k, change(v))).collect())
            }
            other => other,
        }
    }
}

/// The value that a dense document stands for.
pub fn decode(json: &str) -> Value {
    let mut labels = Members::new();
    let unlabelled = take_labels(parse(json), &mut labels);
    expand(resolve(unlabelled, &labels))
}

fn parse(json: &str) -> Value {
    match json.trim_start().as_bytes()[0] {
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(json).unwrap();
            Value::Array(items.iter().map(|item| parse(item.get())).collect())
        }
        b'{' => {
            let members: BTreeMap<String, &RawValue> = serde_json::from_str(json).unwrap();
            Value::Object(members.into_iter().map(|(k, v)| (k, parse(v.get()))).collect())
        }
        b'"' => {
            let text: String = serde_json::from_str(json).unwrap();
            let is_json =
                text.starts_with(['{', '[']) && serde_json::from_str::<&RawValue>(&text).is_ok();
            if is_json { Value::Nested(Box::new(parse(&text))) } else { Value::Text(text) }
        }
        _ => Value::Literal(json.trim().to_owned()),
    }
}

fn take_labels(value: Value, labels: &mut Members) -> Value {
    let mut value = value.map(|inner| take_labels(inner, labels));
    if let Value::Object(members) = &mut value
        && let Some(label) = members.remove("$label")
    {
        value = members.remove("$value").unwrap_or(value);
        assert!(labels.insert(label.text(), value.clone()).is_none(), "a label is used twice");
    }
    value
}

fn resolve(value: Value, labels: &Members) -> Value {
    match &value {
        Value::Object(members) if members.contains_key("$same_as") => {
            resolve(labels[&members["$same_as"].clone().text()].clone(), labels)
        }
        _ => value.map(|inner| resolve(inner, labels)),
    }
}

fn expand(value: Value) -> Value {
    let Value::Object(mut members) = value else { return value.map(expand) };
    if let Some(inner) = members.remove("$json") {
        return Value::Nested(Box::new(expand(inner)));
    }
    let common = members.remove("$common").map(Value::members).unwrap_or_default();
    let columns = members.remove("$columns").map(Value::items).unwrap_or_default();
    let defaults = members.remove("$defaults").map(Value::members).unwrap_or_default();
    let record = |mut record: Members| {
        merge(&mut record, common.clone());
        expand(Value::Object(record))
    };
    let rows = |rows: Value| rows.map(|row| record(from_cells(&columns, &defaults, row.items())));
    if let Some(all) = members.remove("$rows") {
        rows(all)
    } else if let Some(groups) = members.remove("$row_groups") {
        groups.map(rows)
    } else if let Some(items) = members.remove("$items") {
        items.map(|item| record(item.members()))
    } else {
        let member = |(key, value): (String, Value)| match key.strip_suffix("[0]") {
            Some(list) => (list.to_owned(), Value::Array(vec![expand(value)])),
            None => (key, expand(value)),
        };
        Value::Object(members.into_iter().map(member).collect())
    }
}

fn from_cells(columns: &[Value], defaults: &Members, mut cells: Vec<Value>) -> Members {
    let unsaid =
        columns[cells.len()..].iter().map(|column| defaults[&column.clone().text()].clone());
    cells.extend(unsaid.collect::<Vec<_>>());
    let mut record = Members::new();
    for (column, cell) in columns.iter().zip(cells) {
        let nest = |value: Value, key: &str| match key {
            "$other" => value,
            _ => Value::Object([(key.to_owned(), value)].into()),
        };
        for path in column.clone().text().split('=') {
            merge(&mut record, path.rsplit('.').fold(cell.clone(), nest).members());
        }
    }
    record
}

fn merge(into: &mut Members, from: Members) {
    for (key, value) in from {
        match into.get_mut(&key) {
            Some(Value::Object(held)) => merge(held, value.members()),
            Some(held) => panic!("{key} is given twice: {held:?}"),
            None => drop(into.insert(key, value)),
        }
    }
}
