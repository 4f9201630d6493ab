//! Places that never change, unless the caller says that they hold retrieved passages.

use std::mem::{replace, take};

use ctx_core::{Role, ToolOutput, Turn};
use serde::{Deserialize, Serialize};

use crate::json::{Json, Object};
use crate::reader::Reader;

/// Where an application puts passages, besides the user's messages and tools' results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PassagePlace {
    /// The system prompt.
    System,
    /// Anthropic's `search_result` blocks.
    SearchResults,
}

impl<'a> Reader<'a, '_> {
    /// Reads the system text that stands beside the messages as a first turn, which has none.
    pub fn system_turn(&mut self, system: Json<'a>) {
        self.content(system.object().get("parts").unwrap_or(system), None);
        self.open_to_passage_cuts(0);
        self.turns.push(replace(&mut self.turn, Turn::empty(0, Role::System)));
        self.layouts.push(take(&mut self.layout));
    }

    /// Reads each text block of a search result as a part. Citations count blocks, so all stay.
    pub fn search_result(&mut self, fields: &Object<'a>, output: Option<&ToolOutput>) {
        let first = self.turn.parts.len();
        for block in self.admit(fields.get("content")) {
            let block = block.object();
            self.note_cache_marker(&block);
            match block.get("text") {
                Some(text) => self.text(text, output, false),
                None => self.turn.fixed_tokens += self.opaque(&block),
            }
        }
        self.open_to_passage_cuts(first);
        let others = fields.0.iter().filter(|(key, _)| key != "content").cloned().collect();
        self.turn.fixed_tokens += self.opaque(&Object(others));
        self.turn.pinned = true;
    }

    pub fn open_to_passage_cuts(&mut self, first: usize) {
        for part in &mut self.turn.parts[first..] {
            (part.only_passages, part.locked) = (part.only_passages || !part.locked, true);
        }
    }
}
