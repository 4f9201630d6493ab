//! The dense JSON forms.

use ctx_tests::{compress, manager, seeded};
use proptest::prelude::*;
use serde_json::json;

use crate::decode::{Value, decode};
use crate::{fresh, lines, pasted, results, shell};

fn scalar() -> impl Strategy<Value = Value> {
    let literals = ["null", "true", "0", "-0.0", "1.10", "1e400", "123456789012345678901234567890"];
    let long = "a sentence that is long enough to be worth stating only once in a result";
    let texts = ["", "null", "1.10", "café \"x\"\n\\", "a,b", "\u{200b}🚲", "</b>", long];
    prop_oneof![
        prop::sample::select(literals.to_vec()).prop_map(|text| Value::Literal(text.into())),
        prop::sample::select(texts.to_vec()).prop_map(|text| Value::Text(text.into())),
        Just(Value::Array(Vec::new())),
        Just(Value::Object([].into())),
    ]
}

/// Arrays whose records mostly share their keys, and often their values.
fn document() -> impl Strategy<Value = Value> {
    let keys = [
        "identifier",
        "display_name",
        "a.b",
        "",
        "clé",
        "owner_details",
        "$ref",
        "display_name_too",
    ];
    let key = prop::sample::select(keys.to_vec()).prop_map(str::to_owned);
    scalar().prop_recursive(4, 60, 5, move |inner| {
        let members = |size| prop::collection::btree_map(key.clone(), inner.clone(), size);
        let changes = prop::collection::vec((members(0..3), prop::option::weighted(0.2, key.clone())), 2..7);
        let records = (members(1..6), changes).prop_map(|(base, changes)| {
            let record = |(changed, absent): (_, Option<String>)| {
                let mut record = base.clone();
                Extend::<(String, Value)>::extend(&mut record, changed);
                if let Some(name) = record.get("display_name").cloned() {
 record.insert("display_name_too".into(), name);
 }
                record.retain(|key, _| Some(key) != absent.as_ref());
                Value::Object(record)
            };
            changes.into_iter().map(record).collect::<Vec<_>>()
        });
        prop_oneof![
            3 => records.clone().prop_map(Value::Array),
            1 => records.prop_map(|all| Value::Array(all.chunks(2).map(|c| Value::Array(c.into())).collect())),
            1 => members(1..4).prop_map(|members| Value::Array(vec![Value::Object(members)])),
            2 => members(1..5).prop_map(Value::Object),
            1 => members(1..4).prop_map(|members| Value::Nested(Box::new(Value::Object(members)))),
        ]
    })
}

#[test]
fn the_dense_forms_decode_to_the_same_value() {
    let forms = [
        "$json",
        "$common",
        "$rows",
        "$items",
        "$row_groups",
        "$other",
        "$same_as",
        "$value",
        "$defaults",
        "[0]",
        "=",
    ];
    let all_output = std::cell::RefCell::new(String::new());
    proptest!(seeded(600), |(value in document())| {
        let value = Value::Object([("data".to_owned(), value)].into());
        let dense = fresh("low", &value.to_json());
        prop_assert_eq!(decode(&dense), value, "{}", dense);
        all_output.borrow_mut().push_str(&dense);
    });
    for form in forms {
        assert!(all_output.borrow().contains(form), "no case used {form}");
    }
}

fn pumps(count: usize) -> String {
    let pump = |n| {
        format!(
            "  {{\"serial\": \"P-{n}\", \"site\": \"north\", \"flow\": {{\"litres\": {n}.50}}}},"
        )
    };
    format!("[\n{}\n]", lines(count, pump).trim_end().trim_end_matches(','))
}

#[test]
fn records_become_a_table_with_constants_stated_once() {
    let expected = r#"{"$common":{"site":"north"},"$columns":["serial","flow.litres"],"$rows":[
["P-0",0.50],
["P-1",1.50],
["P-2",2.50],
["P-3",3.50]]}"#;
    assert_eq!(fresh("low", &pumps(4)), expected);
    assert_eq!(fresh("low", &pumps(4).replace('\n', "\r\n")), expected);
    let as_lines = pumps(4).replace("},\n  ", "}\n").replace("[\n  ", "").replace("\n]", "");
    assert_eq!(fresh("low", &as_lines), format!("{{\"$lines\":{expected}}}"));
}

