//! What a model reads after each of a range of prompts is compressed.

use ctx_tests::compress;
use ctxpress::CacheMode;
use serde_json::{Value, json};

use crate::{QUESTION, each, rag, searched, user};

fn prompts() -> Vec<(&'static str, Value)> {
    let bare = each(|_, _, text| text.into());
    let (paragraphs, lines) = (bare.join("\n\n"), bare.join("\n"));
    let numbered = each(|n, title, text| format!("[{n}] {title}\n{text}")).join("\n\n");
    let tagged = each(|_, title, text| format!("<doc title=\"{title}\">\n{text}\n</doc>"));
    let records = each(|_, title, text| json!({"title": title, "text": text}).to_string());
    let records = format!("[{}]", records.join(", "));
    let with_metadata = each(|n, _, text| format!("page_label: {n}\nfile_name: a.pdf\n\n{text}"));
    let cited_after = each(|n, _, text| format!("{text}\nSource: notes-{n}.txt"));
    let one = |text: String| user([text]);
    vec![
        ("numbered", one(format!("{numbered}\n\n{QUESTION}"))),
        ("tagged", one(format!("{}\n\n{QUESTION}", tagged.join("\n")))),
        ("a passage a turn", user(bare.iter().cloned().chain([QUESTION.into()]))),
        ("question first", one(format!("Question: {QUESTION}\nContext: {paragraphs}\nAnswer:"))),
        ("fenced", one(format!("Context:\n```\n{paragraphs}\n```\n\n{QUESTION}"))),
        ("a passage a line", one(format!("Background:\n{lines}\n\n{QUESTION}"))),
        ("JSON beside the question", one(format!("Results: {records}\n\n{QUESTION}"))),
        ("metadata ahead", one(format!("{}\n\nQuery: {QUESTION}", with_metadata.join("\n\n")))),
        ("sources after", one(format!("{}\n\n{QUESTION}", cited_after.join("\n\n")))),
        ("a tool's result", searched(&records)),
        ("a repeated passage", one(format!("{numbered}\n\n[8] {}\n\n{QUESTION}", bare[1]))),
        (
            "a second question",
            json!([
                {"role": "user", "content": format!("{numbered}\n\n{QUESTION}")},
                {"role": "assistant", "content": "Aksel Brekke."},
                {"role": "user", "content": "How many bees does a hive hold in summer?"},
            ]),
        ),
    ]
}

#[test]
fn varied_prompts() {
    let manager = rag("high").with(|settings| settings.cache = Some(CacheMode::Stable)).unwrap();
    let mut page = String::new();
    for (name, request) in prompts() {
        page += &format!("===== {name}\n");
        for message in compress(&manager, &request).as_array().unwrap() {
            let [role, text] = ["role", "content"].map(|key| message[key].as_str().unwrap_or(""));
            page += &format!("--- {role}\n{text}\n");
        }
    }
    insta::assert_snapshot!(page);
}
