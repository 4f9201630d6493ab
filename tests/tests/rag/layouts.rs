//! Passages are found in each layout, and the prompt's own words stay.

use ctx_tests::{compress, strings};
use ctxpress::CacheMode;
use serde_json::{Value, json};

use crate::{PASSAGES, QUESTION, each, rag, searched, thinned, user};

/// Each layout, and the label that its answer's passage must keep.
pub fn layouts() -> Vec<(Value, &'static str)> {
    let labelled = each(|n, title, text| format!("Source {n}: {title}\n{text}"));
    let tagged = each(|n, title, text| {
        format!(
            "<document index=\"{n}\">\n<source>{title}</source>\n<document_content>\n{text}\n</document_content>\n</document>"
        )
    });
    let headed = each(|_, title, text| format!("## {title}\n\n{text}"));
    let numbered = each(|n, _, text| format!("[{n}] {text}"));
    let bare = each(|_, _, text| text.into());
    let results: Vec<Value> =
        PASSAGES.iter().map(|(title, text)| json!({"snippet": text, "title": title})).collect();
    let (paragraphs, lines) = (bare.join("\n\n"), bare.join("\n"));
    let indented = paragraphs.replace("\n\n", "\n\n    ");
    let quoted = each(|_, title, text| format!("{title}:\n\"\"\"\n{text}\n\"\"\""));
    let fenced = each(|n, _, text| format!("[{n}]\n```\n{text}\n```"));
    let printed = each(|_, title, text| {
        format!("Document(metadata={{'title': '{title}'}}, page_content='{text}')")
    });
    let foreign = each(|n, _, text| format!("Brano {n}: {text}"));
    let escaped = json!(bare).to_string().replace(". ", ".\\n\\u00a0");
    let one = |context: String| user([format!("{context}\n\n{QUESTION}")]);
    vec![
        (one(format!("Context:\n{paragraphs}")), "Context:"),
        (one(format!("Context:\n{}", numbered.join("\n"))), "Context:"),
        (one(format!("# Context\n\n{paragraphs}")), "# Context"),
        (user([format!("Question: {QUESTION}\nContext: {paragraphs}\nAnswer:")]), "Answer:"),
        (one(format!("Context:\n    {indented}")), ""),
        (one(format!("Sources:\n- {}", bare.join("\n- "))), "- Ottilie"),
        (one(each(|n, _, text| format!("{n}. {text}")).join("\n")), "4. Ottilie"),
        (user([format!("Use the notes below.\n{lines}\n{QUESTION}")]), "Use the notes"),
        (one(format!("```text\n{paragraphs}\n```")), "\n```\n"),
        (one(fenced.join("\n")), "[4]\n```"),
        (one(quoted.join("\n\n")), "Ottilie Varnhagen:"),
        (one(foreign.join("\n\n")), "Brano 4:"),
        (one(each(|n, _, text| format!("{text}\nSource: {n}.txt")).join("\n\n")), "Source: 4.txt"),
        (
            one(each(|n, _, text| format!("Content: {text}\nSource: {n}-pl")).join("\n")),
            "\nSource: 4-pl",
        ),
        (
            one(format!("Answer from <context> alone. <context>{paragraphs}</context>")),
            "</context>",
        ),
        (one(format!("\u{feff}Context:\n{lines}").replace('\n', "\r\n")), "Context:"),
        (one(format!("Documents:\n{:#}", json!(results))), "\"Ottilie Varnhagen\""),
        (one(format!("Results: {escaped}")), ""),
        (one(format!("Results: [{}]", printed.join(", "))), "'Ottilie Varnhagen'"),
        (user([json!({"documents": results, "question": QUESTION}).to_string()]), ""),
        (user(labelled.iter().cloned().chain([QUESTION.into()])), "Source 4"),
        (user([format!("{}\n\nQuestion: {QUESTION}\nAnswer:", labelled.join("\n\n"))]), "Source 4"),
        (user([format!("{QUESTION}\r\n\r\n{}", labelled.join("\r\n\r\n"))]), "Source 4"),
        (
            user([format!("<documents>\n{}\n</documents>\n\n{QUESTION}", tagged.join("\n"))]),
            "<document index=\"4\">",
        ),
        (
            user([format!("# Notes\n\n{}\n\n## Question\n\n{QUESTION}", headed.join("\n\n"))]),
            "## Ottilie Varnhagen",
        ),
        (user([format!("Use these sources:\n{}\n{QUESTION}", numbered.join("\n"))]), "[4]"),
        (user([format!("{}\n\n{QUESTION}", bare.join("\n\n---\n\n"))]), ""),
        (user([format!("<context>\n{}\n</context>\n{QUESTION}", bare.join("\n\n"))]), "</context>"),
        (searched(&labelled.join("\n\n")), "Source 4"),
        (searched(&json!({"results": results}).to_string()), "\"Ottilie Varnhagen\""),
    ]
}

#[test]
fn every_layout_keeps_the_question_both_hops_and_their_labels() {
    for cache in [CacheMode::Off, CacheMode::Stable] {
        let manager = rag("high").with(|settings| settings.cache = Some(cache)).unwrap();
        for (request, label) in layouts() {
            let output = strings(&compress(&manager, &request));
            for kept in [
                QUESTION,
                "directed by Ottilie Varnhagen",
                "was a painter",
                "Aksel Brekke",
                label,
                " omitted]",
            ] {
                assert!(output.contains(kept), "lost {kept:?} in {cache:?}:\n{output}");
            }
            assert!(!output.contains("wild yeast") && !output.contains("Moraines"), "{output}");
            assert_eq!(output.matches("```").count() % 2, 0, "{output}");
        }
    }
}

