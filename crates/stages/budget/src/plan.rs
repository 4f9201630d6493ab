//! Starts from the smallest legal request and puts back the best units while they fit.

use std::ops::Range;

use ctx_core::{Edits, View, total_tokens};
use ctx_value::{Form, Group, Standing, Valuation, ValuedPart};

/// What to keep, with a running estimate of its size.
pub(crate) struct Plan<'p, 'a> {
    view: &'p View<'a>,
    valuation: &'p Valuation<'a>,
    groups: &'p [Group],
    /// For each turn, the innermost group that holds it.
    group_of: Vec<usize>,
    /// For each group, the tokens of its own turns when all their units are gone.
    shells: Vec<f32>,
    open: Vec<bool>,
    keep: Vec<bool>,
    size: f32,
}

const DROP_MARKER: f32 = 8.0;

fn marker_tokens(part: &ValuedPart<'_>) -> f32 {
    if part.form == Form::Prose { 1.5 } else { 8.0 }
}

impl<'p, 'a> Plan<'p, 'a> {
    /// The best plan within `allowance`, or the smallest one if none is.
    pub fn fill(
        view: &'p View<'a>,
        valuation: &'p Valuation<'a>,
        groups: &'p [Group],
        allowance: f32,
    ) -> Self {
        let mut plan = Self::empty(view, valuation, groups);
        for group in (0..groups.len()).filter(|&group| !groups[group].droppable) {
            plan.open(group);
        }
        // A fixed unit is kept even without its parent, so that the smallest plan is the smallest.
        for item in (0..plan.keep.len()).filter(|&i| valuation.items[i].standing == Standing::Fixed)
        {
            plan.take(item);
        }
        for &item in &valuation.ranking {
            let supported = valuation.items[item].parent.is_none_or(|parent| plan.keep[parent]);
            if !plan.keep[item] && supported && plan.size + plan.cost(item) <= allowance {
                plan.take(item);
            }
        }
        // Calls and images have no units to speak for them.
        for group in (0..groups.len()).rev() {
            let turns = &view.turns[groups[group].turns.clone()];
            let is_silent = || turns.iter().any(|turn| turn.has_media || turn.parts.is_empty());
            if plan.size + plan.opening_cost(group) <= allowance && is_silent() {
                plan.open(group);
            }
        }
        plan
    }

    fn empty(view: &'p View<'a>, valuation: &'p Valuation<'a>, groups: &'p [Group]) -> Self {
        let mut group_of = vec![0; view.turns.len()];
        for (index, group) in groups.iter().enumerate() {
            group_of[group.turns.clone()].fill(index);
        }
        let mut shells = vec![0.0; groups.len()];
        for (turn, &group) in view.turns.iter().zip(&group_of) {
            shells[group] += (turn.tokens() - turn.gap.tokens()) as f32;
        }
        for part in &valuation.parts {
            shells[group_of[part.id.turn]] += marker_tokens(part) - part.text.tokens() as f32;
        }
        let (open, keep) = (vec![false; groups.len()], vec![false; valuation.items.len()]);
        Self { view, valuation, groups, group_of, shells, open, keep, size: DROP_MARKER }
    }

    fn is_dropped(&self, turn: usize) -> bool {
        self.group_of.get(turn).is_some_and(|&group| !self.open[group])
    }

    /// What it costs to bring a group back: it may split a gap in two, or close one.
    fn opening_cost(&self, index: usize) -> f32 {
        if self.open[index] {
            return 0.0;
        }
        let Group { turns, parent, .. } = &self.groups[index];
        let beside = [turns.start.wrapping_sub(1), turns.end].map(|turn| self.is_dropped(turn));
        let has_steps = self.groups.get(index + 1).is_some_and(|next| next.parent == Some(index));
        let gaps = f32::from(u8::from(beside[0]) + u8::from(beside[1]) + u8::from(has_steps)) - 1.0;
        self.shells[index] + gaps * DROP_MARKER + parent.map_or(0.0, |p| self.opening_cost(p))
    }

    fn open(&mut self, group: usize) {
        if let Some(parent) = self.groups[group].parent {
            self.open(parent);
        }
        self.size += self.opening_cost(group);
        self.open[group] = true;
    }

    fn group_of_item(&self, item: usize) -> usize {
        self.group_of[self.valuation.parts[self.valuation.items[item].part].id.turn]
    }

    fn unit_cost(&self, index: usize) -> f32 {
        let item = &self.valuation.items[index];
        let part = &self.valuation.parts[item.part];
        let is_gap = |at: usize| u8::from(part.items.contains(&at) && !self.keep[at]);
        let gaps = f32::from(is_gap(index.wrapping_sub(1)) + is_gap(index + 1)) - 1.0;
        item.tokens + gaps * marker_tokens(part)
    }

    fn cost(&self, item: usize) -> f32 {
        self.unit_cost(item) + self.opening_cost(self.group_of_item(item))
    }

    fn take(&mut self, item: usize) {
        self.open(self.group_of_item(item));
        self.size += self.unit_cost(item);
        self.keep[item] = true;
    }

    /// Whether every unit of this standing is kept.
    pub fn keeps_all(&self, standing: Standing) -> bool {
        let mut ranked = self.valuation.ranking.iter();
        ranked.all(|&item| self.keep[item] || self.valuation.items[item].standing != standing)
    }

    /// The edits, and the exact size that they leave.
    pub fn carry_out(&self) -> (Edits, usize) {
        let view = self.view;
        let mut edits = Edits::default();
        let mut size = total_tokens(view.turns);
        for run in self.dropped_runs() {
            let gap = view.gap_after(run.clone());
            size += gap.tokens();
            size -= total_tokens(&view.turns[run.clone()]) + view.turns[run.end].gap.tokens();
            edits.drop.push(run);
        }
        for part in self.valuation.parts.iter().filter(|part| !self.is_dropped(part.id.turn)) {
            let Some(text) = self.valuation.render(part, &self.keep) else { continue };
            let saved = part.text.tokens().saturating_sub((view.count)(&text));
            if saved > 0 {
                size -= saved;
                edits.replace.push((part.id, text));
            }
        }
        (edits, size)
    }

    fn dropped_runs(&self) -> Vec<Range<usize>> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for turn in (0..self.view.turns.len()).filter(|&turn| self.is_dropped(turn)) {
            match runs.last_mut().filter(|run| run.end == turn) {
                Some(run) => run.end += 1,
                None => runs.push(turn..turn + 1),
            }
        }
        runs
    }
}
