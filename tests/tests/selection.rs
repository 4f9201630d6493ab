//! What `medium` and `high` keep of a chat.

use ctx_tests::{compress, manager, seeded, strings};
use ctxpress::{CacheMode, ContextManager};
use proptest::prelude::*;
use serde_json::{Value, json};

const PRESETS: [&str; 2] = ["medium", "high"];

/// Advice that says little, and the same little every time.
fn padding(round: usize) -> String {
    let [a, b, c] =
        [0, 1, 2].map(|n| ["plan", "route", "weather", "season", "crew"][(round + n) % 5]);
    format!(
        "A good {a} matters for any trip, and so does the {b} that you have in mind for it. \
         Most people think about the {c} early, since the {a} can change what a trip is like. \
         On trip day, look over the {b} and the {c} once more before you are on your way."
    )
}

fn small_talk(rounds: usize) -> Vec<String> {
    (0..rounds).flat_map(|round| ["What about the trip?".to_owned(), padding(round)]).collect()
}

/// A chat of these opening turns, some small talk, and these closing turns.
fn chat(opening: &[&str], rounds: usize, closing: &[&str]) -> Value {
    let talk = small_talk(rounds);
    let texts = opening.iter().copied().chain(talk.iter().map(String::as_str));
    let turns = texts.chain(closing.iter().copied()).zip(["user", "assistant"].iter().cycle());
    turns.map(|(text, role)| json!({"role": role, "content": text})).collect()
}

fn uncached(preset: &str) -> ContextManager {
    manager(preset, |settings| settings.cache = Some(CacheMode::Off))
}

fn output(preset: &str, request: &Value) -> String {
    let output = strings(&compress(&uncached(preset), request));
    assert!(preset == "medium" || output.len() < strings(request).len(), "nothing went");
    output
}

fn assert_keeps(request: &Value, kept: &[&str]) {
    for preset in PRESETS {
        let output = output(preset, request);
        for text in kept {
            assert!(output.contains(text), "{preset} lost {text:?}:\n{output}");
        }
    }
}

#[test]
fn a_fact_keeps_its_sentence_and_the_padding_around_it_goes() {
    let fact = "The booking reference is QX_7731 and the fare is 1,240 euros.";
    let reply = format!("{} {fact} {}", padding(1), padding(2));
    let request = chat(&["How do I go about a trip?", &reply], 12, &["Go on."]);
    assert_keeps(&request, &[fact, "words omitted]"]);
    assert!(output("high", &request).len() * 2 < strings(&request).len());
}

#[test]
fn the_reply_that_the_request_responds_to_stays_whole() {
    let reply = padding(3).replace("trip", "voyage");
    for request in ["Translate that into Dutch.", "Why?", "Make the second sentence shorter."] {
        assert_keeps(&chat(&[], 6, &["And the boat?", &reply, request]), &[&reply]);
    }
}

#[test]
fn the_newest_draft_of_a_text_to_rework_stays_whole() {
    let [old, new] = [0, 1].map(|round| padding(round).replace("trip", "voyage"));
    let opening = ["Write a leaflet for sailors.", &old, "Revise it.", &new];
    assert_keeps(&chat(&opening, 8, &["Shorten the leaflet."]), &[&new]);
}

#[test]
fn a_numbered_list_keeps_every_lead() {
    let [a, b, c] = [0, 1, 2].map(padding);
    let list = format!("Three ways:\n\n1. **Train**: {a}\n2. **Coach**: {b}\n3. **Ferry**: {c}");
    let opening = ["How do I go about a trip?", "Gladly.", "How can I get there?", &list];
    let request = chat(&opening, 8, &["Tell me about the third option."]);
    assert_keeps(&request, &["Three ways:", "\n1. ", "Train", "\n2. ", "Coach", "\n3. ", "Ferry"]);
}

#[test]
fn a_picked_item_advice_and_a_condition_stay_though_their_words_are_old() {
    let [a, b] = [0, 1].map(padding);
    let (advice, condition) = ("I recommend the route.", "The crew must plan the route.");
    let list = format!("1. **Train**: {a}\n2. **Coach**: {b}\n\n{advice} {condition}");
    let opening = ["How do I go about a trip?", &list, "Take the second option.", "Done."];
    let request = chat(&opening, 8, &["Go on."]);
    assert_keeps(&request, &[&b, advice]);
    assert!(output("medium", &request).contains(condition));
}

