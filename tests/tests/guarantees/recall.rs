//! Recall gives back what built-in stages removed, and nothing else.

use ctx_core::{Edits, Kind, Phase, Stage, StageError, View};
use ctx_tests::{compress, seeded, strings};
use ctxpress::recall::{self, Query};
use ctxpress::{CacheMode, ContextManager, Error, Settings, StageInfo};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::cache::replay;
use crate::formats::{Format, format};
use crate::generate::{Script, Step, Tool, long_run, script};
use crate::{PRESETS, any_manager};

fn ids(sent: &Value) -> Vec<String> {
    let text = strings(sent).replace(recall::DESCRIPTION, "");
    let after = text.split("; recall ").skip(1);
    after.map(|rest| rest.chars().take_while(char::is_ascii_alphanumeric).collect()).collect()
}

fn recalling(arguments: Value) -> Step {
    let tool =
        Tool { name: "mcp__ctxpress__recall", arguments, result: recall::PLACEHOLDER.into() };
    Step::Calls { narration: "Let me look.".into(), tools: vec![tool] }
}

fn result_of(step: &Step) -> &str {
    let Step::Calls { tools, .. } = step else { panic!("the step calls no tool") };
    &tools[0].result
}

/// A patrol whose first result has been cut, and that result's id.
fn cut_run() -> (Script, String) {
    let script = Script { offers_recall: true, ..long_run(28) };
    let id = ctx_core::marker::recall_id(result_of(&script.steps[0]));
    assert!(ids(&compress(&PRESETS[1], &Format::Chat.write(&script))).contains(&id));
    (script, id)
}

fn answer(manager: &ContextManager, script: &Script, arguments: Value) -> String {
    let mut script = script.clone();
    script.steps.push(recalling(arguments));
    let sent = compress(manager, &Format::Chat.write(&script));
    Format::Chat.messages(&sent).last().unwrap()["content"].as_str().unwrap().to_owned()
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn recalling_every_marker_gives_back_all_that_was_removed(
        format in format(), script in script(6, 2), manager in any_manager(1..3), budget in prop::option::of(900..3000usize),
    ) {
        let input = format.write(&Script { offers_recall: true, ..script }).to_string();
        let manager = manager.with(|it| (it.budget, it.best_effort) = (budget, true)).unwrap();
        let done = manager.compress(&input).unwrap();
        let sent = serde_json::from_str(&done.request).unwrap();
        let recall = |id| manager.recall(&input, &Query { id, ..Query::default() }).unwrap();
        let recalled: Vec<String> = ids(&sent).into_iter().map(recall).collect();
        let is_back = |text: &str| recalled.iter().any(|it| it.contains(text));
        for turn in &done.before {
            let kept = done.after.iter().find(|it| it.origin == turn.origin);
            for (at, part) in turn.parts.iter().enumerate() {
                let is_whole = kept.is_some_and(|kept| kept.parts[at].text.is_whole());
                prop_assert!(is_whole || is_back(&part.text), "{:?} is lost from {sent}", part.text);
            }
            for call in turn.calls.iter().filter(|_| kept.is_none()) {
                let arguments: Value = serde_json::from_str(&call.arguments).unwrap();
                prop_assert!(arguments.as_object().unwrap().values().all(|it| is_back(&strings(it))));
            }
        }
    }

    #[test]
    fn without_the_tool_no_marker_mentions_it(format in format(), script in script(6, 2), manager in any_manager(1..3)) {
        prop_assert!(!compress(&manager, &format.write(&script)).to_string().contains("recall"));
    }
}

#[test]
fn recalled_text_is_exact_and_stays_in_every_format() {
    let (mut script, id) = cut_run();
    let original = result_of(&script.steps[0]).to_owned();
    script.steps.push(recalling(json!({"id": id})));
    script.steps.extend(long_run(50).steps.split_off(30));
    for format in
        [Format::Chat, Format::Responses, Format::Anthropic, Format::Gemini, Format::Converse]
    {
        for (messages, _) in &replay(format, &script, &PRESETS[2])[29..] {
            let text = strings(&messages.clone().into());
            assert!(text.contains(&original) && !text.contains(recall::PLACEHOLDER), "{format:?}");
        }
    }
}

#[test]
fn find_and_lines_give_a_part_and_a_long_answer_says_how_to_go_on() {
    let (mut script, _) = cut_run();
    let long: String = (1..=9000).map(|n| format!("entry {n}\n")).collect();
    let id = ctx_core::marker::recall_id(&long);
    let tools = vec![Tool { name: "patrol", arguments: json!({}), result: long }];
    script.steps[0] = Step::Calls { narration: "First.".into(), tools };
    let ask = |arguments| answer(&PRESETS[1], &script, arguments);
    assert_eq!(ask(json!({"id": id, "lines": "7-8"})), "[lines 7-8 of 9000]\nentry 7\nentry 8\n");
    let found = ask(json!({"id": id, "find": "ENTRY 8765"}));
    assert!(
        found.starts_with("[lines 8762-8768 of 9000]\nentry 8762\n") && found.ends_with("8768\n")
    );
    let capped = ask(json!({"id": id}));
    assert!(
        capped.len() < 33_000
            && capped.ends_with("entry 3009\n[For the rest, call again with lines 3010-9000.]"),
        "{}",
        &capped[31_900..]
    );
    assert_eq!(ask(json!({"id": id, "lines": "9-2"})), "`lines` must be a range within 1-9000.");

    let tight = PRESETS[1].with(|settings| settings.budget = Some(5000)).unwrap();
    assert!(answer(&tight, &script, json!({"id": id})).len() < 5200);
}

