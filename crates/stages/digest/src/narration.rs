//! Thins what the model said while making an old call.

use ctx_core::{Text, Turn};
use ctx_value::{Form, UnitKind, render, units};

use ctx_output::{Known, is_text_action};

/// How long a sentence may be for each new name that it brings, at the lowest aggressiveness.
const BYTES_PER_NAME: f64 = 120.0;

/// Keeps the finding that opens the text, the intent that closes it, and sentences with new names.
pub fn digest(turn: &Turn, text: &Text, aggressiveness: f64, known: &mut Known) -> Option<String> {
    let units = units(text, Form::Prose);
    let is_sentence =
        |at: &usize| units[*at].kind == UnitKind::Sentence && units[*at].range.len() > 20;
    // An action written as text is a call's arguments. With no fence to show where it starts, all stays.
    let action = match units.iter().rposition(|unit| unit.kind == UnitKind::Code) {
        _ if !is_text_action(turn) => units.len(),
        Some(at)
            if text[units[at].range.clone()].starts_with("```")
                && !text.trim_end().ends_with('>') =>
        {
            at
        }
        _ => return None,
    };
    let (first, last) = ((0..action).find(is_sentence), (0..action).rfind(is_sentence));
    let mut keep = vec![false; units.len()];
    for (at, unit) in units.iter().enumerate() {
        let said = &text[unit.range.clone()];
        let informs = || {
            f64::from(known.worth(said)) * BYTES_PER_NAME * (1.0 - aggressiveness)
                >= said.len() as f64
        };
        if at >= action
            || Some(at) == last
            || (Some(at) == first && aggressiveness < crate::HIGH)
            || informs()
        {
            known.learn(said, false);
            let mut needed = Some(at);
            while let Some(at) = needed.filter(|at| !keep[*at]) {
                keep[at] = true;
                needed = units[at].parent;
            }
        }
    }
    render(text, Form::Prose, units, |at| keep[at]).filter(|new| new.len() + 40 < text.len())
}
