//! Ways in which a cut result could mislead its reader.

use ctx_core::{Part, Text, ToolOutput};
use ctx_output::{Known, abridge, carries_instructions};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{aged, contents, fresh, lines, results, samples, shell};

/// A result cut as far as it can be.
fn cut(text: &Text, allowance: usize) -> Text {
    let part = Part { output: Some(ToolOutput::default()), ..Part::new(text.clone()) };
    text.spliced(abridge(&part, allowance, &mut Known::default()), false, str::len).unwrap()
}

fn least(text: &str) -> String {
    cut(&Text::new(text.to_owned(), 0), 0).to_string()
}

/// Checks that a cut leaves these pieces in this order, and less than half of the text.
fn keeps(text: &str, pieces: &[&str]) {
    let cut = least(text);
    let mut rest = &cut[..];
    for piece in pieces {
        rest = rest.split_once(piece).unwrap_or_else(|| panic!("no {piece:?} in\n{cut}")).1;
    }
    assert!(cut.len() * 2 < text.len(), "{cut}");
}

fn noise(count: usize) -> String {
    lines(count, |n| format!("{} moved to shelf {n}", ["crate", "a box", "the sack"][n % 3]))
}

#[test]
fn a_failing_run_does_not_read_as_green() {
    keeps(&samples::eslint(), &["mixer.js", "'gauge' is not defined", "49 problems (1 error"]);
    keeps(
        &samples::jest(),
        &["● seals › shuts when dry", "Expected: 1740", "Received: 1900", "1 failed, 40 passed"],
    );
    keeps(&samples::go_test(), &["level is 3, want 0", "--- FAIL: TestDrain"]);
    keeps(&samples::cargo_build(), &["mismatched types", "src/main.rs:4:18", "expected `u32`"]);
    keeps(
        &format!("{}pump.go:9:2: undefined: seal\n{}", noise(40), noise(40)),
        &["undefined: seal"],
    );
}

#[test]
fn a_kept_line_stays_under_its_own_heading() {
    for heading in [
        "===== #",
        "==> #.log <==",
        "host #",
        "#.example.com\nDisk Size Used",
        "#:",
        "[#]",
        "## #",
        "\n#",
        "$ ssh # check",
        "#\n-----",
        "# | CHANGED | rc=0 >>",
        "+ ssh # ./check",
        "t/#.t ....",
        "root@#:~$ ./check",
        "-[ RECORD # ]---",
        "make[1]: Leaving directory 'x'\nmake[1]: Entering directory '#'",
        "---\nname: #",
    ] {
        let record = |name: &str, last: &str| {
            format!(
                "{}\n{}{last}\n{}",
                heading.replace("##", "%%").replace('#', name).replace("%%", "##"),
                noise(20),
                noise(9)
            )
        };
        let text = ["north", "south", "east", "west"].map(|name| {
            record(name, if name == "east" { "disk failed" } else { "" }).replace("\n\nc", "\nc")
        });
        let cut = least(&text.concat());
        let (above, _) = cut.split_once("disk failed").unwrap();
        assert!(above.rfind("east") > above.rfind("north").max(above.rfind("south")), "{cut}");
    }
    let record = |n| {
        format!("    id = {n}\nstatus = {}\n total = 4\n", if n == 33 { "void" } else { "paid" })
    };
    keeps(&lines(60, record), &["id = 33\nstatus = void"]);
    let broken = samples::manifests().replace("args: [\"--debug_port=9229\"]", "state: failed");
    keeps(&broken.repeat(2), &["name: cooler", "state: failed"]);
    keeps(
        &format!(
            "{}NAME   STATE\n{}",
            noise(30),
            lines(40, |n| format!("p{n}   {}", if n == 20 { "failed" } else { "up" }))
        ),
        &["NAME   STATE", "p20   failed"],
    );
}

