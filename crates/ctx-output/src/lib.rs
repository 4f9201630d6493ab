//! Tool output: who produced a text, whether it shows a file, and what kind of text it is.

mod errors;
mod gutter;
mod headings;
pub mod json;
mod observation;
mod pasted;
mod payload;
mod read;
mod repeats;
mod shell;

use std::sync::Arc;

use ctx_core::{Call, Role, ToolOutput, Turn};
pub use errors::is_error_line;
pub use gutter::{Numbered, numbered};
pub use headings::{TEMPLATE, headings};
pub use observation::carries_instructions;
pub use pasted::{Found, rewrite_payloads};
pub use payload::{Payload, classify, is_code_line, is_path, is_prose_line, payload};
pub use read::runs_code;
pub use repeats::{fold_repeats, write_repeat};

/// Marks the user messages that are really observations, and the results that show a file.
///
/// What it decides for a turn depends only on that turn and the one before it, so a conversation
/// is annotated the same way as it grows. `declared_agent` says that the caller named the request
/// an agent's, which lets unlabelled output after a text action count as an observation.
pub fn annotate(turns: &mut [Turn], declared_agent: bool) {
    for index in 0..turns.len() {
        let (earlier, rest) = turns.split_at_mut(index);
        let turn = &mut rest[0];
        let reply = earlier.last().filter(|turn| turn.role == Role::Assistant);
        if let Some(reply) = reply.filter(|_| turn.role == Role::User && !turn.answers_calls) {
            mark_observations(reply, turn, declared_agent);
        }
        for part in &mut turn.parts {
            if let Some(output) = part.output.as_mut().filter(|output| output.file.is_none()) {
                output.file = read::file_shown(output.call.as_deref(), &part.text).map(Arc::from);
            }
        }
    }
}

fn mark_observations(reply: &Turn, turn: &mut Turn, declared_agent: bool) {
    let action = reply.parts.last().and_then(|part| observation::action(&part.text));
    let mut header_alone = false;
    for part in turn.parts.iter_mut().filter(|part| part.output.is_none()) {
        if observation::is_observation(&part.text, action, declared_agent, header_alone) {
            let call = action.map(|text| Call { arguments: text.to_owned(), ..Call::default() });
            part.output = Some(ToolOutput { call: call.map(Arc::new), ..ToolOutput::default() });
        }
        // Some agents send "Result:" and the result as two blocks.
        header_alone = part.output.is_some() && observation::is_bare_header(&part.text);
    }
}

#[cfg(test)]
mod tests;