#[test]
fn options_numbered_in_headings_or_words_count_as_a_list() {
    for title in ["### N. Plan", "**Option N: Plan**", "Option N: Plan", "Option N: Plan the trip."]
    {
        let titles = ["1", "2", "3"].map(|number| title.replace('N', number));
        let options =
            titles.each_ref().map(|title| format!("{title}\n\n{}", padding(0))).join("\n\n");
        let opening = ["How do I go about a trip?", "Gladly.", "How can I get there?", &options];
        let request = chat(&opening, 8, &["I pick the third."]);
        assert_keeps(&request, &titles.each_ref().map(|title| title.trim_matches(['*', '#', ' '])));
    }
}

#[test]
fn a_draft_goes_whole_once_its_successor_is_there() {
    let draft = |last: &str| {
        format!(
            "```python\ndef total(rows):\n    prices = [row.price for row in rows]\n    {last}\n```"
        )
    };
    let (old, new) = (draft("return sum(rows)"), draft("return sum(prices)"));
    let turns = [
        "Add up prices.",
        &format!("Try the function below.\n{old}"),
        "That fails.",
        &format!("Try the function below instead.\n{new}"),
    ];
    let request = chat(&turns, 2, &["Go on."]);
    assert_keeps(&request, &[&new]);
    assert_eq!(output("high", &request).matches("def total").count(), 1);
    assert!(output("medium", &request).contains(&old));
}

#[test]
fn a_negated_sentence_is_news_and_a_yes_keeps_its_question() {
    let first = format!("{} Dogs are allowed aboard.", padding(0));
    let second = format!("{} Dogs are not allowed aboard. Shall I plan the trip?", padding(1));
    let turns = ["How do I go about a trip?", &first, "And in winter?", &second, "Yes.", "Fine."];
    let request = chat(&turns, 3, &["Go on."]);
    assert_keeps(&request, &["Shall I plan the trip?"]);
    assert!(output("medium", &request).contains("Dogs are not allowed"));
    let high = output("high", &request);
    assert!(high.contains("Dogs are not allowed") || !high.contains("Dogs"), "{high}");
}

#[test]
fn a_very_long_history_keeps_its_rules_and_the_detail_asked_about() {
    let rules = ["Never book a night ferry.", "Prices in kroner.", "Distances in miles, please."];
    let opening = [
        "Hello there.",
        "Hello.",
        rules[0],
        "Fine by me.",
        rules[1],
        "Understood.",
        rules[2],
        "Fine by me.",
        "The trip was good. We left the spare key with the baker.",
        "A good plan.",
    ];
    let request = chat(&opening, 70, &["Who has the spare key?"]);
    assert_keeps(&request, &rules);
    assert_keeps(&request, &["We left the spare key with the baker."]);
    let (medium, high) = (output("medium", &request), output("high", &request));
    assert!(high.contains("turns omitted") && !medium.contains("turns omitted"));
    assert!(high.len() * 5 < strings(&request).len());
}

#[test]
fn a_summary_is_not_a_narrow_question() {
    let request = chat(&[], 70, &["Can you summarise our conversation about the trip?"]);
    assert!(!output("high", &request).contains("turns omitted"));
}

#[test]
fn questions_find_their_sentence_in_other_languages() {
    for (opener, filler, detail, question) in [
        (
            "Ich plane eine Reise und habe noch ein paar Fragen.",
            "Die Reise ist schön, und das Wetter ist auf der Reise auch schön.",
            "Die alten Häuser sind auf der Reise auch schön.",
            "Wie ist das alte Haus?",
        ),
        (
            "Estoy con los planes de un viaje y tengo unas dudas.",
            "El viaje es bonito, y el tiempo del viaje también es bonito.",
            "Las canciones del viaje también son de lo más bonito que hay.",
            "¿Cómo es la canción?",
        ),
        (
            "我想去旅行。",
            "旅行很好，旅行的天气也很好。",
            "旅行的天气很好，旅行的车票也很好。",
            "车票怎么样？",
        ),
        (
            "旅行に行きます。",
            "旅行は楽しく、旅行の天気も良いです。",
            "旅行は楽しく、旅行のホテルも良いです。",
            "ホテルはどうですか？",
        ),
    ] {
        let reply = format!("{filler} {filler} {filler} {detail} {filler} {filler}");
        let ask = |question| chat(&[opener, &reply, opener, "OK.", question], 0, &[]);
        assert_keeps(&ask(question), &[detail]);
        assert!(!output("high", &ask("OK")).contains(detail), "{detail} stays unasked");
    }
}

