//! Token counting, the model table and prices.
//!
//! Counts equal tiktoken's. The vocabularies are compiled in as ready-made tables, so the first
//! call is as quick as any other and nothing is downloaded.
//!
//! ```
//! use ctx_tokens::{Model, Prices};
//!
//! let model = Model::named(Some("us.anthropic.claude-sonnet-4-6-v1:0"));
//! let raw = model.encoding().count("How many tokens is this?");
//! assert_eq!((raw, model.estimate(raw)), (6, 8));
//!
//! let cost = Prices::builtin().estimate_cost("gpt-4o", 1_000_000, 0)?;
//! assert_eq!(cost.total_cost_usd, 2.5);
//! # Ok::<(), ctx_tokens::PriceError>(())
//! ```

mod ascii;
mod batch;
mod counter;
mod encoding;
mod image;
mod layout;
mod memo;
mod merge;
mod model;
mod model_id;
mod pieces;
mod prices;
mod tradeoff;
mod vocabulary;

pub use encoding::Encoding;
pub use model::Model;
pub use prices::{CostEstimate, PriceError, Prices};
pub use tradeoff::{CacheTradeoff, compare_cache_tradeoff};
