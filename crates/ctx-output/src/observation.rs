//! Agents without native tool calls write an action as text and get its result as a user message.

use std::sync::Arc;

use ctx_core::{Call, ToolOutput, Turn};
use ctx_text::lists::List;
use ctx_text::scan::{any_of, marks};

use crate::vocabulary::{RESULT_LABELS, RESULT_TAGS, USER_TAGS, has, opens_with};
use crate::{Payload, classify, is_prose_line, read};

static SPEECH: List = List::new("speech");

/// Whether this reply is itself a call, whose text must not change. [`annotate`](crate::annotate)
/// gives such a reply a call with no name.
pub fn is_text_action(reply: &Turn) -> bool {
    reply.calls.iter().any(|call| call.name.is_empty())
}

/// Where the action starts in the last text of such a reply. All ahead of it is narration.
pub fn action_start(reply: &str) -> usize {
    let start = action(reply).map_or(0, |action| action.as_ptr().addr() - reply.as_ptr().addr());
    let above = reply[..start].trim_end().rfind('\n').map_or(0, |line_break| line_break + 1);
    if reply[above..start].trim_start().starts_with("```") { above } else { start }
}

/// Marks the parts of a user's turn that answer the reply's action, and the reply as a call.
pub(super) fn mark(reply: &mut Turn, turn: &mut Turn, declared_agent: bool) {
    let text = reply.parts.last().map_or("", |part| &part.text);
    let action = action(text);
    let as_call = |text: &str| Arc::new(Call { arguments: text.to_owned(), ..Call::default() });
    let (mut call, mut header_alone) = (None, false);
    for part in turn.parts.iter_mut().filter(|part| part.output.is_none()) {
        if is_observation(&part.text, action, declared_agent, header_alone) {
            let call = call.get_or_insert_with(|| as_call(action.unwrap_or(text)));
            let call = action.map(|_| Arc::clone(call));
            part.output = Some(ToolOutput { call, ..ToolOutput::default() });
        }
        // Some agents send "Result:" and the result as two blocks.
        header_alone = part.output.is_some() && is_bare_header(&part.text);
    }
    // A fenced block that nothing answers is an example. An `Action:` line never is.
    let call = call.or_else(|| action.filter(|action| action.starts_with("Action:")).map(as_call));
    if reply.calls.is_empty() {
        reply.calls.extend(call);
    }
}

/// The action that a reply ends on: a fenced block, a tagged call or an `Action:` line.
fn action(reply: &str) -> Option<&str> {
    let reply = reply.trim_end();
    if let Some(open) = reply.strip_suffix('>').and_then(|rest| {
        let tag = &rest[rest.rfind("</")? + 2..];
        rest.rfind(&format!("<{tag}"))
    }) {
        return Some(&reply[open..]);
    }
    if let Some(at) = rfind(reply, "Action:").filter(|at| *at == 0 || reply[..*at].ends_with('\n'))
    {
        return Some(&reply[at..]);
    }
    if reply.starts_with('{') && reply.ends_with('}') {
        return Some(reply);
    }
    let close = rfind(reply, "\n```")?;
    let block = &reply[rfind(&reply[..close], "```")?..close];
    Some(block.split_once('\n')?.1)
}

/// Every reply of a chat is searched, and most are too short to repay setting up a searcher.
#[inline]
fn rfind(text: &str, needle: &str) -> Option<usize> {
    let wanted = needle.as_bytes();
    let starts = marks(text.as_bytes(), |[first, second]| {
        any_of(first, &[wanted[0]]) & any_of(second, &[wanted[1]])
    });
    starts.filter(|&at| text.as_bytes()[at..].starts_with(wanted)).last()
}

/// Whether a user's text is the result of `action`. When unsure, it is the user's.
fn is_observation(
    text: &str,
    action: Option<&str>,
    declared_agent: bool,
    follows_header: bool,
) -> bool {
    let text = text.trim();
    let found = match action {
        _ if is_wrapped(text) => true,
        None => false,
        Some(_) if follows_header || is_labelled(text) => true,
        Some(action) => declared_agent && is_unlabelled_output(text, action),
    };
    found && !USER_TAGS.split(' ').any(|tag| text.contains(tag))
}

/// Whether the text announces a result and holds none.
fn is_bare_header(text: &str) -> bool {
    text.trim_end().ends_with(':') && !text.trim().contains('\n')
}

/// Words after the closing tag would be the user's.
fn is_wrapped(text: &str) -> bool {
    let tag = text.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    text.ends_with('>') && tag.is_some_and(|tag| has(RESULT_TAGS, tag))
}

fn is_labelled(text: &str) -> bool {
    let first = text.lines().next().unwrap_or_default();
    opens_with(first, RESULT_LABELS) || (first.starts_with('[') && first.ends_with("] Result:"))
}

fn is_unlabelled_output(text: &str, action: &str) -> bool {
    let mut lines = text.lines();
    let (first, last) = (lines.next().unwrap_or_default(), lines.next_back());
    if speaks(first) || last.is_some_and(speaks) {
        return false;
    }
    match classify(text) {
        Payload::Json | Payload::Html => true,
        _ if last.is_none() => false,
        _ if read::path_in_action(action).is_some() => true,
        Payload::Prose => false,
        _ => !is_prose_line(first) && !last.is_some_and(is_prose_line),
    }
}

/// Whether a line reads as a person talking.
fn speaks(line: &str) -> bool {
    let conversational =
        |word: &str| SPEECH.holds(word.trim_matches(|c: char| c.is_ascii_punctuation()));
    line.starts_with(char::is_alphabetic)
        && (line.ends_with(['?', '？']) || line.split(' ').take(12).any(conversational))
}
