//! `ctxpress dedup`, and the stage in the `rag_doc` profile.

use ctx_tests::{ctxpress, strings};
use serde_json::{Value, json};

const SHORT: &str = "The ferry leaves at noon daily.";
const LONG: &str = "The ferry leaves at noon daily. Bicycles go free.";
const OTHER: &str = "Dogs stay on deck.";

fn output(args: &[&str], input: &Value) -> Value {
    let outcome = ctxpress!(args, input.to_string());
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    serde_json::from_str(&outcome.stdout).unwrap()
}

#[test]
fn flags_choose_what_stays() {
    let chunks = json!([SHORT, LONG, OTHER]);
    assert_eq!(output(&["dedup"], &chunks), json!([LONG, OTHER]));
    assert_eq!(output(&["dedup", "--strategy", "first"], &chunks), json!([SHORT, OTHER]));
    assert_eq!(output(&["dedup", "--n", "7"], &chunks), chunks);
    assert_eq!(output(&["dedup", "--similarity-threshold", "0"], &chunks), json!([LONG, OTHER]));
    let all_pair = ["dedup", "--similarity-threshold", "0", "--removal", "group"];
    assert_eq!(output(&all_pair, &chunks), json!([LONG]));
    assert_eq!(output(&["dedup"], &json!([])), json!([]));

    let fares = json!([format!("{LONG} Cars pay 12"), format!("{LONG} Cars pay 15")]);
    assert_eq!(output(&["dedup"], &fares), fares);
    assert_eq!(output(&["dedup", "--removal", "group"], &fares), json!([fares[0]]));
}

#[test]
fn lines_come_back_byte_for_byte() {
    let line = |text| format!("{{\"z\": 1.50, \"body\": \"{text}\", \"a\": \"\\u00e9\"}}");
    let input = format!("\u{feff}{}\r\n\n{}\n\"{OTHER}\"", line(SHORT), line(LONG));
    for args in
        [&["dedup", "--key", "body"][..], &["dedup", "--key", "body", "--jsonl", "--threads", "1"]]
    {
        let outcome = ctxpress!(args, &input);
        assert_eq!(outcome.stdout, format!("{}\n\"{OTHER}\"\n", line(LONG)));
        assert_eq!(outcome.stderr, "ctxpress: 3 chunks, 1 redundant, 2 kept\n");
    }
}

#[test]
fn the_report_lists_pairs_and_groups() {
    let report = output(&["dedup", "--report"], &json!([{"text": SHORT}, OTHER, {"text": LONG}]));
    assert_eq!(report["pairs"][0]["indices"], json!([0, 2]));
    assert_eq!(report["groups"][0]["representative"], 2);
    assert_eq!(report["removable_indices"], json!([0]));
}

#[test]
fn bad_input_is_named_and_nothing_is_printed() {
    for (flags, input, message) in [
        (
            &["--key", "body"][..],
            "\"a\"\n\n{\"text\": \"b\"}",
            "line 3: the key \"body\" is missing",
        ),
        (&[], "[\"a\", {\"text\": 7}]", "index 1: the key \"text\" does not hold a string"),
        (&[], "[null]", "index 0: a chunk must be a JSON string or object"),
        (&[], "[\"a\"", "not valid JSON"),
        (&["--similarity-threshold", "1.5"], "[]", "similarity threshold must be between 0 and 1"),
        (&["--containment-threshold", "-1"], "[]", "containment threshold must be between 0 and 1"),
        (&["--n", "0"], "[]", "n must be at least 1"),
        (&["--strategy", "last"], "[]", "`longest` or `first`"),
    ] {
        let outcome = ctxpress!([&["dedup"], flags].concat(), input);
        assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
        assert!(outcome.code != Some(0) && outcome.stdout.is_empty());
    }
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    // Reading it would end in another error, since it is not UTF-8.
    std::io::Write::write_all(&mut file, b"\xff").unwrap();
    file.as_file().set_len(3 << 30).unwrap();
    let outcome = ctxpress!(["dedup", file.path().to_str().unwrap()], "");
    assert!(outcome.stderr.contains("larger than 2 GiB"), "{}", outcome.stderr);
}

#[test]
fn the_rag_profile_removes_overlap_and_keeps_every_sentence_and_label() {
    let sentences = [
        "The causeway floods twice a day and stays under water for about five hours.",
        "Drivers should read the posted tables before they set out from the mainland.",
        "A refuge box on stilts stands halfway across for walkers caught by the tide.",
        "Pale geese arrive in autumn and feed on the eelgrass beds until early spring.",
    ];
    let windows = [
        format!("Source: a.pdf\n{}", sentences[..3].join(" ")),
        format!("Source: b.pdf\n{}", sentences[1..].join(" ")),
    ];
    let contents = [&windows[0], &windows[1], "When is it safe to cross?"];
    let user = |content: &str| json!({"role": "user", "content": content});
    for request in [json!(contents.map(user)), json!([user(&contents.join("\n\n"))])] {
        let text =
            strings(&output(&["compress", "--type", "rag_doc", "--preset", "low"], &request));
        for once in sentences.iter().chain(&[
            "Source: a.pdf",
            "Source: b.pdf",
            "[same as above: ",
            contents[2],
        ]) {
            assert_eq!(text.matches(once).count(), 1, "{once:?} in {text}");
        }
    }
}
