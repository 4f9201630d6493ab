//! The `ctxpress` command, as a library so that the Python wheel can ship it too.

mod compress;
mod dedup;
#[cfg(feature = "report")]
mod diff;
#[cfg(feature = "report")]
mod eval;
mod inspect;
mod io;
mod lines;
#[cfg(feature = "llm")]
mod llm;
#[cfg(feature = "mcp")]
mod mcp;
mod options;
#[cfg(feature = "proxy")]
mod proxy;
mod recall;
#[cfg(all(feature = "mcp", feature = "proxy"))]
mod run;
#[cfg(any(feature = "llm", feature = "proxy"))]
mod seconds;

use std::ffi::OsString;
use std::io::ErrorKind;

use anyhow::Context;
use clap::{CommandFactory, Parser};

/// Stages make many small, short-lived allocations, on which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  ctxpress run -- claude
  ctxpress compress request.json > smaller.json
  ctxpress compress request.json --preset high --budget 4000 --model gpt-5.4
  ctxpress compress --jsonl --type rag_doc < prompts.jsonl > smaller.jsonl
  ctxpress compare request.json

Exit status: 0 done, 1 bad input or settings, 2 bad command line, 3 the budget cannot be met.";

/// Makes LLM requests smaller, with no model call and no change of meaning.
#[derive(Parser)]
#[command(name = "ctxpress", version, after_help = EXAMPLES)]
enum Command {
    /// Run a coding agent, or any other command, with its requests compressed
    #[cfg(all(feature = "mcp", feature = "proxy"))]
    #[command(after_help = run::EXAMPLES)]
    Run(run::Args),
    /// Compress a message list or a whole request body
    #[command(after_help = EXAMPLES)]
    Compress(compress::Args),
    /// Print a request's size in tokens
    Count(inspect::CountArgs),
    /// Remove near-duplicate chunks from a list
    Dedup(dedup::Args),
    /// Compress the requests of any client, on their way to a provider
    #[cfg(feature = "proxy")]
    Proxy(proxy::Args),
    /// Offer the recall tool to an MCP client, over standard input and output
    #[cfg(feature = "mcp")]
    Mcp,
    /// Print the text behind a marker, from the original request
    Recall(recall::Args),
    /// List the stages, or print the resolved pipeline
    Stages(inspect::StagesArgs),
    /// Show what each preset would save
    Compare(inspect::CompareArgs),
    /// Price a request before and after compression
    Cost(inspect::CostArgs),
    /// Show what was removed or rewritten, and by which stage
    #[cfg(feature = "report")]
    Diff(diff::Args),
    /// Measure what each preset saves and loses on your requests, one a line
    #[cfg(feature = "report")]
    Eval(eval::Args),
    /// Print a shell completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command with these arguments, the program's name first, and returns its exit status.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let error = match Command::try_parse_from(args).map_err(Into::into).and_then(dispatch) {
        Ok(status) => return status,
        Err(error) => error,
    };
    let error = match error.downcast::<clap::Error>() {
        Ok(usage) if usage.use_stderr() => {
            let _ = usage.print();
            return 2;
        }
        Ok(help) => match help.print().context("cannot write the output") {
            Ok(()) => return 0,
            Err(error) => error,
        },
        Err(error) => error,
    };
    // The reader has all that it wanted, as with `| head`.
    if error
        .downcast_ref()
        .is_some_and(|error: &std::io::Error| error.kind() == ErrorKind::BrokenPipe)
    {
        return 0;
    }
    io::note(&format!("error: {error:#}"));
    if matches!(error.downcast_ref(), Some(ctxpress::Error::Budget { .. })) { 3 } else { 1 }
}

fn dispatch(command: Command) -> anyhow::Result<u8> {
    let done = match command {
        #[cfg(all(feature = "mcp", feature = "proxy"))]
        Command::Run(args) => return run::run(&args),
        Command::Compress(args) => compress::run(&args),
        Command::Count(args) => inspect::count(&args),
        Command::Dedup(args) => dedup::run(&args),
        #[cfg(feature = "proxy")]
        Command::Proxy(args) => proxy::run(&args),
        #[cfg(feature = "mcp")]
        Command::Mcp => mcp::run(),
        Command::Recall(args) => recall::run(&args),
        Command::Stages(args) => inspect::stages(&args),
        Command::Compare(args) => inspect::compare(&args),
        Command::Cost(args) => inspect::cost(&args),
        #[cfg(feature = "report")]
        Command::Diff(args) => diff::run(&args),
        #[cfg(feature = "report")]
        Command::Eval(args) => eval::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "ctxpress", &mut script);
            io::print(str::from_utf8(&script)?)
        }
    };
    done.map(|()| 0)
}
