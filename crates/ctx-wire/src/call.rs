//! Reads tool calls and their results, and ties the two together.

use std::collections::BTreeMap;
use std::sync::Arc;

use ctx_core::{Call, ToolOutput, Turn};

use crate::json::{Json, Object};
use crate::media::is_media;
use crate::object::{WRAPPER_TOKENS, wrapped_text};
use crate::reader::Reader;
use crate::tools;

pub const CALL_IDS: [&str; 6] =
    ["call_id", "tool_call_id", "tool_use_id", "toolUseId", "toolCallId", "id"];
/// Where a block with no type keeps its call or its result.
pub const CALL_HOLDERS: [&str; 3] = ["toolUse", "functionCall", "function_call"];
pub const RESULT_HOLDERS: [&str; 3] = ["toolResult", "functionResponse", "function_response"];
const NAMES: [&str; 3] = ["name", "tool_name", "toolName"];
const ARGUMENTS: [&str; 7] =
    ["arguments", "input", "args", "tool_kwargs", "action", "actions", "operation"];
const FUNCTION: [&str; 2] = ["function", "custom"];

/// The calls so far.
#[derive(Default)]
pub struct Calls {
    /// Each with the turn that made it.
    by_id: BTreeMap<String, (usize, Arc<Call>)>,
    /// The last turn that made calls, and how many of them have been answered.
    waiting: Option<(usize, usize)>,
    /// The last turn that was not a tool's result.
    last_speaker: usize,
}

impl Calls {
    pub fn end_turn(&mut self, turn: &Turn) {
        if !turn.answers_calls {
            self.last_speaker = turn.origin;
        }
    }
}

/// Whether a block is the result of a call.
pub fn is_result(block: &Object<'_>) -> bool {
    match &*block.kind() {
        "tool_result" | "tool-result" | "tool-return" | "function_result" => true,
        "retry-prompt" => block.any(&NAMES).is_some(),
        _ => block.any(&RESULT_HOLDERS).is_some(),
    }
}

