//! `ctxpress proxy`, and the settings that it shares with `ctxpress run`.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use ctx_proxy::{Config, Policy, Proxy, Upstreams};
use ctxpress::ContextManager;
use serde::{Deserialize, Deserializer};

use crate::io::note;
use crate::options::Options;
use crate::seconds;

const DEFAULT_ADDRESS: &str = "127.0.0.1:8787";

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen; port 0 takes any free one [default: 127.0.0.1:8787]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// How long streams may run on after a signal to stop [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = seconds::parse)]
    drain: Option<Duration>,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    options: Options,
}

// The flags of both verbs, which are also the keys of a pipeline file's `[proxy]` table.
#[derive(clap::Args, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flags {
    /// A provider, such as https://api.openai.com; one with a name serves the paths under /NAME
    // Parsed later, since clap would quote a bad value, and with it any password.
    #[arg(long, value_name = "[NAME=]URL")]
    #[serde(deserialize_with = "upstreams")]
    upstream: Vec<String>,
    /// Refuse a conversation that is not compressed, instead of forwarding it
    #[arg(long, conflicts_with = "shadow")]
    strict: bool,
    /// Measure the saving, but change nothing
    #[arg(long)]
    shadow: bool,
    /// Add a JSON line for each request, without its text, to this file
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Save each conversation's body here, as it came and as compressed
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// The largest body to compress, before or after decoding [default: 134217728]
    #[arg(long, value_name = "BYTES")]
    max_body: Option<usize>,
    /// The bytes of all bodies held at once; further requests wait [default: 268435456]
    #[arg(long, value_name = "BYTES")]
    max_in_flight: Option<usize>,
    /// How long the upstream may take to start answering [default: as long as the client waits]
    #[arg(long, value_name = "SECONDS", value_parser = seconds::parse)]
    #[serde(deserialize_with = "duration")]
    timeout: Option<Duration>,
    /// How long a client may stall within a request [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds::parse)]
    #[serde(deserialize_with = "duration")]
    client_timeout: Option<Duration>,
    #[arg(skip)]
    listen: Option<String>,
    #[arg(skip)]
    #[serde(deserialize_with = "duration")]
    drain: Option<Duration>,
}

pub fn run(args: &Args) -> Result<()> {
    let manager = args.options.manager()?;
    let table = Flags::of_table(&manager)?;
    let mut config = args.flags.config(&table, &manager)?;
    config.drain = args.drain.or(table.drain).unwrap_or(config.drain);
    let routes: Vec<String> = (config.upstreams.iter())
        .map(|(name, url)| name.map_or(format!("to {url}"), |name| format!("/{name} to {url}")))
        .collect();
    if routes.is_empty() {
        let needed = "--upstream <[NAME=]URL> is needed, or `upstream` in the [proxy] table\n";
        bail!(clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, needed));
    }
    let proxy = Proxy::new(&manager, config)?;
    let listener =
        bind(args.listen.as_deref().or(table.listen.as_deref()).unwrap_or(DEFAULT_ADDRESS))?;
    let address = listener.local_addr()?;
    Ok(proxy.run(listener, || {
        note(&format!("ctxpress: listening on http://{address}, forwarding {}", routes.join(", ")));
        if !address.ip().is_loopback() {
            note(
                "warning: other machines can reach the proxy, and it has no TLS or authentication",
            );
        }
    })?)
}

/// Binds a proxy's port. From then on the process handles other people's text.
pub fn bind(address: &str) -> Result<TcpListener> {
    // The usual panic message may quote the text that was being compressed.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        note(&format!("error: ctxpress has a bug at {place}"));
    }));
    TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))
}

impl Flags {
    /// The pipeline file's `[proxy]` table, whose paths start from that file's folder.
    pub fn of_table(manager: &ContextManager) -> Result<Self> {
        let (Some(file), Some(table)) = (&manager.settings().config, manager.proxy_table()) else {
            return Ok(Self::default());
        };
        let place = || format!("{}: [proxy]", file.display());
        let mut flags: Self = table.clone().try_into().with_context(place)?;
        ensure!(!(flags.strict && flags.shadow), "{} cannot be both strict and shadow", place());
        for path in flags.log.iter_mut().chain(&mut flags.record) {
            *path = file.parent().unwrap_or(Path::new("")).join(&path);
        }
        Ok(flags)
    }

    /// These flags, and the table's where they are silent.
    pub fn config(&self, table: &Self, manager: &ContextManager) -> Result<Config> {
        let mut upstreams = Upstreams::default();
        let texts = if self.upstream.is_empty() { &table.upstream } else { &self.upstream };
        texts.iter().try_for_each(|text| upstreams.add_text(text))?;
        let log = self.log.clone().or(table.log.clone());
        let settings = manager.settings();
        for input in settings.config.iter().chain(&settings.prices).chain(&settings.plugins) {
            let is_input = |log: &PathBuf| same_file::is_same_file(log, input).unwrap_or(false);
            ensure!(!log.iter().any(is_input), "the log would damage {}", input.display());
        }
        let defaults = Config::new(upstreams);
        Ok(Config {
            policy: self.policy().or(table.policy()).unwrap_or_default(),
            log,
            record: self.record.clone().or(table.record.clone()),
            max_body: self.max_body.or(table.max_body).unwrap_or(defaults.max_body),
            max_in_flight: self
                .max_in_flight
                .or(table.max_in_flight)
                .unwrap_or(defaults.max_in_flight),
            timeout: self.timeout.or(table.timeout),
            client_timeout: self
                .client_timeout
                .or(table.client_timeout)
                .unwrap_or(defaults.client_timeout),
            notify: |notice| note(&format!("ctxpress: {notice}")),
            release_memory: || mimalloc::collect(true),
            ..defaults
        })
    }

    fn policy(&self) -> Option<Policy> {
        self.strict.then_some(Policy::Strict).or(self.shadow.then_some(Policy::Shadow))
    }
}

fn upstreams<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a URL, a list of [NAME=]URL, or a table of URLs")]
    enum Given {
        One(String),
        List(Vec<String>),
        Named(BTreeMap<String, String>),
    }
    Ok(match Given::deserialize(value)? {
        Given::One(text) => vec![text],
        Given::List(texts) => texts,
        Given::Named(urls) => urls.iter().map(|(name, url)| format!("{name}={url}")).collect(),
    })
}

fn duration<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Duration>, D::Error> {
    let seconds = f64::deserialize(value)?.to_string();
    seconds::parse(&seconds).map(Some).map_err(serde::de::Error::custom)
}
