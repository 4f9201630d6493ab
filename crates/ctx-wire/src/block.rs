//! Reads the content blocks of a message.

use std::borrow::Cow;
use std::collections::BTreeSet;

use ctx_core::{Part, Role, Text, ToolOutput, Turn};

use crate::json::{Json, Object};
use crate::message::Reader;
use crate::object::{WRAPPER_TOKENS, wrapped_text};
use crate::reasoning::{Signed, is_signed, is_thinking};
use crate::request::Layout;
use crate::tools;

impl<'a> Reader<'a, '_> {
    /// Reads a string or a list of blocks. `output` is set inside a tool's result.
    pub fn content(
        &mut self,
        turn: &mut Turn,
        layout: &mut Layout,
        content: Json<'a>,
        output: Option<&ToolOutput>,
    ) {
        if content.is_string() {
            return self.text(turn, layout, content, output, false);
        }
        let blocks = content.items();
        let mut thinking = Vec::new();
        let mut thinking_tokens = 0;
        let mut unpaired = BTreeSet::new();
        for (index, block) in blocks.iter().enumerate() {
            if !block.is_object() {
                self.text(turn, layout, *block, output, false);
                continue;
            }
            let fields = block.object();
            if is_thinking(&fields) {
                thinking.push(index);
                thinking_tokens += self.opaque(&fields);
            } else {
                self.block(turn, layout, &fields, output);
                if turn.role == Role::Assistant
                    && let Some(id) = server_call_id(&fields)
                    && !unpaired.remove(&id)
                {
                    unpaired.insert(id);
                }
            }
        }
        // A server tool that waits for a client's gives its result in a later reply.
        turn.pinned |= !unpaired.is_empty();
        if !thinking.is_empty() {
            turn.fixed_tokens += thinking_tokens;
            let spans: Vec<_> = blocks.iter().map(|block| block.span_in(self.source)).collect();
            layout.add_thinking(&spans, &thinking, thinking_tokens);
        }
    }

    fn block(
        &mut self,
        turn: &mut Turn,
        layout: &mut Layout,
        fields: &Object<'a>,
        output: Option<&ToolOutput>,
    ) {
        self.note_cache_marker(fields);
        layout.sign(is_signed(fields).then_some(Signed::Loose));
        let kind = fields.string(&["type"]).unwrap_or_default();
        let is_text = matches!(&*kind, "" | "text" | "input_text" | "output_text");
        if let Some(text) = fields.get("text").filter(|_| is_text) {
            // Citations hold offsets into the text.
            let cited =
                ["citations", "annotations"].iter().any(|key| !fields.list(&[key]).is_empty());
            self.text(turn, layout, text, output, cited || fields.is_true("thought"));
        } else if matches!(&*kind, "tool_use" | "tool_call" | "function_call") {
            self.call(turn, fields);
        } else if let Some(call) = fields.child(&["toolUse", "functionCall", "function_call"]) {
            self.call(turn, &call);
        } else if kind == "tool_result" {
            self.result_block(turn, layout, fields);
        } else if let Some(result) =
            fields.child(&["toolResult", "functionResponse", "function_response"])
        {
            self.result_block(turn, layout, &result);
        } else if let (Some(json), Some(output), "") = (fields.get("json"), output, &*kind) {
            self.object(turn, layout, json, output);
        } else if let Some(tokens) = self.media(&kind, fields) {
            turn.fixed_tokens += tokens;
            turn.has_media = true;
            // Citations number the documents across all messages.
            turn.pinned |= kind == "document" || fields.get("document").is_some();
        } else if fields.get("cachePoint").is_none() {
            turn.fixed_tokens += self.opaque(fields);
            layout.compacts |= kind == "compaction";
            let found = fields.child(&["content"]).unwrap_or_default().list(&["tool_references"]);
            let found = found
                .iter()
                .map(|it| tools::loaded_by("tool_reference", &it.object(), turn.origin));
            self.tools
                .extend(found.chain([tools::loaded_by(&kind, fields, turn.origin)]).flatten());
            turn.pinned |= !is_self_contained(&kind, fields);
        }
    }

    fn result_block(&mut self, turn: &mut Turn, layout: &mut Layout, fields: &Object<'a>) {
        let output = self.result(turn, fields);
        turn.fixed_tokens += Turn::FRAMING;
        if let Some(response) = fields.get("response") {
            self.object(turn, layout, response, &output);
        }
        if let Some(content) = fields.any(&["content", "parts"]) {
            self.content(turn, layout, content, Some(&output));
        }
    }

    /// A result that the format requires to be an object.
    pub fn object(
        &mut self,
        turn: &mut Turn,
        layout: &mut Layout,
        json: Json<'a>,
        output: &ToolOutput,
    ) {
        if let Some((key, value)) = wrapped_text(json) {
            turn.fixed_tokens += WRAPPER_TOKENS + self.count(&key);
            let output =
                ToolOutput { is_error: output.is_error || key == "error", ..output.clone() };
            self.text(turn, layout, value, Some(&output), false);
        } else {
            let output = ToolOutput { object: true, ..output.clone() };
            self.part(turn, layout, json, json.minified(), Some(output), false);
        }
    }

    fn text(
        &mut self,
        turn: &mut Turn,
        layout: &mut Layout,
        value: Json<'a>,
        output: Option<&ToolOutput>,
        locked: bool,
    ) {
        let (text, locked) = match value.string() {
            Some(text) => (text.into_owned(), locked),
            None => (value.minified(), true),
        };
        self.part(turn, layout, value, text, output.cloned(), locked);
    }

    fn part(
        &mut self,
        turn: &mut Turn,
        layout: &mut Layout,
        value: Json<'a>,
        text: String,
        output: Option<ToolOutput>,
        locked: bool,
    ) {
        // Providers join blocks with a separator.
        turn.fixed_tokens += usize::from(!turn.parts.is_empty());
        let tokens = self.count(&text);
        turn.parts.push(Part { output, locked, ..Part::new(Text::new(text, tokens)) });
        layout.parts.push(value.span_in(self.source));
    }
}

/// The id that ties a server tool's call to its result, if this block is either.
fn server_call_id<'a>(fields: &Object<'a>) -> Option<Cow<'a, str>> {
    match fields.string(&["type"])? {
        kind if kind.ends_with("_tool_use") => fields.string(&["id"]),
        kind if kind.ends_with("_tool_result") => fields.string(&["tool_use_id"]),
        _ => None,
    }
}

/// Whether nothing in another turn can depend on this opaque block. Unknown blocks might.
fn is_self_contained(kind: &str, fields: &Object<'_>) -> bool {
    let code =
        ["executableCode", "executable_code", "codeExecutionResult", "code_execution_result"];
    let server_tool = kind.ends_with("_tool_use") || kind.ends_with("_tool_result");
    (server_tool && !kind.starts_with("tool_search"))
        || matches!(kind, "refusal" | "reasoning")
        || fields.any(&code).is_some()
}
