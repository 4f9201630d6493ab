//! Agents without native tool calls write an action as text and get its result as a user message.

use ctx_core::Part;

use super::{Payload, classify, is_prose_line, read};
use ctx_text::layout::marks::{any_of, marks};

/// Tags that harnesses wrap results in.
const RESULT_TAGS: &str = "returncode exit_code output stdout stderr observation result \
    tool_response tool_result tool_output function_result function_results function_response \
    execution_result command_output";

/// Labels that harnesses put ahead of results. People write the vaguer "Output:" too.
const LABELS: &str = "observation:,observation :,execution result,tool result,tool output,\
    tool response,function result,function output,command output:,code output:,exitcode:,\
    exit code:,```output,```tool_output";

/// Tags in which harnesses pass on what the user said.
const USER_TAGS: [&str; 5] = ["<feedback>", "<user_message>", "<answer>", "<task>", "<user_query>"];

/// Words with which harnesses pass on, inside a result, what the user said.
const RELAYS: &str = "user said,user says,user has answered,user answered,user replied,\
    user responded,user provided,user feedback,<feedback>,<user_message>";

const INSTRUCTION_FILES: &str = "agents.md claude.md gemini.md skill.md copilot-instructions.md \
    .cursorrules .clinerules";

const CONVERSATIONAL: &str = "i i'm i've i'd me my we our you your please thanks thank yes ok okay \
    don't stop wait instead also actually let's why what how this that here here's now never always";

/// The action that a reply ends on: a fenced block, a tagged call or an `Action:` line.
pub(super) fn action(reply: &str) -> Option<&str> {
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
pub(super) fn is_observation(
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
    found && !USER_TAGS.iter().any(|tag| text.contains(tag))
}

/// Whether a result passes on the user's words or a project's standing instructions, which must
/// outlast the step that fetched them.
pub fn carries_instructions(part: &Part) -> bool {
    let Some(output) = &part.output else { return false };
    let file = part.file().and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or_default();
    let opening = part.text[..part.text.floor_char_boundary(400)].to_ascii_lowercase();
    INSTRUCTION_FILES.split(' ').any(|known| known.eq_ignore_ascii_case(file))
        || output.call.as_ref().is_some_and(|call| read::asks_user(call))
        || (output.file.is_none() && RELAYS.split(',').any(|sign| opening.contains(sign)))
}

/// Whether the text announces a result and holds none.
pub(super) fn is_bare_header(text: &str) -> bool {
    text.trim_end().ends_with(':') && !text.trim().contains('\n')
}

/// Words after the closing tag would be the user's.
fn is_wrapped(text: &str) -> bool {
    let tag = text.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    text.ends_with('>') && tag.is_some_and(|tag| RESULT_TAGS.split(' ').any(|known| known == tag))
}

fn is_labelled(text: &str) -> bool {
    let first = text.lines().next().unwrap_or_default();
    let opens_with = |label: &str| {
        first.get(..label.len()).is_some_and(|start| start.eq_ignore_ascii_case(label))
    };
    LABELS.split(',').any(opens_with) || (first.starts_with('[') && first.ends_with("] Result:"))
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
    let conversational = |word: &str| {
        let word = word.trim_matches(|c: char| c.is_ascii_punctuation());
        CONVERSATIONAL.split(' ').any(|known| known.eq_ignore_ascii_case(word))
    };
    line.starts_with(char::is_alphabetic)
        && (line.ends_with(['?', '？']) || line.split(' ').take(12).any(conversational))
}
