//! Writes a script in each provider's format, and checks a request as the strictest provider would.

use ctxpress::recall::{self, Api};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::generate::{Script, Step, Tool};

pub const SYSTEM: &str =
    "You run the plant.   In order to be safe, never guess.\n\n\n\nI hope this helps!";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Chat,
    Responses,
    Anthropic,
    Gemini,
    GeminiSnake,
    Converse,
    Ollama,
    LangChain,
}

use Format::*;

pub fn format() -> impl Strategy<Value = Format> {
    prop::sample::select(
        &[Chat, Responses, Anthropic, Gemini, GeminiSnake, Converse, Ollama, LangChain][..],
    )
}

impl Format {
    fn said(self, role: &str, text: &str) -> Value {
        match self {
            Chat | Ollama | Responses => json!({"role": role, "content": text}),
            Anthropic => json!({"role": role, "content": [{"type": "text", "text": text}]}),
            Converse => json!({"role": role, "content": [{"text": text}]}),
            Gemini | GeminiSnake => {
                json!({"role": role.replace("assistant", "model"), "parts": [{"text": text}]})
            }
            LangChain => {
                json!({"type": role.replace("assistant", "ai").replace("user", "human"), "data": {"content": text}})
            }
        }
    }

    fn api(self) -> Api {
        match self {
            Chat | Ollama | LangChain => Api::Chat,
            Responses => Api::Responses,
            Anthropic => Api::Anthropic,
            Gemini | GeminiSnake => Api::Gemini,
            Converse => Api::Converse,
        }
    }

