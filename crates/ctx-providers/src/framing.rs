//! What providers add to a request's text. Anthropic publishes the size of its tool prompt; the
//! rest is fitted to the input tokens that providers reported, and rounded up.

use crate::Model;
use crate::model_id::Family;

/// The raw cost of what surrounds a request's tools, calls and schemas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Framing {
    /// The hidden prompt of a request that declares tools.
    pub tools: usize,
    /// The same, where the model must call one.
    pub forced_tools: usize,
    /// What that prompt gains when some are deferred.
    pub deferral: usize,
    /// Around each tool's declaration.
    pub tool: usize,
    /// What two keys of a schema save where it is shown more tersely than as JSON.
    pub saved_by_two_keys: usize,
    /// Whether each `$ref` of a schema is replaced by its definition.
    pub inlines_definitions: bool,
    /// Around a call's name and arguments.
    pub call: usize,
    /// The hidden prompt that goes with an output schema, or `None` if the schema is not shown.
    pub output_schema: Option<usize>,
    /// The hidden prompt that turns thinking on.
    pub thinking: usize,
}

impl Model {
    /// What this model's provider adds to a request.
    pub fn framing(&self) -> Framing {
        let plain = Framing { call: 6, output_schema: Some(0), ..Framing::default() };
        let prompt = |free, forced| Framing {
            tools: self.raw(free),
            forced_tools: self.raw(forced),
            ..plain
        };
        let gemini = Framing { inlines_definitions: true, ..plain };
        match self.family {
            Family::Claude(version) => Framing {
                deferral: self.raw(80),
                tool: self.raw(15),
                call: self.raw(36),
                output_schema: Some(self.raw(150)),
                thinking: self.raw(30),
                ..match version {
                    Some((3, 0)) => prompt(530, 530),
                    Some(version) if version < (4, 5) => prompt(346, 355),
                    Some((4, 5 | 6)) => prompt(497, 589),
                    Some((4, 7)) | None => prompt(675, 804),
                    Some(_) => prompt(354, 474),
                }
            },
            Family::Gemini(Some((..2, _) | (2, 0))) => {
                Framing { saved_by_two_keys: 6, output_schema: None, ..gemini }
            }
            Family::Gemini(Some((2, _))) => Framing { output_schema: None, ..gemini },
            Family::Gemini(_) => Framing { tool: 4, call: 12, ..gemini },
            Family::Gpt { version: (5.., _), .. } | Family::Reasoning(_) => {
                Framing { saved_by_two_keys: 1, call: 10, ..prompt(70, 70) }
            }
            Family::Gpt { .. } => Framing { saved_by_two_keys: 3, ..prompt(12, 12) },
            _ => prompt(9, 9),
        }
    }

    /// Whether it is one of Anthropic's.
    pub fn is_claude(&self) -> bool {
        matches!(self.family, Family::Claude(_))
    }

    /// Whether it can search for deferred tools.
    pub fn searches_tools(&self) -> bool {
        match self.family {
            Family::Claude(Some(version)) => version >= (4, 5),
            Family::Gpt { version, .. } => version >= (5, 4) && !self.id.contains("nano"),
            _ => false,
        }
    }

    /// The raw cost of a tool that the provider defines, such as `text_editor_20250728`, beyond its
    /// entry in the request.
    pub fn built_in_tool_tokens(&self, kind: &str) -> usize {
        const CLAUDE: [(&str, usize); 4] =
            [("bash_", 325), ("text_editor_", 700), ("computer_", 1235), ("tool_search_", 250)];
        /// An allowance for those whose size is not published.
        const OTHERS: usize = 1500;
        let is_versioned = kind.ends_with(|last: char| last.is_ascii_digit());
        if !self.is_claude() || !(is_versioned || kind.contains("search")) {
            return 0;
        }
        let known = CLAUDE.iter().find(|(name, _)| kind.starts_with(name));
        self.raw(known.map_or(OTHERS, |(_, tokens)| *tokens))
    }

    /// The raw cost of reasoning that shows `shown` raw tokens and has `sealed` characters of
    /// signature or encrypted content. The seal holds all of it, where the text may be a summary.
    pub fn reasoning_tokens(&self, shown: usize, sealed: usize) -> usize {
        // What an empty seal takes, and the model's own tokens for each hundred characters more.
        let (empty, percent) = match self.family {
            Family::Gemini(Some((..3, _))) => (0, 0),
            Family::Claude(_) => (200, 22),
            Family::Gpt { .. } | Family::Reasoning(_) => (850, 22),
            _ => (0, 22),
        };
        shown.max(self.raw(sealed.saturating_sub(empty) * percent / 100))
    }

    /// Whether reasoning is still billed once the user has spoken again. Other models strip it.
    pub fn bills_earlier_reasoning(&self) -> bool {
        match self.family {
            Family::Claude(Some((4, 5))) => self.id.contains("opus"),
            Family::Claude(Some(version)) => version > (4, 5),
            Family::Gemini(Some(version)) => version >= (3, 5),
            Family::Gpt { version, .. } => version >= (5, 6),
            Family::Reasoning(_) => false,
            _ => true,
        }
    }
}
