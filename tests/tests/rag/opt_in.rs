//! Passages in the system prompt and in search results, which are cut only when the caller asks.

use ctx_tests::{compress, strings};
use ctxpress::{CacheMode, ContextManager, PassagePlace};
use serde_json::{Value, json};

use crate::{PASSAGES, QUESTION, each, rag};

const BEFORE: &str =
    "A guide for tourists. Rivals go unnamed.\n\nPrices are in euros. Jokes are rare.";
const AFTER: &str = "The tone is dry. Replies end with a greeting.";

fn opted_in(preset: &str, cache: CacheMode) -> ContextManager {
    let places = vec![PassagePlace::System, PassagePlace::SearchResults];
    rag(preset)
        .with(|settings| (settings.passages_in, settings.cache) = (places, Some(cache)))
        .unwrap()
}

/// With the system prompt among the messages, and beside them.
fn with_system(system: &str) -> [Value; 2] {
    let question = json!({"role": "user", "content": QUESTION});
    [
        json!({"messages": [{"role": "system", "content": system}, question]}),
        json!({"max_tokens": 99, "system": system, "messages": [question]}),
    ]
}

#[test]
fn a_system_prompt_loses_passages_and_keeps_its_instructions() {
    let bare = each(|_, _, text| text.into()).join("\n\n");
    for passages in [
        each(|n, _, text| format!("[{n}] {text}")).join("\n\n"),
        each(|n, _, text| format!("<doc id=\"{n}\">{text}</doc>")).join("\n"),
        format!("<context>\n{bare}\n</context>"),
        format!("Context:\n{bare}"),
        format!("## Sources\n\n{bare}\n\n## Manner"),
    ] {
        for request in with_system(&format!("{BEFORE}\n\n{passages}\n\n{AFTER}")) {
            assert_eq!(compress(&rag("high"), &request), request);
            let output = strings(&compress(&opted_in("high", CacheMode::Off), &request));
            let stays = [BEFORE, AFTER, "Aksel Brekke"].iter().all(|kept| output.contains(kept));
            assert!(stays && !output.contains("wild yeast"), "{output}");
        }
    }
    for unmarked in with_system(&format!("{BEFORE}\n\n{bare}")) {
        assert_eq!(compress(&opted_in("high", CacheMode::Off), &unmarked), unmarked);
    }
}

#[test]
fn a_second_question_leaves_the_system_prompt_as_it_was_sent() {
    let manager = opted_in("medium", CacheMode::Stable);
    let [_, mut request] = with_system(&each(|n, _, text| format!("[{n}] {text}")).join("\n\n"));
    let first = compress(&manager, &request);
    request["messages"].as_array_mut().unwrap().extend([
        json!({"role": "assistant", "content": "Aksel Brekke."}),
        json!({"role": "user", "content": "When do keepers take the honey off?"}),
    ]);
    let second = compress(&manager, &request);
    assert_eq!(second["system"], first["system"]);
    assert!(strings(&second["messages"][2]).contains("late August"), "{second}");
}

#[test]
fn search_results_keep_their_places_titles_and_citations() {
    let results = PASSAGES.map(|(title, text)| {
        json!({"type": "search_result", "source": "notes", "title": title,
               "content": [{"type": "text", "text": text}], "citations": {"enabled": true}})
    });
    let mut beside = results.to_vec();
    beside.push(json!({"type": "text", "text": QUESTION}));
    let call =
        json!({"type": "tool_use", "id": "c1", "name": "look_up", "input": {"q": "Night Harbour"}});
    let fetched = json!([
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": results}]},
    ]);
    for (messages, place) in [
        (json!([{"role": "user", "content": beside}]), "/messages/0/content"),
        (fetched, "/messages/2/content/0/content"),
    ] {
        let request = json!({"max_tokens": 99, "messages": messages});
        assert_eq!(compress(&rag("high"), &request), request);
        for cache in [CacheMode::Off, CacheMode::Stable] {
            let mut expected = request.clone();
            let blocks = expected.pointer_mut(place).unwrap();
            for (at, words) in [(2, 28), (4, 27), (5, 25), (6, 29)] {
                blocks[at]["content"][0]["text"] = json!(format!("[{words} words omitted]"));
            }
            assert_eq!(compress(&opted_in("medium", cache), &request), expected);
        }
    }
}
