//! The conversation model, the [`Stage`] trait and the stage registry.
//!
//! A stage never holds the request. It reads a [`View`] and proposes [`Edits`]: new text for a
//! part, or turns to drop. The pipeline's guard applies those that keep the guarantees and refuses
//! the rest. That costs a stage the freedom to add or reorder turns, and in return no stage, built
//! in or not, can touch a system prompt, orphan a tool call or make a request longer.

#![deny(missing_docs)]

mod conversation;
mod edit;
mod options;
mod registry;
mod stage;
mod text;
mod view;

pub use conversation::{Call, Gap, Kind, Part, Role, ToolOutput, Turn, steps, total_tokens};
pub use edit::{Edits, PartId};
pub use inventory;
pub use options::{OptionKind, OptionSpec, Options, Value};
pub use registry::{Descriptor, registered};
pub use stage::{Phase, Stage, StageError};
pub use text::{Count, Text};
pub use view::{Memo, Protect, View};
