//! The stages that reword or tighten prose, and all that they must leave alone.

use ctx_tests::{compress, manager, seeded};
use ctxpress::{CacheMode, ContextManager};
use proptest::prelude::*;
use serde_json::{Value, json};

const REWORDING: &str =
    "structure,lexical,contractions,wordy_phrases,number_normalize,filler,abbrev";

fn pipeline(stages: &str, cache: CacheMode) -> ContextManager {
    manager("high", |settings| {
        settings.stages = Some(stages.split(',').map(String::from).collect());
        settings.model = Some("gpt-4o".into());
        settings.cache = Some(cache);
    })
}

/// Compresses turns that alternate, starting with the user's.
fn run(manager: &ContextManager, turns: &[impl AsRef<str>]) -> Vec<String> {
    let roles = ["user", "assistant"].into_iter().cycle();
    let message = |(role, text): (_, &str)| json!({"role": role, "content": text});
    let request: Value = roles.zip(turns.iter().map(AsRef::as_ref)).map(message).collect();
    let content = |message: &Value| message["content"].as_str().unwrap().to_owned();
    compress(manager, &request).as_array().unwrap().iter().map(content).collect()
}

fn chat(stages: &str, turns: &[&str]) -> Vec<String> {
    run(&pipeline(stages, CacheMode::Stable), turns)
}

fn said(stages: &str, text: &str) -> String {
    chat(stages, &[text]).remove(0)
}

fn replied(stages: &str, text: &str) -> String {
    chat(stages, &["Tell me more.", text, "Go on."]).remove(1)
}

#[test]
fn the_quickstart_sample() {
    let before = "In order to utilize the API effectively, due to the fact that rate limits apply, we \
                  should implement caching for the application programming interface calls we make \
                  on a daily basis.";
    let after = "To use the API effectively, because rate limits apply, we should implement caching \
                 for the API calls we make daily.";
    for model in ["gpt-4o", "gpt-4"] {
        let low = manager("low", |settings| settings.model = Some(model.into()));
        assert_eq!(run(&low, &[before]), [after]);
    }
}

#[test]
fn each_descriptor_example_is_true() {
    for name in REWORDING.split(',').chain(["alias", "repetition"]) {
        let descriptor = ctx_core::registered().into_iter().find(|stage| stage.name == name);
        let (before, after) = descriptor.unwrap().example;
        assert_eq!(replied(name, before), after, "{name}");
    }
}

#[test]
fn articles_and_capitals_follow_the_swap() {
    assert_eq!(
        said(
            "abbrev",
            "We need a software development kit for an integrated development environment."
        ),
        "We need an SDK for an IDE."
    );
    assert_eq!(
        said("abbrev", "A large language model is not the answer."),
        "An LLM is not the answer."
    );
    assert_eq!(
        said("filler", "Please note that iPhones are not in the plan."),
        "iPhones are not in the plan."
    );
}

#[test]
fn a_swap_that_saves_nothing_is_not_made_alone() {
    let text = "We utilize the cache for this.";
    assert_eq!(said(REWORDING, text), text);
}

#[test]
fn only_the_authors_own_english_prose_is_reworded() {
    for kept in [
        "```\nWe wait due to the fact that it is late.\n```",
        "for row in rows:\n    # wait due to the fact that it is late\n    save(row)",
        "lib.so: a.o\n\t$(CC) -o lib.so a.o  \n\n\n\tcp lib.so .",
        "It ran `echo due to the fact that it is` and then `git add .` from the root.",
        "She wrote \"we left due to the fact that it was late\" on the door.",
        "She wrote 'we can't stay due to the fact that it is late' on the door.",
        "He said “First this.\n\nWe left due to the fact that it was late.” and that was it.",
        "> We left due to the fact that it was late.",
        "<mail>\n\nWe left due to the fact that it was late.\n\n</mail>",
        "| a | due to the fact that it is |",
        "See https://example.com/prioritise/it and in docs/prioritise now.",
        "Look in the prioritise function of the job.",
        "We read The Artificial Intelligence Handbook with Heather Wheeler and Dr. So in Turkey.",
        "An application programming interface (API) is what we have.",
        "Der Satz beginnt mit due to the fact that und das ist nicht gut.",
        "Error: it failed due to the fact that the disk is full.",
        "REVENUE: USD 4 BILLION, and a Billion-dollar loss for the twenty first time.",
        "Delete just the logs. My uncle, not that kind of doctor, and apparently not well in the ER.",
        "Maybe the right knee is fine. In most cases it is.",
        "Put the cards in order to find the gap. We learn in order to teach.",
    ] {
        let text = format!(
            "We stopped due to the fact that it was late and all of us had work.\n\n{kept}"
        );
        let expected = format!("We stopped because it was late and all of us had work.\n\n{kept}");
        assert_eq!(said(REWORDING, &text), expected);
    }
}

