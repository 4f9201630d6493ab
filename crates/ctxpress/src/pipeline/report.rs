//! Turns a finished run into the request, its stats and its list of changes.

use ctx_core::{Role, Text, Turn};
use ctx_providers::{Cache, Lifetime, Prices};
use ctx_wire::Body;

use super::Job;
use super::fold::Sent;
use super::runner::Runner;
use crate::{CacheMode, CacheUse, Compressed, Error, StageStats, Stats};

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
    pub(super) fn report(
        &self,
        runner: Runner<'_>,
        sent: Option<Sent>,
        after: Vec<Turn>,
    ) -> Result<Compressed, Error> {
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
        let prefix = match &sent {
            Some(sent) => {
                &output[..output.partition_point(|turn| turn.origin < sent.unchanged_below)]
            }
            None => {
                &output[..input.iter().zip(output).take_while(|(a, b)| is_unchanged(a, b)).count()]
            }
        };
        let (mut request, mut warnings) = (self.request.write(output), runner.warnings);
        let markers_added = self.add_cache_markers(&mut request, &mut warnings)?;
        let cache = self.cache_use(output, prefix.len(), sent.as_ref(), markers_added);
        let stats = Stats {
            context_type: self.pipeline.kind,
            compression_level: self.pipeline.preset.clone(),
            model: self.model_name.clone(),
            tokens_are_estimates: self.model.is_estimate(),
            token_budget: self.budget(),
            turns_before: input.last().map_or(0, |turn| self.request.messages(turn.origin).end),
            turns_after: kept_messages.len(),
            tokens_before: self.original_size(input),
            tokens_after: self.size(output),
            cache_mode: if runner.stable { CacheMode::Stable } else { CacheMode::Off },
            prefix_messages_kept: messages(prefix).len(),
            prefix_tokens_kept: if prefix.is_empty() { 0 } else { self.size(prefix) },
            compactions: sent.as_ref().map_or(0, |sent| sent.compactions),
            cache,
            llm_tier_applied: runner.llm.is_some_and(|slot| stages[slot].tokens_saved > 0),
            stages,
            warnings_emitted: warnings,
            smallest_budget: None,
            unread: self.request.unread.clone(),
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
        Ok(Compressed {
            request,
            stats,
            kept_messages,
            removed: self.request.removed(output),
            stable_since: sent
                .filter(|_| runner.llm.is_none())
                .map(|sent| sent.compacted_at.max(self.stable_from())),
            changes: changes.collect(),
            before: input.clone(),
            after,
        })
    }

    /// Adds markers where they are asked for and needed, and says whether it did.
    fn add_cache_markers(
        &self,
        request: &mut String,
        warnings: &mut Vec<String>,
    ) -> Result<bool, Error> {
        let lacks = self.request.cache_lifetime.is_none() && self.addressee.needs_cache_markers();
        if !(self.pipeline.add_cache_markers && lacks) {
            return Ok(false);
        }
        let Some(marked) = Body::open(request)?.with_cache_markers() else {
            warnings.push("no cache marker was added: this request has no place for one".into());
            return Ok(false);
        };
        *request = marked;
        Ok(true)
    }

    /// What the cache holds of a request whose first `unchanged` turns were sent before.
    fn cache_use(
        &self,
        output: &[Turn],
        unchanged: usize,
        sent: Option<&Sent>,
        markers_added: bool,
    ) -> CacheUse {
        let (input, asked) = (&self.request.turns, self.request.cache_lifetime);
        let lifetime = asked.or(markers_added.then_some(Lifetime::Short));
        let Some(newest) = input.iter().rposition(|turn| turn.role == Role::Assistant) else {
            return CacheUse { lifetime, markers_added, ..CacheUse::default() };
        };
        // Prices play no part in what is found, and the list of them is slow to load.
        let cache = Cache::of(&self.addressee, &Prices::default(), lifetime);
        let mut blocks = 0;
        let found = (0..output.len()).rfind(|&at| {
            let turn = &output[at];
            blocks += self.request.blocks(turn);
            let ended_a_request = match sent {
                Some(sent) => sent.request_ends.binary_search(&turn.origin).is_ok(),
                None => turn.role == Role::Assistant,
            };
            at <= unchanged && turn.origin <= newest && cache.finds(ended_a_request, blocks)
        });
        let found_after = self.size(&output[..found.unwrap_or(0)]);
        CacheUse {
            lifetime,
            markers_added,
            found_before: self.original_size(&input[..newest]),
            found_after,
        }
    }
}

fn is_unchanged(before: &Turn, after: &Turn) -> bool {
    before.origin == after.origin
        && before.parts.iter().zip(&after.parts).all(|(a, b)| a.text.same(&b.text))
}
