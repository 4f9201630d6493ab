//! What a compression did.

use ctx_core::Kind;
use ctx_providers::Prices;
use serde::{Deserialize, Serialize};

use crate::config::kind_name;
use crate::{CacheMode, CacheUse, Error};

/// What one stage did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageStats {
    /// The stage. Tier 2 is `llm`.
    pub name: String,
    /// Whether it ran. `budget` runs only on a request that is over its budget.
    pub ran: bool,
    /// Tokens that it removed.
    pub tokens_saved: usize,
    /// Messages that it dropped.
    pub turns_removed: usize,
    /// Edits that the guard refused, mostly because they saved nothing.
    pub edits_refused: usize,
    /// Its wall time, the guard's recount included.
    pub elapsed_ms: f64,
}

/// List prices in US dollars, with nothing cached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// The model whose prices these are.
    pub cost_model: String,
    /// The input as it came.
    pub estimated_input_cost_before_usd: f64,
    /// The input as it is sent.
    pub estimated_input_cost_after_usd: f64,
    /// The assumed length of the reply.
    pub estimated_output_tokens: usize,
    /// That reply.
    pub estimated_output_cost_usd: f64,
    /// Input and reply, without compression.
    pub estimated_total_cost_before_usd: f64,
    /// Input and reply, with it.
    pub estimated_total_cost_after_usd: f64,
    /// The difference.
    pub estimated_cost_saved_usd: f64,
}

/// Figures for one request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    /// The type, declared or inferred.
    pub context_type: Kind,
    /// The preset.
    pub compression_level: String,
    /// The model counted for.
    pub model: Option<String>,
    /// Whether the model has no public tokenizer, so that counts are cautious estimates.
    pub tokens_are_estimates: bool,
    /// The budget.
    pub token_budget: Option<usize>,
    /// In a preview that misses the budget, the lowest one that can be met. The figures are for it.
    pub smallest_budget: Option<usize>,
    /// Messages in.
    pub turns_before: usize,
    /// Messages out.
    pub turns_after: usize,
    /// Tokens in.
    pub tokens_before: usize,
    /// Tokens out.
    pub tokens_after: usize,
    /// The mode that ran: never `Auto`.
    pub cache_mode: CacheMode,
    /// In stable mode, the leading messages that are as the previous request sent them. In mode
    /// off, those that are as they came.
    pub prefix_messages_kept: usize,
    /// Their tokens, with the system text and tool schemas ahead of them.
    pub prefix_tokens_kept: usize,
    /// How often the history has been compacted in this conversation so far.
    pub compactions: usize,
    /// How much of it the provider's cache should serve. See [`Stats::bill`].
    #[serde(default)]
    pub cache: CacheUse,
    /// Whether Tier 2 changed the request.
    pub llm_tier_applied: bool,
    /// Each stage of the pipeline, in the order listed.
    pub stages: Vec<StageStats>,
    /// The fields and types that were counted without being understood, or cannot be measured.
    pub unread: Vec<String>,
    /// What went wrong without failing the request.
    pub warnings_emitted: Vec<String>,
    /// Wall time from JSON to JSON.
    pub elapsed_ms: f64,
    /// Prices, when asked for and known.
    #[serde(flatten)]
    pub cost: Option<Cost>,
}

impl Stats {
    /// Tokens removed.
    pub fn tokens_saved(&self) -> usize {
        self.tokens_before.saturating_sub(self.tokens_after)
    }

    /// Tokens removed, as a percentage.
    pub fn token_savings_pct(&self) -> f64 {
        100.0 * self.tokens_saved() as f64 / self.tokens_before.max(1) as f64
    }

    /// The stages that ran.
    pub fn stages_run(&self) -> Vec<&str> {
        self.stages.iter().filter(|stage| stage.ran).map(|stage| stage.name.as_str()).collect()
    }

