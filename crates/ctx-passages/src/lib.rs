//! Retrieved passages, cut down to what their question needs.
//!
//! `layout` finds the passages in a prompt, and `question` what is asked about them. `score` says
//! how well each matches, `safeguards` adds what matching would miss, and `ranking` chooses what
//! stays. The numbers behind that choice are in `tuning`.

mod budget;
mod cues;
mod index;
mod layout;
mod passage;
mod prune;
mod question;
mod ranking;
mod retrieval;
mod safeguards;
mod score;
mod stable;
mod terms;
mod tuning;

use ctx_core::{Edits, View};

pub use budget::fit;
use layout::Certainty;
pub use prune::{Hit, prune};
use ranking::Ranking;
use retrieval::Retrieval;
use tuning::FEWEST_PASSAGES;

/// Removes what the latest question does not need. In cache-stable mode, each step's passages are
/// cut for that step's question, and a later one restates what it needs of them. `None` if the
/// request holds no passages.
pub fn thin(view: &View<'_>, aggressiveness: f64) -> Option<Edits> {
    if view.stable {
        return stable::thin(view, aggressiveness);
    }
    let found = Retrieval::of(view, Certainty::Remark);
    let question = found.question().filter(|_| found.passages.len() >= FEWEST_PASSAGES)?;
    let ranking = Ranking::new(&found.passages, &question);
    Some(found.edits(view, 0, &ranking.select(ranking.threshold(aggressiveness))))
}
