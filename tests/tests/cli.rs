//! The command line: its verbs, and what it says about bad input.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use ctx_tests::ctxpress;
use serde_json::Value;

const WORDY: &str = r#"[{"role":"user","content":"We cache it in order to save time."}]"#;
const TERSE: &str = r#"[{"role":"user","content":"We cache it to save time."}]"#;

fn command() -> Command {
    Command::new(env!("CARGO_BIN_EXE_ctxpress-under-test"))
}

#[test]
fn data_goes_to_stdout_and_one_line_to_stderr() {
    let done = ctxpress!(["compress"], WORDY);
    assert_eq!((done.code, done.stdout.trim_end()), (Some(0), TERSE));
    assert_eq!(
        done.stderr,
        "ctxpress (chat, medium, cache stable): 1 -> 1 turns, 16 -> 14 tokens (12.5% saved)\n"
    );
    assert_eq!(ctxpress!(["count"], WORDY).stdout, "16\n");
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    assert_eq!(
        ctxpress!(["compress"], format!("\u{feff}{WORDY}\r\n")).stdout,
        format!("{TERSE}\r\n")
    );
    let shouting = |text: &str| text.replace("user", "USER");
    assert_eq!(ctxpress!(["compress"], shouting(WORDY)).stdout.trim_end(), shouting(TERSE));
    let lines = ctxpress!(["compress", "--jsonl"], format!("\u{feff}{WORDY}\r\n\r\n \n{WORDY}"));
    assert_eq!(lines.stdout, format!("{TERSE}\n{TERSE}\n"));
}

#[test]
fn bad_input_names_its_cause_and_writes_nothing() {
    let deep = "[".repeat(100_000);
    let two = format!("{WORDY}\n{WORDY}");
    let cases: [(&[u8], &str); 9] = [
        (b" \n", "the input is empty"),
        (b"[{\"role\":\"user\",\n \"content\":\"a\",}]", "line 2 column"),
        (b"{\"prompt\":\"a\"}", "`messages`, `input` or `contents`"),
        (b"[\"a\",{\"content\":\"a\"}]", "messages[1]: the message has no `role`"),
        (b"[{\"role\":\"bot\\u001b[2J\",\"content\":\"a\"}]", "unknown role \"bot\\u{1b}[2J\""),
        (b"{\"input\":[{\"role\":\"user\",\"content\":7}]}", "input[0]: `content` must be"),
        (b"\xff\xfe[\0]\0", "UTF-8"),
        (deep.as_bytes(), "limit of 256 levels"),
        (two.as_bytes(), "pass --jsonl"),
    ];
    for (input, cause) in cases {
        let done = ctxpress!(["compress"], input);
        assert_eq!((done.code, done.stdout.as_str()), (Some(1), ""), "{cause}");
        assert!(done.stderr.contains(cause), "{}", done.stderr);
    }
}

#[test]
fn a_file_over_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(ctxpress::MAX_BYTES as u64 + 1).unwrap();
    assert!(
        ctxpress!(["count", file.path().to_str().unwrap()], "").stderr.contains("limit of 512 MiB")
    );
}

#[test]
fn an_impossible_budget_has_its_own_status_and_states_the_smallest_size() {
    let done = ctxpress!(["compress", "--budget", "5"], WORDY);
    assert_eq!((done.code, done.stdout.as_str()), (Some(3), ""));
    assert!(done.stderr.contains("smallest size possible is 14 tokens"), "{}", done.stderr);
}

#[test]
fn jsonl_answers_in_order_on_any_number_of_threads_and_names_a_bad_line() {
    let lines = |request: &str| {
        (0..6000).map(|n| request.replace("it", &format!("item {n}")) + "\n").collect::<String>()
    };
    for threads in ["1", "3"] {
        let done = ctxpress!(
            ["compress", "--jsonl", "--threads", threads],
            lines(WORDY) + "\n{oops\n" + WORDY
        );
        assert!(done.code == Some(1) && done.stderr.contains("line 6002"), "{}", done.stderr);
        assert!(done.stdout == lines(TERSE));
    }
}

#[test]
fn jsonl_answers_each_line_before_the_next_arrives_and_ends_cleanly_on_a_closed_pipe() {
    let piped = || Stdio::piped();
    let mut child = command()
        .args(["compress", "--jsonl"])
        .stdin(piped())
        .stdout(piped())
        .stderr(piped())
        .spawn()
        .unwrap();
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    let mut answer = String::new();
    writeln!(input, "{WORDY}").unwrap();
    output.read_line(&mut answer).unwrap();
    assert_eq!(answer.trim_end(), TERSE);
    drop(output);
    writeln!(input, "{WORDY}").unwrap();
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr.len()), (Some(0), 0));
}

#[test]
fn stats_give_each_stage_and_never_overwrite_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let [input, stats] =
        ["in.json", "stats.json"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&input, WORDY).unwrap();
    assert!(
        ctxpress!(["compress", &input, "--stats", &input], "")
            .stderr
            .contains("would be overwritten")
    );
    ctxpress!(["compress", &input, "--stats", &stats, "--stages", "filler,wordy_phrases"], "");
    let stats: Value = serde_json::from_slice(&std::fs::read(stats).unwrap()).unwrap();
    assert_eq!(
        stats["token_delta_by_stage"],
        serde_json::json!({"filler": 0, "wordy_phrases": -2})
    );
    assert!(stats["elapsed_ms_by_stage"]["filler"].is_f64());
}

#[test]
fn compare_cost_stages_and_completions_report() {
    let table = ctxpress!(["compare", "--budget", "20"], WORDY).stdout;
    assert!(
        table.contains("12.5%") && table.ends_with("recommended for 20 tokens: low\n"),
        "{table}"
    );
    let cost = ctxpress!(
        ["cost", "--model", "gpt-4o", "--output-tokens", "100", "--cache-hit-rate", "0.9"],
        WORDY
    )
    .stdout;
    assert!(cost.contains("$0.000040 -> $0.000035") && cost.contains("does not pay"), "{cost}");
    assert!(ctxpress!(["cost", "--model", "gpt-9"], WORDY).stderr.contains("gpt-9"));
    let stages = ctxpress!(["stages", "--preset", "low"], "").stdout;
    let state =
        |name| stages.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    assert_eq!((state("filler "), state("recency ")), (Some("on"), Some("off")));
    assert!(ctxpress!(["completions", "zsh"], "").stdout.contains("--protect-pattern"));
}
