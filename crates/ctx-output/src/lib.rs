//! Tool output: who produced a text, whether it shows a file, what kind of text it is, and what of
//! it must stay when it is cut.

mod abridge;
mod echo;
pub mod gutter;
mod instructions;
pub mod json;
mod known;
mod observation;
pub mod outline;
mod pasted;
mod payload;
mod read;
pub mod repeats;
mod shell;
mod signs;
mod vocabulary;

use std::sync::Arc;

pub use abridge::{abridge, gaps};
use ctx_core::{Role, Turn};
pub use echo::{echoes_call, written_texts};
pub use gutter::{Numbered, numbered};
pub use instructions::carries_instructions;
pub use known::Known;
pub use observation::{action_start, is_text_action};
pub use outline::must_stay;
pub use pasted::{Found, applied, rewrite_payloads, splice_payloads};
pub use payload::{Payload, classify, is_code_line, is_path, is_prose_line, payload};
pub use read::{runs_code, runs_shell};
pub use signs::{finding, is_error_line};

/// Marks the replies that end on an action written as text, the user messages that are really
/// their results, and the results that show a file.
///
/// What it decides for a step depends only on that step, so a conversation is annotated the same
/// way as it grows. `declared_agent` says that the caller named the request an agent's, which lets
/// unlabelled output after a text action count as an observation.
pub fn annotate(turns: &mut [Turn], declared_agent: bool) {
    for index in 0..turns.len() {
        let (earlier, rest) = turns.split_at_mut(index);
        let turn = &mut rest[0];
        let reply = earlier.last_mut().filter(|turn| turn.role == Role::Assistant);
        if let Some(reply) = reply.filter(|_| turn.role == Role::User && !turn.answers_calls) {
            observation::mark(reply, turn, declared_agent);
        }
        for part in &mut turn.parts {
            if let Some(output) = part.output.as_mut().filter(|output| output.file.is_none()) {
                output.file = read::file_shown(output.call.as_deref(), &part.text).map(Arc::from);
            }
        }
    }
}

#[cfg(test)]
mod tests;
