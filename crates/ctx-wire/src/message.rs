//! Reads messages into turns.

use std::collections::BTreeMap;
use std::sync::Arc;

use ctx_core::{Call, Role, Tool, ToolOutput, Turn};
use ctx_providers::{Lifetime, Model};

use crate::json::{Json, Object};
use crate::reasoning::{Signed, is_signed};
use crate::request::Layout;
use crate::tools;

/// Tokens around a call's name and arguments.
const CALL_FRAMING: usize = 6;
const CALL_IDS: [&str; 5] = ["call_id", "tool_call_id", "tool_use_id", "toolUseId", "id"];
/// Google's SDK takes a part in place of a message, as the user's.
const BARE_PARTS: [&str; 5] = ["text", "inline_data", "inlineData", "file_data", "fileData"];
/// So does its Interactions API, by these types.
const BARE_BLOCKS: [&str; 5] = ["text", "image", "audio", "video", "document"];

pub struct Reader<'a, 'm> {
    pub source: &'a str,
    pub model: &'m Model,
    pub turns: Vec<Turn>,
    pub layouts: Vec<Layout>,
    pub tools: Vec<Tool<'a>>,
    pub cache_lifetime: Option<Lifetime>,
    /// Calls by id, with the turn that made each.
    calls: BTreeMap<String, (usize, Arc<Call>)>,
    /// The last turn that made calls, and how many of them have been answered.
    waiting: Option<(usize, usize)>,
    /// The last turn that was not a tool's result.
    last_speaker: usize,
}

impl<'a, 'm> Reader<'a, 'm> {
    pub fn new(source: &'a str, model: &'m Model) -> Self {
        Self {
            source,
            model,
            turns: Vec::new(),
            layouts: Vec::new(),
            tools: Vec::new(),
            cache_lifetime: None,
            calls: BTreeMap::new(),
            waiting: None,
            last_speaker: 0,
        }
    }

    pub fn count(&self, text: &str) -> usize {
        self.model.encoding().count(text)
    }

    pub fn message(&mut self, index: usize, message: Json<'a>) -> Result<(), String> {
        let (role, fields) = identify(message)?;
        // A reply can be several items (reasoning, text, calls), which stay or go together.
        let continues = |last: &mut Turn| role == Role::Assistant && last.role == role;
        let (mut turn, mut layout) = match self.turns.pop_if(continues) {
            Some(mut turn) => {
                turn.fixed_tokens += Turn::FRAMING;
                (turn, self.layouts.pop().expect("each turn has a layout"))
            }
            None => (Turn::empty(self.turns.len(), role), Layout::starting_at(index)),
        };
        layout.messages.end = index + 1;
        self.note_cache_marker(&fields);
        match fields.string(&["type"]).filter(|kind| is_item(&fields, kind)) {
            Some(kind) => self.item(&mut turn, &mut layout, &kind, &fields),
            None => self.spoken(&mut turn, &mut layout, &fields)?,
        }
        if role == Role::System || layout.signed.is_some() {
            turn.parts.iter_mut().for_each(|part| part.locked = true);
        }
        if !turn.answers_calls {
            self.last_speaker = turn.origin;
        }
        self.turns.push(turn);
        self.layouts.push(layout);
        Ok(())
    }

