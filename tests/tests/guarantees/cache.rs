//! Each request of a growing conversation, against the one before it.

use ctx_tests::{manager, seeded};
use ctxpress::tokens::Prices;
use ctxpress::{CacheMode, ContextManager, Error, Stats};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::formats::{Format, format};
use crate::generate::{Script, Step, long_run, script};
use crate::{PRESETS, any_manager};

pub fn stable(preset: usize, budget: Option<usize>) -> ContextManager {
    let settings = |settings: &mut ctxpress::Settings| {
        (settings.cache, settings.budget) = (Some(CacheMode::Stable), budget)
    };
    PRESETS[preset].with(settings).unwrap()
}

/// The messages and stats of each request, up to the first that cannot meet its budget.
pub fn replay(
    format: Format,
    script: &Script,
    manager: &ContextManager,
) -> Vec<(Vec<Value>, Stats)> {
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
    fn every_budget_larger_than_one_that_fits_fits(
        format in format(), script in script(7, 6), manager in any_manager(0..3), stride in 20..90usize,
    ) {
        let request = format.write(&script).to_string();
        let fits = |budget| manager.with(|it| it.budget = Some(budget)).unwrap().compress(&request);
        let Err(Error::Budget { smallest, .. }) = fits(1) else { panic!("nothing fits in one token") };
        prop_assert!(fits(smallest - 1).is_err());
        for budget in (0..12).map(|n| smallest + stride * n * n) {
            prop_assert!(fits(budget).is_ok(), "{smallest} fits and {budget} does not");
        }
    }

    #[test]
    fn a_frozen_prefix_comes_back_as_it_was(format in format(), script in script(4, 0), manager in any_manager(0..3), frozen in 0..9usize) {
        let manager = manager.with(|settings| settings.frozen_prefix = Some(frozen)).unwrap();
        let input = format.write(&script);
        let (before, output) = (format.messages(&input), ctx_tests::compress(&manager, &input));
        prop_assert!(format.messages(&output).starts_with(&before[..frozen.min(before.len())]));
    }
}

#[test]
fn a_budget_compacts_well_below_itself_so_that_the_prefix_does_not_slide() {
    let manager = stable(0, Some(12_000))
        .with(|settings| settings.stages = Some(vec!["budget".into()]))
        .unwrap();
    let sent = replay(Format::Chat, &long_run(60), &manager);
    let last = &sent[60].1;
    assert!(last.tokens_before > 3 * 12_000 && (2..=16).contains(&last.compactions), "{last:?}");
}

/// The running bill of each request of a Claude run, without and with ctxpress.
fn bills(script: &Script, manager: &ContextManager, ttl: &str) -> Vec<(f64, f64, usize)> {
    let script = Script { model: Some("claude-sonnet-4-6"), ..script.clone() };
    let mut sums = (0.0, 0.0);
    let bill = |steps| {
        let mut body = Format::Anthropic.write(&script.first(steps));
        body["cache_control"] = json!({"type": "ephemeral", "ttl": ttl});
        let stats = manager.preview(&body.to_string()).unwrap();
        let bill = stats.bill(Prices::builtin());
        sums = (sums.0 + bill.before, sums.1 + bill.after);
        (sums.0, sums.1, stats.compactions)
    };
    (0..=script.steps.len()).map(bill).collect()
}

#[test]
fn compaction_lowers_the_bill_and_costs_little_wherever_the_run_ends() {
    let only_digest =
        PRESETS[1].with(|settings| settings.stages = Some(vec!["digest".into()])).unwrap();
    for ttl in ["5m", "1h"] {
        let bills = bills(&long_run(50), &only_digest, ttl);
        assert!(bills.iter().all(|(before, after, _)| *after <= before * 1.035), "{bills:?}");
        let (before, after, compactions) = bills[50];
        assert!(after < 0.8 * before && compactions > 0, "{after} against {before}");
    }
}

#[test]
fn low_never_rewrites_what_was_sent() {
    assert_eq!(bills(&long_run(50), &PRESETS[0], "5m")[50].2, 0);
}

#[test]
fn a_budget_leaves_room_however_little_there_is() {
    let mut script = long_run(120);
    script.steps.retain(|step| matches!(step, Step::Calls { .. }));
    let manager = stable(0, Some(60_000)).with(|it| it.protect.messages = vec![1]).unwrap();
    script.task = "Mind the gate. ".repeat(12_500);
    let stats = manager.preview(&Format::Chat.write(&script).to_string()).unwrap();
    assert!((1..script.steps.len() / 3).contains(&stats.compactions), "{stats:?}");
}