    fn key(self, camel: &'static str, snake: &'static str) -> &'static str {
        if self == GeminiSnake { snake } else { camel }
    }

    /// A call, and its result.
    fn exchange(self, id: &str, Tool { name, arguments, result }: &Tool) -> (Value, Value) {
        let object = serde_json::from_str::<Value>(result).ok().filter(|_| *name == "list_sites");
        match self {
            Chat => (
                json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}}),
                json!({"role": "tool", "tool_call_id": id, "content": result}),
            ),
            Responses => (
                json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()}),
                json!({"type": "function_call_output", "call_id": id, "output": result}),
            ),
            Anthropic => (
                json!({"type": "tool_use", "id": id, "name": name, "input": arguments}),
                json!({"type": "tool_result", "tool_use_id": id, "content": result}),
            ),
            Gemini | GeminiSnake => (
                json!({self.key("functionCall", "function_call"): {"name": name, "args": arguments, "x_id": id}}),
                json!({self.key("functionResponse", "function_response"): {"name": name, "x_id": id, "response": object.unwrap_or(json!({"output": result}))}}),
            ),
            Converse => (
                json!({"toolUse": {"toolUseId": id, "name": name, "input": arguments}}),
                json!({"toolResult": {"toolUseId": id, "content": [object.map_or(json!({"text": result}), |object| json!({"json": object}))]}}),
            ),
            Ollama => (
                json!({"function": {"name": name, "arguments": arguments, "x_id": id}}),
                json!({"role": "tool", "tool_name": name, "x_id": id, "content": result}),
            ),
            LangChain => (
                json!({"id": id, "name": name, "args": arguments}),
                json!({"type": "tool", "data": {"tool_call_id": id, "content": result}}),
            ),
        }
    }

    fn step(self, number: usize, step: &Step, signed: bool, out: &mut Vec<Value>) {
        let (Step::Talk { reply: text, .. } | Step::Calls { narration: text, .. }) = step;
        let mut reply = self.said("assistant", text);
        let (signature, thought) =
            (format!("sig-{number}"), "So  I should, in order to be sure, look.");
        let mut lead = |block| reply["content"].as_array_mut().unwrap().insert(0, block);
        match self {
            Anthropic if signed => {
                lead(json!({"type": "thinking", "thinking": thought, "signature": signature}))
            }
            Converse if signed => lead(
                json!({"reasoningContent": {"reasoningText": {"text": thought, "signature": signature}}}),
            ),
            LangChain if signed => {
                let block = json!({"type": "reasoning", "reasoning": thought, "extras": {"signature": signature}});
                reply["data"]["content"] = json!([block, {"type": "text", "text": text}]);
            }
            Chat if signed => {
                reply["thinking_blocks"] =
                    json!([{"type": "thinking", "thinking": thought, "signature": signature}])
            }
            Responses if signed => out
                .push(json!({"type": "reasoning", "summary": [], "encrypted_content": signature})),
            Gemini | GeminiSnake if signed => {
                reply["parts"][0][self.key("thoughtSignature", "thought_signature")] =
                    signature.into()
            }
            _ => {}
        }
        let tools = match step {
            Step::Talk { next, .. } => return out.extend([reply, self.said("user", next)]),
            Step::Calls { tools, .. } => tools.iter().enumerate(),
        };
        let (calls, results): (Vec<_>, Vec<_>) =
            tools.map(|(n, tool)| self.exchange(&format!("call-{number}-{n}"), tool)).unzip();
        match self {
            Chat | Ollama => reply["tool_calls"] = calls.into(),
            LangChain => reply["data"]["tool_calls"] = calls.into(),
            Responses => return out.extend([vec![reply], calls, results].concat()),
            Anthropic | Converse | Gemini | GeminiSnake => {
                let blocks = if reply["parts"].is_null() { "content" } else { "parts" };
                reply[blocks].as_array_mut().unwrap().extend(calls);
                return out.extend([reply, json!({"role": "user", blocks: results})]);
            }
        }
        out.extend([vec![reply], results].concat());
    }

    pub fn list(self) -> &'static str {
        match self {
            Responses => "input",
            Gemini | GeminiSnake => "contents",
            _ => "messages",
        }
    }

    pub fn write(self, script: &Script) -> Value {
        let mut body = json!({"x_vendor": {"note": "in order to  pass"}});
        script.model.inspect(|model| body["model"] = (*model).into());
        if script.offers_recall {
            body["tools"] = json!([recall::tool(self.api())]);
        }
        let mut messages = Vec::new();
        match self {
            Chat | Ollama | LangChain => messages.push(self.said("system", SYSTEM)),
            Responses => body["instructions"] = SYSTEM.into(),
            Anthropic => body["system"] = SYSTEM.into(),
            Converse => body["system"] = json!([{"text": SYSTEM}]),
            Gemini | GeminiSnake => {
                body[self.key("systemInstruction", "system_instruction")] =
                    json!({"parts": [{"text": SYSTEM}]})
            }
        }
        messages.push(self.said("user", &script.task));
        for (number, step) in script.steps.iter().enumerate() {
            self.step(number, step, number >= script.signed_from, &mut messages);
        }
        body[self.list()] = messages.into();
        body
    }

    /// Puts a cache marker on the last message, where the format has them.
    pub fn mark_last(self, body: &mut Value) {
        let last = body[self.list()].as_array_mut().unwrap().last_mut().unwrap();
        match self {
            Anthropic => last["content"][0]["cache_control"] = json!({"type": "ephemeral"}),
            Converse => last["content"]
                .as_array_mut()
                .unwrap()
                .push(json!({"cachePoint": {"type": "default"}})),
            Chat => last["prompt_cache_breakpoint"] = json!({"mode": "explicit"}),
            _ => {}
        }
    }

    pub fn messages(self, body: &Value) -> &[Value] {
        body[self.list()].as_array().unwrap()
    }

    /// Panics unless the request opens with the user, alternates, pairs its calls and has no blank text.
    pub fn assert_sendable(self, body: &Value) {
        let mut waiting: Vec<String> = Vec::new();
        let mut previous = "system";
        for message in self.messages(body) {
            let ids = found(message, &|_, text| text.starts_with("call-"));
            let named = message["role"].as_str().or(message["type"].as_str()).unwrap();
            let side = match named {
                "assistant" | "model" | "ai" | "function_call" | "reasoning" => "reply",
                "system" => "system",
                _ if ids.is_empty() => "user",
                _ => "result",
            };
            let legal = match (previous, side) {
                ("system", "system" | "user")
                | ("user", "reply")
                | ("reply" | "result", "result") => true,
                ("reply", "reply") => self == Responses,
                ("reply", "user") | ("result", "reply") => waiting.is_empty(),
                _ => false,
            };
            assert!(legal, "{side} after {previous} in {body}");
            if side == "result" {
                assert_eq!(waiting.drain(..ids.len()).collect::<Vec<_>>(), ids, "{body}");
            } else {
                waiting.extend(ids);
            }
            assert!(
                found(message, &|_, text| text.trim().is_empty()).is_empty(),
                "blank text in {message}"
            );
            assert!(
                found(message, &|key, _| ["response", "json"].contains(&key)).is_empty(),
                "no object in {message}"
            );
            previous = side;
        }
        assert!(waiting.is_empty() && previous != "reply", "{body}");
    }
}

/// The strings that `wanted` accepts, by their key and their text.
pub fn found(value: &Value, wanted: &dyn Fn(&str, &str) -> bool) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(|item| found(item, wanted)).collect(),
        Value::Object(members) => {
            let of = |(key, value): (&String, &Value)| match value.as_str() {
                Some(text) => wanted(key, text).then(|| text.to_owned()).into_iter().collect(),
                None => found(value, wanted),
            };
            members.iter().flat_map(of).collect()
        }
        _ => Vec::new(),
    }
}
