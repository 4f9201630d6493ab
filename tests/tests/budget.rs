//! What a budget removes, and how full it leaves the request.

use ctx_tests::{manager, seeded, strings};
use ctxpress::{CacheMode, Error};
use proptest::prelude::*;
use serde_json::{Value, json};

const THINGS: [&str; 7] = ["mill", "quay", "chapel", "depot", "forge", "kiln", "granary"];
const STATES: [&str; 5] =
    ["needs a new roof", "is closed on Mondays", "floods in spring", "was sold", "has no power"];

fn sentence(n: usize) -> String {
    format!("The {} on plot {} {}.", THINGS[n % 7], n % 97, STATES[n % 5])
}

fn paragraph(from: usize, count: usize) -> String {
    (from..from + count).map(sentence).collect::<Vec<_>>().join(" ")
}

fn say(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

fn call(id: usize, name: &str, arguments: &str, result: &str) -> [Value; 2] {
    let function = json!({"name": name, "arguments": arguments});
    let calls = json!([{"id": format!("c{id}"), "type": "function", "function": function}]);
    [
        json!({"role": "assistant", "content": null, "tool_calls": calls}),
        json!({"role": "tool", "tool_call_id": format!("c{id}"), "content": result}),
    ]
}

fn survey(rounds: usize, sentences: usize) -> Vec<Value> {
    let round = |n| {
        [
            say("user", &format!("Describe ward {n}.")),
            say("assistant", &paragraph(n * 11, sentences)),
        ]
    };
    (0..rounds).flat_map(round).collect()
}

/// The request cut to `budget` by the budget stage alone, and its size.
fn fit_in(cache: CacheMode, messages: &[Value], budget: usize) -> Result<(Value, usize), Error> {
    let manager = manager("low", |settings| {
        settings.stages = Some(vec!["budget".into()]);
        (settings.budget, settings.cache) = (Some(budget), Some(cache));
    });
    let output = manager.compress(&json!(messages).to_string())?;
    Ok((serde_json::from_str(&output.request).unwrap(), output.stats.tokens_after))
}

fn fit(messages: &[Value], budget: usize) -> Value {
    let (output, size) = fit_in(CacheMode::Off, messages, budget).unwrap();
    assert!((budget * 9 / 10..=budget).contains(&size), "{size} of {budget}: {output}");
    output
}

fn smallest(messages: &[Value]) -> usize {
    match fit_in(CacheMode::Off, messages, 1) {
        Err(Error::Budget { smallest, .. }) => smallest,
        other => panic!("{other:?}"),
    }
}

#[test]
fn old_rules_facts_and_answers_outlive_newer_talk() {
    let kept =
        ["Always give areas in hectares.", "The deed number is 48213.", "The mayor keeps bees."];
    let mut messages = survey(30, 6);
    messages[2] = say("user", kept[0]);
    messages[5] = say("assistant", &format!("{} {}", paragraph(3, 4), kept[1]));
    messages[7] = say("assistant", &format!("{} {}", kept[2], paragraph(9, 4)));
    messages.push(say("user", "Who keeps bees?"));
    let output = strings(&fit(&messages, 300));
    assert!(kept.iter().all(|text| output.contains(text)), "{output}");
}

#[test]
fn repeats_go_first() {
    let (twice, once) = (paragraph(0, 8), paragraph(40, 8));
    let turns = ["Ward 1?", &twice, "Ward 2?", &once, "Ward 1 again?", &twice, "Thanks."];
    let roles = ["user", "assistant"].iter().cycle();
    let messages: Vec<_> = roles.zip(turns).map(|(role, text)| say(role, text)).collect();
    let (_, whole) = fit_in(CacheMode::Off, &messages, 10_000).unwrap();
    let output = strings(&fit(&messages, whole - 60));
    assert!(output.contains(&twice) && output.contains(&once), "{output}");
}

#[test]
fn an_oversized_result_keeps_its_header_and_its_error() {
    let mut lines: Vec<_> = (0..2000).map(sentence).collect();
    lines[0] = "survey of plots".into();
    lines[1300] = "error: the register is locked".into();
    let mut messages = vec![say("user", "Run the survey.")];
    messages.extend(call(0, "survey", "{}", &lines.join("\n")));
    let output = fit(&messages, 300);
    let result = output[2]["content"].as_str().unwrap();
    assert!(result.starts_with(&lines[0]) && result.contains(&lines[1300]), "{result}");
    let size = |line: &str| {
        let count = line.strip_prefix('[').and_then(|note| note.split(' ').next());
        count.map_or(1, |count| count.parse().unwrap())
    };
    assert_eq!(result.lines().map(size).sum::<usize>(), lines.len());
}

#[test]
fn a_one_line_json_result_keeps_whole_rows_their_columns_and_the_row_asked_for() {
    let mut rows: Vec<_> = (0..900).map(|n| json!([n, THINGS[n % 7], STATES[n % 5]])).collect();
    rows[612] = json!([612, "lighthouse", "is for sale"]);
    let table = json!({"$columns": ["plot", "building", "state"], "$rows": rows});
    let mut messages = vec![say("user", "Where is the lighthouse?")];
    messages.extend(call(0, "plots", "{}", &table.to_string()));
    let output = fit(&messages, 400);
    let result: Value = serde_json::from_str(output[2]["content"].as_str().unwrap()).unwrap();
    assert_eq!(result["$columns"], table["$columns"]);
    let kept = result["$rows"].as_array().unwrap();
    assert!(kept.contains(&rows[612]));
    assert!(kept.iter().all(|row| row.is_string() || rows.contains(row)));
}

#[test]
fn an_agent_keeps_its_task_and_its_newest_result() {
    let task = "Visit every ward and list the buildings that flood.";
    let mut messages = vec![say("user", task)];
    messages.extend((0..40).flat_map(|n| call(n, "visit", "{}", &paragraph(n * 5, 5))));
    for cache in [CacheMode::Off, CacheMode::Stable] {
        let (output, size) = fit_in(cache, &messages, 400).unwrap();
        let output = output.as_array().unwrap();
        assert!(size <= 400 && output.len() < messages.len());
        assert!(strings(&output[0]).contains(task));
        assert_eq!(output.last(), messages.last());
    }
}

#[test]
fn a_file_just_read_is_not_cut_to_fit() {
    let file: String = (0..200).map(|n| format!("let plot_{n} = survey({n});\n")).collect();
    let mut messages = vec![say("user", "Fix the survey.")];
    messages.extend(call(0, "read_file", r#"{"path":"src/survey.rs"}"#, &file));
    assert!(smallest(&messages) > 1000);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn any_reachable_budget_is_met_and_filled(rounds in 6..30usize, sentences in 2..9usize, percent in 20..100usize) {
        let mut messages = survey(rounds, sentences);
        messages.extend((0..sentences).flat_map(|n| call(n, "visit", "{}", &paragraph(n, rounds))));
        messages.extend([say("assistant", "The survey is done."), say("user", "Which plots flood?")]);
        let (_, whole) = fit_in(CacheMode::Off, &messages, usize::MAX).unwrap();
        fit(&messages, (whole * percent / 100).max(200));

        let smallest = smallest(&messages);
        prop_assert!(smallest < 30);
        prop_assert!(fit_in(CacheMode::Off, &messages, smallest).is_ok());
        prop_assert!(fit_in(CacheMode::Off, &messages, smallest - 1).is_err());
    }
}

#[test]
fn a_round_that_outgrew_the_budget_fails_until_it_closes() {
    let step = |n: usize| {
        let thinking = json!({"type": "thinking", "thinking": sentence(n), "signature": "abc"});
        let call = json!({"type": "tool_use", "id": format!("c{n}"), "name": "visit", "input": {}});
        let result = json!({"type": "tool_result", "tool_use_id": format!("c{n}"), "content": paragraph(n, 4)});
        [
            json!({"role": "assistant", "content": [thinking, call]}),
            json!({"role": "user", "content": [result]}),
        ]
    };
    let mut messages = vec![say("user", "Visit every ward.")];
    messages.extend((0..60).flat_map(step));
    let Err(Error::Budget { smallest, .. }) = fit_in(CacheMode::Stable, &messages, 500) else {
        panic!("an open round was cut");
    };
    assert!(fit_in(CacheMode::Stable, &messages, smallest).is_ok());

    messages.extend([say("assistant", "All are visited."), say("user", "Which flood?")]);
    let (closed, size) = fit_in(CacheMode::Stable, &messages, 500).unwrap();
    messages.extend([say("assistant", "Two."), say("user", "Thanks.")]);
    let (next, _) = fit_in(CacheMode::Stable, &messages, 500).unwrap();
    assert!(size <= 500 && next.as_array().unwrap().starts_with(closed.as_array().unwrap()));
}

#[test]
fn a_kept_line_keeps_its_header_its_file_or_its_section() {
    let filler = |mark: &str, from: usize| -> String {
        (from..from + 40).map(|n| format!("{mark}{}\n", sentence(n))).collect()
    };
    for (mark, first, second) in [
        ("| ", "The query ran.\n", "\n| building | state |\n|-|-|\n"),
        ("-", "+++ a.txt\n@@ -1,40 +0,0 @@\n", "+++ b.txt\n@@ -1,81 +0,0 @@\n"),
        ("", "[staging]\n", "[production]\n"),
    ] {
        let wanted = format!("{mark}The lighthouse is for sale.\n");
        let result =
            [first, &filler(mark, 0), second, &filler(mark, 40), &wanted, &filler(mark, 80)];
        let mut messages = vec![say("user", "Where is the lighthouse?")];
        messages.extend(call(0, "survey", "{}", &result.concat()));
        let output = strings(&fit_in(CacheMode::Off, &messages, 110).unwrap().0);
        let heading = second.trim().lines().next().unwrap();
        assert!(output.contains(&wanted) && output.contains(heading), "{output}");
    }
}

#[test]
fn turns_dropped_between_results_that_are_objects_are_marked() {
    let step = |n: usize| {
        let response = match n % 3 {
            0 => json!({"plot": n, "state": STATES[n % 5]}),
            1 => json!({}),
            _ => json!({"plot": n, "error": format!("pump_{n} failed with code E{n}04")}),
        };
        let call = json!({"name": "inspect", "args": {"plan": paragraph(n, 4)}});
        let result = json!({"name": "inspect", "response": response});
        [
            json!({"role": "model", "parts": [{"functionCall": call}]}),
            json!({"role": "user", "parts": [{"functionResponse": result}]}),
        ]
    };
    let task = json!({"role": "user", "parts": [{"text": "Inspect every plot."}]});
    let contents: Vec<_> = [task].into_iter().chain((0..18).flat_map(step)).collect();
    let mut notes = 0;
    for budget in (300..1200).step_by(70) {
        let manager = manager("low", |settings| settings.budget = Some(budget));
        let output = ctx_tests::compress(&manager, &json!({"contents": contents}));
        let text = strings(&output);
        let counts = text.split('[').filter_map(|rest| rest.split_once(" turns omitted"));
        let marked: usize = counts.map(|(count, _)| count.parse::<usize>().unwrap()).sum();
        let kept = output["contents"].as_array().unwrap().len();
        assert_eq!(kept + marked, contents.len(), "{output}");
        notes += output.to_string().matches("$note").count();
    }
    assert!(notes > 0);
}
