//! The conversation model, the [`Stage`] trait and the stage registry.
//!
//! A stage never holds the request. It reads a [`View`] and proposes [`Edits`]: splices on a
//! part, or turns to drop. The pipeline's guard applies those that keep the guarantees and refuses
//! the rest. That costs a stage the freedom to add or reorder turns, and in return no stage, built
//! in or not, can touch a system prompt, orphan a tool call or make a request longer.

#![deny(missing_docs)]

mod conversation;
mod edit;
pub mod marker;
mod options;
mod piece;
mod registry;
mod splice;
mod splicer;
mod stage;
mod text;
mod view;

pub use conversation::{Call, Gap, Kind, Part, Role, Tool, ToolOutput, Turn, steps, total_tokens};
pub use edit::{Edits, PartId};
pub use inventory;
pub use options::{HIGH, OptionKind, OptionSpec, Options, Value};
pub use piece::{Piece, PieceKind};
pub use registry::{Descriptor, registered};
pub use splice::{Amount, Splice, With};
pub use stage::{Phase, Stage, StageError};
pub use text::{Count, Text};
pub use view::{Memo, Protect, View};
