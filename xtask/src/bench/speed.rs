//! What each feature costs, on small and large requests.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::runner::{Input, Runner, Timing};
use super::shapes::{Shape, chunks};
use super::text::Writer;
use super::{CACHE_MODES, PRESETS};

/// Each shape's size in a small request (about 10 KB) and in a large one (about 1 MB).
const SIZES: [(Shape, usize, usize); 4] = [
    (Shape::Chat, 20, 2400),
    (Shape::Passages, 20, 2400),
    (Shape::Agent, 16, 1400),
    (Shape::Coding, 4, 400),
];
const SMALL_COUNT: usize = 200;
const LARGE_COUNT: usize = 2;

pub fn presets(runner: &Runner<'_>) -> Result<()> {
    heading("Presets and cache modes")?;
    let alone = runner.generate(Shape::Chat, SIZES[0].1, 1)?;
    for input in [alone].into_iter().chain(inputs(runner)?) {
        for (preset, cache) in
            PRESETS.into_iter().flat_map(|preset| CACHE_MODES.map(|cache| (preset, cache)))
        {
            let flags = ["--preset", preset, "--cache", cache];
            row(runner, &format!("{preset}, cache {cache}"), &input, || {
                runner.compress(&input, &flags, None)
            })?;
        }
    }
    Ok(())
}

pub fn stages(runner: &Runner<'_>) -> Result<()> {
    heading(
        "Each stage alone, at high: the library's time is the stage's, and the CLI's includes reading",
    )?;
    let (listing, inputs) = (runner.ask(&["stages".as_ref()])?, inputs(runner)?);
    let names = listing.lines().filter_map(|line| line.split_whitespace().next());
    for stage in names.filter(|stage| *stage != "budget") {
        let flags = ["--preset", "high", "--stages", stage];
        for input in &inputs {
            row(runner, stage, input, || runner.compress(input, &flags, Some(stage)))?;
        }
    }
    Ok(())
}

pub fn budget(runner: &Runner<'_>) -> Result<()> {
    heading("A budget of half the first request, at low")?;
    for input in inputs(runner)? {
        let budget = (runner.tokens(&input)? / 2).to_string();
        for cache in CACHE_MODES {
            let flags = ["--preset", "low", "--budget", &budget, "--cache", cache];
            row(runner, &format!("budget, cache {cache}"), &input, || {
                runner.compress(&input, &flags, None)
            })?;
        }
    }
    Ok(())
}

pub fn dedup(runner: &Runner<'_>) -> Result<()> {
    heading("The dedup command")?;
    for count in [100, runner.sized(100_000)] {
        let chunks = chunks(&mut Writer::new(runner.args.seed), count);
        let lines = chunks.iter().map(|text| json!({"text": text}).to_string());
        let input = Input::write(format!("{count} chunks"), lines)?;
        for removal in ["safe", "group"] {
            verb(runner, &input, &["dedup", "--removal", removal], &["--jsonl", "--threads", "1"])?;
        }
    }
    Ok(())
}

pub fn plugin(runner: &Runner<'_>, library: &Path) -> Result<()> {
    heading("The quoted-reply plugin alone")?;
    let flags = ["--plugin", &library.to_string_lossy(), "--stages", "quoted_reply"];
    for (mails, count) in [(8, runner.sized(SMALL_COUNT)), (60, LARGE_COUNT)] {
        let input = runner.generate(Shape::Mail, mails, count)?;
        row(runner, "quoted_reply", &input, || {
            runner.compress(&input, &flags, Some("quoted_reply"))
        })?;
    }
    Ok(())
}

pub fn reports(runner: &Runner<'_>) -> Result<()> {
    heading("diff and eval, at medium")?;
    for (shape, small, large) in SIZES {
        for size in [small, runner.sized(large)] {
            let input = runner.generate(shape, size, 1)?;
            verb(runner, &input, &["diff"], &[])?;
            verb(runner, &input, &["diff", "--html"], &[])?;
        }
    }
    for input in inputs(runner)? {
        let flags = ["--preset", "medium", "--threads", "1"];
        verb(runner, &input, &["eval"], &flags)?;
        verb(runner, &input, &["eval", "--as-sent"], &flags)?;
    }
    Ok(())
}

fn inputs(runner: &Runner<'_>) -> Result<Vec<Input>> {
    let generated = SIZES.into_iter().flat_map(|(shape, small, large)| {
        [(shape, small, runner.sized(SMALL_COUNT)), (shape, runner.sized(large), LARGE_COUNT)]
    });
    let generated = generated.map(|(shape, size, count)| runner.generate(shape, size, count));
    generated.chain(runner.args.input.iter().map(|path| Input::of_user(path))).collect()
}

fn verb(runner: &Runner<'_>, input: &Input, named: &[&str], flags: &[&str]) -> Result<()> {
    row(runner, &named.join(" "), input, || {
        runner.time(input, &[named, flags].concat(), runner.args.runs.get())
    })
}

fn heading(title: &str) -> std::io::Result<()> {
    say!("\n{title}")?;
    say!(
        "{:24}{:26}{:>7}{:>12}{:>9}{:>12}{:>9}{:>9}{:>8}",
        "",
        "input",
        "MB",
        "library ms",
        "ns/byte",
        "CLI CPU ms",
        "ns/byte",
        "peak MB",
        "saved"
    )
}

fn row(
    runner: &Runner<'_>,
    name: &str,
    input: &Input,
    time: impl FnOnce() -> Result<Timing>,
) -> Result<()> {
    let label = format!("{name:24}{:26}", input.name);
    if !runner.wants(&label) {
        return Ok(());
    }
    let Timing { usage, library, trouble } = time()?;
    let cost = |ms: f64| format!("{ms:>12.1}{:>9.1}", ms * 1e6 / input.bytes as f64);
    let figures = match trouble {
        Some(trouble) => format!("  {trouble}"),
        None => format!(
            "{:>21}{}{:>9.0}{:>8}",
            library.map_or("-".into(), |library| cost(library.ms)),
            cost(usage.cpu_ms),
            usage.peak_mb,
            library.map_or("-".into(), |library| format!("{:.1}%", library.saved_pct))
        ),
    };
    say!("{label}{:>7.2}{figures}", input.bytes as f64 / 1e6)?;
    Ok(())
}
