//! Each provider's request and reply. Sampling settings are left out: newer models reject them.

use serde_json::{Value, json};

use super::{Prompt, Provider};
use crate::LlmError;

/// Ollama's smallest default context.
const OLLAMA_CONTEXT: usize = 4096;

pub(super) fn request(provider: Provider, model: &str, prompt: &Prompt) -> Value {
    let Prompt { system, user, max_tokens } = prompt;
    let turns =
        [json!({"role": "system", "content": system}), json!({"role": "user", "content": user})];
    match provider {
        Provider::OpenAi => {
            json!({"model": model, "messages": turns, "max_completion_tokens": max_tokens})
        }
        Provider::Anthropic => json!({
            "model": model, "system": system, "messages": turns[1..], "max_tokens": max_tokens,
        }),
        Provider::Gemini => json!({
            "systemInstruction": {"parts": [{"text": system}]},
            "contents": [{"role": "user", "parts": [{"text": user}]}],
            "generationConfig": {"maxOutputTokens": max_tokens},
        }),
        Provider::Ollama => {
            // Few distinct sizes, since Ollama reloads the model whenever the size changes.
            let needed = ((system.len() + user.len()) / 3).saturating_add(*max_tokens);
            let context = needed.checked_next_power_of_two().unwrap_or(needed).max(OLLAMA_CONTEXT);
            json!({
                "model": model, "messages": turns, "stream": false, "truncate": false,
                "options": {"num_predict": max_tokens, "num_ctx": context},
            })
        }
    }
}

/// The text of a reply that ended normally.
pub(super) fn answer(provider: Provider, reply: &Value) -> Result<String, LlmError> {
    let (text, stop) = match provider {
        Provider::OpenAi => {
            let choice = &reply["choices"][0];
            if choice["message"]["refusal"].as_str().is_some_and(|reason| !reason.is_empty()) {
                return Err(LlmError::Refused);
            }
            (text_of(&choice["message"]["content"]), &choice["finish_reason"])
        }
        Provider::Anthropic => (text_of(&reply["content"]), &reply["stop_reason"]),
        Provider::Gemini => {
            if reply["promptFeedback"]["blockReason"].is_string() {
                return Err(LlmError::Refused);
            }
            let candidate = &reply["candidates"][0];
            (text_of(&candidate["content"]["parts"]), &candidate["finishReason"])
        }
        Provider::Ollama => (text_of(&reply["message"]["content"]), &reply["done_reason"]),
    };
    match stop.as_str().ok_or(LlmError::Malformed)? {
        "stop" | "end_turn" | "STOP" => {}
        "length" | "max_tokens" | "model_context_window_exceeded" | "MAX_TOKENS" => {
            return Err(LlmError::Truncated);
        }
        _ => return Err(LlmError::Refused),
    }
    match without_thinking(text.trim()) {
        "" => Err(LlmError::Blank),
        text => Ok(text.to_owned()),
    }
}

/// A string, or the text blocks of a list without its thoughts.
fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => {
            let spoken = blocks.iter().filter(|block| block["thought"] != true);
            spoken.filter_map(|block| block["text"].as_str()).collect()
        }
        _ => String::new(),
    }
}

/// Local servers may leave a model's reasoning in its text.
fn without_thinking(text: &str) -> &str {
    let Some(thinking) = text.strip_prefix("<think>") else { return text };
    thinking.split_once("</think>").map_or("", |(_, answer)| answer.trim_start())
}
