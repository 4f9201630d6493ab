//! Brings a request within its budget, removing what is worth least.

mod plan;

use ctx_core::{Descriptor, Edits, Kind, Phase, Stage, StageError, View, inventory, total_tokens};
use ctx_value::{Policy, Priority, Valuation, fill_budget, groups};

use crate::plan::Plan;

inventory::submit!(Descriptor {
    name: "budget",
    summary: "Removes the least valuable sentences, lines, calls and turns until the request fits its budget.",
    example: (
        "Order 7731 ships on 4 May. That should be good news for all of you who have been waiting.",
        "Order 7731 ships on 4 May. [13 words omitted]",
    ),
    keeps: "System turns, the latest request, an agent's task, a file that was just read, and protected text. Of any other turn that stays, its opening, or all if it has a fixed form.",
    loses: "Anything else: repeats first, standing instructions last.",
    options: &[],
    build: |_| Ok(Box::new(Budget)),
});

/// A budget can cut far deeper than a preset, and then explanation is easier to do without than facts.
const SPECIFICS: f32 = 16.0;

struct Budget;

impl Stage for Budget {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let Some(budget) = view.budget.filter(|&budget| total_tokens(view.turns) > budget) else {
            return Ok(Edits::default());
        };
        // Passages go before any dialogue does. The pipeline calls again if that is not enough.
        if let Some(edits) = ctx_passages::fit(view, budget) {
            return Ok(edits);
        }
        let groups = groups(view);
        let mut valuation =
            value(view, &[Priority::Instruction, Priority::Outcome, Priority::Fresh]);
        // Once the newest results must be cut anyway, they should not crowd out all that led to them.
        if !Plan::fill(view, &valuation, &groups, budget as f32).keeps_all(Priority::Fresh) {
            valuation = value(view, &[Priority::Instruction, Priority::Outcome]);
        }
        let plan = |allowance| Plan::fill(view, &valuation, &groups, allowance);
        Ok(fill_budget(budget, |allowance| plan(allowance).carry_out()))
    }

    fn cuts_passages(&self) -> bool {
        true
    }

    fn phase(&self, _: Kind, _: bool) -> Phase {
        Phase::Budget
    }
}

fn value<'a>(view: &View<'a>, hold: &[Priority]) -> Valuation<'a> {
    let policy = Policy {
        turns: 0..view.turns.len(),
        tools: true,
        hold,
        threshold: 0.0,
        whole: &[view.last_step()],
        repeats_first: true,
        specifics: SPECIFICS,
        earlier: None,
    };
    ctx_value::value(view, &policy)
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
        let (id, splices) = &Budget.run(&view).unwrap().splice[0];
        assert_eq!(&*view.spliced(*id, splices).unwrap(), after);
    }
}
