//! Finds the message list in a request, and what stands beside it.

use std::borrow::Cow;

use ctx_core::{Role, Turn};
use ctx_providers::Model;

use crate::json::{Json, Object, Outline};
use crate::message::Reader;
use crate::{MAX_BYTES, MAX_DEPTH, Request, WireError};

const LISTS: [&str; 4] = ["messages", "input", "contents", "conversations"];
/// What a body may be wrapped in: by Gemini's CLI and token counter, and in a line of a batch file.
const ENVELOPES: [&str; 6] = [
    "request",
    "generateContentRequest",
    "generate_content_request",
    "body",
    "params",
    "modelInput",
];
const MODEL: [&str; 2] = ["model", "modelId"];
const SYSTEM: [&str; 4] = ["system", "instructions", "systemInstruction", "system_instruction"];
const TOOLS: [&str; 3] = ["tools", "functions", "toolConfig"];
const OUTPUT_SCHEMAS: [&str; 4] = ["response_format", "text", "format", "output_config"];
const GEMINI_SCHEMAS: [&str; 4] =
    ["responseSchema", "response_schema", "responseJsonSchema", "response_json_schema"];
/// Tokens that prime the reply.
const REPLY: usize = 3;

/// A request that is valid JSON and has a message list. Reading on needs a model to count with.
pub struct Body<'a> {
    pub(crate) source: &'a str,
    pub(crate) fields: Object<'a>,
    list: &'static str,
    pub(crate) messages: Vec<Json<'a>>,
}

impl<'a> Body<'a> {
    /// Opens a message list or a whole request body.
    ///
    /// # Errors
    /// When it is past a limit, is not JSON or holds no message list.
    pub fn open(source: &'a str) -> Result<Self, WireError> {
        let source = source.strip_prefix('\u{feff}').unwrap_or(source);
        if source.len() > MAX_BYTES {
            return Err(WireError::TooLarge);
        }
        let outline = Outline::new(source, MAX_DEPTH).map_err(WireError::TooDeep)?;
        let (fields, list, messages) = match source.trim_start().as_bytes().first() {
            None => return Err(WireError::Empty),
            Some(b'[') => (Object::default(), LISTS[0], outline.items(Json::parse(source)?)),
            Some(_) => {
                let outer = outline.object(Json::parse(source)?);
                let fields = unwrapped(outer)?;
                let found = LISTS.iter().find_map(|key| Some((*key, fields.get(key)?)));
                let (list, messages) = found.ok_or(WireError::NoMessages)?;
                (fields, list, outline.items(messages))
            }
        };
        Ok(Self { source, fields, list, messages })
    }

