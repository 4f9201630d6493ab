//! Builds what a release ships, for this machine's platform: the command in an archive, and a wheel
//! that every Python from 3.10 can load.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::root;

/// What the archive holds beside the command and its completion scripts.
const PAPERS: [&str; 4] = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT"];
const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "ctxpress.bash"), ("fish", "ctxpress.fish"), ("zsh", "_ctxpress")];

#[derive(clap::Args)]
pub struct Args {
    /// Where to put them [default: target/dist]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Cargo's profile
    #[arg(long, default_value = "release")]
    profile: String,
}

pub fn run(args: &Args) -> Result<()> {
    let out = args.out.clone().unwrap_or_else(|| root().join("target/dist"));
    fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
    let out = std::path::absolute(out)?;
    // Asked first, so that nobody waits for a build to learn that it is missing.
    output(Command::new("maturin").arg("--version")).context("run `pip install maturin`")?;
    let archive =
        pack(&build_command(&args.profile)?, &PAPERS.map(|name| root().join(name)), &out)?;
    eprintln!("wrote {}", archive.display());
    let mut maturin = Command::new("maturin");
    maturin.args(["build", "--locked", "--strip", "--profile", &args.profile, "--out"]).arg(&out);
    output(maturin.args(["--manifest-path", "crates/ctx-python/Cargo.toml"])).map(drop)
}

/// Builds the command and returns its path.
fn build_command(profile: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--locked", "--package", "ctx-cli", "--profile", profile]);
    let messages = output(cargo.arg("--message-format=json-render-diagnostics"))?;
    let built = messages.lines().rev().find_map(|line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().map(PathBuf::from)
    });
    built.context("cargo built no program")
}

/// Writes `ctxpress-VERSION-PLATFORM.tar.gz`, which holds one folder of that name.
fn pack(program: &Path, papers: &[PathBuf], out: &Path) -> Result<PathBuf> {
    let platform = output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let name = format!("ctxpress-{}-{}", env!("CARGO_PKG_VERSION"), platform.trim());
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path().join(&name);
    fs::create_dir_all(folder.join("completions"))?;
    for file in papers.iter().map(PathBuf::as_path).chain([program]) {
        let copy = folder.join(file.file_name().unwrap_or_default());
        fs::copy(file, copy).with_context(|| format!("cannot copy {}", file.display()))?;
    }
    for (shell, file) in COMPLETIONS {
        let script = output(Command::new(program).args(["completions", shell]))?;
        fs::write(folder.join("completions").join(file), script)?;
    }
    let archive = out.join(format!("{name}.tar.gz"));
    output(Command::new("tar").arg("-czf").arg(&archive).arg("-C").arg(scratch.path()).arg(name))?;
    Ok(archive)
}

/// Runs a program in the workspace's root, and returns what it printed.
fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let ended = command.current_dir(root()).stderr(Stdio::inherit()).output();
    let ended = ended.with_context(|| format!("cannot run {name}"))?;
    ensure!(ended.status.success(), "{name} failed with {}", ended.status);
    Ok(String::from_utf8(ended.stdout)?)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_archive_is_one_folder_with_the_program_its_papers_and_its_completions() {
        let out = tempfile::tempdir().unwrap();
        let archive =
            pack(Path::new("/bin/echo"), &[root().join("README.md")], out.path()).unwrap();
        let listing = output(Command::new("tar").arg("-tzf").arg(&archive)).unwrap();
        let folder = archive.file_name().unwrap().to_str().unwrap().replace(".tar.gz", "/");
        let names: Vec<_> =
            listing.lines().map(|line| line.strip_prefix(&folder).unwrap()).collect();
        for name in ["echo", "README.md", "completions/_ctxpress"] {
            assert!(names.contains(&name), "{listing}");
        }
    }
}
