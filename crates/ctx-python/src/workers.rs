//! Runs library work without the interpreter lock, and keeps it working after `fork`.

use std::sync::{Mutex, OnceLock, PoisonError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

static IMPORTER: OnceLock<u32> = OnceLock::new();

pub fn note_importing_process() {
    IMPORTER.get_or_init(std::process::id);
}

/// Runs work that may use rayon. A forked child, as in multiprocessing or gunicorn, inherits the
/// global pool but none of its threads and would wait for them for ever, so it gets its own pool.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    let process = std::process::id();
    if IMPORTER.get() == Some(&process) {
        return py.detach(work);
    }
    let pool = pool_of(process)?;
    py.detach(|| pool.install(work))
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
