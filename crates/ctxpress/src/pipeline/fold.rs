//! Cache-stable mode: replays the conversation's own requests, so that every process reaches the
//! bytes that were sent last time without storing them.
//!
//! Each decision at a step reads only that step's prefix. History stages work on a draft, and the
//! draft replaces what was sent only when that pays or a budget forces it.

use ctx_core::{Phase, Role, Turn, steps, total_tokens};
use ctx_wire::{Request, Signed};

use super::payback::Rates;
use super::runner::{Record, Runner};
use crate::Error;

/// History stages run each time the conversation has grown by one part in this many, which keeps
/// their total time linear.
const CHECKPOINT_GROWTH: usize = 25;
/// A forced compaction leaves the history this share of its room, so that many turns can follow.
const REFILL_PERCENT: usize = 65;

pub struct Fold<'r, 'a> {
    pub runner: &'r mut Runner<'a>,
    pub request: &'r Request<'r>,
    pub rates: Rates,
    pub budget: Option<usize>,
    pub binds_thinking: bool,
    pub state: State,
}

#[derive(Default)]
pub struct State {
    /// What the latest step sends, before references.
    pub sent: Vec<Turn>,
    /// Thinking blocks of turns with a lower origin are removed.
    pub thinking_from: usize,
    /// Turns with a lower origin are as the previous request had them.
    pub unchanged_below: usize,
    pub compactions: usize,
    /// Whether signed thinking kept the budget stage away from earlier turns.
    pub held_by_thinking: bool,
    draft: Vec<Turn>,
    /// Edits that are in the draft only.
    pending: Vec<Record>,
    sent_tokens: usize,
    since_checkpoint: usize,
    is_signed: bool,
    /// Whether what cannot be cut is alone over the budget, so that this request and the next fail.
    is_stuck: bool,
}

impl Fold<'_, '_> {
    /// Folds `turns`, of which the first `settled` have been sent as they are.
    pub fn run(mut self, turns: Vec<Turn>, settled: usize) -> Result<State, Error> {
        let savings = self.savings_by_references(&turns)?;
        let (mut credit, mut added) = (0, 0);
        let lengths =
            std::iter::once(settled).chain(steps(&turns[settled..]).map(|step| step.len()));
        let lengths: Vec<usize> = lengths.filter(|length| *length > 0).collect();
        let all = turns.len();
        let mut turns = turns.into_iter();
        for (number, length) in lengths.into_iter().enumerate() {
            for turn in turns.by_ref().take(length) {
                credit += savings.get(turn.origin).unwrap_or(&0);
                added += 1;
                self.append(turn);
            }
            let state = &mut self.state;
            let new = state.sent.len() - length;
            state.unchanged_below = state.sent[new].origin;
            if added <= settled {
                continue;
            }
            // A request that failed was never sent, so no later one depends on how it was cut.
            // Cutting each would take quadratic time. The last is cut to learn its smallest size.
            let may_fit = !self.state.is_stuck || added == all;
            let is_forced = may_fit && self.exceeded_budget(credit).is_some();
            let state = &self.state;
            let is_due = state.since_checkpoint * CHECKPOINT_GROWTH >= state.sent_tokens;
            if !state.is_signed && (is_due || is_forced) {
                self.checkpoint()?;
                let State { sent, draft, unchanged_below, .. } = &self.state;
                if let Some(cut) = self.rates.best_cut(sent, draft, *unchanged_below, number) {
                    self.publish(cut);
                }
            }
            // Publishing voids the credit, so the size is judged again.
            if let Some(budget) = self.exceeded_budget(credit).filter(|_| may_fit) {
                let frozen = self.force(budget)?;
                self.state.is_stuck = self.lasting_tokens(frozen, &savings) > budget;
            }
        }
        Ok(self.state)
    }

    /// The budget, if what would be sent is over it. The `credit` for what references save holds
    /// only while the text that they point to is whole.
    fn exceeded_budget(&self, credit: usize) -> Option<usize> {
        let size = self.state.sent_tokens - if self.state.compactions == 0 { credit } else { 0 };
        self.budget.filter(|budget| size > *budget)
    }

    /// The tokens that a forced cut has left and that no later one can remove, until the `frozen`
    /// turns are released. The task, the latest request and the newest step may yet go.
    fn lasting_tokens(&self, frozen: usize, savings: &[usize]) -> usize {
        let sent = &self.state.sent;
        let is_reply = |turn: &Turn| turn.role == Role::Assistant;
        let history = sent.iter().position(is_reply).unwrap_or(0)
            ..sent.iter().rposition(is_reply).unwrap_or(0);
        let request = sent.iter().rposition(Turn::is_human);
        let lasts = |(at, turn): &(usize, &Turn)| {
            *at < frozen
                || turn.role == Role::System
                || (history.contains(at) && Some(*at) != request)
        };
        let least = |(_, turn): (usize, &Turn)| {
            turn.tokens().saturating_sub(*savings.get(turn.origin).unwrap_or(&0))
        };
        sent.iter().enumerate().filter(lasts).map(least).sum()
    }

    /// What references save in each turn, by its origin, where a budget needs to know.
    fn savings_by_references(&mut self, turns: &[Turn]) -> Result<Vec<usize>, Error> {
        if self.budget.is_none_or(|budget| total_tokens(turns) <= budget) {
            return Ok(Vec::new());
        }
        let mark = self.runner.records.len();
        let mut referenced = turns.to_vec();
        self.runner.refer(&mut referenced)?;
        self.runner.records.truncate(mark);
        let mut savings = vec![0; turns.last().map_or(0, |turn| turn.origin + 1)];
        for (whole, referenced) in turns.iter().zip(&referenced) {
            savings[whole.origin] = whole.tokens().saturating_sub(referenced.tokens());
        }
        Ok(savings)
    }

