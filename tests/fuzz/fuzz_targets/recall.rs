//! One byte of settings, the arguments of a recall with `@` for its id, then a
//! [script](ctx_fuzz::script::messages) of turns. All that is lost can be recalled.

#![no_main]

use ctx_fuzz::script::{messages, tool_step};
use ctx_fuzz::{chosen, compress_soundly};
use ctxpress::Compressed;
use ctxpress::recall::{self, Api, Query};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, rest @ ..] = data else { return };
    let text = String::from_utf8_lossy(rest);
    let (arguments, script) = text.split_once('§').unwrap_or((&text, ""));
    // The marker of dropped turns needs some text to stand in.
    let mut messages = messages(&format!("uFix the pump.§{script}"));
    let request = offering_recall(&messages);
    let manager = chosen(*choice, &request);
    let done = compress_soundly(&manager, &request).expect("the request is valid");

    let recall = |id: &str| manager.recall(&request, &Query { id: id.into(), ..Query::default() });
    // An id that the script spells out itself may be only text.
    let ids: Vec<&str> =
        ids(&done.request).filter(|id| !request.contains(id) || recall(id).is_ok()).collect();
    let recalled: Vec<String> =
        ids.iter().map(|id| recall(id).expect("an id is redeemed")).collect();
    assert_nothing_is_lost(&done, &recalled);

    let arguments = arguments.replace('@', ids.first().unwrap_or(&"a1"));
    let answer = manager.answer_recall(&request, &arguments).unwrap();
    assert!(!answer.trim().is_empty(), "any arguments get an answer");
    messages.extend(tool_step(usize::MAX, recall::NAME, &arguments, recall::PLACEHOLDER));
    let done = compress_soundly(&manager, &offering_recall(&messages)).expect("it is valid");
    let sent = &done.after.last().unwrap().parts[0].text;
    assert_ne!(&**sent, recall::PLACEHOLDER);
    // A budget shortens the answer.
    assert!(manager.settings().budget.is_some() || **sent == answer, "{sent:?} for {answer:?}");
});

fn offering_recall(messages: &[Value]) -> String {
    json!({"messages": messages, "tools": [recall::tool(Api::Chat)]}).to_string()
}

fn ids(sent: &str) -> impl Iterator<Item = &str> {
    let after = sent.split("; recall ").skip(1);
    let ids = after.filter_map(|rest| Some(rest.split_once(']')?.0));
    ids.filter(|id| id.len() >= 10 && id.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

fn assert_nothing_is_lost(done: &Compressed, recalled: &[String]) {
    for turn in &done.before {
        let kept = done.after.iter().find(|it| it.origin == turn.origin);
        for (at, part) in turn.parts.iter().enumerate() {
            let is_whole = kept.is_some_and(|kept| kept.parts[at].text.is_whole());
            let is_back = recalled.iter().any(|it| it.contains(&*part.text));
            let is_nothing = part.text.trim().is_empty() || *part.text == *recall::PLACEHOLDER;
            assert!(is_whole || is_back || is_nothing, "{:?} is lost: {}", part.text, done.request);
        }
    }
}
