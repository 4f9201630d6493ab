//! `ctxpress dedup`.

use std::collections::BTreeMap;
use std::io::Read;
use std::num::NonZeroUsize;

use anyhow::{Context, Result, anyhow, bail, ensure};
use ctx_dedup::{Options, Removal, Strategy};
use rayon::prelude::*;
use serde_json::value::RawValue;

use crate::io::{Input, bad_line, note, print};

/// A collection may be far larger than one request.
const MAX_BYTES: u64 = 2 << 30;

const EXAMPLES: &str = "\
Examples:
  ctxpress dedup chunks.json > unique.json
  ctxpress dedup --jsonl --key page_content < documents.jsonl > unique.jsonl
  ctxpress dedup chunks.json --report --removal group";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// Read and write one chunk a line [default: unless the input is a JSON array]
    #[arg(long)]
    jsonl: bool,
    /// The field that holds an object's text
    #[arg(long, value_name = "FIELD", default_value = "text")]
    key: String,
    /// Which of two redundant chunks stays
    #[arg(long, value_name = "longest|first", default_value = "longest")]
    strategy: Strategy,
    /// Remove only what a kept chunk says word for word, or all but one of each connected group
    #[arg(long, value_name = "safe|group", default_value = "safe")]
    removal: Removal,
    /// For `group` and the report: chunks pair at this Jaccard similarity
    #[arg(long, value_name = "0..1", allow_negative_numbers = true, visible_alias = "similarity",
        default_value_t = Options::default().similarity_threshold)]
    similarity_threshold: f64,
    /// Chunks also pair when this share of either one is in the other
    #[arg(long, value_name = "0..1", allow_negative_numbers = true, visible_alias = "containment",
        default_value_t = Options::default().containment_threshold)]
    containment_threshold: f64,
    /// Words in an n-gram
    #[arg(long, short, default_value_t = Options::default().n)]
    n: usize,
    /// Print the pairs and groups as JSON, in place of the chunks
    #[arg(long)]
    report: bool,
    /// Threads [default and most: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Print no summary
    #[arg(long, short)]
    quiet: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let Args { strategy, removal, similarity_threshold, containment_threshold, n, .. } = *args;
    let options = Options { strategy, removal, similarity_threshold, containment_threshold, n };
    options.validate()?;

    let input = read(&args.input)?;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = args.threads.map_or(cores, |threads| threads.get().min(cores));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    let (total, removed) =
        pool.install(|| answer(input.trim_start_matches('\u{feff}'), args, &options))?;
    if !args.quiet {
        note(&format!("ctxpress: {total} chunks, {removed} redundant, {} kept", total - removed));
    }
    Ok(())
}

/// A file that is too large is refused unread. A pipe's size shows only as it is read.
fn read(input: &Input) -> Result<String> {
    let name = input.name();
    let too_large = || anyhow!("{name} is larger than {} GiB", MAX_BYTES >> 30);
    let size = input.len().unwrap_or(0);
    ensure!(size <= MAX_BYTES, too_large());
    let mut text = String::with_capacity(size as usize);
    let read = input.open()?.take(MAX_BYTES + 1).read_to_string(&mut text);
    read.with_context(|| format!("cannot read {name}"))?;
    ensure!(text.len() as u64 <= MAX_BYTES, too_large());
    Ok(text)
}

/// Prints the kept chunks or the report, and returns how many chunks there are and how many go.
fn answer(input: &str, args: &Args, options: &Options) -> Result<(usize, usize)> {
    let name = args.input.name();
    let is_array = !args.jsonl && input.trim_start().starts_with('[');
    // Each chunk as it was written, and the number that an error gives it.
    let (unit, chunks): (_, Vec<(usize, &str)>) = if is_array {
        let items: Vec<&RawValue> =
            serde_json::from_str(input).with_context(|| format!("{name} is not valid JSON"))?;
        ("index", items.into_iter().map(RawValue::get).enumerate().collect())
    } else {
        // Files that were joined have a byte-order mark each.
        let lines = input.lines().map(|line| line.trim_start_matches('\u{feff}'));
        ("line", (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty()).collect())
    };
    // Collected first, so that the error reported is the earliest on any number of threads.
    let texts: Vec<_> = chunks.par_iter().map(|(_, json)| text_of(json, &args.key)).collect();
    let located = texts
        .into_iter()
        .zip(&chunks)
        .map(|(text, (number, _))| text.with_context(|| format!("{name}, {unit} {number}")));
    let texts = located.collect::<Result<Vec<_>>>()?;

    if args.report {
        let report = ctx_dedup::inspect_context(&texts, options)?;
        print(&serde_json::to_string(&report)?)?;
        return Ok((texts.len(), report.redundant_chunks));
    }
    let kept = ctx_dedup::kept_indices(&texts, options)?;
    drop(texts);
    let kept: Vec<_> = kept.into_iter().map(|index| chunks[index].1).collect();
    if is_array {
        print(&format!("[{}]", kept.join(",\n")))?;
    } else if !kept.is_empty() {
        print(&kept.join("\n"))?;
    }
    Ok((chunks.len(), chunks.len() - kept.len()))
}

fn text_of(json: &str, key: &str) -> Result<String> {
    let string = match json.trim_start().as_bytes().first() {
        Some(b'"') => json,
        Some(b'{') => {
            let fields: BTreeMap<String, &RawValue> =
                serde_json::from_str(json).map_err(|error| bad_line(json, &error))?;
            let value = fields.get(key).ok_or_else(|| {
                let names: Vec<_> = fields.keys().take(10).collect();
                anyhow!("the key {key:?} is missing; choose one of {names:?} with --key")
            })?;
            ensure!(value.get().starts_with('"'), "the key {key:?} does not hold a string");
            value.get()
        }
        _ => bail!("a chunk must be a JSON string or object"),
    };
    serde_json::from_str(string).map_err(|error| bad_line(string, &error))
}
