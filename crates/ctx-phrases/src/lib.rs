//! What the wording stages share: one phrase matcher, and one idea of text that is safe to edit.
//!
//! Most texts hold no phrase of interest, so the work is ordered by cost. A text's words are sifted
//! once for all stages, each dictionary looks up the few that pass, and blocks, quotations,
//! language and token counts are looked at only around a hit.

mod builtin;
mod dictionary;
mod entry;
mod list;
mod pasted;
mod prose;
mod rewriter;
mod spans;
mod stage;
mod subject;

pub use builtin::{BUILT_IN, Choice, dictionary_option};
pub use dictionary::Dictionary;
pub use entry::{DictionaryError, Entry, parse_entries};
pub use list::{Openings, has_phrase, is_among, opens_with};
pub use prose::{is_editable, is_verbatim, next_token, previous_tokens, starts_sentence};
pub use rewriter::{Rewriter, capitalise};
pub use stage::{DictionaryStage, NEVER_REWORDED};
pub use subject::{Authored, Subject, authored};
