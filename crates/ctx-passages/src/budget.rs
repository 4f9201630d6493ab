//! Cuts passages to a budget.

use ctx_core::{Edits, Kind, Role, Turn, View, total_tokens};
use ctx_value::fill_budget;

use crate::layout::Certainty;
use crate::passage::Keep;
use crate::ranking::Ranking;
use crate::retrieval::Retrieval;
use crate::tuning::BEFORE_DIALOGUE;

/// Cuts the passages until the turns fit `budget`, or until older dialogue should go first. `None`
/// if that saves nothing. Outside [`Kind::RagDoc`], only text that is marked as passages is cut, and
/// only if the question tells them apart.
pub fn fit(view: &View<'_>, budget: usize) -> Option<Edits> {
    let is_declared = view.kind == Kind::RagDoc;
    let found =
        Retrieval::of(view, if is_declared { Certainty::Remark } else { Certainty::Marked });
    let question = found.question().filter(|_| !found.passages.is_empty())?;
    let total = total_tokens(view.turns);
    let dialogue = droppable_dialogue(view, found.parts[0].turn);
    let is_cut = found.parts.iter().any(|&id| !view.part(id).text.is_whole());
    if is_cut && total <= budget + dialogue {
        return None;
    }
    let ranking = Ranking::new(&found.passages, &question);
    if !is_declared && !ranking.can_tell() {
        return None;
    }
    let attempt = |keep: &[Keep]| {
        let edits = found.edits(view, 0, keep);
        let size = size_after(view, &edits);
        ((edits, size), size)
    };
    let mut target = budget;
    if dialogue > 0 {
        let (_, relevant) = attempt(&ranking.select(ranking.threshold(BEFORE_DIALOGUE)));
        target = relevant.clamp(budget, budget + dialogue);
    }
    let least = ranking.least();
    let ((mut edits, mut size), floor) = attempt(&least);
    if floor < target {
        let fill = |allowance| attempt(&ranking.fill(least.clone(), 0.0, allowance - floor as f32));
        (edits, size) = fill_budget(target, fill);
    }
    (size < total && target < total).then_some(edits)
}

/// The tokens of the exchanges ahead of the first passages, while the budget has dropped none.
fn droppable_dialogue(view: &View<'_>, first_passages: usize) -> usize {
    let turns = &view.turns[..first_passages];
    let Some(last_reply) = turns.iter().rposition(|turn| turn.role == Role::Assistant) else {
        return 0;
    };
    if view.turns.iter().any(|turn| turn.gap.dialogue) {
        return 0;
    }
    // The call that fetched the passages stays, and so does the request that led to it.
    let end = match view.turns[first_passages].answers_calls {
        true => turns.iter().rposition(Turn::is_human).unwrap_or(0),
        false => last_reply + 1,
    };
    let start = turns.iter().position(|turn| !turn.pinned).unwrap_or(end).max(view.frozen);
    if start < end && view.can_drop(start..end) { total_tokens(&turns[start..end]) } else { 0 }
}

fn size_after(view: &View<'_>, edits: &Edits) -> usize {
    let mut sizes: Vec<usize> = view.turns.iter().map(Turn::tokens).collect();
    for (id, splices) in &edits.splice {
        let before = view.part(*id).text.tokens();
        let after = view.spliced(*id, splices).map_or(before, |text| text.tokens());
        sizes[id.turn] -= before.saturating_sub(after);
    }
    for run in &edits.drop {
        sizes[run.clone()].fill(0);
        sizes[run.end] += view.gap_after(run.clone()).tokens();
        sizes[run.end] -= view.turns[run.end].gap.tokens();
    }
    sizes.into_iter().sum()
}
