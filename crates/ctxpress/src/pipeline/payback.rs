//! Whether a compaction repays rewriting the provider's cache.

use ctx_core::Turn;
use ctx_providers::{Model, Prices};

/// How many more requests a tool loop is expected to make than a chat of the same length.
const TOOL_LOOP_HORIZON: usize = 10;
/// The most requests that a conversation is expected to go on for.
const LONGEST_HORIZON: usize = 100;

/// The prices of a cached read and a cache write, as multiples of the input price.
#[derive(Clone, Copy)]
pub struct Rates {
    read: f64,
    write: f64,
}

impl Rates {
    /// The model's rates, or the usual ones where those make a rewrite dearer: a gateway may send
    /// the request elsewhere, and a compaction that waits costs little.
    pub fn of(model: &Model) -> Self {
        let usual @ (usual_read, usual_write) = Prices::USUAL_CACHE_RATES;
        let (read, write) = model.cache_rates().unwrap_or(usual);
        Self { read: read.min(usual_read), write: write.max(usual_write) }
    }

    /// The positions in `sent` and in `draft` from which taking the draft gains most, if any gains.
    /// Turns with an origin below `cached` are in the cache. A conversation that has made `steps`
    /// requests is expected to make as many again.
    pub fn best_cut(
        self,
        sent: &[Turn],
        draft: &[Turn],
        cached: usize,
        steps: usize,
    ) -> Option<(usize, usize)> {
        let uses_tools = sent.iter().flat_map(|turn| &turn.parts).any(|part| part.output.is_some());
        let horizon = steps + if uses_tools { TOOL_LOOP_HORIZON } else { 0 };
        let later_reads = self.read * horizon.min(LONGEST_HORIZON) as f64;
        let (mut gain, mut best_gain, mut best) = (0.0, 0.5, None);
        let mut in_draft = draft.len();
        for (in_sent, turn) in sent.iter().enumerate().rev() {
            let now = if turn.origin < cached { self.read } else { self.write };
            gain += turn.tokens() as f64 * (now + later_reads);
            if in_draft > 0 && draft[in_draft - 1].origin == turn.origin {
                in_draft -= 1;
                gain -= draft[in_draft].tokens() as f64 * (self.write + later_reads);
            }
            // A cut needs the same turn ahead of it on both sides, which has no marker to gain.
            let origin_before =
                |turns: &[Turn], at: usize| at.checked_sub(1).map(|at| turns[at].origin);
            if gain > best_gain && origin_before(sent, in_sent) == origin_before(draft, in_draft) {
                (best_gain, best) = (gain, Some((in_sent, in_draft)));
            }
        }
        best
    }
}
