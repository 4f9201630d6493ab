//! Tier 2 of ctxpress: summaries from a language model.
