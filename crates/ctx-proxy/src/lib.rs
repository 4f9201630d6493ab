//! A reverse proxy that compresses LLM requests on their way to a provider.
//!
//! It keeps no conversation state: in cache-stable mode the bytes sent depend on the request
//! alone, so copies behind a load balancer agree. Only request bodies are ever changed. Responses
//! are relayed as they arrive, and read in passing for the provider's token counts.
//!
//! ```no_run
//! use ctx_proxy::{Config, Proxy};
//! use ctxpress::{ContextManager, Settings};
//!
//! let manager = ContextManager::new(Settings::default())?;
//! let proxy = Proxy::new(&manager, Config::new("https://api.openai.com".parse()?))?;
//! proxy.run(std::net::TcpListener::bind("127.0.0.1:8787")?, || eprintln!("ready"))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod coding;
mod compressor;
mod config;
mod connector;
mod dashboard;
mod error;
mod failure;
mod headers;
mod intake;
mod journal;
mod lanes;
mod listener;
mod metrics;
mod notices;
mod recorder;
mod relay;
mod route;
mod server;
mod tap;
mod totals;
mod upstream;
mod usage;

pub use config::{Config, Policy};
pub use error::Error;
pub use server::Proxy;
pub use totals::{Bill, Ledger, Totals};
pub use upstream::{Upstream, Upstreams};
pub use usage::Usage;
