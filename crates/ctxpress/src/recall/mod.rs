//! Recall: the model gets back what was removed, from the original that every request holds.
//!
//! Offer the [tool] with your own, and answer its calls with [`PLACEHOLDER`]. Markers then
//! give an id, and each compression puts the original text in the placeholder's place.
//!
//! ```
//! use ctxpress::recall::{self, Api};
//!
//! let tool = recall::tool(Api::Anthropic);
//! assert!(recall::is_tool(tool["name"].as_str().unwrap()));
//! ```

mod archive;
mod excerpt;
mod ids;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use self::archive::{Archive, cap, mark_results};
pub use self::excerpt::Query;
pub(crate) use self::ids::RunIds;
use crate::{ContextManager, Error};

/// The tool's name where no MCP client names it.
pub const NAME: &str = "ctxpress_recall";

/// What the model is told about the tool.
pub const DESCRIPTION: &str = "Get back the exact text behind a marker such as \
    [40 lines omitted; recall ID]. Use it before you quote, edit or rely on anything omitted, \
    instead of guessing or repeating the call. It returns the text as it was then.";

/// What the tool itself answers. The model sees it only if no ctxpress is in the path.
pub const PLACEHOLDER: &str = "Nothing was recalled: this request did not pass through ctxpress, \
    so nothing in it was removed. Do not call this tool again.";

/// Whether a tool of this name is the recall tool, however a client has prefixed it.
pub fn is_tool(name: &str) -> bool {
    name.ends_with("recall") && name.contains("ctxpress")
}

/// The JSON Schema of the tool's arguments.
pub fn input_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "id": {"type": "string", "description": "The ID in the marker"},
            "find": {"type": "string", "description": "Only the lines that hold this text"},
            "lines": {"type": "string", "description": "Only this range, such as 120-180"},
        },
        "required": ["id"],
    })
}

/// A provider's way to declare a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    /// OpenAI Chat Completions, Ollama and LangChain.
    #[serde(alias = "openai", alias = "ollama")]
    Chat,
    /// OpenAI Responses and Gemini Interactions.
    #[serde(alias = "interactions")]
    Responses,
    /// Anthropic Messages.
    Anthropic,
    /// Gemini's `generateContent`.
    Gemini,
    /// Bedrock Converse.
    #[serde(alias = "bedrock")]
    Converse,
}

/// The entry to add to a request's list of tools.
pub fn tool(api: Api) -> Value {
    let function = json!({"name": NAME, "description": DESCRIPTION, "parameters": input_schema()});
    match api {
        Api::Chat => json!({"type": "function", "function": function}),
        Api::Responses => json!({
            "type": "function", "name": NAME, "description": DESCRIPTION, "parameters": input_schema(),
        }),
        Api::Anthropic => {
            json!({"name": NAME, "description": DESCRIPTION, "input_schema": input_schema()})
        }
        Api::Gemini => json!({"functionDeclarations": [function]}),
        Api::Converse => json!({"toolSpec": {
            "name": NAME, "description": DESCRIPTION, "inputSchema": {"json": input_schema()},
        }}),
    }
}

impl ContextManager {
    /// Answers a call of the recall tool, whose `arguments` are JSON, from the original request. A
    /// bad id or bad arguments get an answer that says so.
    ///
    /// # Errors
    /// When the request cannot be read, or a stage fails.
    pub fn answer_recall(&self, request: &str, arguments: &str) -> Result<String, Error> {
        let answer = match Query::parse(arguments) {
            Ok(query) => self.read(request, None)?.archive()?.answer(&query, usize::MAX, cap(None)),
            Err(problem) => Err(problem),
        };
        Ok(answer.unwrap_or_else(|problem| problem))
    }

    /// The text that `query` asks for, however long.
    ///
    /// # Errors
    /// When the request holds no such text or cannot be read, or a stage fails.
    pub fn recall(&self, request: &str, query: &Query) -> Result<String, Error> {
        let archive = self.read(request, None)?.archive()?;
        archive.answer(query, usize::MAX, usize::MAX).map_err(Error::Recall)
    }
}