    fn spoken(
        &mut self,
        turn: &mut Turn,
        layout: &mut Layout,
        fields: &Object<'a>,
    ) -> Result<(), String> {
        let output = (turn.role == Role::Tool).then(|| self.result(turn, fields));
        if let Some(content) = fields.any(&["content", "parts"]) {
            if !(content.is_string() || content.is_array() || content.is_object()) {
                return Err("`content` must be a string, a list of blocks or null".into());
            }
            self.content(turn, layout, content, output.as_ref());
        }
        for call in fields.list(&["tool_calls", "function_call"]) {
            let call = call.object();
            layout.sign(is_signed(&call).then_some(Signed::Loose));
            self.call(turn, &call);
        }
        for image in fields.list(&["images"]) {
            turn.has_media = true;
            turn.fixed_tokens += self.model.image_tokens(image.string().as_deref(), None);
        }
        for key in ["name", "refusal", "thinking", "reasoning", "reasoning_content"] {
            turn.fixed_tokens += fields.get(key).map_or(0, |value| 1 + self.count(&value.text()));
        }
        // Gateways carry Claude's thinking in these, and rebuild the blocks from them.
        for list in
            ["thinking_blocks", "reasoning_details"].iter().filter_map(|key| fields.get(key))
        {
            let tokens: usize = list.items().iter().map(|block| self.opaque(&block.object())).sum();
            if tokens > 0 {
                let span = list.span_in(self.source);
                layout
                    .add_removals(Some(Vec::from_iter(Some(span.start + 1..span.end - 1))), tokens);
                turn.fixed_tokens += tokens;
            }
        }
        layout.sign((turn.role == Role::Assistant && is_signed(fields)).then_some(Signed::Loose));
        Ok(())
    }

    /// A Responses item that is not a message.
    fn item(&mut self, turn: &mut Turn, layout: &mut Layout, kind: &str, fields: &Object<'a>) {
        match kind {
            "function_call" | "custom_tool_call" => self.call(turn, fields),
            "function_call_output" | "custom_tool_call_output" => {
                let output = self.result(turn, fields);
                if let Some(content) = fields.get("output") {
                    self.content(turn, layout, content, Some(&output));
                }
            }
            "function_result" => {
                let output = self.result(turn, fields);
                match fields.get("result") {
                    Some(result) if result.is_object() => {
                        self.object(turn, layout, result, &output)
                    }
                    Some(result) => self.content(turn, layout, result, Some(&output)),
                    None => {}
                }
            }
            "computer_call_output" => {
                self.result(turn, fields);
                let screenshot = fields.child(&["output"]).unwrap_or_default();
                turn.fixed_tokens += self.media("image", &screenshot).unwrap_or(0);
            }
            _ => {
                turn.fixed_tokens += self.opaque(fields);
                let reasons = matches!(kind, "reasoning" | "thought");
                layout.sign(reasons.then_some(Signed::Loose));
                // Tool lists, compactions and references define things that later items use.
                let stands_alone =
                    reasons || kind.ends_with("_call") || kind.ends_with("_call_output");
                turn.pinned |= !stands_alone;
                layout.compacts |= kind == "compaction";
                if matches!(kind, "additional_tools" | "tool_search_output") {
                    tools::offered(fields.list(&["tools"]), turn.origin, &mut self.tools);
                }
            }
        }
    }

    pub fn call(&mut self, turn: &mut Turn, fields: &Object<'a>) {
        let nested = fields.child(&["function", "custom"]);
        let function = nested.as_ref().unwrap_or(fields);
        let call = Arc::new(Call {
            id: fields.string(&CALL_IDS).unwrap_or_default().into_owned(),
            name: tools::qualified(
                fields.string(&["namespace"]).as_deref(),
                &function.string(&["name"]).unwrap_or_default(),
            ),
            arguments: function
                .any(&["arguments", "input", "args"])
                .map(Json::text)
                .unwrap_or_default(),
        });
        // LangChain lists a call both as a content block and in `tool_calls`.
        let known = self.calls.get(&call.id).is_some_and(|(origin, _)| *origin == turn.origin);
        if known && fields.get("args").is_some() {
            return;
        }
        turn.fixed_tokens += CALL_FRAMING + self.count(&call.name) + self.count(&call.arguments);
        if !call.id.is_empty() {
            self.calls.insert(call.id.clone(), (turn.origin, call.clone()));
        }
        self.waiting = Some((turn.origin, 0));
        turn.calls.push(call);
    }

