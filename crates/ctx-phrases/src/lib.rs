//! What the wording stages share: dictionaries, and one idea of text that is safe to edit.
//!
//! Most texts hold no phrase of interest, so the work is ordered by cost. A text's words are scanned
//! once for the presets' dictionaries, each looks up the few places found, and blocks, quotations,
//! language and token counts are looked at only around a hit.

mod builtin;
mod entry;
mod pasted;
mod prose;
mod rewriter;
mod spans;
mod stage;
mod subject;
mod swap;
mod tokens;

pub use builtin::{BUILT_IN, Choice, dictionary_option};
pub use entry::{DictionaryError, Entry, parse_entries};
pub use prose::{is_editable, is_verbatim};
pub use rewriter::Rewriter;
pub use stage::{DictionaryStage, NEVER_REWORDED};
pub use subject::{Authored, Subject, authored};
pub use tokens::{next_token, previous_tokens, starts_sentence};
