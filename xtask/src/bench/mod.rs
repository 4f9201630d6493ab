//! `cargo xtask bench`: times every feature through every interface, on generated input.

/// `println!`, but a closed pipe is an error and no panic.
macro_rules! say {
    ($($format:tt)*) => {
        std::io::Write::write_fmt(&mut std::io::stdout(), format_args!("{}\n", format_args!($($format)*)))
    };
}

mod coding;
mod meter;
mod runner;
mod scale;
mod shapes;
mod speed;
mod text;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use self::runner::Runner;

const PRESETS: [&str; 3] = ["low", "medium", "high"];
const CACHE_MODES: [&str; 2] = ["off", "stable"];

#[derive(clap::Args)]
pub struct Args {
    /// Run these sections [default: all]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    sections: Vec<Section>,
    /// Run only the rows that have this text; may be repeated, and each must match
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Time this program, with the plugin library beside it, and do not build them
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Also time your own requests, one a line
    #[arg(long, value_name = "FILE.jsonl")]
    input: Vec<PathBuf>,
    /// Multiply the size of generated inputs, such as by 0.1 for a quick look
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0)]
    size: f64,
    /// The size of the file to stream, which goes in the temporary folder
    #[arg(long, value_name = "MB", default_value = "1000")]
    stream_mb: NonZeroUsize,
    /// Another seed gives other inputs
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Report the fastest of this many runs
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// End any run that takes longer
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    timeout: u64,
    /// A Python that has the ctxpress package
    #[arg(long, value_name = "PROGRAM", default_value = "python3")]
    python: PathBuf,
    /// Fail when a target is missed, and not only when a run fails
    #[arg(long)]
    check: bool,
    /// See [`meter`].
    #[arg(last = true, hide = true)]
    measured: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Section {
    Presets,
    Stages,
    Budget,
    Dedup,
    Plugin,
    Reports,
    Scale,
    Million,
    Stream,
    Python,
    Proxy,
}

pub fn run(args: &Args) -> Result<()> {
    if let [program, arguments @ ..] = &args.measured[..] {
        return meter::wait_for(program, arguments, args.timeout);
    }
    ensure!(args.size > 0.0 && args.size <= 100.0, "--size must be above 0 and at most 100");
    let binary = match &args.binary {
        Some(binary) => {
            binary.canonicalize().with_context(|| format!("cannot find {}", binary.display()))?
        }
        None => build(&["-p", "ctx-cli", "-p", "ctx-plugin-quoted-reply"], "ctxpress")?,
    };
    let runner = Runner { args, binary, failed: 0.into(), missed: 0.into() };
    let sections =
        if args.sections.is_empty() { Section::value_variants() } else { &args.sections };
    for section in sections {
        // One section's trouble should not cost the figures of the others.
        if let Err(error) = run_section(&runner, *section) {
            say!("FAILED: {error:#}")?;
            runner.failed.update(|failed| failed + 1);
        }
    }
    let (failed, missed) = (runner.failed.get(), runner.missed.get());
    ensure!(
        failed == 0 && (missed == 0 || !args.check),
        "{failed} runs failed, and {missed} targets were missed"
    );
    Ok(())
}

fn run_section(runner: &Runner<'_>, section: Section) -> Result<()> {
    match section {
        Section::Presets => speed::presets(runner),
        Section::Stages => speed::stages(runner),
        Section::Budget => speed::budget(runner),
        Section::Dedup => speed::dedup(runner),
        Section::Plugin => {
            let library = format!("{DLL_PREFIX}ctx_plugin_quoted_reply{DLL_SUFFIX}");
            speed::plugin(runner, &runner.binary.with_file_name(library))
        }
        Section::Reports => speed::reports(runner),
        Section::Scale => scale::growth(runner),
        Section::Million => scale::million(runner),
        Section::Stream => scale::stream(runner),
        Section::Python => {
            say!("\nPython")?;
            let script = crate::root().join("crates/ctx-python/bench.py");
            delegate(runner, Command::new(&runner.args.python).arg(script).args(&runner.args.input))
                .context("is ctxpress installed in the Python that --python names?")
        }
        Section::Proxy => {
            say!("\nThe proxy")?;
            let example = build(&["-p", "ctx-proxy", "--example", "bench"], "bench")?;
            delegate(runner, &mut Command::new(example))
        }
    }
}

/// Builds for release, and returns the path of the program with this name.
fn build(targets: &[&str], program: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["build", "--release", "--message-format=json-render-diagnostics"]).args(targets);
    let output =
        cargo.current_dir(crate::root()).stderr(std::process::Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the release build failed");
    let messages =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    let mut built = messages.flatten().filter(|message| message["target"]["name"] == program);
    let path = built.find_map(|message| message["executable"].as_str().map(PathBuf::from));
    path.with_context(|| format!("cargo built no program named {program}"))
}

/// Runs a benchmark that prints its own figures.
fn delegate(runner: &Runner<'_>, command: &mut Command) -> Result<()> {
    let child = command.spawn().with_context(|| format!("cannot run {command:?}"))?;
    let status = meter::finish(child, runner.args.timeout)?;
    ensure!(status.is_some_and(|status| status.success()), "{command:?} failed or timed out");
    Ok(())
}
