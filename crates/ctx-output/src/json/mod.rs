//! A JSON tree that borrows its text.
//!
//! A value tree would respell numbers, merge duplicate keys and refuse lone surrogate escapes.
//! This one keeps each node's text, which also makes comparing two nodes a string comparison.

pub mod keys;
mod minify;
mod scan;
mod spare;
mod string;

use std::borrow::Cow;
use std::ops::Range;

use ctx_text::scan::{Lanes, any_of, between};
pub use minify::{minify, minify_unwrapped};
pub use scan::documents;
pub use spare::{announce_spare, is_boilerplate, spare_fields};
pub use string::within_string;

/// Deeper documents are not parsed, so that no walk of a tree can overflow the stack.
pub const MAX_DEPTH: usize = 64;

/// A value and the text that spells it.
#[derive(Clone, Debug)]
pub struct Node<'a> {
    /// Its text, with the quotes if it is a string.
    pub raw: &'a str,
    /// What it holds.
    pub shape: Shape<'a>,
}

/// An object's key, with its quotes, and its value.
pub type Member<'a> = (&'a str, Node<'a>);

/// What a node holds.
#[derive(Clone, Debug)]
pub enum Shape<'a> {
    /// A string, a number, `true`, `false` or `null`.
    Scalar,
    /// An array's items.
    Array(Vec<Node<'a>>),
    /// An object's members, in order.
    Object(Vec<Member<'a>>),
}

impl<'a> Node<'a> {
    /// The string that it spells, unless it is no string or holds a lone surrogate.
    pub fn string(&self) -> Option<Cow<'a, str>> {
        let body = self.raw.strip_prefix('"')?.strip_suffix('"')?;
        if body.contains('\\') {
            serde_json::from_str(self.raw).ok().map(Cow::Owned)
        } else {
            Some(Cow::Borrowed(body))
        }
    }

    /// Where it stands in the text that it was parsed from.
    pub fn span_in(&self, text: &str) -> Range<usize> {
        let start = self.raw.as_ptr().addr() - text.as_ptr().addr();
        start..start + self.raw.len()
    }

    /// Its members, or none if it is no object.
    pub fn members(&self) -> &[Member<'a>] {
        if let Shape::Object(members) = &self.shape { members } else { &[] }
    }

    /// Its items, or none if it is no array.
    pub fn items(&self) -> &[Node<'a>] {
        if let Shape::Array(items) = &self.shape { items } else { &[] }
    }
}

/// A key without its quotes.
pub fn name(key: &str) -> &str {
    &key[1..key.len() - 1]
}

/// Whether an object has a file's path, so that its long strings may be that file's text.
pub(crate) fn names_file(members: &[Member<'_>]) -> bool {
    let is_path = |key| matches!(name(key), "path" | "file" | "filename" | "file_path" | "uri");
    members.iter().any(|(key, _)| is_path(key))
}

/// Parses a text that is one value, with any white space around it.
pub fn parse(text: &str) -> Option<Node<'_>> {
    let (node, rest) = parse_prefix(text).ok()?;
    rest.trim_ascii().is_empty().then_some(node)
}

/// Parses the value that a text starts with, and returns what follows it too.
///
/// # Errors
/// The offset at which the text stops being JSON.
pub fn parse_prefix(text: &str) -> Result<(Node<'_>, &str), usize> {
    let mut parser = Parser { text, at: 0 };
    let node = parser.value(0).ok_or(parser.at.min(text.len()))?;
    Ok((node, &text[parser.at..]))
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn skip(&mut self, wanted: impl Fn(u8) -> bool) -> usize {
        let length = self.rest().iter().take_while(|byte| wanted(**byte)).count();
        self.at += length;
        length
    }

    /// Skips to a quote, a backslash or a control character.
    fn skip_plain_text(&mut self) {
        while let Some(&lane) = self.rest().first_chunk() {
            let lane = Lanes::from_array(lane);
            let stops = (any_of(lane, b"\"\\") | between(lane, 0, b' ' - 1)).to_bitmask();
            self.at += stops.trailing_zeros().min(16) as usize;
            if stops != 0 {
                return;
            }
        }
        self.skip(|byte| byte >= b' ' && byte != b'"' && byte != b'\\');
    }

    fn peek(&mut self) -> Option<u8> {
        self.skip(|byte| matches!(byte, b' ' | b'\n' | b'\r' | b'\t'));
        self.rest().first().copied()
    }

    fn take(&mut self, wanted: &[u8]) -> bool {
        let found = self.rest().first().is_some_and(|byte| wanted.contains(byte));
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    fn value(&mut self, depth: usize) -> Option<Node<'a>> {
        let first = self.peek().filter(|_| depth < MAX_DEPTH)?;
        let start = self.at;
        let shape = match first {
            b'[' => Shape::Array(self.list(b']', |parser| parser.value(depth + 1))?),
            b'{' => Shape::Object(self.list(b'}', |parser| {
                let key = parser.string()?;
                parser.expect(b':')?;
                Some((key, parser.value(depth + 1)?))
            })?),
            b'"' => self.string().map(|_| Shape::Scalar)?,
            b'-' | b'0'..=b'9' => self.number().map(|()| Shape::Scalar)?,
            _ => {
                let words = ["true", "false", "null"];
                self.at +=
                    words.iter().find(|word| self.rest().starts_with(word.as_bytes()))?.len();
                Shape::Scalar
            }
        };
        Some(Node { raw: &self.text[start..self.at], shape })
    }

    fn list<T>(&mut self, close: u8, entry: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.at += 1;
        let mut entries = Vec::new();
        while self.expect(close).is_none() {
            if !entries.is_empty() {
                self.expect(b',')?;
            }
            entries.push(entry(self)?);
        }
        Some(entries)
    }

    fn string(&mut self) -> Option<&'a str> {
        self.expect(b'"')?;
        let start = self.at - 1;
        loop {
            self.skip_plain_text();
            self.at += match self.rest() {
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', hex @ ..] if hex.get(..4)?.iter().all(u8::is_ascii_hexdigit) => 6,
                _ => return None,
            };
        }
        self.at += 1;
        Some(&self.text[start..self.at])
    }

    fn number(&mut self) -> Option<()> {
        let digits = |parser: &mut Self| parser.skip(|byte| byte.is_ascii_digit()) > 0;
        self.take(b"-");
        let whole = self.take(b"0") || digits(self);
        let fraction = !self.take(b".") || digits(self);
        let exponent = !self.take(b"eE") || {
            self.take(b"+-");
            digits(self)
        };
        (whole && fraction && exponent).then_some(())
    }
}
