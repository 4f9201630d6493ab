//! One request's way through the stages: wire, conversation, stages, guard, wire.

mod fold;
mod gaps;
mod guard;
mod payback;
mod report;
mod rework;
mod runner;

use ctx_core::{Kind, Phase, Role, Stage, Turn, total_tokens};
use ctx_providers::Model;
use ctx_wire::{Body, Request};

use self::fold::{Fold, State};
use self::payback::Rates;
pub use self::report::Change;
use self::runner::Runner;
use crate::config::{Config, Pipeline};
use crate::{CacheMode, Compressed, Error, Settings};

/// A request that has been read, with all that the settings and its own content decide.
pub(crate) struct Job<'a> {
    pub request: Request<'a>,
    pub model_name: Option<String>,
    model: Model,
    binds_thinking: bool,
    pipeline: &'a Pipeline,
    settings: &'a Settings,
    declared_agent: bool,
}

impl<'a> Job<'a> {
    pub fn read(
        config: &'a Config,
        settings: &'a Settings,
        source: &'a str,
        fallback_model: Option<&str>,
    ) -> Result<Self, Error> {
        let body = Body::open(source)?;
        let named = body.model();
        let addressed = named.as_deref().or(fallback_model);
        let chosen = settings.model.as_deref().or(config.pipeline.model.as_deref());
        let model_name = chosen.or(addressed).map(String::from);
        let model = Model::named(model_name.as_deref());
        // What is valid depends on the model that gets the request, whichever one we count for.
        let binds_thinking = Model::named(addressed.or(chosen)).binds_thinking();
        let request = body.read(&model)?;
        let uses_tools = request.has_tools
            || request.turns.iter().any(|turn| turn.answers_calls || !turn.calls.is_empty());
        let pipeline = config.inferred_agent.as_ref().filter(|_| uses_tools);
        let pipeline = pipeline.unwrap_or(&config.pipeline);
        let declared_agent = config.pipeline.kind == Kind::Agent;
        Ok(Self { request, model_name, model, binds_thinking, pipeline, settings, declared_agent })
    }

    /// The size of the request with these turns, as the model is expected to count it.
    pub fn size(&self, turns: &[Turn]) -> usize {
        self.model.estimate(self.request.overhead + total_tokens(turns))
    }

    pub fn compress(&self, llm: Option<&'a dyn Stage>) -> Result<Compressed, Error> {
        let outcome = self.within(self.budget(), llm);
        let Err(Error::Budget { budget, smallest, reason }) = outcome else { return outcome };
        Err(Error::Budget { budget, smallest: self.smallest_budget(smallest), reason })
    }

    /// A budget that can be met, near the size that a failed run `reached`. That size may not do:
    /// under a larger budget the earlier steps are cut less, and some of what they keep must stay.
    fn smallest_budget(&self, reached: usize) -> usize {
        let can_meet = |budget| self.within(Some(budget), None).is_ok();
        let (mut fails, mut meets) = (reached, self.size(&self.request.turns));
        if can_meet(reached) {
            return reached;
        }
        while meets > fails + 1 + fails / 100 {
            let between = usize::midpoint(fails, meets).min(2 * fails);
            *(if can_meet(between) { &mut meets } else { &mut fails }) = between;
        }
        meets
    }

    fn within(
        &self,
        budget: Option<usize>,
        llm: Option<&'a dyn Stage>,
    ) -> Result<Compressed, Error> {
        let mut turns = self.prepared_turns();
        let mut runner = Runner::new(self.pipeline, llm, self.model.encoding());
        runner.horizons = self.request.horizons();
        let room =
            budget.map(|budget| self.model.allowance(budget).saturating_sub(self.request.overhead));
        let first_signed = turns.iter().position(|turn| self.request.signed(turn.origin).is_some());
        if first_signed.is_some() && runner.llm.take().is_some() {
            runner.warnings.push("Tier 2 was skipped: the history holds signed reasoning".into());
        }
        // Signed reasoning fixes what came before it, so mode off ends with the request that led to it.
        let stable_from = if self.wants_stable() { 0 } else { first_signed.unwrap_or(turns.len()) };
        let later = turns.split_off(stable_from);
        let mut state = State::default();
        let mut output = Vec::new();
        if !turns.is_empty() {
            let reworked = rework::run(&mut runner, turns, room)?;
            turns = reworked.turns;
            // Where more turns follow, references are made again over all of them.
            if later.is_empty() {
                runner.records.extend(reworked.references);
                output = reworked.output;
            }
        }
        if !later.is_empty() {
            let settled = turns.len();
            turns.extend(later);
            runner.stable = true;
            runner.run(&[Phase::Rewrite], &mut turns, settled)?;
            let (request, rates, binds_thinking) =
                (&self.request, Rates::of(&self.model), self.binds_thinking);
            let fold =
                Fold { runner: &mut runner, request, rates, budget: room, binds_thinking, state };
            state = fold.run(turns, settled)?;
            let mut turns = std::mem::take(&mut state.sent);
            runner.run_llm(&mut turns)?;
            output = runner.finish(turns)?;
        }
        let smallest = self.size(&output);
        if let Some(budget) = budget.filter(|budget| smallest > *budget) {
            let reason = match (runner.has(Phase::Budget), state.held_by_thinking) {
                (false, _) => "the pipeline has no `budget` stage",
                (_, true) => {
                    "nothing ahead of signed thinking may change while its tool round is open"
                }
                _ => {
                    "system text, tool schemas, the latest request, files just read and pinned text are never cut"
                }
            };
            return Err(Error::Budget { budget, smallest, reason });
        }
        Ok(self.report(runner, &state, output))
    }

    fn budget(&self) -> Option<usize> {
        self.settings.budget.or(self.pipeline.budget)
    }

    fn prepared_turns(&self) -> Vec<Turn> {
        let mut turns = self.request.turns.clone();
        ctx_output::annotate(&mut turns, self.declared_agent);
        let frozen = self.settings.frozen_prefix.or(self.pipeline.frozen_prefix).unwrap_or(0);
        self.pipeline.protection.pin(&mut turns, &self.request, frozen);
        // A closing reply is a prefill, which the model continues to the letter.
        if let Some(prefill) = turns.last_mut().filter(|turn| turn.role == Role::Assistant) {
            prefill.parts.iter_mut().for_each(|part| part.locked = true);
        }
        turns
    }

    fn wants_stable(&self) -> bool {
        match self.settings.cache.or(self.pipeline.cache).unwrap_or_default() {
            CacheMode::Auto => {
                self.pipeline.kind == Kind::Agent
                    || self.request.has_cache_markers
                    || self.model.caches_cheaply()
            }
            mode => mode == CacheMode::Stable,
        }
    }
}
