//! `ctxpress diff`.

use std::io::IsTerminal;

use anyhow::Result;
use clap::ColorChoice;
use ctx_report::diff::{Diff, TextStyle};

use crate::compress::compress_input;
use crate::io::{Request, note, print};
use crate::options::Options;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Request,
    /// Print one self-contained web page
    #[arg(long, conflicts_with_all = ["full", "color"])]
    html: bool,
    /// Show unchanged turns, and all of each long passage
    #[arg(long)]
    full: bool,
    /// When to use colour in place of [-removed-] and {+added+}
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<()> {
    let compressed = compress_input(&args.options.manager()?, &args.input)?;
    for warning in &compressed.stats.warnings_emitted {
        note(&format!("warning: {warning}"));
    }
    let diff = Diff::of(&compressed);
    if args.html {
        return print(&diff.html(&args.input.name()));
    }
    let color = match args.color {
        ColorChoice::Auto => {
            std::io::stdout().is_terminal()
                && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
                && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
        }
        choice => choice == ColorChoice::Always,
    };
    print(&diff.text(TextStyle { color, full: args.full }))
}
