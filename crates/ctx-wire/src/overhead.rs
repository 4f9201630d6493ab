//! Counts what stands beside the messages: system text, tools, schemas and documents.

use std::mem::{replace, take};

use ctx_core::{Role, Turn};

use crate::json::{Json, Object};
use crate::reader::Reader;
use crate::{PassagePlace, caching, media, tools};

/// Where Gemini and its SDK keep settings, and the SDK its system text and tools too.
const CONFIG: [&str; 3] = ["generationConfig", "generation_config", "config"];
const SYSTEM: [&str; 4] = ["system", "instructions", "systemInstruction", "system_instruction"];
const TOOLS: [&str; 2] = ["tools", "functions"];
const TOOL_GROUPS: [&str; 3] = ["tools", "functionDeclarations", "function_declarations"];
/// What an output schema may stand in.
const SCHEMAS: [&str; 10] = [
    "response_format",
    "text",
    "format",
    "output_config",
    "outputConfig",
    "output_format",
    "responseSchema",
    "response_schema",
    "responseJsonSchema",
    "response_json_schema",
];
/// They stand for history that the server holds.
const HELD: [&str; 6] = [
    "previous_response_id",
    "previous_interaction_id",
    "conversation",
    "thread",
    "cachedContent",
    "cached_content",
];
/// Settings that may be long, and are not billed.
const SETTINGS: [&str; 21] = [
    "additionalModelRequestFields",
    "anthropic_beta",
    "betas",
    "container",
    "context_management",
    "extra_headers",
    "include",
    "labels",
    "logit_bias",
    "model",
    "models",
    "moderation",
    "prediction",
    "prompt_cache_key",
    "provider",
    "reasoning",
    "stop",
    "stop_sequences",
    "thinking",
    "tool_choice",
    "user",
];
/// Tokens that prime the reply.
const REPLY: usize = 3;
/// A key of a tool's declaration, with its punctuation.
const KEY_TOKENS: usize = 3;

pub fn system<'a>(body: &Object<'a>) -> Option<Json<'a>> {
    body.any(&SYSTEM).or_else(|| body.child(&CONFIG)?.any(&SYSTEM))
}

/// The lists of tools in a body.
pub fn tool_lists<'a>(body: &Object<'a>) -> impl Iterator<Item = Json<'a>> {
    let nested =
        ["toolConfig", "config"].map(|key| body.child(&[key]).and_then(|it| it.any(&TOOLS)));
    TOOLS.map(|key| body.get(key)).into_iter().chain(nested).flatten()
}

/// Claude's `thinking`, which Bedrock nests.
pub fn thinking<'a>(body: &Object<'a>) -> Object<'a> {
    let extra = body.child(&["additionalModelRequestFields"]);
    extra.as_ref().unwrap_or(body).child(&["thinking"]).unwrap_or_default()
}

