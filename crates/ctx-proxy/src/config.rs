use std::time::Duration;

use crate::Upstream;

/// What happens to a conversation that could not be, or was asked not to be, compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// It is forwarded as it came.
    #[default]
    FailOpen,
    /// It is refused.
    Strict,
    /// Every request is forwarded as it came, and the saving is only measured.
    Shadow,
}

/// The proxy's own settings. Those of compression are the manager's.
#[derive(Clone, Debug)]
pub struct Config {
    /// The only server that it talks to.
    pub upstream: Upstream,
    /// See [`Policy`].
    pub policy: Policy,
    /// The most bytes of one body, encoded or decoded, that are held in order to compress it.
    pub max_body: usize,
    /// How long the upstream may take to start answering. With `None`, as long as the client waits.
    pub timeout: Option<Duration>,
    /// How long open streams may run on after a request to shut down.
    pub drain: Duration,
}

impl Config {
    /// The default of [`Self::max_body`].
    pub const MAX_BODY: usize = 128 << 20;
    /// The default of [`Self::drain`].
    pub const DRAIN: Duration = Duration::from_secs(600);

    /// The defaults, for this upstream.
    pub fn new(upstream: Upstream) -> Self {
        let policy = Policy::default();
        Self { upstream, policy, max_body: Self::MAX_BODY, timeout: None, drain: Self::DRAIN }
    }
}

/// Why the proxy could not start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The upstream's URL is unusable. It is not quoted, since it might hold a secret.
    #[error("the upstream must be http(s)://host[:port][/path], with no user name or query")]
    BadUpstream,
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
