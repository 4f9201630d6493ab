//! What is known while a request is read. The other modules add the methods for their shapes.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use ctx_core::{Part, Role, Text, Tool, ToolOutput, Turn};
use ctx_providers::{Framing, Lifetime, Model};

use crate::call::Calls;
use crate::json::{Json, Object};
use crate::request::Layout;
use crate::{MAX_PARTS, PassagePlace, caching};

/// The stats name this many unread shapes, by this many characters each.
const MOST_UNREAD: usize = 20;
const LONGEST_NAME: usize = 40;

pub struct Reader<'a, 'm> {
    pub source: &'a str,
    pub model: &'m Model,
    pub framing: Framing,
    pub passages_in: &'m [PassagePlace],
    /// The turn that is being read, and where it stands.
    pub turn: Turn,
    pub layout: Layout,
    /// Those before it.
    pub turns: Vec<Turn>,
    pub layouts: Vec<Layout>,
    pub calls: Calls,
    /// The tools that the model has been shown.
    pub tools: Vec<Tool<'a>>,
    /// What each deferred tool costs once it is loaded.
    pub deferred: BTreeMap<String, usize>,
    /// Pydantic AI repeats its system text on each request, and sends the last.
    pub instructions: Option<Json<'a>>,
    /// The resolution of images and files that name none.
    pub detail: Option<Cow<'a, str>>,
    pub cache_lifetime: Option<Lifetime>,
    pub unread: BTreeSet<String>,
    /// How many lists of blocks the one in hand is inside.
    pub depth: usize,
    parts: usize,
}

impl<'a, 'm> Reader<'a, 'm> {
    pub fn new(source: &'a str, model: &'m Model, messages: usize) -> Self {
        Self {
            source,
            model,
            framing: model.framing(),
            passages_in: &[],
            turn: Turn::empty(0, Role::System),
            layout: Layout::default(),
            turns: Vec::with_capacity(messages),
            layouts: Vec::with_capacity(messages),
            calls: Calls::default(),
            tools: Vec::new(),
            deferred: BTreeMap::new(),
            instructions: None,
            detail: None,
            cache_lifetime: None,
            unread: BTreeSet::new(),
            depth: 0,
            parts: 0,
        }
    }

    pub fn count(&self, text: &str) -> usize {
        self.model.encoding().count(text)
    }

    /// The items of a list of blocks, calls or tools. There are none once the limit is passed.
    pub fn admit(&mut self, list: Option<Json<'a>>) -> Vec<Json<'a>> {
        let Some(list) = list else { return Vec::new() };
        let items: Vec<_> = list.each().take((MAX_PARTS + 1).saturating_sub(self.parts)).collect();
        self.parts += items.len();
        if self.is_over_limit() { Vec::new() } else { items }
    }

    pub fn is_over_limit(&self) -> bool {
        self.parts > MAX_PARTS
    }

    pub fn note_cache_marker(&mut self, fields: &Object<'_>) {
        self.cache_lifetime = self.cache_lifetime.max(caching::lifetime(fields));
    }

    /// Names a shape that is not understood, or that stands for something out of sight.
    pub fn note_unread(&mut self, name: &str) {
        if self.unread.len() < MOST_UNREAD {
            self.unread.insert(name.chars().take(LONGEST_NAME).collect());
        }
    }

    /// Adds a string as a part. Any other value is counted as JSON, and never changes.
    pub fn text(&mut self, value: Json<'a>, output: Option<&ToolOutput>, locked: bool) {
        match value.string() {
            Some(text) => self.part(value, text.into_owned(), output.cloned(), locked),
            None => self.part(value, value.minified(), output.cloned(), true),
        }
    }

    pub fn part(&mut self, at: Json<'a>, text: String, output: Option<ToolOutput>, locked: bool) {
        // Providers join blocks with a separator.
        self.turn.fixed_tokens += usize::from(!self.turn.parts.is_empty());
        let tokens = self.count(&text);
        self.turn.parts.push(Part { output, locked, ..Part::new(Text::new(text, tokens)) });
        self.layout.parts.push(at.span_in(self.source));
    }

    /// Keeps the turn's parts as they are, from this one on.
    pub fn lock_from(&mut self, first: usize) {
        self.turn.parts[first..].iter_mut().for_each(|part| part.locked = true);
    }
}
