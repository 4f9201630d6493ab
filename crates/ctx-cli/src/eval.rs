//! `ctxpress eval`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ctx_report::eval::{Billing, Original, Tally, table};
use ctxpress::ContextManager;

use crate::io::{Input, bad_request, print};
use crate::lines;
use crate::options::Options;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// Score these outputs of another tool, one for each request and in their order
    #[arg(long, value_name = "FILE.jsonl")]
    outputs: Vec<PathBuf>,
    /// Bill the lines as a log of all that was sent, and replay no earlier requests
    #[arg(long)]
    as_sent: bool,
    /// The most requests to replay for one conversation
    #[arg(long, value_name = "N", default_value = "100", conflicts_with = "as_sent")]
    max_steps: NonZeroUsize,
    /// Score nothing, and print the requests that a replay would send
    #[arg(long, conflicts_with_all = ["outputs", "as_sent", "json"])]
    print_steps: bool,
    /// How many of the worst requests to list
    #[arg(long, value_name = "N", default_value_t = 3)]
    worst: usize,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Threads [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<()> {
    let manager = args.options.manager()?;
    let steps = args.max_steps.get();
    if args.print_steps {
        let work = move |line: &str| read(line, &manager);
        return lines::map(&args.input, args.threads, work, |batch| {
            batch
                .iter()
                .flat_map(|original| original.steps(steps))
                .try_for_each(|step| print(&step))
        });
    }
    let billing = if args.as_sent { Billing::AsSent } else { Billing::Replay { steps } };
    let presets = presets(&manager, args)?;
    let mut files =
        args.outputs.iter().map(|path| Outputs::open(path)).collect::<Result<Vec<_>>>()?;
    let names = presets.iter().map(|(name, _)| name).chain(files.iter().map(|file| &file.name));
    let mut tallies: Vec<Tally> = names.map(|name| Tally::new(name, billing, args.worst)).collect();
    let work = move |line: &str| {
        let original = read(line, &manager)?;
        let scores: Vec<_> =
            presets.iter().map(|(_, preset)| original.score(preset, billing)).collect();
        Ok((original, scores))
    };
    lines::map(&args.input, args.threads, work, |batch| {
        for (original, mut scores) in batch {
            for file in &mut files {
                let output = file.next()?.with_context(|| file.mismatch("fewer"))?;
                scores.push(original.score_output(&output));
            }
            tallies.iter_mut().zip(scores).for_each(|(tally, score)| tally.add(score));
        }
        Ok(())
    })?;
    for file in &mut files {
        ensure!(file.next()?.is_none(), file.mismatch("more"));
    }
    let summaries: Vec<_> = tallies.iter().map(Tally::summary).collect();
    ensure!(summaries[0].requests > 0, "{} holds no requests", args.input.name());
    print(&if args.json { serde_json::to_string_pretty(&summaries)? } else { table(&summaries) })
}

fn read(line: &str, manager: &ContextManager) -> Result<Original> {
    Original::read(line, manager).map_err(|error| bad_request(line, error))
}

/// The preset that was named; without one, every preset, unless other outputs are to be scored.
fn presets(manager: &ContextManager, args: &Args) -> Result<Vec<(String, ContextManager)>> {
    let names = match &manager.settings().preset {
        Some(name) => std::slice::from_ref(name),
        None if args.outputs.is_empty() => manager.presets(),
        None => &[],
    };
    let under = |name: &String| {
        Ok((name.clone(), manager.with(|settings| settings.preset = Some(name.clone()))?))
    };
    names.iter().map(under).collect()
}

/// Another tool's output file.
struct Outputs {
    name: String,
    lines: std::io::Lines<BufReader<File>>,
}

impl Outputs {
    fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        Ok(Self { name, lines: BufReader::new(file).lines() })
    }

    fn mismatch(&self, how: &str) -> String {
        format!("{} has {how} lines than the requests; it needs one output a line", self.name)
    }

    /// The next line that is not blank.
    fn next(&mut self) -> Result<Option<String>> {
        let is_blank = |line: &String| line.trim_start_matches('\u{feff}').trim().is_empty();
        let line = self.lines.find(|line| !line.as_ref().is_ok_and(is_blank));
        line.transpose().with_context(|| format!("cannot read {}", self.name))
    }
}
