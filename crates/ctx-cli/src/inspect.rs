//! The verbs that only report: `count`, `stages`, `compare` and `cost`.

use std::fmt::Write;

use anyhow::{Context, Result};
use ctxpress::tokens::compare_cache_tradeoff;
use ctxpress::{ContextManager, Error, Settings, Stats, WireError};

use crate::compress::compress_input;
use crate::io::{Request, bad_request, print, print_exactly};
use crate::lines;
use crate::options::Options;

#[derive(clap::Args)]
pub struct CountArgs {
    #[command(flatten)]
    request: Request,
    /// Read one request a line, and print a count for each
    #[arg(long, conflicts_with = "text")]
    jsonl: bool,
    /// The model to count for [default: the body's]
    #[arg(long)]
    model: Option<String>,
}

pub fn count(args: &CountArgs) -> Result<()> {
    let manager =
        ContextManager::new(Settings { model: args.model.clone(), ..Settings::default() })?;
    let print_all = |counts: Vec<usize>| {
        print_exactly(&counts.iter().map(|count| format!("{count}\n")).collect::<String>())
    };
    if args.jsonl {
        let work = move |line: &str| {
            manager.estimate_tokens(line).map_err(|error| bad_request(line, error))
        };
        return lines::map(&args.request.input, None, work, print_all);
    }
    let source = args.request.read()?;
    print_all(match manager.estimate_tokens(&source) {
        Err(Error::Request(WireError::Batch)) => {
            let counts = ctxpress::batch(&source).enumerate().map(|(index, span)| {
                let count = manager.estimate_tokens(&source[span]);
                count.with_context(|| args.request.name_of_item(index))
            });
            counts.collect::<Result<_>>()?
        }
        count => vec![count.map_err(|error| args.request.explain(error))?],
    })
}

#[derive(clap::Args)]
pub struct StagesArgs {
    /// Print the pipeline that these options give, as a pipeline file
    #[arg(long)]
    resolved: bool,
    #[command(flatten)]
    options: Options,
}

pub fn stages(args: &StagesArgs) -> Result<()> {
    let manager = args.options.manager()?;
    if args.resolved {
        return print(&manager.pipeline_toml());
    }
    let width = manager.stages().iter().map(|stage| stage.name.len()).max().unwrap_or(0);
    let mut text = String::new();
    for stage in manager.stages() {
        let state = if manager.runs(&stage.name) { "on" } else { "off" };
        let source =
            if stage.is_built_in() { String::new() } else { format!(" ({})", stage.source) };
        writeln!(text, "{:width$}  {state:3}  {}{source}", stage.name, stage.summary)?;
    }
    print(&text)
}

#[derive(clap::Args)]
pub struct CompareArgs {
    #[command(flatten)]
    request: Request,
    /// Print each preset's stats as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

pub fn compare(args: &CompareArgs) -> Result<()> {
    let (manager, request) = (args.options.manager()?, args.request.read()?);
    let rows = manager.compare_presets(&request, manager.presets());
    let rows = rows.map_err(|error| args.request.explain(error))?;
    if args.json {
        return print(&serde_json::to_string_pretty(
            &rows.iter().map(Stats::to_json).collect::<Vec<_>>(),
        )?);
    }
    let mut text = format!(
        "{:10} {:>9} {:>7} {:>6}  stages that saved most\n",
        "preset", "tokens", "saved", "turns"
    );
    writeln!(
        text,
        "{:10} {:>9} {:>7} {:>6}",
        "(input)", rows[0].tokens_before, "", rows[0].turns_before
    )?;
    for row in &rows {
        let mut stages: Vec<_> = row.stages.iter().filter(|stage| stage.tokens_saved > 0).collect();
        stages.sort_by_key(|stage| std::cmp::Reverse(stage.tokens_saved));
        let top: Vec<_> = stages
            .iter()
            .take(3)
            .map(|stage| format!("{} {}", stage.name, stage.tokens_saved))
            .collect();
        let missed = row.smallest_budget.map(|smallest| format!("does not fit (needs {smallest})"));
        let top: Vec<_> = missed.into_iter().chain(top).collect();
        let (name, saved) = (&row.compression_level, row.token_savings_pct());
        writeln!(
            text,
            "{name:10} {:>9} {saved:>6.1}% {:>6}  {}",
            row.tokens_after,
            row.turns_after,
            top.join(", ")
        )?;
    }
    if let Some(budget) = rows[0].token_budget {
        writeln!(
            text,
            "recommended for {budget} tokens: {}",
            manager.recommend_preset(&request, budget)?
        )?;
    }
    print(&text)
}

#[derive(clap::Args)]
pub struct CostArgs {
    #[command(flatten)]
    request: Request,
    /// The assumed length of the reply
    #[arg(long, value_name = "N", default_value_t = 0)]
    output_tokens: usize,
    /// The share of the raw request that your prompt cache serves today, from 0 to 1
    #[arg(long, value_name = "RATE", default_value_t = 0.0)]
    cache_hit_rate: f64,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

pub fn cost(args: &CostArgs) -> Result<()> {
    let manager = args.options.manager()?;
    let mut stats = compress_input(&manager, &args.request)?.stats;
    let model = stats.model.clone().context("the request names no model; pass --model")?;
    stats.attach_cost(manager.prices(), &model, args.output_tokens)?;
    let read = manager.prices().cache_rates(&model).map_or(1.0, |(read, _)| read);
    let tradeoff =
        compare_cache_tradeoff(stats.tokens_before, stats.tokens_after, args.cache_hit_rate, read)?;
    let bill = stats.bill(manager.prices());
    if args.json {
        let mut all = stats.to_json();
        all["bill"] = serde_json::to_value(bill)?;
        all["cache_tradeoff"] = serde_json::to_value(&tradeoff)?;
        return print(&serde_json::to_string_pretty(&all)?);
    }
    let verdict = if tradeoff.compress_is_cheaper { "pays" } else { "does not pay" };
    print(&format!(
        "{}\nest. input cost, with the previous request cached: ${:.6} -> ${:.6}\nprices of {}\nif compressing loses the cache, it {verdict} at a hit rate of {:.0}%{}",
        stats.summary(),
        bill.before_usd.unwrap_or_default(),
        bill.after_usd.unwrap_or_default(),
        manager.prices().date(),
        100.0 * args.cache_hit_rate,
        tradeoff
            .break_even_cache_hit_rate
            .map_or(String::new(), |rate| format!("; break-even is {:.0}%", 100.0 * rate)),
    ))
}
