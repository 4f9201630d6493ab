//! Spells and prices every marker. Nothing else writes one, and nothing reads a gap's back: a text
//! knows where [its own](crate::Text::gaps) are.

use std::borrow::Cow;
use std::fmt::Write;

use xxhash_rust::xxh3::xxh3_64;

/// Heads text that is [restated](crate::Splice::restated).
pub const RESTATED: &str = "[restated from above]";

/// The key of the member that stands for an object's missing fields.
pub const OMITTED_KEY: &str = "$omitted";

/// About how many tokens a gap's marker takes, without a reason.
pub const fn tokens(recall: bool) -> usize {
    if recall { 11 } else { 5 }
}

/// What a gap is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Noun {
    Line,
    Word,
    Character,
    Item,
    Field,
    Turn,
    Step,
}

/// What a gap's marker says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Omitted {
    /// How many went.
    pub count: usize,
    /// Of what.
    pub noun: Noun,
    /// What they were, or empty.
    pub reason: Cow<'static, str>,
}

impl Omitted {
    /// A gap with no reason given.
    pub const fn new(count: usize, noun: Noun) -> Self {
        Self { count, noun, reason: Cow::Borrowed("") }
    }

    /// The marker. Among JSON items it is a string, and among fields a member.
    pub fn spell(&self, recall: Option<&str>) -> String {
        let noun = match self.noun {
            Noun::Line => "line",
            Noun::Word => "word",
            Noun::Character => "character",
            Noun::Item => "item",
            Noun::Field => "field",
            Noun::Turn => "turn",
            Noun::Step => "step",
        };
        let plural = if self.count == 1 { "" } else { "s" };
        let mut marker = format!("[{} {noun}{plural} omitted", self.count);
        if !self.reason.is_empty() {
            marker.push_str(": ");
            // An index of names is long, and has nothing to replace.
            match self.reason.bytes().all(|byte| inert(byte.into()) == char::from(byte)) {
                true => marker.push_str(&self.reason),
                false => marker.extend(self.reason.chars().map(inert)),
            }
        }
        if let Some(id) = recall {
            let _ = write!(marker, "; recall {id}");
        }
        match self.noun {
            Noun::Item => format!("\"{marker}]\""),
            Noun::Field => format!("\"{OMITTED_KEY}\":\"{marker}]\""),
            _ => marker + "]",
        }
    }
}

/// A reason may quote names from the text, which must not end the marker or a JSON string.
fn inert(c: char) -> char {
    match c {
        '[' => '(',
        ']' => ')',
        '"' => '\'',
        '\\' => '/',
        _ if c.is_control() => ' ',
        _ => c,
    }
}

/// The marker for text that equals the earlier text of this name.
pub fn same_as(name: &str) -> String {
    format!("[same as {name}]")
}

/// The marker that says which line of a file comes next, in place of a number on every line.
pub fn line(number: usize) -> String {
    format!("[line {number}]")
}

/// The number in a text that reads as a [`line()`] marker. A model may copy one into a call, and a
/// file may have a line like it.
pub fn line_number(text: &str) -> Option<usize> {
    text.strip_prefix("[line ")?.strip_suffix(']')?.parse().ok()
}

/// The id under which this original text can be recalled. It is mostly digits, which cost a third
/// of a token each, and opens with a letter so that nobody takes it for a number.
pub fn recall_id(original: &str) -> String {
    let hash = xxh3_64(original.as_bytes());
    format!("{}{:09}", char::from(b'a' + (hash % 26) as u8), hash / 26 % 1_000_000_000)
}
