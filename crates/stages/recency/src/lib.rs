//! Thins older turns to the units that still add something.

use ctx_core::{
    Descriptor, Edits, HIGH, Kind, PartId, Phase, Role, Stage, StageError, View, inventory, marker,
};
use ctx_text::layout::has_fixed_form;
use ctx_value::{Thinning, UnitKind, Valuation, ValuedPart, inseparable, needed_again};

inventory::submit!(Descriptor {
    name: "recency",
    summary: "Removes the sentences of older replies that add least, and marks the gaps.",
    example: (
        "The ferry leaves from pier 14 at 09:30. I hope this helps with the ferry, and let me know if there is anything else about the ferry that I can help with.",
        "The ferry leaves from pier 14 at 09:30. [24 words omitted]",
    ),
    keeps: "The latest request and the reply that it responds to, the task, standing instructions, each reply's opening, replies in a fixed form, languages without word lists, tool calls and their results. Below 0.7, also pieces of work, code, tables, and everything if the request points back.",
    loses: "Explanation and repetition in older replies. From 0.7, also drafts that a later one replaces and, when a narrow question follows a very long history, the user's remarks on other subjects.",
    options: &[],
    build: |options| Ok(Box::new(Recency { aggressiveness: options.aggressiveness })),
});

/// A gap must remove this many times the tokens of its marker, or it is not worth reading past.
const SMALLEST_GAP: f32 = 1.5;

struct Recency {
    aggressiveness: f64,
}

impl Stage for Recency {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        if view.kind == Kind::RagDoc {
            let passages = ctx_passages::thin(view, self.aggressiveness);
            if passages.is_some() || view.stable {
                return Ok(passages.unwrap_or_default());
            }
        }
        let Some(thinning) = Thinning::of_units(view, self.aggressiveness) else {
            return Ok(Edits::default());
        };
        let (valuation, mut keep) = (&thinning.valuation, thinning.needed());
        let smallest = SMALLEST_GAP * marker::tokens(view.recall) as f32;
        for part in &valuation.parts {
            if keep[part.items.clone()].contains(&false) {
                self.keep_form(view, &thinning, part, &mut keep);
                close_small_gaps(valuation, part, smallest, &mut keep);
            }
        }
        thinning.settle(view, &keep);
        Ok(Edits::of_splices(valuation.parts.iter().map(|part| (part.id, part.cut(&keep)))))
    }

    fn needed(&self, view: &View<'_>) -> Vec<PartId> {
        needed_again(view)
    }

    fn cuts_passages(&self) -> bool {
        true
    }

    fn phase(&self, kind: Kind, stable: bool) -> Phase {
        // Passages are cut as they arrive, for the question that they arrive with.
        if kind == Kind::RagDoc && stable { Phase::Rewrite } else { Phase::History }
    }
}

impl Recency {
    /// Keeps what a part needs in order to read as the kind of text that it is.
    fn keep_form(
        &self,
        view: &View<'_>,
        thinning: &Thinning<'_>,
        part: &ValuedPart<'_>,
        keep: &mut [bool],
    ) {
        let valuation = &thinning.valuation;
        if has_fixed_form(part.text) {
            return keep[part.items.clone()].fill(true);
        }
        let is_work =
            |&item: &usize| matches!(valuation.items[item].kind, UnitKind::Code | UnitKind::Row);
        for item in part.items.clone().filter(|_| self.aggressiveness < HIGH).filter(is_work) {
            valuation.keep(item, keep);
        }
        let is_reply = view.turns[part.id.turn].role == Role::Assistant;
        let says_something = |item: usize| keep[item] && !valuation.items[item].kind.is_frame();
        if is_reply || !part.items.clone().any(says_something) {
            part.opening().for_each(|item| valuation.keep(item, keep));
        }
        let mut runs = inseparable(part.text, part.units);
        // What a run keeps may lie in an earlier run, or in one that overlaps it.
        runs.sort_by_key(|run| std::cmp::Reverse(run.end));
        for run in runs.iter().chain(runs.iter().rev()) {
            let items = part.items.start + run.start..part.items.start + run.end;
            if keep[items.clone()].contains(&true) {
                items.for_each(|item| valuation.keep(item, keep));
            }
        }
    }
}

fn close_small_gaps(
    valuation: &Valuation<'_>,
    part: &ValuedPart<'_>,
    smallest: f32,
    keep: &mut [bool],
) {
    let mut items = &valuation.items[part.items.clone()];
    for run in keep[part.items.clone()].chunk_by_mut(|a, b| a == b) {
        let (own, rest) = items.split_at(run.len());
        if own.iter().map(|item| item.tokens).sum::<f32>() <= smallest {
            run.fill(true);
        }
        items = rest;
    }
}

#[cfg(test)]
mod tests {
    use ctx_core::{Turn, registered};
    use ctx_tokens::Encoding;

    use super::*;

    fn count(text: &str) -> usize {
        Encoding::O200k.count(text)
    }

    #[test]
    fn the_example_is_true_and_nothing_goes_at_zero() {
        let (before, after) = registered()[0].example;
        let texts = ["When is the ferry?", before, "And the bus?", "At noon.", "Go on."];
        let roles = [Role::User, Role::Assistant];
        let turns: Vec<_> =
            (0..5).map(|at| Turn::text(at, roles[at % 2], texts[at], &count)).collect();
        let view = View::new(&turns, &count);
        let run = |aggressiveness| Recency { aggressiveness }.run(&view).unwrap();
        let (id, splices) = &run(0.8).splice[0];
        assert_eq!(&*view.spliced(*id, splices).unwrap(), after);
        assert_eq!(run(0.0), Edits::default());
    }
}
