//! What one request's input costs after prompt caching, with and without ctxpress.

use ctx_providers::{Cache, Lifetime, Model, Prices};
use serde::{Deserialize, Serialize};

use crate::Stats;

/// How a request meets the provider's cache, if the conversation's previous request is still in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CacheUse {
    /// What its cache markers ask for, if it has any.
    pub lifetime: Option<Lifetime>,
    /// Whether ctxpress added those.
    pub markers_added: bool,
    /// The leading tokens that the cache could serve of the request as it came.
    pub found_before: usize,
    /// The same for the request as it is sent.
    pub found_after: usize,
}

/// The estimated price of one request's input.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bill {
    /// Without ctxpress, in tokens at the full input price.
    pub before: f64,
    /// With it. A request that compacts costs more than `before`, and later ones repay that.
    pub after: f64,
    /// `before` in US dollars, if the model has a price.
    pub before_usd: Option<f64>,
    /// `after` in US dollars.
    pub after_usd: Option<f64>,
    /// What `after` would be with cache markers, where the lack of them leaves all uncached.
    pub after_with_markers: Option<f64>,
}

impl Stats {
    /// The request's input bill under the provider's cache rules.
    pub fn bill(&self, prices: &Prices) -> Bill {
        let CacheUse { lifetime, markers_added, found_before, found_after } = self.cache;
        let cache = |lifetime| Cache::of(&Model::named(self.model.as_deref()), prices, lifetime);
        let before =
            cache(lifetime.filter(|_| !markers_added)).bill(self.tokens_before, found_before);
        let after = |lifetime| cache(lifetime).bill(self.tokens_after, found_after);
        let usd = |bill: f64, tokens| {
            let cost = prices.estimate_cost(self.model.as_deref()?, tokens, 0).ok()?;
            Some(bill * cost.input_usd_per_1m / 1e6)
        };
        Bill {
            before,
            after: after(lifetime),
            before_usd: usd(before, self.tokens_before),
            after_usd: usd(after(lifetime), self.tokens_after),
            after_with_markers: cache(lifetime)
                .lacks_markers()
                .then(|| after(Some(Lifetime::Short))),
        }
    }

    /// The percentage of this request's bill that cache markers would save, if it needs some.
    pub fn saved_by_markers_pct(&self) -> Option<f64> {
        let lacks = self.cache.lifetime.is_none()
            && Model::named(self.model.as_deref()).needs_cache_markers();
        let bill = lacks.then(|| self.bill(Prices::builtin()))?;
        Some(100.0 * (1.0 - bill.after_with_markers? / bill.after)).filter(|saved| *saved >= 1.0)
    }
}
