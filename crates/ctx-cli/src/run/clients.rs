//! How each client is pointed at the proxy and offered the recall tool.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use ctx_proxy::Upstream;
use serde_json::{Map, Value, json};

use super::launch::{ANTHROPIC, Endpoint, GEMINI, Launch, OPENAI, value_of};
use super::{codex, gemini};
use crate::mcp::{SERVER, TOOL};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Client {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Pi,
    /// Any program that reads the official SDKs' variables
    Other,
}

impl Client {
    /// The client that a command starts, by its program's name.
    pub fn of(command: &[OsString]) -> Self {
        let name = Path::new(&command[0]).file_stem().and_then(OsStr::to_str).unwrap_or_default();
        Self::from_str(name, true).unwrap_or(Self::Other)
    }

    pub fn prepare(self, launch: &mut Launch) -> Result<()> {
        match self {
            Self::Claude => claude(launch),
            Self::Codex => codex::prepare(launch),
            Self::Gemini => gemini::prepare(launch),
            Self::Opencode => opencode(launch),
            Self::Pi => pi(launch),
            Self::Other => launch.redirect(&[ANTHROPIC, OPENAI, GEMINI]),
        }
    }
}

fn claude(launch: &mut Launch) -> Result<()> {
    // Behind any base URL of the user's, deferral is off already, and that server may not know it.
    let would_defer = value_of(ANTHROPIC.variable)
        .is_none_or(|url| url.parse().is_ok_and(|url: Upstream| url.host() == "api.anthropic.com"));
    if would_defer && value_of("ENABLE_TOOL_SEARCH").is_none() {
        launch.set("ENABLE_TOOL_SEARCH", "true");
    }
    if let Some(server) = launch.recall_server() {
        let file =
            launch.write("mcp.json", &json!({"mcpServers": {SERVER: server}}).to_string())?;
        // Both take lists, and without `=` would take the user's prompt too.
        launch.add_options([
            format!("--mcp-config={file}"),
            format!("--allowedTools=mcp__{SERVER}__{TOOL}"),
        ]);
    }
    launch.redirect(&[ANTHROPIC])
}

fn opencode(launch: &mut Launch) -> Result<()> {
    const INLINE: &str = "OPENCODE_CONFIG_CONTENT";
    if let Some((program, args)) = launch.recall.clone() {
        let text = value_of(INLINE).unwrap_or("{}".into());
        let mut config: Map<String, Value> = serde_json::from_str(&text)
            .with_context(|| format!("{INLINE} must be plain JSON, or use --no-recall"))?;
        if let Value::Object(servers) = config.entry("mcp").or_insert(json!({})) {
            let command = [vec![program], args].concat();
            servers.entry(SERVER).or_insert(json!({"type": "local", "command": command}));
        }
        launch.set(INLINE, Value::from(config).to_string());
    }
    // A `baseURL` in its configuration wins over these, so a gateway's key stays with the gateway.
    launch.redirect(&[Endpoint { default: "https://api.anthropic.com/v1", ..ANTHROPIC }, OPENAI])
}

/// pi reads no base URL from the environment, so an extension redirects its providers.
fn pi(launch: &mut Launch) -> Result<()> {
    const SUBCOMMANDS: [&str; 8] =
        ["auth", "config", "install", "list", "mcp", "remove", "uninstall", "update"];
    // These must come first, and call no model.
    if launch.args.first().is_some_and(|first| SUBCOMMANDS.iter().any(|name| first == name)) {
        return Ok(());
    }
    let mut redirects = Map::new();
    let gemini_default = format!("{}/v1beta", GEMINI.default);
    let gemini = Endpoint { default: &gemini_default, ..GEMINI };
    for endpoint in [ANTHROPIC, OPENAI, gemini] {
        if let Some(url) = launch.serve(endpoint)? {
            let upstream = launch.upstreams.get(Some(endpoint.name)).map(Upstream::to_string);
            // Google's own variable leaves the version to the client, and pi's setting does not.
            let lacks_version = endpoint.name == GEMINI.name
                && upstream.as_ref().is_some_and(|upstream| !upstream.contains("/v1"));
            let url = if lacks_version { url + "/v1beta" } else { url };
            for replaced in upstream.into_iter().chain([endpoint.default.into()]) {
                redirects.insert(replaced, url.clone().into());
            }
        }
    }
    let given = launch.given.clone();
    let usual: [(_, Upstream); 2] = [
        ("chatgpt", "https://chatgpt.com/backend-api".parse()?),
        ("openrouter", "https://openrouter.ai/api/v1".parse()?),
    ];
    let named = given.iter().filter_map(|(name, upstream)| Some((name?, upstream.clone())));
    for (name, upstream) in named.chain(usual) {
        if launch.upstreams.get(Some(name)).is_none() {
            redirects.insert(upstream.to_string(), launch.serve_from(name, upstream)?.into());
        }
    }
    let setup = json!({"redirects": redirects, "name": SERVER, "server": launch.recall_server()});
    let source = format!("const setup = {setup};\n{}", include_str!("pi.js"));
    let extension = launch.write("ctxpress.js", &source)?;
    launch.add_options(["--extension".into(), extension]);
    Ok(())
}
