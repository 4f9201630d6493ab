//! Writes the marker for dropped turns into a neighbour, since no turn may be added.

use ctx_core::{Gap, Part, Role, Turn};
use ctx_tokens::Encoding;

use super::guard::edited;

pub fn mark(turns: &mut [Turn], encoding: Encoding) {
    // Dropped turns whose neighbours must stay exact. The next text that can says so.
    let mut unmarked = 0;
    for index in 0..turns.len() {
        let (earlier, later) = turns.split_at_mut(index);
        let (gap, is_reply) = (std::mem::take(&mut later[0].gap), later[0].role == Role::Assistant);
        let next = later[0].parts.first_mut().filter(|part| can_hold_marker(part));
        let previous = earlier.last_mut().and_then(|turn| turn.parts.last_mut());
        let previous = previous.filter(|part| gap.turns > 0 && can_hold_marker(part));
        // Models imitate what they find in their own replies, so those are the last resort.
        match (next.filter(|_| !is_reply || (gap.turns > 0 && previous.is_none())), previous) {
            (Some(part), _) if gap.turns + unmarked > 0 => {
                let marker = marker(gap, std::mem::take(&mut unmarked));
                part.text = edited(&part.text, format!("{marker}\n{}", &*part.text), encoding);
            }
            (_, Some(part)) => {
                let text = format!("{}\n{}", &*part.text, marker(gap, 0));
                part.text = edited(&part.text, text, encoding);
            }
            _ => unmarked += gap.turns,
        }
    }
}

fn marker(gap: Gap, earlier: usize) -> String {
    let turns = gap.turns + earlier;
    let noun = if turns == 1 { "turn" } else { "turns" };
    match (earlier, gap.dialogue) {
        (0, false) => "[…]".into(),
        (0, true) => format!("[{turns} {noun} omitted]"),
        _ => format!("[{turns} earlier {noun} omitted]"),
    }
}

fn can_hold_marker(part: &Part) -> bool {
    let is_object = part.output.as_ref().is_some_and(|output| output.object);
    !part.locked && !is_object && part.file().is_none()
}
