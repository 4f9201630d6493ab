//! Runs the command as if nothing stood between it and the shell.

use std::io;
use std::process::Command;

/// Passes on signals until the command ends, and returns its status as a shell would.
#[cfg(unix)]
pub fn run(command: &mut Command) -> io::Result<u8> {
    use std::os::unix::process::ExitStatusExt;

    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithOrigin;

    let mut signals =
        SignalsInfo::<WithOrigin>::new([SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    let mut child = command.spawn()?;
    // Only now, so that under `nohup` the command still inherits it as ignored.
    signals.add_signal(SIGHUP)?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(
                status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
            );
        }
        for origin in signals.wait().filter(|origin| origin.signal != SIGCHLD) {
            // The terminal has sent it to the command too, and agents quit on a second Ctrl-C.
            let is_typed = [SIGINT, SIGQUIT].contains(&origin.signal)
                && origin.process.is_none_or(|sender| sender.pid == 0);
            if let Some(signal) = Signal::from_named_raw(origin.signal).filter(|_| !is_typed) {
                kill_process(Pid::from_child(&child), signal).ok();
            }
        }
    }
}

/// Outlives a Ctrl-C, which the console sends to the command too, and returns its status.
#[cfg(not(unix))]
pub fn run(command: &mut Command) -> io::Result<u8> {
    signal_hook::flag::register(signal_hook::consts::SIGINT, Default::default())?;
    Ok(command.status()?.code().and_then(|code| code.try_into().ok()).unwrap_or(1))
}
