//! Turns a finished run into the request, its stats and its list of changes.

use ctx_core::{Text, Turn};

use super::Job;
use super::fold::State;
use super::runner::Runner;
use crate::{CacheMode, Compressed, StageStats, Stats};

/// One edit by one stage.
#[derive(Clone, Debug)]
pub struct Change {
    /// The stage, as a position in [`Stats::stages`].
    pub stage: usize,
    /// The turn, as a position in [`Compressed::before`].
    pub turn: usize,
    /// The part's position in the turn.
    pub part: usize,
    /// The text that the stage was given. A dropped turn may have had none.
    pub before: Option<Text>,
    /// The text that it left, or `None` if it dropped the turn.
    pub after: Option<Text>,
    /// What it saved, in the encoding's own tokens.
    pub tokens_saved: isize,
}

impl Job<'_> {
    pub(super) fn report(&self, runner: Runner<'_>, state: &State, after: Vec<Turn>) -> Compressed {
        let output = &after[..];
        let input = &self.request.turns;
        let mut totals = vec![(0, 0); runner.slots.len()];
        for (slot, edit) in &runner.records {
            totals[*slot].0 += edit.saved;
            totals[*slot].1 +=
                if edit.drops_turn { self.request.messages(edit.origin).len() } else { 0 };
        }
        let stages =
            runner.slots.iter().zip(totals).map(|(slot, (saved, turns_removed))| StageStats {
                name: slot.name.into(),
                ran: slot.ran,
                tokens_saved: self.model.estimate(usize::try_from(saved).unwrap_or(0)),
                turns_removed,
                edits_refused: slot.refused,
                elapsed_ms: slot.elapsed.as_secs_f64() * 1e3,
            });
        let stages: Vec<StageStats> = stages.collect();
        let messages = |turns: &[Turn]| -> Vec<usize> {
            turns.iter().flat_map(|turn| self.request.messages(turn.origin)).collect()
        };
        let kept_messages = messages(output);
        let prefix = match runner.stable {
            true => &output[..output.partition_point(|turn| turn.origin < state.unchanged_below)],
            false => {
                &output[..input.iter().zip(output).take_while(|(a, b)| is_unchanged(a, b)).count()]
            }
        };
        let stats = Stats {
            context_type: self.pipeline.kind,
            compression_level: self.pipeline.preset.clone(),
            model: self.model_name.clone(),
            tokens_are_estimates: self.model.is_estimate(),
            token_budget: self.budget(),
            turns_before: input.last().map_or(0, |turn| self.request.messages(turn.origin).end),
            turns_after: kept_messages.len(),
            tokens_before: self.size(input),
            tokens_after: self.size(output),
            cache_mode: if runner.stable { CacheMode::Stable } else { CacheMode::Off },
            prefix_messages_kept: messages(prefix).len(),
            prefix_tokens_kept: if prefix.is_empty() { 0 } else { self.size(prefix) },
            compactions: state.compactions,
            llm_tier_applied: runner.llm.is_some_and(|slot| stages[slot].tokens_saved > 0),
            stages,
            warnings_emitted: runner.warnings,
            elapsed_ms: 0.0,
            cost: None,
        };
        let changes = runner.records.into_iter().map(|(stage, edit)| Change {
            stage,
            turn: edit.origin,
            part: edit.part,
            before: edit.before,
            after: edit.after,
            tokens_saved: edit.saved,
        });
        Compressed {
            request: self.request.write(output, state.thinking_from),
            stats,
            kept_messages,
            changes: changes.collect(),
            before: input.clone(),
            after,
        }
    }
}

fn is_unchanged(before: &Turn, after: &Turn) -> bool {
    before.origin == after.origin
        && before.parts.iter().zip(&after.parts).all(|(a, b)| a.text.same(&b.text))
}
