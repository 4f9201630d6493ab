//! Each provider's request, with the blocks that must pass through untouched.

use ctx_tests::{compress, manager, repository, strings};
use ctxpress::Error;
use serde_json::{Value, json};

/// In the fixtures, text that starts with KEEP would change if any stage could reach it.
#[test]
fn opaque_parts_survive_every_preset_and_the_tightest_budget() {
    let fixtures: Vec<_> = std::fs::read_dir(repository("tests/fixtures"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
        .collect();
    assert!(fixtures.len() >= 8);
    for (path, preset) in
        fixtures.iter().flat_map(|path| ["low", "medium", "high"].map(|preset| (path, preset)))
    {
        let request: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        // A model that is not named might bind its reasoning, and then nothing could be cut.
        let model = || Some("gpt-5.4".into());
        let within = |budget| manager(preset, |it| (it.budget, it.model) = (budget, model()));
        let Err(Error::Budget { smallest, .. }) = within(Some(1)).compress(&request.to_string())
        else {
            panic!("{path:?}")
        };
        let input = strings(&request);
        // A result whose call is out of sight may be a file.
        let is_tail = request.get("previous_response_id").is_some();
        for budget in [None, Some(smallest)] {
            let output = strings(&compress(&within(budget), &request));
            for kept in input.lines().filter(|line| line.contains("KEEP") || line.contains("iVBOR"))
            {
                assert!(output.contains(kept), "{path:?} lost {kept:?} at {preset}, {budget:?}");
            }
            assert!(
                output.contains("    \"state\"") == is_tail && !output.contains("lock in order to"),
                "{path:?}: {output}"
            );
            assert!(budget.is_some() || output.contains("EDIT"));
            assert!(budget.is_none() || !output.contains("side gate"), "{path:?}: {output}");
        }
    }
}

#[test]
fn only_the_edited_text_changes_in_the_bytes() {
    let request = |text| {
        format!(
            "{{ \"z\": 1.10, \"a\": 1e400, \"s\": \"\\u00e9\",\n\"messages\": [ {{\"content\" : \"{text}\", \"role\":\"user\"}} ] }}"
        )
    };
    let done =
        manager("low", |_| {}).compress(&request("We cache it in order to save time.")).unwrap();
    assert_eq!(done.request, request("We cache it to save time."));
}

#[test]
fn plain_strings_pairs_and_a_lone_input_are_user_turns() {
    let shapes = |text: &str| {
        [
            json!([text]),
            json!([["human", text]]),
            json!({"input": text}),
            json!({"generateContentRequest": {"contents": {"parts": [{"text": text}]}}}),
        ]
    };
    for (request, expected) in shapes("We cache it in order to save time.")
        .into_iter()
        .zip(shapes("We cache it to save time."))
    {
        assert_eq!(compress(&manager("low", |_| {}), &request), expected);
    }
}

#[test]
fn a_prefill_a_lone_surrogate_and_an_empty_list_pass_through() {
    for request in [
        r#"["Hi",{"role":"assistant","content":"In order to  "}]"#,
        r#"["We cache it in order to save time \ud83d"]"#,
        "[]",
    ] {
        assert_eq!(manager("high", |_| {}).compress(request).unwrap().request, request);
    }
}

#[test]
fn a_count_covers_system_text_and_schemas_but_not_an_image_s_bytes() {
    let count = |body: Value| manager("low", |_| {}).estimate_tokens(&body.to_string()).unwrap();
    let (bare, words) = (count(json!({"messages": ["Hi"]})), "word ".repeat(100));
    assert!(count(json!({"messages": ["Hi"], "system": words})) > bare + 100);
    assert!(count(json!({"messages": ["Hi"], "tools": [{"description": words}]})) > bare + 100);
    let image = json!({"type": "image_url", "image_url": {"url": format!("data:image/png;base64,{}", "A".repeat(1 << 20)), "detail": "low"}});
    let with_image =
        count(json!({"model": "gpt-4o", "messages": [{"role": "user", "content": ["Hi", image]}]}));
    assert_eq!(with_image, bare + 85);
}

const ADVICE: &str =
    "Drain the tank before the first frost and store the pump indoors until the spring.";

#[test]
fn no_pointer_leads_to_text_that_the_provider_hides() {
    let request = |first_block: Value| {
        json!({"messages": [
            {"role": "user", "content": "How?"},
            {"role": "assistant", "content": ADVICE},
            {"role": "user", "content": "Again?"},
            {"role": "assistant", "content": [first_block, {"type": "text", "text": format!("No change. {ADVICE}")}]},
            {"role": "user", "content": "Go on."},
        ]})
    };
    let points = |request: &Value| {
        strings(&compress(&manager("low", |_| {}), request)).contains("[same as above")
    };
    let plain = request(json!({"type": "text", "text": "Well."}));
    assert!(points(&plain));
    assert!(!points(&request(json!({"type": "compaction", "content": "They spoke of tanks."}))));
    for (key, value, is_safe) in [
        ("truncation", json!("auto"), false),
        ("context_management", json!({"edits": [{"type": "clear_tool_uses_20250919"}]}), false),
        ("context_management", json!({"edits": [{"type": "clear_thinking_20251015"}]}), true),
    ] {
        let mut request = plain.clone();
        request[key] = value;
        assert_eq!(points(&request), is_safe, "{request}");
    }
}

#[test]
fn a_server_tool_s_call_stays_with_a_result_in_a_later_reply() {
    let request = json!({"messages": [
        {"role": "user", "content": "Add up the sales."},
        {"role": "assistant", "content": [
            {"type": "server_tool_use", "id": "srv_1", "name": "code_execution", "input": {"code": ADVICE}},
            {"type": "tool_use", "id": "t1", "name": "sales", "input": {}},
        ]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": ADVICE}]},
        {"role": "assistant", "content": [
            {"type": "code_execution_tool_result", "tool_use_id": "srv_1", "content": {"stdout": "12"}},
            {"type": "text", "text": "They come to 12."},
        ]},
        {"role": "user", "content": "And last year?"},
    ]});
    let within = |budget| manager("low", |settings| settings.budget = Some(budget));
    let Err(Error::Budget { smallest, .. }) = within(1).compress(&request.to_string()) else {
        panic!("one token is too few")
    };
    assert_eq!(strings(&compress(&within(smallest), &request)).matches("srv_1").count(), 2);
}

fn parcels() -> Value {
    (0..30).map(|n| json!({"id": 4100 + n, "depot": "Ghent", "status": "in transit"})).collect()
}

#[test]
fn a_json_result_that_becomes_text_is_declared_as_text() {
    let request = |output: Value| {
        json!([
            {"role": "user", "content": "Which parcels are on their way?"},
            {"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "c", "toolName": "parcels", "input": {}}]},
            {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "c", "toolName": "parcels", "output": output}]},
        ])
    };
    let output = |output| {
        compress(&manager("low", |_| {}), &request(output))[2]["content"][0]["output"].take()
    };
    for declared in ["json", "error-json"] {
        let sent = output(json!({"type": declared, "value": parcels()}));
        assert_eq!(sent["type"] == declared, !sent["value"].is_string(), "{sent}");
        assert!(sent["value"].to_string().len() < parcels().to_string().len());
    }
    let small = json!({"type": "json", "value": {"id": 1}});
    assert_eq!(output(small.clone()), small);
}

#[test]
fn a_gemini_response_given_as_a_string_is_minified_and_stays_one() {
    let request = |response: &str| json!(["Go.", {"role": "model", "parts": [{"functionCall": {"name": "f"}}]}, {"parts": [{"functionResponse": {"name": "f", "response": response}}]}]);
    let sent = compress(&manager("low", |_| {}), &request("{\n    \"a\": 1,\n    \"b\": 2\n}"));
    assert_eq!(sent, request(r#"{"a":1,"b":2}"#));
}

#[test]
fn a_file_that_a_built_in_shell_prints_arrives_whole() {
    let file = serde_json::to_string_pretty(&parcels()).unwrap();
    let request = |command: &str| {
        json!({"input": [
            "Which parcels are on their way?",
            {"type": "shell_call", "call_id": "c", "action": {"commands": ["pwd", command]}},
            {"type": "shell_call_output", "call_id": "c", "output": [{"stdout": "/srv"}, {"stdout": file}]},
            {"type": "local_shell_call", "call_id": "d", "action": {"type": "exec", "command": ["sh", "-c", command]}},
            {"type": "local_shell_call_output", "id": "d", "output": file.replace("Ghent", "Liege")},
        ]})
    };
    let whole = |command| {
        strings(&compress(&manager("low", |_| {}), &request(command)))
            .matches("\n    \"depot")
            .count()
    };
    assert_eq!((whole("cat parcels.json"), whole("parcelctl list")), (60, 0));
}

#[test]
fn a_batch_keeps_its_envelopes_byte_for_byte() {
    for entry in std::fs::read_dir(repository("tests/fixtures/batches")).unwrap() {
        let path = entry.unwrap().path();
        let file = std::fs::read_to_string(&path).unwrap();
        let lines = path.extension().is_some_and(|it| it == "jsonl").then_some("--jsonl");
        let run = |verb| ctx_tests::ctxpress!([verb].into_iter().chain(lines), &file).stdout;
        assert_eq!(run("compress"), file.replace("it in order to", "it to"), "{path:?}");
        assert_eq!(run("count").lines().filter(|line| line.parse::<usize>().is_ok()).count(), 2);
    }
}

#[test]
fn a_batch_of_texts_to_embed_is_refused() {
    let line =
        r#"{"url":"/v1/embeddings","body":{"input":["We cache it in order to save time."]}}"#;
    let refusal = manager("low", |_| {}).compress(line).unwrap_err().to_string();
    assert!(refusal.contains("/v1/embeddings"), "{refusal}");
}

#[test]
fn a_result_inside_a_ui_message_is_compressed_as_it_arrives_and_then_stays() {
    let rows: Vec<_> = (0..20).map(|n| json!({"pump": n, "site": "north"})).collect();
    let output = serde_json::to_string_pretty(&rows).unwrap();
    let result = json!({"type": "tool-lookup", "toolCallId": "1", "state": "output-available", "input": {}, "output": output});
    let says = |text| json!({"type": "text", "text": text});
    let user = json!({"role": "user", "parts": [says("Go on.")]});
    let sent = |parts: Value, later: &[Value]| {
        let messages =
            [&[user.clone(), json!({"role": "assistant", "parts": parts})], later].concat();
        compress(&manager("low", |_| {}), &json!(messages))[1]["parts"].as_array().unwrap().clone()
    };
    let said = says("I ask in order to know.");
    let first = sent(json!([said, result]), &[]);
    assert!(strings(&first[1]).contains("$columns"));
    let grown = json!([said, result, {"type": "reasoning", "text": "Hm."}, says("Done.")]);
    assert!(sent(grown, std::slice::from_ref(&user)).starts_with(&first));
}

#[test]
fn langchains_extra_fields_are_counted() {
    let extra = json!({"notes": "The mixer was checked. ".repeat(100)});
    let request = json!([{"type": "human", "data": {"content": "Hi", "additional_kwargs": extra}}]);
    let stats = manager("low", |_| {}).preview(&request.to_string()).unwrap();
    assert!(stats.tokens_before > 500 && stats.unread.iter().any(|name| name == "notes"));
}

#[test]
fn cache_markers_are_claimed_only_where_a_format_takes_them() {
    let adding = manager("low", |settings| settings.add_cache_markers = true);
    let send = |message: Value| {
        let body = json!({"model": "claude-haiku-4-5", "messages": [message]});
        let done = adding.compress(&body.to_string()).unwrap();
        let cache = done.stats.cache;
        assert_eq!(done.request.contains("cache_control"), cache.markers_added);
        (cache.markers_added, cache.lifetime.is_some(), done.stats.warnings_emitted.len())
    };
    assert_eq!(send(json!({"type": "human", "data": {"content": "Hi"}})), (true, true, 0));
    let prompt =
        json!({"kind": "request", "parts": [{"part_kind": "user-prompt", "content": "Hi"}]});
    assert_eq!(send(prompt), (false, false, 1));
    let own = json!({"anthropic": {"cacheControl": {"type": "ephemeral"}}});
    assert_eq!(
        send(json!({"role": "user", "content": "Hi", "providerOptions": own})),
        (false, true, 0)
    );
}
