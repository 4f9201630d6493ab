//! Generated files are committed. One routine writes them and checks them, so the two cannot differ.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Makes the file hold `content`. With `check` it only fails, naming the `command` that fixes it.
pub fn update_or_check(path: &Path, content: &str, check: bool, command: &str) -> Result<()> {
    // Git may have checked the file out with CRLF.
    if fs::read_to_string(path).is_ok_and(|held| held.replace("\r\n", "\n") == content) {
        return Ok(());
    }
    ensure!(!check, "{} is out of date; run `{command}`", path.display());
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, content))
        .with_context(|| format!("cannot write {}", path.display()))?;
    eprintln!("wrote {}", path.display());
    Ok(())
}
