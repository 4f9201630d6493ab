//! Runs stages through the guard, and keeps the record of what they did.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use ctx_core::{Memo, PartId, Phase, Stage, StageError, Text, Turn, View, total_tokens};

use super::Job;
use super::guard::{Applied, Guard};
use crate::Error;

/// A budget stage estimates what its markers cost, so it may need another try.
const BUDGET_TRIES: usize = 8;

/// A stage, and what it has done in this request.
pub struct Slot<'a> {
    pub name: &'a str,
    pub ran: bool,
    pub elapsed: Duration,
    pub refused: usize,
    /// Whether it is a plugin's or the caller's own. What those remove may be a secret.
    pub is_foreign: bool,
    stage: &'a dyn Stage,
    memo: Memo,
}

/// An edit, and the slot whose stage made it.
pub type Record = (usize, Applied);

pub struct Runner<'a> {
    pub slots: Vec<Slot<'a>>,
    pub records: Vec<Record>,
    pub warnings: Vec<String>,
    pub stable: bool,
    /// Tier 2's slot. It runs only when asked for by name.
    pub llm: Option<usize>,
    /// The origin of the first turn whose request offered recall.
    pub recall_from: Option<usize>,
    job: &'a Job<'a>,
}

impl<'a> Runner<'a> {
    pub fn new(job: &'a Job<'a>, llm: Option<&'a dyn Stage>) -> Self {
        let stages = job.pipeline.stages.iter();
        let stages = stages.map(|stage| (stage.name.as_str(), &*stage.stage, stage.is_foreign));
        let slots = stages.chain(llm.map(|stage| ("llm", stage, false)));
        let slots = slots.map(|(name, stage, is_foreign)| Slot {
            name,
            ran: false,
            elapsed: Duration::ZERO,
            refused: 0,
            is_foreign,
            stage,
            memo: Memo::default(),
        });
        Self {
            slots: slots.collect(),
            records: Vec::new(),
            warnings: Vec::new(),
            stable: false,
            llm: llm.map(|_| job.pipeline.stages.len()),
            recall_from: None,
            job,
        }
    }

    pub fn phase(&self, slot: usize) -> Phase {
        self.slots[slot].stage.phase(self.job.pipeline.kind, self.stable)
    }

    pub fn slots_in(&self, phases: &[Phase]) -> Vec<usize> {
        (0..self.job.pipeline.stages.len())
            .filter(|slot| phases.contains(&self.phase(*slot)))
            .collect()
    }

    pub fn has(&self, phase: Phase) -> bool {
        (0..self.job.pipeline.stages.len()).any(|slot| self.phase(slot) == phase)
    }

    /// Runs the stages of these phases, in the pipeline's order.
    pub fn run(
        &mut self,
        phases: &[Phase],
        turns: &mut Vec<Turn>,
        frozen: usize,
    ) -> Result<(), Error> {
        self.slots_in(phases)
            .into_iter()
            .try_for_each(|slot| self.run_slot(slot, turns, frozen, None))
    }

    pub fn run_llm(&mut self, turns: &mut Vec<Turn>) -> Result<(), Error> {
        self.llm.map_or(Ok(()), |slot| self.run_slot(slot, turns, 0, None))
    }

    /// Makes the stages of this phase start afresh.
    pub fn forget(&mut self, phase: Phase) {
        for slot in self.slots_in(&[phase]) {
            self.slots[slot].memo = Memo::default();
        }
    }

    /// Strikes from the record the edits that a part has had since it was `text`.
    pub fn undo(&mut self, origin: usize, part: usize, text: &Text) {
        let mut is_later = false;
        self.records.retain(|(_, edit)| {
            let is_its = (edit.origin, edit.part) == (origin, part);
            is_later |= is_its && edit.before.as_ref().is_some_and(|before| before.same(text));
            !(is_its && is_later)
        });
    }

    /// Brings the turns within `budget`, or as near as the budget stages can.
    pub fn fit(
        &mut self,
        turns: &mut Vec<Turn>,
        frozen: usize,
        budget: usize,
    ) -> Result<(), Error> {
        for slot in self.slots_in(&[Phase::Budget]) {
            let mut last_size = usize::MAX;
            for _ in 0..BUDGET_TRIES {
                let size = total_tokens(turns);
                if size <= budget || size == last_size {
                    break;
                }
                last_size = size;
                self.run_slot(slot, turns, frozen, Some(budget))?;
            }
        }
        Ok(())
    }

