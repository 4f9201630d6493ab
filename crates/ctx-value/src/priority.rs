//! Gives each unit its [`Priority`].

use std::hash::BuildHasher;
use std::ops::Range;

use ctx_core::{Kind, Role, Turn, View};
use ctx_output::{is_error_line, must_stay};
use ctx_text::terms::is_foreign;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::items::{Item, ValuedPart};
use crate::policy::{Policy, Priority};
use crate::signals::{self, ACKNOWLEDGEMENT, RETRACTION, Signals, VERDICT, has_lists};
use crate::units::{Form, UnitKind, is_enumerated};

/// In tokens. An opening message longer than this holds material as well as the task.
const LONGEST_TASK: usize = 300;
/// A longer message that is merely acknowledged is material for later.
const LONGEST_RULE: usize = 60;
/// A message no longer than this makes sense only after the question that it answers.
const SHORT_ANSWER: usize = 12;

/// How much more an error line counts than its context, and the closing line than the others.
const VERDICT_FACTOR: f32 = 12.0;

/// Judges units by their wording and by where their turn stands.
pub(crate) struct Judge<'a> {
    turns: &'a [Turn],
    policy: &'a Policy<'a>,
    pub request: Option<usize>,
    pub last_step: usize,
    /// The user's opening turns.
    task: Range<usize>,
    has_tools: bool,
}

impl<'a> Judge<'a> {
    pub fn new(view: &View<'a>, policy: &'a Policy<'a>) -> Self {
        let turns = view.turns;
        let first = turns.iter().position(Turn::is_human).unwrap_or(0);
        let opening = turns[first..].iter().take_while(|turn| turn.role != Role::Assistant).count();
        let has_task =
            view.kind != Kind::RagDoc && turns.get(first).is_some_and(|t| t.gap.turns == 0);
        Self {
            turns,
            policy,
            request: view.latest_request(),
            last_step: view.last_step(),
            task: if has_task { first..first + opening } else { 0..0 },
            has_tools: turns.iter().any(|turn| !turn.calls.is_empty()),
        }
    }

    fn is_wanted_whole(&self, reply: usize) -> bool {
        self.policy.whole.binary_search(&reply).is_ok()
            || (reply >= self.last_step && Some(reply) > self.request)
    }

