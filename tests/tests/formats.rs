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
        let within = |budget| manager(preset, |settings| settings.budget = budget);
        let Err(Error::Budget { smallest, .. }) = within(Some(1)).compress(&request.to_string())
        else {
            panic!("{path:?}")
        };
        let input = strings(&request);
        for budget in [None, Some(smallest)] {
            let output = strings(&compress(&within(budget), &request));
            for kept in input.lines().filter(|line| line.contains("KEEP") || line.contains("iVBOR"))
            {
                assert!(output.contains(kept), "{path:?} lost {kept:?} at {preset}, {budget:?}");
            }
            assert!(
                !output.contains("    \"state\"") && !output.contains("lock in order to"),
                "{path:?}: {output}"
            );
            assert!(budget.is_some() || output.contains("EDIT"));
            assert!(budget.is_none() || !output.contains("tannery"), "{path:?}: {output}");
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
        strings(&compress(&manager("low", |_| {}), request)).contains("[as above")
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
