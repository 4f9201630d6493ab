//! A request that has been read, with all that the settings and its own content decide.

use ctx_core::{Kind, Role, Turn};
use ctx_providers::{Binding, Model};
use ctx_wire::{Body, Request, Signed};

use crate::config::{Config, Pipeline};
use crate::{CacheMode, Cancel, Error, Settings};

pub(crate) struct Job<'a> {
    pub request: Request<'a>,
    /// The request's overhead before any tool was deferred.
    pub original_overhead: usize,
    pub model_name: Option<String>,
    /// The model that is counted for.
    pub(super) model: Model,
    /// The model that gets the request. Its rules hold, whichever one is counted for.
    pub(super) addressee: Model,
    pub(super) binding: Binding,
    /// The origin of the first turn with signed reasoning.
    pub(super) first_signed: Option<usize>,
    /// The origins of the turns from which nothing may point back.
    pub(super) horizons: Vec<usize>,
    pub(super) pipeline: &'a Pipeline,
    pub(super) settings: &'a Settings,
    pub cancel: Option<&'a Cancel>,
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
        let addressee = Model::named(addressed.or(chosen));
        let request = body.read_with(&model, &config.pipeline.passages_in)?;
        let binding =
            if request.drops_stale_thinking { Binding::Free } else { addressee.binding() };
        let uses_tools = request.has_tools
            || request.turns.iter().any(|turn| turn.answers_calls || !turn.calls.is_empty());
        let pipeline = config.inferred_agent.as_ref().filter(|_| uses_tools);
        Ok(Self {
            first_signed: (0..request.turns.len()).find(|at| request.signed(*at).is_some()),
            horizons: horizons(&request, binding),
            pipeline: pipeline.unwrap_or(&config.pipeline),
            declared_agent: config.pipeline.kind == Kind::Agent,
            cancel: None,
            original_overhead: request.overhead,
            request,
            model_name,
            model,
            addressee,
            binding,
            settings,
        })
    }

    /// The size of the request with these turns, as the model is expected to count it.
    pub fn size(&self, turns: &[Turn]) -> usize {
        self.model.estimate(self.request.billed(turns))
    }

    /// The same, with the tools as they came.
    pub(super) fn original_size(&self, turns: &[Turn]) -> usize {
        let billed = self.request.billed(turns) + self.original_overhead;
        self.model.estimate(billed.saturating_sub(self.request.overhead))
    }

    /// The source with its large tools deferred, if that is asked for and can be done.
    pub fn with_tools_deferred(&self, source: &str) -> Result<Option<String>, Error> {
        let protected = &self.pipeline.protection.tools;
        let keeps =
            |name: &str| crate::recall::is_tool(name) || protected.iter().any(|it| it == name);
        let body = self.pipeline.defer_tools.then(|| Body::open(source)).transpose()?;
        Ok(body.and_then(|body| body.defer_tools(&self.addressee, keeps)))
    }

    pub(super) fn budget(&self) -> Option<usize> {
        self.settings.budget.or(self.pipeline.budget)
    }

    pub(super) fn check_cancelled(&self) -> Result<(), Error> {
        match self.cancel.is_some_and(Cancel::is_cancelled) {
            true => Err(Error::Cancelled),
            false => Ok(()),
        }
    }

    pub(super) fn prepared_turns(&self) -> Vec<Turn> {
        let mut turns = self.request.turns.clone();
        ctx_output::annotate(&mut turns, self.declared_agent);
        let frozen = self.settings.frozen_prefix.or(self.pipeline.frozen_prefix).unwrap_or(0);
        self.pipeline.protection.pin(&mut turns, &self.request, frozen);
        // A closing reply is a prefill, which the model continues to the letter.
        if let Some(prefill) = turns.last_mut().filter(|turn| turn.role == Role::Assistant) {
            prefill.parts.iter_mut().for_each(|part| part.locked |= part.output.is_none());
        }
        turns
    }

    pub(super) fn wants_stable(&self) -> bool {
        match self.settings.cache.or(self.pipeline.cache).unwrap_or_default() {
            CacheMode::Auto => {
                self.pipeline.kind == Kind::Agent
                    || self.request.cache_lifetime.is_some()
                    || self.addressee.caches_cheaply()
            }
            mode => mode == CacheMode::Stable,
        }
    }
}

/// A client's compaction may drop the turns ahead of any step. Bound thinking in those that it
/// keeps is valid only if they are sent as before, so they must not point past their own step.
fn horizons(request: &Request<'_>, binding: Binding) -> Vec<usize> {
    let mut horizons = request.horizons();
    let thinks = |turn: &&Turn| matches!(request.signed(turn.origin), Some(Signed::Bound { .. }));
    if binding == Binding::Bound {
        let bound = request.turns.iter().skip_while(|turn| !thinks(turn));
        horizons.extend(bound.filter(|turn| turn.role == Role::Assistant).map(|turn| turn.origin));
        horizons.sort_unstable();
        horizons.dedup();
    }
    horizons
}
