//! The library's errors as the exceptions of `ctxpress.errors`.

use std::cell::RefCell;

use ctxpress::Error;
use pyo3::exceptions::PyException;
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(ctxpress.errors, BudgetError);
import_exception!(ctxpress.errors, ConfigError);
import_exception!(ctxpress.errors, LLMError);
import_exception!(ctxpress.errors, PriceError);
import_exception!(ctxpress.errors, RequestError);
import_exception!(ctxpress.errors, StageError);

thread_local! {
    /// The library carries errors as text, so an exception waits here for the call to return.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Request(_) => RequestError::new_err(message),
        Error::Price(_) => PriceError::new_err(message),
        Error::Stage { stage, .. } => StageError::new_err((message, stage)),
        Error::Budget { budget, smallest, .. } => BudgetError::new_err((message, budget, smallest)),
        _ => ConfigError::new_err(message),
    }
}

pub fn config_error(error: impl ToString) -> PyErr {
    ConfigError::new_err(error.to_string())
}

/// Keeps what the user's code raised for the [`calling_back`] around it.
pub fn hold(raised: PyErr) {
    RAISED.set(Some(raised));
}

/// Runs library work that may call the user's code. What that raised becomes the error's cause,
/// or the error itself if it is an interrupt or an exit.
pub fn calling_back<T>(work: impl FnOnce() -> Result<T, Error>) -> PyResult<T> {
    let result = work().map_err(exception);
    let Some(raised) = RAISED.take() else { return result };
    Python::attach(|py| match result {
        Err(error) if raised.is_instance_of::<PyException>(py) => {
            error.set_cause(py, Some(raised));
            Err(error)
        }
        _ => Err(raised),
    })
}
