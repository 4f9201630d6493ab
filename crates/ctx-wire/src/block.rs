//! Reads the content blocks of a message.

use std::borrow::Cow;
use std::collections::BTreeSet;

use ctx_core::{Role, ToolOutput, Turn};

use crate::PassagePlace;
use crate::call::{CALL_HOLDERS, RESULT_HOLDERS, is_result};
use crate::json::{Json, Object};
use crate::reader::Reader;
use crate::reasoning::{Signed, is_reasoning, is_thinking};

/// A message's blocks may hold blocks, as a result does. Any below those are only counted.
const DEEPEST: usize = 2;
/// They hold offsets into the text.
const CITATIONS: [&str; 2] = ["citations", "annotations"];

impl<'a> Reader<'a, '_> {
    /// Reads a string or a list of blocks. `output` is set inside a tool's result.
    pub fn content(&mut self, content: Json<'a>, output: Option<&ToolOutput>) {
        if content.is_string() || self.depth == DEEPEST {
            return self.text(content, output, false);
        }
        let blocks = self.admit(Some(content));
        let (mut thinking, mut thinking_tokens) = (Vec::new(), 0);
        let mut unpaired = BTreeSet::new();
        self.depth += 1;
        for (index, block) in blocks.iter().enumerate() {
            let fields = block.object();
            if !block.is_object() {
                self.text(*block, output, false);
            } else if is_thinking(&fields) {
                thinking.push(index);
                thinking_tokens += self.reasoning_in(&fields);
            } else {
                self.block(&fields, output);
                if self.turn.role == Role::Assistant
                    && let Some(id) = server_call_id(&fields)
                    && !unpaired.remove(&id)
                {
                    unpaired.insert(id);
                }
            }
        }
        self.depth -= 1;
        // A server tool that waits for a client's gives its result in a later reply.
        self.turn.pinned |= !unpaired.is_empty();
        if !thinking.is_empty() {
            let spans: Vec<_> = blocks.iter().map(|block| block.span_in(self.source)).collect();
            self.layout.add_thinking(&spans, &thinking, thinking_tokens);
        }
    }

    fn block(&mut self, fields: &Object<'a>, output: Option<&ToolOutput>) {
        self.note_cache_marker(fields);
        let kind = fields.kind();
        if is_reasoning(&kind) {
            self.layout.sign(Some(Signed::Loose));
            self.reasoning_in(fields);
            return;
        }
        if kind == "search_result" && self.passages_in.contains(&PassagePlace::SearchResults) {
            return self.search_result(fields, output);
        }
        self.signature(fields);
        if !self.written(&kind, fields, output) && !self.tool_block(&kind, fields, output) {
            match self.media(&kind, fields) {
                Some(tokens) => {
                    self.turn.fixed_tokens += tokens;
                    self.turn.has_media = true;
                    // Citations number the documents across all messages.
                    self.turn.pinned |= kind == "document" || fields.get("document").is_some();
                }
                None => self.other_block(&kind, fields),
            }
        }
    }

    /// Reads the block if it is text, and says whether it was.
    fn written(&mut self, kind: &str, fields: &Object<'a>, output: Option<&ToolOutput>) -> bool {
        let keys: &[&str] = match kind {
            "" => &["text"],
            "text" | "input_text" | "output_text" | "text-content" => &["text", "content"],
            "user-prompt" | "system-prompt" => &["content"],
            _ => return false,
        };
        let Some((key, text)) = fields.entry(keys) else { return false };
        let has_items = |key: &&str| fields.get(key).is_some_and(|it| it.each().next().is_some());
        // Pydantic AI sends its system text in the user's first message.
        let is_system = kind == "system-prompt";
        self.turn.pinned |= is_system;
        match kind {
            "user-prompt" => self.content(text, output),
            _ => {
                let locked =
                    is_system || CITATIONS.iter().any(has_items) || fields.is_true("thought");
                self.text(text, output, locked);
            }
        }
        self.turn.fixed_tokens += self.rest(fields, &[&[key], &CITATIONS], false);
        true
    }

    /// Reads the block if it is a call, a result or a part of one, and says whether it was.
    fn tool_block(&mut self, kind: &str, fields: &Object<'a>, output: Option<&ToolOutput>) -> bool {
        // Cohere's results are documents.
        let data = || fields.child(&["document"])?.get("data").filter(|data| data.is_string());
        let is_ui_part =
            kind.contains("tool") && fields.any(&["state", "toolInvocation"]).is_some();
        if is_ui_part {
            self.answered_call(fields);
        } else if self.is_run_by_provider(kind, fields) {
            self.turn.fixed_tokens += self.opaque(fields);
        } else if matches!(kind, "tool_use" | "tool_call" | "tool-call" | "function_call") {
            self.call(fields);
        } else if let Some(call) = fields.child(&CALL_HOLDERS) {
            self.call(&call);
        } else if is_result(fields) {
            self.turn.fixed_tokens += Turn::FRAMING;
            self.result_with_content(fields.child(&RESULT_HOLDERS).as_ref().unwrap_or(fields));
        } else if let (Some(output), "", Some(json)) = (output, kind, fields.get("json")) {
            self.object(json, output);
        } else if let (Some(output), "", Some(_)) = (output, kind, fields.get("stdout")) {
            self.shell_output(fields, output);
        } else if let (Some(_), "document", Some(data)) = (output, kind, data()) {
            self.text(data, output, false);
        } else {
            return false;
        }
        true
    }

    /// Vercel marks the call, and puts the result in the same reply.
    fn is_run_by_provider(&self, kind: &str, fields: &Object<'_>) -> bool {
        fields.is_true("providerExecuted")
            || (kind == "tool-result" && self.turn.role == Role::Assistant)
    }

    /// A block that passes through whole.
    fn other_block(&mut self, kind: &str, fields: &Object<'a>) {
        const MARKS: [&str; 5] =
            ["cache", "cache-point", "step-start", "source-url", "source-document"];
        const REFERRED_TO: [&str; 6] = [
            "compaction",
            "tool_reference",
            "tool_addition",
            "search_result",
            "citable",
            "citation",
        ];
        if MARKS.contains(&kind) || fields.get("cachePoint").is_some() {
            return;
        }
        self.turn.fixed_tokens += self.opaque(fields);
        if kind == "compaction" {
            self.layout.compacts = true;
            // One with no summary is a compaction that failed.
            self.layout.ends_billing |= fields.get("type").and(fields.get("content")).is_some();
        }
        self.load_tools(kind, fields);
        if !is_self_contained(kind, fields) {
            self.turn.pinned = true;
            if !REFERRED_TO.contains(&kind) && !kind.starts_with("tool") {
                let first_key = fields.0.first().map_or("", |(key, _)| key);
                self.note_unread(if kind.is_empty() { first_key } else { kind });
            }
        }
    }
}

/// The id that ties a server tool's call to its result, if this block is either.
fn server_call_id<'a>(fields: &Object<'a>) -> Option<Cow<'a, str>> {
    match fields.kind() {
        kind if kind.ends_with("_tool_use") => fields.string(&["id"]),
        kind if kind.ends_with("_tool_result") => fields.string(&["tool_use_id"]),
        kind if kind.starts_with("builtin-tool") => fields.string(&["tool_call_id"]),
        _ => None,
    }
}

/// Whether nothing in another turn can depend on this opaque block. Unknown blocks might.
fn is_self_contained(kind: &str, fields: &Object<'_>) -> bool {
    let code =
        ["executableCode", "executable_code", "codeExecutionResult", "code_execution_result"];
    let server_tool = kind.ends_with("_tool_use")
        || kind.ends_with("_tool_result")
        || kind.starts_with("builtin-tool");
    (server_tool && !kind.starts_with("tool_search") && fields.get("tool_kind").is_none())
        || matches!(kind, "refusal" | "retry-prompt" | "retry-feedback")
        || fields.any(&code).is_some()
}
