//! `ctxpress proxy`.

use std::net::TcpListener;
use std::time::Duration;

use anyhow::{Context, Result};
use ctx_proxy::{Config, Policy, Proxy};

use crate::io::note;
use crate::options::Options;
use crate::seconds;

#[derive(clap::Args)]
pub struct Args {
    /// The provider, such as https://api.openai.com
    // Parsed later, since clap would quote a bad value, and with it any password.
    #[arg(long, value_name = "URL")]
    upstream: String,
    /// Where to listen; port 0 takes any free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8787")]
    listen: String,
    /// Refuse a conversation that is not compressed, instead of forwarding it as it came
    #[arg(long, conflicts_with = "shadow")]
    strict: bool,
    /// Measure the saving, but change nothing
    #[arg(long)]
    shadow: bool,
    /// The largest body to compress, before or after decoding
    #[arg(long, value_name = "BYTES", default_value_t = Config::MAX_BODY)]
    max_body: usize,
    /// How long the upstream may take to start answering [default: as long as the client waits]
    #[arg(long, value_name = "SECONDS", value_parser = seconds::parse)]
    timeout: Option<Duration>,
    /// How long streams may run on after a signal to stop [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = seconds::parse)]
    drain: Option<Duration>,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<()> {
    let policy = match (args.strict, args.shadow) {
        (true, _) => Policy::Strict,
        (_, true) => Policy::Shadow,
        _ => Policy::FailOpen,
    };
    let config = Config {
        upstream: args.upstream.parse()?,
        policy,
        max_body: args.max_body,
        timeout: args.timeout,
        drain: args.drain.unwrap_or(Config::DRAIN),
    };
    let upstream = config.upstream.to_string();
    let proxy = Proxy::new(&args.options.manager()?, config)?;
    let listener = TcpListener::bind(&args.listen)
        .with_context(|| format!("cannot listen on {}", args.listen))?;
    let address = listener.local_addr()?;

    // The usual panic message may quote the text that was being compressed.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        note(&format!("error: ctxpress has a bug at {place}"));
    }));
    Ok(proxy.run(listener, || {
        note(&format!("ctxpress: listening on http://{address}, forwarding to {upstream}"));
        if !address.ip().is_loopback() {
            note(
                "warning: other machines can reach the proxy, and it has no TLS or authentication",
            );
        }
    })?)
}
