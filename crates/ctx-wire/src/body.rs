//! Finds the message list in a request, and what stands beside it.

use std::borrow::Cow;

use ctx_providers::Model;

use crate::batch::{LISTS, MODEL, is_request, unwrapped};
use crate::json::{Json, Object, Outline};
use crate::reader::Reader;
use crate::{MAX_BYTES, MAX_DEPTH, MAX_MESSAGES, PassagePlace, Request, WireError, overhead};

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
        if source.trim_start().is_empty() {
            return Err(WireError::Empty);
        }
        let json = Json::parse(source)?;
        let fields = unwrapped(outline.object(json))?;
        let bare = json.is_array().then_some((LISTS[0], json));
        let (list, messages) = bare.or(fields.entry(&LISTS)).ok_or(WireError::NoMessages)?;
        let messages = outline.items(messages, MAX_MESSAGES + 1);
        if bare.is_some() && messages.first().is_some_and(|first| is_request(*first)) {
            return Err(WireError::Batch);
        }
        if messages.len() > MAX_MESSAGES {
            return Err(WireError::TooManyMessages);
        }
        Ok(Self { source, fields, list, messages })
    }

    /// The model that the body names.
    pub fn model(&self) -> Option<Cow<'a, str>> {
        self.fields.string(&MODEL)
    }

    /// The system text that stands beside the message list. Blocks are given as JSON.
    pub fn system(&self) -> Option<String> {
        overhead::system(&self.fields).map(Json::text)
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
    /// When a message has no known role or content of the wrong type, or there are too many parts.
    pub fn read(self, model: &Model) -> Result<Request<'a>, WireError> {
        self.read_with(model, &[])
    }

    /// Like [`read`](Self::read), with the text in these places open to passage cuts.
    ///
    /// # Errors
    /// As for `read`.
    pub fn read_with(
        self,
        model: &Model,
        passages_in: &[PassagePlace],
    ) -> Result<Request<'a>, WireError> {
        let mut reader = Reader::new(self.source, model, self.messages.len());
        reader.passages_in = passages_in;
        let overhead = reader.overhead(&self.fields, self.list);
        for (index, message) in self.messages.iter().enumerate() {
            let at = |problem| WireError::Message { list: self.list, index, problem };
            reader.message(index, *message).map_err(at)?;
            if reader.is_over_limit() {
                break;
            }
        }
        reader.end_turn();
        let overhead = overhead + reader.system_text(reader.instructions);
        if reader.is_over_limit() {
            return Err(WireError::TooManyParts);
        }
        let context = self.fields.child(&["reasoning"]).and_then(|it| it.string(&["context"]));
        let starts = self.messages.iter().map(|message| message.span_in(self.source).start);
        Ok(Request {
            overhead,
            has_tools: overhead::tool_lists(&self.fields).any(|list| list.each().next().is_some()),
            tools: reader.tools,
            unread: reader.unread.into_iter().collect(),
            cache_lifetime: reader.cache_lifetime,
            drops_stale_thinking: self.drops_stale_thinking(),
            bills_earlier_reasoning: match context.as_deref() {
                Some("all_turns") => true,
                Some("current_turn") => false,
                _ => model.bills_earlier_reasoning(),
            },
            may_be_cleared: self.may_be_cleared(),
            source: self.source,
            message_starts: starts.collect(),
            turns: reader.turns,
            layouts: reader.layouts,
        })
    }

    /// Whether it asks the provider to remove old turns or results once the history grows.
    fn may_be_cleared(&self) -> bool {
        let clears = |edit: Json<'_>| {
            edit.object().string(&["type"]).is_some_and(|kind| kind.starts_with("clear_tool_uses"))
        };
        let management = self.fields.child(&["context_management"]).unwrap_or_default();
        self.fields.string(&["truncation"]).is_some_and(|mode| mode == "auto")
            || management.get("edits").is_some_and(|edits| edits.each().any(clears))
    }

    fn drops_stale_thinking(&self) -> bool {
        let binding = overhead::thinking(&self.fields).child(&["block_binding"]);
        binding
            .and_then(|it| it.string(&["prefix_mismatch_behavior"]))
            .is_some_and(|it| it == "drop_block")
    }
}