    /// The signals of each of a part's units, or none if they cannot matter.
    pub fn signals<'t>(&self, part: &ValuedPart<'t>) -> &'t [Signals] {
        use Priority::{Instruction, Request, Statement, WholeReply, Wish};
        let speaker = self.turns[part.id.turn].role;
        let all_stays = match speaker {
            Role::User => self.policy.keeps(&[Instruction, Wish, Statement, Request]),
            _ => self.policy.keeps(&[WholeReply]) && self.is_wanted_whole(part.id.turn),
        };
        if all_stays || part.form == Form::Output {
            &[]
        } else {
            signals::signals(part.text, speaker)
        }
    }

    /// A unit's priority, and a factor for the worth of its words.
    pub fn judge(
        &self,
        part: &ValuedPart<'_>,
        index: usize,
        signals: Option<Signals>,
    ) -> (Priority, f32) {
        match (part.form, self.turns[part.id.turn].role) {
            (Form::Output, _) => self.judge_output(part, index),
            (Form::Prose, Role::User) => (self.judge_user(part, index, signals), 1.0),
            (Form::Prose, _) => self.judge_reply(part, index, signals.unwrap_or_default()),
        }
    }

    fn judge_output(&self, part: &ValuedPart<'_>, index: usize) -> (Priority, f32) {
        let from_end = part.units.len() - 1 - index;
        let is_outcome = must_stay(part.text, part.units[index].range.clone());
        // Readers start at the top and look at the end, and runs of lines need fewer markers. Of
        // several failures, the last is the verdict.
        let factor = match is_outcome {
            true => {
                let is_failure = is_error_line(part.unit_text(index));
                let says =
                    [is_failure, from_end == 0].map(|it| if it { VERDICT_FACTOR } else { 1.0 });
                (8.0 + 64.0 / (1 + from_end) as f32) * says[0] * says[1]
            }
            false => (1.0 + index.min(3 * from_end) as f32 / 8.0).sqrt().recip(),
        };
        match part.id.turn < self.last_step {
            true => (Priority::Ordinary, factor),
            false => (if is_outcome { Priority::Outcome } else { Priority::Fresh }, 4.0 * factor),
        }
    }

    fn judge_reply(
        &self,
        part: &ValuedPart<'_>,
        index: usize,
        signals: Signals,
    ) -> (Priority, f32) {
        let text = part.unit_text(index);
        let is_answered = || {
            let next = self.turns.get(part.id.turn + 1).and_then(|next| next.parts.first());
            next.is_some_and(|next| {
                VERDICT.opens(&next.text)
                    || (text.ends_with(['?', '？']) && next.text.tokens() <= SHORT_ANSWER)
            })
        };
        let is_built_on = || {
            signals.advises
                || signals::concludes(text)
                || (index == 0 && VERDICT.opens(text))
                || (index == 1 && RETRACTION.is_in(part.unit_text(0)))
                || (index + 1 == part.units.len() && is_answered())
        };
        let priority = match part.units[index].kind {
            _ if self.is_wanted_whole(part.id.turn) => Priority::WholeReply,
            UnitKind::Lead { numbered, nested } if numbered || !nested => Priority::Lead,
            UnitKind::Code => Priority::Code,
            UnitKind::Heading | UnitKind::Sentence if is_enumerated(text) => Priority::Lead,
            _ if is_built_on() => Priority::BuiltOn,
            _ => Priority::Ordinary,
        };
        let is_exclamation = text.ends_with('!') && text.len() < 24;
        let factor = match index {
            _ if signals.signs_off || is_exclamation => 0.4,
            // A reply tends to give its answer first and its reasons after.
            0 => 1.3,
            _ => 1.0,
        };
        (priority, factor)
    }

    fn judge_user(
        &self,
        part: &ValuedPart<'_>,
        index: usize,
        signals: Option<Signals>,
    ) -> Priority {
        let at = part.id.turn;
        let is_task = self.task.contains(&at);
        if Some(at) == self.request || (is_task && self.has_tools) {
            return Priority::Fixed;
        }
        let Some(signals) = signals else { return Priority::Statement };
        let (text, is_code) = (part.unit_text(index), part.units[index].kind == UnitKind::Code);
        let reply = self.turns.get(at + 1).and_then(|reply| reply.parts.first());
        let reply = reply.map_or("", |reply| &reply.text);
        if signals.instructs
            || (is_task && part.text.tokens() <= LONGEST_TASK)
            || (part.text.tokens() <= LONGEST_RULE && signals::only_assents(reply))
            || ((is_code || text.contains(':')) && is_error_line(text))
        {
            Priority::Instruction
        } else if signals.requests && !signals.wishes {
            Priority::Request
        } else if signals.wishes
            || ACKNOWLEDGEMENT.opens(reply)
            // The lists know English best, so other text gets the benefit of the doubt.
            || (!text.is_ascii() && is_foreign(text))
            || !has_lists(part.text)
        {
            Priority::Wish
        } else if text.ends_with(['?', '？']) {
            Priority::Request
        } else {
            Priority::Statement
        }
    }
}

/// Passes an instruction's priority on to the list or block that it introduces.
pub(crate) fn extend_instructions(part: &ValuedPart<'_>, items: &mut [Item]) {
    for (index, unit) in part.units.iter().enumerate() {
        let introduced = unit.parent.is_some_and(|parent| {
            items[parent].priority == Priority::Instruction
                && part.unit_text(parent).ends_with([':', '：'])
        });
        if introduced && items[index].priority != Priority::Fixed {
            items[index].priority = Priority::Instruction;
        }
    }
}

/// Takes the priority from code blocks and lists whose lines mostly recur in later turns.
pub(crate) fn demote_superseded(parts: &[ValuedPart<'_>], items: &mut [Item]) {
    let mut later = FxHashSet::default();
    let has_draft = |part: &&ValuedPart<'_>| {
        part.units.iter().any(|unit| matches!(unit.kind, UnitKind::Code | UnitKind::Lead { .. }))
    };
    for part in parts.iter().rev().filter(has_draft) {
        let of_kind = |wanted: fn(UnitKind) -> bool| {
            (0..part.units.len()).filter(move |&unit| wanted(part.units[unit].kind))
        };
        let blocks = of_kind(|kind| kind == UnitKind::Code).map(|unit| vec![unit]);
        let leads = of_kind(|kind| matches!(kind, UnitKind::Lead { .. })).collect();
        let mut own = Vec::new();
        for draft in blocks.chain([leads]) {
            let lines = draft.iter().flat_map(|&unit| part.unit_text(unit).lines());
            let (mut all, mut recurring) = (0, 0);
            for line in lines.map(str::trim).filter(|line| !line.starts_with("```")) {
                let hash = FxBuildHasher.hash_one(line);
                all += line.len();
                recurring += if later.contains(&hash) { line.len() } else { 0 };
                own.push(hash);
            }
            if recurring as f32 >= all as f32 * 0.5 {
                for unit in draft {
                    let priority = &mut items[part.items.start + unit].priority;
                    if matches!(priority, Priority::Code | Priority::Lead) {
                        *priority = Priority::Ordinary;
                    }
                }
            }
        }
        later.extend(own);
    }
}
