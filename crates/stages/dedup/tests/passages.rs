//! The stage alone, on passages in turns and in one message.

use ctx_core::{Options, Role, Turn, View};
use ctx_stage_dedup as _;
use ctx_tokens::Encoding;
use fastrand::Rng;

const TIDES: &str = "The causeway floods twice a day and stays under water for about five hours. \
    Drivers should read the posted tables before they set out from the mainland.";
const TIDES_POINTER: &str =
    "[same as above: \"The causeway floods twice … out from the mainland.\"]";
const BIRDS: &str = "Pale geese arrive in autumn and feed on the eelgrass beds until early spring, \
    when they leave for their nesting grounds in the far north.";

fn descriptor() -> &'static ctx_core::Descriptor {
    ctx_core::registered().into_iter().find(|stage| stage.name == "dedup").unwrap()
}

fn run_roles(turns: &[(Role, &str)]) -> Vec<String> {
    let count = |text: &str| Encoding::O200k.count(text);
    let turns: Vec<_> = turns
        .iter()
        .enumerate()
        .map(|(i, (role, text))| Turn::text(i, *role, text, &count))
        .collect();
    let stage = (descriptor().build)(&Options::defaults(&[], 0.0)).unwrap();
    let mut texts: Vec<_> = turns.iter().map(|turn| turn.parts[0].text.to_string()).collect();
    let view = View::new(&turns, &count);
    for (id, splices) in stage.run(&view).unwrap().splice {
        texts[id.turn] = view.spliced(id, &splices).unwrap().to_string();
    }
    texts
}

fn run<T: AsRef<str>>(texts: &[T]) -> Vec<String> {
    run_roles(&texts.iter().map(|text| (Role::User, text.as_ref())).collect::<Vec<_>>())
}

#[test]
fn the_documented_example_is_true() {
    let (before, after) = descriptor().example;
    assert_eq!(run(&[before]), [after]);
}

#[test]
fn labels_stay_even_when_they_repeat() {
    for (open, close) in [
        ("Source: guide.pdf\n", ""),
        ("Source: guide.pdf\r\n", ""),
        ("guide.pdf\n", ""),
        ("[7] ", ""),
        ("7. ", ""),
        ("Passage 7: ", ""),
        ("Result [7] (Title: Holy Island crossing times) ", ""),
        ("## Crossing\n\n", ""),
        ("<doc id=\"7\">\n", "\n</doc>"),
        ("", "\nSource: guide.pdf"),
    ] {
        let (passage, pointer) =
            (format!("{open}{TIDES}{close}"), format!("{open}{TIDES_POINTER}{close}"));
        assert_eq!(run(&[&passage, BIRDS, &passage]), [&passage, BIRDS, &pointer]);
        let stuffed = |second| format!("{passage}\n\n{BIRDS}\n\n{second}\n\nWhen is it safe?");
        assert_eq!(run(&[stuffed(&passage)]), [stuffed(&pointer)]);
    }
}

#[test]
fn overlap_goes_from_the_later_window_in_either_order() {
    let (left, right) =
        (format!("{BIRDS} {TIDES}"), format!("{TIDES} A refuge box stands halfway."));
    assert_eq!(run(&[&left, &right])[1], format!("{TIDES_POINTER} A refuge box stands halfway."));
    assert_eq!(run(&[&right, &left])[1], format!("{BIRDS} {TIDES_POINTER}"));
}

#[test]
fn a_window_cut_in_mid_sentence_is_continued() {
    let words: Vec<_> = BIRDS.split(' ').collect();
    let texts = run(&[words[..23].join(" "), words[2..].join(" ")]);
    assert_eq!(
        texts[1],
        "[same as above: \"arrive in autumn and … nesting grounds in the\"] far north."
    );
}

