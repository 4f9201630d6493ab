//! Cache-stable mode: replays the conversation's own requests, so that every process reaches the
//! bytes that were sent last time without storing them.
//!
//! [`Fold::step`] is one request. Each decision in it reads only that request's own turns.

mod budget;
mod compaction;
mod payback;
mod reasoning;
mod sent;

use ctx_core::{Role, Turn, steps};

use self::budget::Budget;
use self::compaction::Draft;
use self::payback::Ledger;
pub use self::payback::ReferenceSavings;
use self::reasoning::Reasoning;
pub use self::reasoning::remove_thinking;
pub use self::sent::Sent;
use super::Job;
use super::runner::Runner;
use crate::Error;

pub struct Fold<'f, 'a> {
    job: &'f Job<'a>,
    runner: &'f mut Runner<'a>,
    /// Every turn as it was first sent.
    arrived: &'f [Turn],
    references: &'f ReferenceSavings,
    /// Turns that the provider ignores, since its own compaction follows them.
    hidden: Vec<Turn>,
    sent: Sent,
    draft: Draft,
    reasoning: Reasoning,
    ledger: Ledger,
    budget: Option<Budget>,
}

/// What the latest request sends.
pub struct Folded {
    pub sent: Sent,
    /// Whether its tool round has outgrown the room that the budget leaves behind bound reasoning.
    pub is_out_of_room: bool,
}

impl<'f, 'a> Fold<'f, 'a> {
    pub fn new(
        job: &'f Job<'a>,
        runner: &'f mut Runner<'a>,
        arrived: &'f [Turn],
        references: &'f ReferenceSavings,
        budget: Option<usize>,
    ) -> Self {
        Self {
            job,
            runner,
            arrived,
            references,
            hidden: Vec::new(),
            sent: Sent::default(),
            draft: Draft::default(),
            reasoning: Reasoning::new(job.binding),
            ledger: Ledger::default(),
            budget: budget.map(Budget::new),
        }
    }

    /// Replays every request. The first `settled` turns were one, and went as they are.
    pub fn run(mut self, settled: usize) -> Result<Folded, Error> {
        let (first, later) = self.arrived.split_at(settled);
        if !first.is_empty() {
            self.append(first);
        }
        for step in steps(later) {
            self.step(&later[step])?;
        }
        let is_out_of_room = self.budget.is_some_and(|budget| budget.is_out_of_room);
        self.sent.turns.splice(..0, self.hidden);
        Ok(Folded { sent: self.sent, is_out_of_room })
    }

    fn step(&mut self, turns: &[Turn]) -> Result<(), Error> {
        self.append(turns);
        if turns.iter().any(Turn::opens_round) {
            self.forget_thinking_of_kept_turns();
            self.bring_back_what_is_needed();
        }
        self.compact_if_it_pays()?;
        self.meet_budget()
    }

    /// Sets the history aside, as it was last sent. It costs nothing, and nothing is bound to it.
    fn start_afresh(&mut self) {
        let system = self.sent.turns.iter().filter(|turn| turn.role == Role::System);
        let system = system.map(Turn::tokens).sum();
        self.budget =
            self.budget.take().map(|budget| Budget::new(budget.tokens.saturating_sub(system)));
        self.hidden.append(&mut self.sent.turns);
        (self.sent.tokens, self.sent.request_ends) = (0, Vec::new());
        self.discard_draft();
        self.reasoning = Reasoning::new(self.job.binding);
        self.ledger = Ledger::default();
    }

    fn append(&mut self, turns: &[Turn]) {
        if turns.iter().any(|turn| self.job.request.hides_history(turn.origin)) {
            self.start_afresh();
        }
        self.sent.append(turns);
        self.draft.append(turns);
        self.reasoning.note(turns, &self.job.request);
        self.ledger.note(turns, &self.job.request, self.references);
        self.budget.iter_mut().for_each(|budget| budget.note(turns, self.references));
    }
}
