//! Thins what the model said while making an old call.

use ctx_core::{HIGH, Splice, Text, Turn};
use ctx_value::{Form, UnitKind, cut, units};

use ctx_output::{Known, action_start, is_text_action};

/// How long a sentence may be for each new name that it brings, at the lowest aggressiveness.
const BYTES_PER_NAME: f64 = 120.0;

/// Fewer bytes than this for each gap do not repay its marker.
const LEAST_GAIN: usize = 50;

/// Keeps the finding that opens the text, the intent that closes it, and sentences with new names.
pub fn digest(turn: &Turn, text: &Text, aggressiveness: f64, known: &mut Known) -> Vec<Splice> {
    let units = units(text, Form::Prose);
    let is_sentence =
        |at: &usize| units[*at].kind == UnitKind::Sentence && units[*at].range.len() > 20;
    // An action written as text is a call's arguments.
    let start = if is_text_action(turn) { action_start(text) } else { text.len() };
    let action = units.partition_point(|unit| unit.range.end <= start);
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
            || (Some(at) == first && aggressiveness < HIGH)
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
    let mut cuts = cut(text, units, |at| keep[at]);
    let removed: usize = cuts.iter().map(|cut| cut.range.len()).sum();
    cuts.truncate(if removed > LEAST_GAIN * cuts.len() { usize::MAX } else { 0 });
    cuts
}
