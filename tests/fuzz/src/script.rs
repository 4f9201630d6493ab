//! Conversations written as plain text, which a fuzzer can mutate without breaking any JSON.

use ctxpress::recall;
use serde_json::{Value, json};

/// The text with each paragraph that holds a `¤` repeated, and a counter in the sign's place.
pub fn repeated(text: &str) -> String {
    let blocks = text.split_inclusive("\n\n").flat_map(|block| {
        let copies = if block.contains('¤') { 12 } else { 1 };
        (0..copies).map(move |n| match copies {
            1 => block.to_owned(),
            _ => block.trim_end_matches('\n').replace('¤', &(7 * n).to_string()) + "\n",
        })
    });
    blocks.collect()
}

/// A file as `cat -n` shows it.
pub fn numbered(file: &str) -> String {
    file.split_inclusive('\n').zip(1..).map(|(line, n)| format!("{n:6}\t{line}")).collect()
}

/// A call and its result.
pub fn tool_step(id: usize, name: &str, arguments: &str, result: &str) -> [Value; 2] {
    let (id, function) = (format!("c{id}"), json!({"name": name, "arguments": arguments}));
    [
        json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]}),
        json!({"role": "tool", "tool_call_id": id, "content": result}),
    ]
}

/// The messages of a script. Each turn opens with `§` and a sign:
///
/// | Sign | Turn |
/// |---|---|
/// | `s`, `u`, `a` | The system's, the user's or the assistant's text |
/// | `r`, `n` | A file read, plain or numbered |
/// | `e` | An edit, whose result shows the new text |
/// | `?` | A recall with these arguments |
/// | `=` | The turn before the last, again |
/// | Any other | A command's output |
pub fn messages(script: &str) -> Vec<Value> {
    let mut messages = vec![json!({"role": "system", "content": "Basically, be brief.  Thanks!"})];
    let mut turns: Vec<(char, &str)> = Vec::new();
    for (id, turn) in script.split('§').enumerate() {
        let mut chars = turn.chars();
        let (kind, text) = match (chars.next(), &turns[..]) {
            (None, _) => continue,
            (Some('='), [.., earlier, _]) => *earlier,
            (Some(kind), _) => (kind, chars.as_str()),
        };
        turns.push((kind, text));
        let text = repeated(text);
        let said = |role| vec![json!({"role": role, "content": text})];
        let step = |name, arguments: &str, result: &str| tool_step(id, name, arguments, result);
        let read = r#"{"path":"src/pump.py"}"#;
        messages.extend(match kind {
            's' => said("system"),
            'u' => said("user"),
            'a' => said("assistant"),
            'r' => step("read_file", read, &text).into(),
            'n' => step("read_file", read, &numbered(&text)).into(),
            'e' => {
                let edit = json!({"path": "src/pump.py", "old_str": "pass", "new_str": text});
                step("edit_file", &edit.to_string(), &format!("Edited:\n{}", numbered(&text)))
                    .into()
            }
            '?' => step(recall::NAME, &text, recall::PLACEHOLDER).into(),
            _ => step("shell", r#"{"command":"make check"}"#, &text).into(),
        });
    }
    messages
}