    fn append(&mut self, turn: Turn) {
        let state = &mut self.state;
        state.is_signed |= self.request.signed(turn.origin).is_some();
        state.is_stuck &= !(state.held_by_thinking && opens_round(&turn));
        state.sent_tokens += turn.tokens();
        state.since_checkpoint += turn.tokens();
        state.draft.push(turn.clone());
        state.sent.push(turn);
    }

    fn checkpoint(&mut self) -> Result<(), Error> {
        let mark = self.runner.records.len();
        self.runner.run(&[Phase::History], &mut self.state.draft, 0)?;
        self.state.pending.extend(self.runner.records.drain(mark..));
        // The newest steps were too young to cut, so they count towards the next checkpoint too.
        let sent = &self.state.sent;
        let mut replies = (0..sent.len()).rev().filter(|at| sent[*at].role == Role::Assistant);
        self.state.since_checkpoint = total_tokens(&sent[replies.nth(1).unwrap_or(0)..]);
        Ok(())
    }

    fn publish(&mut self, (in_sent, in_draft): (usize, usize)) {
        let state = &mut self.state;
        let from = state.sent[in_sent].origin;
        state.sent.truncate(in_sent);
        state.sent.extend_from_slice(&state.draft[in_draft..]);
        let mark = self.runner.records.len();
        self.runner.records.extend(state.pending.extract_if(.., |(_, edit)| edit.origin >= from));
        self.note_compaction(mark);
    }

    fn note_compaction(&mut self, mark: usize) {
        let state = &mut self.state;
        state.sent_tokens = total_tokens(&state.sent);
        let edits = self.runner.records[mark..].iter().map(|(_, edit)| edit);
        if let Some((first, stays)) = edits.map(|edit| (edit.origin, edit.after.is_some())).min() {
            // The marker for a gap may go into the turn ahead of it.
            let next = state.sent.partition_point(|turn| turn.origin < first);
            let marks = !stays || state.sent.get(next).is_some_and(|turn| turn.gap.turns > 0);
            let first =
                state.sent[..next].last().filter(|_| marks).map_or(first, |turn| turn.origin);
            state.unchanged_below = state.unchanged_below.min(first);
            state.compactions += 1;
        }
    }

    /// Cuts what is sent to the budget, or as near as it can. Returns how many turns were frozen.
    fn force(&mut self, budget: usize) -> Result<usize, Error> {
        if !self.runner.has(Phase::Budget) {
            return Ok(0);
        }
        if !self.state.is_signed {
            self.publish((0, 0));
        }
        let frozen = self.release_thinking();
        let mark = self.runner.records.len();
        let sent = &mut self.state.sent;
        let new = sent.iter().rposition(|turn| turn.role == Role::Assistant).unwrap_or(0);
        let pinned = sent[..new].iter().filter(|turn| turn.pinned).map(Turn::tokens);
        let held = pinned.sum::<usize>() + total_tokens(&sent[new..]);
        // Room for later turns comes out of the history alone, and only if there is room to make.
        if frozen == 0 && new > 0 && held * 5 < budget * 4 {
            let newest = sent[new..].to_vec();
            for turn in &mut sent[new..] {
                turn.pinned = true;
                turn.parts.iter_mut().for_each(|part| part.locked = true);
            }
            self.runner.fit(sent, 0, held + (budget - held) * REFILL_PERCENT / 100)?;
            for (turn, original) in sent.iter_mut().rev().zip(newest.into_iter().rev()) {
                *turn = Turn { gap: turn.gap, ..original };
            }
        }
        self.runner.fit(sent, frozen, budget)?;
        self.note_compaction(mark);
        self.state.pending.clear();
        self.state.draft.clone_from(&self.state.sent);
        Ok(frozen)
    }

    /// Removes stale thinking for good, so that older turns may change. Returns how many turns
    /// must still stay as they are: thinking in an open tool round cannot be removed.
    fn release_thinking(&mut self) -> usize {
        let state = &mut self.state;
        let round = state.sent.iter().rposition(opens_round);
        let thinking =
            state.sent.iter().enumerate().filter(|(_, turn)| turn.origin >= state.thinking_from);
        let thinking =
            thinking.filter_map(|(at, turn)| match self.request.signed(turn.origin)? {
                Signed::Bound { removable_tokens } => {
                    Some((at, removable_tokens.filter(|_| Some(at) < round)))
                }
                Signed::Loose => None,
            });
        let thinking: Vec<(usize, Option<usize>)> = thinking.collect();
        state.held_by_thinking =
            self.binds_thinking && thinking.iter().any(|(_, tokens)| tokens.is_none());
        if state.held_by_thinking {
            return thinking.last().map_or(0, |(at, _)| at + 1);
        }
        for (at, tokens) in thinking.into_iter().map_while(|(at, tokens)| Some((at, tokens?))) {
            let turn = &mut state.sent[at];
            turn.fixed_tokens -= tokens;
            state.unchanged_below = state.unchanged_below.min(turn.origin);
            state.thinking_from = turn.origin + 1;
        }
        0
    }
}

/// Whether the user speaks again, which closes the tool round before.
fn opens_round(turn: &Turn) -> bool {
    turn.is_human() && !turn.answers_calls
}
