//! What the end-to-end tests share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ctxpress::{ContextManager, Settings};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

/// How a program ended.
#[derive(Debug)]
pub struct Outcome {
    /// Its exit status.
    pub code: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

/// Runs `ctxpress` with these arguments and this standard input.
#[macro_export]
macro_rules! ctxpress {
    ($args:expr, $input:expr) => {
        $crate::run(
            std::process::Command::new(env!("CARGO_BIN_EXE_ctxpress-under-test")).args($args),
            $input,
        )
    };
}

/// Runs a program to its end.
pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Outcome {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().expect("the program starts");
    let (mut stdin, input) = (child.stdin.take().expect("it is piped"), input.as_ref().to_vec());
    // A program that refuses its arguments never reads.
    std::thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().expect("the program ends");
    let text = |bytes| String::from_utf8(bytes).expect("it writes UTF-8");
    Outcome { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A manager for this preset, with these other settings.
pub fn manager(preset: &str, change: impl FnOnce(&mut Settings)) -> ContextManager {
    let mut settings = Settings { preset: Some(preset.into()), ..Settings::default() };
    change(&mut settings);
    ContextManager::new(settings).expect("the settings are valid")
}

/// The compressed request.
pub fn compress(manager: &ContextManager, request: &Value) -> Value {
    let compressed = manager.compress(&request.to_string()).expect("the request compresses");
    serde_json::from_str(&compressed.request).expect("the output is JSON")
}

/// Every string in a JSON value, joined by newlines.
pub fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(strings).collect::<Vec<_>>().join("\n"),
        Value::Object(members) => members.values().map(strings).collect::<Vec<_>>().join("\n"),
        _ => String::new(),
    }
}

/// Settings for a property test that runs the same cases every time.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
