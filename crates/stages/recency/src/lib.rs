//! Thins older turns to the units that still add something.

use ctx_core::{Descriptor, Edits, Kind, Phase, Stage, StageError, View, inventory};
use ctx_text::layout::has_fixed_form;
use ctx_value::{Thinning, UnitKind, Valuation};

inventory::submit!(Descriptor {
    name: "recency",
    summary: "Removes the sentences, rows and code blocks of older turns that add least, and marks the gaps.",
    example: (
        "The ferry leaves from pier 14 at 09:30. I hope this helps, and let me know if there is anything else.",
        "The ferry leaves from pier 14 at 09:30. […]",
    ),
    keeps: "The latest request and the reply that it responds to, the task, standing instructions, the lead of each list item, replies in a fixed form, tool calls and their results.",
    loses: "Explanation and repetition in older replies, and drafts that a later one replaces. From 0.7, when a narrow question follows a very long history, also the user's remarks on other subjects.",
    options: &[],
    build: |options| Ok(Box::new(Recency { aggressiveness: options.aggressiveness })),
});

/// A gap must save more tokens than this, or its marker is not worth reading.
const SMALLEST_GAP: f32 = 5.0;

/// In tokens. The share of it that counts as short falls as aggressiveness rises.
const SHORT_REPLY: f64 = 200.0;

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
        let valuation = &thinning.valuation;
        let mut keep = thinning.needed();
        if view.stable {
            // A short reply has little padding, and nothing says which of its details will be asked for.
            let limit = SHORT_REPLY * (1.0 - self.aggressiveness);
            for part in valuation.parts.iter().filter(|part| part.text.tokens() as f64 <= limit) {
                keep[part.items.clone()].fill(true);
            }
        }
        for part in valuation.parts.iter().filter(|part| has_fixed_form(part.text)) {
            keep[part.items.clone()].fill(true);
        }
        leave_no_part_empty(valuation, &mut keep);
        close_small_gaps(valuation, &mut keep);
        thinning.settle(view, &keep);
        Ok(valuation.edits(&keep))
    }

    fn phase(&self, kind: Kind, stable: bool) -> Phase {
        // Passages are cut as they arrive, for the question that they arrive with.
        if kind == Kind::RagDoc && stable { Phase::Rewrite } else { Phase::History }
    }
}

/// A reply that is only a marker would teach the model to answer with one.
fn leave_no_part_empty(valuation: &Valuation<'_>, keep: &mut [bool]) {
    let items = &valuation.items;
    let says_something = |&item: &usize| {
        let kind = items[item].kind;
        !matches!(kind, UnitKind::Gap { .. } | UnitKind::Label | UnitKind::Stamp | UnitKind::Rule)
    };
    for part in &valuation.parts {
        let mut candidates = part.items.clone().filter(says_something);
        if candidates.clone().any(|item| keep[item]) {
            continue;
        }
        // The opening sentence is where a reply says yes or no, and what it is about.
        let mut next = candidates.next();
        while let Some(item) = next.filter(|&item| !keep[item]) {
            keep[item] = true;
            next = items[item].parent;
        }
    }
}

fn close_small_gaps(valuation: &Valuation<'_>, keep: &mut [bool]) {
    for part in &valuation.parts {
        let mut items = &valuation.items[part.items.clone()];
        for run in keep[part.items.clone()].chunk_by_mut(|a, b| a == b) {
            let (own, rest) = items.split_at(run.len());
            if own.iter().map(|item| item.tokens).sum::<f32>() <= SMALLEST_GAP {
                run.fill(true);
            }
            items = rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use ctx_core::{Role, Turn, registered};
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
        let run =
            |aggressiveness| Recency { aggressiveness }.run(&View::new(&turns, &count)).unwrap();
        assert_eq!(run(0.5).replace[0].1, after);
        assert_eq!(run(0.0), Edits::default());
    }
}
