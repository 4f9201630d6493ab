//! Each provider's rule on signed reasoning, held over whole conversations.

use ctx_tests::{compress, seeded};
use ctxpress::Stats;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::cache::{replay, stable};
use crate::formats::Format::{self, *};
use crate::formats::found;
use crate::generate::{Script, Step, long_run, script};
use crate::{PRESETS, any_manager};

const ARN: &str = "arn:aws:bedrock:us-east-1:1:application-inference-profile/a1b2";
const WITH_THINKING: [Format; 4] = [Anthropic, Converse, LangChain, Chat];
const BOUND_CLAUDE: [Option<&str>; 4] = [None, Some("claude-opus-5-5"), Some("opus"), Some(ARN)];
const BOUND_OTHERS: [(Format, &str); 3] =
    [(Responses, "gpt-6.2-sol"), (Gemini, "gemini-4-carbon"), (GeminiSnake, "my-alias")];
const FREE: [(Format, &str); 5] = [
    (Anthropic, "claude-opus-4-6"),
    (Converse, "us.anthropic.claude-opus-5-v1:0"),
    (LangChain, "claude-sonnet-4-6"),
    (Responses, "gpt-5.4"),
    (Gemini, "gemini-3.8-flash"),
];

type Sent = [(Vec<Value>, Stats)];

/// The steps whose reasoning these messages hold.
fn signed_steps(messages: &[Value]) -> Vec<usize> {
    let signatures = found(&messages.into(), &|_, text| text.starts_with("sig-"));
    signatures.iter().map(|signature| signature["sig-".len()..].parse().unwrap()).collect()
}

fn without_thinking(value: &Value) -> Value {
    let is_thinking = |item: &Value| {
        item["role"].is_null()
            && item["data"].is_null()
            && !signed_steps(std::slice::from_ref(item)).is_empty()
    };
    match value {
        Value::Array(items) => {
            items.iter().filter(|it| !is_thinking(it)).map(without_thinking).collect()
        }
        Value::Object(members) => {
            members.iter().map(|(key, it)| (key.clone(), without_thinking(it))).collect()
        }
        other => other.clone(),
    }
}

/// The signed steps since the user last spoke, in the request after so many steps.
fn open_round(script: &Script, steps: usize) -> std::ops::Range<usize> {
    let spoke = script.steps[..steps].iter().rposition(|step| matches!(step, Step::Talk { .. }));
    spoke.map_or(0, |at| at + 1).max(script.signed_from).min(steps)..steps
}

/// Each thinking block follows exactly what was sent when it was written. Thinking goes only from
/// the oldest on, for good, and never from an open round.
fn assert_thinking_is_bound(script: &Script, sent: &Sent) {
    let mut oldest = 0;
    for (last, (messages, _)) in sent.iter().enumerate() {
        for (at, message) in messages.iter().enumerate() {
            if let [step] = signed_steps(std::slice::from_ref(message))[..] {
                let (now, then) = (messages[..at].into(), sent[step].0.clone().into());
                assert_eq!(without_thinking(&now), without_thinking(&then), "step {step}");
            }
        }
        let steps = signed_steps(messages);
        let from = last - steps.len();
        assert!(steps.iter().copied().eq(from..last), "a gap in {steps:?}");
        assert!(
            from >= oldest && from <= open_round(script, last).start,
            "{steps:?} after {oldest}"
        );
        oldest = from;
    }
}

fn assert_only_the_user_lets_history_change(script: &Script, sent: &Sent) {
    for (step, pair) in
        sent.windows(2).enumerate().filter(|(step, _)| !open_round(script, step + 1).is_empty())
    {
        assert!(pair[1].0.starts_with(&pair[0].0), "step {step}");
    }
}

