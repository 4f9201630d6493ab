//! Requests of each shape, at any size.

use serde_json::{Value, json};

use super::coding;
use super::text::Writer;

/// A kind of request. Its size is in the unit that [`Shape::name`] gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Chat,
    Agent,
    Passages,
    Mail,
    Message,
    Rows,
    Unbroken,
    Parts,
    Replies,
    ParallelCalls,
    Coding,
}

impl Shape {
    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat turns",
            Self::Agent => "agent turns",
            Self::Passages => "passages",
            Self::Mail => "mails",
            Self::Message => "bytes in one message",
            Self::Rows => "JSON rows",
            Self::Unbroken => "bytes with no space",
            Self::Parts => "parts in one turn",
            Self::Replies => "consecutive replies",
            Self::ParallelCalls => "parallel Gemini calls",
            Self::Coding => "coding steps",
        }
    }

    /// The flags that it needs.
    pub fn flags(self) -> &'static [&'static str] {
        if self == Self::Passages { &["--type", "rag_doc"] } else { &[] }
    }

    /// One request, on one line.
    pub fn request(self, writer: &mut Writer, size: usize) -> String {
        let mut messages =
            vec![message("system", "Answer briefly, and say when you are not sure.")];
        match self {
            Self::ParallelCalls => return parallel_calls(writer, size).to_string(),
            Self::Coding => return coding::run(writer, size).to_string(),
            Self::Parts => {
                let parts = (0..size).map(|_| json!({"type": "text", "text": writer.sentence()}));
                messages.push(json!({"role": "user", "content": Value::from_iter(parts)}));
                messages.push(message("assistant", &writer.reply()));
                (0..3).for_each(|_| messages.extend(exchange(writer)));
            }
            Self::Replies => {
                messages.push(message("user", &writer.question()));
                messages.extend((0..size).map(|_| message("assistant", &writer.paragraph())));
                (0..3).for_each(|_| messages.extend(exchange(writer)));
            }
            Self::Chat => (0..size / 2).for_each(|_| messages.extend(exchange(writer))),
            Self::Agent => {
                messages.push(message("user", &writer.paragraph()));
                (0..size / 2).for_each(|step| messages.extend(tool_step(writer, step)));
            }
            Self::Passages => {
                let passages = chunks(writer, size).join("\n\n");
                messages.push(message("user", &format!("{passages}\n\n{}", writer.question())));
            }
            Self::Mail => messages.extend(thread(writer, size)),
            Self::Message => {
                let mut text = String::new();
                while text.len() < size {
                    text += &(writer.reply() + "\n\n");
                }
                messages.extend(aged(writer, &text));
            }
            Self::Unbroken => {
                let text = writer.unbroken(size);
                messages.extend(aged(writer, &text));
            }
            Self::Rows => {
                messages.push(message("user", &writer.question()));
                messages.extend(called(0, "", "list_orders", &json!({}), &writer.rows(size)));
            }
        }
        if !matches!(self, Self::Agent | Self::Passages | Self::Rows) {
            messages.push(message("user", &writer.question()));
        }
        json!({"messages": messages}).to_string()
    }
}

/// Passages as a retriever returns them: about one in eight nearly repeats an earlier one.
pub fn chunks(writer: &mut Writer, count: usize) -> Vec<String> {
    let mut chunks: Vec<String> = Vec::new();
    for at in 0..count {
        let chunk = match at > 0 && writer.below(8) == 0 {
            true => format!("{} {}", chunks[writer.below(at)], writer.sentence()),
            false => format!("{}\n{}", writer.name(), writer.paragraph()),
        };
        chunks.push(chunk);
    }
    chunks
}

fn message(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}

fn exchange(writer: &mut Writer) -> [Value; 2] {
    let question = format!("{} {}", writer.sentence(), writer.question());
    [message("user", &question), message("assistant", &writer.reply())]
}

/// A reply with this text, far enough back for every stage to work on it.
fn aged(writer: &mut Writer, text: &str) -> Vec<Value> {
    let opening = [message("user", &writer.question()), message("assistant", text)];
    opening.into_iter().chain((0..3).flat_map(|_| exchange(writer))).collect()
}

fn tool_step(writer: &mut Writer, step: usize) -> [Value; 2] {
    let size = 2 + writer.below(8);
    let (name, arguments, result) = match writer.below(9) {
        0 | 1 => ("list_orders", json!({"page": step}), writer.rows(size)),
        2 | 3 => ("shell", json!({"command": "make check"}), writer.log(3 * size)),
        4 | 5 => ("read_file", json!({"path": writer.path()}), writer.code(size)),
        6 | 7 => ("search", json!({"pattern": "return"}), writer.search_results(size)),
        _ => (
            "browse",
            json!({"url": format!("https://example.org/{step}")}),
            writer.web_page(size / 2),
        ),
    };
    called(step, &writer.sentence(), name, &arguments, &result)
}

fn called(step: usize, thought: &str, name: &str, arguments: &Value, result: &str) -> [Value; 2] {
    let id = format!("call_{step}");
    let call = json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}});
    [
        json!({"role": "assistant", "content": thought, "tool_calls": [call]}),
        json!({"role": "tool", "tool_call_id": id, "content": result}),
    ]
}

/// One reply with many calls, which have no ids, and then a step with one call.
fn parallel_calls(writer: &mut Writer, count: usize) -> Value {
    let mut contents = vec![json!({"role": "user", "parts": [{"text": writer.question()}]})];
    for count in [count, 1] {
        let calls = (0..count)
            .map(|page| json!({"functionCall": {"name": "service_log", "args": {"page": page}}}));
        let results = (0..count).map(|_| {
            json!({"functionResponse": {"name": "service_log", "response": {"output": writer.log(6)}}})
        });
        contents.push(json!({"role": "model", "parts": Value::from_iter(calls)}));
        contents.push(json!({"role": "user", "parts": Value::from_iter(results)}));
    }
    json!({"contents": contents})
}

/// Each mail quotes the whole thread below its own text.
fn thread(writer: &mut Writer, mails: usize) -> Vec<Value> {
    let mut last = String::new();
    let mails = ["user", "assistant"].into_iter().cycle().take(mails).map(|role| {
        let quoted: String = last.lines().map(|line| format!("\n> {line}")).collect();
        let lead = if last.is_empty() {
            String::new()
        } else {
            format!("\n\nOn Monday, {} wrote:", writer.name())
        };
        last = format!("{}{lead}{quoted}", writer.paragraph());
        message(role, &last)
    });
    mails.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_seed_alone_decides_a_request_and_its_length_follows_the_size() {
        let sizes = [
            (Shape::Chat, 100),
            (Shape::Agent, 100),
            (Shape::Passages, 100),
            (Shape::Rows, 100),
            (Shape::Message, 50_000),
            (Shape::Unbroken, 50_000),
            (Shape::Parts, 500),
            (Shape::Replies, 200),
            (Shape::ParallelCalls, 100),
            (Shape::Coding, 200),
        ];
        for (shape, size) in sizes {
            let request = |seed, size| shape.request(&mut Writer::new(seed), size);
            assert!(request(1, size) == request(1, size) && request(1, size) != request(2, size));
            let growth = request(1, 10 * size).len() / request(1, size).len();
            assert!((8..12).contains(&growth), "{}: {growth}", shape.name());
        }
    }
}
