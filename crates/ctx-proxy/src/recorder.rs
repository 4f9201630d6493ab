//! Saves bodies for `diff`, `eval` and `recall`: each on one line, in a file of its own.

use std::collections::HashMap;
use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::value::RawValue;

/// Where a body keeps its conversation, which is saved as it is.
const CONVERSATION: [&str; 4] = ["messages", "input", "contents", "request"];

/// Beside the conversation a body may carry keys, as for the MCP servers that a provider calls.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#""[\w-]*(?:key|token|secret|password|cookie|authorization)""#;
    Regex::new(&format!(r#"((?i-u:{name}\s*:\s*))"(?:[^"\\]|\\.)*""#)).expect("it is valid")
});

#[derive(Clone)]
pub(crate) struct Recorder(PathBuf);

impl Recorder {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        Ok(Self(folder.into()))
    }

    /// Saves each body as `ID.KIND.json`. If one fails, none is left, so that the kinds stay paired.
    pub fn save(&self, id: &str, bodies: &[(&str, &str)]) -> io::Result<()> {
        let mut created = Vec::new();
        let saved = bodies.iter().try_for_each(|(kind, body)| {
            let path = self.0.join(format!("{id}.{kind}.json"));
            let mut file = owner_only().write(true).create_new(true).open(&path)?;
            created.push(path);
            file.write_all(line(body).as_bytes())
        });
        saved.inspect_err(|_| created.iter().for_each(|path| drop(std::fs::remove_file(path))))
    }
}

/// Options under which a new file can be read by its owner alone.
pub(crate) fn owner_only() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// The body on one line, without its keys. JSON has line breaks only between its tokens.
fn line(body: &str) -> String {
    let body = body.trim_start_matches('\u{feff}').trim();
    let conversation = match serde_json::from_str::<HashMap<String, &RawValue>>(body) {
        Ok(fields) => CONVERSATION.iter().find_map(|key| Some(fields.get(*key)?.get())),
        Err(_) => body.starts_with('[').then_some(body),
    };
    let conversation = conversation.unwrap_or(&body[..0]);
    let start = conversation.as_ptr().addr() - body.as_ptr().addr();
    let [before, after] = [&body[..start], &body[start + conversation.len()..]]
        .map(|outside| SECRET.replace_all(outside, r#"$1"redacted""#));
    [&before, conversation, &after].concat().replace(['\r', '\n'], " ") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_go_and_the_conversation_stays() {
        let body = |secret: &str, gap: &str| {
            format!(
                r#"{{"api_key": "{secret}",{gap}"messages":[{{"input":{{"key":"Enter\n"}}}}],
                "mcp_servers":[{{"authorization_token":"{secret}"}}],"max_tokens":9}}"#
            )
        };
        let expected = body("redacted", "  ").replace('\n', " ") + "\n";
        assert_eq!(line(&format!("\u{feff}{}\n", body(r#"s\"é"#, "\r\n"))), expected);
    }
}
