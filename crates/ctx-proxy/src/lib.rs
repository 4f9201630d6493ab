//! A reverse proxy that compresses LLM requests on their way to one upstream.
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

mod body;
mod coding;
mod compressor;
mod config;
mod failure;
mod headers;
mod metrics;
mod relay;
mod route;
mod server;
mod upstream;
mod usage;

pub use config::{Config, Error, Policy};
pub use server::Proxy;
pub use upstream::Upstream;