#[test]
fn protected_text_stays_though_it_says_nothing_new() {
    let request = chat(&[], 12, &["Go on."]);
    let pinned = manager("high", |settings| {
        (settings.cache, settings.protect.patterns) =
            (Some(CacheMode::Off), vec!["On trip day".into()]);
    });
    let output = strings(&compress(&pinned, &request));
    assert_eq!(output.matches("On trip day").count(), 12);
    assert!(output.contains("words omitted]"));
}

/// What stable mode sends of a chat whose small talk is long enough to repay rewriting the cache.
fn after_long_talk(opening: &[&str], question: &str) -> String {
    let reply = (0..5).map(padding).collect::<Vec<_>>().join(" ");
    let request = chat(
        &[opening, &["What about the trip?", &reply].repeat(80), &[question]].concat(),
        0,
        &[],
    );
    let stable = manager("medium", |settings| {
        (settings.cache, settings.stages) = (Some(CacheMode::Stable), Some(vec!["recency".into()]));
    });
    strings(&compress(&stable, &request))
}

#[test]
fn stable_mode_thins_a_long_chat_but_never_rewrites_a_short_one() {
    let output = after_long_talk(&["I live in Ghent.", "Good to know."], "Who has the spare key?");
    assert!(output.contains("I live in Ghent.") && output.matches("words omitted]").count() > 20);
    let reply = (0..5).map(padding).collect::<Vec<_>>().join(" ");
    let short = chat(&["What about the trip?", &reply].repeat(10), 0, &["Who has the spare key?"]);
    let stable = manager("medium", |settings| settings.cache = Some(CacheMode::Stable));
    assert!(!strings(&compress(&stable, &short)).contains("omitted]"));
}

#[test]
fn stable_mode_keeps_a_later_correction() {
    let claims = ["Dogs are allowed aboard ferry 4471.", "Dogs are not allowed aboard."];
    let [first, second] =
        claims.map(|claim| format!("{} {claim} {}", padding(0), padding(1).repeat(2)));
    let opening = ["How do I go about a trip?", &first, "And in winter?", &second];
    let output = after_long_talk(&opening, "Go on.");
    assert!(!output.contains(&second) && claims.iter().all(|claim| output.contains(claim)));
}

#[test]
fn an_action_written_as_text_is_left_alone() {
    let action = format!("{}\n\n```bash\nls -la trips\n```", padding(0));
    let opening = ["Find the trip file.", &action, "Observation: notes.txt", "Found it."];
    let without_digest = manager("high", |settings| {
        (settings.cache, settings.disable) = (Some(CacheMode::Off), vec!["digest".into()]);
    });
    let output = strings(&compress(&without_digest, &chat(&opening, 8, &["Go on."])));
    assert!(output.contains(&action) && output.contains("omitted"), "{output}");
}

#[test]
fn medium_cuts_nothing_when_the_request_points_back() {
    let thins = |request| output("medium", &chat(&[], 6, &[request])).contains("omitted]");
    assert!(thins("Which ferry leaves from Ostend?"));
    for request in [
        "What was that you said about the crew?",
        "Elaborate on the second.",
        "Make a packing list for Ostend.",
        "Rewrite the bit on weather.",
        "Tu as dit quoi sur le temps ?",
        "Ты упоминал погоду?",
        "아까 날씨에 대해 뭐라고 했지?",
        "ماذا قلت عن الطقس؟",
    ] {
        assert!(!thins(request), "{request}");
    }
}

#[test]
fn medium_leaves_a_piece_of_work_and_its_revisions_whole() {
    let [old, new] = [0, 1].map(|round| padding(round).replace("trip", "voyage"));
    for order in
        ["Write a leaflet for sailors.", "Could you give me a story?", "Escreva um folheto."]
    {
        let request = chat(&[order, &old, "Less formal.", &new], 6, &["Is Ostend far?"]);
        let output = output("medium", &request);
        assert!(
            output.contains(&old) && output.contains(&new) && output.contains("omitted]"),
            "{order}"
        );
    }
}

