//! The one place where edits are applied, and so where the guarantees are enforced.

use std::collections::BTreeSet;
use std::ops::Range;

use ctx_core::{Edits, PartId, Phase, Text, Turn, View};
use ctx_tokens::Encoding;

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
}

pub struct Guard<'a> {
    pub phase: Phase,
    pub frozen: usize,
    pub encoding: Encoding,
    pub patterns: &'a Patterns,
}

impl Guard<'_> {
    /// Applies the edits that keep the guarantees, and says how many it refused.
    pub fn apply(&self, turns: &mut Vec<Turn>, edits: Edits) -> (Vec<Applied>, usize) {
        let is_empty = edits.replace.is_empty() && edits.drop.is_empty();
        let before = (edits.together && !is_empty).then(|| turns.clone());
        let mut applied = Vec::new();
        let mut refused = self.replace(turns, edits.replace, edits.together, &mut applied);
        refused += self.drop(turns, edits.drop, &mut applied);
        let saved: isize = applied.iter().map(|edit| edit.saved).sum();
        if let Some(before) = before.filter(|_| refused > 0 || saved <= 0) {
            *turns = before;
            refused += applied.drain(..).len();
        }
        (applied, refused)
    }

    fn view<'a>(&self, turns: &'a [Turn]) -> View<'a> {
        View { frozen: self.frozen, ..View::new(turns, &str::len) }
    }

    fn replace(
        &self,
        turns: &mut [Turn],
        mut replacements: Vec<(PartId, String)>,
        may_grow: bool,
        applied: &mut Vec<Applied>,
    ) -> usize {
        replacements.sort_by_key(|(id, _)| *id);
        let view = self.view(turns);
        let last_step = view.last_step();
        let copies = self.file_copies(&view, &replacements);
        let mut refused = 0;
        for (id, new) in replacements {
            let allowed = self.view(turns).can_edit(id) && {
                let is_file = turns[id.turn].parts[id.part].file().is_some();
                !is_file
                    || match self.phase {
                        // Whatever these stages edit is new in some request, and so just read.
                        Phase::Rewrite => false,
                        Phase::Reference => copies.contains(&id),
                        Phase::History | Phase::Budget => id.turn < last_step,
                    }
            };
            if !allowed || new.trim().is_empty() {
                refused += 1;
                continue;
            }
            let turn = &mut turns[id.turn];
            let part = &mut turn.parts[id.part];
            let is_object = part.output.as_ref().is_some_and(|output| output.object);
            let new = match is_object {
                true => ctx_wire::object_form(&new, self.encoding),
                false => edited(&part.text, new, self.encoding),
            };
            let saved = part.text.tokens().cast_signed() - new.tokens().cast_signed();
            if (saved <= 0 && !may_grow) || !self.patterns.survive(&part.text, &new) {
                refused += 1;
                continue;
            }
            let before = std::mem::replace(&mut part.text, new);
            part.thinned |= self.phase == Phase::History;
            applied.push(Applied {
                origin: turn.origin,
                part: id.part,
                before: Some(before),
                after: Some(part.text.clone()),
                saved,
                drops_turn: false,
            });
        }
        refused
    }

    /// The file reads up for replacement that have an identical, earlier copy which stays.
    fn file_copies(&self, view: &View<'_>, replacements: &[(PartId, String)]) -> BTreeSet<PartId> {
        let mut copies = BTreeSet::new();
        if self.phase != Phase::Reference || replacements.is_empty() {
            return copies;
        }
        let mut staying: BTreeSet<(usize, &str)> = BTreeSet::new();
        for (id, _, part) in view.parts().filter(|(.., part)| part.output.is_some()) {
            let key = (part.text.tokens(), &*part.text);
            if staying.contains(&key) {
                copies.insert(id);
            } else if part.file().is_some()
                || replacements.binary_search_by_key(&id, |(id, _)| *id).is_err()
            {
                staying.insert(key);
            }
        }
        copies
    }

    fn drop(
        &self,
        turns: &mut Vec<Turn>,
        runs: Vec<Range<usize>>,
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
            let marker = gap.tokens().cast_signed() - turns[run.end].gap.tokens().cast_signed();
            turns[run.end].gap = gap;
            let first = applied.len();
            turns[run.clone()].iter().for_each(|turn| record_drop(turn, applied));
            applied[first].saved -= marker;
            dropped[run].fill(true);
        }
        let mut dropped = dropped.into_iter();
        turns.retain(|_| dropped.next() == Some(false));
        refused.len()
    }
}

/// `new`, counted only where it differs from `old`.
pub fn edited(old: &Text, new: String, encoding: Encoding) -> Text {
    let tokens = encoding.recount(old, old.tokens(), &new);
    Text::new(new, tokens)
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
        });
    }
}
