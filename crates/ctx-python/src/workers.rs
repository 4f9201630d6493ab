//! Runs library work without the interpreter lock, lets Ctrl-C through, and keeps working after
//! `fork`.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Less input than this takes so little time that a thread would cost more than the wait.
const LONG_INPUT_BYTES: usize = 1 << 20;
const SIGNAL_CHECK: Duration = Duration::from_millis(50);

static IMPORTER: OnceLock<u32> = OnceLock::new();

pub fn note_importing_process() {
    IMPORTER.get_or_init(std::process::id);
}

/// Runs work on so many `bytes` of input. It may use rayon, and must not call Python.
pub fn detached<T: Send + 'static>(
    py: Python<'_>,
    bytes: usize,
    work: impl FnOnce() -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    // A forked child, as in multiprocessing or gunicorn, inherits the global pool but none of its
    // threads and would wait for them for ever, so it gets its own pool.
    let process = std::process::id();
    let pool = (IMPORTER.get() != Some(&process)).then(|| pool_of(process)).transpose()?;
    let work = move || match pool {
        Some(pool) => pool.install(work),
        None => work(),
    };
    if bytes < LONG_INPUT_BYTES { py.detach(work) } else { interruptible(py, work) }
}

/// Waits for work on another thread, and gives up if a signal handler raises. The thread then runs
/// on to its end, and its result is dropped.
pub fn interruptible<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let (running, mut ended) = mpsc::channel::<()>();
    let worker = std::thread::Builder::new().spawn(move || {
        let _running = running;
        work()
    })?;
    loop {
        let ended = &mut ended;
        if py.detach(move || ended.recv_timeout(SIGNAL_CHECK)) != Err(RecvTimeoutError::Timeout) {
            let outcome = py.detach(|| worker.join());
            return outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        py.check_signals()?;
    }
}

/// Pools are leaked: dropping an inherited one would signal threads that do not exist.
fn pool_of(process: u32) -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut held = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = held.filter(|(owner, _)| *owner == process) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().build();
    let pool =
        Box::leak(Box::new(pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?));
    Ok(held.insert((process, pool)).1)
}
