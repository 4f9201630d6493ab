//! A provider's prompt cache: what it finds again, and what a request then costs. Compaction,
//! stats and `eval` all ask here.

use serde::{Deserialize, Serialize};

use crate::rules::Entries;
use crate::{Model, Prices};

/// How many blocks behind the end of a request a provider looks for an entry.
const LOOK_BACK: usize = 20;

/// How long a request asks for its cache entry to be kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lifetime {
    /// The provider's default: five minutes on Claude.
    Short,
    /// An hour or more, at a higher price for each write.
    Long,
}

/// The cache that one conversation meets. Prices are multiples of the model's input price.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cache {
    /// The price of a token that is found.
    pub read: f64,
    /// The price of any other.
    pub write: f64,
    minimum: usize,
    entries: Entries,
    lifetime: Option<Lifetime>,
}

impl Cache {
    /// The model's cache, for requests whose markers ask for this lifetime, or that have none.
    pub fn of(model: &Model, prices: &Prices, lifetime: Option<Lifetime>) -> Self {
        let rules = model.rules();
        let (read, write) = prices.rates_of_bare(model.id()).unwrap_or(Prices::USUAL_CACHE_RATES);
        let long_write = rules.long_write.filter(|_| lifetime == Some(Lifetime::Long));
        let write = long_write.unwrap_or(write);
        Self { read, write, minimum: rules.minimum, entries: rules.entries, lifetime }
    }

    /// The same cache, with prices no kinder to a rewrite than the usual ones. A gateway may send
    /// a request elsewhere, and a compaction that waits costs little.
    #[must_use]
    pub fn at_its_dearest(self) -> Self {
        let (read, write) = Prices::USUAL_CACHE_RATES;
        Self { read: self.read.min(read), write: self.write.max(write), ..self }
    }

    /// Whether nothing is cached, because the provider wants markers and the request has none.
    pub fn lacks_markers(&self) -> bool {
        self.entries == Entries::AtMarkers && self.lifetime.is_none()
    }

    /// Whether it finds an unchanged prefix that ends so many blocks before the request does.
    /// `ended_a_request` says whether an earlier request ended just there, with today's bytes.
    pub fn finds(&self, ended_a_request: bool, blocks_behind: usize) -> bool {
        self.entries == Entries::Anywhere || (ended_a_request && blocks_behind < LOOK_BACK)
    }

    /// Whether an entry that no request refreshes is likely to outlive the wait for a person.
    pub fn outlasts_a_pause(&self) -> bool {
        self.entries != Entries::AtMarkers || self.lifetime == Some(Lifetime::Long)
    }

    /// What a request of `tokens` costs when the first `found` are cached, in tokens at the input
    /// price.
    pub fn bill(&self, tokens: usize, found: usize) -> f64 {
        if tokens < self.minimum || self.lacks_markers() {
            return tokens as f64;
        }
        let found = if found < self.minimum { 0 } else { found.min(tokens) };
        found as f64 * self.read + (tokens - found) as f64 * self.write
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Binding;

    fn cache(model: &str, lifetime: Option<Lifetime>) -> Cache {
        Cache::of(&Model::named(Some(model)), Prices::builtin(), lifetime)
    }

    #[test]
    fn claude_caches_only_what_is_marked_and_long_enough() {
        let bill = |lifetime, tokens| cache("claude-sonnet-4-6", lifetime).bill(tokens, 2000);
        assert_eq!(bill(None, 3000), 3000.0);
        assert_eq!(bill(Some(Lifetime::Short), 3000), 200.0 + 1250.0);
        assert_eq!(bill(Some(Lifetime::Long), 3000), 200.0 + 2000.0);
        assert_eq!(bill(Some(Lifetime::Long), 1000), 1000.0);
    }

    #[test]
    fn breakpoints_are_found_only_near_the_end() {
        for model in ["claude-opus-5-5", "gpt-6.2-sol", "my-deployment"] {
            let cache = cache(model, Some(Lifetime::Short));
            assert!(cache.finds(true, 19) && !cache.finds(true, 20) && !cache.finds(false, 1));
        }
        assert!(cache("gemini-3.8-flash", None).finds(false, 500));
    }

    #[test]
    fn only_models_known_to_be_free_are() {
        let binding = |name| Model::named(Some(name)).binding();
        for free in ["claude-opus-5", "us.anthropic.claude-sonnet-4-6-v1:0", "gpt-6.1-terra", "o3"]
        {
            assert_eq!(binding(free), Binding::Free, "{free}");
        }
        let arn = "arn:aws:bedrock:us-east-1:1:application-inference-profile/a1b2";
        for bound in ["claude-fable-5-1", "gpt-6.2-sol", "gemini-4-carbon", "opus", arn, ""] {
            assert_eq!(binding(bound), Binding::Bound, "{bound}");
        }
    }
}
