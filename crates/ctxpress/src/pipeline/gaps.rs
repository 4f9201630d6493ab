//! Writes the marker for dropped turns into a neighbour, since no turn may be added.

use ctx_core::marker::{Noun, Omitted};
use ctx_core::{Part, Role, Splice, Turn};
use ctx_tokens::Encoding;

use crate::recall::RunIds;

pub fn mark(turns: &mut [Turn], encoding: Encoding, ids: &RunIds<'_>) {
    // Markers whose neighbours must stay exact. The next text that can takes them.
    let mut carried = Vec::new();
    for index in 0..turns.len() {
        let (earlier, later) = turns.split_at_mut(index);
        let turn = &mut later[0];
        let (gap, record) = (std::mem::take(&mut turn.gap), turn.record.take());
        let is_reply = turn.role == Role::Assistant;
        let mut own = None;
        if gap.turns > 0 {
            let id = gap.recall.then(|| ids.of(turn.origin - gap.turns..turn.origin));
            let marker = |reason: &str| {
                let reason = reason.to_owned().into();
                Omitted { count: gap.turns, noun: Noun::Turn, reason }.spell(id.as_deref())
            };
            let opens = turn.parts.first().is_some_and(can_open_with_marker);
            let previous = earlier.last_mut().and_then(|turn| turn.parts.last_mut());
            // Models imitate what they find in their own replies, so those are the last resort.
            match previous.filter(|part| !part.locked && (is_reply || !opens)) {
                Some(part) => {
                    let record = record.as_deref().filter(|_| part.output.is_some());
                    append(part, &marker(record.unwrap_or_default()), encoding);
                }
                None if opens => own = Some(marker("")),
                None => carried.push(marker("earlier")),
            }
        }
        if own.is_none() && (is_reply || carried.is_empty()) {
            continue;
        }
        let is_text = |part: &Part| !part.locked && !is_object(part);
        let Some(at) = turn.parts.iter().position(is_text) else { continue };
        let markers = carried.drain(..).chain(own).collect::<Vec<_>>().join("\n");
        match &mut turn.parts[at] {
            part if can_open_with_marker(part) => insert(part, 0, markers + "\n", encoding),
            part => append(part, &markers, encoding),
        }
    }
}

fn can_open_with_marker(part: &Part) -> bool {
    !part.locked && part.file().is_none() && (part.output.is_none() || part.can_hold_record())
}

fn is_object(part: &Part) -> bool {
    part.output.as_ref().is_some_and(|output| output.object)
}

fn append(part: &mut Part, markers: &str, encoding: Encoding) {
    if !is_object(part) {
        return insert(part, part.text.len(), format!("\n{markers}"), encoding);
    }
    let (at, note) = ctx_wire::closing_note(&part.text, markers);
    let count = |new: &str| ctx_wire::object_form(new, encoding).tokens();
    let new = part.text.spliced(vec![Splice::text(at..at, note)], false, count);
    part.text = new.expect("an object has a place for a note");
}

fn insert(part: &mut Part, at: usize, markers: String, encoding: Encoding) {
    let old = &part.text;
    let count = |new: &str| encoding.recount(old, old.tokens(), new);
    let new = old.spliced(vec![Splice::text(at..at, markers)], false, count);
    part.text = new.expect("either end of a text is a place in it");
}