#[test]
fn the_odd_row_stays() {
    keeps(&samples::pods(), &["NAME", "Init:0/2", "CrashLoopBackOff"]);
    keeps(&samples::checks(), &["\"down\""]);
    keeps(&samples::java_trace(), &["works.pump.Seal.load"]);
    keeps(&samples::page_snapshot(), &["textbox \"Postcode\""]);
    keeps(
        &lines(90, |n| format!("GET /pay took {}ms", if n == 44 { 9000 } else { 100 + n })),
        &["9000ms"],
    );
    let size =
        |n: usize| if n == 44 { "3G".into() } else { format!("{}{}", 9 + n, ["K", "M"][n % 2]) };
    keeps(&lines(90, |n| format!("{}\tsite", size(n))), &["3G"]);
    let change = |n: usize| {
        let (sign, fate) =
            if n == 9 { ("-/+", "must be replaced") } else { ("  ~", "will be updated in-place") };
        format!(
            "  # pump.p{n} {fate}\n{sign} resource \"pump\" \"p{n}\" {{\n      ~ size = 1 -> 2\n    }}\n"
        )
    };
    keeps(&lines(20, change), &["pump.p9 must be replaced"]);
}

#[test]
fn a_harness_notice_stays_and_is_not_counted_as_ours() {
    for notice in
        ["…9120 tokens truncated…", "Full output saved to: /tmp/run.txt", "[300 lines omitted]"]
    {
        let cut = least(&format!("{}{notice}\n{}", noise(50), noise(50)));
        assert!(cut.contains(&format!("omitted]\n{notice}\n[47 lines omitted]\n")), "{cut}");
    }
}

/// The lines that a text shows, and those that its markers count.
fn accounted(text: &str) -> usize {
    let count = |line: &str| line.strip_prefix('[')?.split_once(" lines omitted")?.0.parse().ok();
    text.lines().map(|line| count(line).unwrap_or(1)).sum()
}

#[test]
fn gaps_count_the_lines_that_arrived() {
    let words = |letter: &str| lines(90, |n| format!("{n}{}", letter.repeat(20 + n % 9)));
    let waiting = "still waiting for the pump\n".repeat(300);
    let log = format!("start\n{}{waiting}{}done", words("y"), words("z"));
    assert_eq!(
        accounted(
            &aged("high", &[shell("make it", &log)])
                .replace("[line above: 300 times in all]", "[299 lines omitted]")
        ),
        482
    );
    let build = format!(
        "\x1b[1mstart\x1b[0m\r\n{}done",
        lines(600, |n| format!("\x1b[32mCompiling\x1b[0m part{n}\r"))
    );
    assert_eq!(accounted(&fresh("high", &build)), 602);
    assert_eq!(accounted(&aged("high", &[shell("make it", &build)])), 602);
}

#[test]
fn a_marker_is_never_folded_and_hides_no_difference() {
    let step = |n| {
        format!(
            "{}  {n}.4/{n}.4 kB 100.5 MB/s",
            lines(4, |m| format!("Collecting the-library-{n}-{m}"))
        )
    };
    let thinned = fresh("high", &lines(12, step));
    assert!(thinned.contains("omitted: routine]") && !thinned.contains("{} lines"), "{thinned}");
    let build = |v| {
        format!(
            "{}Finished\n",
            lines(60, |n| format!(
                "Compiling part{n} v{}",
                if (9..50).contains(&n) { v * n } else { n }
            ))
        )
    };
    let both = results("high", &[shell("make a", build(2)), shell("make a", build(3))]);
    assert!(both[1].contains("omitted") && !both[1].starts_with("[same"), "{}", both[1]);
}

#[test]
fn what_backspaces_drew_over_stays_unless_it_was_progress() {
    let shown = |typed: &str| {
        fresh("low", &format!("\x1b[1m\x1b[32mdisk\x1b[0m\x1b[0m sda: {typed}\ndone"))
    };
    for typed in [
        "FAILED\x08\x08\x08\x08\x08\x08ok".to_owned(),
        format!("FAILED{}ok", "\x08 \x08".repeat(6)),
    ] {
        assert_eq!(shown(&typed), "disk sda: FAILED\ndisk sda: ok\ndone");
    }
    assert_eq!(shown("|\x08/\x0810%\x08\x08\x0890%\x08\x08\x08ok"), "disk sda: ok\ndone");
}

