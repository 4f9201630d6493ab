//! What ctxpress knows about providers: their models, prices and rules.
//!
//! ```
//! use ctx_providers::{Model, Prices};
//!
//! let model = Model::named(Some("us.anthropic.claude-sonnet-4-6-v1:0"));
//! let raw = model.encoding().count("How many tokens is this?");
//! assert_eq!((raw, model.estimate(raw)), (6, 8));
//!
//! let cost = Prices::builtin().estimate_cost("gpt-4o", 1_000_000, 0)?;
//! assert_eq!(cost.total_cost_usd, 2.5);
//! # Ok::<(), ctx_providers::PriceError>(())
//! ```

mod cache;
mod file;
mod framing;
mod image;
mod model;
mod model_id;
mod prices;
mod rules;
mod tradeoff;

pub use cache::{Cache, Lifetime};
pub use framing::Framing;
pub use model::Model;
pub use prices::{CostEstimate, PriceError, Prices};
pub use rules::Binding;
pub use tradeoff::{CacheTradeoff, compare_cache_tradeoff};
