//! The forms of the `dense` stage. Each lossless one is read back by code that it shares nothing with.

use std::collections::BTreeMap;

use ctx_tests::{compress, manager, seeded};
use proptest::prelude::*;
use proptest::sample::select;

use crate::{fresh, lines, samples, shell, tool_loop};

type Record = BTreeMap<String, String>;

/// A result after this stage alone.
fn dense(text: &str) -> String {
    let manager = manager("low", |settings| settings.stages = Some(vec!["dense".into()]));
    let output = compress(&manager, &tool_loop(&[shell("make it", text)]));
    output[2]["content"].as_str().unwrap().to_owned()
}

/// Checks that `read` gets each value back from what `write` printed, and that most were rewritten.
fn round_trip<T: Strategy<Value: PartialEq>>(
    values: T,
    write: impl Fn(&T::Value) -> String,
    read: impl Fn(&str) -> T::Value,
) {
    let rewritten = std::cell::Cell::new(0);
    proptest!(seeded(100), |(value in values)| {
        let text = write(&value);
        let dense = dense(&text);
        if dense != text {
            rewritten.set(rewritten.get() + 1);
            prop_assert_eq!(read(&dense), value, "{}", dense);
        }
    });
    assert!(rewritten.get() > 40, "only {} were rewritten", rewritten.get());
}

fn records(
    names: [&'static str; 4],
    values: &'static [&'static str],
) -> impl Strategy<Value = Vec<Record>> {
    let cells = (select(values), select(values), prop::option::weighted(0.8, select(values)));
    let record = cells.prop_map(move |(a, b, c)| {
        let fields = names.iter().zip([Some(a), Some(b), Some("north"), c]);
        fields.filter_map(|(name, value)| Some((name.to_string(), value?.to_owned()))).collect()
    });
    prop::collection::vec(record, 8..16)
}

fn read_records(dense: &str) -> Vec<Record> {
    let mut lines = dense.lines().map(str::trim_start).filter(|line| !line.starts_with('<'));
    let note = lines.next().unwrap().strip_suffix(']').unwrap();
    let shared = note.split_once("each has ").into_iter().flat_map(|(_, all)| all.split('|'));
    let shared: Vec<_> = shared.map(|field| field.split_once('=').unwrap()).collect();
    let names: Vec<&str> = lines.next().unwrap().split('|').collect();
    let record = |row: &str| {
        let fields = names.iter().copied().zip(row.split('|')).chain(shared.iter().copied());
        fields.filter(|field| !field.1.is_empty()).map(|(k, v)| (k.into(), v.into())).collect()
    };
    lines.map(record).collect()
}

#[test]
fn yaml_records_read_back() {
    let values = &["null", "'007'", "1.10", "two words", "\"a: b\"", "[x, y]", "é # why", "~"];
    let write = |all: &Vec<Record>| {
        let field = |(name, value): (&String, &String)| match name.split_once('.') {
            Some((outer, inner)) => format!("{outer}:\n    {inner}: {value}"),
            None => format!("{name}: {value}"),
        };
        lines(all.len(), |n| {
            format!("- {}", all[n].iter().map(field).collect::<Vec<_>>().join("\n  "))
        })
    };
    round_trip(
        records(["identifier", "owner.name", "site", "remark"], values),
        write,
        read_records,
    );
}

#[test]
fn xml_records_read_back() {
    let write = |all: &Vec<Record>| {
        let pump = |record: &Record| {
            let children =
                record.iter().skip(1).map(|(name, value)| format!("<{name}>{value}</{name}>"));
            format!("<pump id='{}'>{}</pump>", record["@id"], children.collect::<String>())
        };
        format!("<pumps>{}</pumps>", all.iter().map(pump).collect::<String>())
    };
    let values = &["007", "a &amp; b", "two words", "é", "x=y"];
    round_trip(records(["@id", "owner", "site", "remark"], values), write, read_records);
}

#[test]
fn what_is_no_table_stays() {
    for text in [
        samples::yaml_records().replace("North Works", "'North"),
        samples::yaml_records().replace("North Works", "a: b: c"),
        samples::yaml_records().replace("North Works", "|\n    North"),
        samples::yaml_records().replace("North Works", "").replace(": \n", ":\n"),
        samples::yaml_records().replace("intake", "in|take"),
        samples::xml_records().replace("</pumps>", "</pump>"),
        samples::xml_records().replace("</part>", "</part> or so"),
        samples::xml_records().replace("</part>", "</part><!-- old -->"),
        samples::box_table().replace("mixer", "mi|er"),
        "<a>".repeat(50_000) + &"</a>".repeat(50_000),
    ] {
        assert_eq!(dense(&text), text);
    }
}

