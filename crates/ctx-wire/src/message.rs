//! Reads messages into turns.

use std::mem::{replace, take};

use ctx_core::{Part, Role, Turn};

use crate::call::{CALL_IDS, is_result};
use crate::json::{Json, Object};
use crate::reader::Reader;
use crate::reasoning::{IN_LANGCHAIN, Signed};
use crate::request::Layout;
use crate::role::{Message, identify};

/// Where a message keeps what is said. Where there are parts, `content` only repeats them.
const CONTENT: [&str; 5] = ["parts", "blocks", "content", "text", "value"];
/// Text that is billed and never changes.
const ASIDES: [&str; 3] = ["name", "refusal", "tool_plan"];
const PLAIN_REASONING: [&str; 3] = ["thinking", "reasoning", "reasoning_content"];
/// Gateways carry Claude's thinking in these, and rebuild the blocks from them.
const THINKING_LISTS: [&str; 2] = ["thinking_blocks", "reasoning_details"];
const CALLS: [&str; 2] = ["tool_calls", "function_call"];
/// LangChain and LlamaIndex keep a provider's own fields here.
const EXTRA: &str = "additional_kwargs";

impl<'a> Reader<'a, '_> {
    pub fn message(&mut self, index: usize, message: Json<'a>) -> Result<(), String> {
        let Message { role, fields, is_item } = identify(message)?;
        // A reply can be several items (reasoning, text, calls), which stay or go together.
        if role == Role::Assistant && self.turn.role == role {
            self.turn.fixed_tokens += Turn::FRAMING;
        } else {
            self.end_turn();
            (self.turn, self.layout) =
                (Turn::empty(self.turns.len(), role), Layout::starting_at(index));
        }
        self.layout.messages.end = index + 1;
        self.note_cache_marker(&fields);
        if is_item {
            self.item(&fields)
        } else {
            self.spoken(fields)?
        }
        Ok(())
    }

    /// Files the turn in hand, if there is one.
    pub fn end_turn(&mut self) {
        if self.layout.messages.is_empty() {
            return;
        }
        let is_output = |part: &Part| part.output.is_some();
        if self.turn.role == Role::System && self.passages_in.contains(&crate::PassagePlace::System)
        {
            self.open_to_passage_cuts(0);
        } else if self.turn.role == Role::Assistant && self.turn.parts.iter().any(is_output) {
            // Such a message grows by a step with each request, and may gain reasoning at any.
            self.turn.parts.iter_mut().for_each(|part| part.locked |= !is_output(part));
        } else if self.turn.role == Role::System || self.layout.signed.is_some() {
            self.lock_from(0);
        }
        self.calls.end_turn(&self.turn);
        self.turns.push(replace(&mut self.turn, Turn::empty(0, Role::System)));
        self.layouts.push(take(&mut self.layout));
    }

    fn spoken(&mut self, mut fields: Object<'a>) -> Result<(), String> {
        let extra = fields.child(&[EXTRA]).unwrap_or_default();
        if fields.any(&CALL_IDS[..2]).is_none() {
            fields.0.extend(extra.get("tool_call_id").map(|id| ("tool_call_id".into(), id)));
        }
        fields.0.retain(|(_, value)| value.0 != "[]");
        let (key, content) = fields.entry(&CONTENT).unzip();
        // A tool's message is one result, or else a list of them.
        let lists_results = |content: Json<'_>| {
            content.is_array() && content.each().next().is_some_and(|it| is_result(&it.object()))
        };
        let is_one_result = self.turn.role == Role::Tool && !content.is_some_and(lists_results);
        let output = is_one_result.then(|| self.result(&fields));
        let calls_before = self.turn.calls.len();
        if let Some(content) = content {
            if !(content.is_string() || content.is_array() || content.is_object()) {
                return Err("`content` must be a string, a list of blocks or null".into());
            }
            self.content(content, output.as_ref());
        }
        // Most messages are a role and a text.
        if fields.0.len() == 2 && content.is_some() && fields.get("role").is_some() {
            return Ok(());
        }
        self.listed_calls(&fields);
        if self.turn.calls.len() == calls_before {
            self.listed_calls(&extra);
        }
        self.asides(&fields);
        self.asides(&extra);
        if self.turn.role == Role::Assistant {
            self.signature(&fields);
        }
        match &*fields.kind() {
            // The rest of Pydantic AI's message is its own bookkeeping.
            "request" => self.instructions = fields.get("instructions").or(self.instructions),
            "response" => {}
            _ => {
                let is_repeat =
                    |it: Json<'_>| content.is_some_and(|read| it.0.len() <= read.0.len());
                let repeated =
                    if fields.get("content").is_some_and(is_repeat) { "content" } else { EXTRA };
                let single =
                    [key.unwrap_or(EXTRA), repeated, EXTRA, "images", "tools", "added_tools"];
                let read = [&single[..], &ASIDES, &PLAIN_REASONING, &THINKING_LISTS, &CALLS];
                let is_blank = content.is_none() && self.turn.calls.is_empty();
                let mut tokens = self.rest(&fields, &read, is_blank);
                if !extra.0.is_empty() {
                    tokens += self.rest(&extra, &[&read[..], &[&IN_LANGCHAIN[..]]].concat(), false);
                }
                // What is not understood might be needed later.
                self.turn.pinned |= is_blank && tokens > 0;
                self.turn.fixed_tokens += tokens;
            }
        }
        Ok(())
    }

    fn listed_calls(&mut self, fields: &Object<'a>) {
        for call in self.admit(fields.any(&CALLS)) {
            let call = call.object();
            self.signature(&call);
            self.call(&call);
        }
    }

    /// What a message holds beside its content and its calls.
    fn asides(&mut self, fields: &Object<'a>) {
        for image in self.admit(fields.get("images")) {
            self.turn.has_media = true;
            self.turn.fixed_tokens += self.model.image_tokens(image.string().as_deref(), None);
        }
        for aside in ASIDES.iter().filter_map(|key| fields.get(key)) {
            self.turn.fixed_tokens += 1 + self.count(&aside.text());
        }
        for thought in PLAIN_REASONING.iter().filter_map(|key| fields.get(key)) {
            self.reasoning(thought);
        }
        for list in THINKING_LISTS.iter().filter_map(|key| fields.get(key)) {
            let blocks = self.admit(Some(list));
            if !blocks.is_empty() {
                let tokens = blocks.into_iter().map(|block| self.reasoning(block)).sum();
                let span = list.span_in(self.source);
                let inside =
                    list.is_array().then(|| Vec::from_iter(Some(span.start + 1..span.end - 1)));
                self.layout.add_removals(inside, tokens);
            }
        }
        self.added_tools(fields.any(&["tools", "added_tools"]));
    }

    /// An item of OpenAI's Responses or a step of Gemini's Interactions that is not a message.
    fn item(&mut self, fields: &Object<'a>) {
        let kind = fields.kind();
        let is_answered_by_client = fields.get("call_id").is_some() && kind != "tool_search_call";
        match &*kind {
            "function_call" | "custom_tool_call" => self.call(fields),
            kind if kind.ends_with("_call") && is_answered_by_client => self.call(fields),
            kind if kind.ends_with("_call_output") || kind == "function_result" => {
                self.result_with_content(fields);
            }
            "reasoning" | "thought" => {
                self.layout.sign(Some(Signed::Loose));
                self.reasoning_in(fields);
            }
            "image_generation_call" => {
                let image = fields.string(&["result"]);
                self.turn.fixed_tokens += self.model.image_tokens(image.as_deref(), None);
                self.turn.has_media = true;
            }
            "additional_tools" | "tool_search_output" | "tool_search_result" | "mcp_list_tools" => {
                self.added_tools(fields.any(&["tools", "result"]));
                self.turn.pinned = true;
            }
            "" if fields.0.len() > 1 => self.written_call(fields),
            "" | "item_reference" => {
                self.note_unread("item_reference");
                self.turn.pinned = true;
            }
            kind => {
                self.turn.fixed_tokens += self.opaque(fields);
                self.layout.sign(fields.get("signature").map(|_| Signed::Loose));
                self.layout.compacts |= kind == "compaction";
                // Anything but a server tool's step may define something that later items use.
                let is_server_tool = kind.ends_with("_call") || kind.ends_with("_result");
                self.turn.pinned |= !is_server_tool;
                if !is_server_tool && !kind.starts_with("compaction") && !kind.starts_with("mcp_") {
                    self.note_unread(kind);
                }
            }
        }
    }

    fn added_tools(&mut self, list: Option<Json<'a>>) {
        let entries = self.admit(list);
        if !entries.is_empty() {
            let prompt = if self.tools.is_empty() { self.framing.tools } else { 0 };
            self.turn.fixed_tokens += prompt + self.declarations(entries, true);
        }
    }
}
