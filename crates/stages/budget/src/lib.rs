//! Brings a request within its budget, removing what is worth least.

mod plan;

use ctx_core::{Descriptor, Edits, Kind, Phase, Stage, StageError, View, inventory, total_tokens};
use ctx_value::{Policy, Standing, Valuation, groups};

use crate::plan::Plan;

inventory::submit!(Descriptor {
    name: "budget",
    summary: "Removes the least valuable sentences, lines, calls and turns until the request fits its budget.",
    example: (
        "Order 7731 ships on 4 May. That should be good news for all of you who have been waiting.",
        "Order 7731 ships on 4 May. […]",
    ),
    keeps: "System turns, the latest request, an agent's task, a file that was just read, and protected text.",
    loses: "Anything else: repeats first, standing instructions last.",
    options: &[],
    build: |_| Ok(Box::new(Budget)),
});

/// Plans are made from estimates and then counted. This many are tried.
const ATTEMPTS: usize = 8;
/// A plan that fills this share of the budget ends the search.
const FULL_ENOUGH: f32 = 0.97;

/// A budget can cut far deeper than a preset, and then explanation is easier to do without than facts.
const SPECIFICS: f32 = 16.0;

struct Budget;

impl Stage for Budget {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let Some(budget) = view.budget.filter(|&budget| total_tokens(view.turns) > budget) else {
            return Ok(Edits::default());
        };
        // Passages go before any dialogue does. The pipeline calls again if that is not enough.
        if view.kind == Kind::RagDoc
            && let Some(edits) = ctx_passages::fit(view, budget)
        {
            return Ok(edits);
        }
        let groups = groups(view);
        let mut valuation = value(view, &[Standing::Instruction, Standing::Fresh]);
        // Once the newest results must be cut anyway, they should not crowd out all that led to them.
        if !Plan::fill(view, &valuation, &groups, budget as f32).keeps_all(Standing::Fresh) {
            valuation = value(view, &[Standing::Instruction]);
        }
        let attempt = |allowance: f32| Plan::fill(view, &valuation, &groups, allowance).carry_out();

        let mut best: Option<(Edits, usize)> = None;
        // The largest allowance known to fit, and the smallest known not to.
        let (mut fits, mut exceeds) = (0.0, f32::INFINITY);
        let mut allowance = budget as f32;
        for round in 1..=ATTEMPTS {
            let (edits, size) = attempt(allowance);
            if size > budget {
                exceeds = allowance;
            } else {
                fits = allowance;
                best = best.filter(|best| best.1 >= size).or(Some((edits, size)));
                if size as f32 >= FULL_ENOUGH * budget as f32 {
                    break;
                }
            }
            allowance += (0.99 * budget as f32 - size as f32) * round as f32;
            if allowance <= fits || allowance >= exceeds {
                allowance = f32::midpoint(fits, exceeds);
            }
        }
        Ok(best.unwrap_or_else(|| attempt(0.0)).0)
    }

    fn phase(&self, _: Kind, _: bool) -> Phase {
        Phase::Budget
    }
}

fn value<'a>(view: &View<'a>, hold: &[Standing]) -> Valuation<'a> {
    let policy = Policy {
        turns: 0..view.turns.len(),
        tools: true,
        hold,
        bar: 0.0,
        answered: &[view.last_step()],
        repeats_first: true,
        specifics: SPECIFICS,
        known: None,
    };
    Valuation::new(view, &policy)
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
    fn the_example_is_true() {
        let (before, after) = registered()[0].example;
        let turns = [(Role::User, "Any news?"), (Role::Assistant, before), (Role::User, "Thanks.")];
        let turns: Vec<_> =
            (0..).zip(turns).map(|(at, (role, text))| Turn::text(at, role, text, &count)).collect();
        let view = View { budget: Some(total_tokens(&turns) - 5), ..View::new(&turns, &count) };
        assert_eq!(Budget.run(&view).unwrap().replace[0].1, after);
    }
}
