//! Passages and questions, in the layouts that applications send.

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
    manager(preset, |settings| settings.kind = Some(Kind::RagDoc))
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

/// Each layout, and the label that its answer's passage must keep.
fn layouts() -> Vec<(Value, &'static str)> {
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
    vec![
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
                "[…]",
            ] {
                assert!(output.contains(kept), "lost {kept:?} in {cache:?}:\n{output}");
            }
            assert!(!output.contains("wild yeast") && !output.contains("Moraines"), "{output}");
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
fn a_task_on_all_the_text_or_a_question_in_other_words_cuts_nothing() {
    let passages = each(|_, _, text| text.into()).join("\n\n");
    for task in [
        "Summarise this.",
        "Translate the film notes into German.",
        "What are the main points on glaciers?",
        "Résume les notes sur Night Harbour.",
        "Which of the documents do not mention Night Harbour?",
        "¿Quién dirigió esa película antigua?",
    ] {
        let request = user([format!("{passages}\n\n{task}")]);
        assert_eq!(compress(&rag("high"), &request), request, "{task}");
    }
}

#[test]
fn relevance_works_in_other_languages() {
    let cases = [
        (
            [
                "Die Fähren nach Borkum legen im Winter um acht Uhr ab und kehren am Abend zurück.",
                "Der Bäcker am Markt verkauft morgens frisches Brot und am Nachmittag auch Kuchen.",
                "Das Museum zeigt eine große Sammlung alter Karten und ist montags geschlossen.",
            ],
            "Wann legt die Fähre im Winter ab?",
        ),
        (
            [
                "Los trenes nocturnos a Vigo salen de la estación del norte a las diez de la noche.",
                "La panadería de la plaza vende pan recién hecho y también pasteles por la tarde.",
                "El museo muestra una gran colección de mapas antiguos y cierra todos los lunes.",
            ],
            "¿A qué hora sale el tren nocturno?",
        ),
        (
            [
                "开往青岛的轮船每天早上八点从三号码头出发，傍晚返回。",
                "广场上的面包店出售新鲜面包，下午还供应蛋糕和咖啡。",
                "博物馆收藏了大量古代地图，每逢周一闭馆维修展厅。",
            ],
            "去青岛的轮船几点出发？",
        ),
        (
            [
                "函館行きのフェリーは毎朝八時に三番埠頭から出発します。",
                "広場のパン屋では焼きたてのパンと午後のケーキを売っています。",
                "博物館には古い地図がたくさんあり、月曜日は休館になります。",
            ],
            "函館行きのフェリーは何時に出発しますか？",
        ),
    ];
    for (passages, query) in cases {
        let kept = rag("high").prune_passages(&passages, query, None);
        assert_eq!(kept.iter().map(|passage| passage.index).collect::<Vec<_>>(), [0], "{query}");
    }
}

#[test]
fn a_budget_is_filled_with_the_answer_first() {
    for (request, _) in layouts() {
        let full = rag("low").preview(&request.to_string()).unwrap().tokens_after;
        let budget = full * 7 / 10;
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
    assert!(matches!(tight.compress(&unmarked), Err(ctxpress::Error::Budget { .. })));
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

#[test]
fn an_answer_keeps_what_qualifies_it() {
    let best = "Refund policy for annual plans: a refund of an annual plan is requested in the billing page, \
        and the refund for annual plans is paid to the card.";
    let answer = "Our company was founded long ago. Customers may get a refund on annual plans \
        within 30 days. Processing takes a while. Offices close on Friday.";
    for qualifier in [
        " However, resellers set their own terms.",
        " Enterprise contracts are not eligible.",
        "\n[^1]: Less a handling fee of 40 euros.",
        "\n\n† Less a handling fee of 40 euros.",
    ] {
        let passage = format!("{answer}{qualifier}");
        let output = thinned("", &[best, &passage], "Can I get a refund on an annual plan?");
        assert!(output.contains(qualifier.trim()) && !output.contains("Friday"), "{output}");
    }
}

#[test]
fn a_correction_and_the_other_steps_stay() {
    let correction = "Correction: the figure should read 4 mg.";
    let passages = ["The daily dose of Veltrazine is 40 mg.", correction];
    assert!(thinned("", &passages, "What is the daily dose of Veltrazine?").contains(correction));
    let best = "To reset the router password, open the reset page.";
    let steps =
        "1. Unplug the power.\n2. Wait a minute.\n3. Hold the password reset button on the router.";
    let passage = format!("Router notes\nTo reset it:\n{steps}");
    assert!(thinned("", &[best, &passage], "How do I reset the router password?").contains(steps));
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
