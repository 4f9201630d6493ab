//! `--text`, `--output`, and the files that a run must not write over.

use std::fs::{self, File};
use std::process::Command;

use ctx_tests::ctxpress;
use tempfile::TempDir;

const WORDY: &str = "[\"We cache it in order to save time.\"]\n";
const TERSE: &str = "[\"We cache it to save time.\"]\n";
const FILES: [(&str, &str); 6] = [
    ("in.json", WORDY),
    ("old.json", "as it was"),
    ("pipe.toml", "extends = './base.toml'\nprices = 'prices.toml'\n"),
    ("base.toml", "[options.abbrev]\ndictionary = 'words.txt'\n"),
    ("prices.toml", "date = 2027-01-02\n"),
    ("words.txt", "stock keeping unit -> SKU\n"),
];

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    FILES.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn compress(folder: &TempDir, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ctxpress-under-test"));
    command.current_dir(folder).arg("compress").args(line.split(' '));
    command
}

fn assert_fails_and_changes_nothing(folder: &TempDir, command: &mut Command, cause: &str) {
    let ended = command.output().unwrap();
    let message = String::from_utf8_lossy(&ended.stderr);
    assert!(!ended.status.success() && message.contains(cause), "{command:?}: {message}");
    for (name, text) in FILES {
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), text, "{command:?}");
    }
    assert_eq!(fs::read_dir(folder).unwrap().count(), FILES.len(), "{command:?}");
}

#[test]
fn text_is_one_message_and_comes_back_as_text() {
    let note = |how: &str| format!("# Notes\n\nWe cache \"it\" {how} save time.");
    let done = ctxpress!(["compress", "--text"], format!("\u{feff}{}", note("in order to")));
    assert_eq!(done.stdout, note("to"));
    assert_eq!(ctxpress!(["count", "--text"], "hello world").stdout, "9\n");
    for verb in ["compress", "count", "compare"] {
        for text in ["# Notes", "[1] A footnote", "2027 began", "[a link](b)"] {
            assert!(ctxpress!([verb], text).stderr.contains("--text"), "{verb} {text}");
        }
    }
}

#[test]
fn rag_is_a_name_for_rag_doc() {
    assert!(ctxpress!(["compress", "--type", "rag"], WORDY).stderr.contains("(rag_doc,"));
}

#[test]
fn the_output_file_is_written_whole_or_not_at_all() {
    let folder = folder();
    let failing = "in.json --budget 1 -o old.json";
    assert_fails_and_changes_nothing(&folder, &mut compress(&folder, failing), "does not fit");
    for (line, file) in
        [("in.json -o old.json", "old.json"), ("--jsonl in.json -o new.json", "new.json")]
    {
        assert!(compress(&folder, line).output().unwrap().stdout.is_empty());
        assert_eq!(fs::read_to_string(folder.path().join(file)).unwrap(), TERSE);
    }
}

#[test]
fn no_file_that_was_read_is_written_over() {
    let folder = folder();
    for flag in ["-o", "--stats"] {
        for (name, _) in FILES.iter().filter(|(name, _)| *name != "old.json") {
            let mut command =
                compress(&folder, &format!("in.json --config pipe.toml {flag} ./{name}"));
            assert_fails_and_changes_nothing(&folder, &mut command, "would be overwritten");
        }
        let mut command = compress(&folder, &format!("{flag} in.json"));
        command.stdin(File::open(folder.path().join("in.json")).unwrap());
        assert_fails_and_changes_nothing(&folder, &mut command, "is the input");
    }
    let mut both = compress(&folder, "in.json -o new.json --stats ./new.json");
    assert_fails_and_changes_nothing(&folder, &mut both, "are both");
}

#[test]
fn a_stream_is_not_appended_to_its_own_input() {
    let folder = folder();
    let appended = File::options().append(true).open(folder.path().join("in.json")).unwrap();
    let mut command = compress(&folder, "--jsonl in.json");
    assert_fails_and_changes_nothing(
        &folder,
        command.stdout(appended),
        "standard output is the input",
    );
}

#[test]
fn a_comparison_shows_a_budget_that_is_missed() {
    let table = ctxpress!(["compare", "--budget", "3"], WORDY);
    assert!(table.code == Some(0) && table.stdout.contains("does not fit (needs 14)"), "{table:?}");
}

#[test]
fn standard_output_is_not_appended_to_a_file_of_settings() {
    let folder = folder();
    let appended = File::options().append(true).open(folder.path().join("pipe.toml")).unwrap();
    let mut command = compress(&folder, "in.json --config pipe.toml");
    assert_fails_and_changes_nothing(&folder, command.stdout(appended), "this run's settings");
}