#[test]
fn a_failure_that_only_repeats_in_time_is_stated_once() {
    let log = lines(9, |n| format!("2026-02-02 10:00:0{n} ERROR the valve does not answer"));
    assert!(
        fresh("low", &log).contains("\n2026-02-02 {} ERROR the valve does not answer\n 10:00:00\n")
    );
    let distinct = lines(9, |n| format!("2026-02-02 10:00:00 ERROR valve {n} does not answer"));
    assert_eq!(fresh("low", &distinct), distinct);
}

#[test]
fn a_json_field_stays_though_its_value_came_before() {
    let user =
        |n| json!({ "id": n, "role": "admin", "site": format!("{n} {}", "north ".repeat(60)) });
    let pair = json!({ "first": user(1), "second": user(2) }).to_string();
    assert_eq!(least(&pair), pair);
}

#[test]
fn cut_json_is_json_and_counts_its_items() {
    let item = (0..4usize, any::<bool>()).prop_map(|(size, is_null)| {
        let log = noise(size * size * 4) + "é \"ended\" 🚲";
        json!({ "note": if is_null { Value::Null } else { json!(size) }, "avatar_url": "https://example.com/a/long/way", "log": log })
    });
    proptest!(ctx_tests::seeded(100), |(items in prop::collection::vec(item, 1..40), allowance in 0..9000usize)| {
        let whole = Text::new(json!({ "items": items }).to_string().replace('é', "\\u00e9"), 0);
        let twice = cut(&cut(&whole, allowance), allowance / 3);
        let kept: Value = serde_json::from_str(&twice).unwrap();
        let count = |item: &Value| item.as_str().map_or(1, |gap| gap[1..].split(' ').next().unwrap().parse().unwrap());
        prop_assert_eq!(kept["items"].as_array().unwrap().iter().map(count).sum::<usize>(), items.len());
    });
}

#[test]
fn instructions_are_known_by_what_they_are() {
    let instructs = |name: &str, arguments: Value, text: &str| {
        let call = ctx_core::Call {
            name: name.into(),
            arguments: arguments.to_string(),
            ..Default::default()
        };
        let mut turns = [ctx_core::Turn::text(0, ctx_core::Role::Tool, text, &str::len)];
        turns[0].parts[0].output =
            Some(ToolOutput { call: Some(call.into()), ..Default::default() });
        ctx_output::annotate(&mut turns, false);
        carries_instructions(&turns[0].parts[0])
    };
    let (plain, rules) =
        ("Les vannes restent fermées.", "# Seals\n- Never reuse a seal.\n- Always wear gloves.\n");
    assert!(instructs("useSkill", json!({ "name": "seals" }), plain));
    assert!(instructs("prompt", json!({ "question": "Ouvrir ?" }), plain));
    assert!(instructs("read", json!({ "path": ".agent\\rules\\seals.md" }), plain));
    assert!(instructs("sh", json!({ "command": "cat AGENTS.md a.py" }), plain));
    assert!(instructs("submit", json!({}), "Approved, as long as the north pump stays on."));
    assert!(instructs("sh", json!({}), "---\nname: seals\ndescription: How\n---\nSeals are new."));
    assert!(instructs("sh", json!({}), "Der Benutzer lehnt ab und schreibt:\nErst am Montag."));
    assert!(instructs("lookup", json!({ "topic": "seals" }), rules));
    assert!(!instructs("read", json!({ "path": "rules/seals.py" }), plain));
    assert!(!instructs("sh", json!({ "command": "make it" }), &samples::jest()));
}

#[test]
fn an_action_written_as_text_is_never_reworded() {
    let words = "We cache it in order to spare the application programming interface.";
    for action in
        [format!("Action: post\nAction Input: {words}"), format!("<post>\n{words}\n</post>")]
    {
        let say = |role: &str, content: &str| json!({ "role": role, "content": content });
        let step = [say("assistant", &action), say("user", "Observation: posted")];
        let request = [&[say("user", "Post it.")], &step[..], &step[..], &step[..]].concat();
        for preset in ["low", "high"] {
            assert_eq!(contents(preset, &request.clone().into())[1], action);
        }
    }
}

