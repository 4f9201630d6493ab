//! Repeats across results, and digests of old ones.

use serde_json::{Value, json};

use crate::{Step, after_a_pause, contents, lines, pause, read, results, shell, tool_loop};

fn source() -> String {
    let body = "    total = total + 1\n    if total:\n        print(total)\n".repeat(4);
    lines(20, |n| format!("def open_valve_{n}(total):\n{body}"))
}

fn numbered(text: &str) -> String {
    text.lines().zip(1..).map(|(line, number)| format!("{number:6}\t{line}\n")).collect()
}

/// The first result of these steps, once so many have followed that no file is in use.
fn aged(preset: &str, steps: &[Step]) -> String {
    after_a_pause(preset, steps, 30)
}

/// The lines that a text shows, and those that its markers say it had.
fn line_count(text: &str) -> usize {
    let omitted = |line: &str| line.strip_prefix('[')?.split_once(" line")?.0.parse().ok();
    text.lines().map(|line| omitted(line).unwrap_or(1)).sum()
}

fn frames() -> String {
    let places = ["intake", "filter", "mixer", "boiler", "cooler", "outlet", "drain", "meter"];
    lines(8, |n| format!("    at works.{0}.flow({0}.java:{n})", places[n]))
}

#[test]
fn a_repeated_result_names_the_call_that_has_the_copy() {
    let steps = [
        read("a.py", source()),
        read("b.py", "pass"),
        read("c.py", "pass"),
        read("a.py", source()),
    ];
    let output = results("low", &steps);
    assert_eq!(output[0], source());
    assert_eq!(output[3], "[same as the first act result]");
    let output = results("low", &[&[shell("date", "Friday")], &steps[..]].concat());
    assert_eq!(output[4], "[same as the earlier act result for `a.py`]");
}

#[test]
fn a_file_read_again_shows_what_changed() {
    let changed =
        source().replacen("open_valve_9(total):\n", "open_valve_9(total):\n    check()\n", 1);
    let sent = ctx_tests::compress(
        &ctx_tests::manager("medium", |_| {}),
        &tool_loop(&[read("a.py", numbered(&source())), read("a.py", numbered(&changed))]),
    );
    let again = sent[4]["content"].as_str().unwrap();
    let opening = "[line 1]\ndef open_valve_0(total):\n[same as lines 2-125 of the previous result]\n[line 126]\n\n[line 127]\n\
                   def open_valve_9(total):\n    check()\n";
    assert!(again.starts_with(opening) && again.len() < changed.len() / 4, "{again}");
    assert_eq!(results("low", &[read("a.py", source()), read("b.py", &changed)])[1], changed);
}

#[test]
fn a_result_does_not_repeat_its_own_call() {
    let new = lines(12, |n| format!("    seal_{n} = tighten(seal_{n}, torque)"));
    let call = json!({ "path": "a.py", "old_string": "    pass", "new_string": new });
    let echo = results(
        "low",
        &[(
            call,
            format!(
                "Edited. It now reads:\n{}",
                numbered(&format!("def fix():\n{new}    return\n"))
            ),
        )],
    );
    let expected = "2\t    seal_0 = tighten(seal_0, torque)\n\
                    [same as the 10 lines that first follow that one in this call's `new_string`]\n13\t    seal_11";
    assert!(echo[0].contains(expected), "{}", echo[0]);
}

#[test]
fn what_a_harness_appends_to_each_read_is_said_once() {
    let notice = format!(
        "\n<system-reminder>\n{}\n</system-reminder>",
        "Think about what this file does. ".repeat(8)
    );
    let files =
        ["a", "b"].map(|name| read(name, numbered(&source().replace("valve", name)) + &notice));
    let sent = results("low", &files);
    assert!(
        sent[0].ends_with(&notice)
            && sent[1].ends_with("in the previous result]\n</system-reminder>")
    );
}

#[test]
fn results_that_differ_only_in_what_was_cut_are_not_the_same() {
    let log = |word: &str| {
        format!(
            "start\n{}done",
            lines(900, |n| format!(
                "{} {}",
                "abcdefghij".repeat(n % 5 + 1),
                if n == 500 { word } else { "fine" }
            ))
        )
    };
    let sent = results(
        "high",
        &[&[shell("make", log("good")), shell("make", log("nice"))], &pause(3)[..]].concat(),
    );
    assert!(sent[0].contains("omitted") && !sent[1].starts_with("[same as"), "{sent:?}");
}