#[test]
fn the_smallest_budget_allows_for_the_longer_answer_that_it_brings() {
    let (mut script, id) = cut_run();
    script.steps.push(recalling(json!({"id": id})));
    let request = Format::Chat.write(&script).to_string();
    let fits = |budget| PRESETS[1].with(|it| it.budget = Some(budget)).unwrap().compress(&request);
    let Err(Error::Budget { smallest, .. }) = fits(1) else { panic!("nothing fits in one token") };
    assert!(fits(smallest).is_ok() && fits(smallest - 1).is_err());
}

#[test]
fn a_bad_id_gets_a_short_answer() {
    let (script, id) = cut_run();
    let system = ctx_core::marker::recall_id(crate::formats::SYSTEM);
    for bad in [
        json!({"id": "a1b2"}),
        json!({"id": 7}),
        json!({"id": system}),
        json!({"id": "é".repeat(12)}),
    ] {
        assert!(
            answer(&PRESETS[1], &script, bad)
                .starts_with("Nothing in this conversation has that id.")
        );
    }
    assert!(answer(&PRESETS[1], &script, json!({})).starts_with("The call has no `id`."));
    let trimmed = Script { steps: script.steps[1..].to_vec(), ..script.clone() };
    assert!(answer(&PRESETS[1], &trimmed, json!({"id": id})).starts_with("Nothing in"));
    let second = ctx_core::marker::recall_id(result_of(&script.steps[1]));
    assert_eq!(answer(&PRESETS[1], &trimmed, json!({"id": second})), result_of(&script.steps[1]));
}

#[derive(Clone)]
struct Redact(Phase);

impl Stage for Redact {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        Ok(view.rewrite(|_, part| {
            part.text.contains("relief").then(|| part.text.replace("relief crew", "X"))
        }))
    }

    fn phase(&self, _: Kind, _: bool) -> Phase {
        self.0
    }
}

#[test]
fn what_a_custom_stage_removes_is_never_recalled() {
    let (script, id) = cut_run();
    for phase in [Phase::Rewrite, Phase::History] {
        let settings = Settings {
            stages: Some(vec!["redact".into(), "digest".into()]),
            cache: Some(CacheMode::Off),
            ..Settings::default()
        };
        let stage = StageInfo::new("redact", move |_| Ok(Box::new(Redact(phase))));
        let manager = ContextManager::with_stages(settings, vec![stage]).unwrap();
        let (recalled, input) =
            (answer(&manager, &script, json!({"id": id})), Format::Chat.write(&script));
        let by_hand =
            manager.recall(&input.to_string(), &Query { id: id.clone(), ..Query::default() });
        if phase == Phase::Rewrite {
            assert!(
                recalled.contains("the X walked") && !recalled.contains("relief"),
                "{recalled}"
            );
            assert_eq!(by_hand.unwrap(), recalled);
        } else {
            assert!(recalled.starts_with("Nothing in") && matches!(by_hand, Err(Error::Recall(_))));
            assert!(ids(&compress(&manager, &input)).is_empty());
        }
    }
}

#[test]
fn a_tool_that_is_added_midway_changes_nothing_that_was_sent() {
    add_the_tool_midway(&Script { signed_from: 0, ..long_run(25) });
    for steps in [12, 18, 24] {
        add_the_tool_midway(&Script { model: Some("gpt-5.4"), ..long_run(steps) });
    }
}

fn add_the_tool_midway(script: &Script) {
    let mut body = Format::Responses.write(script);
    let before = compress(&PRESETS[2], &body);
    let added = json!({"type": "additional_tools", "tools": [{"type": "namespace", "name": "mcp__ctxpress", "tools": [{"name": "recall"}]}]});
    let call =
        json!({"type": "function_call", "call_id": "c", "name": "patrol", "arguments": "{}"});
    let long = result_of(&long_run(1).steps[0])
        .replace("crew", "team")
        .lines()
        .cycle()
        .zip(0..400)
        .map(|(line, n)| format!("{} {line}\n", "xyz".repeat(n % 17)))
        .collect::<String>();
    let result = json!({"type": "function_call_output", "call_id": "c", "output": long});
    body["input"].as_array_mut().unwrap().extend([
        json!({"type": "reasoning"}),
        call,
        result,
        added,
    ]);
    let after = compress(&PRESETS[2], &body);
    assert!(Format::Responses.messages(&after).starts_with(Format::Responses.messages(&before)));
    assert!(ids(&before).is_empty());
}

#[test]
fn a_row_never_outlives_its_pattern() {
    let rows: String =
        (0..90).map(|n| format!("the pump at site {n} was looked at today\n")).collect();
    let mut script = Script { offers_recall: true, ..long_run(9) };
    let tool = Tool { name: "shell", arguments: json!({"cmd": "make rounds"}), result: rows };
    script.steps[0] = Step::Calls { narration: "Rounds.".into(), tools: vec![tool] };
    let manager = ctx_tests::manager("medium", |settings| settings.cache = Some(CacheMode::Off));
    let sent = strings(&compress(&manager, &Format::Chat.write(&script)));
    assert_eq!(
        sent.contains("\n 89"),
        sent.contains("the pump at site {} was looked at"),
        "{sent}"
    );
    assert!(!sent.contains("\n 45\n"));
}
