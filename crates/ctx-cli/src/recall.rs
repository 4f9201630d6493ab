//! `ctxpress recall`.

use anyhow::Result;
use ctxpress::recall::Query;

use crate::io::{Input, bad_request, print};
use crate::options::Options;

#[derive(clap::Args)]
pub struct Args {
    /// The id in the marker
    id: String,
    #[command(flatten)]
    input: Input,
    /// Print only the lines that hold this text, with some context
    #[arg(long, value_name = "TEXT")]
    find: Option<String>,
    /// Print only these lines, such as 120-180
    #[arg(long, value_name = "RANGE")]
    lines: Option<String>,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<()> {
    let request = args.input.read()?;
    let query = Query { id: args.id.clone(), find: args.find.clone(), lines: args.lines.clone() };
    let text = args.options.manager()?.recall(&request, &query);
    let text = text.map_err(|error| bad_request(&request, error))?;
    // A pipe gets the exact text. A terminal must not obey what a tool once printed.
    match std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        true => {
            print(&text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}"))
        }
        false => print(text.strip_suffix('\n').unwrap_or(&text)),
    }
}
