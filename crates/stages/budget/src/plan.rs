//! Starts from the smallest legal request and puts back the best units while they fit.

use std::ops::Range;

use ctx_core::{Edits, Gap, Role, View, marker, total_tokens};
use ctx_text::layout::has_fixed_form;
use ctx_value::{Group, Priority, Valuation};

/// What to keep, with a running estimate of its size.
pub(crate) struct Plan<'p, 'a> {
    view: &'p View<'a>,
    valuation: &'p Valuation<'a>,
    groups: &'p [Group],
    /// For each turn, the innermost group that holds it.
    group_of: Vec<usize>,
    /// For each group, the tokens of its own turns when no more is left of them than must be.
    shells: Vec<f32>,
    open: Vec<bool>,
    /// For each item, whether it stays if its turn does.
    keep: Vec<bool>,
    size: f32,
    /// The tokens of a marker within a text, and of one for dropped turns.
    marker: f32,
    drop_marker: f32,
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
        for item in (0..plan.keep.len()).filter(|&i| valuation.items[i].priority == Priority::Fixed)
        {
            plan.take(item);
        }
        for &item in &valuation.ranking {
            let supported = valuation.items[item].parent.is_none_or(|parent| plan.has(parent));
            if !plan.has(item) && supported && plan.size + plan.cost(item) <= allowance {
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
        let marker = marker::tokens(view.recall) as f32;
        let keep = least_left(view, valuation);
        for part in &valuation.parts {
            let kept = part.items.clone().filter(|&item| keep[item]);
            let runs = keep[part.items.clone()].chunk_by(|a, b| a == b);
            shells[group_of[part.id.turn]] +=
                kept.map(|item| valuation.items[item].tokens).sum::<f32>()
                    + runs.filter(|run| !run[0]).count() as f32 * marker
                    - part.text.tokens() as f32;
        }
        let drop_marker = Gap { turns: 1, dialogue: true, recall: view.recall }.tokens() as f32;
        let open = vec![false; groups.len()];
        Self {
            view,
            valuation,
            groups,
            group_of,
            shells,
            open,
            keep,
            size: drop_marker,
            marker,
            drop_marker,
        }
    }

    fn has(&self, item: usize) -> bool {
        self.keep[item] && self.open[self.group_of_item(item)]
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
        self.shells[index] + gaps * self.drop_marker + parent.map_or(0.0, |p| self.opening_cost(p))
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
        if self.keep[index] { 0.0 } else { item.tokens + gaps * self.marker }
    }

    fn cost(&self, item: usize) -> f32 {
        self.unit_cost(item) + self.opening_cost(self.group_of_item(item))
    }

    fn take(&mut self, item: usize) {
        self.open(self.group_of_item(item));
        self.size += self.unit_cost(item);
        self.keep[item] = true;
    }

    /// Whether every unit of this priority is kept.
    pub fn keeps_all(&self, priority: Priority) -> bool {
        let mut ranked = self.valuation.ranking.iter();
        ranked.all(|&item| self.has(item) || self.valuation.items[item].priority != priority)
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
            let splices = part.cut(&self.keep);
            let text = (!splices.is_empty()).then(|| view.spliced(part.id, &splices)).flatten();
            let saved = text.map_or(0, |text| part.text.tokens().saturating_sub(text.tokens()));
            if saved > 0 {
                size -= saved;
                edits.splice.push((part.id, splices));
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

/// The items that stay as long as their turn does, so that no turn is left as a bare marker and no
/// reply teaches the model a broken form.
fn least_left(view: &View<'_>, valuation: &Valuation<'_>) -> Vec<bool> {
    let mut keep = vec![false; valuation.items.len()];
    let mut best = vec![None; valuation.parts.len()];
    // An item ranks after its parent, so each part's first is one that can stand alone.
    for &item in valuation.ranking.iter().rev() {
        let own = &valuation.items[item];
        if !own.kind.is_frame() {
            best[own.part] = Some(item);
        }
    }
    for (part, best) in valuation.parts.iter().zip(best) {
        let is_reply = view.turns[part.id.turn].role == Role::Assistant;
        match best.filter(|_| !is_reply) {
            Some(best) => {
                let own = valuation.lineage(best).take_while(|item| part.items.contains(item));
                own.for_each(|item| keep[item] = true);
            }
            None if is_reply && has_fixed_form(part.text) => keep[part.items.clone()].fill(true),
            None => keep[part.opening()].fill(true),
        }
    }
    keep
}
