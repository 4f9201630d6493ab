//! Pruning retrieved passages before they are put into a request.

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
    /// The passages that `query` needs, in their order and cut as hard as the preset says. With a
    /// `budget`, their texts have at most that many tokens in all.
    ///
    /// ```
    /// # use ctxpress::{ContextManager, Settings};
    /// let passages = [
    ///     "The bakery opens at seven.",
    ///     "The ferry to Skye leaves from pier 4.",
    ///     "Parking is free on Sundays.",
    /// ];
    /// let manager = ContextManager::new(Settings::default())?;
    /// let kept = manager.prune_passages(&passages, "Which pier does the ferry use?", Some(50));
    /// assert_eq!(kept.iter().map(|passage| passage.index).collect::<Vec<_>>(), [1]);
    /// # Ok::<(), ctxpress::Error>(())
    /// ```
    pub fn prune_passages(
        &self,
        passages: &[impl AsRef<str>],
        query: &str,
        budget: Option<usize>,
    ) -> Vec<Pruned> {
        let model = Model::named(self.model());
        let recency = self.config.pipeline.stages.iter().find(|stage| stage.name == "recency");
        let aggressiveness = recency.map_or(0.0, |stage| stage.options.aggressiveness);
        let texts: Vec<&str> = passages.iter().map(AsRef::as_ref).collect();
        let (encoding, budget) = (model.encoding(), budget.map(|budget| model.allowance(budget)));
        let kept = ctx_passages::prune(&texts, query, aggressiveness, budget, &|text| {
            encoding.count(text)
        });
        kept.into_iter().map(|(index, text)| Pruned { index, text }).collect()
    }
}
