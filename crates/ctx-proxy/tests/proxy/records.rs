//! What the proxy tells its operator.

use std::path::Path;
use std::sync::Mutex;

use axum::response::Response;
use ctxpress::{ContextManager, Settings};
use serde_json::{Value, json};

use crate::harness::{CHAT, Rig, chat, compressed, eventually, gzip, number, text};

async fn log_lines(path: &Path, count: usize) -> Vec<Value> {
    let read = || std::fs::read_to_string(path).unwrap();
    eventually(async || read().lines().count() == count).await;
    read().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn the_log_has_a_line_a_request_and_none_of_its_text() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.jsonl");
    std::fs::write(&path, "{}\n").unwrap();
    let mut rig = Rig::with(|config| config.log = Some(path.clone())).await;
    let request = rig.post("/v1/chat/completions?key=secret").header("authorization", "secret");
    let usage = r#"{"usage":{"prompt_tokens":700,"cached_tokens":500}}"#;
    let (_, response) = rig.exchange(request, chat(), Response::new(usage.into())).await;
    let tokens = number(&response, "x-ctxpress-tokens-after");
    text(response).await;
    log_lines(&path, 2).await;
    rig.forwarded(rig.post(CHAT), r#"[{"role":"secret","content":"shipped"}]"#).await;

    let lines = log_lines(&path, 3).await;
    let fields =
        |line: &Value| json!(["outcome", "reason", "status", "model"].map(|key| &line[key]));
    assert_eq!(fields(&lines[1]), json!(["compressed", null, 200, "gpt-4o"]));
    assert_eq!(lines[1]["tokens_after"], tokens);
    assert_eq!(lines[1]["usage"], json!({"input": 700, "cached": 500, "written": 0}));
    assert_eq!(fields(&lines[2]), json!(["failed", "not_compressible", 200, null]));
    let log = json!(lines).to_string();
    assert!(!log.contains("secret") && !log.contains("shipped"), "{log}");
}

#[tokio::test]
async fn recordings_are_private_and_hold_each_body_on_a_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/record");
    let mut rig = Rig::with(|config| config.record = Some(path.clone())).await;
    let request = rig.post(CHAT).header("content-encoding", "gzip").header("x-api-key", "secret");
    rig.forwarded(request, gzip(&chat())).await;
    rig.forwarded(rig.post("/v1/messages/count_tokens"), chat()).await;
    rig.forwarded(rig.post(CHAT), "{\n}").await;

    let mut files: Vec<_> = path.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let expected = [
        (".compressed.json", compressed(&chat(), None)),
        (".original.json", chat()),
        (".failed.json", "{ }".into()),
    ];
    assert_eq!(files.len(), expected.len());
    for (file, (ending, body)) in files.iter().zip(expected) {
        assert!(file.to_str().unwrap().ends_with(ending));
        assert_eq!(std::fs::read_to_string(file).unwrap(), body + "\n");
    }
    #[cfg(unix)]
    for file in files.iter().chain([&path]) {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o77, 0);
    }

    std::fs::remove_dir_all(&path).unwrap();
    let (seen, _) = rig.forwarded(rig.post(CHAT), chat()).await;
    assert_eq!(seen.body(), &compressed(&chat(), None), "a failure to record must cost nothing");
}

#[tokio::test]
async fn each_kind_of_request_that_is_not_compressed_is_reported_once() {
    static SAID: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut rig =
        Rig::with(|config| config.notify = |notice| SAID.lock().unwrap().push(notice.into())).await;
    for round in 0..2 {
        rig.forwarded(rig.post(CHAT), chat()).await;
        rig.forwarded(rig.get("/v1/models"), ()).await;
        rig.forwarded(rig.post("/v1/responses/compact"), chat()).await;
        rig.forwarded(rig.post(&format!("/v1/files/secret{round}")), chat()).await;
        rig.forwarded(rig.post(CHAT).header("content-md5", "AAAA"), chat()).await;
        rig.forwarded(rig.post(CHAT), r#"{"messages":[{"role":"secret"}]}"#).await;
    }
    assert_eq!(
        *SAID.lock().unwrap(),
        [
            "a POST to `compact` was not compressed: it is no conversation that ctxpress knows",
            "a POST to another endpoint was not compressed: it is no conversation that ctxpress knows",
            "a request (chat) was not compressed: a change would break the signature on its body",
            "a request (chat) was not compressed: messages[0] is no message that ctxpress can read",
        ]
    );
}

#[tokio::test]
async fn the_bill_is_the_librarys_estimate_for_the_requests_that_were_accepted() {
    let manager = ContextManager::new(Settings::default()).unwrap();
    let bill = manager.compress(&chat()).unwrap().stats.bill(manager.prices());
    let mut rig = Rig::of(&manager, |_| {}).await;
    for status in [200, 429, 200] {
        let reply = Response::builder().status(status).body(().into()).unwrap();
        rig.exchange(rig.post(CHAT), chat(), reply).await;
    }
    for (side, tokens) in [("without", bill.before), ("with", bill.after)] {
        let series = format!(r#"estimated_bill_tokens_total{{api="chat",ctxpress="{side}"}}"#);
        assert_eq!(rig.metric(&series).await, (2.0 * tokens).round() as usize);
    }
}