#[test]
fn a_result_whose_call_the_server_holds_may_be_a_file() {
    let result = json!({ "type": "function_call_output", "call_id": "c", "output": samples::yaml_records() });
    let request = json!({ "previous_response_id": "resp_1", "input": [result] });
    assert_eq!(ctx_tests::compress(&ctx_tests::manager("high", |_| {}), &request), request);
}

#[test]
fn a_branch_of_a_tree_keeps_its_parent_and_a_pattern_all_its_lines() {
    let branch = |n| {
        format!(
            "├─┬ part{n}\n{}│ └── seal {}",
            "│ ├── a washer of brass\n".repeat(5),
            if n == 6 { "failed" } else { "fits" }
        )
    };
    keeps(&lines(12, branch), &["├─┬ part6\n", "seal failed"]);
    let host = |n| format!("[web-{n}] checking the host\nits uptime is fine\nits service is ready");
    let folded = fresh("low", &lines(40, host));
    assert!(
        least(&folded).contains("checking the host\nits uptime is fine\nits service is ready\n")
    );
}

#[test]
fn a_budget_keeps_the_closing_error_before_any_routine_row() {
    let build = lines(600, |n| format!("   Compiling part-{n} v0.{n}.1")) + "error: linking failed";
    let manager = ctx_tests::manager("medium", |settings| settings.budget = Some(300));
    let output = ctx_tests::compress(&manager, &crate::tool_loop(&[shell("make it", build)]));
    let result = output[2]["content"].as_str().unwrap();
    assert!(
        result.contains("lines omitted") && result.ends_with("error: linking failed"),
        "{result}"
    );
}

#[test]
fn a_row_never_joins_the_halves_of_two_records() {
    for (indent, end) in [("", "\n"), ("  ", "")] {
        let record = |n: usize| {
            let head =
                if n == 0 { "an early one".into() } else { format!("order {n} came by mail") };
            format!("{head}\n{indent}it went out in the van numbered {n}{end}")
        };
        let folded = fresh("low", &lines(30, record));
        assert!(folded.contains("\n 7 7\n") && !folded.contains("\n 7 8\n"), "{folded}");
    }
}

#[test]
fn a_share_a_field_a_message_or_a_remark_like_no_other_stays() {
    let among = |usual: &dyn Fn(usize) -> String, odd: &str| {
        keeps(&lines(90, |n| if n == 44 { odd.into() } else { usual(n) }), &[odd]);
    };
    among(&|n| format!("disk {}% full", 20 + n % 40), "disk 100% full");
    among(&|n| format!("module | {}.5", 80 + n % 19), "module | 0");
    among(&|n| format!("site/page_{n}.css"), "deleting site/pay.db");
    let step = |n: usize| {
        let name: String = [n / 9, n % 9].map(|it| char::from(b'a' + it as u8)).iter().collect();
        format!("job{name} went through quietly")
    };
    among(&step, "Hata: bağlantı kurulamadı");
    let ticket = |n: usize| {
        let state = if n == 22 { "Blocked" } else { "Open" };
        format!("Ticket {n}\nOwner: crew_{n}\nStatus: {state}\nAbout the seal of pump {n}\n")
    };
    keeps(&lines(40, ticket), &["Ticket 22", "Status: Blocked"]);
}

#[test]
fn a_budget_keeps_the_odd_member_of_an_object() {
    let state = |n: usize| if n == 170 { "down" } else { "up" };
    let members =
        (0..300).map(|n| (format!("svc{n}"), json!({"state": state(n), "build": n * 7919})));
    let result = Value::Object(members.collect()).to_string();
    assert!(within(500, "make health", &result).contains("down"));
}

#[test]
fn a_state_that_only_colour_shows_is_not_lost() {
    let lights = lines(30, |n| format!("\x1b[{}m●\x1b[0m pump_{n}", if n == 9 { 31 } else { 32 }));
    assert!(fresh("low", &lights).contains("\x1b[31m●"));
}