#[test]
fn a_deferred_tool_changes_no_turn() {
    let (manager, mut body) = (stable(1, Some(9000)), Format::Anthropic.write(&long_run(30)));
    body["tools"] = json!([{"name": "patrol", "input_schema": {"type": "object"}}]);
    let before = ctx_tests::compress(&manager, &body);
    let deferred = json!({"name": "ctxpress_recall", "description": "Long. ".repeat(400), "defer_loading": true});
    body["tools"].as_array_mut().unwrap().push(deferred);
    assert_eq!(ctx_tests::compress(&manager, &body)["messages"], before["messages"]);
}

#[test]
fn best_effort_keeps_the_prefix_of_a_request_that_cannot_fit() {
    let script = Script { signed_from: 0, ..long_run(9) };
    let manager = stable(1, Some(1500));
    assert!(replay(Format::Anthropic, &script, &manager).len() < 10);
    let sent =
        replay(Format::Anthropic, &script, &manager.with(|it| it.best_effort = true).unwrap());
    assert!(sent.len() == 10 && sent.windows(2).all(|pair| pair[1].0.starts_with(&pair[0].0)));
    assert!(sent[9].1.warnings_emitted[0].contains("over its budget of 1500"));
}

#[test]
fn markers_are_added_only_where_claude_has_none() {
    let adding = manager("low", |settings| settings.add_cache_markers = true);
    let send = |body: Value| ctx_tests::compress(&adding, &body);
    let marked =
        |text| json!([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]);
    let body = |model| json!({"model": model, "system": "Be brief.", "messages": [{"role": "user", "content": "Hi"}]});
    let claude = send(body("claude-haiku-4-5"));
    assert_eq!(
        (&claude["system"], &claude["messages"][0]["content"]),
        (&marked("Be brief."), &marked("Hi"))
    );
    assert_eq!((send(claude.clone()), send(body("gpt-5.4"))), (claude, body("gpt-5.4")));
    let converse = json!({"modelId": "claude-haiku-4-5", "messages": [{"role": "user", "content": [{"text": "Hi"}]}]});
    assert_eq!(
        send(converse)["messages"][0]["content"][1],
        json!({"cachePoint": {"type": "default"}})
    );

    let run = Format::Anthropic
        .write(&Script { model: Some("claude-sonnet-4-6"), ..long_run(8) })
        .to_string();
    assert!(
        PRESETS[0]
            .preview(&run)
            .unwrap()
            .headline()
            .contains("--add-cache-markers would cut this bill by")
    );
    let bill = adding.preview(&run).unwrap().bill(Prices::builtin());
    assert!(bill.after < bill.before / 2.0 && bill.after_with_markers.is_none());
}

#[test]
fn auto_is_stable_unless_the_model_has_no_cheap_cache() {
    let mode = |request: &str| manager("low", |_| {}).preview(request).unwrap().cache_mode;
    assert_eq!(mode(r#"{"model":"gpt-4o","messages":["Hi"]}"#), CacheMode::Off);
    for stable in [
        r#"["Hi"]"#,
        r#"{"model":"deepseek-chat","messages":["Hi"]}"#,
        r#"{"model":"my-azure-deployment","messages":["Hi"]}"#,
        r#"{"model":"gpt-4.1","messages":["Hi"]}"#,
        r#"{"model":"claude-haiku-4-5","messages":["Hi"]}"#,
        r#"{"model":"gpt-4o","messages":["Hi"],"tools":[{"name":"look"}]}"#,
        r#"[{"role":"user","content":[{"type":"text","text":"Hi","cache_control":{"type":"ephemeral"}}]}]"#,
        r#"{"input":["Hi",{"type":"reasoning","encrypted_content":"AA=="},{"role":"assistant","content":"Yes?"},"Bye"]}"#,
    ] {
        assert_eq!(mode(stable), CacheMode::Stable, "{stable}");
    }
}

#[test]
fn a_budget_does_not_count_or_cut_what_claudes_compaction_hides() {
    let mut body = Format::Anthropic.write(&long_run(8));
    let earlier = ctx_tests::compress(&stable(0, Some(3000)), &body);
    let reply = json!({"role": "assistant", "content": [{"type": "compaction", "content": "Quiet."}, {"type": "text", "text": "Done."}]});
    let request = json!({"role": "user", "content": "Mind the gate. ".repeat(380)});
    body["messages"].as_array_mut().unwrap().extend([reply, request]);
    let later = ctx_tests::compress(&stable(0, Some(3000)), &body);
    assert!(Format::Anthropic.messages(&later).starts_with(Format::Anthropic.messages(&earlier)));
}
