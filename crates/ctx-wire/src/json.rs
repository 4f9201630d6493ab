//! A lazy view of validated JSON in which every value is a slice of the source.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

#[derive(Clone, Copy)]
pub struct Json<'a>(pub &'a str);

#[derive(serde::Deserialize)]
struct Borrowed<'a>(#[serde(borrow)] Cow<'a, str>);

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
        let decoded: Borrowed<'a> = serde_json::from_str(self.0).ok()?;
        Some(decoded.0)
    }

    pub fn try_items(self) -> serde_json::Result<Vec<Json<'a>>> {
        let items: Vec<&RawValue> = serde_json::from_str(self.0)?;
        Ok(items.into_iter().map(|item| Json(item.get())).collect())
    }

    /// An array's items. Formats let one value stand for a list of one, so anything else is that.
    pub fn items(self) -> Vec<Json<'a>> {
        if self.is_array() { self.try_items().unwrap_or_default() } else { vec![self] }
    }

    pub fn try_object(self) -> serde_json::Result<Object<'a>> {
        serde_json::from_str(self.0)
    }

    /// An object's members; none for other types.
    pub fn object(self) -> Object<'a> {
        if self.is_object() { self.try_object().unwrap_or_default() } else { Object::default() }
    }

    /// The value without layout, which providers do not bill.
    pub fn minified(self) -> String {
        let mut out = String::with_capacity(self.0.len());
        let mut from = 0;
        for (at, _) in outside_strings(self.0).filter(|(_, byte)| byte.is_ascii_whitespace()) {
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

impl<'de> serde::Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;

        impl<'de> Visitor<'de> for Members {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a message list or a request body")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut members = Vec::new();
                while let Some((key, value)) = map.next_entry::<Borrowed<'de>, &RawValue>()? {
                    if value.get() != "null" {
                        members.push((key.0, Json(value.get())));
                    }
                }
                Ok(Object(members))
            }
        }

        deserializer.deserialize_map(Members)
    }
}

/// Where nesting first exceeds `limit`.
pub fn too_deep(source: &str, limit: usize) -> Option<usize> {
    let mut depth = 0usize;
    outside_strings(source).find_map(|(at, byte)| {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        (depth > limit).then_some(at)
    })
}

fn outside_strings(source: &str) -> impl Iterator<Item = (usize, u8)> + '_ {
    let bytes = source.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        while *bytes.get(at)? == b'"' {
            loop {
                at += 1 + memchr::memchr(b'"', &bytes[at + 1..])?;
                let backslashes = bytes[..at].iter().rev().take_while(|byte| **byte == b'\\');
                if backslashes.count() % 2 == 0 {
                    break;
                }
            }
            at += 1;
        }
        at += 1;
        Some((at - 1, bytes[at - 1]))
    })
}

pub fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("a string always serialises")
}
