//! Every verb, with a closed pipe or a full disk for its output.

#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};

/// `FILE` holds what is both a request and a list of chunks.
const COMMANDS: [&str; 14] = [
    "compress FILE",
    "compress --jsonl FILE",
    "count FILE",
    "dedup FILE",
    "dedup --report FILE",
    "stages",
    "compare FILE",
    "cost --model gpt-4o FILE",
    "completions bash",
    "--help",
    "--version",
    "diff FILE",
    "eval FILE",
    "eval --print-steps FILE",
];

fn commands() -> impl Iterator<Item = &'static str> {
    let is_report = |line: &str| line.starts_with("diff") || line.starts_with("eval");
    COMMANDS.into_iter().filter(move |line| cfg!(feature = "report") || !is_report(line))
}

/// The exit status and standard error.
fn run(line: &str, stdout: impl Into<Stdio>) -> (Option<i32>, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, r#"["Which train goes to Ghent?"]"#).unwrap();
    let args = line.split(' ').map(|word| word.replace("FILE", file.path().to_str().unwrap()));
    let mut command = Command::new(env!("CARGO_BIN_EXE_ctxpress-under-test"));
    let ended = command.args(args).stdout(stdout).output().unwrap();
    (ended.status.code(), String::from_utf8(ended.stderr).unwrap())
}

fn closed_pipe() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for line in commands() {
        let (code, message) = run(line, closed_pipe());
        assert!(code == Some(0) && !message.contains("error"), "{line}: {message}");
    }
}

#[test]
fn a_full_disk_is_an_error() {
    for line in commands() {
        let (code, message) = run(line, File::create("/dev/full").unwrap());
        assert_eq!(code, Some(1), "{line}");
        assert!(message.contains("cannot write the output: No space"), "{line}: {message}");
    }
}

#[test]
fn a_closed_pipe_for_the_stats_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let stats = folder.path().join("stats");
    assert!(Command::new("mkfifo").arg(&stats).status().unwrap().success());
    let mut command = Command::new(env!("CARGO_BIN_EXE_ctxpress-under-test"));
    command.args(["compress", "--jsonl", "--stats"]).arg(&stats).stdout(Stdio::null());
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // Opening waits for the writer, which then waits for its input.
    drop(File::open(&stats).unwrap());
    child.stdin.take().unwrap().write_all("[\"Hello\"]\n".repeat(200).as_bytes()).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("cannot write the stats"));
}
