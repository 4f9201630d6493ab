//! Keeps each request within the budget, with cuts that leave room for the next ones.

use ctx_core::{Phase, Role, Turn, total_tokens};

use super::{Fold, ReferenceSavings};
use crate::Error;

/// A forced cut leaves the history this share of its room, so that many turns can follow.
const REFILL_PERCENT: usize = 65;
/// Behind bound reasoning nothing can be cut until the round closes. So a round starts with at
/// least this share of the room, and each of its steps leaves this share of what it found.
const RESERVE_PERCENT: usize = 30;
/// A budget that cannot be met is tried again when the request has grown by one part in this many.
const RETRY_GROWTH: usize = 8;

pub struct Budget {
    pub tokens: usize,
    /// The size of the conversation if nothing were ever cut, and of its newest step.
    uncut: usize,
    newest: usize,
    /// What references save while nothing is cut.
    saved_by_references: usize,
    uses_tools: bool,
    /// Room that this round does not get. It has the same room whether or not the history was
    /// cut just before it, or a larger budget could fail where a smaller one fits.
    withheld: usize,
    /// Set to the size of a request in which what can never be cut is alone over the budget.
    /// Cutting each of the requests that follow would take quadratic time.
    hopeless_at: Option<usize>,
    pub is_out_of_room: bool,
}

impl Budget {
    pub fn new(tokens: usize) -> Self {
        Self {
            tokens,
            uncut: 0,
            newest: 0,
            saved_by_references: 0,
            uses_tools: false,
            withheld: 0,
            hopeless_at: None,
            is_out_of_room: false,
        }
    }

    pub fn note(&mut self, step: &[Turn], references: &ReferenceSavings) {
        self.newest = total_tokens(step);
        self.uncut += self.newest;
        self.saved_by_references += references.in_step(step);
        self.uses_tools |= step.iter().any(|turn| !turn.calls.is_empty());
    }
}

impl Fold<'_, '_> {
    pub(super) fn meet_budget(&mut self) -> Result<(), Error> {
        let Some(mut budget) = self.budget.take() else { return Ok(()) };
        let frozen = self.sent.position(self.reasoning.frozen_below());
        if frozen > 0 {
            self.cut_open_round(&mut budget, frozen)?;
        } else if self.reasoning.binds() && (budget.uses_tools || self.job.request.has_tools) {
            self.make_room_for_round(&mut budget)?;
        } else {
            // References may lose their targets in a cut, so they count only until the first.
            let credit = if self.sent.is_edited { 0 } else { budget.saved_by_references };
            budget.is_out_of_room = false;
            let is_over = |tokens: usize| tokens.saturating_sub(credit) > budget.tokens;
            // Some models do not count the thinking of closed rounds.
            let request = &self.job.request;
            let billed = || match self.job.first_signed {
                Some(_) if budget.hopeless_at.is_none() => {
                    request.billed(&self.sent.turns) - request.overhead
                }
                _ => self.sent.tokens,
            };
            if is_over(self.sent.tokens) && is_over(billed()) {
                let room = budget.tokens;
                self.cut_history(&mut budget, room)?;
            }
        }
        self.budget = Some(budget);
        Ok(())
    }

    fn make_room_for_round(&mut self, budget: &mut Budget) -> Result<(), Error> {
        let ceiling = share(self.held_tokens(), budget.tokens, 100 - RESERVE_PERCENT);
        if self.sent.tokens > ceiling {
            self.cut_history(budget, ceiling)?;
        }
        budget.withheld = budget.uncut.min(ceiling).saturating_sub(self.sent.tokens);
        budget.is_out_of_room = false;
        Ok(())
    }

    /// Cuts what follows the last reasoning.
    fn cut_open_round(&mut self, budget: &mut Budget, frozen: usize) -> Result<(), Error> {
        let room = budget.tokens.saturating_sub(budget.withheld);
        let earlier = self.sent.tokens.saturating_sub(budget.newest);
        let target = share(earlier, room, 100 - RESERVE_PERCENT);
        if self.sent.tokens > target && earlier < room {
            let mut turns = self.sent.turns.clone();
            self.runner.fit(&mut turns, frozen, target)?;
            // A cut goes below its target by chance, which must not become room.
            budget.withheld += target.saturating_sub(total_tokens(&turns));
            self.sent.replace_from(0, &turns);
            self.discard_draft();
        }
        budget.is_out_of_room = self.sent.tokens > room;
        Ok(())
    }

    /// Cuts the history well below `room`, and the newest step only if the budget needs that too.
    fn cut_history(&mut self, budget: &mut Budget, room: usize) -> Result<(), Error> {
        let is_hopeless = |size: usize| self.sent.tokens < size + size / RETRY_GROWTH;
        if !self.runner.has(Phase::Budget) || budget.hopeless_at.is_some_and(is_hopeless) {
            return Ok(());
        }
        // The cache is lost anyway, so all that history stages would cut goes first.
        self.discard_draft();
        self.thin_draft()?;
        self.send_draft(0);
        let mut turns = self.sent.turns.clone();
        let (held, newest) = (self.held_tokens(), self.sent.position(self.sent.newest));
        if newest > 0 && held < room {
            for turn in &mut turns[newest..] {
                turn.pinned = true;
                turn.parts.iter_mut().for_each(|part| part.locked = true);
            }
            self.runner.fit(&mut turns, 0, share(held, room, REFILL_PERCENT))?;
            for (turn, open) in turns.iter_mut().rev().zip(self.sent.turns[newest..].iter().rev()) {
                *turn = Turn { gap: turn.gap, record: turn.record.take(), ..open.clone() };
            }
        }
        self.runner.fit(&mut turns, 0, budget.tokens)?;
        self.sent.replace_from(0, &turns);
        self.discard_draft();
        budget.hopeless_at = (self.lasting_tokens() > budget.tokens).then_some(self.sent.tokens);
        Ok(())
    }

    /// The tokens of pinned turns and of the newest step, which make no room for later ones.
    fn held_tokens(&self) -> usize {
        let is_held = |turn: &&Turn| turn.pinned || turn.origin >= self.sent.newest;
        self.sent.turns.iter().filter(is_held).map(Turn::tokens).sum()
    }

    /// The tokens that a forced cut has left and that no later one can remove. The task, the
    /// latest request and the newest step may yet go, and so may a round's first step.
    fn lasting_tokens(&self) -> usize {
        let sent = &self.sent.turns;
        let is_reply = |turn: &Turn| turn.role == Role::Assistant;
        let history = sent.iter().position(is_reply).unwrap_or(0)
            ..sent.iter().rposition(is_reply).unwrap_or(0);
        let request = sent.iter().rposition(Turn::is_human).unwrap_or(0);
        let reasons = |turn: &Turn| self.job.request.signed(turn.origin).is_some();
        let passing = if sent[request..].iter().any(reasons) {
            request..sent.len()
        } else {
            request..request + 1
        };
        let lasts = |(at, turn): &(usize, &Turn)| {
            turn.role == Role::System || (history.contains(at) && !passing.contains(at))
        };
        let least = |(at, turn): (usize, &Turn)| {
            turn.tokens().saturating_sub(self.references.in_step(&sent[at..=at]))
        };
        sent.iter().enumerate().filter(lasts).map(least).sum()
    }
}

/// The size that takes `percent` of the room between `floor` and `top`.
fn share(floor: usize, top: usize, percent: usize) -> usize {
    floor.min(top) + (top.saturating_sub(floor) as u128 * percent as u128 / 100) as usize
}