#[test]
fn a_sentence_that_differs_stays_whole() {
    let rule = |detail| {
        format!(
            "Under the terms agreed with the harbour trust at its last general meeting in the \
             village hall, visiting boats {detail} moor at the inner quay overnight or take on fresh \
             water from the standpipe that is next to the old lifeboat station."
        )
    };
    for pair in [
        ["may", "may not"],
        ["may not", "may"],
        ["of 9 m may", "of 12 m may"],
        ["may", "must"],
        ["only may", "may"],
        ["at -5 may", "at 5 may"],
        ["at 5 may", "at -5 may"],
    ] {
        assert_eq!(run(&pair.map(rule)), pair.map(rule));
    }
}

#[test]
fn a_pointer_that_could_mean_two_passages_is_not_written() {
    let cover = |years| {
        format!(
            "Every kettle that is sold in our shops or by post is covered for {years} years against \
             faults in the element, the switch, the lid and the cable."
        )
    };
    let texts = ["two", "three", "two"].map(cover);
    assert_eq!(run(&texts), texts);
}

#[test]
fn code_replies_and_requests_stay() {
    let code = format!("```\n{TIDES}\n```");
    assert_eq!(run(&[TIDES, &code])[1], code);
    let question = BIRDS.replace('.', "?");
    assert_eq!(run(&[&question, &question])[1], question);
    let dialogue = [(Role::User, TIDES), (Role::Assistant, TIDES), (Role::User, TIDES)];
    assert_eq!(run_roles(&dialogue), [TIDES; 3]);
}

#[test]
fn chinese_passages_are_found() {
    let passage = "读者凭借书证可在总馆和各分馆借阅图书，到期前可以在网上办理续借手续。逾期未还的图书按天收取费用。";
    let texts = run(&[format!("[1] {passage}"), format!("[2] {passage}")]);
    assert_eq!(texts[1], "[2] [same as above: \"读者凭借 … 取费用。\"]");
}

/// Follows each pointer as a reader would: the shortest earlier text with these two ends.
fn expand(output: &[String]) -> Vec<String> {
    let mut seen = String::new();
    let expand_one = |text: &String| {
        let (mut expanded, mut rest) = (String::new(), text.as_str());
        while let Some((plain, pointer)) = rest.split_once("[same as above: \"") {
            let (name, after) = pointer.split_once("\"]").unwrap();
            let (first, last) = name.split_once(" … ").unwrap();
            seen = format!("{seen}{plain}|");
            let spans = seen.match_indices(first).filter_map(|(start, _)| {
                Some(&seen[start..start + seen[start..].find(last)? + last.len()])
            });
            expanded.extend([
                plain,
                spans.filter(|span| !span.contains('|')).min_by_key(|span| span.len()).unwrap(),
            ]);
            rest = after;
        }
        seen = format!("{seen}{rest}|");
        expanded + rest
    };
    output.iter().map(expand_one).collect()
}

#[test]
fn random_windows_can_be_rebuilt_and_earlier_output_never_changes() {
    let mut rng = Rng::with_seed(6);
    let mut pointers = 0;
    for _ in 0..300 {
        let word = |index: usize| {
            let letters: String = (0..5).map(|_| rng.lowercase()).collect();
            ["The ", ""][usize::from(!index.is_multiple_of(11))].to_owned()
                + &letters
                + [".", ""][usize::from(index % 11 != 10)]
        };
        let words: Vec<_> = (0..200).map(word).collect();
        let window = |number| {
            let start = rng.usize(..140);
            format!(
                "[{number}] {}.",
                words[start..start + rng.usize(20..60)].join(" ").trim_end_matches('.')
            )
        };
        let windows: Vec<_> = (0..8).map(window).collect();
        let output = run(&windows);
        assert_eq!(expand(&output), windows);
        pointers += output.concat().matches("[same as above").count();
        assert_eq!(run(&windows[..5]), run(&windows)[..5]);
    }
    assert!(pointers > 500, "{pointers}");
}

#[test]
fn periodic_text_and_many_copies_finish() {
    let drone = "la ".repeat(300_000);
    assert_eq!(run(&[&drone, &drone]).len(), 2);
    let copies = run(&vec![TIDES; 20_000]);
    assert!(copies[1..].iter().all(|copy| copy == TIDES_POINTER));
}
