//! `ctxpress compress`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use ctxpress::{CacheMode, Compressed, ContextManager, Stats, WireError};

use crate::io::{Input, bad_request, note, print};
use crate::lines;
use crate::options::Options;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// Read one request a line, and answer in order
    #[arg(long)]
    jsonl: bool,
    /// Threads for --jsonl [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Write tokens and time per stage here, as one line of JSON a request
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Print no summary
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    options: Options,
    #[cfg(feature = "llm")]
    #[command(flatten)]
    llm: crate::llm::Flags,
}

#[derive(Default)]
struct Totals {
    requests: usize,
    stable: usize,
    before: usize,
    after: usize,
    warnings: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let manager = args.options.manager()?;
    #[cfg(feature = "llm")]
    let manager = match args.llm.tier2()? {
        Some(tier2) => manager.with_llm(tier2),
        None => manager,
    };
    let mut stats_file =
        args.stats.as_deref().map(|path| args.input.create_beside(path)).transpose()?;
    let mut totals = Totals::default();
    let mut write = |batch: &[(String, Stats)]| {
        if let Some(file) = &mut stats_file {
            let lines: String =
                batch.iter().map(|(_, stats)| format!("{}\n", stats.to_json())).collect();
            file.write_all(lines.as_bytes()).context("cannot write the stats")?;
        }
        batch.iter().for_each(|(_, stats)| totals.add(stats));
        match batch {
            [] => Ok(()),
            [(request, _)] => print(request),
            _ => print(
                &batch.iter().flat_map(|(request, _)| [request, "\n"]).collect::<Vec<_>>().concat(),
            ),
        }
    };
    let summary = if args.jsonl {
        let work = move |line: &str| {
            let done = manager.compress(line).map_err(|error| bad_request(line, error))?;
            Ok((done.request, done.stats))
        };
        lines::map(&args.input, args.threads, work, |batch| write(&batch))?;
        totals.summary()
    } else {
        let Compressed { request, stats, .. } = compress_input(&manager, &args.input)?;
        let headline = stats.headline();
        write(&[(request, stats)])?;
        headline
    };
    totals.warnings.iter().for_each(|warning| note(&format!("warning: {warning}")));
    if !args.quiet {
        note(&summary);
    }
    Ok(())
}

/// Compresses the input as one request.
pub fn compress_input(manager: &ContextManager, input: &Input) -> Result<Compressed> {
    manager.compress(&input.read()?).map_err(|error| match &error {
        ctxpress::Error::Request(WireError::Json(json))
            if json.to_string().starts_with("trailing characters") =>
        {
            anyhow::anyhow!("{}: {error}; for one request a line, pass --jsonl", input.name())
        }
        _ => anyhow::Error::new(error).context(input.name()),
    })
}

impl Totals {
    /// Enough to show each kind of trouble, while memory stays constant.
    const MOST_WARNINGS: usize = 20;

    fn add(&mut self, stats: &Stats) {
        self.requests += 1;
        self.stable += usize::from(stats.cache_mode == CacheMode::Stable);
        self.before += stats.tokens_before;
        self.after += stats.tokens_after;
        for warning in &stats.warnings_emitted {
            if self.warnings.len() < Self::MOST_WARNINGS && !self.warnings.contains(warning) {
                self.warnings.push(warning.clone());
            }
        }
    }

    fn summary(&self) -> String {
        let Self { requests, stable, before, after, .. } = *self;
        let saved = 100.0 * (before - after) as f64 / before.max(1) as f64;
        format!(
            "ctxpress: {requests} requests ({stable} cache stable, {} cache off), \
             {before} -> {after} tokens ({saved:.1}% saved)",
            requests - stable
        )
    }
}