/// The open round keeps its first step, and every step of it that stays keeps its reasoning.
fn assert_open_round_is_signed(script: &Script, sent: &Sent) {
    for (last, (messages, _)) in sent.iter().enumerate() {
        let (steps, text) = (signed_steps(messages), Value::from(messages.clone()).to_string());
        for step in open_round(script, last) {
            let is_first = step == 0 || matches!(script.steps[step - 1], Step::Talk { .. });
            let stays = is_first || text.contains(&format!("\"call-{step}-0\""));
            assert!(!stays || steps.contains(&step), "step {step} of {last}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn bound_thinking_never_follows_changed_text(
        format in select(&WITH_THINKING[..]), model in select(&BOUND_CLAUDE[..]), script in script(5, 10),
        manager in any_manager(0..3), budget in prop::option::of(400..3000usize),
    ) {
        let (script, manager) = (Script { model, ..script }, manager.with(|it| it.budget = budget).unwrap());
        assert_thinking_is_bound(&script, &replay(format, &script, &manager));
    }

    #[test]
    fn other_bound_reasoning_holds_the_history_while_its_round_is_open(
        (format, model) in select(&BOUND_OTHERS[..]), script in script(6, 10),
        manager in any_manager(0..3), budget in prop::option::of(400..3000usize),
    ) {
        let (script, manager) = (Script { model: Some(model), ..script }, manager.with(|it| it.budget = budget).unwrap());
        let sent = replay(format, &script, &manager);
        assert_only_the_user_lets_history_change(&script, &sent);
        assert_open_round_is_signed(&script, &sent);
    }

    #[test]
    fn free_reasoning_stays_with_its_step(
        (format, model) in select(&FREE[..]), script in script(8, 10),
        manager in any_manager(0..3), budget in prop::option::of(400..3000usize),
    ) {
        let (script, manager) = (Script { model: Some(model), ..script }, manager.with(|it| it.budget = budget).unwrap());
        assert_open_round_is_signed(&script, &replay(format, &script, &manager));
    }
}

fn thinking_run(model: Option<&'static str>) -> Script {
    Script { model, signed_from: 0, ..long_run(72) }
}

#[test]
fn long_runs_compact_under_every_rule() {
    let run = |format, script: &Script| {
        let sent = replay(format, script, &PRESETS[2]);
        assert!(sent[72].1.compactions > 0, "{format:?} with {:?}", script.model);
        sent
    };
    for (format, model) in WITH_THINKING.into_iter().zip(BOUND_CLAUDE) {
        assert_thinking_is_bound(&thinking_run(model), &run(format, &thinking_run(model)));
    }
    for (format, model) in BOUND_OTHERS {
        let script = thinking_run(Some(model));
        assert_only_the_user_lets_history_change(&script, &run(format, &script));
    }
    for (format, model) in FREE {
        let script = thinking_run(Some(model));
        assert_open_round_is_signed(&script, &run(format, &script));
    }
}

#[test]
fn drop_block_frees_a_bound_model() {
    let mut body = Anthropic.write(&thinking_run(Some("claude-opus-5-5")).first(9));
    let compactions = |body: &Value| {
        stable(2, Some(4000)).compress(&body.to_string()).map(|it| it.stats.compactions)
    };
    assert!(compactions(&body).is_err());
    body["thinking"] = json!({"block_binding": {"prefix_mismatch_behavior": "drop_block"}});
    assert!(compactions(&body).unwrap() > 0);
}

#[test]
fn turns_that_a_clients_compaction_keeps_are_sent_as_before() {
    let mut script = thinking_run(Some("claude-opus-5-5")).first(6);
    script.steps[4] = script.steps[1].clone();
    let mut body = Anthropic.write(&script);
    let before = compress(&PRESETS[1], &body);
    let summary =
        json!({"role": "user", "content": [{"type": "compaction", "content": "So far, quiet."}]});
    body["messages"].as_array_mut().unwrap().splice(..7, [summary]);
    let after = compress(&PRESETS[1], &body);
    assert_eq!(Anthropic.messages(&after)[1..], Anthropic.messages(&before)[7..]);
}

#[test]
fn a_running_call_stays_for_its_late_result() {
    let mut body = Anthropic.write(&long_run(25));
    body["messages"][4]["content"][0]["status"] = "running".into();
    let sent = compress(&stable(1, Some(1500)), &body).to_string();
    assert!(
        sent.contains("call-1-0") && (2..9).any(|step| !sent.contains(&format!("call-{step}-0")))
    );
}
