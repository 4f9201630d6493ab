//! Whether time and memory grow linearly, and the targets for very large inputs.

use anyhow::Result;

use super::runner::{Input, Runner, Timing};
use super::shapes::Shape;
use super::text::Writer;
use super::{CACHE_MODES, PRESETS};

const USUAL_SIZES: [(Shape, usize); 10] = [
    (Shape::Chat, 2000),
    (Shape::Agent, 2000),
    (Shape::Message, 1_000_000),
    (Shape::Passages, 1000),
    (Shape::Rows, 10_000),
    (Shape::Unbroken, 1_000_000),
    (Shape::Parts, 5000),
    (Shape::Replies, 2000),
    (Shape::ParallelCalls, 2000),
    (Shape::Coding, 200),
];
/// Ten times the input may cost this many times as much: it no longer fits the processor's caches.
const LINEAR: f64 = 15.0;
const MILLION_MS: f64 = 1000.0;
const MILLION_MB: f64 = 300.0;
const SPEED_UP: f64 = 1.7;
/// Ten times the lines may take this many times the memory.
const CONSTANT: f64 = 1.5;

/// A preset, or `None` for low with a budget of a fifth of the request; and a cache mode.
type Mode = (Option<&'static str>, &'static str);

fn modes() -> impl Iterator<Item = (Mode, String)> {
    let presets = PRESETS.map(Some).into_iter().chain([None]);
    let modes = presets.flat_map(|preset| CACHE_MODES.map(|cache| (preset, cache)));
    modes.map(|mode| (mode, format!("{}, cache {}", mode.0.unwrap_or("budget"), mode.1)))
}

fn time(runner: &Runner<'_>, input: &Input, (preset, cache): Mode) -> Result<Timing> {
    let budget = preset
        .is_none()
        .then(|| runner.tokens(input))
        .transpose()?
        .map(|tokens| (tokens / 5).to_string());
    let mut arguments =
        vec!["compress", "--quiet", "--preset", preset.unwrap_or("low"), "--cache", cache];
    arguments.extend(budget.iter().flat_map(|budget| ["--budget", budget]));
    runner.time(input, &arguments, runner.args.runs.get())
}

pub fn growth(runner: &Runner<'_>) -> Result<()> {
    say!("\nTen times the input: time and memory may grow {LINEAR} times")?;
    say!(
        "{:24}{:32}{:>10}{:>10}{:>8}{:>9}{:>9}{:>8}",
        "",
        "usual size",
        "CPU ms",
        "at 10x",
        "growth",
        "peak MB",
        "at 10x",
        "growth"
    )?;
    for (shape, usual) in USUAL_SIZES {
        let usual = runner.sized(usual);
        let rows = modes().map(|(mode, name)| {
            (mode, format!("{name:24}{:32}", format!("{usual} {}", shape.name())))
        });
        let rows: Vec<_> = rows.filter(|(_, label)| runner.wants(label)).collect();
        if rows.is_empty() {
            continue;
        }
        let inputs = (runner.generate(shape, usual, 1)?, runner.generate(shape, 10 * usual, 1)?);
        for (mode, label) in rows {
            let (small, large) = (time(runner, &inputs.0, mode)?, time(runner, &inputs.1, mode)?);
            let trouble = large.trouble.or(small.trouble).unwrap_or_default();
            let (small, large) = (small.usage, large.usage);
            let (time, memory) = (large.cpu_ms / small.cpu_ms, large.peak_mb / small.peak_mb);
            say!(
                "{label}{:>10.0}{:>10.0}{time:>8.1}{:>9.0}{:>9.0}{memory:>8.1}  {} {trouble}",
                small.cpu_ms,
                large.cpu_ms,
                small.peak_mb,
                large.peak_mb,
                runner.verdict(time.max(memory) <= LINEAR && !large.timed_out),
            )?;
        }
    }
    Ok(())
}

pub fn million(runner: &Runner<'_>) -> Result<()> {
    const SAMPLE: usize = 1000;
    let wanted = runner.sized(1_000_000);
    say!("\nA request of {wanted} tokens: a million may take {MILLION_MS} ms and {MILLION_MB} MB")?;
    say!("{:24}{:32}{:>10}{:>10}{:>9}", "", "input", "tokens", "CPU ms", "peak MB")?;
    for shape in [Shape::Chat, Shape::Agent, Shape::Passages, Shape::Rows] {
        let sample = runner.tokens(&runner.generate(shape, SAMPLE, 1)?)?;
        let input = runner.generate(shape, (wanted * SAMPLE).div_ceil(sample), 1)?;
        let tokens = runner.tokens(&input)?;
        for (mode, name) in modes() {
            let label = format!("{name:24}{:32}", input.name);
            if runner.wants(&label) {
                let Timing { usage, trouble, .. } = time(runner, &input, mode)?;
                let met =
                    usage.cpu_ms < MILLION_MS * runner.args.size && usage.peak_mb < MILLION_MB;
                let (verdict, trouble) = (runner.verdict(met), trouble.unwrap_or_default());
                say!(
                    "{label}{tokens:>10}{:>10.0}{:>9.0}  {verdict} {trouble}",
                    usage.cpu_ms,
                    usage.peak_mb
                )?;
            }
        }
    }
    Ok(())
}

pub fn stream(runner: &Runner<'_>) -> Result<()> {
    say!("\nStreaming with --jsonl, at medium")?;
    say!("{:>9}{:>9}{:>11}{:>11}{:>9}", "MB", "threads", "wall ms", "CPU ms", "peak MB")?;
    // Requests are compressed apart from each other, so repeating a pool of them saves no work.
    let mut writer = Writer::new(runner.args.seed);
    let pool =
        (0..600).map(|at| [Shape::Chat, Shape::Agent][at % 2].request(&mut writer, 4 + at % 50));
    let pool: Vec<String> = pool.collect();
    let file = |mut bytes: usize| {
        let fits = |line: &&String| {
            let had_room = bytes > 0;
            bytes = bytes.saturating_sub(line.len() + 1);
            had_room
        };
        Input::write(String::new(), pool.iter().cycle().take_while(fits))
    };
    let run = |input: &Input, threads: &str| {
        let Timing { usage, trouble, .. } =
            runner.time(input, &["compress", "--jsonl", "--quiet", "--threads", threads], 1)?;
        let (size, trouble) = (input.bytes as f64 / 1e6, trouble.unwrap_or_default());
        say!(
            "{size:>9.0}{threads:>9}{:>11.0}{:>11.0}{:>9.0}  {trouble}",
            usage.wall_ms,
            usage.cpu_ms,
            usage.peak_mb
        )?;
        anyhow::Ok(usage)
    };
    let bytes = runner.args.stream_mb.get() * 1_000_000;
    let tenth = run(&file(bytes / 10)?, "2")?;
    let whole = file(bytes)?;
    let (one, two) = (run(&whole, "1")?, run(&whole, "2")?);
    let (memory, speed_up) = (two.peak_mb / tenth.peak_mb, one.wall_ms / two.wall_ms);
    say!(
        "ten times the lines take {memory:.2} times the memory, of {CONSTANT} allowed: {}",
        runner.verdict(memory <= CONSTANT)
    )?;
    say!(
        "two threads are {speed_up:.2} times as fast, of {SPEED_UP} wanted: {}",
        runner.verdict(speed_up >= SPEED_UP)
    )?;
    Ok(())
}