    /// Ties a result to its call: by id, or by order in formats without ids.
    pub fn result(&mut self, turn: &mut Turn, fields: &Object<'a>) -> ToolOutput {
        turn.answers_calls = true;
        let in_order = self.waiting.as_mut().and_then(|(origin, answered)| {
            *answered += 1;
            Some((*origin, self.turns.get(*origin)?.calls.get(*answered - 1)?.clone()))
        });
        let by_id = fields.string(&CALL_IDS).and_then(|id| self.calls.get(&*id).cloned());
        let found = by_id.or(in_order);
        let status = fields.string(&["status"]).unwrap_or_default();
        match &found {
            // Its call is in history that the server holds.
            None => turn.pinned = true,
            // The guard keeps a call with the results right after it. A later result needs pins.
            // Those are set as soon as one is announced, or the call would go and then come back.
            Some((origin, _))
                if *origin < self.turns.len()
                    && (*origin < self.last_speaker || status == "running") =>
            {
                (turn.pinned, self.turns[*origin].pinned) = (true, true);
            }
            Some(_) => {}
        }
        let failed = matches!(&*status, "error" | "failed");
        ToolOutput {
            call: found.map(|(_, call)| call),
            is_error: failed || fields.is_true("is_error"),
            ..ToolOutput::default()
        }
    }
}

fn is_item(fields: &Object<'_>, kind: &str) -> bool {
    fields.get("role").is_none() && role_named(kind).is_none()
}

/// A message's role, and its fields with LangChain's wrappers taken off.
fn identify(message: Json<'_>) -> Result<(Role, Object<'_>), String> {
    let text_only = |text| Object(vec![("content".into(), text)]);
    let known = |name: &str| {
        role_named(name).ok_or_else(|| {
            let name: String = name.chars().take(40).collect();
            format!("unknown role {name:?}: expected system, developer, user, assistant or tool")
        })
    };
    if message.is_string() {
        return Ok((Role::User, text_only(message)));
    }
    if message.is_array()
        && let [role, text] = message.items()[..]
    {
        return Ok((known(&role.text())?, text_only(text)));
    }
    if !message.is_object() {
        return Err("expected an object, a string or a [role, text] pair".into());
    }
    let outer = message.object();
    let kind = outer.string(&["type"]);
    let is_langchain = outer.get("role").is_none()
        && kind.as_deref().is_some_and(|kind| {
            matches!(kind, "constructor" | "chat") || role_named(kind).is_some()
        });
    let class = outer.get("lc").and_then(|_| outer.list(&["id"]).pop()?.string());
    let fields = outer.child(&["data", "kwargs"]).filter(|_| is_langchain).unwrap_or(outer);
    let role = match (fields.get("role"), class, kind) {
        (Some(role), ..) => known(&role.text())?,
        (_, Some(class), _) => known(&class)?,
        (.., Some(kind)) => match role_named(&kind) {
            Some(role) => role,
            None if kind == "message" => return Err("the message has no `role`".into()),
            None if kind == "function_result" => Role::Tool,
            None if kind.ends_with("_output") || kind.ends_with("_response") => Role::Tool,
            None if BARE_BLOCKS.contains(&&*kind) => return Ok((Role::User, text_only(message))),
            None => Role::Assistant,
        },
        _ if fields.get("parts").is_some() => Role::User,
        // Any other field might name a speaker.
        _ if fields.0.len() == 1 && fields.any(&BARE_PARTS).is_some() => {
            return Ok((Role::User, text_only(message)));
        }
        _ => return Err("the message has no `role`".into()),
    };
    Ok((role, fields))
}

fn role_named(name: &str) -> Option<Role> {
    plain_role(name).or_else(|| {
        let name = name.trim().to_ascii_lowercase();
        plain_role(name.trim_end_matches("chunk").trim_end_matches("message"))
    })
}

fn plain_role(name: &str) -> Option<Role> {
    match name {
        "system" | "developer" | "system_input" => Some(Role::System),
        "user" | "human" | "user_input" => Some(Role::User),
        "assistant" | "ai" | "model" | "model_output" => Some(Role::Assistant),
        "tool" | "function" | "ipython" => Some(Role::Tool),
        _ => None,
    }
}