#[test]
fn a_pointer_never_outlives_its_copy() {
    let again = [shell("date", "ok"), shell("pwd", "ok"), read("a.py", source())];
    for preset in ["medium", "high"] {
        let output = results(preset, &[&[read("a.py", source())], &again[..]].concat());
        assert!(output[0].contains("read again later"));
        assert_eq!(output[3], source());
    }
}

#[test]
fn a_repeated_failure_still_reads_as_one() {
    let run = |seconds| format!("starting the suite\n{}1 failed in {seconds}s", frames());
    let output = results(
        "low",
        &[shell("make a", run(2)), shell("make a", run(2)), shell("make b", run(3))],
    );
    assert_eq!(output[1], "[same as the previous result] including:\n1 failed in 2s");
    let pointer = "[same as the 8 lines that first follow that one in the first act result]";
    assert_eq!(output[2], format!("starting the suite\n{pointer}\n1 failed in 3s"));
}

#[test]
fn a_json_value_points_to_an_earlier_result() {
    let owner = json!({ "name": "Ines Duarte", "about": frames() });
    let pump = |id: u32| {
        shell("pumpctl show", json!({ "id": id, "site": { "n": id, "owner": owner } }).to_string())
    };
    let second: Value = serde_json::from_str(&results("low", &[pump(1), pump(2)])[1]).unwrap();
    assert_eq!(second["site"]["owner"], "[same as site.owner in the previous result]");
}

#[test]
fn a_gutter_shrinks_on_arrival_and_every_line_keeps_its_number() {
    let spaced: String =
        source().lines().zip(1..).map(|(line, number)| format!("{number}: {line}\n")).collect();
    for read_as in [numbered(&source()), numbered(&source()).replace('\t', "→"), spaced] {
        let unpadded: String =
            read_as.lines().map(|line| line.trim_start().to_owned() + "\n").collect();
        assert_eq!(results("low", &[read("a.py", &read_as)])[0], unpadded);
        let (sent, mut content, mut since) =
            (results("medium", &[read("a.py", &read_as)]).remove(0), String::new(), 0);
        for line in sent.split_inclusive('\n') {
            if line.starts_with("[line ") {
                assert_eq!(line, format!("[line {}]\n", content.lines().count() + 1));
                since = 0;
            } else {
                (content, since) = (content + line, since + 1);
                assert!(since <= 15);
            }
        }
        assert_eq!(content, source());
    }
}

#[test]
fn reads_keep_their_numbers_once_an_edit_needs_them() {
    let file = |name: &str| read(name, numbered(&source().replace("valve", name)));
    let quoting = (
        json!({ "path": "a", "old_string": "[line 15]\ndef open_a_1(total):" }),
        "Not found".into(),
    );
    let sent = results("medium", &[file("a"), quoting, file("b")]);
    assert!(sent[0].starts_with("[line 1]\n") && sent[2].starts_with("1\tdef"));

    let schema =
        json!({ "name": "edit_lines", "parameters": { "properties": { "start_line": {} } } });
    let request = json!({ "tools": [{ "function": schema }], "messages": tool_loop(&[file("a")]) });
    let sent = ctx_tests::compress(&ctx_tests::manager("medium", |_| {}), &request);
    assert!(sent["messages"][2]["content"].as_str().unwrap().starts_with("1\tdef"));
}

#[test]
fn a_file_stays_while_it_is_in_use_and_then_leaves_its_names() {
    let edit =
        (json!({ "path": "src/a.py", "old_string": "+ 1", "new_string": "+ 2" }), "Saved.".into());
    let steps =
        [vec![read("a.py", numbered(&source()))], pause(10), vec![edit], pause(12)].concat();
    assert!(results("medium", &steps)[0].contains("def open_valve_19(total):"));
    let old = aged("medium", &steps);
    assert!(
        old.starts_with("[280 lines omitted: an old read, naming open_valve_0 open_valve_1 "),
        "{old}"
    );
}

