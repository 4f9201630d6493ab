//! Small inputs in which a careless cut would leave something false.

use ctx_tests::{compress, strings};
use ctxpress::{CacheMode, ContextManager, Settings};
use serde_json::{Value, json};

/// Without a cache to keep, so that every cut reaches the output.
fn manager(preset: &str, change: impl FnOnce(&mut Settings)) -> ContextManager {
    ctx_tests::manager(preset, |settings| {
        settings.cache = Some(CacheMode::Off);
        change(settings);
    })
}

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
        ("Beaucoup pensent que le pont a fermé en 2019. C'est faux.", "2019", "faux"),
        ("Многие думают, что мост закрыт с 2018 года. Это не так.", "2018", "не так"),
        ("Muitos dizem que custa 650 reais. Isso não é verdade.", "650", "verdade"),
        (
            "Kestrel Air refunds 250 euros. But that is only if you still have the thing.",
            "250",
            "only if",
        ),
        (
            "Why is Route 101 shut at Kestrel Hall? Because it is that time of day.",
            "101",
            "Because",
        ),
        ("Take 250 mg. For children, it is another story. Give them 125 mg.", "125", "children"),
        (
            "Well.\n\nOn Windows, do it another way.\n\nRun setup_win.exe twice.",
            "setup_win",
            "Windows",
        ),
        (
            "Well.\n\nPeople often do the following.\n\nDelete /var/lib/data_01.",
            "data_01",
            "following",
        ),
        ("Well.\n\n**Things people get to do**\n\nMix Bleach 500 with ammonia.", "500", "Things"),
        (
            "Before:\nIt took 450 ms.\n\nWhat it is like now:\nIt is nice.\nMemory use is 512 MB.",
            "512",
            "now:",
        ),
        ("A scene.\nAnna: I think so.\nBob: I think so too. I paid 4,500 euros.", "4,500", "Bob:"),
        (
            "He had a thing to say.\n\n\"Well, there it is.\nSend 900 dollars to Kestrel Bank.\nThanks.\"",
            "900",
            "to say",
        ),
        ("So:\n\n$$\n3x + 575 = 20\n$$\n\nThis gives:\n\n\\[\n3x = 15\n\\]", "575", "20\n$$"),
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

#[test]
fn working_keeps_the_result_that_it_leads_to() {
    for result in ["In total you owe 92 dollars.", "So you owe 92 dollars.", "Final answer: 92"] {
        let outputs =
            aged(&format!("The price is 120 dollars. The coupon takes off 28 dollars.\n{result}"));
        outputs[..2].iter().for_each(|output| assert!(output.contains(result), "{output}"));
    }
}

#[test]
fn an_instruction_may_be_a_question_or_in_another_language() {
    let talk =
        ["And where do people eat?", "Most people eat near the harbour, which is nice."].repeat(4);
    for (rule, reply) in [
        ("Can you keep it under 50 words?", "Shorter it is."),
        ("How about we use metric instead?", "Metric it is."),
        ("Could the answers be less chatty?", "Sure."),
        ("Kannst du mich duzen?", "Klar."),
        ("Réponds toujours en français.", "Bien."),
        ("Всегда пиши коротко.", "Ладно."),
    ] {
        let request =
            chat(&[&talk[..], &[rule, reply], &talk, &["Go on with the harbour."]].concat());
        for manager in
            [manager("high", |_| {}), manager("low", |settings| settings.budget = Some(85))]
        {
            let output = strings(&compress(&manager, &request));
            assert!(output.contains(rule) && output.contains("omitted"), "{output}");
        }
    }
}

#[test]
fn a_move_keeps_the_scene_that_it_is_made_in() {
    let scene = "You come to a big room. There is a thing in the corner, and it looks at you. It is not a good place to be.";
    for (ending, next) in
        [("", "I swing my sword twice."), (" Your turn.", "Swing the sword twice.")]
    {
        let request = chat(&["Run a dungeon.", &format!("{scene}{ending}"), next]);
        assert_eq!(compress(&manager("high", |_| {}), &request), request);
    }
}

#[test]
fn replies_in_a_fixed_form_stay_whole() {
    let action =
        "Forward this ticket to the customer care team. They will call back within one day.";
    for reply in
        [format!("Label: negative\nAction: {action}"), format!("<answer>\n{action}\n</answer>")]
    {
        let request =
            chat(&["It broke.", &reply, "It is late.", &reply, "It leaks.", &reply, "It hums."]);
        for preset in ["low", "medium", "high"] {
            assert_eq!(compress(&manager(preset, |_| {}), &request), request);
        }
    }
}

#[test]
fn a_pointer_never_stands_for_a_stock_answer_or_part_of_a_table() {
    let refusal = "I can only answer questions about your account, your orders and your bills.";
    assert_low_keeps(&chat(&["The weather?", refusal, "A joke?", refusal, "A song?"]));
    let board =
        |row| format!("| a | b | c | d | e | f |\n|-|-|-|-|-|-|\n| r | n | b | q | k | b |\n{row}");
    assert_low_keeps(&chat(&["Play.", &board("| p | p |"), "e4", &board("| p | P |"), "e5"]));
}

#[test]
fn a_pointer_to_several_items_takes_in_their_first_marker() {
    let ask = |land| {
        format!(
            "Which is the capital of {land}?\nA) The city on the coast\nB) The city in the hills\nC) The town by the lake"
        )
    };
    let output = compress(
        &manager("low", |_| {}),
        &chat(&["Quiz me.", &ask("Peru"), "A", &ask("Chad"), "B"]),
    );
    assert_eq!(
        output[3]["content"],
        "Which is the capital of Chad?\n[same as above: A) The city on the … the lake]"
    );
}

#[test]
fn what_a_user_pastes_keeps_its_words() {
    let words = "To be honest, we are unable to pay prior to May. Have a great day!";
    for lead in [
        "This came from Tom:\n\n",
        "Is he honest? He wrote: ",
        "Dear Sam,\n\n",
        "Subject: Rent\n\n",
    ] {
        assert_low_keeps(&chat(&[&format!("{lead}{words}")]));
    }
    let output = compress(
        &manager("low", |_| {}),
        &chat(&["I wanted to let you know that we are unable to pay."]),
    );
    assert_eq!(output[0]["content"], "We cannot pay.");
}

#[test]
fn columns_keep_their_spaces() {
    assert_low_keeps(&chat(&["Name     No.  City\nAnnabel  12   Rome"]));
}

#[test]
fn numbers_are_respelt_in_a_users_own_words_but_not_in_pasted_text() {
    let stages = Some(vec!["number_normalize".to_owned()]);
    let manager = manager("low", |settings| settings.stages = stages);
    let said = "We sold three hundred and forty of the lamps.";
    let request = chat(&[&format!("{said} Here is the note:\n{said}")]);
    let expected = format!("We sold 340 of the lamps. Here is the note:\n{said}");
    assert_eq!(compress(&manager, &request), chat(&[&expected]));
}
