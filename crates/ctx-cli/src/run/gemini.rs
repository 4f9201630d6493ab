//! Gemini CLI, which has a server for each way of logging in, and no flag for an MCP server.

use anyhow::Result;

use super::launch::{Endpoint, GEMINI, Launch, value_of};

/// The server behind a Google login.
const CODE_ASSIST: Endpoint<'_> = Endpoint {
    name: "code-assist",
    variable: "CODE_ASSIST_ENDPOINT",
    default: "https://cloudcode-pa.googleapis.com",
};

pub fn prepare(launch: &mut Launch) -> Result<()> {
    // With no way of logging in chosen, a base URL makes it pick one that it then rejects.
    let uses_key = value_of("GEMINI_API_KEY").is_some()
        && ["GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_USE_VERTEXAI"].map(value_of) == [None, None];
    let home = value_of("GEMINI_CLI_HOME").map(Into::into).or_else(std::env::home_dir);
    let home = std::path::absolute(home.unwrap_or(".".into()))?;
    let settings = [&home, &".".into()].map(|folder| folder.join(".gemini/settings.json"));
    let has_chosen =
        |file| std::fs::read_to_string(file).is_ok_and(|s| s.contains("\"selectedType\""));
    if uses_key && !settings.iter().any(has_chosen) {
        launch.set("GEMINI_CLI_AUTH_OVERRIDE", "gemini-api-key");
    }
    #[cfg(unix)]
    offer_recall(launch, &home)?;
    launch.redirect(&[GEMINI, CODE_ASSIST])
}

/// Gives it a view of its home that has one more extension.
#[cfg(unix)]
fn offer_recall(launch: &mut Launch, home: &std::path::Path) -> Result<()> {
    use anyhow::Context;

    use super::overlay::Overlay;
    use crate::mcp::SERVER;

    let extension = format!(".gemini/extensions/{SERVER}");
    let Some(server) = launch.recall_server().filter(|_| !home.join(&extension).exists()) else {
        return Ok(());
    };
    let version = env!("CARGO_PKG_VERSION");
    let manifest =
        serde_json::json!({"name": SERVER, "version": version, "mcpServers": {SERVER: server}});
    let view = launch.folder()?.join("home");
    let overlay = Overlay::new(home, &view, extension.as_ref()).and_then(|overlay| {
        std::fs::write(view.join(extension).join("gemini-extension.json"), manifest.to_string())?;
        Ok(overlay)
    });
    launch.overlay = Some(overlay.context("cannot offer the recall tool; --no-recall skips it")?);
    launch.set("GEMINI_CLI_HOME", view);
    Ok(())
}
