//! What a request is counted as: nothing that the model reads is free, and nothing else is billed.

use ctx_tests::{manager, repository, seeded};
use proptest::prelude::*;
use serde_json::{Value, json};

fn count(request: &Value) -> usize {
    manager("low", |_| {}).estimate_tokens(&request.to_string()).unwrap()
}

fn unread(request: &Value) -> Vec<String> {
    manager("low", |_| {}).preview(&request.to_string()).unwrap().unread
}

/// A text of so many tokens.
fn words(tokens: usize) -> String {
    " word".repeat(tokens)
}

fn fixtures() -> impl Iterator<Item = (String, Value)> {
    let files = std::fs::read_dir(repository("tests/fixtures")).unwrap();
    files.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).map(|path| {
        let request = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        (path.file_stem().unwrap().display().to_string(), request)
    })
}

#[test]
fn every_format_s_text_counts_and_is_known() {
    for (name, request) in fixtures() {
        let longer = |text: &str| {
            let json = request.to_string().replace(text, &format!("{text}{}", words(500)));
            json.contains(&words(500)).then(|| count(&serde_json::from_str(&json).unwrap()))
        };
        let kept = ["system", "args", "tool", "document", "plan", "instructions", "thought"];
        let kept = kept.map(|what| format!("KEEP  in order to {what}"));
        for text in kept.iter().map(String::as_str).chain(["tannery", "EDIT"]) {
            assert!(longer(text).is_none_or(|it| it >= count(&request) + 490), "{name}: {text}");
        }
        let out_of_sight = |name: &String| name.contains("item_ref") || name.contains("previous_");
        if !["anthropic", "openai-chat", "openai-responses", "converse"].contains(&&*name) {
            assert!(unread(&request).iter().all(out_of_sight), "{name}: {:?}", unread(&request));
        }
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn text_under_an_unknown_name_is_counted_and_named(key in "x[a-z]{2,8}", place in 0..7usize, depth in 0..7usize) {
        let text = (0..depth).fold(json!(words(300)), |inner, n| match n % 2 {
            0 => json!([inner]),
            _ => json!({"inner": inner}),
        });
        let user = |content: Value| json!([{"role": "user", "content": content}]);
        let request = match place {
            0 => json!({"messages": ["Hi"], &key: text}),
            1 => json!([{"role": "user", &key: text}]),
            2 => json!([{"role": "user", "content": "Hi", &key: text}]),
            3 => user(json!([{"type": &key, "body": text}])),
            4 => user(json!([{"type": "text", "text": "Hi", &key: text}])),
            5 => user(json!([{"type": "tool_result", "tool_use_id": "t", &key: text}])),
            _ => json!({"input": [{"type": &key, "body": text}]}),
        };
        prop_assert!(count(&request) > 300);
        prop_assert_eq!(unread(&request), [key]);
        let fits = manager("high", |_| {}).fits_budget(&request.to_string(), 300).unwrap();
        prop_assert!(!fits);
    }
}

#[test]
fn settings_and_bookkeeping_are_free() {
    let message = json!({"role": "user", "content": "Hi", "id": "m".repeat(99), "metadata": {"note": words(99)}});
    let body =
        json!({"messages": [message], "stop": [words(99)], "seed": 7, "service_tier": "flex"});
    assert_eq!((count(&body), unread(&body)), (count(&json!(["Hi"])), vec![]));
}

#[test]
fn what_cannot_be_measured_is_named() {
    let file = json!({"type": "input_file", "file_id": "file-1"});
    let body = json!({"previous_response_id": "r", "input": [{"id": "m"}, {"role": "user", "content": [file]}]});
    assert_eq!(unread(&body), ["file by id or address", "item_reference", "previous_response_id"]);
}

#[test]
fn a_deferred_tool_costs_nothing_until_it_is_loaded() {
    let body = |result: Value, defer: bool| {
        let tool = json!({"name": "pay", "description": words(1000), "defer_loading": defer});
        count(&json!({"tools": [{"name": "find"}, tool], "messages": [
            "Pay it.",
            {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "find", "input": {}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": result}]},
        ]}))
    };
    let loaded = json!([{"type": "tool_reference", "tool_name": "pay"}]);
    assert!(body(json!("none"), true) < 100);
    assert!((1000..1100).contains(&body(json!("none"), false)));
    assert!((1000..1100).contains(&body(loaded, true)));
}

#[test]
fn reasoning_counts_while_the_model_reads_it() {
    let body = |model: &str, next: Value| {
        let thinking =
            json!({"type": "thinking", "thinking": "Hm.", "signature": "A".repeat(5000)});
        let call = json!({"type": "tool_use", "id": "t", "name": "find", "input": {}});
        let result = json!({"type": "tool_result", "tool_use_id": "t", "content": "none"});
        let mut messages = vec![
            json!("Find it."),
            json!({"role": "assistant", "content": [thinking, call]}),
            json!({"role": "user", "content": [result]}),
        ];
        messages.extend(next.as_array().unwrap().clone());
        count(&json!({"model": model, "messages": messages}))
    };
    let closed = || json!([["assistant", "Nothing."], "Thanks."]);
    assert!((1000..1250).contains(&body("claude-haiku-4-5", json!([]))));
    assert!(body("claude-haiku-4-5", closed()) < 150);
    assert!((1000..1250).contains(&body("claude-opus-4-5", closed())));

    let gemini = |model: &str| {
        let call = json!({"functionCall": {"name": "find"}, "thoughtSignature": "A".repeat(5000)});
        count(
            &json!({"model": model, "contents": ["Find it.", {"role": "model", "parts": [call]}]}),
        )
    };
    assert!(gemini("gemini-2.5-pro") < 50 && (1000..1200).contains(&gemini("gemini-3.8-flash")));
}

#[test]
fn turns_ahead_of_a_compaction_are_free() {
    let body = |summary: Value| {
        let reply =
            json!({"role": "assistant", "content": [{"type": "compaction", "content": summary}]});
        count(&json!([["system", words(100)], words(1000), reply, "Go on."]))
    };
    assert!((100..150).contains(&body(json!("They spoke."))));
    assert!(body(Value::Null) > 1100);
}

#[test]
fn output_schemas_and_media_resolution_count() {
    let schema = json!({"type": "object", "description": words(300), "properties": {}});
    for setting in [
        json!({"output_format": {"schema": schema}}),
        json!({"outputConfig": {"textFormat": {"structure": {"jsonSchema": {"schema": schema.to_string()}}}}}),
        json!({"generationConfig": {"responseJsonSchema": schema}}),
    ] {
        let mut body = setting;
        body["messages"] = json!(["Hi"]);
        assert!((300..400).contains(&count(&body)) && unread(&body).is_empty(), "{body}");
    }
    let image = |config: Value, level: Value| {
        let part = json!({"inlineData": {"mimeType": "image/png", "data": "AAAA"}, "mediaResolution": level});
        let contents = json!([{"parts": [part]}]);
        count(
            &json!({"model": "gemini-3.8-flash", "generationConfig": config, "contents": contents}),
        )
    };
    let low = json!({"mediaResolution": "MEDIA_RESOLUTION_LOW"});
    assert_eq!(image(json!({}), Value::Null) - image(low.clone(), Value::Null), 1120 - 280);
    assert!(image(low, json!({"level": "MEDIA_RESOLUTION_ULTRA_HIGH"})) > 2240);
}

#[test]
fn text_counts_once_wherever_a_message_keeps_it() {
    let part = json!({"type": "text", "text": words(300)});
    let listing = json!([{"type": "file", "name": words(300)}]);
    for message in [
        json!({"role": "user", "content": words(300), "parts": [part]}),
        json!({"role": "user", "content": words(300), "parts": []}),
        json!({"role": "user", "content": words(300), "parts": [{"type": "step-start"}]}),
        json!({"role": "user", "content": [{"document": {"format": "txt", "source": {"text": words(300)}}}]}),
        json!({"kind": "request", "parts": [{"part_kind": "tool-return", "content": listing}]}),
    ] {
        assert!((300..330).contains(&count(&json!([message]))), "{message}");
    }
}