#[test]
fn instructions_around_the_passages_stay() {
    let passages = each(|n, _, text| format!("[{n}] {text}")).join("\n\n");
    let own = [
        "I am writing a quiz for children.",
        QUESTION,
        "Reply in French.",
        "No more than ten words.",
    ];
    let request = user([format!("{}\n\n{passages}\n\n{}", own[0], own[1..].join("\n\n"))]);
    let output = strings(&compress(&rag("high"), &request));
    assert!(
        own.iter().all(|line| output.contains(line)) && !output.contains("wild yeast"),
        "{output}"
    );
}

#[test]
fn sections_options_and_remarks_of_the_prompt_stay() {
    let rules = "# Role\n\nA guide for tourists.\n\n# Rules\n\nRivals go unnamed.\n\n# Context\n\n";
    assert!(thinned(rules, &[], QUESTION).contains(rules));
    for request in [
        format!("Question: {QUESTION}\n\n[1] a sailor\n[2] Aksel Brekke\n[3] nobody\n\nAnswer:"),
        format!("Réponds en une phrase, sans citer les sources.\n\n{QUESTION}"),
    ] {
        let output = thinned("", &[], &request);
        assert!(output.contains(&request) && output.contains("her husband"), "{output}");
    }
    let remark = "Ten words at the very most.";
    let turns = each(|_, _, text| text.into()).into_iter().chain([remark.into(), QUESTION.into()]);
    let output = strings(&compress(&rag("high"), &user(turns)));
    assert!(output.contains(remark) && !output.contains("wild yeast"), "{output}");
}

#[test]
fn a_sentence_taken_for_a_request_keeps_its_label() {
    let first = "Source 0: Tomb\nTomb is a film of 2018. It stars a diver, who finds a wreck.";
    let turns =
        [first.into()].into_iter().chain(each(|_, _, text| text.into())).chain([QUESTION.into()]);
    let output = strings(&compress(&rag("high"), &user(turns)));
    assert_eq!(output.contains("a diver"), output.contains("Source 0"), "{output}");
}

#[test]
fn sections_around_unlabelled_passages_stay() {
    let passages = each(|_, _, text| text.into()).join("\n\n");
    let rules = "Rivals go unnamed. Prices are in euros.\n\nThe tone is dry. Jokes are rare.";
    for prompt in [
        format!("# Shop\n\n{rules}\n\n# Context\n\n{passages}\n\n# Question\n\n{QUESTION}"),
        format!("# Context\n\n{passages}\n\n# House manner\n\n{rules}\n\n{QUESTION}"),
        format!("{rules}\n\nContext:\n{passages}\n\nQuestion: {QUESTION}"),
        format!("<rules>\n{rules}\n</rules>\n<context>\n{passages}\n</context>\n{QUESTION}"),
    ] {
        let output = strings(&compress(&rag("high"), &user([prompt])));
        assert!(output.contains(rules) && !output.contains("wild yeast"), "{output}");
    }
}

#[test]
fn a_question_inside_a_passage_is_not_the_users() {
    let page = "Q: How many bees live in a hive?\nA: About fifty thousand, in summer.";
    let passages = each(|_, _, text| text.into()).join("\n\n");
    let prompt = format!("{passages}\n\n{page}\n\nName the husband of Ottilie Varnhagen.");
    let output = strings(&compress(&rag("high"), &user([prompt])));
    assert!(output.contains("Aksel Brekke") && !output.contains("wild yeast"), "{output}");
}

#[test]
fn a_passage_that_says_must_is_no_instruction() {
    let mut passages = each(|_, _, text| text.into());
    passages[5] = passages[5].replace("carve", "must carve");
    let prompt = format!("Context:\n{}\n\nQuestion: {QUESTION}", passages.join("\n\n"));
    assert!(!strings(&compress(&rag("high"), &user([prompt]))).contains("Moraines"));
}

#[test]
fn cut_json_still_parses() {
    let texts = each(|_, _, text| text.replace(". ", ".\n“Next” \\ 😀 "));
    let result = json!(texts).to_string().replace('“', "\\u201c").replace('😀', "\\ud83d\\ude00");
    let output = compress(&rag("high"), &searched(&result));
    let kept: Vec<String> = serde_json::from_str(output[2]["content"].as_str().unwrap()).unwrap();
    assert_eq!((kept.len(), &kept[0]), (texts.len(), &texts[0]));
    assert!(kept[2].ends_with(" words omitted]"), "{kept:?}");
}

proptest::proptest! {
    #![proptest_config(ctx_tests::seeded(400))]

    #[test]
    fn any_mix_of_separators_is_read(picks in proptest::collection::vec(0..32usize, 0..40)) {
        const PIECES: [&str; 25] = [
            "\n", "\n\n", "\r\n", " ", "Context:", "Question:", "Answer:", "# Rules", "## Notes",
            "[1]", "Source: é", "```", "\"\"\"", "---", "- ", "<doc>", "</doc>", "<context>",
            "</context>", "[\"", "\", \"", "\"]", "\\u00e", "文档", QUESTION,
        ];
        let piece = |at: usize| PIECES.get(at).copied().unwrap_or_else(|| PASSAGES[at - 25].1);
        let prompt: String = picks.into_iter().map(piece).chain(["\n\n", QUESTION]).collect();
        let request = json!([
            {"role": "user", "content": prompt},
            {"role": "assistant", "content": "Aksel Brekke."},
            {"role": "user", "content": "How do glaciers carve valleys?"},
        ]);
        let stable = rag("high").with(|settings| settings.cache = Some(CacheMode::Stable)).unwrap();
        let output = strings(&compress(&stable, &request));
        proptest::prop_assert!(output.contains(QUESTION), "{output}");
        proptest::prop_assert_eq!(output.contains("carve deep"), prompt.contains("carve deep"), "{}", output);
    }
}
