//! Signs that the agent needs a number on every line.

use ctx_core::{Call, Tool, View, marker};
use ctx_output::json::{self, Node};
use memchr::memmem;

const EDIT_WORDS: [&str; 7] = ["edit", "write", "replace", "insert", "patch", "delete", "modify"];

/// The origin of the first turn from which reads keep their gutter.
pub fn first(view: &View<'_>) -> usize {
    let offered = view.tools.iter().filter(|tool| declares_line_edits(tool)).map(|tool| tool.from);
    let needs_numbers = |call: &Call| has_marker(&call.arguments) || edits_by_line(call);
    let used = view.turns.iter().find(|turn| turn.calls.iter().any(|call| needs_numbers(call)));
    // A turn that holds its own results may gain such a call after those were sent.
    offered.chain(used.map(|turn| turn.origin + 1)).min().unwrap_or(usize::MAX)
}

/// Whether a text holds what reads as a line marker.
pub fn has_marker(text: &str) -> bool {
    memmem::find_iter(text.as_bytes(), "[line ").any(|at| {
        let end = text[at..].bytes().take(16).position(|byte| byte == b']');
        end.is_some_and(|end| marker::line_number(&text[at..=at + end]).is_some())
    })
}

fn declares_line_edits(tool: &Tool<'_>) -> bool {
    edits(&tool.name) && json::parse(tool.schema).is_some_and(|schema| has_line_key(&schema))
}

fn edits_by_line(call: &Call) -> bool {
    let opens_with_range = |command: &str| {
        let (verb, rest) = command.trim_start().split_once(' ').unwrap_or_default();
        edits(verb) && rest.starts_with(|c: char| c.is_ascii_digit())
    };
    if call.name.is_empty() {
        return call.arguments.lines().take(3).any(opens_with_range);
    }
    let may = edits(&call.name) && ["line", "Line"].iter().any(|it| call.arguments.contains(it));
    may && json::parse(&call.arguments).is_some_and(|arguments| has_line_key(&arguments))
}

fn edits(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    EDIT_WORDS.iter().any(|word| name.contains(word))
}

/// Whether some key is such as `insert_line`, `startLine` or `lines`.
fn has_line_key(node: &Node<'_>) -> bool {
    let names_line = |key: &str| {
        key.contains("Line") || key.split(['_', '-']).any(|word| word.starts_with("line"))
    };
    node.members().iter().any(|(key, value)| names_line(json::name(key)) || has_line_key(value))
        || node.items().iter().any(has_line_key)
}
