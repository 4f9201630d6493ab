use std::path::PathBuf;

use crate::ABI_VERSION;

/// Why a plugin could not be loaded, or what went wrong in a call to it.
#[derive(Debug, thiserror::Error)]
#[error("plugin {}: {fault}", path.display())]
pub struct PluginError {
    /// The library, as it was named.
    pub path: PathBuf,
    /// What went wrong.
    pub fault: Fault,
}

/// The ways in which a plugin fails.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// There is no such file, or it is out of reach.
    #[error("cannot open the file: {0}")]
    Missing(std::io::Error),
    /// The system's loader refused the file.
    #[error("not a loadable shared library: {0}")]
    NotALibrary(String),
    /// The library lacks this entry point.
    #[error("not a ctxpress plugin: it does not export `{0}`")]
    NotAPlugin(&'static str),
    /// The plugin was built for this other ABI version.
    #[error("built for ABI version {0}, but this ctxpress needs version {ABI_VERSION}")]
    WrongVersion(u32),
    /// The plugin returned an error.
    #[error("{0}")]
    Failed(String),
    /// The plugin panicked.
    #[error("panicked: {0}")]
    Panicked(String),
    /// The plugin's reply breaks the ABI.
    #[error("malformed output: {0}")]
    Malformed(String),
}
