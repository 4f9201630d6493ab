//! `ctxpress eval`.

use ctx_tests::{Outcome, ctxpress, repository};
use serde_json::{Value, json};

fn traffic() -> String {
    std::fs::read_to_string(repository("examples/traffic.jsonl")).unwrap()
}

fn parsed(outcome: Outcome) -> Value {
    assert_eq!(outcome.code, Some(0), "{outcome:?}");
    serde_json::from_str(&outcome.stdout).unwrap()
}

fn with_outputs(requests: &str, outputs: &str, flags: &[&str]) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, outputs).unwrap();
    ctxpress!(
        [&["eval", "--json", "--outputs", file.path().to_str().unwrap()], flags].concat(),
        requests
    )
}

fn agent_request() -> Value {
    let call = json!({"id": "c1", "function": {"name": "status", "arguments": "{\"full\":true}"}});
    json!({"id": 7, "system": "Answer in one line.", "messages": [
        {"role": "system", "content": "Never restart anything without asking first."},
        {"role": "user", "content": "Why is the invoice queue stalled?"},
        {"role": "assistant", "content": "Looking at the queue now.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "worker_7 holds lock 4412 since 2026-02-01"},
        {"role": "assistant", "content": "One of the workers holds a lock."},
        {"role": "user", "content": "Which customers are affected by the outage?"},
    ]})
}

#[test]
fn studies_every_preset_on_mixed_formats_with_the_same_result_on_any_threads() {
    let study = |threads| ctxpress!(["eval", "--json", "--threads", threads], traffic());
    assert_eq!(study("1").stdout, study("2").stdout);
    let rows = parsed(study("1"));
    for (row, name) in rows.as_array().unwrap().iter().zip(["low", "medium", "high"]) {
        assert_eq!((&row["name"], &row["requests"]), (&json!(name), &json!(7)));
        assert_eq!((&row["broken"], &row["failed"]), (&json!(0), &json!(0)), "{row}");
        assert!(row["bill"]["before_usd"].as_f64().unwrap() > 0.0);
    }
    assert!(rows[2]["tokens_after"].as_u64() < rows[0]["tokens_after"].as_u64());
    let table = ctxpress!(["eval", "--preset", "high"], traffic()).stdout;
    let saved = format!("{:.1}%", rows[2]["saved_pct"].as_f64().unwrap());
    assert!(table.lines().any(|line| line.starts_with("high") && line.contains(&saved)), "{table}");
}

#[test]
fn its_own_output_scores_the_same_from_a_file() {
    let outputs = ctxpress!(["compress", "--jsonl", "--preset", "high"], traffic()).stdout;
    let mut rows = parsed(with_outputs(&traffic(), &outputs, &["--preset", "high", "--as-sent"]));
    rows[1]["name"] = json!("high");
    assert_eq!(rows[0], rows[1]);
}

#[test]
fn lost_facts_are_counted_and_quoted_and_a_bare_list_keeps_the_rest_of_the_body() {
    let request = agent_request();
    let output = request["messages"].to_string().replace("lock 4412", "lock");
    let row = &parsed(with_outputs(&request.to_string(), &output, &[]))[0];
    assert_eq!(
        (&row["facts"], &row["facts_lost"], &row["broken"]),
        (&json!(3), &json!(1), &json!(0))
    );
    assert_eq!(row["worst"][0]["examples"], json!(["4412"]));
    assert_eq!(row["tokens_before"].as_u64().unwrap() - row["tokens_after"].as_u64().unwrap(), 3);
    assert!(row["soft_loss_mean"].as_f64().unwrap() > 0.0 && row["bill"].is_null());
}

#[test]
fn each_contract_catches_its_fault() {
    fn remove(request: &mut Value, index: usize) {
        request["messages"].as_array_mut().unwrap().remove(index);
    }
    type Fault = fn(&mut Value);
    let faults: [(&str, Fault); 9] = [
        ("system_changed", |r| r["system"] = json!("Answer.")),
        ("system_changed", |r| r["messages"][0]["content"] = json!("Restart anything.")),
        ("request_lost", |r| r["messages"][5]["content"] = json!("Which?")),
        ("orphaned_call", |r| remove(r, 2)),
        ("orphaned_call", |r| remove(r, 3)),
        ("call_edited", |r| {
            r["messages"][2]["tool_calls"][0]["function"]["arguments"] = json!("{}")
        }),
        ("blank_text", |r| r["messages"][4]["content"] = json!(" ")),
        ("role_order", |r| remove(r, 1)),
        ("grew", |r| r["messages"][4]["content"] = json!("word ".repeat(50))),
    ];
    for (breach, fault) in faults {
        let mut output = agent_request();
        fault(&mut output);
        let rows = parsed(with_outputs(&agent_request().to_string(), &output.to_string(), &[]));
        assert_eq!(rows[0]["breaches"], json!({breach: 1}));
    }
}

#[test]
fn a_replay_bills_the_same_as_the_log_of_its_steps() {
    let request = traffic().lines().next().unwrap().to_owned();
    let steps = ctxpress!(["eval", "--print-steps"], &request).stdout;
    assert_eq!((steps.lines().count(), steps.lines().last()), (6, Some(&*request)));
    let replayed = parsed(ctxpress!(["eval", "--json"], &request));
    let logged = parsed(ctxpress!(["eval", "--json", "--as-sent"], &steps));
    for preset in 0..3 {
        assert_eq!(replayed[preset]["bill"]["after"], logged[preset]["bill"]["after"]);
        assert_eq!(replayed[preset]["bill"]["before"], logged[preset]["bill"]["before"]);
    }
    let last_only = parsed(ctxpress!(["eval", "--json", "--max-steps", "1"], &request));
    let bill = |rows: &Value| rows[0]["bill"]["before"].as_f64().unwrap();
    assert!(bill(&last_only) < bill(&replayed));
}

#[test]
fn editing_cached_history_saves_tokens_and_raises_the_bill() {
    let (first, reply) = ("Please list the open tickets.", "A long list. ".repeat(200));
    let turns = |first: &str, count: usize| {
        let all = [
            ("user", first),
            ("assistant", &reply),
            ("user", "Thanks."),
            ("assistant", "Sure."),
            ("user", "More?"),
        ];
        format!("{}\n", json!(all[..count]))
    };
    let log = turns(first, 3) + &turns(first, 5);
    let outputs = turns(first, 3) + &turns("List the open tickets.", 5);
    let row = &parsed(with_outputs(&log, &outputs, &["--as-sent"]))[0];
    assert!(row["saved_pct"].as_f64().unwrap() > 0.0);
    assert!(row["bill"]["saved_pct"].as_f64().unwrap() < -50.0, "{row}");
    assert!(row["bill"]["before_usd"].is_null());
}

#[test]
fn a_request_with_no_output_fails_alone() {
    let over_budget =
        parsed(ctxpress!(["eval", "--json", "--budget", "5"], agent_request().to_string()));
    let unreadable = parsed(with_outputs(&agent_request().to_string(), "null", &[]));
    for row in [&over_budget[0], &unreadable[0]] {
        assert_eq!((&row["failed"], &row["saved_pct"]), (&json!(1), &json!(0.0)));
        assert!(row["worst"][0]["failure"].is_string());
    }
}

#[test]
fn saved_files_are_read_and_bad_ones_are_named() {
    let saved = format!("\u{feff}{}\r\n", traffic().replace('\n', "\r\n\r\n"));
    assert_eq!(
        parsed(ctxpress!(["eval", "--json"], &saved)),
        parsed(ctxpress!(["eval", "--json"], traffic()))
    );
    assert_eq!(parsed(with_outputs(&traffic(), &saved, &[]))[0]["saved_pct"], 0.0);
    for (outcome, message) in [
        (ctxpress!(["eval"], ""), "holds no requests"),
        (ctxpress!(["eval"], "[\"a\"]\n\n{"), "line 3: invalid JSON"),
        (ctxpress!(["eval"], "[\n\"a\"\n]"), "whole on one line"),
        (ctxpress!(["eval"], "[\"a\"]\r[\"b\"]"), "not in CR alone"),
        (with_outputs("[\"a\"]\n[\"b\"]", "[\"a\"]", &[]), "fewer lines"),
        (with_outputs("[\"a\"]", "[\"a\"]\n[\"b\"]", &[]), "more lines"),
    ] {
        assert!(outcome.code == Some(1) && outcome.stderr.contains(message), "{outcome:?}");
    }
}

#[test]
fn the_model_of_a_pipeline_file_is_counted_and_priced_for() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "model = 'claude-haiku-4-5'").unwrap();
    let study = |flag, value| parsed(ctxpress!(["eval", "--json", flag, value], traffic()));
    assert_eq!(
        study("--config", file.path().to_str().unwrap()),
        study("--model", "claude-haiku-4-5")
    );
}
