//! Later questions about the same passages, in cache-stable mode.

use ctx_tests::{compress, strings};
use ctxpress::{CacheMode, ContextManager};
use serde_json::{Value, json};

use crate::layouts::layouts;
use crate::{QUESTION, each, rag, searched, user};

fn stable(preset: &str) -> ContextManager {
    rag(preset).with(|settings| settings.cache = Some(CacheMode::Stable)).unwrap()
}

/// Adds a reply and a question. Returns what is sent for them, once all before is seen to be unchanged.
fn ask(manager: &ContextManager, request: &mut Value, question: &str) -> String {
    let before = compress(manager, request);
    request.as_array_mut().unwrap().extend([
        json!({"role": "assistant", "content": "That is in the sources."}),
        json!({"role": "user", "content": question}),
    ]);
    let done = manager.compress(&request.to_string()).unwrap();
    assert!(done.stats.tokens_after <= done.stats.tokens_before);
    let after: Vec<Value> = serde_json::from_str(&done.request).unwrap();
    assert_eq!(json!(after[..after.len() - 2]), before);
    strings(&after[after.len() - 1]["content"])
}

#[test]
fn what_a_question_needs_is_restated_once_and_the_prefix_stays() {
    let manager = stable("high");
    for (mut request, _) in
        layouts().into_iter().filter(|(request, _)| request[2]["role"] != "tool")
    {
        let question = "When do keepers take the honey off?";
        let sent = ask(&manager, &mut request, question);
        assert!(sent.contains("late August") && sent.ends_with(question), "{sent}\n{request}");
        assert!(!sent.contains("wild yeast"), "{sent}");
        let again = "And do the keepers inspect the frames?";
        assert_eq!(ask(&manager, &mut request, again), again);
    }
}

#[test]
fn a_restated_passage_has_its_label() {
    let passages = each(|n, title, text| format!("[{n}] {title}\n{text}")).join("\n\n");
    let mut request = user([format!("{passages}\n\n{QUESTION}")]);
    let sent = ask(&stable("high"), &mut request, "What do moraines show about glaciers?");
    assert!(sent.contains("[6] Glaciers\nValley glaciers"), "{sent}");
}

#[test]
fn a_summary_brings_back_something_of_every_passage() {
    let passages = each(|n, _, text| format!("[{n}] {text}")).join("\n\n");
    let mut request = user([format!("{passages}\n\n{QUESTION}")]);
    let sent = ask(&stable("high"), &mut request, "Summarise the sources.");
    for opening in ["Sourdough bread", "A healthy hive", "Valley glaciers", "Tournament games"] {
        assert!(sent.contains(opening), "{sent}");
    }
}

#[test]
fn a_tools_result_cannot_be_restated_so_medium_leaves_it_whole() {
    let request = searched(&each(|n, _, text| format!("[{n}] {text}")).join("\n\n"));
    assert_eq!(compress(&stable("medium"), &request), request);
}
