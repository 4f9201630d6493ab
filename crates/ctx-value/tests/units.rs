//! Splitting texts into units, and writing them back with some removed.

use ctx_core::Text;
use ctx_value::{Form, inseparable, units};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn text(string: &str) -> Text {
    Text::new(string.to_owned(), 0)
}

fn keeping(text: &Text, form: Form, keep: impl Fn(usize, &str) -> bool) -> Text {
    let units = units(text, form);
    let splices = ctx_value::cut(text, units, |unit| keep(unit, &text[units[unit].range.clone()]));
    text.spliced(splices, false, |_| 0).expect("the splices do not overlap")
}

/// Removes the units that mention a zebra, and then those that mention a yak.
fn cut(source: &str, form: Form) -> String {
    let without =
        |text, animal| keeping(&text, form, |_, unit| !unit.to_lowercase().contains(animal));
    ["zebra", "yak"].into_iter().fold(text(source), without).to_string()
}

fn parent_of(source: &str, needle: &str) -> Option<String> {
    let text = text(source);
    let units = units(&text, Form::Prose);
    let unit = units.iter().find(|unit| source[unit.range.clone()].contains(needle)).unwrap();
    unit.parent.map(|parent| source[units[parent].range.clone()].to_owned())
}

#[test]
fn prose_gaps_are_marked_once_and_keep_the_layout() {
    for (source, expected) in [
        ("One here. Zebra ran. Zebra hid. Two here.", "One here. [4 words omitted] Two here."),
        ("One here. Zebra ran. Yak ran too. Two here.", "One here. [5 words omitted] Two here."),
        (
            "1. **Cost**: Zebra fares.\n2. Time: Ten.",
            "1. **Cost**: [2 words omitted]\n2. Time: Ten.",
        ),
        ("1. Go. Zebra ran.\n\nZebra hid. Rest now.", "1. Go.\n\n[4 words omitted] Rest now."),
        ("```\nkeep()\n```\n\nZebra note.", "```\nkeep()\n```\n\n[2 words omitted]"),
        ("Run this:\n```\nzebra()\n```\nDone now.", "Run this:\n[3 words omitted]\nDone now."),
        (
            "今天下雨。我们的大zebra在草原上跑。明天晴。",
            "今天下雨。[15 characters omitted]明天晴。",
        ),
    ] {
        assert_eq!(cut(source, Form::Prose), expected);
    }
}

#[test]
fn a_unit_depends_on_what_it_would_be_misread_without() {
    let source = "## Unsafe\nAcid burns. It stains too.\n\nHowever, wash.\n\nNever do these:\n- Mix them.\n\n\
                  | part | mm |\n|---|---|\n| bolt | 8 |\n\nInes: Hello all. Lunch is late.";
    for (needle, parent) in [
        ("Acid", "## Unsafe"),
        ("stains", "Acid burns."),
        ("However", "It stains too."),
        ("Mix", "Never do these:"),
        ("bolt", "| part | mm |\n|---|---|"),
        ("Lunch", "Ines:"),
    ] {
        assert_eq!(parent_of(source, needle).as_deref(), Some(parent));
    }
}

#[test]
fn tables_quotations_titles_and_unfenced_programs_are_inseparable() {
    for whole in [
        "| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |",
        "She wrote, “Come home.\n\nThe roof is done. Bring bread.”",
        "1. Salt Roads: A History of Northern Trade",
        "Read **Oh No! Here It Comes** first.",
        "uses tools\n\nx = f(1)\n\nend\n\nprint(x)",
    ] {
        let text = text(&format!("Look at this.\n\n{whole}\n\nThat is all."));
        let units = units(&text, Form::Prose);
        assert!(units.len() > 3, "{whole}");
        assert!(inseparable(&text, units).contains(&(1..units.len() - 1)), "{whole}");
    }
}

#[test]
fn line_counts_add_up_across_cuts_and_ignore_what_looks_like_a_marker() {
    let source = "start\nzebra 1\nyak 1\n[40 lines omitted] yak\nzebra 2\nend";
    assert_eq!(cut(source, Form::Output), "start\n[4 lines omitted]\nend");
}

#[test]
fn json_is_cut_by_members() {
    let source = r#"[{"a":1},{"a":"zebra"},"zebra","yak",{"a":3}]"#;
    assert_eq!(cut(source, Form::Output), r#"[{"a":1},"[3 items omitted]",{"a":3}]"#);
    let source = r#"{"y":"yak","x":1,"a":"zebra","b":2,"c":"zebra","d":4, "e":"yak"}"#;
    assert_eq!(cut(source, Form::Output), r#"{"x":1,"$omitted":"[4 fields omitted]","b":2,"d":4}"#);
}

fn mask(bits: u64) -> impl Fn(usize, &str) -> bool {
    move |unit, _| bits >> (unit % 64) & 1 == 1
}

const PIECES: &str = "(\n|\n\n|```|  |- |1\\. |1、|# |> |\\||--|\\*\\*|: |：| - |\\[…\\]|\\[1 May 2020\\]|It is so\\. |Word|é|好。| ){0,40}";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 2000, ..Default::default() })]

    #[test]
    fn units_cover_the_text_and_kept_ones_survive(source in PIECES, bits: u64, lines: bool) {
        let (text, form) = (text(&source), if lines { Form::Output } else { Form::Prose });
        let output = keeping(&text, form, mask(bits));
        let (mut covered, mut rest) = (0, &*output);
        for (index, unit) in units(&text, form).iter().enumerate() {
            prop_assert!(source[covered..unit.range.start].trim().is_empty());
            prop_assert!(unit.parent.is_none_or(|parent| parent < index));
            covered = unit.range.end;
            if mask(bits)(index, "") && !unit.is_gap() {
                let after = rest.split_once(source[unit.range.clone()].trim());
                prop_assert!(after.is_some(), "{output:?}");
                rest = after.unwrap().1;
            }
        }
        prop_assert!(source[covered..].trim().is_empty());
    }

    #[test]
    fn cut_json_still_parses(
        long in "(word |One\\. |\\\\\\\\|\\\\n|\\\\\"|\\\\ud83d\\\\ude00|é|,){150,400}",
        rows in 1..60usize,
        bits: [u64; 2],
    ) {
        let rows = vec![r#"{"id":17,"tags":["a","b"]}"#; rows].join(", ");
        let mut json = text(&format!(r#"{{"ok":true,"body":"{long}","rows":[{rows}],"next":null}}"#));
        for bits in bits {
            json = keeping(&json, Form::Output, mask(bits));
            prop_assert!(serde_json::from_str::<serde_json::Value>(&json).is_ok(), "{json:?}");
        }
    }
}