#[test]
fn an_old_step_goes_whole_and_leaves_a_record_in_a_result() {
    let write = |path: &str, result: &str| {
        (json!({ "content": source(), "path": path }), result.to_owned())
    };
    let steps = [
        vec![
            shell("ls", "a.py"),
            write("b.py", "Saved."),
            write("c.py", "Error: the disk is full"),
        ],
        pause(30),
    ];
    let sent = contents("medium", &tool_loop(&steps.concat()));
    assert!(
        sent[2].starts_with("a.py\n[2 turns omitted: act b.py → Saved., naming open_valve_0 "),
        "{}",
        sent[2]
    );
    assert_eq!((sent.len(), &*sent[4]), (65, "Error: the disk is full"));
}

#[test]
fn a_read_of_another_part_of_the_file_is_not_stale() {
    let rest = lines(40, |n| format!("SEAL_{n} = {n}"));
    assert!(
        results("medium", &[&[read("a.py", source()), read("a.py", rest)], &pause(3)[..]].concat())
            [0]
            == source()
    );
}

#[test]
fn old_errors_stay_through_every_cut() {
    let noise =
        |from: usize| lines(400, |n| format!("{} {}", from + n, "abcdefghij".repeat(n % 5 + 1)));
    let log =
        format!("{}ImportError: no module named 'seal'\n{}exit status 2", noise(0), noise(400));
    let request = tool_loop(&[shell("make all", &log), shell("ls", frames()), shell("pwd", "ok")]);
    let stable = ctx_tests::compress(&ctx_tests::manager("high", |_| {}), &request);
    for old in [contents("high", &request).remove(2), stable[2]["content"].as_str().unwrap().into()]
    {
        assert!(
            old.contains("ImportError: no module named 'seal'") && old.ends_with("exit status 2")
        );
        assert!(line_count(&old) == 802 && old.lines().count() < 200, "{old}");
    }
}

#[test]
fn an_old_diff_loses_only_whole_hunks() {
    let hunk =
        |n| format!("@@ -{n}0,9 +{n}0,9 @@\n{}-seal_{n} = 1\n+seal_{n} = 2", " pass\n".repeat(30));
    let old =
        aged("high", &[shell("git diff", format!("--- a/a.py\n+++ b/a.py\n{}", lines(9, hunk)))]);
    assert!(old.contains("lines omitted") && old.contains("+++ b/a.py"));
    assert_eq!(old.matches(" pass\n").count(), 30 * old.matches("@@ -").count());
    assert_eq!(old.matches("\n+seal_").count(), old.matches("@@ -").count());
}

#[test]
fn old_json_stays_json_and_keeps_its_failures() {
    let job = |n| json!({ "id": format!("job-{n:04}"), "status": if n == 700 { "failed" } else { "done" }, "note": null });
    let jobs = json!({ "total": 900, "jobs": (0..900).map(job).collect::<Vec<_>>() });
    let old: Value =
        serde_json::from_str(&aged("high", &[shell("jobs --all", jobs.to_string())])).unwrap();
    let rows = old["jobs"]["$rows"].as_array().unwrap();
    let count = |row: &Value| {
        row.as_str().map_or(1, |gap| gap[1..].split(' ').next().unwrap().parse().unwrap())
    };
    assert!(rows.len() < 400 && rows.contains(&json!(["job-0700", "failed"])));
    assert_eq!(rows.iter().map(count).sum::<usize>(), 900);
    assert_eq!(old["total"], 900);
}

#[test]
fn old_narration_is_thinned_and_its_action_is_not() {
    let musing = "There are several ways to go about this, and each has its merits. ".repeat(3);
    let reply = format!(
        "The pump stops when it is cold. {musing}Perhaps not. I will list the seals now.\n\n```bash\nls seals\n```"
    );
    let say = |role: &str, content: &str| json!({ "role": role, "content": content });
    let step = [say("assistant", &reply), say("user", "<output>a</output>")];
    let request = [
        &[say("user", "Find the fault.")],
        &step[..],
        &[say("assistant", "```\nid\n```")],
        &step[1..],
    ]
    .concat();
    let old = contents("medium", &request.into()).remove(1);
    assert_eq!(
        old,
        "The pump stops when it is cold. [41 words omitted] I will list the seals now.\n\n```bash\nls seals\n```"
    );
}

