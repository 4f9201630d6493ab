//! A lazy view of validated JSON in which every value is a slice of the source.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::value::RawValue;

use crate::WireError;
use crate::scan::outside_strings;

#[derive(Clone, Copy)]
pub struct Json<'a>(pub &'a str);

impl<'a> Json<'a> {
    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    /// `None` for other types, and for a string with a lone surrogate, which Rust cannot hold.
    pub fn string(self) -> Option<Cow<'a, str>> {
        let inner = self.0.strip_prefix('"')?.strip_suffix('"')?;
        match memchr::memchr(b'\\', inner.as_bytes()) {
            None => Some(inner.into()),
            Some(_) => serde_json::from_str::<String>(self.0).ok().map(Cow::Owned),
        }
    }

    /// Checks the text. Every other method relies on that.
    pub fn parse(text: &'a str) -> Result<Self, WireError> {
        serde_json::from_str::<&RawValue>(text)
            .map(|value| Self(value.get()))
            .map_err(WireError::Json)
    }

    /// An array's items, or an object's keys and values in turn.
    fn children(self) -> impl Iterator<Item = Json<'a>> {
        let (mut depth, mut start) = (0usize, 1);
        outside_strings(self.0, *b"[]{},:").filter_map(move |(at, byte)| {
            let ends_child = depth == 1 && matches!(byte, b',' | b':' | b']' | b'}');
            depth = nested(depth, byte);
            let child = ends_child.then(|| &self.0[std::mem::replace(&mut start, at + 1)..at])?;
            Some(Json(child.trim_ascii())).filter(|child| !child.0.is_empty())
        })
    }

    /// An array's items. Formats let one value stand for a list of one, so anything else is that.
    pub fn items(self) -> Vec<Json<'a>> {
        if self.is_array() { self.children().collect() } else { vec![self] }
    }

    /// An object's members; none for other types.
    pub fn object(self) -> Object<'a> {
        let (mut members, mut children) = (Vec::new(), self.children());
        while self.is_object()
            && let (Some(key), Some(value)) = (children.next(), children.next())
        {
            if value.0 != "null" {
                members.push((key.string().unwrap_or(key.0.into()), value));
            }
        }
        Object(members)
    }

    /// The value without layout, which providers do not bill.
    pub fn minified(self) -> String {
        let mut out = String::with_capacity(self.0.len());
        let mut from = 0;
        for (at, _) in outside_strings(self.0, *b" \t\r\n") {
            out.push_str(&self.0[from..at]);
            from = at + 1;
        }
        out + &self.0[from..]
    }

    /// A string's content, or any other value as JSON.
    pub fn text(self) -> String {
        self.string().map_or_else(|| self.minified(), Cow::into_owned)
    }

    pub fn span_in(self, source: &str) -> Range<usize> {
        let start = self.0.as_ptr().addr() - source.as_ptr().addr();
        start..start + self.0.len()
    }
}

/// An object's members in order, but for null ones, which SDKs write for absent fields.
#[derive(Default)]
pub struct Object<'a>(pub Vec<(Cow<'a, str>, Json<'a>)>);

impl<'a> Object<'a> {
    /// The last of duplicate keys wins, as it does for providers.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.0.iter().rev().find(|(name, _)| name == key).map(|(_, value)| *value)
    }

    pub fn any(&self, keys: &[&str]) -> Option<Json<'a>> {
        keys.iter().find_map(|key| self.get(key))
    }

    pub fn string(&self, keys: &[&str]) -> Option<Cow<'a, str>> {
        self.any(keys)?.string()
    }

    pub fn child(&self, keys: &[&str]) -> Option<Object<'a>> {
        self.any(keys).filter(|value| value.is_object()).map(Json::object)
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.0 == "true")
    }

    pub fn list(&self, keys: &[&str]) -> Vec<Json<'a>> {
        self.any(keys).map(Json::items).unwrap_or_default()
    }
}

fn nested(depth: usize, byte: u8) -> usize {
    // Braces are brackets with one more bit set.
    let is = |bracket: u8| usize::from(byte & !0x20 == bracket);
    (depth + is(b'[')).saturating_sub(is(b']'))
}

/// Where nesting first exceeds `limit`.
pub fn too_deep(source: &str, limit: usize) -> Option<usize> {
    let mut depth = 0usize;
    outside_strings(source, *b"[]{}").find_map(|(at, byte)| {
        depth = nested(depth, byte);
        (depth > limit).then_some(at)
    })
}

pub fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("a string always serialises")
}