#[test]
fn padded_tables_read_back() {
    let cell = || select(vec!["", "7", "Up 3 days", "seal", "0.0.0.0:80"]).prop_map(str::to_owned);
    let rows = || prop::collection::vec(("[a-z]{3,9}", cell(), "[a-z]{1,4}"), 6..12);
    let read = |dense: &str| {
        let row = |line: &str| {
            let cells: Vec<&str> =
                line.split(if dense.contains('|') { '|' } else { ' ' }).collect();
            (cells[0].to_owned(), cells[1].to_owned(), cells[2].to_owned())
        };
        dense.lines().skip(1).filter(|line| *line != "-|-").map(row).collect()
    };
    for (bar, rule) in [("", ""), ("|", "+-------+-------+\n"), ("│", "├───────┼───────┤\n")]
    {
        let line = |a: &str, b: &str, c: &str| {
            format!("{bar} {a:12} {bar} {b:12} {bar} {c:>6} {bar}").trim().to_owned() + "\n"
        };
        let write = |rows: &Vec<(String, String, String)>| {
            let rows: String = rows.iter().map(|(a, b, c)| line(a, b, c)).collect();
            format!("{rule}{}{rule}{rows}{rule}", line("NAME", "STATE", "SITE"))
        };
        round_trip(rows(), write, read);
    }
}

#[test]
fn indentation_in_a_cell_stays() {
    let row = |n: usize| format!("| {n}  | {:24} |", format!("{}SCAN", " ".repeat(n)));
    let plan = format!(
        "| Id | Operation                |\n|----|--------------------------|\n{}",
        lines(4, row)
    );
    assert_eq!(dense(&plan), "Id|Operation\n-|-\n0|SCAN\n1| SCAN\n2|  SCAN\n3|   SCAN\n");
}

#[test]
fn blame_reads_back() {
    let commits =
        ["6a4f2e1a (Ines (QA) 2026-01-02 09:51:03 +0100", "^34c46ed (Bo 2025-11-30 17:03:59 -0800"];
    let code = select(vec!["", "    open();", "\tf(a) (b)", "}"]).prop_map(str::to_owned);
    let write = |all: &Vec<(usize, String)>| {
        lines(all.len(), |n| format!("{} {:3}) {}", commits[all[n].0], n + 1, all[n].1))
    };
    let read = |dense: &str| {
        let (mut all, mut stated, mut commit) = (Vec::new(), Vec::new(), 0);
        for line in dense.lines() {
            let Some(note) = line.strip_prefix("[L").and_then(|note| note.strip_suffix(']')) else {
                all.push((commit, line.to_owned()));
                continue;
            };
            let (numbers, about) = note.split_once(' ').unwrap();
            assert_eq!(numbers.split('-').next(), Some(&*(all.len() + 1).to_string()));
            stated.push(about.replacen(' ', " (", 1));
            let whole = stated.iter().find(|known| known.starts_with(&about[..8])).unwrap();
            commit = commits.iter().position(|known| known == whole).unwrap();
        }
        all
    };
    round_trip(prop::collection::vec((0..2usize, code), 4..20), write, read);
}

#[test]
fn a_log_of_commits_reads_back() {
    let authors = ["Ines <ines@example.com>", "Ines <id@example.org>", "Bo Lind <bo@example.com>"];
    let write = |all: &Vec<usize>| {
        lines(all.len(), |n| {
            format!(
                "commit {n:040}\nAuthor: {}\nDate:   Mon Feb 2 2026\n\n    Seal it\n",
                authors[all[n]]
            )
        })
    };
    let read = |dense: &str| {
        let mut all: Vec<usize> = Vec::new();
        for (_, author) in dense.lines().filter_map(|line| line.split_once(", Mon Feb 2 2026, by "))
        {
            let known =
                all.iter().rev().copied().chain(0..3).find(|at| authors[*at].starts_with(author));
            all.push(known.unwrap());
        }
        assert_eq!(dense.matches("\n    Seal it\n").count(), all.len());
        all
    };
    round_trip(prop::collection::vec(0..3usize, 3..9), write, read);
}

#[test]
fn a_page_snapshot_reads_back() {
    let nodes = vec![
        "link \"Say [ref=e1] \\\"now\\\"\" [ref=e7] [cursor=pointer]:",
        "paragraph [ref=f1e8]: see [ref=e2] *",
        "heading \"A: b\" [level=1] [ref=e9]",
        "text: not [ref=e3]",
    ];
    let nodes = prop::collection::vec((0..3usize, select(nodes).prop_map(str::to_owned)), 30..40);
    let write = |all: &Vec<(usize, String)>| {
        lines(all.len(), |n| format!("{}- {}", "  ".repeat(all[n].0), all[n].1))
    };
    let read = |dense: &str| {
        let node = |line: &str| {
            let body = line.trim_start().replace("]*", "] [cursor=pointer]");
            (
                (line.len() - line.trim_start().len()) / 2,
                body.replace(" [e", " [ref=e").replace(" [f1", " [ref=f1"),
            )
        };
        dense.lines().skip(1).map(node).collect()
    };
    round_trip(nodes, write, read);
}