    /// The turns with repeats replaced by references to earlier text that the model will see, and
    /// the edits that did it. Those are left out of the record.
    pub fn referenced(&mut self, mut turns: Vec<Turn>) -> Result<(Vec<Turn>, Vec<Record>), Error> {
        let earlier = self.records.len();
        let horizons = self.job.horizons.iter().rev();
        let mut stretches: Vec<_> = horizons
            .map(|&origin| turns.split_off(turns.partition_point(|turn| turn.origin < origin)))
            .collect();
        for slot in self.slots_in(&[Phase::Reference]) {
            // This may be a second try on other turns.
            self.slots[slot].refused = 0;
            let all = std::iter::once(&mut turns).chain(stretches.iter_mut().rev());
            for stretch in all.filter(|stretch| !stretch.is_empty()) {
                self.slots[slot].memo = Memo::default();
                self.run_slot(slot, stretch, 0, None)?;
            }
        }
        turns.extend(stretches.into_iter().rev().flatten());
        Ok((turns, self.records.split_off(earlier)))
    }

    /// The parts that history stages have thinned and want back. `unsent` completes the record.
    pub fn needed(&mut self, turns: &[Turn], unsent: &[Record]) -> Vec<PartId> {
        let mut needed = Vec::new();
        for slot in self.slots_in(&[Phase::History]) {
            let asked = self.with_view(slot, turns, 0, None, |stage, view| stage.needed(view));
            let is_its_own = |id: &PartId| {
                let place = turns.get(id.turn).map(|turn| (turn.origin, id.part));
                let edits = self
                    .records
                    .iter()
                    .chain(unsent)
                    .filter(|(_, it)| Some((it.origin, it.part)) == place);
                let mut editors = edits.map(|(by, _)| *by);
                // What a foreign stage has removed since must stay removed.
                let is_late =
                    |by: usize| self.slots[by].is_foreign && self.phase(by) != Phase::Rewrite;
                editors.clone().any(|by| by == slot) && !editors.any(|by| by != slot && is_late(by))
            };
            needed.extend(asked.into_iter().flatten().filter(is_its_own));
        }
        needed
    }

    pub fn run_slot(
        &mut self,
        index: usize,
        turns: &mut Vec<Turn>,
        frozen: usize,
        budget: Option<usize>,
    ) -> Result<(), Error> {
        self.job.check_cancelled()?;
        let start = Instant::now();
        let opening = self.signed_opening(turns);
        opening.inspect(|at| turns[*at].pinned = true);
        let opening = opening.map(|at| turns[at].origin);
        let mut edits = self
            .with_view(index, turns, frozen, budget, |stage, view| stage.run(view))
            .unwrap_or_else(|| Err(StageError("it panicked".into())))
            .map_err(|cause| Error::Stage { stage: self.slots[index].name.into(), cause })?;
        for warning in edits.warnings.drain(..) {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        let guard = Guard {
            phase: self.phase(index),
            frozen,
            encoding: self.job.model.encoding(),
            patterns: &self.job.pipeline.patterns,
            recall: self.offers_recall(index, turns),
            cuts_passages: self.slots[index].stage.cuts_passages(),
        };
        let (applied, refused) = guard.apply(turns, edits);
        if let Some(origin) = opening {
            let at = turns.partition_point(|turn| turn.origin < origin);
            turns[at].pinned = false;
        }
        self.records.extend(applied.into_iter().map(|edit| (index, edit)));
        let slot = &mut self.slots[index];
        slot.ran = true;
        slot.refused += refused;
        slot.elapsed += start.elapsed();
        Ok(())
    }

    /// The open round's first step, if it holds reasoning. Providers want that until the round closes.
    fn signed_opening(&self, turns: &[Turn]) -> Option<usize> {
        self.job.first_signed?;
        let first = turns.iter().rposition(Turn::opens_round)? + 1;
        let turn = turns.get(first).filter(|turn| !turn.pinned)?;
        self.job.request.signed(turn.origin).map(|_| first)
    }

    fn offers_recall(&self, slot: usize, turns: &[Turn]) -> bool {
        let newest = turns.last().map_or(0, |turn| turn.origin);
        !self.slots[slot].is_foreign && self.recall_from.is_some_and(|from| from <= newest)
    }

    /// Lends a stage its view. `None` if it panics.
    fn with_view<T>(
        &mut self,
        index: usize,
        turns: &[Turn],
        frozen: usize,
        budget: Option<usize>,
        call: impl FnOnce(&dyn Stage, &View<'_>) -> T,
    ) -> Option<T> {
        let (encoding, patterns) = (self.job.model.encoding(), &self.job.pipeline.patterns);
        let view = View {
            turns,
            kind: self.job.pipeline.kind,
            stable: self.stable,
            recall: self.offers_recall(index, turns),
            tools: &self.job.request.tools,
            frozen,
            budget,
            encoding: encoding.name(),
            count: &|text| encoding.count(text),
            protected: &|text| patterns.spans(text),
            memo: std::mem::take(&mut self.slots[index].memo),
        };
        let answer = catch_unwind(AssertUnwindSafe(|| call(self.slots[index].stage, &view)));
        self.slots[index].memo = view.memo;
        answer.ok()
    }
}
