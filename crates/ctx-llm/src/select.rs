//! Which turns a model's answer may remove, and where its summary goes.

use std::ops::Range;

use ctx_core::{Part, PartId, Role, Turn, View};
use ctx_value::instructing_turns;

/// Marks the turns that may go. The rest are the task, the live question, the newest step (which
/// holds any open tool exchange), and whatever a summary cannot stand in for.
pub(crate) fn expendable(view: &View<'_>) -> Vec<bool> {
    let task = view.turns.iter().position(Turn::is_human);
    let question = view.latest_request();
    let last_reply = view.turns.iter().rposition(|turn| turn.role == Role::Assistant);
    let old = view.frozen..last_reply.unwrap_or(view.turns.len().saturating_sub(1));
    let is_free = |part: &Part| !part.locked && (view.protected)(&part.text).is_empty();
    let may_go = |(index, turn): (usize, &Turn)| {
        old.contains(&index)
            && ![task, question].contains(&Some(index))
            && !turn.pinned
            && !turn.has_media
            && turn.parts.iter().all(is_free)
    };
    let mut expendable: Vec<bool> = view.turns.iter().enumerate().map(may_go).collect();
    // A standing instruction would lose its force in a summary, which is not the user's words.
    for turn in instructing_turns(view) {
        expendable[turn] = false;
    }
    expendable
}

/// The longest run that can be dropped from each stretch of marked turns.
pub(crate) fn legal_runs(view: &View<'_>, marked: &[bool]) -> Vec<Range<usize>> {
    let mut end = 0;
    let stretches = marked.chunk_by(|a, b| a == b).filter_map(|stretch| {
        end += stretch.len();
        stretch[0].then_some(end - stretch.len()..end)
    });
    stretches.filter_map(|stretch| longest_run(view, stretch)).collect()
}

fn longest_run(view: &View<'_>, stretch: Range<usize>) -> Option<Range<usize>> {
    // Roles alternate, so a legal cut is near each end. Looking no further keeps this linear.
    const CUTS: usize = 3;
    let cuts = (stretch.start..=stretch.end)
        .filter(|&cut| view.turns.get(cut).is_some_and(|turn| !turn.answers_calls));
    let ends: Vec<usize> = cuts.clone().rev().take(CUTS).collect();
    cuts.take(CUTS)
        .flat_map(|start| ends.iter().map(move |&end| start..end))
        .filter(|run| view.can_drop(run.clone()))
        .min_by_key(|run| std::cmp::Reverse(run.len()))
}

/// A part to hold the summary, and the earlier turns that the summary also stands for.
pub(crate) struct Placement {
    pub host: PartId,
    pub drop: Vec<Range<usize>>,
}

/// Puts the summary in the newest old reply, so that the conversation stays in order. Where
/// replies are only tool calls it goes in a result, which is trusted less still.
pub(crate) fn place_summary(view: &View<'_>, expendable: &[bool]) -> Option<Placement> {
    let mut hosts = view.parts().rev().filter(|(id, ..)| expendable[id.turn]).peekable();
    let newest = hosts.peek()?.0.turn;
    let mut result = None;
    let mut reply = None;
    for (id, turn, part) in hosts {
        if turn.role == Role::Assistant && !is_text_action(view.turns, id.turn) {
            reply = Some(id);
            break;
        }
        result = result.or(part.output.as_ref().map(|_| id));
    }
    // All that follows the host stays, so a reply in the older half would waste most of the saving.
    let host = reply.filter(|id| id.turn * 2 >= newest).or(result).or(reply)?;

    // Passages ahead of the first reply are part of the task.
    let first_reply = view.turns.iter().position(|turn| turn.role == Role::Assistant)?;
    let mut marked = expendable[..host.turn].to_vec();
    marked[..first_reply.min(host.turn)].fill(false);
    Some(Placement { host, drop: legal_runs(view, &marked) })
}

/// Whether the turn's text is itself a call, which must not be edited.
fn is_text_action(turns: &[Turn], index: usize) -> bool {
    let is_observation = |turn: &Turn| turn.parts.iter().any(|part| part.output.is_some());
    turns[index].calls.iter().all(|call| call.name.is_empty())
        && turns.get(index + 1).is_some_and(is_observation)
}