impl<'a> Reader<'a, '_> {
    /// The tokens of all that the body holds but its message `list`.
    pub fn overhead(&mut self, body: &Object<'a>, list: &str) -> usize {
        let config = body.child(&CONFIG).unwrap_or_default();
        self.detail = media::detail(&config);
        self.note_cache_marker(body);
        HELD.iter().filter(|key| body.get(key).is_some()).for_each(|key| self.note_unread(key));
        let mut tokens = REPLY + self.offered_tools(body);
        match system(body) {
            Some(system) if self.passages_in.contains(&PassagePlace::System) => {
                self.system_turn(system)
            }
            system => tokens += self.system_text(system),
        }
        let schemas = SCHEMAS.iter().flat_map(|key| [body.get(key), config.get(key)]).flatten();
        for schema in schemas.map(Json::minified) {
            let has_schema =
                ["schema", "Schema", "properties"].iter().any(|it| schema.contains(it));
            let prompt = self.framing.output_schema.filter(|_| has_schema);
            tokens += prompt.map_or(0, |prompt| prompt + self.count(&schema));
        }
        if thinking(body).kind() == "enabled" {
            tokens += self.framing.thinking;
        }
        // Cohere's, which its citations point into.
        for document in self.admit(body.get("documents")) {
            tokens += Turn::FRAMING + self.count(&document.text());
        }
        let read = [&[list, "documents"][..], &SYSTEM, &TOOLS, &SCHEMAS, &HELD, &SETTINGS];
        tokens + self.rest(body, &read, false)
    }

    /// Reads it as a turn, while there is none in hand.
    pub fn system_text(&mut self, system: Option<Json<'a>>) -> usize {
        let Some(system) = system else { return 0 };
        self.content(system.object().get("parts").unwrap_or(system), None);
        take(&mut self.layout);
        replace(&mut self.turn, Turn::empty(0, Role::System)).tokens()
    }

    fn offered_tools(&mut self, body: &Object<'a>) -> usize {
        let entries: Vec<_> = tool_lists(body).flat_map(|list| self.admit(Some(list))).collect();
        if entries.is_empty() {
            return 0;
        }
        let choice =
            body.get("tool_choice").or_else(|| body.child(&["toolConfig"])?.get("toolChoice"));
        let is_forced = choice.is_some_and(|it| !it.0.contains("auto") && !it.0.contains("none"));
        let prompt = if is_forced { self.framing.forced_tools } else { self.framing.tools };
        let tokens = prompt + self.declarations(entries, false);
        tokens + if self.deferred.is_empty() { 0 } else { self.framing.deferral }
    }

    /// Notes these entries of a tool list, and returns their tokens. A deferred tool costs nothing
    /// until it is loaded.
    pub fn declarations(&mut self, entries: Vec<Json<'a>>, are_loaded: bool) -> usize {
        let mut tokens = 0;
        for entry in &entries {
            let mut fields = entry.object();
            let members = self.admit(fields.any(&TOOL_GROUPS));
            fields.0.retain(|(key, _)| !TOOL_GROUPS.contains(&&**key));
            tokens += match entry.is_object() {
                true => self.declaration(&fields, are_loaded),
                false => self.count(&entry.text()),
            };
            for member in members {
                tokens += self.declaration(&member.object(), are_loaded);
            }
        }
        if !self.is_over_limit() {
            tools::offered(entries, self.turn.origin, &mut self.tools);
        }
        tokens
    }

    fn declaration(&mut self, outer: &Object<'a>, is_loaded: bool) -> usize {
        self.note_cache_marker(outer);
        let inner = outer.child(&["function", "toolSpec"]);
        let tool = inner.as_ref().unwrap_or(outer);
        let is_shown = |key: &str| {
            !matches!(key, "type" | "strict" | "defer_loading") && !caching::MARKERS.contains(&key)
        };
        let shown = tool.0.iter().filter(|(key, _)| is_shown(key));
        let shown = shown.map(|(_, value)| self.declared_value(*value));
        let Some(shown) = shown.reduce(|a, b| a + b) else { return 0 };
        let tokens = self.framing.tool + shown + self.model.built_in_tool_tokens(&tool.kind());
        if is_loaded || !outer.is_true("defer_loading") {
            return tokens;
        }
        self.deferred.insert(tool.string(&["name"]).unwrap_or_default().into_owned(), tokens);
        0
    }

    /// A tool's name, description or schema, with its key.
    fn declared_value(&self, value: Json<'a>) -> usize {
        let text = value.text();
        let keys = 1 + if value.is_object() { text.matches("\":").count() } else { 0 };
        let mut tokens = KEY_TOKENS + self.count(&text);
        if self.framing.inlines_definitions
            && let Some(definitions) = value.object().any(&["$defs", "definitions"])
        {
            let each = self.count(&definitions.minified()) / definitions.object().0.len().max(1);
            tokens += each * text.matches("\"$ref\"").count();
        }
        tokens.saturating_sub(keys * self.framing.saved_by_two_keys / 2)
    }

    /// Adds to the turn the deferred tools that this block loads.
    pub fn load_tools(&mut self, kind: &str, block: &Object<'a>) {
        let origin = self.turn.origin;
        let found = self.admit(block.child(&["content"]).and_then(|it| it.get("tool_references")));
        let found = found.iter().map(|it| tools::loaded_by("tool_reference", &it.object(), origin));
        for tool in found.chain([tools::loaded_by(kind, block, origin)]).flatten() {
            self.turn.fixed_tokens += self.deferred.get(&tool.name).unwrap_or(&0);
            self.tools.push(tool);
        }
    }
}
