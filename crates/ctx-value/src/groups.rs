//! The runs of turns that can be dropped together.

use std::ops::Range;

use ctx_core::{Role, Turn, View};

/// Turns that stay or go together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// All that goes when it is dropped, its children included.
    pub turns: Range<usize>,
    /// For a call and its results, the exchange that they belong to.
    pub parent: Option<usize>,
    /// Whether the request stays valid without it.
    pub droppable: bool,
}

/// Each message of the user's with all that answers it. Turns ahead of the first are a run too.
pub fn exchanges(turns: &[Turn]) -> impl Iterator<Item = Range<usize>> + '_ {
    let mut start = 0;
    turns.chunk_by(|_, next| next.answers_calls || !next.is_human()).map(move |exchange| {
        start += exchange.len();
        start - exchange.len()..start
    })
}

/// Every exchange, each followed by those of its steps that can be dropped alone.
pub fn groups(view: &View<'_>) -> Vec<Group> {
    let request = view.latest_request();
    let is_protected =
        |turn: &Turn| turn.parts.iter().any(|p| !(view.protected)(&p.text).is_empty());
    let last_step = view.last_step();
    let reads_file = |turn: &Turn| turn.parts.iter().any(|part| part.file().is_some());
    let just_read = view.turns[last_step..].iter().any(reads_file).then_some(last_step);
    let droppable = |run: &Range<usize>| {
        view.can_drop(run.clone())
            && ![request, just_read].iter().flatten().any(|at| run.contains(at))
            && !view.turns[run.clone()].iter().any(is_protected)
    };
    let mut groups = Vec::new();
    for exchange in exchanges(view.turns) {
        let parent = Some(groups.len());
        groups.push(Group {
            droppable: droppable(&exchange),
            turns: exchange.clone(),
            parent: None,
        });
        let replies: Vec<_> =
            exchange.filter(|&at| view.turns[at].role == Role::Assistant).collect();
        let steps = replies.windows(2).map(|pair| pair[0]..pair[1]).filter(droppable);
        groups.extend(steps.map(|turns| Group { turns, parent, droppable: true }));
    }
    groups
}
