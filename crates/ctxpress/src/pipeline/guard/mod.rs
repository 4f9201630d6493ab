//! The one place where edits are applied, and so where the guarantees are enforced.

mod rules;

use std::ops::Range;

use ctx_core::{Edits, Part, PartId, Phase, Splice, Text, Turn, View, With};
use ctx_tokens::Encoding;

use self::rules::part_at;
use crate::protect::Patterns;

/// An edit that the guard took.
pub struct Applied {
    pub origin: usize,
    pub part: usize,
    pub before: Option<Text>,
    /// `None` when the turn was dropped.
    pub after: Option<Text>,
    pub saved: isize,
    /// Set on one record of each dropped turn.
    pub drops_turn: bool,
    /// The origins of the turns that its pointers point to.
    pub targets: Vec<usize>,
}

pub struct Guard<'a> {
    pub phase: Phase,
    pub frozen: usize,
    pub encoding: Encoding,
    pub patterns: &'a Patterns,
    pub recall: bool,
    pub cuts_passages: bool,
}

impl Guard<'_> {
    /// Applies the edits that keep the guarantees, and says how many it refused.
    pub fn apply(&self, turns: &mut Vec<Turn>, edits: Edits) -> (Vec<Applied>, usize) {
        let whole = |(id, new): (PartId, String)| {
            let length = part_at(turns, id).map_or(0, |part| part.text.len());
            (id, vec![Splice::text(0..length, new)])
        };
        let splices: Vec<_> = edits.replace.into_iter().map(whole).chain(edits.splice).collect();
        let is_empty = splices.is_empty() && edits.drop.is_empty();
        let before = (edits.together && !is_empty).then(|| turns.clone());
        let mut applied = Vec::new();
        let mut refused = self.splice(turns, splices, edits.together, &mut applied);
        refused += self.drop(turns, edits.drop, edits.records, &mut applied);
        let saved: isize = applied.iter().map(|edit| edit.saved).sum();
        if let Some(before) = before.filter(|_| refused > 0 || saved <= 0) {
            *turns = before;
            refused += applied.drain(..).len();
        }
        (applied, refused)
    }

    fn view<'a>(&self, turns: &'a [Turn]) -> View<'a> {
        View { frozen: self.frozen, recall: self.recall, ..View::new(turns, &str::len) }
    }

    fn splice(
        &self,
        turns: &mut [Turn],
        mut edits: Vec<(PartId, Vec<Splice>)>,
        may_grow: bool,
        applied: &mut Vec<Applied>,
    ) -> usize {
        edits.sort_by_key(|(id, _)| *id);
        let (proposed, last_step) = (edits.len(), self.view(turns).last_step());
        // Splices name ranges of the text that the stage saw, so a part takes one edit.
        edits.dedup_by_key(|(id, _)| *id);
        edits.retain(|(id, splices)| self.allows(turns, *id, splices, last_step));
        let mut saved_so_far = 0;
        for (id, splices) in edits {
            let restates =
                splices.iter().any(|splice| matches!(splice.with, With::Restated { .. }));
            let targets = splices.iter().filter_map(|splice| match &splice.with {
                With::Pointer { target, .. } => Some(turns[target.turn].origin),
                _ => None,
            });
            let targets = targets.collect();
            let turn = &mut turns[id.turn];
            let part = &mut turn.parts[id.part];
            let Some(new) = self.spliced(part, splices) else { continue };
            let saved = part.text.tokens().cast_signed() - new.tokens().cast_signed();
            let pays = may_grow || saved + if restates { saved_so_far } else { 0 } > 0;
            if !pays || !self.patterns.survive(&part.text, &new) {
                continue;
            }
            saved_so_far += saved;
            let before = std::mem::replace(&mut part.text, new);
            part.thinned |= self.phase == Phase::History;
            applied.push(Applied {
                origin: turn.origin,
                part: id.part,
                before: Some(before),
                after: Some(part.text.clone()),
                saved,
                drops_turn: false,
                targets,
            });
        }
        proposed - applied.len()
    }

    fn spliced(&self, part: &Part, splices: Vec<Splice>) -> Option<Text> {
        let old = &part.text;
        let count = |new: &str| self.encoding.recount(old, old.tokens(), new);
        let new = old.spliced(splices, self.recall, count).filter(|new| !new.trim().is_empty())?;
        if !part.output.as_ref().is_some_and(|output| output.object) {
            return Some(new);
        }
        let object = ctx_wire::object_form(&new, self.encoding);
        match *object == *new {
            true => new.spliced(Vec::new(), false, |_| object.tokens()),
            false => Some(new.recast(object.to_string(), object.tokens())),
        }
    }

    fn drop(
        &self,
        turns: &mut Vec<Turn>,
        runs: Vec<Range<usize>>,
        records: Vec<(usize, String)>,
        applied: &mut Vec<Applied>,
    ) -> usize {
        if runs.is_empty() {
            return 0;
        }
        let view = self.view(turns);
        let (request, last_step) = (view.latest_request(), view.last_step());
        let must_stay = |index: usize| {
            Some(index) == request
                || turns[index].parts.iter().any(|part| {
                    (index >= last_step && part.file().is_some())
                        || self.spares_recalled(part)
                        || !self.patterns.survive(&part.text, "")
                })
        };
        let (runs, refused): (Vec<_>, Vec<_>) = coalesced(runs).into_iter().partition(|run| {
            self.phase != Phase::Reference
                && view.can_drop(run.clone())
                && !run.clone().any(must_stay)
        });
        let gaps: Vec<_> = runs.iter().map(|run| view.gap_after(run.clone())).collect();
        let mut dropped = vec![false; turns.len()];
        for (run, gap) in runs.into_iter().zip(gaps) {
            let holder = run.start.checked_sub(1).and_then(|at| turns[at].parts.last());
            let has_holder = holder.is_some_and(Part::can_hold_record);
            let record = records.iter().find(|(at, _)| has_holder && *at == run.end);
            let record = record.map(|(_, it)| self.counted(it, turns[run.start].record.as_ref()));
            let next = &mut turns[run.end];
            let without_marker = next.tokens().cast_signed();
            next.gap = gap;
            next.record = record;
            let marker = next.tokens().cast_signed() - without_marker;
            let first = applied.len();
            turns[run.clone()].iter().for_each(|turn| record_drop(turn, applied));
            applied[first].saved -= marker;
            dropped[run].fill(true);
        }
        let mut dropped = dropped.into_iter();
        turns.retain(|_| dropped.next() == Some(false));
        refused.len()
    }

    /// A record with its count. It mostly extends an `earlier` one, which is not counted again.
    fn counted(&self, record: &str, earlier: Option<&Text>) -> Text {
        /// The tokens of the colon that leads to a record.
        const LEAD: usize = 2;
        let (old, old_tokens) = earlier.map_or(("", 0), |old| (&**old, old.tokens() - LEAD));
        Text::new(record.into(), self.encoding.recount(old, old_tokens, record) + LEAD)
    }
}

/// Runs that touch are one run: each may be legal alone and their union not.
fn coalesced(mut runs: Vec<Range<usize>>) -> Vec<Range<usize>> {
    runs.sort_by_key(|run| run.start);
    runs.dedup_by(|next, run| {
        let touches = next.start <= run.end;
        if touches {
            run.end = run.end.max(next.end);
        }
        touches
    });
    runs
}

fn record_drop(turn: &Turn, applied: &mut Vec<Applied>) {
    for part in 0..turn.parts.len().max(1) {
        applied.push(Applied {
            origin: turn.origin,
            part,
            before: turn.parts.get(part).map(|part| part.text.clone()),
            after: None,
            saved: if part == 0 { turn.tokens().cast_signed() } else { 0 },
            drops_turn: part == 0,
            targets: Vec::new(),
        });
    }
}
