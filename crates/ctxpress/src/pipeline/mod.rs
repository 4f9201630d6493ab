//! One request's way through the stages: wire, conversation, stages, guard, wire.

mod fold;
mod gaps;
mod guard;
mod job;
mod recalling;
mod report;
mod rework;
mod runner;

use ctx_core::{Phase, Stage, Turn};
use ctx_providers::Binding;

use self::fold::{Fold, Folded, ReferenceSavings};
pub(crate) use self::job::Job;
pub use self::report::Change;
use self::runner::Runner;
use crate::recall::RunIds;
use crate::{Compressed, Error};

impl Job<'_> {
    pub fn compress(&self, llm: Option<&dyn Stage>) -> Result<Compressed, Error> {
        let budget = self.budget();
        let (mut compressed, missed) = self.within(budget, llm)?;
        let (Some(budget), Some(reason)) = (budget, missed) else { return Ok(compressed) };
        let reached = compressed.stats.tokens_after;
        if !self.settings.best_effort {
            return Err(Error::Budget {
                budget,
                smallest: self.smallest_budget(budget, reached)?,
                reason,
            });
        }
        if reached > budget {
            let warning = format!(
                "the request has {reached} tokens, over its budget of {budget}, as {reason}"
            );
            compressed.stats.warnings_emitted.push(warning);
        }
        Ok(compressed)
    }

    /// The smallest budget that can be met. It is usually the size that a failed run `reached`.
    fn smallest_budget(&self, mut fails: usize, reached: usize) -> Result<usize, Error> {
        let mut meets = None;
        let mut guesses = [reached, reached - 1].into_iter();
        loop {
            let guess = match meets {
                Some(meets) if meets == fails + 1 => return Ok(meets),
                Some(meets) => guesses
                    .find(|it| (fails + 1..meets).contains(it))
                    .unwrap_or(usize::midpoint(fails, meets)),
                None => guesses.find(|it| *it > fails).unwrap_or(fails.saturating_mul(2)),
            };
            match self.within(Some(guess), None)?.1 {
                None => meets = Some(guess),
                Some(_) => fails = guess,
            }
        }
    }

    /// The compressed request and, if it misses the budget, why.
    fn within(
        &self,
        budget: Option<usize>,
        llm: Option<&dyn Stage>,
    ) -> Result<(Compressed, Option<&'static str>), Error> {
        let mut runner = Runner::new(self, llm);
        if self.first_signed.is_some() && runner.llm.take().is_some() {
            runner.warnings.push("Tier 2 was skipped: the history holds signed reasoning".into());
        }
        let room =
            budget.map(|budget| self.model.allowance(budget).saturating_sub(self.request.overhead));
        let mut turns = self.prepared_turns();
        let later = turns.split_off(self.stable_from());
        let mut recalling = self.start_recalling(&mut runner, budget);
        let (mut output, mut folded) = (Vec::new(), None);
        if !turns.is_empty() {
            recalling.rewrite(&mut runner, &mut turns, 0)?;
            let reworked = rework::run(self, &mut runner, turns, room)?;
            turns = reworked.turns;
            // Where more turns follow, references are made again over all of them.
            if later.is_empty() {
                runner.records.extend(reworked.references);
                output = reworked.referenced;
            }
        }
        if !later.is_empty() {
            let settled = turns.len();
            turns.extend(later);
            runner.stable = true;
            recalling.rewrite(&mut runner, &mut turns, settled)?;
            (output, folded) =
                self.fold(&mut runner, &turns, settled, room).map(|(a, b)| (a, Some(b)))?;
        }
        gaps::mark(&mut output, self.model.encoding(), &RunIds::new(&self.request.turns));
        let is_out_of_room = folded.as_ref().is_some_and(|folded| folded.is_out_of_room);
        let missed = match budget {
            _ if is_out_of_room => {
                Some("nothing ahead of signed thinking may change while its tool round is open")
            }
            Some(budget) if self.size(&output) > budget => Some(match runner.has(Phase::Budget) {
                true => {
                    "system text, tool schemas, the latest request, files just read and pinned text are never cut"
                }
                false => "the pipeline has no `budget` stage",
            }),
            _ => None,
        };
        Ok((self.report(runner, folded.map(|folded| folded.sent), output)?, missed))
    }

    /// The first turn that is only ever appended. Bound reasoning fixes what came before it, so
    /// mode off ends with the request that led to it.
    fn stable_from(&self) -> usize {
        match self.first_signed.filter(|_| self.binding == Binding::Bound) {
            _ if self.wants_stable() => 0,
            first => first.unwrap_or(self.request.turns.len()),
        }
    }

    /// Stable mode: the turns that the latest request sends, with references.
    fn fold<'a>(
        &'a self,
        runner: &mut Runner<'a>,
        arrived: &[Turn],
        settled: usize,
        room: Option<usize>,
    ) -> Result<(Vec<Turn>, Folded), Error> {
        let mut referenced = runner.referenced(arrived.to_vec())?;
        let savings = ReferenceSavings::of(&referenced.1, self.request.turns.len());
        let mut folded = Fold::new(self, runner, arrived, &savings, room).run(settled)?;
        if folded.sent.is_edited || runner.llm.is_some() {
            let mut turns = std::mem::take(&mut folded.sent.turns);
            runner.run_llm(&mut turns)?;
            referenced = runner.referenced(turns)?;
        }
        runner.records.extend(referenced.1);
        Ok((referenced.0, folded))
    }
}
