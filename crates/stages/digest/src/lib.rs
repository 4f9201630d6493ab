//! Cuts the old steps of a tool loop down to what the agent may still need.

mod files;
mod index;
mod narration;
mod record;
mod result;
mod stale;
mod step;
mod tuning;

use ctx_core::{
    Descriptor, Edits, Kind, OptionKind, OptionSpec, Phase, Role, Stage, StageError, Turn, View,
    inventory, steps,
};
use ctx_output::Known;

use crate::files::Files;
use crate::stale::LatestReads;
use crate::step::{Cutter, Step};
use crate::tuning::Tuning;

inventory::submit!(Descriptor {
    name: "digest",
    summary: "Cuts old tool results to their errors, totals and new names, and old steps to a record of what they did.",
    example: (
        "def drain(tank, litres):\n    if litres > tank.level:\n        \
         raise ValueError(\"the tank holds less than that\")\n    tank.valve.open()\n    \
         tank.wait_for(tank.level - litres)\n    tank.valve.close()\n    \
         tank.log(\"drained, and the valve is shut again\")\n    return tank.level",
        "[8 lines omitted: an old read, naming tank ValueError valve wait_for]",
    ),
    keeps: "The newest steps, files in use, short results, failures, instructions and the user's words.",
    loses: "At aggressiveness 0, nothing. Above it, lines and JSON fields of old results, files that \
            are no longer in use, sentences that came with old calls, and old calls with long arguments.",
    options: &[OptionSpec::new(
        "keep_steps",
        OptionKind::Integer(1),
        "How many of the newest steps stay whole, at least 1. Files stay for as long as they are in use.",
    )],
    build: |options| {
        let keep_steps = options.integer("keep_steps").max(1);
        Ok(Box::new(Digest { aggressiveness: options.aggressiveness, keep_steps }))
    },
});

struct Digest {
    aggressiveness: f64,
    keep_steps: usize,
}

/// What lasts between runs on growing prefixes.
#[derive(Default)]
struct Progress {
    known: Known,
    files: Files,
    /// The origin of the first turn not yet seen, and the time, in steps.
    next: usize,
    steps: usize,
    /// The steps of which something may yet be cut, oldest first.
    waiting: Vec<Step>,
}

impl Stage for Digest {
    fn phase(&self, _: Kind, _: bool) -> Phase {
        // With nothing to cut there is no history phase, and so no compaction.
        if self.aggressiveness > 0.0 { Phase::History } else { Phase::Rewrite }
    }

    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let progress = &mut *view.memo.get::<Progress>();
        let turns = view.turns;
        let unseen = turns.partition_point(|turn| turn.origin < progress.next);
        let has_output = |turn: &Turn| turn.parts.iter().any(|part| part.output.is_some());
        // Until a tool has answered, this is a chat, and there is no need to read it.
        if self.aggressiveness == 0.0 || (unseen == 0 && !turns.iter().any(has_output)) {
            return Ok(Edits::default());
        }
        let tuning = Tuning::new(self.aggressiveness, view.recall);
        let Progress { known, files, waiting, .. } = progress;
        for step in steps(&turns[unseen..]) {
            let asks = turns[unseen..][step.clone()].iter().any(Turn::opens_round);
            progress.steps += 1 + if asks { tuning.steps_per_request } else { 0 };
            waiting.push(Step::meet(&turns[unseen..][step], progress.steps, known, files));
        }
        progress.next = turns.last().map_or(0, |turn| turn.origin + 1);

        let oldest = waiting.first().map_or(turns.len(), |step| step.turns(turns).start);
        let mut cutter = Cutter {
            view,
            tuning,
            now: progress.steps,
            known,
            files,
            reads: LatestReads::of(&turns[oldest..]),
            edits: Edits::default(),
        };
        let mut replies = turns.iter().rev().filter(|turn| turn.role == Role::Assistant);
        let young = replies.nth(self.keep_steps - 1).map_or(0, |turn| turn.origin);
        waiting.retain_mut(|step| step.origins.start >= young || cutter.cut(step));
        Ok(cutter.edits)
    }
}