#[test]
fn a_reply_keeps_its_opening_and_no_gap_leaves_a_word_dangling() {
    for link in ["However,", "But", "For example,", "During this time,"] {
        let reply = format!("{} {link} gate 4471 shuts at 18:40.", padding(0));
        let request = chat(&["How do I go about a trip?", &reply], 6, &["Is Ostend far?"]);
        for preset in PRESETS {
            let output = output(preset, &request);
            assert!(output.contains(&format!("on your way. {link} gate 4471")), "{output}");
            assert!(!output.lines().any(|line| line.starts_with('[') && line.contains("words")));
        }
    }
}

#[test]
fn a_language_without_lists_is_not_thinned() {
    for (question, reply) in [
        ("Che tempo fa?", "Il tempo è bello, e il tempo è bello anche per il viaggio che fai."),
        ("Hoe is het weer?", "Het weer is mooi, en het weer is ook mooi voor een reis."),
        ("كيف الطقس؟", "الطقس جميل، والطقس جميل أيضا للرحلة التي تقوم بها."),
    ] {
        let reply = [reply; 4].join(" ");
        let request = chat(&[question, &reply].repeat(8), 0, &["Is Ostend far?"]);
        for preset in PRESETS {
            assert!(!strings(&compress(&uncached(preset), &request)).contains("omitted]"));
        }
    }
}

#[test]
fn in_stable_mode_what_a_later_question_needs_comes_back() {
    let detail = "Most people think about the lanterns early, since they matter for any trip.";
    let reply = format!("{} {detail} {}", padding(0), padding(1).repeat(2));
    let has_detail = |question| {
        after_long_talk(&["How do I go about a trip?", &reply], question).contains(detail)
    };
    assert!(!has_detail("Is Ostend far?"));
    assert!(has_detail("Do lanterns matter?") && has_detail("Summarise this chat."));
}

fn any_reply() -> impl Strategy<Value = String> {
    let prose =
        (0..5usize, 1..4usize).prop_map(|(round, times)| vec![padding(round); times].join("\n\n"));
    prop_oneof![
        prose.clone(),
        prose.clone().prop_map(|text| format!("Ana: {text}")),
        prose.clone().prop_map(|text| format!("```\nrun()\n```\n{text}")),
        prose.prop_map(|text| format!("<answer>\n{text}\n</answer>")),
        (0..5usize).prop_map(|round| format!("Label: fine\nReason: {}", padding(round))),
    ]
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_tight_budget_leaves_no_bare_marker_and_no_broken_form(
        exchanges in prop::collection::vec((0..5usize, any_reply()), 2..8),
        budget in 30..500usize,
        stable: bool,
    ) {
        let turns: Vec<_> = exchanges.iter().flat_map(|(round, reply)| [padding(*round), reply.clone()]).collect();
        let request = chat(&turns.iter().map(String::as_str).collect::<Vec<_>>(), 0, &["And gate 12?"]);
        let tight = manager("low", |settings| {
            (settings.budget, settings.stages) = (Some(budget), Some(vec!["budget".into()]));
            settings.cache = Some(if stable { CacheMode::Stable } else { CacheMode::Off });
        });
        for turn in compress(&tight, &request).as_array().unwrap() {
            let text = turn["content"].as_str().unwrap();
            let own = text.lines().filter(|line| !line.contains("turns omitted")).collect::<Vec<_>>().join("\n");
            prop_assert!(own.contains("trip") || own.contains("gate") || own.contains("run()"), "{own}");
            prop_assert!(turn["role"] == "user" || !own.starts_with('['), "{own}");
            let has_form = own.starts_with("<answer>") || own.starts_with("Label:");
            prop_assert!(!has_form || turns.contains(&own), "{own}");
        }
    }
}

#[test]
fn a_colon_keeps_what_completes_it() {
    let reply = format!("The correct answer is:\n\nA good plan\n\n{}", padding(0));
    assert_keeps(
        &chat(&["Which matters?", &reply], 6, &["Is Ostend far?"]),
        &["is:\n\nA good plan"],
    );
}

#[test]
fn medium_keeps_the_reply_whose_subject_the_request_goes_back_to() {
    let reply = format!("Bruges is small. {} {}", padding(0), padding(1));
    let keeps =
        |request| output("medium", &chat(&["Where to?", &reply], 6, &[request])).contains(&reply);
    assert!(keeps("Bruges, in Spanish.") && !keeps("Is Ostend far?"));
}
