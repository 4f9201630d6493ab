//! A coding agent's run with Claude: thinking, numbered reads of files, edits to them, and tests.

use ctxpress::recall::{self, Api};
use serde_json::{Value, json};

use super::text::Writer;

/// The run keeps coming back to this many files, so that reads repeat and go out of date.
const OPEN_FILES: usize = 6;
const FUNCTIONS_IN_A_FILE: usize = 20;

struct File {
    path: String,
    code: String,
}

pub fn run(writer: &mut Writer, steps: usize) -> Value {
    let mut messages = vec![json!({"role": "user", "content": writer.paragraph()})];
    let mut files = [(); OPEN_FILES].map(|()| File::new(writer));
    for step in 0..steps {
        let file = &mut files[writer.below(OPEN_FILES)];
        let (name, input, result) = match writer.below(8) {
            0 => {
                *file = File::new(writer);
                file.read()
            }
            1..4 => file.read(),
            4..6 => file.edit(writer),
            _ => ("Bash", json!({"command": "make check"}), writer.log(20)),
        };
        let id = format!("toolu_{step}");
        let reply = json!([
            {"type": "thinking", "thinking": writer.paragraph(), "signature": writer.unbroken(200)},
            {"type": "text", "text": writer.sentence()},
            {"type": "tool_use", "id": id, "name": name, "input": input},
        ]);
        let result = json!([{"type": "tool_result", "tool_use_id": id, "content": result}]);
        messages.push(json!({"role": "assistant", "content": reply}));
        messages.push(json!({"role": "user", "content": result}));
    }
    json!({
        "model": "claude-sonnet-4-6",
        "cache_control": {"type": "ephemeral"},
        "tools": [recall::tool(Api::Anthropic)],
        "messages": messages,
    })
}

impl File {
    fn new(writer: &mut Writer) -> Self {
        Self { path: writer.path(), code: writer.code(FUNCTIONS_IN_A_FILE) }
    }

    fn read(&self) -> (&'static str, Value, String) {
        ("Read", json!({"file_path": self.path}), numbered(&self.code, 1))
    }

    /// Replaces one function, and shows the new one.
    fn edit(&mut self, writer: &mut Writer) -> (&'static str, Value, String) {
        let at = writer.below(FUNCTIONS_IN_A_FILE);
        let old = self.code.split("\n\n").nth(at).unwrap_or_default().to_owned();
        let new = writer.code(1);
        let line = self.code.lines().position(|line| old.starts_with(line) && !line.is_empty());
        self.code = self.code.replacen(&old, &new, 1);
        let shown = numbered(&new, line.unwrap_or(0) + 1);
        let input = json!({"file_path": self.path, "old_string": old, "new_string": new});
        ("Edit", input, format!("The file {} has been updated:\n{shown}", self.path))
    }
}

fn numbered(code: &str, first: usize) -> String {
    code.lines().zip(first..).map(|(line, number)| format!("{number:6}\t{line}\n")).collect()
}
