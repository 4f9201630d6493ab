//! Each request of a growing conversation, against the one before it.

use ctx_tests::{manager, seeded};
use ctxpress::{CacheMode, ContextManager, Error, Stats};
use proptest::prelude::*;
use serde_json::Value;

use crate::formats::{Format, format, found};
use crate::generate::{Script, Step, Tool, script};
use crate::{PRESETS, any_manager};

fn stable(preset: usize, budget: Option<usize>) -> ContextManager {
    let settings = |settings: &mut ctxpress::Settings| {
        (settings.cache, settings.budget) = (Some(CacheMode::Stable), budget)
    };
    PRESETS[preset].with(settings).unwrap()
}

/// The messages and stats of each request, up to the first that cannot meet its budget.
fn replay(format: Format, script: &Script, manager: &ContextManager) -> Vec<(Vec<Value>, Stats)> {
    let send = |steps| match manager.compress(&format.write(&script.first(steps)).to_string()) {
        Err(Error::Budget { .. }) => None,
        done => {
            let done = done.unwrap();
            Some((
                format.messages(&serde_json::from_str(&done.request).unwrap()).to_vec(),
                done.stats,
            ))
        }
    };
    (0..=script.steps.len()).map_while(send).collect()
}

fn signatures(message: &Value) -> Vec<String> {
    found(message, &|key, _| key == "signature")
}

/// Panics unless each thinking block follows exactly what was sent when it was written, apart from
/// thinking that has been removed from the oldest on.
fn assert_bound(sent: &[(Vec<Value>, Stats)]) {
    let without_thinking = |messages: &[Value]| -> Vec<Value> {
        let mut messages = messages.to_vec();
        for blocks in messages.iter_mut().filter_map(|message| message["content"].as_array_mut()) {
            blocks.retain(|block| signatures(block).is_empty());
        }
        messages
    };
    for (last, (messages, _)) in sent.iter().enumerate() {
        let mut steps = Vec::new();
        for (at, message) in messages.iter().enumerate() {
            let Some(signature) = signatures(message).pop() else { continue };
            let step: usize = signature["sig-".len()..].parse().unwrap();
            assert_eq!(
                without_thinking(&messages[..at]),
                without_thinking(&sent[step].0),
                "step {step}"
            );
            steps.push(step);
        }
        assert!(steps.iter().copied().eq(last - steps.len()..last), "a gap in {steps:?}");
    }
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn between_compactions_each_output_extends_the_last(
        format in format(), script in script(5, 2), preset in 0..3usize, budget in prop::option::of(500..3000usize),
    ) {
        for pair in replay(format, &script, &stable(preset, budget)).windows(2) {
            let [(earlier, before), (later, stats)] = pair else { unreachable!() };
            let kept = stats.prefix_messages_kept;
            prop_assert_eq!(&later[..kept], &earlier[..kept]);
            if stats.compactions == before.compactions {
                prop_assert_eq!(kept, earlier.len());
            }
        }
    }

    #[test]
    fn cache_markers_stay_and_change_nothing(format in format(), script in script(5, 2), preset in 0..3usize, budget in 500..5000usize) {
        let (manager, plain) = (stable(preset, Some(budget)), format.write(&script));
        let mut marked = plain.clone();
        format.mark_last(&mut marked);
        let send = |body: &Value| Some(serde_json::from_str::<Value>(&manager.compress(&body.to_string()).ok()?.request).unwrap());
        let mut expected = send(&plain);
        expected.iter_mut().for_each(|body| format.mark_last(body));
        prop_assert_eq!(send(&marked), expected);
    }

    #[test]
    fn nothing_changes_ahead_of_signed_reasoning(format in format(), script in script(5, 10), manager in any_manager(0..3)) {
        prop_assume!(![Format::Chat, Format::Ollama, Format::LangChain].contains(&format));
        for pair in replay(format, &script, &manager).windows(2).skip(script.signed_from) {
            prop_assert!(pair[1].0.starts_with(&pair[0].0));
        }
    }

    #[test]
    fn a_budget_never_leaves_thinking_bound_to_changed_text(
        converse in any::<bool>(), script in script(3, 10), manager in any_manager(0..3), budget in 300..2500usize,
    ) {
        let manager = manager.with(|settings| settings.budget = Some(budget)).unwrap();
        assert_bound(&replay(if converse { Format::Converse } else { Format::Anthropic }, &script, &manager));
    }

    #[test]
    fn a_frozen_prefix_comes_back_as_it_was(format in format(), script in script(4, 0), manager in any_manager(0..3), frozen in 0..9usize) {
        let manager = manager.with(|settings| settings.frozen_prefix = Some(frozen)).unwrap();
        let input = format.write(&script);
        let (before, output) = (format.messages(&input), ctx_tests::compress(&manager, &input));
        prop_assert!(format.messages(&output).starts_with(&before[..frozen.min(before.len())]));
    }
}