#[test]
fn findings_read_back() {
    let messages = [
        "E501 line too long for this project",
        "warning: the variable is never read",
        "error: no such name",
    ];
    let write = |all: &BTreeMap<(usize, usize), usize>| {
        all.iter()
            .map(|((file, line), said)| format!("src/f{file}.py:{line}:1: {}\n", messages[*said]))
            .collect()
    };
    let read = |dense: &str| {
        let (mut all, mut said) = (BTreeMap::new(), 0);
        for line in dense.lines() {
            let places = line.strip_prefix("  [the same at ").unwrap_or_else(|| {
                said = messages.iter().position(|message| line.ends_with(message)).unwrap();
                line.split(' ').next().unwrap()
            });
            assert!(said != 2 || !line.contains("the same"), "an error lost its own line");
            let mut file = 0;
            for place in places.split(' ') {
                let (name, position) = place.split_once(':').unwrap();
                file = name.get(5..6).map_or(file, |number| number.parse().unwrap());
                all.insert((file, position.split(':').next().unwrap().parse().unwrap()), said);
            }
        }
        all
    };
    round_trip(
        prop::collection::btree_map((0..3usize, 1..90usize), 0..3usize, 10..60),
        write,
        read,
    );
}

#[test]
fn a_repeated_warning_keeps_its_places_and_loses_its_quotations_at_medium() {
    let thinned = fresh("medium", &samples::gcc());
    assert!(
        thinned.contains("[the same at pump.c:8:9 :13:9 :18:9 :23:9 :28:9 :33:9 :38:9]"),
        "{thinned}"
    );
    assert_eq!(thinned.matches("open_valve").count(), 1);
    assert!(!fresh("low", &samples::gcc()).contains("omitted"));
}

#[test]
fn binary_base64_goes_at_medium_and_other_long_words_stay() {
    let binary = "iVBORw0KGgoAAAANSUhEUgAAA9k/8+f3".repeat(95);
    let wrapped = lines(40, |n| binary[76 * n..76 * (n + 1)].to_owned());
    for (blob, count) in [(binary.as_str(), 3040), (wrapped.trim_end(), 3079)] {
        let printed = format!("the logo:\n{blob}\ndone");
        assert_eq!(
            fresh("medium", &printed),
            format!("the logo:\n[{count} characters omitted: base64]\ndone")
        );
        assert!(!fresh("low", &printed).contains("omitted"));
    }
    let in_json = fresh("medium", &serde_json::json!({ "id": 7, "image": binary }).to_string());
    assert_eq!(in_json, r#"{"id":7,"image":"[3040 characters omitted: base64]"}"#);
    let text = "VGhlIHB1bXAgaXMgb2ZmIDEy".repeat(120);
    for kept in [
        text,
        "ACGT".repeat(900),
        format!("token: eyJh.{binary}.c2ln"),
        format!("-----BEGIN KEY-----\n{binary}"),
    ] {
        assert_eq!(fresh("high", &kept), kept);
    }
}

#[test]
fn a_page_in_a_json_field_becomes_text_unless_it_is_a_file() {
    let page = format!(
        "<!doctype html><html><body>{}</body></html>",
        "<div class=\"a b\"><p>Open \"daily\".</p></div>".repeat(30)
    );
    let result: serde_json::Value = serde_json::from_str(&fresh(
        "medium",
        &serde_json::json!({ "body": page, "status": 200 }).to_string(),
    ))
    .unwrap();
    assert!(
        result["body"].as_str().unwrap().contains("omitted: HTML markup]\nOpen \"daily\".\n"),
        "{result}"
    );
    let file = serde_json::json!({ "content": page, "path": "a.html" }).to_string();
    assert_eq!(fresh("medium", &file), file);
}

#[test]
fn low_unindents_a_page_but_for_preformatted_text() {
    let page = |indent: &str| {
        format!(
            "<html>\n{}<pre>\n  <b>a</b>\n</pre>\n{indent}<p>b\n</html>",
            format!("{indent}<p>Open.</p>\n").repeat(9)
        )
    };
    assert_eq!(fresh("low", &page("      ")), page(""));
}

#[test]
fn matches_in_compiled_files_go_at_medium_and_those_in_other_binaries_stay() {
    let notes = lines(3, |n| {
        format!("grep: works/__pycache__/pump{n}.cpython-312.pyc: binary file matches")
    });
    let rest = "grep: firmware.bin: binary file matches\nworks/pump.py:seal = 1\n";
    assert_eq!(
        fresh("medium", &(notes + rest)),
        format!("[3 lines omitted: matches in compiled files]\n{rest}")
    );
}
