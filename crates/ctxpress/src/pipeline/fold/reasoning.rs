//! What signed reasoning lets a request change. Which models bind it is in `ctx-providers`.

use ctx_core::Turn;
use ctx_providers::Binding;
use ctx_wire::{Request, Signed};

use super::Fold;

/// A client that compacts keeps no more than this many rounds.
const MOST_KEPT_ROUNDS: usize = 8;

/// Turns are named by origin.
pub struct Reasoning {
    binding: Binding,
    /// The first turn whose thinking would have to be removed, and the last with any reasoning.
    first_thinking: Option<usize>,
    last: Option<usize>,
    /// Whether some thinking is all that its turn holds, so that it can never be removed.
    is_irremovable: bool,
    /// The turn in which the user last spoke, and how often the user has.
    round: usize,
    rounds: usize,
    has_reasoned: bool,
    has_thought: bool,
}

impl Reasoning {
    pub fn new(binding: Binding) -> Self {
        Self {
            binding,
            first_thinking: None,
            last: None,
            is_irremovable: false,
            round: 0,
            rounds: 0,
            has_reasoned: false,
            has_thought: false,
        }
    }

    pub fn note(&mut self, turns: &[Turn], request: &Request<'_>) {
        for turn in turns {
            if turn.opens_round() {
                (self.round, self.rounds) = (turn.origin, self.rounds + 1);
            }
            let Some(signed) = request.signed(turn.origin) else { continue };
            (self.last, self.has_reasoned) = (Some(turn.origin), true);
            if let Signed::Bound { removable_tokens } = signed {
                self.first_thinking.get_or_insert(turn.origin);
                self.has_thought = true;
                self.is_irremovable |= removable_tokens.is_none();
            }
        }
    }

    /// Whether the conversation has had reasoning that binds what came before it.
    pub fn binds(&self) -> bool {
        self.binding == Binding::Bound && self.has_reasoned
    }

    /// Whether some of that is Claude's thinking, where a wrong byte gets a request rejected.
    pub fn binds_thinking(&self) -> bool {
        self.binds() && self.has_thought
    }

    /// Turns with a lower origin must stay as they were sent.
    pub fn frozen_below(&self) -> usize {
        let holds = |last: &usize| self.binds() && (*last > self.round || self.is_irremovable);
        self.last.filter(holds).map_or(0, |last| last + 1)
    }

    /// Any change to the history must reach back to this turn, to remove the thinking from there on.
    pub fn must_reach(&self) -> Option<usize> {
        self.first_thinking.filter(|_| self.binds())
    }

    /// Thinking of turns with a lower origin may go, its round being closed.
    pub fn closed_below(&self) -> usize {
        self.round
    }

    /// Notes that the history has changed, and the thinking of closed rounds has gone.
    pub fn release(&mut self) {
        if self.binds() {
            (self.first_thinking, self.last) = (None, None);
        }
    }
}

/// What removing the turn's thinking would save.
pub fn removable_tokens(turn: &Turn, request: &Request<'_>) -> Option<usize> {
    match request.signed(turn.origin)? {
        Signed::Bound { removable_tokens } if !turn.reasoning_removed => removable_tokens,
        _ => None,
    }
}

/// Removes the thinking of the turns whose origin is below `closed`.
pub fn remove_thinking(turns: &mut [Turn], closed: usize, request: &Request<'_>) {
    for turn in turns.iter_mut().take_while(|turn| turn.origin < closed) {
        if let Some(tokens) = removable_tokens(turn, request) {
            turn.fixed_tokens -= tokens;
            turn.reasoning_removed = true;
        }
    }
}

impl Fold<'_, '_> {
    /// After a client's own compaction, the turns that it kept may have been sent in a form that
    /// depended on those that it dropped. Nothing says which they are, so the first rounds all
    /// lose their thinking as they close, while the history is short and cheap to write again.
    pub(super) fn forget_thinking_of_kept_turns(&mut self) {
        let reasoning = &self.reasoning;
        if reasoning.rounds <= MOST_KEPT_ROUNDS
            && reasoning.must_reach().is_some()
            && reasoning.frozen_below() == 0
            && self.job.request.opens_with_compaction()
        {
            self.send_from(0, self.sent.turns.clone());
        }
    }

    /// Sends `turns` in place of all from position `at` on, without the thinking of closed rounds.
    pub(super) fn send_from(&mut self, at: usize, mut turns: Vec<Turn>) {
        let (closed, request) = (self.reasoning.closed_below(), &self.job.request);
        let from = super::sent::position(&self.draft.turns, self.sent.turns[at].origin);
        remove_thinking(&mut turns, closed, request);
        remove_thinking(&mut self.draft.turns[from..], closed, request);
        self.sent.replace_from(at, &turns);
        self.reasoning.release();
    }
}
