//! Runs stages through the guard, and keeps the record of what they did.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use ctx_core::{Memo, Phase, Stage, StageError, Turn, View, total_tokens};
use ctx_tokens::Encoding;

use super::guard::{Applied, Guard};
use crate::Error;
use crate::config::Pipeline;

/// A budget stage estimates what its markers cost, so it may need another try.
const BUDGET_TRIES: usize = 8;

/// A stage, and what it has done in this request.
pub struct Slot<'a> {
    pub name: &'a str,
    pub ran: bool,
    pub elapsed: Duration,
    pub refused: usize,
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
    pub encoding: Encoding,
    /// Tier 2's slot. It runs only when asked for by name.
    pub llm: Option<usize>,
    /// The origins of the turns ahead of which the provider may hide the history.
    pub horizons: Vec<usize>,
    pipeline: &'a Pipeline,
}

impl<'a> Runner<'a> {
    pub fn new(pipeline: &'a Pipeline, llm: Option<&'a dyn Stage>, encoding: Encoding) -> Self {
        let stages = pipeline.stages.iter().map(|stage| (stage.name.as_str(), &*stage.stage));
        let slots = stages.chain(llm.map(|stage| ("llm", stage))).map(|(name, stage)| Slot {
            name,
            ran: false,
            elapsed: Duration::ZERO,
            refused: 0,
            stage,
            memo: Memo::default(),
        });
        Self {
            slots: slots.collect(),
            records: Vec::new(),
            warnings: Vec::new(),
            stable: false,
            encoding,
            llm: llm.map(|_| pipeline.stages.len()),
            horizons: Vec::new(),
            pipeline,
        }
    }

    fn phase(&self, slot: usize) -> Phase {
        self.slots[slot].stage.phase(self.pipeline.kind, self.stable)
    }

    fn slots_in(&self, phases: &[Phase]) -> Vec<usize> {
        (0..self.pipeline.stages.len()).filter(|slot| phases.contains(&self.phase(*slot))).collect()
    }

    pub fn has(&self, phase: Phase) -> bool {
        !self.slots_in(&[phase]).is_empty()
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

    /// Replaces repeats with references to earlier text that the model will see.
    pub fn refer(&mut self, turns: &mut Vec<Turn>) -> Result<(), Error> {
        let mut stretches: Vec<_> = self
            .horizons
            .iter()
            .rev()
            .map(|&origin| turns.split_off(turns.partition_point(|turn| turn.origin < origin)))
            .collect();
        for slot in self.slots_in(&[Phase::Reference]) {
            // This may be a second try on other turns.
            self.slots[slot].refused = 0;
            let all = std::iter::once(&mut *turns).chain(stretches.iter_mut().rev());
            for stretch in all.filter(|stretch| !stretch.is_empty()) {
                self.slots[slot].memo = Memo::default();
                self.run_slot(slot, stretch, 0, None)?;
            }
        }
        turns.extend(stretches.into_iter().rev().flatten());
        Ok(())
    }

    /// The turns as they would be sent: with references, and with markers for gaps.
    pub fn finish(&mut self, mut turns: Vec<Turn>) -> Result<Vec<Turn>, Error> {
        self.refer(&mut turns)?;
        super::gaps::mark(&mut turns, self.encoding);
        Ok(turns)
    }

    fn run_slot(
        &mut self,
        index: usize,
        turns: &mut Vec<Turn>,
        frozen: usize,
        budget: Option<usize>,
    ) -> Result<(), Error> {
        let start = Instant::now();
        let (phase, encoding, patterns) =
            (self.phase(index), self.encoding, &self.pipeline.patterns);
        let slot = &mut self.slots[index];
        let view = View {
            turns,
            kind: self.pipeline.kind,
            stable: self.stable,
            recall: false,
            frozen,
            budget,
            encoding: encoding.name(),
            count: &|text| encoding.count(text),
            protected: &|text| patterns.spans(text),
            memo: std::mem::take(&mut slot.memo),
        };
        let mut edits = catch_unwind(AssertUnwindSafe(|| slot.stage.run(&view)))
            .unwrap_or_else(|_| Err(StageError("it panicked".into())))
            .map_err(|cause| Error::Stage { stage: slot.name.into(), cause })?;
        slot.memo = view.memo;
        for warning in edits.warnings.drain(..) {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        let cuts_passages = slot.stage.cuts_passages();
        let guard = Guard { phase, frozen, encoding, patterns, recall: false, cuts_passages };
        let (applied, refused) = guard.apply(turns, edits);
        self.records.extend(applied.into_iter().map(|edit| (index, edit)));
        slot.ran = true;
        slot.refused += refused;
        slot.elapsed += start.elapsed();
        Ok(())
    }
}
