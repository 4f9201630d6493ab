//! Which splices a stage may make.

use std::ops::Range;

use ctx_core::{Part, PartId, Phase, Role, Splice, Turn, With};
use ctx_output::gutter;

use super::Guard;

impl Guard<'_> {
    pub(super) fn allows(
        &self,
        turns: &[Turn],
        id: PartId,
        splices: &[Splice],
        last_step: usize,
    ) -> bool {
        let Some(part) = part_at(turns, id).filter(|_| id.turn >= self.frozen) else {
            return false;
        };
        let mut found = 0;
        (!part.locked || (part.only_passages && self.cuts_passages))
            && !self.spares_recalled(part)
            && (part.file().is_none() || self.may_edit_file(turns, id, splices, last_step))
            && splices.iter().all(|splice| self.is_true(turns, id, splice, &mut found))
    }

    /// Cutting recalled text again would send the model round in a loop.
    pub(super) fn spares_recalled(&self, part: &Part) -> bool {
        self.phase != Phase::Budget && part.output.as_ref().is_some_and(|output| output.recalled)
    }

    /// A file's content must arrive whole, and whatever `Rewrite` and `Reference` stages edit is
    /// new in some request.
    fn may_edit_file(
        &self,
        turns: &[Turn],
        id: PartId,
        splices: &[Splice],
        last_step: usize,
    ) -> bool {
        let text = &turns[id.turn].parts[id.part].text;
        let only_renumbers = |splice: &Splice| match &splice.with {
            With::Text(new) => gutter::is_renumbering(text, &splice.range, new),
            _ => false,
        };
        let points =
            |splice: &Splice| matches!(splice.with, With::Pointer { .. } | With::Echo { .. });
        let has_copy = || {
            let earlier = turns[..id.turn].iter().flat_map(|turn| &turn.parts);
            let mut earlier = earlier.chain(&turns[id.turn].parts[..id.part]);
            earlier.any(|other| other.file().is_some() && *other.text == **text)
        };
        match self.phase {
            Phase::Rewrite => splices.iter().all(only_renumbers),
            Phase::Reference => {
                splices.iter().all(|splice| points(splice) || only_renumbers(splice)) || has_copy()
            }
            Phase::History | Phase::Budget => id.turn < last_step,
        }
    }

    /// Whether what a splice says about other text is so. Restated texts tend to come in order, so
    /// the search for each starts where the last was `found`.
    fn is_true(&self, turns: &[Turn], id: PartId, splice: &Splice, found: &mut usize) -> bool {
        let part = &turns[id.turn].parts[id.part];
        match &splice.with {
            With::Text(_) | With::Gap { .. } => true,
            With::Pointer { target, range, .. } => {
                let is_earlier = (*target, range.end) <= (id, splice.range.start);
                let target = part_at(turns, *target).filter(|_| is_earlier);
                self.phase == Phase::Reference
                    && target.is_some_and(|target| repeats(part, &splice.range, target, range))
            }
            With::Echo { .. } => ctx_output::echoes_call(part, splice.range.clone()),
            With::Restated { from, text } => part_at(turns, *from).is_some_and(|source| {
                let role = turns[from.turn].role;
                let gains_no_trust = role == Role::System && source.only_passages
                    || role == turns[id.turn].role
                        && (source.output.is_none() || part.output.is_some());
                let mut has = |source: &str| {
                    let next =
                        source.get(*found..).and_then(|rest| Some(*found + rest.find(text)?));
                    next.or_else(|| source.find(text)).inspect(|at| *found = *at).is_some()
                };
                *from < id && gains_no_trust && (has(&source.text) || has(source.text.original()))
            }),
        }
    }
}

pub(super) fn part_at(turns: &[Turn], id: PartId) -> Option<&Part> {
    turns.get(id.turn)?.parts.get(id.part)
}

/// Whether a range of a part says just what a range of an earlier one says.
fn repeats(part: &Part, range: &Range<usize>, target: &Part, there: &Range<usize>) -> bool {
    let (Some(own), Some(other)) = (part.text.get(range.clone()), target.text.get(there.clone()))
    else {
        return false;
    };
    // Equal markers may hide unequal text.
    if part.text.has_marker(range.clone()) || target.text.has_marker(there.clone()) {
        return own == other && **part.text.original() == **target.text.original();
    }
    own == other
        || match part.output {
            None => own.split_whitespace().eq(other.split_whitespace()),
            Some(_) => gutter::contents_in(part, range.clone())
                .is_some_and(|own| Some(own) == gutter::contents_in(target, there.clone())),
        }
}
