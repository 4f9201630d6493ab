//! Writes the marker for dropped turns into a neighbour, since no turn may be added.

use ctx_core::{Gap, Part, Role, Text, Turn};
use ctx_tokens::Encoding;

pub fn mark(turns: &mut [Turn], encoding: Encoding) {
    for index in 0..turns.len() {
        let marker = match std::mem::take(&mut turns[index].gap) {
            Gap { turns: 0, .. } => continue,
            Gap { dialogue: false, .. } => "[…]".to_owned(),
            Gap { turns: 1, .. } => "[1 turn omitted]".to_owned(),
            Gap { turns, .. } => format!("[{turns} turns omitted]"),
        };
        let (earlier, later) = turns.split_at_mut(index);
        let next_is_reply = later[0].role == Role::Assistant;
        let next = later[0].parts.first_mut().filter(|part| can_hold_marker(part));
        let previous = earlier.last_mut().and_then(|turn| turn.parts.last_mut());
        // Models imitate what they find in their own replies, so those are the last resort.
        let (part, text) = match (next, previous.filter(|part| can_hold_marker(part))) {
            (Some(part), previous) if !next_is_reply || previous.is_none() => {
                let text = format!("{marker}\n{}", &*part.text);
                (part, text)
            }
            (_, Some(part)) => {
                let text = format!("{}\n{marker}", &*part.text);
                (part, text)
            }
            _ => continue,
        };
        let tokens = encoding.recount(&part.text, part.text.tokens(), &text);
        part.text = Text::new(text, tokens);
    }
}

fn can_hold_marker(part: &Part) -> bool {
    let must_stay_exact =
        part.output.as_ref().is_some_and(|output| output.object || output.file.is_some());
    !part.locked && !must_stay_exact
}
