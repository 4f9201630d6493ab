//! A lazy view of validated JSON in which every value is a slice of the source.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::value::RawValue;

use crate::scan::outside_strings;
use crate::{MAX_MESSAGES, WireError};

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

    /// What stands between two marks. Only in an empty array or object is that nothing.
    fn between(text: &'a str) -> Option<Self> {
        Some(Self(text.trim_ascii())).filter(|value| !value.0.is_empty())
    }

    /// An array's items, or an object's keys and values in turn.
    fn children(self) -> impl Iterator<Item = Json<'a>> {
        let (mut depth, mut start) = (0usize, 1);
        outside_strings(self.0, *b"[]{},:").filter_map(move |(at, byte)| {
            let ends_child = depth == 1 && matches!(byte, b',' | b':' | b']' | b'}');
            depth = nested(depth, byte);
            ends_child.then(|| Json::between(&self.0[std::mem::replace(&mut start, at + 1)..at]))?
        })
    }

    /// An array's items. Formats let one value stand for a list of one, so anything else is that.
    pub fn each(self) -> impl Iterator<Item = Json<'a>> {
        let (array, other) = if self.is_array() { (self, None) } else { (Self("[]"), Some(self)) };
        other.into_iter().chain(array.children())
    }

    pub fn items(self) -> Vec<Json<'a>> {
        self.each().collect()
    }

    /// An object's members; none for other types.
    pub fn object(self) -> Object<'a> {
        if self.is_object() { Object::of(self.children()) } else { Object::default() }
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
    /// From keys and values in turn.
    fn of(mut children: impl Iterator<Item = Json<'a>>) -> Self {
        let mut members = Vec::new();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            if value.0 != "null" {
                members.push((key.string().unwrap_or(key.0.into()), value));
            }
        }
        Self(members)
    }

    /// The last of duplicate keys wins, as it does for providers.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.0.iter().rev().find(|(name, _)| name == key).map(|(_, value)| *value)
    }

    pub fn any(&self, keys: &[&str]) -> Option<Json<'a>> {
        keys.iter().find_map(|key| self.get(key))
    }

    /// The first of these keys that it has, and its value.
    pub fn entry<'k>(&self, keys: &[&'k str]) -> Option<(&'k str, Json<'a>)> {
        keys.iter().find_map(|key| Some((*key, self.get(key)?)))
    }

    /// Its type, as providers, LlamaIndex or Pydantic AI name that field, or nothing.
    pub fn kind(&self) -> Cow<'a, str> {
        self.string(&["type", "block_type", "part_kind", "kind"]).unwrap_or_default()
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

/// The punctuation of a whole request's first two levels. One pass finds it and checks the depth,
/// where splitting level by level would take three.
pub struct Outline<'a> {
    source: &'a str,
    /// For each level, where its values start and end: at brackets, commas and colons. One with
    /// more of them than a message list may have is given up.
    levels: [Option<Vec<usize>>; 2],
}

impl<'a> Outline<'a> {
    /// # Errors
    /// The place where nesting first exceeds `limit`.
    pub fn new(source: &'a str, limit: usize) -> Result<Self, usize> {
        let (mut levels, mut depth) = ([Some(Vec::new()), Some(Vec::new())], 0usize);
        for (at, byte) in outside_strings(source, *b"[]{},:") {
            let before = depth;
            depth = nested(depth, byte);
            if depth > limit {
                return Err(at);
            }
            if let Some(level) = levels.get_mut(depth.max(before).wrapping_sub(1)) {
                level.take_if(|places| places.len() > 2 * MAX_MESSAGES);
                level.iter_mut().for_each(|places| places.push(at));
            }
        }
        Ok(Self { source, levels })
    }

    /// The [`Json::children`] of a value, if it stands at one of those levels.
    fn children(&self, value: Json<'a>) -> Option<impl Iterator<Item = Json<'a>>> {
        let span = value.span_in(self.source);
        let from_opener = |level: &'_ Vec<usize>| level.binary_search(&span.start).ok();
        let places =
            self.levels.iter().flatten().find_map(|level| Some(&level[from_opener(level)?..]))?;
        let pairs = places.array_windows().take_while(move |[_, end]| *end < span.end);
        Some(pairs.filter_map(|[before, end]| Json::between(&self.source[before + 1..*end])))
    }

    /// The first `most` of [`Json::each`].
    pub fn items(&self, value: Json<'a>, most: usize) -> Vec<Json<'a>> {
        match self.children(value).filter(|_| value.is_array()) {
            Some(known) => known.take(most).collect(),
            None => value.each().take(most).collect(),
        }
    }

    /// The same as [`Json::object`].
    pub fn object(&self, value: Json<'a>) -> Object<'a> {
        self.children(value)
            .filter(|_| value.is_object())
            .map_or_else(|| value.object(), Object::of)
    }
}

pub fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("a string always serialises")
}
