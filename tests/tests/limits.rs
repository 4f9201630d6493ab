//! Requests at and past the stated limits.

use ctx_tests::manager;
use ctxpress::{Error, MAX_MESSAGES, MAX_PARTS, WireError};

fn list(item: &str, length: usize) -> String {
    format!("[{}]", vec![item; length].join(","))
}

fn count(request: &str) -> Result<usize, Error> {
    manager("low", |_| {}).estimate_tokens(request)
}

#[test]
fn messages_are_read_up_to_the_limit_and_refused_past_it() {
    assert_eq!(count(&list(r#""a""#, MAX_MESSAGES)).unwrap(), 3 + 5 * MAX_MESSAGES);
    for shape in ["LIST", r#"{"messages":LIST}"#, r#"{"request":{"contents":LIST}}"#] {
        for length in [MAX_MESSAGES + 1, 3 * MAX_MESSAGES] {
            let refusal = count(&shape.replace("LIST", &list(r#""a""#, length)));
            assert!(matches!(refusal, Err(Error::Request(WireError::TooManyMessages))), "{shape}");
        }
    }
}

#[test]
fn parts_are_read_up_to_the_limit_and_refused_past_it() {
    let turn = |parts| format!(r#"{{"role":"user","content":{}}}"#, list(r#""a""#, parts));
    assert!(count(&list(&turn(MAX_PARTS), 1)).unwrap() > MAX_PARTS);
    let too_many = list("{}", MAX_PARTS + 1);
    for request in [
        list(&turn(MAX_PARTS / 4 + 1), 4),
        format!(r#"[{{"role":"assistant","tool_calls":{too_many}}}]"#),
        format!(r#"{{"messages":[],"tools":{too_many}}}"#),
    ] {
        assert!(matches!(count(&request), Err(Error::Request(WireError::TooManyParts))));
    }
}

#[test]
fn a_long_run_of_signed_replies_is_one_turn() {
    let reply = r#"{"role":"model","parts":[{"text":"a","thoughtSignature":"s"}]}"#;
    assert!(count(&list(reply, MAX_MESSAGES)).unwrap() > MAX_MESSAGES);
}

#[test]
fn the_deepest_legal_nesting_fits_a_small_stack() {
    let nest = |open: &str, close: &str, times| {
        [open.repeat(times), "1".into(), close.repeat(times)].concat()
    };
    let result = |content: String| {
        format!(r#"[{{"role":"tool","content":{}}}]"#, serde_json::json!(content))
    };
    let response = nest(r#"{"a":"#, r#","b":1}"#, 250);
    let requests = [
        format!(
            r#"[{{"role":"user","content":{}}}]"#,
            nest(r#"{"type":"tool_result","content":"#, "}", 254)
        ),
        format!(
            r#"[{{"role":"user","content":{}}}]"#,
            nest(r#"{"type":"non_standard","value":"#, "}", 254)
        ),
        format!(r#"[{{"parts":[{{"functionResponse":{{"response":{response}}}}}]}}]"#),
        format!(r#"{{"messages":["a"],"tools":{}}}"#, nest(r#"{"tools":"#, "}", 255)),
        result(nest("[ ", " ]", 63)),
        result(nest(r#"{ "a": "#, r#", "b": 1 }"#, 63)),
        result(nest("[ ", " ]", 5000)),
        result(format!("<html><body>{}</body></html>", nest("<div>", "</div>", 5000))),
    ];
    let work = move || {
        for request in requests {
            manager("high", |settings| settings.budget = Some(100_000)).compress(&request).unwrap();
            let tight = manager("high", |settings| settings.budget = Some(30)).compress(&request);
            assert!(matches!(tight, Ok(_) | Err(Error::Budget { .. })));
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}