#[test]
fn wording_stays_when_it_is_the_subject() {
    let text = "We stopped due to the fact that it was late.";
    for request in ["Proofread this.", "How many words are there?", "Rewrite it in a warm voice."] {
        let turns = [&format!("{request}\n\n{text}"), text, "Go on."];
        assert_eq!(chat(REWORDING, &turns), turns);
    }
    let standing = ["Translate all that I send.", "Ready.", text];
    assert_eq!(chat(REWORDING, &standing), standing);
    let afterwards = [text, "Noted.", "Check the grammar of my first message."];
    assert_eq!(run(&pipeline(REWORDING, CacheMode::Off), &afterwards), afterwards);
}

#[test]
fn tool_output_and_a_reply_to_continue_are_not_reworded() {
    let text = "It stopped due to the fact that it was late.  ";
    let call = json!({"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}});
    let request = json!([
        {"role": "user", "content": "Why?"},
        {"role": "assistant", "content": null, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": text},
        {"role": "assistant", "content": text},
    ]);
    assert_eq!(compress(&pipeline(REWORDING, CacheMode::Off), &request), request);
}

#[test]
fn structure_alone_minifies_json_and_folds_a_log() {
    let result = |text: &str| {
        let call =
            json!({"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}});
        let request = json!([
            {"role": "user", "content": "Why?"},
            {"role": "assistant", "content": null, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": text},
        ]);
        compress(&pipeline("structure", CacheMode::Off), &request)[2]["content"].clone()
    };
    assert_eq!(
        result("{\n  \"price\": 20.50,\n  \"a b\": [1, 2]\n}"),
        r#"{"price":20.50,"a b":[1,2]}"#
    );
    let line = "WARN retrying the connection to db-1\n";
    assert_eq!(result(&line.repeat(9)), format!("{line}[line above: 9 times in all]\n"));
}

#[test]
fn courtesies_go_but_answers_and_commitments_stay() {
    assert_eq!(
        replied(
            "filler",
            "Sure, here is the plan. It has two steps. Let me know if you have any questions!"
        ),
        "Here is the plan. It has two steps."
    );
    assert_eq!(
        chat(
            "filler",
            &[
                "Ana: I won the race.",
                "Ben: Wow, Ana, that's a fine time.",
                "Ana: Thanks, Ben! I trained."
            ]
        ),
        ["Ana: I won the race.", "Ben: That's a fine time.", "Ana: I trained."]
    );
    let stamped =
        ["Melanie: I left.", "[9 May]\nBen: Hey Mel! I moved.", "Melanie: Thanks, Bea! Go."];
    assert_eq!(chat("filler", &stamped), [stamped[0], "[9 May]\nBen: I moved.", stamped[2]]);
    for turns in [
        ["Cancel the taxi.", "Will do.", "Thanks!"],
        ["Is the code still 4471?", "Absolutely. Here is why.", "Go on."],
        ["Deploy it.", "It is out. Let me know if the build fails.", "Go on."],
        ["Deploy it.", "It is out. Is there anything else?", "No."],
        ["The disk is full. Take care of it.", "Thanks, but I can't.", "Hi! Das ist nicht gut."],
    ] {
        assert_eq!(chat("filler", &turns), turns);
    }
}

#[test]
fn labels_lose_their_bold_but_stress_and_nesting_stay() {
    let reply = "1. **Paint**: do **not** rush. \n   - Walls\n      - North\n2. Roof\n3. **Floor**";
    let tight = "1. Paint: do **not** rush.\n - Walls\n  - North\n2. Roof\n3. **Floor**";
    assert_eq!(replied("structure", reply), tight);
    assert_eq!(replied("structure", &reply.replace('\n', "\r\n")), tight.replace('\n', "\r\n"));
    let asked = ["Put the labels in bold.", reply, "Go on."];
    assert_eq!(chat("structure", &asked), asked);
    let yaml = "- hosts:\n    - alpha\n    - beta";
    assert_eq!(replied("structure", yaml), yaml);
}

const ADVICE: &str = "Drain the tank before the first frost and store the pump indoors. Wrap the outside \
                      tap in foam, and leave it open by a quarter turn all winter.";

#[test]
fn a_repeat_points_to_the_first_copy() {
    let output =
        chat("repetition", &["How?", ADVICE, "And?", &format!("No change. {ADVICE}"), "Go on."]);
    assert_eq!(output[1], ADVICE);
    assert_eq!(output[3], "No change. [same as above: Drain the tank … all winter.]");
}

#[test]
fn a_pointer_quotes_enough_to_fit_one_sentence_only() {
    let rule = |side| {
        format!(
            "The gate on the {side} side stays locked from dusk until the morning shift has signed in at the lodge."
        )
    };
    let both = format!("{} {}", rule("north"), rule("south"));
    let output = chat(
        "repetition",
        &["Rules?", &both, "And?", &format!("Also this. {}", rule("south")), "Go on."],
    );
    assert_eq!(output[3], "Also this. [same as above: The gate on the south…]");
}

#[test]
fn texts_that_differ_in_a_number_a_negation_or_a_unit_both_stay() {
    let dose = "The nurse on the night shift should give 15 mg with food and note it on the chart.";
    for (from, to) in [("15", "51"), ("should", "should not"), ("mg", "ml")] {
        let turns = ["Dose?", dose, "Again?", &dose.replace(from, to), "Go on."];
        assert_eq!(chat("repetition", &turns), turns);
    }
}

#[test]
fn requests_and_short_answers_may_repeat() {
    let request = "Send the signed lease and both sets of keys to the agent on Alder Row before Friday, and then write to the landlord so that she knows the flat is empty and the meter has been read.";
    let turns = [request, "Yes, it is booked.", request, "Yes, it is booked.", request];
    assert_eq!(chat("repetition", &turns), turns);
}

#[test]
fn code_is_pointed_to_whole_or_not_at_all() {
    let code = "```python\ndef total(rows):\n    prices = [row.price * row.count for row in rows]\n    return round(sum(prices), 2)\n```";
    let revised = format!("Now:\n{}", code.replace(", 2)", ", 3)"));
    let output = chat(
        "repetition",
        &[&format!("See:\n{code}"), &format!("It is:\n{code}"), "And?", &revised, "Go on."],
    );
    assert_eq!(output[1], "It is:\n[same as the previous code block]");
    assert_eq!(output[3], revised);
}

const BOARD: &str = "Tarvik Harbour Pilotage Board";

#[test]
fn an_alias_is_defined_late_and_retired_when_its_letters_are_taken() {
    let once = format!("We wrote to the {BOARD} about it.");
    let thrice = [once.as_str(); 3].join(" ");
    let clash = format!("THPB is also the name of a pump. {once}");
    let output = chat("alias", &[&once, &thrice, &once, "Noted.", &clash]);
    assert_eq!(output[0], once);
    assert!(output[1].starts_with(&format!("We wrote to the {BOARD} (THPB) about it.")));
    assert_eq!(output[2], "We wrote to the THPB about it.");
    assert_eq!(output[4], clash);
    let taken = ["In my notes THPB is the hot pump bypass.", &thrice, "Go on."];
    assert_eq!(chat("alias", &taken), taken);
}

/// Without a cache to keep, so that every collapse reaches the output.
fn resolve(turns: &[&str]) -> Vec<String> {
    run(&pipeline("resolution", CacheMode::Off), turns)
}

const PROPOSAL: &str = "There is a lot to weigh up here. Both have their fans. I suggest Postgres 16. Backups must run nightly.";

#[test]
fn an_agreed_thread_collapses_and_keeps_its_requirements() {
    let output = resolve(&[
        "Pick a database. It has to be free.",
        PROPOSAL,
        "Sounds good, thanks.",
        "Great!",
        "Next?",
    ]);
    assert_eq!(output[0], "Pick a database. It has to be free.");
    assert_eq!(
        output[1],
        "RESOLVED: [12 words omitted] I suggest Postgres 16. Backups must run nightly."
    );
    assert_eq!(output.len(), 3);
}

#[test]
fn a_thread_that_is_not_settled_stays() {
    for (response, next) in [
        ("I have not approved that. Wait for Ines.", "Next?"),
        ("Sounds good, but only for staging.", "Next?"),
        ("Agreed if Ines signs.", "Next?"),
        ("Approved?", "Next?"),
        ("OK.", "Next?"),
        ("Go ahead and list the others.", "Next?"),
        ("Agreed.", "Actually, use SQLite."),
        ("Agreed.", "Forget Postgres."),
        ("Let's go with Redis.", "Next?"),
        ("Sounds good. This is tentative.", "Next?"),
    ] {
        let turns = ["Pick a database.", PROPOSAL, response, "Noted.", next];
        assert_eq!(resolve(&turns), turns);
    }
}

#[test]
fn a_note_keeps_what_the_choice_entails() {
    let entails = "The old audit tables disappear.";
    let proposal = format!("{PROPOSAL} {entails}");
    let output = resolve(&["Pick one.", &proposal, "Let's go with Postgres.", "Good.", "Next?"]);
    assert!(output[1].starts_with("RESOLVED:") && output[1].ends_with(entails), "{output:?}");
}

#[test]
fn a_person_and_a_longer_name_get_no_alias() {
    let aliased = |text: &str| run(&pipeline("alias", CacheMode::Off), &[text]).remove(0);
    let person = "We wrote to Maria Elena Gonzalez Ruiz about it. ".repeat(5);
    assert_eq!(aliased(&person), person);
    let other = "Tarvik Harbour Pilotage Board of Appeal";
    let board = "We wrote to the Tarvik Harbour Pilotage Board about it. ".repeat(5);
    let output = aliased(&format!("{board}So did the {other}."));
    assert!(output.contains("(THPB)") && output.contains(other), "{output}");
}

#[test]
fn a_phrase_in_another_sense_is_not_swapped() {
    for sentence in [
        "On the other hand, there is a rash that has spread to the wrist.",
        "Check that the papers are all in order to avoid a delay at the border.",
        "She has the ability to and the will to do it for the team.",
        "The claim of the bank ranks prior to the claim of the seller.",
        "The notes of the meeting were made contemporaneously.",
        "We sang in the event that my sister had planned.",
    ] {
        assert_eq!(run(&manager("low", |_| {}), &[sentence]), [sentence]);
    }
}

#[test]
fn finished_work_is_resolved_and_its_calls_stay() {
    let call = json!({"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}});
    let report = "Done. What a long and winding search through the whole tree. I renamed drain_tank in tank.py.";
    let mut request = json!([
        {"role": "user", "content": "Rename it."},
        {"role": "assistant", "content": null, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "ok"},
        {"role": "assistant", "content": report},
        {"role": "user", "content": "Now the docs."},
        {"role": "assistant", "content": "Which page?"},
        {"role": "user", "content": "The first."},
    ]);
    let output = compress(&pipeline("resolution", CacheMode::Off), &request);
    request[3]["content"] =
        json!("RESOLVED: Done. [10 words omitted] I renamed drain_tank in tank.py.");
    assert_eq!(output, request);
}

fn fragments() -> impl Strategy<Value = String> {
    let piece = prop::sample::select(vec![
        "Sure, ",
        "here is the plan. ",
        "due to the fact that ",
        "a ",
        "large language model ",
        ADVICE,
        BOARD,
        " ",
        "\n",
        "\r\n",
        "\n\n",
        "```",
        "\"",
        "'",
        "**",
        ": ",
        "- ",
        "   - ",
        "| a  |",
        "|---|",
        "é",
        "好。",
        "Thanks! ",
        "Ana: ",
        "It is worth noting that ",
        "twenty three ",
        "Proofread ",
        "[3 words omitted]",
        "(",
    ]);
    prop::collection::vec(piece, 0..14).prop_map(|pieces| pieces.concat() + "x")
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn later_turns_never_change_earlier_ones(turns in prop::collection::vec(fragments(), 7)) {
        let stable = pipeline(&format!("{REWORDING},repetition,alias"), CacheMode::Stable);
        let whole = run(&stable, &turns);
        for length in [1, 3, 5] {
            prop_assert_eq!(&run(&stable, &turns[..length])[..], &whole[..length]);
        }
    }
}

#[test]
fn part_of_an_ordinal_or_of_a_range_is_no_quantity() {
    for text in [
        "It is the three thousand two hundred and first visit this week.",
        "It was the three thousand two hundred twentieth meeting of the club.",
        "It fell from two hundred and fifty to three hundred thousand in the year.",
    ] {
        assert_eq!(said("number_normalize", text), text);
    }
    assert_eq!(
        said("number_normalize", "It took two hundred and forty seconds to load."),
        "It took 240 seconds to load."
    );
}

#[test]
fn only_high_invents_an_alias_or_respells() {
    let text = format!(
        "We are optimising the route. {}",
        format!("We wrote to the {BOARD} about it. ").repeat(4)
    );
    let at = |preset| {
        run(
            &manager(preset, |settings| settings.disable = vec!["repetition".into()]),
            &[text.trim()],
        )
        .remove(0)
    };
    assert_eq!([at("low"), at("medium")], [text.trim(); 2]);
    assert!(at("high").contains("optimizing") && at("high").contains("(THPB)"));
    let orders =
        "We read Department Order No. 12 and then Department Order No. 14 with care. ".repeat(3);
    assert_eq!(said("alias", &orders), orders);
}

#[test]
fn a_users_dictionary_matches_whole_words_in_any_script() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("own.txt"), "über alles in der Welt -> all\r\n").unwrap();
    let config = folder.path().join("own.toml");
    std::fs::write(&config, "extends = 'low'\n[options.abbrev]\ndictionary = 'own.txt'").unwrap();
    let said =
        "They say that it is über alles in der Welt and that it is the best that they have had. ";
    let request = json!([{"role": "user", "content": said.replace("is the best", "is the best of all of the things that you can have, and the best")}]);
    let output = ctx_tests::ctxpress!(
        ["compress", "--config", config.to_str().unwrap()],
        request.to_string()
    );
    assert!(output.stdout.contains("it is all and"), "{output:?}");
}
