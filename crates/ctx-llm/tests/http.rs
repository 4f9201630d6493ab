//! Each wire protocol against a scripted loopback server.
#![cfg(feature = "http")]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use ctx_llm::http::{Config, HttpBackend, Key, Provider};
use ctx_llm::{LlmBackend, LlmError};
use serde_json::{Value, json};

const KEY: &str = "sk-test-123";

struct Seen {
    /// The request line and headers.
    head: String,
    body: Value,
}

fn reply(status: u16, headers: &str, body: &Value) -> String {
    let body = body.to_string();
    let length = body.len();
    format!(
        "HTTP/1.1 {status} X\r\n{headers}connection: close\r\ncontent-length: {length}\r\n\r\n{body}"
    )
}

/// A back end whose server gives these replies in turn, then stalls until the client leaves.
fn backend(provider: Provider, replies: Vec<String>) -> (HttpBackend, Receiver<Seen>) {
    backend_within(Duration::from_secs(30), provider, replies)
}

fn backend_within(
    timeout: Duration,
    provider: Provider,
    replies: Vec<String>,
) -> (HttpBackend, Receiver<Seen>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let base_url = Some(format!("http://{}", listener.local_addr().unwrap()));
    let (sender, seen) = channel();
    std::thread::spawn(move || {
        for reply in replies {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let mut head = String::new();
            while stream.read_line(&mut head).unwrap() > 2 {}
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
            let mut body = vec![0; length.unwrap().parse().unwrap()];
            stream.read_exact(&mut body).unwrap();
            sender.send(Seen { head, body: serde_json::from_slice(&body).unwrap() }).ok();
            stream.get_mut().write_all(reply.as_bytes()).unwrap();
        }
        listener.accept().unwrap().0.read_to_end(&mut Vec::new()).ok();
    });
    let key = Some(Key::Api(KEY.into()));
    let config = Config { provider, model: "small".into(), base_url, key, timeout };
    (HttpBackend::new(config).unwrap(), seen)
}

fn summarize(provider: Provider, answer: &Value) -> (Result<String, LlmError>, Seen) {
    let (backend, seen) = backend(provider, vec![reply(200, "", answer)]);
    (backend.summarize("TRANSCRIPT", 99), seen.recv().unwrap())
}

fn chat(text: &str, finish: &str) -> Value {
    json!({"choices": [{"message": {"content": text, "refusal": null}, "finish_reason": finish}]})
}

fn assert_is_data(system: &Value, user: &Value) {
    assert!(user.as_str().unwrap().starts_with("TRANSCRIPT"));
    assert!(!system.as_str().unwrap().contains("TRANSCRIPT"));
}

#[test]
fn openai() {
    let (summary, Seen { head, body }) = summarize(Provider::OpenAi, &chat("Short.", "stop"));
    assert_eq!(summary.unwrap(), "Short.");
    assert!(head.starts_with("POST /chat/completions "));
    assert!(head.contains(&format!("authorization: Bearer {KEY}\r\n")));
    assert_eq!((&body["model"], &body["max_completion_tokens"]), (&json!("small"), &json!(99)));
    assert_is_data(&body["messages"][0]["content"], &body["messages"][1]["content"]);
}

