use std::path::PathBuf;
use std::time::Duration;

use crate::upstream::Upstreams;

/// What happens to a conversation that could not be, or was asked not to be, compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// It is forwarded: compressed as far as possible if it only misses its budget, else as it came.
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
    /// The only servers that it talks to.
    pub upstreams: Upstreams,
    /// See [`Policy`].
    pub policy: Policy,
    /// The most bytes of one body, encoded or decoded, that are held in order to compress it.
    pub max_body: usize,
    /// The bytes of all bodies that are held at once. Further requests wait to be read.
    pub max_in_flight: usize,
    /// How long an upstream may take to start answering. With `None`, as long as the client waits.
    pub timeout: Option<Duration>,
    /// How long a new client may take over its request's head, or pause in a body that is held.
    pub client_timeout: Duration,
    /// How long open streams may run on after a request to shut down.
    pub drain: Duration,
    /// A file that gets a JSON line for each request, without its text.
    pub log: Option<PathBuf>,
    /// A folder that gets each conversation's body, as it came and as compressed.
    pub record: Option<PathBuf>,
    /// Is told, once for each kind of request, that it was not compressed and why.
    pub notify: fn(&str),
    /// Asks the allocator to hand free memory back. Each worker calls it after large requests.
    pub release_memory: fn(),
}

impl Config {
    /// The defaults, for these upstreams.
    pub fn new(upstreams: Upstreams) -> Self {
        Self {
            upstreams,
            policy: Policy::default(),
            max_body: 128 << 20,
            max_in_flight: 256 << 20,
            timeout: None,
            client_timeout: Duration::from_secs(30),
            drain: Duration::from_secs(600),
            log: None,
            record: None,
            notify: |_| {},
            release_memory: || {},
        }
    }
}
