//! Dictionaries, prices and chunks as people type and save them.

use ctx_tests::{Outcome, ctxpress};

const ORDER: &str = r#"["As per our records, the mug has a stock keeping unit of its own."]"#;

/// Runs with these arguments, the last of which gets the path of a file with this content.
fn with_file(args: &[&str], content: &str) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    let mut args: Vec<String> = args.iter().map(ToString::to_string).collect();
    args.last_mut().unwrap().push_str(file.path().to_str().unwrap());
    ctxpress!(args, ORDER)
}

fn assert_names(outcome: &Outcome, cause: &str) {
    assert!(outcome.code == Some(1) && outcome.stderr.contains(cause), "{cause}: {outcome:?}");
}

#[test]
fn a_dictionary_may_have_any_line_ends_and_spacing() {
    let compress = |file: &str| with_file(&["compress", "--set", "abbrev.dictionary="], file);
    let clean =
        "# shop\nstock keeping unit -> SKU ; not after no|any\nas per our records, -> ; start\n";
    for file in [
        clean.to_owned(),
        format!("\u{feff}{}", clean.replace('\n', " \r\n\r\n")),
        clean.replace('\n', "\r"),
        clean.replace(' ', "\u{a0}"),
        clean.replace(' ', " \t"),
        clean.replace('|', " | ").replace("start", "Start;"),
    ] {
        assert_eq!(compress(&file).stdout, "[\"The mug has an SKU of its own.\"]\n", "{file:?}");
    }
    assert_names(&compress("# shop\r\nstock keeping unit -> SKU # ours"), ":2: a `#` comment");
}

#[test]
fn a_price_file_may_have_a_bare_date_and_its_slips_are_named() {
    let cost = |file: &str| with_file(&["cost", "--model", "shop-1.5", "--prices", ""], file);
    let entry = |name: &str| format!("[models.{name}]\r\ninput = 1\r\noutput = 2\r\n");
    let priced = cost(&format!("\u{feff}date = 2027-03-01\r\n{}", entry("'Shop-1.5'")));
    assert!(priced.stdout.contains("prices of 2027-03-01"), "{priced:?}");
    assert_names(&cost(&entry("shop-1.5")), "has a dot in quotes");
    assert_names(&cost(&(entry("'azure/shop-1.5'") + &entry("'shop-1.5'"))), "are one model");
}

#[test]
fn joined_files_of_chunks_are_read_and_other_layouts_are_named() {
    let joined = "\u{feff}{\"text\":\"a\"}\r\n\u{feff}{\"text\":\"b\"}\r\n";
    assert_eq!(ctxpress!(["dedup"], joined).stdout, "{\"text\":\"a\"}\n{\"text\":\"b\"}\n");
    assert_names(&ctxpress!(["dedup"], "\"a\"\r\"b\"\r"), "not in CR alone");
    assert_names(&ctxpress!(["dedup"], "{\n  \"text\": \"a\"\n}"), "whole on one line");
}