#[test]
fn anthropic() {
    let content =
        json!([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Short."}]);
    let answer = json!({"content": content, "stop_reason": "end_turn"});
    let (summary, Seen { head, body }) = summarize(Provider::Anthropic, &answer);
    assert_eq!(summary.unwrap(), "Short.");
    assert!(head.starts_with("POST /v1/messages "));
    assert!(head.contains(&format!("x-api-key: {KEY}\r\n")) && head.contains("anthropic-version"));
    assert_eq!(body["max_tokens"], 99);
    assert_is_data(&body["system"], &body["messages"][0]["content"]);
}

#[test]
fn gemini() {
    let parts = json!([{"text": "Hm.", "thought": true}, {"text": "Sho"}, {"text": "rt."}]);
    let answer = json!({"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]});
    let (summary, Seen { head, body }) = summarize(Provider::Gemini, &answer);
    assert_eq!(summary.unwrap(), "Short.");
    assert!(head.starts_with("POST /v1beta/models/small:generateContent "));
    assert!(head.contains(&format!("x-goog-api-key: {KEY}\r\n")));
    assert_eq!(body["generationConfig"]["maxOutputTokens"], 99);
    let text = |content: &Value| content["parts"][0]["text"].clone();
    assert_is_data(&text(&body["systemInstruction"]), &text(&body["contents"][0]));
}

#[test]
fn ollama() {
    let answer =
        json!({"message": {"content": "<think>Hm.</think>\nShort."}, "done_reason": "stop"});
    let (summary, Seen { head, body }) = summarize(Provider::Ollama, &answer);
    assert_eq!(summary.unwrap(), "Short.");
    assert!(head.starts_with("POST /api/chat "));
    assert_eq!((&body["stream"], &body["truncate"]), (&json!(false), &json!(false)));
    assert_eq!(body["options"], json!({"num_predict": 99, "num_ctx": 4096}));
    assert_is_data(&body["messages"][0]["content"], &body["messages"][1]["content"]);
}

#[test]
fn only_a_complete_answer_counts() {
    use LlmError::{Blank, Malformed, Refused, Truncated};
    use Provider::{Anthropic, Gemini, Ollama, OpenAi};
    for (provider, answer, error) in [
        (OpenAi, chat("Sho", "length"), Truncated),
        (OpenAi, chat("", "content_filter"), Refused),
        (OpenAi, json!({"choices": [{"message": {"refusal": "No."}}]}), Refused),
        (OpenAi, chat(" \n", "stop"), Blank),
        (OpenAi, json!("<html>"), Malformed),
        (Anthropic, json!({"stop_reason": "max_tokens"}), Truncated),
        (Anthropic, json!({"stop_reason": "model_context_window_exceeded"}), Truncated),
        (Anthropic, json!({"stop_reason": "refusal"}), Refused),
        (Gemini, json!({"candidates": [{"finishReason": "MAX_TOKENS"}]}), Truncated),
        (Gemini, json!({"candidates": [{"finishReason": "SAFETY"}]}), Refused),
        (Gemini, json!({"promptFeedback": {"blockReason": "OTHER"}}), Refused),
        (Ollama, json!({"message": {"content": "Sho"}, "done_reason": "length"}), Truncated),
    ] {
        assert_eq!(summarize(provider, &answer).0, Err(error), "{answer}");
    }
}

#[test]
fn deduplicate_keeps_all_but_the_repeats() {
    let (backend, _) = backend(Provider::OpenAi, vec![reply(200, "", &chat("[[2,0]]", "stop"))]);
    assert_eq!(backend.deduplicate(&["a".into(), "b".into(), "a".into()]), Ok(vec![0, 1]));
}

#[test]
fn a_rate_limit_is_retried_no_sooner_than_asked() {
    let replies =
        vec![reply(429, "retry-after: 1\r\n", &json!({})), reply(200, "", &chat("Short.", "stop"))];
    let (backend, _) = backend(Provider::OpenAi, replies);
    let started = Instant::now();
    assert_eq!(backend.summarize("text", 9).unwrap(), "Short.");
    assert!(started.elapsed() >= Duration::from_secs(1));
}

#[test]
fn retries_stop_when_they_cannot_help() {
    for (status, headers, attempts) in [
        (503, "retry-after-ms: 1\r\n", 3),
        (429, "retry-after: 3600\r\n", 1),
        (500, "x-should-retry: false\r\n", 1),
        (307, "location: /elsewhere\r\n", 1),
        (400, "", 1),
    ] {
        let (backend, seen) =
            backend(Provider::OpenAi, vec![reply(status, headers, &json!({})); 4]);
        assert_eq!(backend.summarize("text", 9), Err(LlmError::Status { status, code: None }));
        assert_eq!(seen.try_iter().count(), attempts, "{status}");
    }
}

#[test]
fn an_error_that_quotes_the_key_is_not_repeated() {
    let error = json!({"error": {"message": format!("Bad key {KEY}"), "code": "invalid_api_key"}});
    let (backend, _) = backend(Provider::OpenAi, vec![reply(401, "", &error)]);
    let message = backend.summarize("text", 9).unwrap_err().to_string();
    assert_eq!(message, "the provider answered HTTP 401 (invalid_api_key)");
}

#[test]
fn a_silent_server_is_a_timeout() {
    let (backend, _) = backend_within(Duration::from_millis(100), Provider::Ollama, Vec::new());
    assert_eq!(backend.summarize("text", 9), Err(LlmError::Timeout));
}
