//! `ctxpress._native`: converts Python values and calls the library. The public API, with its
//! signatures and docstrings, is the Python package around it.

mod convert;
mod costs;
mod dedup;
mod errors;
mod llm;
mod manager;
mod passages;
mod stage;
mod stats;
mod workers;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;

    use ctxpress::recall;
    use pyo3::prelude::*;

    use crate::convert;

    #[pymodule_export]
    use crate::costs::{compare_cache_tradeoff, estimate_token_cost};
    #[pymodule_export]
    use crate::dedup::{inspect_context, kept_indices, similarity};
    #[pymodule_export]
    use crate::llm::Backend;
    #[pymodule_export]
    use crate::manager::Manager;
    #[pymodule_export]
    use crate::stats::Stats;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::workers::note_importing_process();
        module.add("RECALL_NAME", recall::NAME)?;
        module.add("RECALL_DESCRIPTION", recall::DESCRIPTION)?;
        module.add("RECALL_PLACEHOLDER", recall::PLACEHOLDER)?;
        module.add("PRESETS", ctx_presets::PRESETS.map(|(name, _)| name))?;
        module.add("PRESET_ALIASES", ctx_presets::ALIASES)
    }

    /// The recall tool, for `chat`, `responses`, `interactions`, `anthropic`, `gemini` or `converse`.
    #[pyfunction]
    fn recall_tool<'py>(api: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        convert::from_json(api.py(), &recall::tool(convert::settings(api)?))
    }

    /// The JSON Schema of the recall tool's arguments.
    #[pyfunction]
    fn recall_schema(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        convert::from_json(py, &recall::input_schema())
    }

    /// Runs the `ctxpress` command and returns its exit status.
    #[pyfunction]
    fn run_command(py: Python<'_>, argv: Vec<OsString>) -> u8 {
        py.detach(|| {
            let status = ctx_cli::run(argv);
            // Only a Rust `main` flushes on its way out.
            let _ = std::io::stdout().flush();
            status
        })
    }
}
