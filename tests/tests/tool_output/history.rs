//! Repeats across results, and digests of old ones.

use serde_json::{Value, json};

use crate::{Step, contents, lines, read, results, shell, tool_loop};

fn source() -> String {
    let body = "    total = total + 1\n    if total:\n        print(total)\n".repeat(4);
    lines(20, |n| format!("def open_valve_{n}(total):\n{body}"))
}

fn numbered(text: &str) -> String {
    text.lines().zip(1..).map(|(line, number)| format!("{number:6}\t{line}\n")).collect()
}

/// The first result of these steps, once three more have followed.
fn aged(preset: &str, steps: &[Step]) -> String {
    results(preset, &[steps, &["date", "pwd", "id"].map(|command| shell(command, "ok"))].concat())
        .remove(0)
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
    assert_eq!(output[3], "[Identical to the first act result]");
    let output = results("low", &[&[shell("date", "Friday")], &steps[..]].concat());
    assert_eq!(output[4], "[Identical to the earlier act result for `a.py`]");
}

#[test]
fn a_file_that_changed_is_sent_in_full() {
    let changed = source().replacen("+ 1", "+ 2", 1);
    assert_eq!(results("low", &[read("a.py", source()), read("a.py", &changed)])[1], changed);
}

#[test]
fn a_pointer_never_outlives_its_copy() {
    let again = [shell("date", "ok"), shell("pwd", "ok"), read("a.py", source())];
    for preset in ["medium", "high"] {
        let output = results(preset, &[&[read("a.py", source())], &again[..]].concat());
        assert!(output[0].contains("this file was read again later"));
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
    assert_eq!(output[1], "[Identical to the previous result, including:]\n1 failed in 2s");
    let pointer =
        "[next 8 lines: as after the line above where it first appears in the first act result]";
    assert_eq!(output[2], format!("starting the suite\n{pointer}\n1 failed in 3s"));
}

#[test]
fn a_json_value_points_to_an_earlier_result() {
    let owner = json!({ "name": "Ines Duarte", "about": frames() });
    let pump = |id: u32| {
        shell("pumpctl show", json!({ "id": id, "site": { "n": id, "owner": owner } }).to_string())
    };
    let second: Value = serde_json::from_str(&results("low", &[pump(1), pump(2)])[1]).unwrap();
    assert_eq!(second["site"]["owner"], json!({ "$same_as": "site.owner in the previous result" }));
}

#[test]
fn low_states_an_old_gutter_as_ranges_and_loses_nothing() {
    let old = aged("low", &[read("a.py", numbered(&source()))]);
    assert!(old.starts_with("[lines 1-47]\ndef open_valve_0"), "{old}");
    let code: Vec<&str> = old.lines().filter(|line| !line.starts_with("[lines ")).collect();
    assert_eq!(code, source().lines().collect::<Vec<_>>());
    assert_eq!(aged("low", &[read("a.py", source())]), source());
}

#[test]
fn an_old_read_keeps_its_definitions_and_counts_the_rest() {
    let old = aged("medium", &[read("a.py", numbered(&source()))]);
    let kept = old.lines().skip(1).filter(|line| *line != "…").count();
    let omitted = source().lines().count() - kept;
    assert!(old.starts_with(&format!("[{omitted} lines omitted at …; source intact]\n")), "{old}");
    assert!(old.contains("…\n15:def open_valve_1(total):\n…") && omitted > 200, "{old}");
}

#[test]
fn a_read_of_another_part_of_the_file_is_not_stale() {
    let rest = lines(40, |n| format!("SEAL_{n} = {n}"));
    assert!(
        aged("medium", &[read("a.py", source()), read("a.py", rest)]).contains("def open_valve_3")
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
        let kept = old.lines().skip(1).filter(|line| *line != "…").count();
        assert!(old.starts_with(&format!("[{} lines omitted", 802 - kept)) && kept < 100, "{old}");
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
    assert_eq!(old.matches("seal_").count(), 2 * old.matches("@@ -").count());
}

#[test]
fn old_json_stays_json_and_keeps_its_failures() {
    let job = |n| json!({ "id": format!("job-{n:04}"), "status": if n == 700 { "failed" } else { "done" }, "note": null });
    let jobs = json!({ "total": 900, "jobs": (0..900).map(job).collect::<Vec<_>>() });
    let old: Value =
        serde_json::from_str(&aged("high", &[shell("jobs --all", jobs.to_string())])).unwrap();
    let rows = old["jobs"]["$rows"].as_array().unwrap();
    let count =
        |row: &Value| row.as_str().map_or(1, |gap| gap.split(' ').nth(1).unwrap().parse().unwrap());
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
        "The pump stops when it is cold. […] I will list the seals now.\n\n```bash\nls seals\n```"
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
    assert!(only_digest(read("/srv/notes.md", &rules)).contains("lines omitted"));
}

#[test]
fn ids_and_hours_are_no_line_numbers() {
    for rows in [
        lines(12, |n| format!("{}|Ines Duarte of Porto|{}", 1001 + n, 3 * n)),
        "id\tname\n".to_owned() + &lines(12, |n| format!("{}\tInes Duarte of Porto", 1001 + n)),
        lines(12, |n| format!("{}:00 meeting in the north room", 9 + n)),
    ] {
        assert_eq!(aged("low", &[read("rows.txt", &rows)]), rows);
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
            aged("medium", &steps).contains("read again later")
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
    assert!(old.contains("production:\n…\n  host: db_7731"), "{old}");
}

#[test]
fn an_error_after_an_old_diff_stays() {
    let error = "patch: cannot write a.py";
    let output =
        format!("--- a\n+++ b\n@@ -1,60 +1,60 @@\n{}{error}\n1\n2\n3\n4", " pass\n".repeat(90));
    let old = aged("medium", &[shell("make patch", output)]);
    assert!(old.contains(error) && old.contains("lines omitted"), "{old}");
}
