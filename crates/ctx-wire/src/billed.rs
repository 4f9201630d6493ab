//! What a list of turns is billed as. A turn's own tokens depend on it alone, so all that later
//! turns make free is taken off here.

use ctx_core::{Role, Turn};

use crate::Request;

impl Request<'_> {
    /// Whether the provider ignores all but system text ahead of the turn with this origin.
    pub fn hides_history(&self, origin: usize) -> bool {
        self.layouts[origin].ends_billing
    }

    /// The tokens that the model reads of the request with these turns: none ahead of Claude's
    /// compaction block, and no reasoning that it strips once the user has spoken again.
    pub fn billed(&self, turns: &[Turn]) -> usize {
        let layout = |turn: &Turn| &self.layouts[turn.origin];
        let start = turns.iter().rposition(|turn| layout(turn).ends_billing).unwrap_or(0);
        let round = match self.bills_earlier_reasoning {
            true => 0,
            false => turns.iter().rposition(Turn::opens_round).unwrap_or(0),
        };
        let billed = turns.iter().enumerate().map(|(at, turn)| {
            if at < start && turn.role != Role::System {
                0
            } else if at < round && !turn.reasoning_removed {
                turn.tokens().saturating_sub(layout(turn).reasoning_tokens)
            } else {
                turn.tokens()
            }
        });
        self.overhead + billed.sum::<usize>()
    }
}
