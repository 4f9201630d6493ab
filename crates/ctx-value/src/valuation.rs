//! Splits, weighs and ranks the parts of a conversation.

use ctx_core::{PartId, Turn, View};
use ctx_output::is_text_action;
use ctx_text::lists::Language;

use crate::features::features;
use crate::items::{Item, Valuation, ValuedPart};
use crate::picks::keep_picked;
use crate::policy::{Policy, Priority};
use crate::priority::{Judge, demote_superseded, extend_instructions};
use crate::question::{Question, language};
use crate::rank::rank;
use crate::relevance::relevance;
use crate::units::{Form, UnitKind, units};

/// Values the editable parts that the policy covers, for the latest request.
pub fn value<'a>(view: &View<'a>, policy: &Policy<'_>) -> Valuation<'a> {
    value_for(view, policy, Question::of(view).as_ref())
}

pub(crate) fn value_for<'a>(
    view: &View<'a>,
    policy: &Policy<'_>,
    question: Option<&Question>,
) -> Valuation<'a> {
    let language = question.map_or_else(|| language(view.turns), |question| question.language);
    let mut valuation = unranked(view, policy, language);
    demote_superseded(&valuation.parts, &mut valuation.items);
    keep_picked(view.turns, view.latest_request(), &valuation.parts, &mut valuation.items);
    let relevance = question.map(|question| relevance(question, &valuation));
    valuation.ranking = rank(&valuation, policy, &relevance.unwrap_or_default());
    valuation
}

/// The positions of the user's turns that hold the task, a standing instruction, a correction or
/// an error report.
pub fn instructing_turns(view: &View<'_>) -> Vec<usize> {
    let policy = Policy { turns: 0..view.turns.len(), ..Policy::default() };
    let Valuation { parts, items, .. } = unranked(view, &policy, language(view.turns));
    let instructions = items.iter().filter(|item| item.priority == Priority::Instruction);
    let mut turns: Vec<_> = instructions.map(|item| parts[item.part].id.turn).collect();
    turns.dedup();
    turns
}

fn unranked<'a>(view: &View<'a>, policy: &Policy<'_>, language: Language) -> Valuation<'a> {
    let judge = Judge::new(view, policy);
    let mut valuation = Valuation { parts: Vec::new(), items: Vec::new(), ranking: Vec::new() };
    // The date line in force, which later turns depend on too.
    let mut stamp = None;
    for at in policy.turns.clone() {
        let turn = &view.turns[at];
        // An action written as text is a call's arguments, which are never edited.
        if is_text_action(turn) || (!policy.tools && !turn.calls.is_empty()) {
            continue;
        }
        let weight = turn_weight(view.turns, at);
        for (index, part) in turn.parts.iter().enumerate() {
            let (id, text, form) = (PartId { turn: at, part: index }, &part.text, Form::of(part));
            let just_read = at >= judge.last_step && part.file().is_some();
            if !view.can_edit(id) || just_read || (form == Form::Output && !policy.tools) {
                continue;
            }
            let (units, start) = (units(text, form), valuation.items.len());
            let part = ValuedPart {
                id,
                text,
                form,
                units,
                items: start..start + units.len(),
                features: features(text, form, language),
                is_request: Some(at) == judge.request && form == Form::Prose,
            };
            add_items(&mut valuation, &part, &judge, weight(form), &mut stamp);
            protect(view, &part, &mut valuation.items[start..]);
            extend_instructions(&part, &mut valuation.items[start..]);
            valuation.parts.push(part);
        }
    }
    valuation
}

fn add_items(
    valuation: &mut Valuation<'_>,
    part: &ValuedPart<'_>,
    judge: &Judge<'_>,
    weight: f32,
    stamp: &mut Option<usize>,
) {
    let tokens_per_byte = part.text.tokens() as f32 / part.text.len().max(1) as f32;
    let signals = judge.signals(part);
    for (index, unit) in part.units.iter().enumerate() {
        let signals = signals.get(index).copied();
        let (priority, factor) = judge.judge(part, index, signals);
        let end = part.units.get(index + 1).map_or(unit.range.end, |next| next.range.start);
        let is_stamp = unit.kind == UnitKind::Stamp;
        let parent = unit.parent.filter(|&parent| !part.units[parent].is_gap());
        valuation.items.push(Item {
            part: valuation.parts.len(),
            parent: parent
                .map(|parent| part.items.start + parent)
                .or(stamp.filter(|_| !is_stamp && !part.is_request)),
            tokens: (end - unit.range.start) as f32 * tokens_per_byte,
            priority,
            kind: unit.kind,
            weight: weight * factor,
            warns: signals.is_some_and(|signals| signals.warns),
        });
        if is_stamp {
            *stamp = Some(part.items.start + index);
        }
    }
}

fn protect(view: &View<'_>, part: &ValuedPart<'_>, items: &mut [Item]) {
    for span in (view.protected)(part.text) {
        let first = part.units.partition_point(|unit| unit.range.end <= span.start);
        let touched = part.units[first..].iter().take_while(|unit| unit.range.start < span.end);
        for item in &mut items[first..][..touched.count()] {
            item.priority = Priority::Fixed;
        }
    }
}

/// Newer turns count for more. Text counts for less when keeping it also keeps a large call or image.
fn turn_weight(turns: &[Turn], at: usize) -> impl Fn(Form) -> f32 {
    let (turn, age) = (&turns[at], (turns.len() - 1 - at) as f32);
    let call = turn.parts.iter().find_map(|part| part.output.as_ref()?.call.as_ref());
    let burden = (turn.fixed_tokens + call.map_or(0, |call| call.arguments.len() / 4)) as f32;
    let text = (turn.tokens() - turn.fixed_tokens) as f32 + 200.0;
    move |form| {
        let recency = match form {
            Form::Prose => 1.0 + 2.0 / (age + 4.0),
            Form::Output => 0.2 + 6.0 / (age + 6.0),
        };
        recency * text / (text + burden)
    }
}