#[test]
fn a_flush_right_key_or_an_element_heads_all_of_its_record() {
    let file = |n: usize| {
        let mode = if n == 9 { "0777" } else { "0644" };
        format!(
            "  File: pump_{n}.py\n  Size: 57\nDevice: 254\nAccess: {mode}\nModify: today\n Birth: -"
        )
    };
    keeps(&lines(24, file), &["File: pump_9.py", "0777"]);
    let suite = |n: usize| {
        let inside = if n == 9 { "\nError: it leaks\n" } else { "" };
        format!(
            "\t<suite name=\"s{n}\">\n\t\t<case>{inside}\n\t\t</case>\n{}\n\t</suite>",
            ["\t\t<case/>"; 9].join("\n")
        )
    };
    keeps(&format!("<suites>\n{}\n</suites>", lines(20, suite)), &["\"s9\"", "Error: it leaks"]);
}

fn within(budget: usize, command: &str, output: &str) -> String {
    let manager = ctx_tests::manager("medium", |settings| settings.budget = Some(budget));
    ctx_tests::strings(&ctx_tests::compress(&manager, &crate::tool_loop(&[shell(command, output)])))
}

#[test]
fn a_tight_budget_keeps_the_total_and_a_rows_pattern() {
    let finding = |n: usize| {
        format!("pump_{n}.py:3: error: Name \"seal_{n}\" is not defined\n    return seal_{n}")
    };
    let cut = within(200, "mypy .", &format!("{}\nFound 40 errors", lines(40, finding)));
    assert!(cut.contains("Found 40 errors"), "{cut}");
    let record = |n: usize| format!("order number {n}7 came by mail\n  it went out in van v{n}x\n");
    let cut = within(150, "make orders", &lines(90, record));
    assert!(cut.contains("order number {} came by mail"), "{cut}");
}

#[test]
fn a_commands_records_are_not_cut_as_passages() {
    let package = |n: usize| {
        let about =
            format!("It looks after the pumps of site {n}, and tells the crew when one is dry.");
        format!("Package: p{n}\nSource: s{n}\nVersion: {n}.5\nDescription: {about} {about}\n")
    };
    let cut = within(260, "dpkg -s pumps", &lines(12, package));
    let has_package = |n: &usize| cut.contains(&format!("Package: p{n}\n"));
    let mut shown = (0..12).filter(|n| cut.contains(&format!("Version: {n}.5")));
    assert!(shown.all(|n| has_package(&n)) && cut.contains("Package"), "{cut}");
}

#[test]
fn a_template_starts_where_a_record_does_though_the_rule_above_it_varies() {
    let record = |n: usize| {
        let rule = "_".repeat(30 + n / 4 % 2 + usize::from(n == 4));
        format!(
            "{rule} t{n} {rule}\n---------- Captured stdout call ----------\nit loaded {n} rows in all"
        )
    };
    let folded = fresh("low", &format!("PASSES\n{}\ndone", lines(24, record)));
    let mut patterns = folded.split("fills the {}]\n").skip(1).peekable();
    assert!(
        patterns.peek().is_some() && patterns.all(|it| !it.starts_with(['-', 'i'])),
        "{folded}"
    );
}

#[test]
fn a_record_of_two_lines_or_under_a_hash_keeps_its_first() {
    let test = |n: usize| {
        format!(
            "test_{n} (seals.Case)\nChecks seal {n} ... {}",
            if n == 20 { "skipped" } else { "ok" }
        )
    };
    keeps(&lines(60, test), &["test_20 (seals.Case)\nChecks seal 20 ... skipped"]);
    let commit = |n: usize| {
        let change = if n == 20 { 'D' } else { 'M' };
        format!(
            "{:07x} Tidy up\nM\tsrc/a.py\nM\tsrc/b.py\n{change}\tsrc/c.py",
            0xa00_0000 + n * 0x11_1111
        )
    };
    keeps(&lines(60, commit), &["b555554 Tidy up", "D\tsrc/c.py"]);
}

#[test]
fn an_index_says_when_its_names_are_from_under_other_headings() {
    let program = |n: usize| {
        let words = ["needs", "links to", "loads the old", "may later want a"];
        format!(
            "program {n}:\n{}",
            lines(4, |m| format!("\t{} lib_{n}_{m}", words[(n + m * m) % 4]))
        )
    };
    let old = aged("medium", &[shell("make links", lines(40, program))]);
    assert!(old.contains("omitted: several sections, naming lib_"), "{old}");
}
