use std::io;
use std::path::PathBuf;

/// Why the proxy could not start. No URL is quoted, since it might hold a secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An upstream's URL is unusable.
    #[error("the upstream must be http(s)://host[:port][/path], with no user name or query")]
    BadUpstream,
    /// An upstream's name cannot start a path of its own.
    #[error(
        "an upstream's name must be letters, digits, `-` and `_`, and not v1, healthz, metrics or \
         dashboard"
    )]
    BadName,
    /// Two upstreams have one name, or none.
    #[error("two upstreams have the same name, or none: give each as NAME=URL")]
    SameName,
    /// `HTTPS_PROXY` is unusable.
    #[error("HTTPS_PROXY must be http://[user:password@]host[:port]")]
    BadHttpsProxy,
    /// The log or the folder of recordings cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// TLS could not be set up.
    #[error("cannot set up TLS: {0}")]
    Tls(String),
    /// The threads that compress could not be started.
    #[error("cannot start threads: {0}")]
    Threads(String),
    /// The compression settings are invalid.
    #[error(transparent)]
    Settings(#[from] ctxpress::Error),
}
