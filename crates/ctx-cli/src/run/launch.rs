//! A command that is being pointed at the proxy, and the upstreams that this calls for.

use std::env;
use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use ctx_proxy::{Upstream, Upstreams};
use tempfile::TempDir;

use crate::io::note;

/// A provider that clients find by a base URL.
#[derive(Clone, Copy)]
pub struct Endpoint<'a> {
    /// Its name in `--upstream` and in the proxy's paths.
    pub name: &'a str,
    /// The variable that holds its base URL.
    pub variable: &'a str,
    /// The base URL that a client takes when it is given none.
    pub default: &'a str,
}

pub const ANTHROPIC: Endpoint<'_> = Endpoint {
    name: "anthropic",
    variable: "ANTHROPIC_BASE_URL",
    default: "https://api.anthropic.com",
};
pub const OPENAI: Endpoint<'_> =
    Endpoint { name: "openai", variable: "OPENAI_BASE_URL", default: "https://api.openai.com/v1" };
pub const GEMINI: Endpoint<'_> = Endpoint {
    name: "gemini",
    variable: "GOOGLE_GEMINI_BASE_URL",
    default: "https://generativelanguage.googleapis.com",
};

pub struct Launch {
    program: OsString,
    pub args: Vec<OsString>,
    variables: Vec<(String, OsString)>,
    proxy: SocketAddr,
    /// What `--upstream` gave.
    pub given: Upstreams,
    /// What the proxy is to serve.
    pub upstreams: Upstreams,
    /// The program and arguments that serve the recall tool, if it is to be offered.
    pub recall: Option<(String, Vec<String>)>,
    /// It lies within `folder`, so it must be dropped first.
    #[cfg(unix)]
    pub overlay: Option<super::overlay::Overlay>,
    folder: Option<TempDir>,
}

impl Launch {
    pub fn new(
        command: &[OsString],
        proxy: SocketAddr,
        given: Upstreams,
        offers_recall: bool,
    ) -> Result<Self> {
        let mut launch = Self {
            program: command[0].clone(),
            args: command[1..].into(),
            variables: Vec::new(),
            proxy,
            given,
            upstreams: Upstreams::default(),
            recall: offers_recall.then(mcp_command).transpose()?,
            #[cfg(unix)]
            overlay: None,
            folder: None,
        };
        launch.exempt_from_proxies();
        Ok(launch)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.args).envs(self.variables.iter().map(|(name, value)| (name, value)));
        command
    }

    pub fn set(&mut self, variable: &str, value: impl Into<OsString>) {
        self.variables.push((variable.into(), value.into()));
    }

    /// Adds options ahead of the user's, which therefore win.
    pub fn add_options(&mut self, options: impl IntoIterator<Item = String>) {
        self.args.splice(..0, options.into_iter().map(Into::into));
    }

    /// The recall tool's entry in the usual `mcpServers` object.
    pub fn recall_server(&self) -> Option<serde_json::Value> {
        let (program, args) = self.recall.as_ref()?;
        Some(serde_json::json!({"command": program, "args": args}))
    }

    /// A private folder that is removed when the command ends.
    pub fn folder(&mut self) -> Result<PathBuf> {
        let folder = match self.folder.take() {
            Some(folder) => folder,
            None => private_folder().context("cannot make a temporary folder")?,
        };
        Ok(self.folder.insert(folder).path().into())
    }

    /// Writes a file in that folder, and returns its path.
    pub fn write(&mut self, name: &str, content: &str) -> Result<String> {
        let path = self.folder()?.join(name);
        std::fs::write(&path, content)
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path.display().to_string())
    }

    /// The upstream that `--upstream` gives for an endpoint. A bare host gets the usual path.
    pub fn flagged(&self, endpoint: Endpoint<'_>) -> Result<Option<Upstream>> {
        let Some(given) = self.given.get(Some(endpoint.name)).or(self.given.get(None)) else {
            return Ok(None);
        };
        let usual: Upstream = endpoint.default.parse()?;
        let path = if given.path().is_empty() { usual.path() } else { "" };
        Ok(Some(format!("{given}{path}").parse()?))
    }

    /// Serves an endpoint from the upstream that the flags, the environment or its default name,
    /// and returns the base URL for the command. It gives none where it cannot tell the upstream,
    /// since a key must never go to a server that it was not meant for.
    pub fn serve(&mut self, endpoint: Endpoint<'_>) -> Result<Option<String>> {
        let Endpoint { name, variable, default } = endpoint;
        let upstream = match (self.flagged(endpoint)?, value_of(variable)) {
            (Some(upstream), _) => Ok(upstream),
            (None, Some(url)) => url.parse().map_err(|error: ctx_proxy::Error| error.to_string()),
            (None, None) => match dotenv_that_sets(variable) {
                Some(file) => Err(format!("{} sets it", file.display())),
                None => Ok(default.parse()?),
            },
        };
        match upstream {
            Ok(upstream) => self.serve_from(name, upstream).map(Some),
            Err(why) => {
                note(&format!(
                    "ctxpress: {variable} is left as it is, and its requests are not compressed: \
                     {why}. Name the server with --upstream {name}=URL"
                ));
                Ok(None)
            }
        }
    }

    /// Serves a name from this upstream, and returns the base URL for the command.
    pub fn serve_from(&mut self, name: &str, upstream: Upstream) -> Result<String> {
        self.upstreams.add(Some(name), upstream)?;
        Ok(format!("http://{}/{name}", self.proxy))
    }

    /// Serves each endpoint, and puts its base URL in its variable.
    pub fn redirect(&mut self, endpoints: &[Endpoint<'_>]) -> Result<()> {
        for endpoint in endpoints {
            if let Some(url) = self.serve(*endpoint)? {
                self.set(endpoint.variable, url);
            }
        }
        Ok(())
    }

    /// A forward proxy could not reach our loopback port, and would see the keys in the clear.
    fn exempt_from_proxies(&mut self) {
        let either_case = |name: &str| value_of(name).or_else(|| value_of(&name.to_lowercase()));
        if ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].into_iter().find_map(either_case).is_none() {
            return;
        }
        for variable in ["NO_PROXY", "no_proxy"] {
            match value_of(variable).or_else(|| either_case("NO_PROXY")) {
                Some(hosts) if hosts == "*" => {}
                Some(hosts) => self.set(variable, format!("{hosts},{}", self.proxy.ip())),
                None => self.set(variable, self.proxy.ip().to_string()),
            }
        }
    }
}

