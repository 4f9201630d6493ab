//! Passages under a budget.

use ctx_tests::{compress, manager, strings};
use ctxpress::{CacheMode, Error, Kind};
use serde_json::json;

use crate::layouts::layouts;
use crate::{QUESTION, each, rag, searched, user};

#[test]
fn a_budget_is_filled_with_the_answer_first() {
    for (request, _) in layouts() {
        let full = rag("low").preview(&request.to_string()).unwrap().tokens_after;
        let budget = full * 8 / 10;
        let done = rag("low")
            .with(|settings| settings.budget = Some(budget))
            .unwrap()
            .compress(&request.to_string())
            .unwrap();
        assert!(
            (budget * 9 / 10..=budget).contains(&done.stats.tokens_after),
            "{budget}: {}",
            done.stats.tokens_after
        );
        assert!(
            done.request.contains("Aksel Brekke") && done.request.contains(QUESTION),
            "{}",
            done.request
        );
    }
}

#[test]
fn pruned_passages_keep_their_order_and_meet_the_budget() {
    let passages = each(|n, title, text| format!("[{n}] {title}\n{text}"));
    assert_eq!(rag("low").prune_passages(&passages, QUESTION, None).len(), passages.len());
    let kept = rag("low").prune_passages(&passages, QUESTION, Some(85));
    let tokens: usize =
        kept.iter().map(|passage| ctx_tokens::Encoding::O200k.count(&passage.text)).sum();
    assert!(tokens <= 85, "{tokens}");
    assert_eq!(kept.iter().map(|passage| passage.index).collect::<Vec<_>>(), [1, 3]);
    assert!(kept[1].text.starts_with("[4] Ottilie Varnhagen\n"));
}

#[test]
fn a_request_inside_a_long_paragraph_survives_a_budget() {
    let run_on = each(|_, _, text| text.into()).join(" ");
    let tight = rag("high").with(|settings| settings.budget = Some(120)).unwrap();
    let output = strings(&compress(&tight, &user([format!("{run_on} {QUESTION}")])));
    assert!(output.contains(QUESTION) && output.contains("directed by Ottilie"), "{output}");
    // Nothing marks this request off, so no sentence may go.
    let unmarked = user([format!("{run_on} The film's year, in words. {run_on}")]).to_string();
    assert!(matches!(tight.compress(&unmarked), Err(Error::Budget { .. })));
}

#[test]
fn a_budget_that_leaves_no_context_is_an_error() {
    let prompt = format!(
        "Context:\n```\n{}\n```\n\n{QUESTION}",
        each(|_, _, text| text.into()).join("\n\n")
    );
    let request = user([prompt]).to_string();
    let within = |budget| rag("low").with(|settings| settings.budget = Some(budget)).unwrap();
    let Err(Error::Budget { smallest, .. }) = within(35).compress(&request) else {
        panic!("it fits")
    };
    assert!(within(smallest).compress(&request).unwrap().request.contains("directed by Ottilie"));
}

#[test]
fn marked_passages_are_recognised_whatever_the_type() {
    let labelled = each(|n, title, text| format!("Source {n}: {title}\n{text}")).join("\n\n");
    for request in [user([format!("{labelled}\n\n{QUESTION}")]), searched(&labelled)] {
        for kind in [None, Some(Kind::Agent)] {
            let tight =
                manager("low", |settings| (settings.kind, settings.budget) = (kind, Some(190)));
            let output = strings(&compress(&tight, &request));
            for kept in ["Source 2", "directed by Ottilie", "Source 4", "Aksel Brekke"] {
                assert!(output.contains(kept), "{output}");
            }
        }
    }
    // A chat's own paragraphs are its latest request, which is never cut.
    let letter = user([format!("{}\n\n{QUESTION}", each(|_, _, text| text.into()).join("\n\n"))]);
    let tight = manager("low", |settings| settings.budget = Some(190));
    assert!(matches!(tight.compress(&letter.to_string()), Err(Error::Budget { .. })));
}

#[test]
fn old_dialogue_goes_before_the_passages_that_answer() {
    let passages = each(|n, _, text| format!("[{n}] {text}")).join("\n\n");
    let request = json!([
        {"role": "user", "content": "Tell me about the weather."},
        {"role": "assistant", "content": (1..40).map(|day| format!("Day {day} is mild. ")).collect::<String>()},
        {"role": "user", "content": format!("{passages}\n\n{QUESTION}")},
    ]);
    let tight = rag("low")
        .with(|settings| (settings.budget, settings.cache) = (Some(200), Some(CacheMode::Off)))
        .unwrap();
    let output = strings(&compress(&tight, &request));
    assert!(output.contains("Aksel Brekke") && !output.contains("wild yeast"), "{output}");
}
