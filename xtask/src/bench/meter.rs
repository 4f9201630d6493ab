//! Measures one run of a program.
//!
//! A child's peak memory starts from its parent's, and the parent here has just generated the
//! input. So each run goes through a fresh copy of this program, which does nothing but wait.

use std::ffi::OsString;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

const MAX_RSS_UNIT: f64 = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Usage {
    pub cpu_ms: f64,
    pub wall_ms: f64,
    pub peak_mb: f64,
    /// `None` after a signal or a time-out.
    pub code: Option<i32>,
    pub timed_out: bool,
    /// The last line of its standard error.
    pub message: String,
}

/// Runs `command` with its output discarded, and ends it after `timeout` seconds.
pub fn measure(command: &[OsString], timeout: u64) -> Result<Usage> {
    let mut waiter = Command::new(std::env::current_exe()?);
    let output =
        waiter.args(["bench", "--timeout", &timeout.to_string(), "--"]).args(command).output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", errors.trim());
    let message = errors.lines().last().unwrap_or_default().into();
    Ok(Usage { message, ..serde_json::from_slice(&output.stdout)? })
}

/// The fresh copy's side of [`measure`].
pub fn wait_for(program: &OsString, arguments: &[OsString], timeout: u64) -> Result<()> {
    let start = Instant::now();
    let child = Command::new(program).args(arguments).stdout(Stdio::null()).spawn();
    let child = child.with_context(|| format!("cannot run {}", program.display()))?;
    let status = finish(child, timeout)?;
    let wall_ms = start.elapsed().as_secs_f64() * 1e3;
    let used = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let usage = Usage {
        cpu_ms: (used.user_time() + used.system_time()).num_microseconds() as f64 / 1e3,
        wall_ms,
        peak_mb: used.max_rss() as f64 * MAX_RSS_UNIT / 1e6,
        code: status.and_then(|status| status.code()),
        timed_out: status.is_none(),
        message: String::new(),
    };
    say!("{}", serde_json::to_string(&usage)?)?;
    Ok(())
}

/// How the child ended, or `None` if it had to be ended after `timeout` seconds.
pub fn finish(mut child: Child, timeout: u64) -> Result<Option<ExitStatus>> {
    let status = child.wait_timeout(Duration::from_secs(timeout))?;
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    Ok(status)
}
