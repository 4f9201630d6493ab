//! `ctxpress compress`.

mod destination;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ctxpress::{CacheMode, Compressed, ContextManager, Error, Stats, WireError};
use rayon::prelude::*;

use self::destination::{Destination, InUse};
use crate::io::{Request, bad_request, note, print_exactly};
use crate::lines;
use crate::options::Options;

/// How many requests of a JSON list are worked on together.
const REQUESTS_AT_ONCE: usize = 256;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    request: Request,
    /// Read one request a line, and answer in order
    #[arg(long, conflicts_with = "text")]
    jsonl: bool,
    /// Write here in place of standard output, and only if all went well
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Threads for many requests [default: one a core]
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

pub fn run(args: &Args) -> Result<()> {
    let manager = args.options.manager()?;
    #[cfg(feature = "llm")]
    let manager = match args.llm.tier2()? {
        Some(tier2) => manager.with_llm(tier2),
        None => manager,
    };
    let mut results = Results::open(args, &manager)?;
    let summary = match args.jsonl {
        true => compress_lines(args, manager, &mut results)?,
        false => compress_file(args, &manager, &mut results)?,
    };
    results.output.map_or(Ok(()), Destination::finish)?;
    results.totals.warnings.iter().for_each(|warning| note(&format!("warning: {warning}")));
    if !args.quiet {
        if !results.totals.unread.is_empty() {
            note(&format!(
                "not understood, or not measurable: {:?}",
                Vec::from_iter(results.totals.unread)
            ));
        }
        note(&summary);
    }
    Ok(())
}

/// Compresses the input as one request.
pub fn compress_input(manager: &ContextManager, request: &Request) -> Result<Compressed> {
    manager.compress(&request.read()?).map_err(|error| request.explain(error))
}

fn compress_lines(args: &Args, manager: ContextManager, results: &mut Results) -> Result<String> {
    let work = move |line: &str| {
        let done = manager.compress(line).map_err(|error| bad_request(line, error))?;
        Ok((done.request, done.stats))
    };
    lines::map(&args.request.input, args.threads, work, |done| {
        results.record(done.iter().map(|(_, stats)| stats))?;
        results.write(&done.iter().flat_map(|(line, _)| [line, "\n"]).collect::<Vec<_>>().concat())
    })?;
    Ok(results.totals.summary())
}

fn compress_file(args: &Args, manager: &ContextManager, results: &mut Results) -> Result<String> {
    let source = args.request.read()?;
    let (mut output, summary) = match manager.compress(&source) {
        Err(Error::Request(WireError::Batch)) => {
            (compress_batch(args, manager, &source, results)?, results.totals.summary())
        }
        outcome => {
            let Compressed { request, stats, .. } =
                outcome.map_err(|error| args.request.explain(error))?;
            results.record([&stats])?;
            (request, stats.headline())
        }
    };
    if args.request.text {
        [output] = serde_json::from_str(&output)?;
    } else if !output.ends_with('\n') {
        output.push('\n');
    }
    results.write(&output).map(|()| summary)
}

/// Compresses each request of a JSON list in its place.
fn compress_batch(
    args: &Args,
    manager: &ContextManager,
    source: &str,
    results: &mut Results,
) -> Result<String> {
    let source = source.trim_start_matches('\u{feff}');
    let pool = rayon::ThreadPoolBuilder::new().num_threads(args.threads.map_or(0, usize::from));
    let (pool, mut spans) = (pool.build()?, ctxpress::batch(source).enumerate());
    let (mut output, mut written) = (String::with_capacity(source.len()), 0);
    loop {
        let some: Vec<_> = spans.by_ref().take(REQUESTS_AT_ONCE).collect();
        if some.is_empty() {
            return Ok(output + &source[written..]);
        }
        let work = some.par_iter().map(|(_, span)| manager.compress(&source[span.clone()]));
        let done: Vec<_> = pool.install(|| work.collect());
        for ((index, span), done) in some.into_iter().zip(done) {
            let done = done.with_context(|| args.request.name_of_item(index))?;
            results.record([&done.stats])?;
            output.extend([&source[written..span.start], &done.request]);
            written = span.end;
        }
    }
}

struct Results {
    /// `None` for standard output.
    output: Option<Destination>,
    stats: Option<Destination>,
    totals: Totals,
}

impl Results {
    fn open(args: &Args, manager: &ContextManager) -> Result<Self> {
        let mut in_use = InUse::new(&args.request.input, manager.files());
        let output = args.output.as_deref().filter(|path| *path != Path::new("-"));
        let output = output.map(|path| Destination::draft(path, &mut in_use)).transpose()?;
        if output.is_none() {
            in_use.claim_stdout()?;
        }
        let stats = args.stats.as_deref().map(|path| Destination::direct(path, &mut in_use));
        Ok(Self { output, stats: stats.transpose()?, totals: Totals::default() })
    }

    fn record<'a>(&mut self, all: impl IntoIterator<Item = &'a Stats>) -> Result<()> {
        let mut lines = String::new();
        for stats in all {
            self.totals.add(stats);
            lines.extend(self.stats.is_some().then(|| format!("{}\n", stats.to_json())));
        }
        let written = self.stats.as_mut().map_or(Ok(()), |file| file.write(&lines));
        written.context("cannot write the stats")
    }

    fn write(&mut self, text: &str) -> Result<()> {
        match &mut self.output {
            Some(file) => file.write(text).context("cannot write the output"),
            None => print_exactly(text),
        }
    }
}

#[derive(Default)]
struct Totals {
    requests: usize,
    stable: usize,
    before: usize,
    after: usize,
    /// Of the requests that are not cached for lack of markers: their tokens, and those to be saved.
    unmarked: (f64, f64),
    unread: BTreeSet<String>,
    warnings: Vec<String>,
}

impl Totals {
    /// Enough to show each kind of trouble, while memory stays constant.
    const MOST_WARNINGS: usize = 20;

    fn add(&mut self, stats: &Stats) {
        self.requests += 1;
        self.stable += usize::from(stats.cache_mode == CacheMode::Stable);
        self.before += stats.tokens_before;
        self.after += stats.tokens_after;
        if let Some(saved) = stats.saved_by_markers_pct() {
            self.unmarked.0 += stats.tokens_after as f64;
            self.unmarked.1 += stats.tokens_after as f64 * saved / 100.0;
        }
        let room = Self::MOST_WARNINGS.saturating_sub(self.unread.len());
        self.unread.extend(stats.unread.iter().take(room).cloned());
        for warning in &stats.warnings_emitted {
            if self.warnings.len() < Self::MOST_WARNINGS && !self.warnings.contains(warning) {
                self.warnings.push(warning.clone());
            }
        }
    }

    fn summary(&self) -> String {
        let Self { requests, stable, before, after, .. } = *self;
        let saved = 100.0 * (before as f64 - after as f64) / before.max(1) as f64;
        let hint = (self.unmarked.0 > 0.0).then(|| {
            let saved = 100.0 * self.unmarked.1 / self.unmarked.0;
            format!(
                "; --add-cache-markers would cut the bill of those with no markers by {saved:.0}%"
            )
        });
        format!(
            "ctxpress: {requests} requests ({stable} cache stable, {} cache off), \
             {before} -> {after} tokens ({saved:.1}% saved){}",
            requests - stable,
            hint.unwrap_or_default()
        )
    }
}
