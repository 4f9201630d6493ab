//! Pruning retrieved passages before they are put into a request.

pub use ctx_passages::Hit;
use ctx_providers::Model;

use crate::ContextManager;

/// What is left of a passage.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Pruned {
    /// Its position among the passages given.
    pub index: usize,
    /// Its source label and the sentences that stay, with gaps marked.
    pub text: String,
}

impl ContextManager {
    /// The passages that `query` needs, cut as hard as the preset says. Give them in the retriever's
    /// order, whose top hit always stays. With a `budget`, their texts have at most that many tokens
    /// in all.
    ///
    /// ```
    /// # use ctxpress::{ContextManager, Settings};
    /// let passages = [
    ///     "The ferry to Skye leaves from pier 4.",
    ///     "The bakery opens at seven.",
    ///     "Parking is free on Sundays.",
    /// ];
    /// let manager = ContextManager::new(Settings::default())?;
    /// let kept = manager.prune_passages(&passages, "Which pier does the ferry leave from?", Some(50));
    /// assert_eq!(kept.iter().map(|passage| passage.index).collect::<Vec<_>>(), [0]);
    /// # Ok::<(), ctxpress::Error>(())
    /// ```
    pub fn prune_passages(
        &self,
        passages: &[impl AsRef<str>],
        query: &str,
        budget: Option<usize>,
    ) -> Vec<Pruned> {
        let hits = passages.iter().map(|text| Hit { text: text.as_ref(), ..Hit::default() });
        self.prune_hits(&hits.collect::<Vec<_>>(), query, budget)
    }

    /// Like [`prune_passages`](Self::prune_passages), for passages that have titles or scores.
    pub fn prune_hits(&self, hits: &[Hit<'_>], query: &str, budget: Option<usize>) -> Vec<Pruned> {
        let model = Model::named(self.model());
        let aggressiveness = self.config.pipeline.aggressiveness;
        let (encoding, budget) = (model.encoding(), budget.map(|budget| model.allowance(budget)));
        let count = |text: &str| encoding.count(text);
        let kept = ctx_passages::prune(hits, query, aggressiveness, budget, &count);
        kept.into_iter().map(|(index, text)| Pruned { index, text }).collect()
    }
}
