//! `ctxpress run`: a proxy for the life of one command.

mod child;
mod clients;
mod codex;
mod gemini;
mod launch;
#[cfg(unix)]
mod overlay;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use ctx_proxy::{Bill, Policy, Proxy, Totals};

use self::clients::Client;
use self::launch::Launch;
use crate::io::note;
use crate::options::Options;
use crate::proxy::{Flags, bind};

/// Once the command has ended, only its last requests' records are left to finish.
const DRAIN: Duration = Duration::from_secs(2);

/// What is said only at the end, since the command may be drawing on the terminal.
static HELD_NOTICES: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub const EXAMPLES: &str = "\
Examples:
  ctxpress run -- claude
  ctxpress run --preset high -- codex exec 'Fix the failing test'
  ctxpress run --log requests.jsonl -- python agent.py

The exit status is the command's.";

#[derive(clap::Args)]
pub struct Args {
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// The client that the command starts, if its name does not say so
    #[arg(long, value_name = "NAME")]
    client: Option<Client>,
    /// Do not offer the client the recall tool
    #[arg(long)]
    no_recall: bool,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    options: Options,
}

/// Returns the command's exit status.
pub fn run(args: &Args) -> Result<u8> {
    let manager = args.options.manager()?;
    let mut config = args.flags.config(&Flags::of_table(&manager)?, &manager)?;
    let is_shadow = config.policy == Policy::Shadow;
    let listener = bind("127.0.0.1:0")?;
    // In shadow mode nothing is cut, and no call of the tool would be answered.
    let offers_recall = !args.no_recall && !is_shadow;
    let mut launch =
        Launch::new(&args.command, listener.local_addr()?, config.upstreams, offers_recall)?;
    args.client.unwrap_or_else(|| Client::of(&args.command)).prepare(&mut launch)?;
    (config.upstreams, config.drain) = (launch.upstreams.clone(), DRAIN);
    if std::io::stderr().is_terminal() {
        config.notify =
            |notice| HELD_NOTICES.lock().iter_mut().for_each(|held| held.push(notice.into()));
    }

    let proxy = Proxy::new(&manager, config)?;
    let ledger = proxy.ledger();
    let ended = proxy.run_during(listener, || child::run(&mut launch.command()))?;
    drop(launch);
    let status = match ended {
        Ok(status) => status,
        Err(error) => {
            note(&format!("error: cannot run {}: {error}", args.command[0].display()));
            // As in a shell.
            return Ok(if error.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 });
        }
    };
    let notices = HELD_NOTICES.lock().map(|held| held.clone()).unwrap_or_default();
    for line in notices.iter().chain([&summary(&ledger.totals(), is_shadow)]) {
        note(&format!("ctxpress: {line}"));
    }
    Ok(status)
}

fn summary(totals: &Totals, is_shadow: bool) -> String {
    let Totals { requests, uncompressed, tokens_before, usd, bill, .. } = *totals;
    let mut line = match requests {
        0 => {
            return "no request came through, so nothing was compressed. If the command did call a \
                    model, it does not take its base URL from ctxpress: see docs/clients.md"
                .into();
        }
        1 => "1 request".to_owned(),
        _ => format!("{requests} requests"),
    };
    if uncompressed > 0 {
        line += &format!(" ({uncompressed} not compressed)");
    }
    if tokens_before == 0 {
        return line + ", nothing saved";
    }
    let saved = if is_shadow { "would have been saved" } else { "saved" };
    let money = match totals.is_priced() {
        true => format!("{} ({:.1}%)", Bill::dollars(usd.saved()), usd.percent_saved()),
        false => format!("{:.1}%", bill.percent_saved()),
    };
    let tokens = totals.tokens_saved();
    format!("{line}, {tokens} of {tokens_before} tokens {saved}, about {money} of the input bill")
}