    /// The model that the body names.
    pub fn model(&self) -> Option<Cow<'a, str>> {
        self.fields.string(&MODEL)
    }

    /// The system text that stands beside the message list. Blocks are given as JSON.
    pub fn system(&self) -> Option<String> {
        self.system_field().map(Json::text)
    }

    /// The request with only its first `messages` messages, and at least one.
    pub fn first(&self, messages: usize) -> String {
        let end = |message: &Json<'_>| message.span_in(self.source).end;
        match (self.messages.get(messages.saturating_sub(1)), self.messages.last()) {
            (Some(cut), Some(last)) => {
                [&self.source[..end(cut)], &self.source[end(last)..]].concat()
            }
            _ => self.source.into(),
        }
    }

    /// Reads and counts the messages.
    ///
    /// # Errors
    /// When a message has no known role, or content of the wrong type.
    pub fn read(self, model: &Model) -> Result<Request<'a>, WireError> {
        let mut reader = Reader::new(self.source, model);
        reader.turns.reserve(self.messages.len());
        reader.layouts.reserve(self.messages.len());
        let overhead = REPLY + self.system_tokens(&mut reader) + self.schema_tokens(&mut reader);
        for (index, message) in self.messages.iter().enumerate() {
            let at = |problem| WireError::Message { list: self.list, index, problem };
            reader.message(index, *message).map_err(at)?;
        }
        reader.note_cache_marker(&self.fields);
        let config = self.fields.child(&["toolConfig", "config"]).unwrap_or_default();
        let mut tools = Vec::new();
        for holder in [&self.fields, &config] {
            crate::tools::offered(holder.list(&["tools", "functions"]), 0, &mut tools);
        }
        tools.append(&mut reader.tools);
        let starts = self.messages.iter().map(|message| message.span_in(self.source).start);
        Ok(Request {
            overhead,
            has_tools: !self.fields.list(&TOOLS).is_empty(),
            tools,
            cache_lifetime: reader.cache_lifetime,
            drops_stale_thinking: self.drops_stale_thinking(),
            may_be_cleared: self.may_be_cleared(),
            source: self.source,
            message_starts: starts.collect(),
            turns: reader.turns,
            layouts: reader.layouts,
        })
    }

    /// Whether it asks the provider to remove old turns or results once the history grows.
    fn may_be_cleared(&self) -> bool {
        let clears = |edit: &Json<'_>| {
            edit.object().string(&["type"]).is_some_and(|kind| kind.starts_with("clear_tool_uses"))
        };
        let management = self.fields.child(&["context_management"]).unwrap_or_default();
        self.fields.string(&["truncation"]).is_some_and(|mode| mode == "auto")
            || management.list(&["edits"]).iter().any(clears)
    }

    fn drops_stale_thinking(&self) -> bool {
        let extra = self.fields.child(&["additionalModelRequestFields"]);
        let thinking = extra.as_ref().unwrap_or(&self.fields).child(&["thinking"]);
        let binding = thinking.and_then(|thinking| thinking.child(&["block_binding"]));
        binding
            .and_then(|it| it.string(&["prefix_mismatch_behavior"]))
            .is_some_and(|it| it == "drop_block")
    }

    fn system_field(&self) -> Option<Json<'a>> {
        // Google's SDK keeps the system instruction and tools under `config`.
        let config = self.fields.child(&["config"]).unwrap_or_default();
        self.fields.any(&SYSTEM).or(config.any(&SYSTEM))
    }

    fn system_tokens(&self, reader: &mut Reader<'a, '_>) -> usize {
        let Some(system) = self.system_field() else { return 0 };
        let content = system.object().get("parts").unwrap_or(system);
        let mut turn = Turn::empty(0, Role::System);
        reader.content(&mut turn, &mut Default::default(), content, None);
        turn.tokens()
    }

    fn schema_tokens(&self, reader: &mut Reader<'a, '_>) -> usize {
        let config = self.fields.child(&["generationConfig", "generation_config", "config"]);
        let config = config.unwrap_or_default();
        let tools = TOOLS.iter().flat_map(|key| self.fields.list(&[key]));
        let tools = tools.chain(config.list(&TOOLS)).map(|tool| reader.opaque(&tool.object()));
        let tools = tools.reduce(|a, b| a + b).map_or(0, |sum| sum + reader.model.tool_overhead());
        let schemas = OUTPUT_SCHEMAS.iter().filter_map(|key| self.fields.get(key));
        let schemas = schemas.chain(config.any(&GEMINI_SCHEMAS));
        tools + schemas.map(|schema| reader.count(&schema.minified())).sum::<usize>()
    }
}

/// The body inside an envelope, with the model that the envelope names.
fn unwrapped(outer: Object<'_>) -> Result<Object<'_>, WireError> {
    let Some(mut inner) = outer.child(&ENVELOPES).filter(|_| outer.any(&LISTS).is_none()) else {
        return Ok(outer);
    };
    // Text to embed or to moderate is `input` too, and must not be reworded.
    let converses = |url: &str| url.contains("/chat/completions") || url.contains("/responses");
    if let Some(url) = outer.string(&["url"]).filter(|url| !converses(url)) {
        return Err(WireError::Endpoint(url.chars().take(60).collect()));
    }
    if inner.any(&MODEL).is_none() {
        inner.0.extend(outer.any(&MODEL).map(|model| (MODEL[0].into(), model)));
    }
    Ok(inner)
}