fn long_run(steps: usize) -> Script {
    let step = |n: usize| {
        let line = |at: usize| {
            format!(
                "the {} crew walked {} the yard and found it quiet\n",
                ["day", "night", "relief"][(at + n) % 3],
                "around ".repeat(1 + (at * 7 + n) % 11)
            )
        };
        let result = format!(
            "report {n}\n{}",
            (0..40)
                .map(|at| format!(
                    "{}{}",
                    "abcdefghij".chars().cycle().skip(at + n).take(3 + at % 5).collect::<String>(),
                    line(at)
                ))
                .collect::<String>()
        );
        Step::Calls {
            narration: "Next.".into(),
            tools: vec![Tool {
                name: "patrol",
                arguments: serde_json::json!({"round": n}),
                result,
            }],
        }
    };
    Script {
        task: "Patrol the yard.".into(),
        steps: (0..steps).map(step).collect(),
        signed_from: usize::MAX,
    }
}

#[test]
fn a_budget_compacts_well_below_itself_so_that_the_prefix_does_not_slide() {
    let manager = stable(0, Some(12_000))
        .with(|settings| settings.stages = Some(vec!["budget".into()]))
        .unwrap();
    let sent = replay(Format::Chat, &long_run(60), &manager);
    let last = &sent[60].1;
    assert!(last.tokens_before > 3 * 12_000 && (2..=12).contains(&last.compactions), "{last:?}");
}

#[test]
fn compaction_lowers_the_bill() {
    let bill = |manager: ContextManager| -> (f64, usize) {
        let sent = replay(Format::Anthropic, &long_run(40), &manager);
        let cost = |stats: &Stats| {
            0.1 * stats.prefix_tokens_kept as f64
                + 1.25 * (stats.tokens_after - stats.prefix_tokens_kept) as f64
        };
        (sent.iter().map(|(_, stats)| cost(stats)).sum(), sent[40].1.compactions)
    };
    let with = |stages: &[&str]| {
        stable(2, None)
            .with(|settings| {
                settings.stages = Some(stages.iter().map(|name| (*name).into()).collect())
            })
            .unwrap()
    };
    let ((compacted, compactions), (appended, _)) = (bill(with(&["digest"])), bill(with(&[])));
    assert!(
        compactions > 0 && compacted < appended,
        "{compacted} against {appended}, in {compactions} compactions"
    );
}

#[test]
fn auto_is_stable_wherever_rework_would_cost() {
    let mode = |request: &str| manager("low", |_| {}).preview(request).unwrap().cache_mode;
    for off in [r#"["Hi"]"#, r#"{"model":"gpt-4o","messages":["Hi"]}"#] {
        assert_eq!(mode(off), CacheMode::Off, "{off}");
    }
    for stable in [
        r#"{"model":"gpt-4.1","messages":["Hi"]}"#,
        r#"{"model":"claude-haiku-4-5","messages":["Hi"]}"#,
        r#"{"messages":["Hi"],"tools":[{"name":"look"}]}"#,
        r#"[{"role":"user","content":[{"type":"text","text":"Hi","cache_control":{"type":"ephemeral"}}]}]"#,
        r#"{"input":["Hi",{"type":"reasoning","encrypted_content":"AA=="},{"role":"assistant","content":"Yes?"},"Bye"]}"#,
    ] {
        assert_eq!(mode(stable), CacheMode::Stable, "{stable}");
    }
}
