//! Deterministic context compression for LLM chat, RAG and agent requests.
//!
//! A request goes in as JSON, in any provider's format, and comes out in the same shape.
//!
//! ```
//! use ctxpress::{ContextManager, Settings};
//!
//! let manager = ContextManager::new(Settings { preset: Some("low".into()), ..Settings::default() })?;
//! let request = r#"[{"role":"user","content":"We cache it in order to save time."}]"#;
//! let compressed = manager.compress(request)?;
//! assert_eq!(compressed.request, r#"[{"role":"user","content":"We cache it to save time."}]"#);
//! assert_eq!(compressed.stats.tokens_saved(), 2);
//! # Ok::<(), ctxpress::Error>(())
//! ```

mod bill;
mod builtin;
mod cancel;
mod catalog;
mod config;
mod error;
mod manager;
mod passages;
mod pipeline;
mod planning;
mod protect;
pub mod recall;
mod settings;
mod stats;

pub use bill::{Bill, CacheUse};
pub use cancel::Cancel;
pub use catalog::StageInfo;
pub use ctx_core as stage;
pub use ctx_core::{Kind, Value};
pub use ctx_dedup as dedup;
pub use ctx_llm as llm;
pub use ctx_wire::{MAX_BYTES, MAX_MESSAGES, MAX_PARTS, PassagePlace, WireError, batch};
pub use error::Error;
pub use manager::{Compressed, ContextManager};
pub use passages::{Hit, Pruned};
pub use pipeline::Change;
pub use protect::Protection;
pub use settings::{CacheMode, Settings};
pub use stats::{Cost, StageStats, Stats};

/// Token counting, models and prices.
pub mod tokens {
    pub use ctx_providers::*;
    pub use ctx_tokens::Encoding;
}
