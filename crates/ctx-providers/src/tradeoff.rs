//! Whether a smaller prompt that misses the cache beats the original that hits it.

use serde::Serialize;

use crate::prices::{PriceError, rounded};

/// The two bills side by side, in tokens at the full input price.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CacheTradeoff {
    /// The size of the original prompt.
    pub tokens_raw: usize,
    /// The size of the compressed prompt.
    pub tokens_compressed: usize,
    /// The share of the original that the cache would serve.
    pub cache_hit_rate: f64,
    /// The price of a cache read, as a multiple of the input price.
    pub cache_read_multiplier: f64,
    /// The bill for the original.
    pub effective_cached_raw_tokens: f64,
    /// The bill for the compressed prompt, with no cache hit.
    pub effective_compressed_uncached_tokens: f64,
    /// Whether the second bill is the lower.
    pub compress_is_cheaper: bool,
    /// The hit rate, within 0 to 1, below which compressing wins. `None` if hits change nothing.
    pub break_even_cache_hit_rate: Option<f64>,
}

/// Weighs `before` tokens, partly cached, against `after` tokens that are not cached at all.
pub fn compare_cache_tradeoff(
    before: usize,
    after: usize,
    cache_hit_rate: f64,
    cache_read_multiplier: f64,
) -> Result<CacheTradeoff, PriceError> {
    for (name, value) in
        [("cache_hit_rate", cache_hit_rate), ("cache_read_multiplier", cache_read_multiplier)]
    {
        if !(0.0..=1.0).contains(&value) {
            return Err(PriceError::OutOfRange { name, value });
        }
    }
    let (original, compressed) = (before as f64, after as f64);
    let saved_if_all_hit = original * (1.0 - cache_read_multiplier);
    let cached_bill = original - cache_hit_rate * saved_if_all_hit;
    Ok(CacheTradeoff {
        tokens_raw: before,
        tokens_compressed: after,
        cache_hit_rate,
        cache_read_multiplier,
        effective_cached_raw_tokens: rounded(cached_bill, 2),
        effective_compressed_uncached_tokens: compressed,
        compress_is_cheaper: compressed < rounded(cached_bill, 6),
        break_even_cache_hit_rate: (saved_if_all_hit > 0.0)
            .then(|| rounded(((original - compressed) / saved_if_all_hit).clamp(0.0, 1.0), 4)),
    })
}