impl<'a> Reader<'a, '_> {
    pub fn call(&mut self, fields: &Object<'_>) {
        let call = described(fields);
        // LangChain lists a call both as a content block and in `tool_calls`.
        let known = self.calls.by_id.get(&call.id).is_some_and(|(by, _)| *by == self.turn.origin);
        if !(known && fields.get("args").is_some()) {
            self.turn.fixed_tokens += self.rest(fields, &[&NAMES, &ARGUMENTS, &FUNCTION], false);
            self.add_call(call);
        }
    }

    /// ShareGPT's call, which is JSON inside a string.
    pub fn written_call(&mut self, fields: &Object<'a>) {
        let text = fields.any(&["value", "content"]).map(Json::text).unwrap_or_default();
        match Json::parse(&text).map(Json::object) {
            Ok(inner) if inner.any(&NAMES).is_some() => self.call(&inner),
            _ => self.add_call(Call { arguments: text, ..Call::default() }),
        }
    }

    fn add_call(&mut self, call: Call) {
        let call = self.counted(call);
        if !call.id.is_empty() {
            self.calls.by_id.insert(call.id.clone(), (self.turn.origin, call.clone()));
        }
        self.calls.waiting = Some((self.turn.origin, 0));
        self.turn.calls.push(call);
    }

    fn counted(&mut self, call: Call) -> Arc<Call> {
        self.turn.fixed_tokens +=
            self.framing.call + self.count(&call.name) + self.count(&call.arguments);
        Arc::new(call)
    }

    /// A part of Vercel's UI message, which holds a call and its result. A result that is not text
    /// stays as it is, since the application's own code reads it.
    pub fn answered_call(&mut self, fields: &Object<'a>) {
        let inner = fields.child(&["toolInvocation"]);
        let fields = inner.as_ref().unwrap_or(fields);
        let call = Some(self.counted(described(fields)));
        if let Some((key, value)) = fields.entry(&["output", "result", "errorText"]) {
            let output = ToolOutput { call, is_error: key == "errorText", ..ToolOutput::default() };
            self.turn.fixed_tokens += Turn::FRAMING;
            self.text(value, Some(&output), fields.is_true("providerExecuted"));
        }
    }

    /// Ties a result to its call: by id, or by order in formats without ids.
    pub fn result(&mut self, fields: &Object<'a>) -> ToolOutput {
        self.turn.answers_calls = true;
        let in_order = self.calls.waiting.as_mut().and_then(|(origin, answered)| {
            *answered += 1;
            Some((*origin, self.turns.get(*origin)?.calls.get(*answered - 1)?.clone()))
        });
        let by_id = fields.string(&CALL_IDS).and_then(|id| self.calls.by_id.get(&*id).cloned());
        let found = by_id.or(in_order);
        let status = fields.string(&["status", "outcome"]).unwrap_or_default();
        match &found {
            // Its call is in history that the server holds.
            None => self.turn.pinned = true,
            // The guard keeps a call with the results right after it. A later result needs pins.
            // Those are set as soon as one is announced, or the call would go and then come back.
            Some((origin, _)) if *origin < self.calls.last_speaker || status == "running" => {
                if let Some(caller) = self.turns.get_mut(*origin) {
                    (self.turn.pinned, caller.pinned) = (true, true);
                }
            }
            Some(_) => {}
        }
        let is_error = matches!(&*status, "error" | "failed" | "retried")
            || ["is_error", "isError"].iter().any(|key| fields.is_true(key))
            || fields.kind() == "retry-prompt";
        ToolOutput { call: found.map(|(_, call)| call), is_error, ..ToolOutput::default() }
    }

    pub fn result_with_content(&mut self, fields: &Object<'a>) {
        let (output, first) = (self.result(fields), self.turn.parts.len());
        if let Some(response) = fields.get("response") {
            self.object(response, &output);
        }
        let (key, content) = fields.entry(&["content", "parts", "output", "result"]).unzip();
        match (&*fields.kind(), key, content) {
            (.., None) => {}
            ("tool-result", Some("output"), Some(typed)) => self.typed_output(typed, output),
            ("tool-result" | "tool-return" | "retry-prompt" | "function_result", _, Some(any)) => {
                self.any_value(any, &output);
            }
            (.., Some(content)) => self.content(content, Some(&output)),
        }
        // Pydantic AI reads the results of its own tools again.
        if fields.get("tool_kind").is_some() {
            self.lock_from(first);
            self.turn.pinned = true;
        }
        let read = ["response", key.unwrap_or("response")];
        self.turn.fixed_tokens += self.rest(fields, &[&read, &NAMES], false);
    }

    /// A result that the format requires to be an object.
    pub fn object(&mut self, json: Json<'a>, output: &ToolOutput) {
        if json.is_string() {
            self.text(json, Some(output), false);
        } else if let Some((key, value)) = wrapped_text(json) {
            self.turn.fixed_tokens += WRAPPER_TOKENS + self.count(&key);
            let output =
                ToolOutput { is_error: output.is_error || key == "error", ..output.clone() };
            self.text(value, Some(&output), false);
        } else {
            let output = ToolOutput { object: true, ..output.clone() };
            self.part(json, json.minified(), Some(output), false);
        }
    }

    /// A result that may be text, blocks, or any JSON, which text may then replace.
    fn any_value(&mut self, value: Json<'a>, output: &ToolOutput) {
        let is_block = |item: Json<'_>| {
            let fields = item.object();
            let kind = fields.kind();
            // A record of a folder's listing has the type `file` too.
            let has_file = fields.any(&["data", "uri", "media_type", "mediaType"]).is_some();
            (kind == "text" && fields.get("text").is_some()) || (is_media(&kind) && has_file)
        };
        if value.each().any(is_block) {
            self.content(value, Some(output));
        } else if value.is_array() || (value.is_object() && wrapped_text(value).is_none()) {
            self.part(value, value.minified(), Some(output.clone()), false);
        } else if value.is_object() {
            self.object(value, output);
        } else {
            self.text(value, Some(output), false);
        }
    }

    /// Vercel's `{"type": "json", "value": …}` and its like.
    fn typed_output(&mut self, typed: Json<'a>, mut output: ToolOutput) {
        let fields = typed.object();
        let (kind, Some((name, value))) =
            (fields.kind(), fields.get("type").zip(fields.get("value")))
        else {
            return self.text(typed, Some(&output), true);
        };
        output.is_error |= kind.starts_with("error");
        if !name.0.ends_with("json\"") || value.is_string() {
            return self.content(value, Some(&output));
        }
        let end = name.span_in(self.source).end - 1;
        self.layout.json_types.push((self.turn.parts.len(), end - "json".len()..end));
        self.part(value, value.minified(), Some(output), false);
    }

    /// What one command of OpenAI's shell tool printed.
    pub fn shell_output(&mut self, fields: &Object<'a>, output: &ToolOutput) {
        let outcome = fields.child(&["outcome"]).unwrap_or_default();
        let failed =
            outcome.kind() == "timeout" || outcome.get("exit_code").is_some_and(|it| it.0 != "0");
        let output = ToolOutput { is_error: output.is_error || failed, ..output.clone() };
        self.turn.fixed_tokens += self.opaque(&outcome);
        let streams = ["stdout", "stderr"].into_iter().filter_map(|key| fields.get(key));
        streams
            .filter(|text| text.0 != "\"\"")
            .for_each(|text| self.text(text, Some(&output), false));
    }
}

fn described(fields: &Object<'_>) -> Call {
    let nested = fields.child(&FUNCTION);
    let function = nested.as_ref().unwrap_or(fields);
    // A built-in tool has no name but its type.
    let name = function.string(&NAMES).unwrap_or_else(|| {
        fields.kind().trim_start_matches("tool-").trim_end_matches("_call").to_owned().into()
    });
    Call {
        id: fields.string(&CALL_IDS).unwrap_or_default().into_owned(),
        name: tools::qualified(fields.string(&["namespace"]).as_deref(), &name),
        arguments: function.any(&ARGUMENTS).map(Json::text).unwrap_or_default(),
    }
}
