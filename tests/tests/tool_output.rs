//! Tool output, from a request's bytes to the text that the model reads.

#[path = "tool_output/decode.rs"]
mod decode;
#[path = "tool_output/dense.rs"]
mod dense;
#[path = "tool_output/faults.rs"]
mod faults;
#[path = "tool_output/history.rs"]
mod history;
#[path = "tool_output/json.rs"]
mod json_forms;
#[path = "tool_output/samples.rs"]
mod samples;
#[path = "tool_output/text.rs"]
mod text;
#[path = "tool_output/unfold.rs"]
mod unfold;

use ctx_tests::{compress, manager};
use ctxpress::CacheMode;
use serde_json::{Value, json};

/// A call's arguments, and its result.
type Step = (Value, String);

fn shell(command: &str, result: impl Into<String>) -> Step {
    (json!({ "command": command }), result.into())
}

fn read(path: &str, result: impl Into<String>) -> Step {
    (json!({ "path": path }), result.into())
}

/// One line for each number, each with a line break.
fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn tool_loop(steps: &[Step]) -> Value {
    let mut messages = vec![json!({ "role": "user", "content": "Find out why the pump stops." })];
    for (id, (arguments, result)) in steps.iter().enumerate() {
        let function = json!({ "name": "act", "arguments": arguments.to_string() });
        let call = json!({ "id": id.to_string(), "type": "function", "function": function });
        messages.push(json!({ "role": "assistant", "content": null, "tool_calls": [call] }));
        messages.push(json!({ "role": "tool", "tool_call_id": id.to_string(), "content": result }));
    }
    messages.into()
}

/// The messages' texts after compression. With the cache off, no edit waits until it pays.
fn contents(preset: &str, request: &Value) -> Vec<String> {
    let output =
        compress(&manager(preset, |settings| settings.cache = Some(CacheMode::Off)), request);
    let text = |message: &Value| message["content"].as_str().unwrap_or_default().to_owned();
    output.as_array().unwrap().iter().map(text).collect()
}

/// The results of a tool loop after compression.
fn results(preset: &str, steps: &[Step]) -> Vec<String> {
    contents(preset, &tool_loop(steps)).into_iter().skip(2).step_by(2).collect()
}

/// What the model reads of a command's output that has just come in.
fn fresh(preset: &str, output: &str) -> String {
    results(preset, &[shell("make check", output)]).remove(0)
}

/// The first result of these steps, once eight more have followed.
fn aged(preset: &str, steps: &[Step]) -> String {
    after_a_pause(preset, steps, 8)
}

fn pause(steps: usize) -> Vec<Step> {
    (0..steps).map(|n| shell(&format!("sleep {n}"), "ok")).collect()
}

/// The first result, without the record of the pause's own steps if those have gone.
fn after_a_pause(preset: &str, steps: &[Step], length: usize) -> String {
    let old = results(preset, &[steps, &pause(length)].concat()).remove(0);
    let record = old.rsplit_once('\n').filter(|(_, last)| last.contains(" turns omitted"));
    record.map_or(&*old, |(result, _)| result).to_owned()
}

/// What the model reads of a user's message.
fn pasted(preset: &str, message: &str) -> String {
    contents(preset, &json!([{ "role": "user", "content": message }])).remove(0)
}

#[test]
fn a_file_just_read_is_exact_whatever_it_holds() {
    let files = [
        format!("[\n{}  {{}}\n]\n", lines(30, |n| format!("  {{ \"id\": {n}, \"on\": true }},"))),
        lines(900, |n| format!("10:00:00 INFO pump is turning at {n} rpm\r")),
        format!(
            "<!doctype html><html><body>{}</body></html>",
            "<p class=\"a\">Hello</p>".repeat(40)
        ),
        lines(600, |n| format!("src/pump/part_{n}.rs")),
    ];
    for preset in ["low", "medium", "high"] {
        for file in &files {
            for step in [read("data/f.txt", file), shell("cd data && sed -n 1,999p f.txt", file)] {
                assert_eq!(&results(preset, &[step])[0], file);
            }
        }
    }
}

#[test]
fn observations_sent_as_user_messages_are_treated_as_results() {
    let say = |role: &str, content: &str| json!({ "role": role, "content": content });
    let observation = "<output>\n{\n    \"pump\": \"north\",\n    \"rpm\": 1200\n}\n</output>";
    let after = |command: &str| {
        let action = say("assistant", &format!("```bash\n{command}\n```"));
        contents("low", &json!([say("user", "Check it."), action, say("user", observation)]))
            .remove(2)
    };
    assert_eq!(after("pumpctl show"), "<output>\n{\"pump\":\"north\",\"rpm\":1200}\n</output>");
    assert_eq!(after("cat pump.json"), observation);
}

#[test]
fn the_examples_in_the_stage_reference_are_true() {
    for name in ["json", "dense", "logs", "html", "listing", "tool_repeats"] {
        let descriptor = ctx_core::registered().into_iter().find(|stage| stage.name == name);
        let (before, after) = descriptor.unwrap().example;
        let manager = manager(if name == "html" { "medium" } else { "low" }, |settings| {
            settings.stages = Some(vec![name.into()]);
            settings.cache = Some(CacheMode::Off);
        });
        let output =
            compress(&manager, &tool_loop(&[shell("make a", before), shell("make b", before)]));
        assert_eq!(output[if name == "tool_repeats" { 4 } else { 2 }]["content"], after, "{name}");
    }
}

#[test]
fn no_text_makes_a_stage_panic() {
    use proptest::prelude::*;
    let pieces = [
        "\n",
        "\n",
        "\n",
        "\r",
        "\r\n",
        " ",
        "\t",
        "é",
        "東",
        "…",
        "{",
        "}",
        "[",
        "]",
        "\"",
        ":",
        ",",
        "/",
        "\\",
        "1",
        "2\t",
        "3→",
        "a.rs",
        "src/é/b.rs",
        "\x1b[",
        "\x1b[2A",
        "\x1b]",
        "K",
        "\x08",
        "<html>",
        "</html>",
        "<a href=x>",
        "</a>",
        "<tr>",
        "<td>",
        "<li>",
        "<pre>",
        "<h1>",
        "<p hidden>",
        "</p>",
        "<q>",
        "</q>",
        "<sup>",
        "</sup>",
        "<th><table>",
        "\x1b[2;9H",
        "@@ -1 +1 @@",
        "KeyError: x",
        "[… 9 lines omitted]",
        "[2 lines above: 3 times in all]",
        "\"$columns\":[\"a\"]",
        "\"$rows\":[[]]",
        "[3 blocks of 2 lines in this pattern; each row after it fills the {}]",
        "Setting up the pump_7 ",
    ];
    let piece = prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..24);
    let text =
        (piece.clone(), piece, 1..30usize).prop_map(|(a, b, n)| a.concat() + &b.concat().repeat(n));
    let managers = ["low", "high"].map(|p| manager(p, |s| s.cache = Some(CacheMode::Off)));
    proptest!(ctx_tests::seeded(400), |(a in text.clone(), b in text)| {
        let steps = [shell("run it", &a), read("f.txt", &b), shell(&b, a.clone() + &b), read("f.txt", &a)];
        for manager in &managers {
            let output = compress(manager, &tool_loop(&steps));
            let last = output.as_array().unwrap().last().unwrap()["content"].as_str().unwrap();
            prop_assert!(last == a || last.starts_with("[Identical to"));
        }
    });
}