#[test]
fn awkward_json_is_only_minified() {
    for (before, after) in [
        (
            "{\n  \"note\": \"cut \\ud83d\",\n  \"city\": \"\\u6771\"\n}",
            r#"{"note":"cut \ud83d","city":"東"}"#,
        ),
        ("{\n  \"a\": 1,\n  \"a\": 2,\n  \"b\": \"\\u202e\"\n}", r#"{"a":1,"a":2,"b":"\u202e"}"#),
    ] {
        assert_eq!(fresh("low", before), after);
    }
    for clash in ["\"$rows\": 1, \"site\"", "\"serial\": 1, \"site\""] {
        let before = pumps(9).replace("\"site\"", clash);
        assert_eq!(fresh("low", &before), before.replace([' ', '\n'], ""));
    }
    let deep = format!("{}\"leaf\"{}", "[ ".repeat(50_000), " ]".repeat(50_000));
    let broken = pumps(9).replace("\n]", ",\n]");
    for text in [deep, broken] {
        assert_eq!(fresh("low", &text), text);
    }
}

#[test]
fn python_literals_are_converted_unless_a_program_printed_them() {
    let literal =
        pumps(9).replace("\n  ", "").replace('\n', "").replace('"', "'").replace("'north'", "None");
    let returned = results("low", &[(json!({ "site": 1 }), literal.clone())]).remove(0);
    assert_eq!(decode(&returned), decode(&pumps(9).replace("\"north\"", "null")));
    assert_eq!(results("low", &[shell("python show.py", &literal)])[0], literal);
}

#[test]
fn pasted_json_is_left_alone_when_its_text_matters() {
    let message = |request: &str, count| format!("{request}\n```json\n{}\n```", pumps(count));
    assert!(
        pasted("low", &message("Which pump is fastest?", 60)).contains("\n[\"P-59\",59.50]]}\n```")
    );
    assert!(pasted("low", &message("Which pump is fastest?", 5)).contains("[{\"serial\":\"P-0\","));
    for request in ["Is this valid?", "Rename serial to id.", "What is wrong on line 4?"] {
        assert_eq!(pasted("high", &message(request, 60)), message(request, 60));
    }
}

#[test]
fn a_result_that_must_be_an_object_stays_one() {
    let pumps: serde_json::Value = serde_json::from_str(&pumps(12)).unwrap();
    let response = json!({ "name": "pumps", "response": { "pumps": pumps } });
    let request = json!({ "contents": [
        { "role": "user", "parts": [{ "text": "List the pumps." }] },
        { "role": "model", "parts": [{ "functionCall": { "name": "pumps", "args": {} } }] },
        { "role": "user", "parts": [{ "functionResponse": response }] },
    ] });
    let output = compress(&manager("low", |_| {}), &request);
    let dense = &output["contents"][2]["parts"][0]["functionResponse"]["response"];
    assert!(dense["pumps"]["$rows"].is_array());
    assert_eq!(decode(&dense.to_string()), decode(&response["response"].to_string()));
}

#[test]
fn high_drops_api_links_and_says_so() {
    let api = "https://api.example.com/users/ines";
    let user = json!({
        "login": "ines", "url": api, "html_url": "https://example.com/ines", "bio": null,
        "gists_url": format!("{api}/gists{{/id}}"), "stars_url": format!("{api}/stars{{/id}}"),
        "repos_url": format!("{api}/repos"),
    })
    .to_string();
    assert_eq!(fresh("medium", &user), user);
    let kept: serde_json::Value = serde_json::from_str(&fresh("high", &user)).unwrap();
    let note = "[4 fields omitted: API links and empty values, at any depth]";
    assert_eq!(
        kept,
        json!({ "$omitted": note, "login": "ines", "url": api, "html_url": "https://example.com/ines" })
    );
}

#[test]
fn a_request_counts_in_any_language_and_between_blocks() {
    let block = format!("```json\n{}\n```", pumps(60));
    for message in [
        format!("Bitte ändere die Namen und gib sie mir zurück:\n{block}"),
        format!("请改正第4行：\n{block}"),
        format!("{block}\nIndent the one above as this one is\n{}", block.replace("P-", "Q-")),
        format!("Why do the checksums differ?\n{block}"),
    ] {
        assert_eq!(pasted("high", &message), message);
    }
    assert!(!pasted("low", &format!("Anonymise this.\n{block}")).contains("$rows"));
}

#[test]
fn an_example_in_a_manual_keeps_its_shape() {
    let manual = format!("Put this in the file:\n```json\n{}\n```\nThen restart.", pumps(9));
    assert!(fresh("low", &manual).contains("```json\n[{\"serial\":\"P-0\","));
}

#[test]
fn json_whose_spelling_may_matter_keeps_it() {
    let report = "{\"id\": 1, \"city\": \"Z\\u00fcrich\"}\n{\"id\":1,\"city\":\"Zürich\"}\nAssertionError: differ";
    let file = json!({ "path": "pumps.json", "text": pumps(9) }).to_string();
    for text in [report, &file] {
        assert_eq!(fresh("low", text), text);
    }
}
