use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Count, Text};

/// What a request is for. It selects the profile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A dialogue.
    #[default]
    Chat,
    /// Retrieved passages and a question.
    RagDoc,
    /// A tool loop.
    Agent,
}

/// Who speaks. Developer turns count as `System`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The application's instructions.
    System,
    /// The user, or tool results in formats that send them as the user.
    User,
    /// The model.
    Assistant,
    /// A tool's result.
    Tool,
}

/// A tool call. It is never edited.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// The provider's id, or empty where the format has none.
    pub id: String,
    /// The tool's name, or empty for an action that the model wrote as text.
    pub name: String,
    /// The arguments as JSON, or the action's text.
    pub arguments: String,
}

/// A tool that the model has been offered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool<'a> {
    /// Its name, after that of its namespace.
    pub name: String,
    /// Its declaration as JSON, or nothing if it was loaded by name.
    pub schema: &'a str,
    /// The [origin](Turn::origin) of the turn from which the model has it.
    pub from: usize,
}

/// Where a part that a tool produced came from.
#[derive(Clone, Debug, Default)]
pub struct ToolOutput {
    /// The call that it answers, if that is in the request.
    pub call: Option<Arc<Call>>,
    /// Whether the request flags it as a failure.
    pub is_error: bool,
    /// The path, if this is the content of a file. It is empty when the path is unknown.
    pub file: Option<Arc<str>>,
    /// Whether the format needs a JSON object here. Any other text gets wrapped in one.
    pub object: bool,
    /// Whether it is text that the model recalled. Only a budget cuts it, once it is old.
    pub recalled: bool,
}

/// One text of a turn. Images, thinking and other opaque blocks are not parts.
#[derive(Clone, Debug)]
pub struct Part {
    /// The text as it now stands.
    pub text: Text,
    /// Set for a tool's result, and for an observation that an agent sent as a user message.
    pub output: Option<ToolOutput>,
    /// Whether the text must stay as it is: it is pinned, signed, cited or a system prompt.
    pub locked: bool,
    /// Whether a [`Phase::History`](crate::Phase) stage has already edited it.
    pub thinned: bool,
    /// Whether it is locked but for the passages in it, which the caller has asked to have pruned:
    /// a system prompt, or a search result. See [`Stage::cuts_passages`](crate::Stage).
    pub only_passages: bool,
}

impl Part {
    /// Editable text that a person or the model wrote.
    pub fn new(text: Text) -> Self {
        Self { text, output: None, locked: false, thinned: false, only_passages: false }
    }

    /// The path of the file that this part shows, if it is a file read.
    pub fn file(&self) -> Option<&str> {
        self.output.as_ref()?.file.as_deref()
    }

    /// Whether it is a result that the [record](Turn::record) of dropped turns can follow.
    pub fn can_hold_record(&self) -> bool {
        !self.locked && self.output.as_ref().is_some_and(|it| !it.object && !it.recalled)
    }
}

/// Turns that were dropped just ahead of a turn. The pipeline writes the marker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gap {
    /// How many.
    pub turns: usize,
    /// Whether the model spoke in them. If not, they were passages.
    pub dialogue: bool,
    /// Whether the marker says how to recall them.
    pub recall: bool,
}

impl Gap {
    /// The most tokens that the marker takes.
    pub fn tokens(self) -> usize {
        match self {
            Self { turns: 0, .. } => 0,
            Self { recall: true, .. } => 16,
            Self { recall: false, .. } => 9,
        }
    }
}

/// One message, or a run of items that the provider treats as one reply.
#[derive(Clone, Debug)]
pub struct Turn {
    /// Its index among the request's turns. Unlike its position, this survives drops.
    pub origin: usize,
    /// Who speaks.
    pub role: Role,
    /// Its texts, in order.
    pub parts: SmallVec<[Part; 1]>,
    /// The tool calls that it makes.
    pub calls: Vec<Arc<Call>>,
    /// Whether it holds tool results, and so stays or goes with the turn before it.
    pub answers_calls: bool,
    /// Tokens of all that is not a part: framing, calls, images, opaque blocks.
    pub fixed_tokens: usize,
    /// Whether it must not be dropped.
    pub pinned: bool,
    /// Whether it holds an image, a document or another block that text cannot stand in for.
    pub has_media: bool,
    /// What was dropped just ahead of it.
    pub gap: Gap,
    /// What was done in that gap, for its marker to say.
    pub record: Option<Text>,
    /// Whether its thinking has been removed. Only the pipeline does that.
    pub reasoning_removed: bool,
}

impl Turn {
    /// Tokens that frame each message: three delimiters and the role.
    pub const FRAMING: usize = 4;

    /// A turn with no content yet.
    pub fn empty(origin: usize, role: Role) -> Self {
        Self {
            origin,
            role,
            parts: SmallVec::new(),
            calls: Vec::new(),
            answers_calls: role == Role::Tool,
            fixed_tokens: Self::FRAMING,
            pinned: role == Role::System,
            has_media: false,
            gap: Gap::default(),
            record: None,
            reasoning_removed: false,
        }
    }

    /// A turn of one text.
    pub fn text(origin: usize, role: Role, text: &str, count: Count<'_>) -> Self {
        let mut part = Part::new(Text::new(text.to_owned(), count(text)));
        part.locked = role == Role::System;
        part.output = (role == Role::Tool).then(ToolOutput::default);
        Self { parts: [part].into(), ..Self::empty(origin, role) }
    }

    /// All its tokens.
    pub fn tokens(&self) -> usize {
        let text: usize = self.parts.iter().map(|part| part.text.tokens()).sum();
        let record = self.record.as_ref().map_or(0, Text::tokens);
        self.fixed_tokens + self.gap.tokens() + record + text
    }

    /// Whether the user speaks here, as opposed to a tool in the user's role.
    pub fn is_human(&self) -> bool {
        self.role == Role::User
            && (self.parts.iter().any(|part| part.output.is_none())
                || (self.parts.is_empty() && !self.answers_calls))
    }

    /// Whether the user speaks with no call outstanding, which closes the tool round before.
    pub fn opens_round(&self) -> bool {
        self.is_human() && !self.answers_calls
    }
}

/// The tokens of all these turns.
pub fn total_tokens(turns: &[Turn]) -> usize {
    turns.iter().map(Turn::tokens).sum()
}

/// The turns that each request of a conversation added: a reply, and what followed it.
pub fn steps(turns: &[Turn]) -> impl Iterator<Item = Range<usize>> + '_ {
    let mut start = 0;
    turns.chunk_by(|_, next| next.role != Role::Assistant).map(move |step| {
        start += step.len();
        start - step.len()..start
    })
}
