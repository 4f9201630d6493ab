//! The first phase, together with recall: both decide how a turn is first sent.

use ctx_core::{Phase, Role, Text, Turn};

use super::Job;
use super::runner::Runner;
use crate::Error;
use crate::recall::{self, Archive};

pub struct Recalling<'j> {
    job: &'j Job<'j>,
    /// Whether a foreign stage may remove text later, when it is too late to withhold it.
    is_unsafe: bool,
    /// The most bytes in one answer.
    cap: usize,
}

impl<'j> Job<'j> {
    /// Tells the runner from which step on markers may mention recall.
    pub(super) fn start_recalling(
        &'j self,
        runner: &mut Runner<'_>,
        budget: Option<usize>,
    ) -> Recalling<'j> {
        let is_late = |stage: &crate::config::Configured| {
            let phase = |stable| stage.stage.phase(self.pipeline.kind, stable);
            stage.is_foreign && [false, true].map(phase) != [Phase::Rewrite; 2]
        };
        let is_unsafe = self.pipeline.stages.iter().any(is_late);
        let turns = &self.request.turns;
        let tools = self.request.tools.iter().filter(|tool| recall::is_tool(&tool.name));
        let offered = tools.map(|tool| tool.from).min().filter(|_| !is_unsafe);
        let step_of = |origin: usize| {
            turns
                .iter()
                .take(origin + 1)
                .rposition(|turn| turn.role == Role::Assistant)
                .unwrap_or(0)
        };
        runner.recall_from = offered.map(step_of);
        let cap = recall::cap(budget.map(|it| self.model.allowance(it)));
        Recalling { job: self, is_unsafe, cap }
    }

    /// What each turn of the request can give back.
    pub fn archive(&self) -> Result<Archive, Error> {
        let mut runner = Runner::new(self, None);
        let recalling = self.start_recalling(&mut runner, None);
        runner.stable = self.wants_stable();
        if runner.slots.iter().any(|slot| slot.is_foreign) {
            recalling.run_rewrite(&mut runner, &mut self.prepared_turns(), 0)?;
        }
        recalling.archive(&runner)
    }
}

impl Recalling<'_> {
    /// Rewrites the turns from position `settled` on, and answers the recalls among them.
    pub fn rewrite(
        &mut self,
        runner: &mut Runner<'_>,
        turns: &mut Vec<Turn>,
        settled: usize,
    ) -> Result<(), Error> {
        let asks = recall::mark_results(&mut turns[settled..]);
        self.run_rewrite(runner, turns, settled)?;
        if asks {
            let encoding = self.job.model.encoding();
            self.archive(runner)?.answer_all(&mut turns[settled..], self.cap, encoding);
        }
        Ok(())
    }

    /// Steps that were sent before recall was on offer are rewritten as they were then.
    fn run_rewrite(
        &self,
        runner: &mut Runner<'_>,
        turns: &mut Vec<Turn>,
        mut settled: usize,
    ) -> Result<(), Error> {
        let from = runner.recall_from.unwrap_or(0);
        let offered = turns.partition_point(|turn| turn.origin < from);
        if offered > settled && offered < turns.len() {
            let later = turns.split_off(offered);
            runner.run(&[Phase::Rewrite], turns, settled)?;
            runner.forget(Phase::Rewrite);
            settled = turns.len();
            turns.extend(later);
        }
        runner.run(&[Phase::Rewrite], turns, settled)
    }

    /// The original turns, without all that foreign stages removed in `done`'s run, or would have
    /// removed if built-in stages had not cut it first.
    fn archive(&self, done: &Runner<'_>) -> Result<Archive, Error> {
        let originals = &self.job.request.turns;
        let mut turns = if self.is_unsafe { Vec::new() } else { self.job.prepared_turns() };
        if !self.is_unsafe && done.slots.iter().any(|slot| slot.is_foreign) {
            let mut is_dropped = vec![false; turns.len()];
            for (_, edit) in done.records.iter().filter(|(slot, _)| done.slots[*slot].is_foreign) {
                match &edit.after {
                    Some(text) => turns[edit.origin].parts[edit.part].text = Text::clone(text),
                    None => is_dropped[edit.origin] = true,
                }
            }
            turns.retain(|turn| !is_dropped[turn.origin]);
            let mut again = Runner::new(self.job, None);
            again.stable = done.stable;
            for slot in (0..again.slots.len()).filter(|slot| done.slots[*slot].is_foreign) {
                again.run_slot(slot, &mut turns, 0, None)?;
            }
        }
        Ok(Archive::new(originals, turns))
    }
}
