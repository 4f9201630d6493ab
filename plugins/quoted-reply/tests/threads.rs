//! The stage, linked in, on small threads.

use ctx_plugin::{Options, Role, Turn, View};
use ctx_plugin_quoted_reply::QUOTED_REPLY;

const ASKS: &str =
    "Hello,\n\nMy kettle trips the fuse as soon as I switch it on.\n\nCan I return it?";
const SIGNED: &str = "Kind regards,\nThe support desk\nWeekdays 9 to 5";

/// The messages after the stage. The user and the assistant take turns.
fn run<T: AsRef<str>>(messages: &[T]) -> Vec<String> {
    let count = |text: &str| text.len();
    let turn = |(i, text): (usize, &T)| {
        Turn::text(i, [Role::User, Role::Assistant][i % 2], text.as_ref(), &count)
    };
    let turns: Vec<_> = messages.iter().enumerate().map(turn).collect();
    let stage = (QUOTED_REPLY.build)(&Options::defaults(QUOTED_REPLY.options, 0.0)).unwrap();
    let mut texts: Vec<_> = messages.iter().map(|text| text.as_ref().to_owned()).collect();
    for (id, text) in stage.run(&View::new(&turns, &count)).unwrap().replace {
        texts[id.turn] = text;
    }
    texts
}

fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_documented_example_is_true() {
    let (before, after) = QUOTED_REPLY.example;
    assert_eq!(run(&[before.split_once("> ").unwrap().1, before])[1], after);
}

#[test]
fn nested_history_goes_with_either_line_ending() {
    let answer = format!("Yes.\n\nOn Monday, you wrote:\n{}", quoted(ASKS));
    let thanks = format!("Good.\n\nOn Tuesday, support wrote:\n{}", quoted(&answer));
    for ending in ["\n", "\r\n"] {
        let texts = run(&[ASKS, &answer, &thanks].map(|text| text.replace('\n', ending)));
        assert_eq!(
            texts[2],
            "Good.\n\nOn Tuesday, support wrote:\n> [quoted above]".replace('\n', ending)
        );
    }
}

#[test]
fn rewrapped_text_goes_and_unseen_text_stays() {
    let answer =
        "Yes.\n\n> My kettle trips the fuse as\n> soon as I switch it on.\n>\n> I paid 30 euros.";
    assert_eq!(run(&[ASKS, answer])[1], "Yes.\n\n> [quoted above]\n>\n> I paid 30 euros.");
}

#[test]
fn an_answer_in_line_keeps_its_question() {
    let in_line =
        "> My kettle trips the fuse as soon as I switch it on.\nSorry.\n\n> Can I return it?\nYes.";
    assert_eq!(run(&[ASKS, in_line])[1], in_line);
    let below = format!("{}\n\nYes.", quoted(ASKS));
    assert_eq!(run(&[ASKS, &below])[1], "> [quoted above]\n\nYes.");
}

#[test]
fn code_and_prompts_stay() {
    let fenced = format!("```\n{}\n```", quoted(ASKS));
    assert_eq!(run(&[ASKS, &fenced])[1], fenced);
    let session = "Try:\n\n>>> import kettle\n>>> kettle.boil()";
    assert_eq!(run(&[session, session]), [session; 2]);
}

#[test]
fn a_signature_goes_only_when_it_repeats_the_senders_last() {
    let (first, second) =
        (format!("Yes.\n\n{SIGNED}"), format!("Done.\n{SIGNED}\n\nYou wrote:\n> Now?"));
    let texts = run(&[ASKS, &first, "Now?", &second]);
    assert_eq!([&texts[1], &texts[3]], [&first, "Done.\n\nYou wrote:\n> [quoted above]"]);

    let colleague = "Taking over.\n\n-- \nThe returns desk";
    let thread = [ASKS, &first, "Well?", colleague, "And?", &first];
    assert_eq!(run(&thread), thread);
}
