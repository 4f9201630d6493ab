//! What reaches the upstream.

use std::io::Read;

use axum::body::{Body, Bytes};
use ctx_proxy::Policy;
use ctxpress::stage::{Edits, Stage, StageError, View};
use ctxpress::{ContextManager, Settings};
use flate2::Compression;
use futures_util::stream;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use crate::harness::{
    CHAT, Rig, chat, compressed, gzip, listen, manager_with, number, orders, send, soon, text,
};

/// A body of unknown length.
fn chunked(text: &str) -> Body {
    let chunks: Vec<_> = text.as_bytes().chunks(100).map(Bytes::copy_from_slice).collect();
    Body::from_stream(stream::iter(chunks.into_iter().map(Ok::<_, std::io::Error>)))
}

#[tokio::test]
async fn a_conversation_is_compressed_and_counted() {
    let mut rig = Rig::start().await;
    let (seen, response) = rig.forwarded(rig.post(CHAT), chunked(&chat())).await;
    assert_eq!(seen.body(), &compressed(&chat(), None));
    assert_eq!(seen.headers()["content-length"], seen.body().len().to_string());
    assert_eq!(response.headers()["x-ctxpress-outcome"], "compressed");
    let saved = number(&response, "x-ctxpress-tokens-before")
        - number(&response, "x-ctxpress-tokens-after");
    assert!(saved > 0);
    assert_eq!(rig.metric(r#"tokens_saved_total{api="chat"}"#).await, saved);
    assert_eq!(rig.metric("compress_seconds_count").await, 1);
}

#[tokio::test]
async fn ollama_requests_are_compressed() {
    let messages = json!([
        {"role": "user", "content": "Which orders have shipped?"},
        {"role": "assistant", "tool_calls": [{"function": {"name": "list_orders", "arguments": {}}}]},
        {"role": "tool", "tool_name": "list_orders", "content": orders()},
    ]);
    let body = json!({"model": "llama3.2", "messages": messages}).to_string();
    let mut rig = Rig::start().await;
    let (seen, _) = rig.forwarded(rig.post("/api/chat"), body.clone()).await;
    assert_eq!(seen.body(), &compressed(&body, None));
}

#[tokio::test]
async fn only_end_to_end_headers_go_on() {
    let mut rig = Rig::start().await;
    let request = rig
        .post("/v1/messages?beta=true&key=a%2Fb")
        .header("anthropic-beta", "one")
        .header("anthropic-beta", "two")
        .header("authorization", "Bearer key")
        .header("connection", "upgrade, x-hop")
        .header("upgrade", "h2c")
        .header("x-hop", "1")
        .header("x-ctxpress-preset", "low");
    let (seen, _) = rig.forwarded(request, chat()).await;
    assert_eq!(seen.uri(), "/v1/messages?beta=true&key=a%2Fb");
    let mut names: Vec<_> = seen.headers().iter().map(|(name, _)| name.as_str()).collect();
    names.sort_unstable();
    assert_eq!(
        names,
        ["anthropic-beta", "anthropic-beta", "authorization", "content-length", "host"]
    );
}

#[tokio::test]
async fn a_host_in_the_request_is_ignored() {
    let mut rig = Rig::start().await;
    let (_decoy, decoy) = listen().await;
    let mut client = tokio::net::TcpStream::connect(rig.address).await.unwrap();
    let request = format!("GET http://{decoy}/v1/models HTTP/1.1\r\nhost: {decoy}\r\n\r\n");
    client.write_all(request.as_bytes()).await.unwrap();
    let seen = soon(rig.calls.recv()).await.unwrap().request;
    assert_eq!(seen.uri(), "/v1/models");
    assert_ne!(seen.headers()["host"], decoy.to_string());
}

#[tokio::test]
async fn encoded_bodies_are_decoded() {
    let mut deflated = Vec::new();
    let body = chat();
    let mut encoder = flate2::read::ZlibEncoder::new(body.as_bytes(), Compression::fast());
    encoder.read_to_end(&mut deflated).unwrap();
    let zstd = zstd::encode_all(body.as_bytes(), 1).unwrap();
    let mut rig = Rig::start().await;
    for (coding, encoded) in [("gzip", gzip(&body)), ("deflate", deflated), ("ZSTD", zstd)] {
        let (seen, _) =
            rig.forwarded(rig.post(CHAT).header("content-encoding", coding), encoded).await;
        assert_eq!(seen.body(), &compressed(&body, None));
        assert!(!seen.headers().contains_key("content-encoding"));
    }
}

#[tokio::test]
async fn a_request_that_needs_no_change_keeps_its_encoding() {
    let body = gzip(r#"{"model": "gpt-4o", "messages": [{"role": "user", "content": "Why?"}]}"#);
    let mut rig = Rig::start().await;
    let request = rig.post(CHAT).header("content-encoding", "gzip");
    let (seen, response) = rig.forwarded(request, body.clone()).await;
    assert_eq!(seen.body(), &body);
    assert_eq!(seen.headers()["content-encoding"], "gzip");
    assert_eq!(response.headers()["x-ctxpress-outcome"], "unchanged");
}

#[tokio::test]
async fn a_body_of_many_megabytes_is_compressed() {
    let body = chat().replacen('{', &format!(r#"{{"extra":"{}","#, "A".repeat(5 << 20)), 1);
    let mut rig = Rig::start().await;
    let (seen, _) = rig.forwarded(rig.post(CHAT), body.clone()).await;
    assert!((5 << 20..body.len()).contains(&seen.body().len()));
}

#[tokio::test]
async fn what_cannot_be_compressed_is_forwarded_or_if_strict_refused() {
    let mut open = Rig::with(|config| config.max_body = 1000).await;
    let mut strict =
        Rig::with(|config| (config.max_body, config.policy) = (1000, Policy::Strict)).await;
    for (coding, body, reason, status) in [
        ("identity", b"{\"messages\": [".to_vec(), "not_compressible", 400),
        ("identity", vec![0xff], "undecodable", 400),
        ("gzip", gzip("[]")[..12].to_vec(), "undecodable", 400),
        ("compress", b"[]".to_vec(), "unknown_encoding", 415),
        ("identity", chat().into_bytes(), "too_large", 413),
        ("gzip", gzip(&" ".repeat(5000)), "too_large", 413),
    ] {
        let series = format!(r#"failures_total{{reason="{reason}"}}"#);
        let before = open.metric(&series).await;
        let request = open.post(CHAT).header("content-encoding", coding);
        let (seen, response) = open.forwarded(request, body.clone()).await;
        assert_eq!(seen.body(), &body);
        assert_eq!(seen.headers()["content-encoding"], coding);
        assert_eq!(response.headers()["x-ctxpress-reason"], reason);
        assert_eq!(open.metric(&series).await, before + 1);

        let response = send(strict.post(CHAT).header("content-encoding", coding), body).await;
        assert_eq!(response.status(), status);
    }
    assert!(strict.calls.try_recv().is_err());
    let (seen, _) = open.forwarded(open.post(CHAT), chunked(&chat())).await;
    assert_eq!(seen.body(), &chat());
}

#[tokio::test]
async fn exempt_requests_are_untouched_or_if_strict_refused() {
    let mut open = Rig::start().await;
    let strict = Rig::with(|config| config.policy = Policy::Strict).await;
    for (name, value, outcome) in [
        ("x-ctxpress-bypass", "true", "bypassed"),
        ("authorization", "AWS4-HMAC-SHA256 Credential=test", "signed"),
        ("content-digest", "sha-256=:AAAA:", "signed"),
    ] {
        let (seen, response) = open.forwarded(open.post(CHAT).header(name, value), chat()).await;
        assert_eq!(seen.body(), &chat());
        assert_eq!(seen.headers().contains_key(name), outcome == "signed");
        assert_eq!(response.headers()["x-ctxpress-outcome"], outcome);
        assert_eq!(send(strict.post(CHAT).header(name, value), chat()).await.status(), 403);
    }
}

#[tokio::test]
async fn other_paths_are_untouched_even_if_strict() {
    let mut rig = Rig::with(|config| config.policy = Policy::Strict).await;
    let (seen, _) = rig.forwarded(rig.post("/v1/responses/compact"), chat()).await;
    assert_eq!(seen.body(), &chat());
    let (seen, response) = rig.forwarded(rig.get(CHAT), Body::empty()).await;
    assert_eq!(seen.headers().keys().collect::<Vec<_>>(), ["host"]);
    assert_eq!(response.headers()["x-ctxpress-outcome"], "passed");
}

#[tokio::test]
async fn a_header_picks_the_preset() {
    let page = format!(
        "<!DOCTYPE html><html><body>{}</body></html>",
        (0..60)
            .map(|n| format!("<div class=\"row wide\"><p>Order {n} has shipped.</p></div>"))
            .collect::<String>()
    );
    let mut body: Value = serde_json::from_str(&chat()).unwrap();
    body["messages"][2]["content"] = page.into();
    let mut rig = Rig::start().await;
    let with = |rig: &Rig, preset| rig.post(CHAT).header("x-ctxpress-preset", preset);
    let (high, _) = rig.forwarded(with(&rig, "high"), body.to_string()).await;
    let (low, _) = rig.forwarded(with(&rig, "low"), body.to_string()).await;
    assert_eq!(high.body(), &compressed(&body.to_string(), Some("high")));
    assert!(high.body().len() < low.body().len());
    assert_eq!(send(with(&rig, "presets/low.toml"), chat()).await.status(), 400);
}

#[derive(Clone)]
struct Buggy;

impl Stage for Buggy {
    fn run(&self, _view: &View<'_>) -> Result<Edits, StageError> {
        panic!("a bug")
    }
}

#[tokio::test]
async fn a_plugin_that_panics_fails_open_and_if_strict_cannot_be_dodged() {
    let (manager, _file) = manager_with(&[Buggy]);
    let mut open = Rig::of(&manager, |_| {}).await;
    let (seen, response) = open.forwarded(open.post(CHAT), chat()).await;
    assert_eq!(seen.body(), &chat());
    assert_eq!(response.headers()["x-ctxpress-outcome"], "failed");

    let low = |rig: &Rig| rig.post(CHAT).header("x-ctxpress-preset", "low");
    assert_eq!(
        open.forwarded(low(&open), chat()).await.0.body(),
        &compressed(&chat(), Some("low"))
    );
    let strict = Rig::of(&manager, |config| config.policy = Policy::Strict).await;
    assert!(text(send(low(&strict), chat()).await).await.contains("must be one of: ours"));
}

#[tokio::test]
async fn shadow_mode_only_measures() {
    let mut rig = Rig::with(|config| config.policy = Policy::Shadow).await;
    let (seen, _) = rig.forwarded(rig.post(CHAT), chat()).await;
    assert_eq!(seen.body(), &chat());
    assert!(rig.metric(r#"shadow_tokens_saved_total{api="chat"}"#).await > 0);
    assert_eq!(rig.metric(r#"tokens_saved_total{api="chat"}"#).await, 0);
}

#[tokio::test]
async fn the_proxys_own_paths_stay_local() {
    let mut rig = Rig::start().await;
    assert_eq!(text(send(rig.get("/healthz"), Body::empty()).await).await, "ok\n");
    let answer = text(send(rig.post("/v1/compress"), chat()).await).await;
    assert!(answer.contains(&compressed(&chat(), None)));
    assert_eq!(serde_json::from_str::<Value>(&answer).unwrap()["stats"]["cache_mode"], "stable");
    assert_eq!(send(rig.post("/v1/compress"), "nonsense").await.status(), 400);
    assert!(rig.calls.try_recv().is_err());
}

#[tokio::test]
async fn newer_endpoints_are_compressed() {
    let call = json!({"toolUse": {"toolUseId": "c1", "name": "list_orders", "input": {}}});
    let result = json!({"toolResult": {"toolUseId": "c1", "content": [{"text": orders()}]}});
    let converse = json!({"messages": [
        {"role": "user", "content": [{"text": "Which orders have shipped?"}]},
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [result]},
    ]});
    let interactions = json!({"model": "gemini-4-carbon", "input": [
        {"type": "user_input", "content": [{"type": "text", "text": "Which orders have shipped?"}]},
        {"type": "function_call", "id": "c1", "name": "list_orders", "arguments": {}},
        {"type": "function_result", "call_id": "c1", "name": "list_orders", "result": orders()},
    ]});
    let result = json!({"name": "list_orders", "response": {"output": orders()}});
    let wrapped = json!({"model": "gemini-3.8-flash", "project": "p", "request": {"contents": [
        {"role": "user", "parts": [{"text": "Which orders have shipped?"}]},
        {"role": "model", "parts": [{"functionCall": {"name": "list_orders", "args": {}}}]},
        {"role": "user", "parts": [{"functionResponse": result}]},
    ]}});
    let mut rig = Rig::start().await;
    for (path, body) in [
        ("/model/us.anthropic.claude-sonnet-4-6-v1%3A0/converse-stream", converse),
        ("/v1beta/interactions", interactions),
        ("/v1internal:streamGenerateContent?alt=sse", wrapped),
    ] {
        let request = rig.post(path).header("authorization", "Bearer key");
        let (seen, _) = rig.forwarded(request, body.to_string()).await;
        assert_eq!(seen.uri(), path);
        assert_eq!(seen.body(), &compressed(&body.to_string(), None), "{path}");
    }
}

#[tokio::test]
async fn a_name_in_the_path_picks_the_upstream() {
    let mut second = Rig::start().await;
    let url = format!("second=http://{}/base", second.address);
    let mut rig = Rig::with(|config| config.upstreams.add_text(&url).unwrap()).await;
    let (seen, _) = second.forwarded(rig.get("/second/v1/models"), ()).await;
    assert_eq!(seen.uri(), "/base/v1/models");
    assert_eq!(rig.forwarded(rig.get("/third/v1/models"), ()).await.0.uri(), "/third/v1/models");

    let named_only = Rig::with(|config| config.upstreams = url.parse().unwrap()).await;
    let response = send(named_only.post(CHAT), chat()).await;
    assert_eq!(response.status(), 404);
    assert!(text(response).await.contains("/second/"));
}

#[tokio::test]
async fn a_request_that_misses_its_budget_goes_as_small_as_it_gets_or_if_strict_is_refused() {
    let manager = ContextManager::new(Settings { budget: Some(5), ..Settings::default() }).unwrap();
    let mut open = Rig::of(&manager, |_| {}).await;
    let (seen, response) = open.forwarded(open.post(CHAT), chat()).await;
    assert!(seen.body().len() <= compressed(&chat(), None).len());
    assert_eq!(response.headers()["x-ctxpress-outcome"], "compressed");
    assert_eq!(response.headers()["x-ctxpress-reason"], "over_budget");

    let strict = Rig::of(&manager, |config| config.policy = Policy::Strict).await;
    for request in [strict.post(CHAT), open.post("/v1/compress")] {
        assert!(text(send(request, chat()).await).await.contains("the smallest size possible"));
    }
}
