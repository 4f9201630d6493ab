//! One byte of settings, then turns. Each opens with `§` and a letter: `u` for the user, `a` for
//! the assistant, `r` for a file read, `=` for the text of two turns ago, and any other for a command.

#![no_main]

use ctx_fuzz::{chosen, compress_soundly, tool_step};
use ctxpress::stage::Turn;
use ctxpress::{CacheMode, Compressed, ContextManager};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, script @ ..] = data else { return };
    let messages = messages(&String::from_utf8_lossy(script));
    let request = json!(messages).to_string();
    let manager = chosen(*choice, &request);
    let done = compress_soundly(&manager, &request).expect("the request is valid");
    assert_reads_are_whole(&done);
    if done.stats.token_budget == manager.settings().budget {
        assert_eq!(
            manager.compress(&request).unwrap().request,
            done.request,
            "a rerun gives the same bytes"
        );
        assert_extends_the_previous_request(&manager, &messages, &done);
    }
});

fn messages(script: &str) -> Vec<Value> {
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
        match kind {
            'u' => messages.push(json!({"role": "user", "content": text})),
            'a' => messages.push(json!({"role": "assistant", "content": text})),
            'r' => {
                messages.extend(tool_step(id, "read_file", &json!({"path": "src/pump.py"}), text))
            }
            _ => messages.extend(tool_step(id, "shell", &json!({"command": "make check"}), text)),
        }
    }
    messages
}

fn texts(turns: &[Turn]) -> impl Iterator<Item = &str> {
    turns.iter().flat_map(|turn| &turn.parts).map(|part| &*part.text)
}

fn assert_reads_are_whole(done: &Compressed) {
    if let [.., call, result] = &done.before[..]
        && result.answers_calls
        && call.calls.last().is_some_and(|call| call.name == "read_file")
        && let [read] = &result.parts[..]
    {
        assert!(
            texts(&done.after).any(|text| text == &*read.text),
            "a file just read arrives whole"
        );
    }
}

fn assert_extends_the_previous_request(
    manager: &ContextManager,
    messages: &[Value],
    done: &Compressed,
) {
    let is_reply = |message: &Value| message["role"] == "assistant";
    let last_step =
        (1..messages.len()).rfind(|&at| is_reply(&messages[at]) && !is_reply(&messages[at - 1]));
    let Some(last_step) = last_step.filter(|_| done.stats.cache_mode == CacheMode::Stable) else {
        return;
    };
    let Ok(previous) = manager.compress(&json!(messages[..last_step]).to_string()) else { return };
    let sent = |done: &Compressed| serde_json::from_str::<Vec<Value>>(&done.request).unwrap();
    let kept = done.stats.prefix_messages_kept;
    assert_eq!(sent(done)[..kept], sent(&previous)[..kept], "the cached prefix keeps its bytes");
}
