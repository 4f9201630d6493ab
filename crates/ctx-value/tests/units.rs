//! Splitting texts into units, and writing them back with some removed.

use ctx_core::Text;
use ctx_value::{Form, GAP, render, units};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn text(string: &str) -> Text {
    Text::new(string.to_owned(), 0)
}

fn keeping(source: &str, form: Form, keep: impl Fn(usize, &str) -> bool) -> String {
    let text = text(source);
    let units = units(&text, form);
    let kept = render(source, form, units, |unit| keep(unit, &source[units[unit].range.clone()]));
    kept.unwrap_or_else(|| source.to_owned())
}

/// Removes the units that mention a zebra.
fn cut(source: &str, form: Form) -> String {
    keeping(source, form, |_, unit| !unit.to_lowercase().contains("zebra"))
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
        ("One here. Zebra ran. Zebra hid. Two here.", "One here. […] Two here."),
        ("One here. […] Zebra again. Two here.", "One here. […] Two here."),
        ("1. **Cost**: Zebra fares.\n2. Time: Ten days.", "1. **Cost**: […]\n2. Time: Ten days."),
        ("1. Go north. Zebra ran.\n\nZebra hid. Then rest.", "1. Go north.\n\n[…] Then rest."),
        ("```\nkeep()\n```\n\nZebra note.", "```\nkeep()\n```\n\n[…]"),
        ("Run this:\n```\na = 1\nzebra()\n```\nDone now.", "Run this: […]\nDone now."),
        ("| a | b |\n|---|---|\n| zebra | 1 |\n| c | 2 |", "| a | b |\n|---|---|\n[…]\n| c | 2 |"),
        ("今天下雨。zebra在跑。明天晴。", "今天下雨。[…]明天晴。"),
    ] {
        assert_eq!(cut(source, Form::Prose), expected);
    }
}

#[test]
fn a_unit_depends_on_what_it_would_be_misread_without() {
    let source = "## Unsafe\nAcid burns. It stains too.\n\nNever do these:\n- Mix them.\n\n\
                  | part | mm |\n|---|---|\n| bolt | 8 |\n\nInes: Hello all. Lunch is late.";
    for (needle, parent) in [
        ("Acid", "## Unsafe"),
        ("stains", "Acid burns."),
        ("Mix", "Never do these:"),
        ("bolt", "| part | mm |\n|---|---|"),
        ("Lunch", "Ines:"),
    ] {
        assert_eq!(parent_of(source, needle).as_deref(), Some(parent));
    }
}

#[test]
fn line_counts_add_up_across_cuts() {
    let source = "start\nzebra 1\n[40 routine lines left out]\nzebra 2\nend";
    assert_eq!(cut(source, Form::Output), "start\n[42 lines left out]\nend");
    assert_eq!(cut("zebra\nzebra\n", Form::Output), "[2 lines left out]");
}

#[test]
fn json_is_cut_by_members() {
    let source = r#"[{"a":1},{"a":"zebra"},"[5 items left out]",{"a":3}]"#;
    assert_eq!(cut(source, Form::Output), r#"[{"a":1},"[6 items left out]",{"a":3}]"#);
    let source = r#"{"a":"zebra","b":2,"c":"zebra","d":4, "e":"zebra"}"#;
    assert_eq!(cut(source, Form::Output), r#"{"$left_out":"[3 fields left out]","b":2,"d":4}"#);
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
        let output = keeping(&source, form, mask(bits));
        let (mut covered, mut rest) = (0, output.as_str());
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
        let mut json = format!(r#"{{"ok":true,"body":"{long}","rows":[{rows}],"next":null}}"#);
        for bits in bits {
            json = keeping(&json, Form::Output, mask(bits));
            prop_assert!(json == GAP || serde_json::from_str::<serde_json::Value>(&json).is_ok(), "{json}");
        }
    }
}
