//! Builds plugins. Every build shares one directory, so that only the first is slow.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use ctx_tests::{repository, run};

pub static QUOTED_REPLY: LazyLock<PathBuf> =
    LazyLock::new(|| with_cargo(&repository("plugins/quoted-reply"), "ctx_plugin_quoted_reply"));

pub static PROBE: LazyLock<PathBuf> = LazyLock::new(|| outside("probe", include_str!("probe.rs")));

fn scratch() -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins");
    fs::create_dir_all(&path).unwrap();
    path
}

fn succeed(command: &mut Command) {
    let outcome = run(command, "");
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
}

fn with_cargo(package: &Path, name: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    // The same profile inside and outside the workspace lets the builds share their dependencies.
    cargo.envs([("CARGO_PROFILE_DEV_OPT_LEVEL", "0"), ("CARGO_PROFILE_DEV_DEBUG", "false")]);
    succeed(cargo.current_dir(package).args(["build", "--offline", "--target-dir"]).arg(scratch()));
    scratch().join(format!("debug/{DLL_PREFIX}{name}{DLL_SUFFIX}"))
}

/// The first code block of the plugin guide after these words.
pub fn guide(after: &str) -> &'static str {
    let (_, rest) = include_str!("../../../docs/plugins.md").split_once(after).unwrap();
    rest.split("```").nth(1).unwrap().split_once('\n').unwrap().1
}

/// Builds a crate outside the workspace, with the guide's manifest.
pub fn outside(name: &str, source: &str) -> PathBuf {
    let folder = tempfile::tempdir().unwrap();
    let root = repository("").canonicalize().unwrap().display().to_string().replace('\\', "/");
    let manifest = guide("`Cargo.toml`:").replace("disclaimer", name).replace("../ctxpress", &root);
    fs::create_dir(folder.path().join("src")).unwrap();
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.path().join("src/lib.rs"), source).unwrap();
    // It pins the versions that are already on this computer.
    fs::copy(repository("Cargo.lock"), folder.path().join("Cargo.lock")).unwrap();
    with_cargo(folder.path(), name)
}

/// Compiles a C file of the repository.
pub fn with_cc(source: &str, name: &str, flags: &[&str]) -> PathBuf {
    let library = scratch().join(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"));
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-I"]).arg(repository("plugins")).args(flags);
    succeed(cc.arg("-o").arg(&library).arg(repository(source)));
    library
}

pub fn faulty(name: &str, flags: &[&str]) -> PathBuf {
    with_cc("tests/tests/plugins/faulty.c", name, flags)
}
