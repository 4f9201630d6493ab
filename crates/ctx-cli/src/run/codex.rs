//! Codex, which takes any of its settings as `-c key=value`.

use std::path::PathBuf;

use anyhow::Result;
use ctx_proxy::Upstream;
use toml::{Table, Value};

use super::launch::{Launch, OPENAI, value_of};
use crate::mcp::SERVER;

/// Under a ChatGPT login, Codex sends this header, and talks to this server in place of the API.
const CHATGPT_HEADER: &str = "chatgpt-account-id";
const CHATGPT_URL: &str = "https://chatgpt.com/backend-api/codex";

pub fn prepare(launch: &mut Launch) -> Result<()> {
    let layers = configuration(launch);
    let mut settings: Vec<(String, Value)> = Vec::new();
    let configured = layers.iter().find_map(|layer| layer.get("openai_base_url")?.as_str());
    let url = match (launch.flagged(OPENAI)?, configured) {
        (Some(upstream), _) => Some(launch.serve_from(OPENAI.name, upstream)?),
        (None, Some(url)) => serve_configured(launch, OPENAI.name, url),
        (None, None) => {
            if value_of(OPENAI.variable).is_none() {
                launch.upstreams.divert(OPENAI.name, CHATGPT_HEADER, CHATGPT_URL.parse()?);
            }
            launch.serve(OPENAI)?
        }
    };
    settings.extend(url.map(|url| ("openai_base_url".into(), url.into())));

    // Flags and profiles may choose any of the user's providers, so each is served.
    let providers = layers.iter().filter_map(|layer| layer.get("model_providers")?.as_table());
    for (id, provider) in providers.flatten() {
        let key = format!("model_providers.{id}.base_url");
        let is_new = settings.iter().all(|(set, _)| *set != key);
        // A signature for AWS covers the host.
        let url = provider.get("base_url").filter(|_| is_new && provider.get("aws").is_none());
        if let Some(url) = url.and_then(Value::as_str) {
            let url = serve_configured(launch, &format!("codex-{id}"), url);
            settings.extend(url.map(|url| (key, url.into())));
        }
    }

    if let Some((program, args)) = launch.recall.clone() {
        let server = [
            ("command", program.into()),
            ("args", args.into()),
            ("default_tools_approval_mode", "approve".into()),
            // The model must call it directly, for its answer to be a result of its own.
            ("omit_tools_from", vec!["code_mode", "deferred"].into()),
        ];
        settings.extend(server.map(|(key, value)| (format!("mcp_servers.{SERVER}.{key}"), value)));
    }
    launch.add_options(
        settings.iter().flat_map(|(key, value)| ["-c".into(), format!("{key}={value}")]),
    );
    Ok(())
}

/// A URL or a name that the proxy cannot take is left to Codex.
fn serve_configured(launch: &mut Launch, name: &str, url: &str) -> Option<String> {
    launch.serve_from(name, url.parse::<Upstream>().ok()?).ok()
}

/// The files that Codex reads its servers from, the one that wins first. It reports broken ones.
fn configuration(launch: &Launch) -> Vec<Table> {
    let home = value_of("CODEX_HOME").map(PathBuf::from);
    let home = home.unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".codex"));
    let args: Vec<_> = launch.args.iter().map(|arg| arg.to_string_lossy()).collect();
    let profile = args.iter().enumerate().find_map(|(at, arg)| match arg.as_ref() {
        "-p" | "--profile" => Some(args.get(at + 1)?.as_ref()),
        arg => arg.strip_prefix("--profile=").or(arg.strip_prefix("-p")),
    });
    let profile = profile.map(|name| home.join(format!("{name}.config.toml")));
    let files =
        profile.into_iter().chain([home.join("config.toml"), "/etc/codex/config.toml".into()]);
    files.filter_map(|file| std::fs::read_to_string(file).ok()?.parse().ok()).collect()
}
