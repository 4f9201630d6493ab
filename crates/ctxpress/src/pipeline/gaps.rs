//! Writes the marker for dropped turns into a neighbour, since no turn may be added.

use ctx_core::marker::{Noun, Omitted};
use ctx_core::{Part, Role, Splice, Turn};
use ctx_tokens::Encoding;

use crate::recall::RunIds;

pub fn mark(turns: &mut [Turn], encoding: Encoding, ids: &RunIds<'_>) {
    // Markers whose neighbours must stay exact. The next text that can takes them.
    let mut carried = String::new();
    for index in 0..turns.len() {
        let (earlier, later) = turns.split_at_mut(index);
        let turn = &mut later[0];
        let (gap, record) = (std::mem::take(&mut turn.gap), turn.record.take());
        if gap.turns == 0 && carried.is_empty() {
            continue;
        }
        let id = gap.recall.then(|| ids.of(turn.origin - gap.turns..turn.origin));
        let marker = |reason: &str| {
            let reason = reason.to_owned().into();
            Omitted { count: gap.turns, noun: Noun::Turn, reason }.spell(id.as_deref())
        };
        let is_reply = turn.role == Role::Assistant;
        let next =
            turn.parts.first_mut().filter(|part| can_hold_marker(part) && part.file().is_none());
        let previous = earlier.last_mut().and_then(|turn| turn.parts.last_mut());
        let previous = previous.filter(|part| gap.turns > 0 && can_hold_marker(part));
        // Models imitate what they find in their own replies, so those are the last resort.
        match (next.filter(|_| !is_reply || (gap.turns > 0 && previous.is_none())), previous) {
            (Some(part), _) => {
                let own = if gap.turns > 0 { marker("") + "\n" } else { String::new() };
                insert(part, 0, std::mem::take(&mut carried) + &own, encoding);
            }
            (_, Some(part)) => {
                let record = record.as_deref().filter(|_| part.output.is_some());
                let marker = format!("\n{}", marker(record.unwrap_or_default()));
                insert(part, part.text.len(), marker, encoding);
            }
            _ if gap.turns > 0 => carried += &(marker("earlier") + "\n"),
            _ => {}
        }
    }
}

pub fn can_hold_marker(part: &Part) -> bool {
    !part.locked && !part.output.as_ref().is_some_and(|output| output.object || output.recalled)
}

fn insert(part: &mut Part, at: usize, markers: String, encoding: Encoding) {
    let old = &part.text;
    let count = |new: &str| encoding.recount(old, old.tokens(), new);
    let new = old.spliced(vec![Splice::text(at..at, markers)], false, count);
    part.text = new.expect("either end of a text is a place in it");
}