/// A variable's value, unless it is unset or blank.
pub fn value_of(variable: &str) -> Option<String> {
    let value = env::var_os(variable)?.to_string_lossy().trim().to_owned();
    Some(value).filter(|value| !value.is_empty())
}

/// A `.env` file from which the command may take the variable, and which ours would override.
fn dotenv_that_sets(variable: &str) -> Option<PathBuf> {
    let (here, home) = (env::current_dir().unwrap_or_default(), env::home_dir());
    let sets = |line: &str| {
        let name = line.split_once('=').map_or("", |(name, _)| name);
        name.trim_start_matches('\u{feff}')
            .split_whitespace()
            .filter(|word| *word != "export")
            .eq([variable])
    };
    let folders = here.ancestors().chain(home.as_deref());
    let mut files =
        folders.flat_map(|folder| [".env", ".gemini/.env"].map(|name| folder.join(name)));
    // A secrets manager may put a pipe there, which only the command should open.
    files.find(|file| {
        file.is_file()
            && std::fs::read(file)
                .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).lines().any(sets))
    })
}

fn private_folder() -> std::io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("ctxpress-").tempdir()
}

/// How to start `ctxpress mcp` from any folder. From the wheel, the program is Python.
fn mcp_command() -> Result<(String, Vec<String>)> {
    let mut words: Vec<OsString> = env::args_os().take_while(|word| word != "run").collect();
    if words.len() < 2 {
        words = vec![env::current_exe().context("cannot find this program")?.into()];
    }
    let mut words = words.iter().map(Path::new).map(|word| {
        let whole = std::path::absolute(word).ok().filter(|_| word.components().count() > 1);
        whole.as_deref().unwrap_or(word).display().to_string()
    });
    Ok((words.next().unwrap_or_default(), words.chain(["mcp".into()]).collect()))
}