    /// Prices the request for a model, with a reply of `output_tokens`.
    ///
    /// # Errors
    /// When the model has no price.
    pub fn attach_cost(
        &mut self,
        prices: &Prices,
        model: &str,
        output_tokens: usize,
    ) -> Result<(), Error> {
        let before = prices.estimate_cost(model, self.tokens_before, output_tokens)?;
        let after = prices.estimate_cost(model, self.tokens_after, output_tokens)?;
        self.cost = Some(Cost {
            cost_model: model.into(),
            estimated_input_cost_before_usd: before.input_cost_usd,
            estimated_input_cost_after_usd: after.input_cost_usd,
            estimated_output_tokens: output_tokens,
            estimated_output_cost_usd: after.output_cost_usd,
            estimated_total_cost_before_usd: before.total_cost_usd,
            estimated_total_cost_after_usd: after.total_cost_usd,
            estimated_cost_saved_usd: before.total_cost_usd - after.total_cost_usd,
        });
        Ok(())
    }

    /// The first line of the [summary](Self::summary).
    pub fn headline(&self) -> String {
        let Self { turns_before, turns_after, tokens_before, tokens_after, .. } = self;
        let hint = self.saved_by_markers_pct().map(|saved| {
            format!("; nothing is cached: --add-cache-markers would cut this bill by {saved:.0}%")
        });
        format!(
            "ctxpress ({}, {}, cache {}): {turns_before} -> {turns_after} turns, \
             {tokens_before} -> {tokens_after} {}tokens ({:.1}% saved){}",
            kind_name(self.context_type),
            self.compression_level,
            self.cache_mode.name(),
            if self.tokens_are_estimates { "estimated " } else { "" },
            self.token_savings_pct(),
            hint.unwrap_or_default(),
        )
    }

    /// A few lines for people.
    pub fn summary(&self) -> String {
        let mut lines = vec![self.headline(), format!("stages: {}", self.stages_run().join(", "))];
        if let Some(cost) = &self.cost {
            let (before, after) =
                (cost.estimated_input_cost_before_usd, cost.estimated_input_cost_after_usd);
            lines.push(format!(
                "est. input cost: ${before:.6} -> ${after:.6} (saved ${:.6})",
                before - after
            ));
            if let tokens @ 1.. = cost.estimated_output_tokens {
                let (before, after) =
                    (cost.estimated_total_cost_before_usd, cost.estimated_total_cost_after_usd);
                lines.push(format!(
                    "est. output cost: ${:.6} ({tokens} tokens)",
                    cost.estimated_output_cost_usd
                ));
                lines.push(format!("est. total: ${before:.6} -> ${after:.6}"));
            }
        }
        if let Some(smallest) = self.smallest_budget {
            lines.push(format!("does not fit the budget: the smallest possible is {smallest}"));
        }
        if !self.unread.is_empty() {
            lines.push(format!("not understood, or not measurable: {:?}", self.unread));
        }
        lines.extend(self.warnings_emitted.iter().map(|warning| format!("warning: {warning}")));
        lines.join("\n")
    }

    /// Every field as JSON, with the figures that follow from them.
    pub fn to_json(&self) -> serde_json::Value {
        use serde_json::{Map, Value, json};
        let by_stage = |figure: fn(&StageStats) -> Value| -> Value {
            let ran = self.stages.iter().filter(|stage| stage.ran);
            ran.map(|stage| (stage.name.clone(), figure(stage))).collect::<Map<_, _>>().into()
        };
        let mut all = json!(self);
        all["turns_removed"] = json!(self.turns_before - self.turns_after);
        all["fits_budget"] = json!(
            self.smallest_budget.is_none()
                && self.token_budget.is_none_or(|most| self.tokens_after <= most)
        );
        all["tokens_saved"] = json!(self.tokens_saved());
        all["token_savings_pct"] = json!(self.token_savings_pct());
        all["tokens_per_second"] = json!(self.tokens_before as f64 / self.elapsed_ms * 1e3);
        all["stages_run"] = json!(self.stages_run());
        all["token_delta_by_stage"] = by_stage(|stage| json!(-stage.tokens_saved.cast_signed()));
        all["turn_delta_by_stage"] = by_stage(|stage| json!(-stage.turns_removed.cast_signed()));
        all["elapsed_ms_by_stage"] = by_stage(|stage| json!(stage.elapsed_ms));
        all
    }
}
