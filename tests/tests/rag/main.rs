//! Passages and questions, in the layouts that applications send.

mod budget;
mod follow_up;
mod languages;
mod layouts;
mod opt_in;
mod ranking;
mod snapshots;

use ctx_tests::{compress, manager, strings};
use ctxpress::{CacheMode, ContextManager, Kind};
use serde_json::{Value, json};

const PASSAGES: [(&str, &str); 7] = [
    (
        "Tram fares",
        "A single tram ticket costs 2.40 and is valid for ninety minutes. Children under six travel free of charge. Inspectors may ask for proof of age on any tram.",
    ),
    (
        "Night Harbour",
        "Night Harbour is a 1954 film directed by Ottilie Varnhagen. It was shot over one winter in a fishing village. Critics at the time found the ending too bleak.",
    ),
    (
        "Sourdough",
        "Sourdough bread rises through wild yeast and lactic bacteria. Bakers feed the starter with flour and water each day. A cool night in the basket deepens the flavour.",
    ),
    (
        "Ottilie Varnhagen",
        "Ottilie Varnhagen was a painter before she turned to the stage. She settled in Trondheim with her husband Aksel Brekke. Her sketchbooks were sold at auction.",
    ),
    (
        "Beekeeping",
        "A healthy hive holds about fifty thousand bees in summer. Keepers inspect the frames every week for signs of swarming. Honey is taken off in late August.",
    ),
    (
        "Glaciers",
        "Valley glaciers carve deep troughs as they creep downhill. Meltwater carries rock flour into the lakes below. Moraines show how far the ice once reached.",
    ),
    (
        "Chess clocks",
        "Tournament games are timed with a pair of linked clocks. A player whose flag falls loses the game at once. Modern clocks add a few seconds with every move.",
    ),
];
const QUESTION: &str = "Who did the director of Night Harbour marry?";

fn rag(preset: &str) -> ContextManager {
    manager(preset, |settings| {
        (settings.kind, settings.cache) = (Some(Kind::RagDoc), Some(CacheMode::Off))
    })
}

fn each(write: impl Fn(usize, &str, &str) -> String) -> Vec<String> {
    PASSAGES.iter().zip(1..).map(|((title, text), number)| write(number, title, text)).collect()
}

fn user(texts: impl IntoIterator<Item = String>) -> Value {
    texts.into_iter().map(|text| json!({"role": "user", "content": text})).collect()
}

fn searched(result: &str) -> Value {
    let call = json!({"id": "c1", "type": "function", "function": {"name": "look_up", "arguments": "{\"q\":\"Night Harbour director\"}"}});
    json!([
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "content": null, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": result},
    ])
}

/// What is left at `high` of these passages, the usual ones, and the prompt around them.
fn thinned(before: &str, passages: &[&str], after: &str) -> String {
    let all = passages.iter().copied().chain(PASSAGES.map(|(_, text)| text));
    let numbered: Vec<_> = all.zip(1..).map(|(text, n)| format!("[{n}] {text}")).collect();
    let request = user([format!("{before}{}\n\n{after}", numbered.join("\n\n"))]);
    let output = strings(&compress(&rag("high"), &request));
    assert!(!output.contains("wild yeast"), "{output}");
    output
}