#[test]
fn instructions_that_came_as_a_result_stay() {
    let rules =
        lines(30, |n| format!("Never open valve {n} while the pump next to it is running."));
    let relayed = format!("The edit was declined. The user said:\n{rules}");
    let only_digest = |step: Step| {
        let manager =
            ctx_tests::manager("high", |settings| settings.stages = Some(vec!["digest".into()]));
        let request = tool_loop(&[step, shell("ls", frames()), shell("pwd", frames())]);
        ctx_tests::compress(&manager, &request)[2]["content"].as_str().unwrap().to_owned()
    };
    assert_eq!(only_digest(read("/srv/AGENTS.md", &rules)), rules);
    assert_eq!(only_digest(shell("make edit", &relayed)), relayed);
    assert!(
        only_digest(shell(
            "make report",
            lines(90, |n| format!("valve {n} turned, and the pump next to it ran"))
        ))
        .contains("omitted")
    );
}

#[test]
fn ids_and_hours_are_no_line_numbers() {
    for rows in [
        lines(12, |n| format!("{}|Ines Duarte of Porto|{}", 1001 + n, 3 * n)),
        "id\tname\n".to_owned() + &lines(12, |n| format!("{}\tInes Duarte of Porto", 1001 + n)),
        lines(12, |n| format!("{}\tInes Duarte of Porto", 1 + n)),
        lines(12, |n| format!("{}: open valve", 1 + n)),
        lines(12, |n| format!("{}:00 meeting in the north room", 9 + n)),
    ] {
        assert_eq!(results("medium", &[read("rows.txt", &rows)])[0], rows);
    }
}

#[test]
fn a_file_of_the_same_name_elsewhere_is_another_file() {
    let changed = source().replacen("+ 1", "+ 2", 1);
    let in_directory = |place: &str| json!({ "command": format!("cd {place} && cat a.py") });
    let on_branch = |place: &str| json!({ "path": "a.py", "ref": place });
    for call in [in_directory, on_branch] {
        let is_stale = |place| {
            let steps = [(call("old"), source()), (call(place), changed.clone())];
            results("medium", &[&steps[..], &pause(3)].concat())[0].contains("read again later")
        };
        assert!(is_stale("old") && !is_stale("new"));
    }
}

#[test]
fn an_old_line_stays_under_its_own_key() {
    let padding =
        |word: &str| lines(14, |n| format!("  {}: {word}", "abcdefghijklmnop".split_at(n).1));
    let settings = format!(
        "staging:\n{}production:\n{}  host: db_7731\n{}",
        padding("on"),
        padding("off"),
        padding("no")
    );
    let old = aged("medium", &[shell("pumpctl config", settings)]);
    assert!(old.find("production:").is_some_and(|at| old[at..].contains("host: db_7731")), "{old}");
}

#[test]
fn an_error_after_an_old_diff_stays() {
    let error = "patch: cannot write a.py";
    let output =
        format!("--- a\n+++ b\n@@ -1,60 +1,60 @@\n{}{error}\n1\n2\n3\n4", " pass\n".repeat(90));
    let old = aged("medium", &[shell("make patch", output)]);
    assert!(old.contains(error) && old.contains("lines omitted"), "{old}");
}

#[test]
fn the_examples_of_gutter_and_digest_are_true() {
    let example =
        |name| ctx_core::registered().into_iter().find(|it| it.name == name).unwrap().example;
    assert_eq!(results("medium", &[read("a.py", example("gutter").0)])[0], example("gutter").1);
    assert_eq!(aged("medium", &[read("a.py", example("digest").0)]), example("digest").1);
}

#[test]
fn an_old_diff_names_only_what_changed() {
    let hunk = |n| {
        format!(
            "@@ -{n}0,9 +{n}0,9 @@ def valve_{n}\n{}-seal_{n} = 1\n+seal_{n} = 2",
            " pass\n".repeat(30)
        )
    };
    let old =
        aged("medium", &[shell("git diff", format!("--- a/a.py\n+++ b/a.py\n{}", lines(9, hunk)))]);
    let index = old.lines().find(|line| line.contains("naming")).unwrap();
    assert!(index.contains("seal_") && !index.contains("valve_"), "{old}");
}
