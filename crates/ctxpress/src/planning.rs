//! Questions about a request that send nothing: its size, its price and the preset that it needs.

use ctx_providers::{CostEstimate, Prices};

use crate::pipeline::Job;
use crate::{ContextManager, Error, Stats};

impl ContextManager {
    /// The request's tokens, with its system text, tool schemas and images.
    ///
    /// ```
    /// # use ctxpress::{ContextManager, Settings};
    /// let manager = ContextManager::new(Settings::default())?;
    /// // Two words, four tokens that frame the message, and three that start the reply.
    /// assert_eq!(manager.estimate_tokens(r#"["hello world"]"#)?, 9);
    /// # Ok::<(), ctxpress::Error>(())
    /// ```
    ///
    /// # Errors
    /// When the request cannot be read.
    pub fn estimate_tokens(&self, request: &str) -> Result<usize, Error> {
        let job = self.read(request, None)?;
        Ok(job.size(&job.request.turns))
    }

    /// What Tier 1 would do. Tier 2 is not called, so a preview costs nothing. A budget that
    /// cannot be met is reported in [`Stats::smallest_budget`].
    ///
    /// # Errors
    /// When the request cannot be read, or a stage fails.
    pub fn preview(&self, request: &str) -> Result<Stats, Error> {
        let manager = self.without_llm().with(|settings| settings.best_effort = false)?;
        match manager.compress(request) {
            Err(Error::Budget { budget, smallest, .. }) => {
                let stats = manager.with(|it| it.budget = Some(smallest))?.compress(request)?.stats;
                Ok(Stats { token_budget: Some(budget), smallest_budget: Some(smallest), ..stats })
            }
            outcome => Ok(outcome?.stats),
        }
    }

    /// Whether compression can bring the request within `budget`.
    ///
    /// # Errors
    /// When the request cannot be read, or a stage fails.
    pub fn fits_budget(&self, request: &str, budget: usize) -> Result<bool, Error> {
        let strict = self.with(|it| (it.budget, it.best_effort) = (Some(budget), false))?;
        match strict.without_llm().compress(request) {
            Err(Error::Budget { .. }) => Ok(false),
            other => other.map(|_| true),
        }
    }

    /// The presets: the built-in ones, mildest first, then the pipeline file's own.
    pub fn presets(&self) -> &[String] {
        &self.config.presets
    }

    /// A preview under each of these presets.
    ///
    /// # Errors
    /// As for [`preview`](Self::preview), and when there is no such preset.
    pub fn compare_presets(
        &self,
        request: &str,
        presets: &[impl AsRef<str>],
    ) -> Result<Vec<Stats>, Error> {
        let under = |preset: &str| self.with(|settings| settings.preset = Some(preset.into()));
        presets.iter().map(|preset| under(preset.as_ref())?.preview(request)).collect()
    }

    /// The mildest built-in preset that fits `budget` with no help from the budget stage, or the
    /// one that comes nearest.
    ///
    /// ```
    /// # use ctxpress::{ContextManager, Settings};
    /// let manager = ContextManager::new(Settings::default())?;
    /// assert_eq!(manager.recommend_preset(r#"["hello world"]"#, 100)?, "low");
    /// # Ok::<(), ctxpress::Error>(())
    /// ```
    ///
    /// # Errors
    /// When the request cannot be read, or a stage fails.
    pub fn recommend_preset(&self, request: &str, budget: usize) -> Result<String, Error> {
        self.recommend_among(request, budget, &ctx_presets::PRESETS.map(|(name, _)| name))
    }

    /// Like [`recommend_preset`](Self::recommend_preset), among these presets, mildest first.
    ///
    /// # Errors
    /// As for `recommend_preset`, and when the list is empty or names no preset.
    pub fn recommend_among(
        &self,
        request: &str,
        budget: usize,
        presets: &[impl AsRef<str>],
    ) -> Result<String, Error> {
        let unbounded = self.with(|settings| settings.budget = Some(usize::MAX / 1024))?;
        let previews = unbounded.compare_presets(request, presets)?;
        let best = previews.into_iter().min_by_key(|stats| stats.tokens_after.max(budget));
        best.map(|stats| stats.compression_level)
            .ok_or_else(|| Error::Config("no presets to choose from".into()))
    }

    /// The prices in force.
    pub fn prices(&self) -> &Prices {
        self.config.prices()
    }

    /// The list price of the request as it stands, with a reply of `output_tokens`.
    ///
    /// ```
    /// # use ctxpress::{ContextManager, Settings};
    /// let manager = ContextManager::new(Settings::default())?;
    /// let cost = manager.estimate_cost(r#"{"model":"gpt-4o","messages":["hello"]}"#, 1000)?;
    /// assert!((cost.output_cost_usd - 0.01).abs() < 1e-9);
    /// # Ok::<(), ctxpress::Error>(())
    /// ```
    ///
    /// # Errors
    /// When the request cannot be read, or its model is not named or has no price.
    pub fn estimate_cost(
        &self,
        request: &str,
        output_tokens: usize,
    ) -> Result<CostEstimate, Error> {
        let job = self.read(request, None)?;
        Ok(self.prices().estimate_cost(
            job.priced_model()?,
            job.size(&job.request.turns),
            output_tokens,
        )?)
    }
}

impl Job<'_> {
    pub(crate) fn priced_model(&self) -> Result<&str, Error> {
        let missing = || {
            Error::Config(
                "a price needs a model, and neither the settings nor the request name one".into(),
            )
        };
        self.model_name.as_deref().ok_or_else(missing)
    }
}
