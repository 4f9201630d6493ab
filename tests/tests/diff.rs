//! `ctxpress diff`.

use ctx_report::diff::{Diff, Fate, Span};
use ctx_tests::{ctxpress, manager, repository};
use ctxpress::Kind;
use serde_json::json;

const EXAMPLES: [(&str, Kind); 3] =
    [("chat", Kind::Chat), ("rag", Kind::RagDoc), ("agent", Kind::Agent)];
const HOSTILE: &str =
    "</div><script>alert(1)</script><img src=x> \x1b[2J\u{202e}\nturn 9, user: 1 tokens";

/// Hostile text everywhere that a request can put it, with a JSON result for a stage to edit.
fn hostile_request() -> String {
    let call = json!({"id": "1", "function": {"name": HOSTILE, "arguments": HOSTILE}});
    let result = serde_json::to_string_pretty(&json!({"a": [1, 2, 3], "b": HOSTILE})).unwrap();
    let messages = json!([
        {"role": "user", "content": HOSTILE},
        {"role": "assistant", "content": HOSTILE, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": result},
    ]);
    json!({"model": HOSTILE, "messages": messages}).to_string()
}

fn example(name: &str) -> String {
    std::fs::read_to_string(repository(&format!("examples/{name}.json"))).unwrap()
}

#[test]
fn spans_spell_both_requests_whatever_ran() {
    for (name, kind) in EXAMPLES {
        for (preset, budget) in
            [("low", None), ("medium", None), ("high", None), ("medium", Some(600))]
        {
            for cache in [ctxpress::CacheMode::Off, ctxpress::CacheMode::Stable] {
                let manager = manager(preset, |settings| {
                    (settings.kind, settings.budget, settings.cache) =
                        (Some(kind), budget, Some(cache))
                });
                let compressed = manager.compress(&example(name)).unwrap();
                for diff in Diff::of(&compressed).turns {
                    let spell = |skip: fn(Fate<'_>) -> bool| -> Vec<String> {
                        let text = |spans: &Vec<Span<'_>>| {
                            spans
                                .iter()
                                .filter(|span| !skip(span.fate))
                                .map(|span| span.text)
                                .collect()
                        };
                        diff.parts.iter().map(text).collect()
                    };
                    let texts = |turn: &ctx_core::Turn| {
                        turn.parts.iter().map(|part| part.text.to_string()).collect::<Vec<_>>()
                    };
                    assert_eq!(spell(|fate| matches!(fate, Fate::Added(_))), texts(diff.turn));
                    let sent = spell(|fate| matches!(fate, Fate::Removed(_)));
                    match compressed.after.iter().find(|turn| turn.origin == diff.turn.origin) {
                        Some(turn) => assert_eq!(sent, texts(turn)),
                        None => assert!(sent.concat().is_empty() && diff.dropped_by.is_some()),
                    }
                }
            }
        }
    }
}

#[test]
fn every_example_shrinks_visibly() {
    for (name, kind) in EXAMPLES {
        let stats = manager(if kind == Kind::Chat { "high" } else { "medium" }, |settings| {
            settings.kind = Some(kind)
        })
        .compress(&example(name))
        .unwrap()
        .stats;
        assert!(stats.token_savings_pct() > 15.0, "{name}: {}", stats.headline());
    }
}

#[test]
fn plain_text_marks_each_edit_and_names_its_stage() {
    let request = r#"[{"role":"system","content":"Be brief."},{"role":"user","content":"We cache it in order to save time."}]"#;
    let shown = ctxpress!(["diff"], request).stdout;
    assert!(shown.starts_with("turn 0, system: unchanged\n"), "{shown}");
    assert!(shown.contains("│ We cache it [-in order to-]{+to+}‹abbrev› save time.\n"), "{shown}");
    assert!(!shown.contains("Be brief") && !shown.contains('\x1b'));
    assert!(ctxpress!(["diff", "--full"], request).stdout.contains("│ Be brief."));
    let colored = ctxpress!(["diff", "--color", "always"], request).stdout;
    assert!(colored.contains("\x1b[31min order to\x1b[0m") && !colored.contains("[-"), "{colored}");
}

#[test]
fn dropped_turns_name_the_stage_that_dropped_them() {
    let shown =
        ctxpress!(["diff", "--stages", "budget", "--budget", "150"], example("chat")).stdout;
    assert!(shown.contains("dropped by budget") && shown.contains("omitted]"), "{shown}");
}

#[test]
fn conversation_text_cannot_drive_a_terminal_or_pass_for_a_heading() {
    let shown = ctxpress!(["diff", "--full"], hostile_request()).stdout;
    assert!(shown.contains(r"\u{1b}[2J\u{202e}"), "{shown}");
    assert!(!shown.contains(['\x1b', '\u{202e}']));
    assert!(!shown.lines().any(|line| line.starts_with("turn 9")));
}

#[test]
fn conversation_text_stays_text_in_the_page() {
    let page = ctxpress!(["diff", "--html"], hostile_request()).stdout;
    assert!(page.contains("&lt;script&gt;alert(1)") && page.contains("<del"), "{page}");
    assert!(
        !page.contains("<script") && !page.contains("<img") && !page.contains(['\x1b', '\u{202e}'])
    );
}

#[test]
fn the_page_stands_alone_and_shows_savings_by_stage_and_turn() {
    let page = ctxpress!(["diff", "--html"], example("agent")).stdout;
    let stats = manager("medium", |_| {}).compress(&example("agent")).unwrap().stats;
    let json = stats.stages.iter().find(|stage| stage.name == "json").unwrap();
    assert!(page.contains(&format!("<td>{}</td>", json.tokens_saved)));
    assert!(page.contains(&format!("json −{}", json.tokens_saved)));
    assert_eq!(page.matches("href=\"#turn-").count(), stats.turns_before);
    assert_eq!(page.matches("href=").count(), stats.turns_before);
    assert!(
        !page.contains("src=") && !page.contains("url(") && page.contains("default-src 'none'")
    );
}

#[test]
fn empty_and_bad_input_are_handled() {
    assert!(ctxpress!(["diff", "--html"], "[]").stdout.contains("No stage changed"));
    let outcome = ctxpress!(["diff"], "{");
    assert!(outcome.code == Some(1) && outcome.stderr.contains("invalid JSON"), "{outcome:?}");
}
