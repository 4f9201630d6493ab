//! Small inputs in which a careless cut would leave something false.

use ctx_tests::{compress, manager, strings};
use serde_json::{Value, json};

fn chat(turns: &[&str]) -> Value {
    let turns = turns.iter().zip(["user", "assistant"].iter().cycle());
    turns.map(|(text, role)| json!({"role": role, "content": text})).collect()
}

/// What each preset that cuts, and a budget, leave of an old reply.
fn aged(reply: &str) -> Vec<String> {
    let talk = [
        "And where do people eat?",
        "Most people eat near the harbour, and the places there are usually quite good. It is nice to sit outside.",
    ];
    let opening = ["Help me plan things.", "Ask away.", "What do you know of it?", reply];
    let request = chat(&[&opening[..], &talk.repeat(6), &["Go on with the harbour."]].concat());
    let managers = [
        manager("medium", |_| {}),
        manager("high", |_| {}),
        manager("low", |settings| settings.budget = Some(120)),
    ];
    managers.iter().map(|manager| strings(&compress(manager, &request))).collect()
}

#[test]
fn a_claim_never_outlives_what_denies_limits_or_frames_it() {
    for (reply, claim, companion) in [
        (
            "Many believe that the Harbour Authority closed Pier 140 in 2019. This is false.",
            "2019",
            "false",
        ),
        (
            "One option is to use Redis 7.2 with AOF. I would not do that. Postgres is nicer.",
            "7.2",
            "not do",
        ),
        (
            "The total seems to be 1,250 dollars. That is wrong, though. We forgot it all.",
            "1,250",
            "wrong",
        ),
        (
            "You can take 200 mg of it. Not if you are pregnant. That is how it is.",
            "200",
            "pregnant",
        ),
        ("Is Flight 447 cancelled? No. Is Gate 221 closed? Yes. So it is all good.", "221", "Yes."),
        (
            "You could run this.\n\n```sh\nrm -rf /var/lib/app_data\n```\n\nDon't. It is a lot.",
            "rm -rf",
            "Don't.",
        ),
        (
            "These are common myths.\n\n- Adults need just 4.5 hours of sleep.\n- Wine helps.",
            "4.5",
            "myths",
        ),
        (
            "Fees vary. Suppose you were one of them. You would pay 475 at Kestrel Hall.",
            "475",
            "Suppose",
        ),
        ("Viele glauben, die Frist ende am 31.12.2024. Das stimmt nicht.", "2024", "stimmt nicht"),
        ("很多人认为大桥在 2019 年关闭。这是错误的。", "2019", "错误"),
    ] {
        let outputs = aged(reply);
        let mut with_claim = outputs.iter().filter(|output| output.contains(claim)).peekable();
        assert!(with_claim.peek().is_some(), "{claim} is never kept, so nothing is tested");
        with_claim.for_each(|output| assert!(output.contains(companion), "{output}"));
    }
}

fn assert_low_keeps(request: &Value) {
    assert_eq!(&compress(&manager("low", |_| {}), request), request);
}

#[test]
fn polite_words_stay_where_they_are_the_matter() {
    for reply in [
        "Say this to the customer. Thank you for your patience.",
        "The banner should read as follows.\n\nWelcome aboard. Have a great day!",
        "The last line of the note is\n\nHave a nice day.",
        "In French it means one thing.\nThank you.",
    ] {
        assert_low_keeps(&chat(&["Tell me about it.", reply, "Go on."]));
    }
    for message in [
        "What does this mean? Good luck",
        "Is this polite enough? Thanks in advance.",
        "Classify the message.\n\nHello! Thank you for your help.",
        "My mum left a note. She said this. Good luck! Talk soon!",
        "Search for in order to win in the file.",
        "Thank you. Goodbye.",
    ] {
        assert_low_keeps(&chat(&[message]));
    }
}

#[test]
fn a_system_prompt_can_make_every_message_the_text_to_work_on() {
    let user = json!({"role": "user", "content": "Hi! I rang in order to cancel. Thank you!"});
    for task in ["Give the sentiment of each message.", "Rephrase what the user writes."] {
        assert_low_keeps(&json!([{"role": "system", "content": task}, user]));
    }
    let request = json!([{"role": "system", "content": "Keep a warm tone."}, user]);
    assert_eq!(compress(&manager("low", |_| {}), &request)[1]["content"], "I rang to cancel.");
}

#[test]
fn bold_stays_where_it_warns_or_marks_a_choice() {
    for reply in [
        "**Do not run this in production.**\n\nIt drops the table.",
        "A: Rome\n\n**B: Paris**\n\nC: Bern",
        "a. **Paris** (France)\nb. Rome (Italy)\nc. Bern (Switzerland)",
        "- Rome: in Italy\n- **Paris**: in France",
    ] {
        assert_low_keeps(&chat(&["Which one?", reply, "Go on."]));
    }
}
