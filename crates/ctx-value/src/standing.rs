//! Why a unit might be needed, whatever its words are worth.

use std::hash::BuildHasher;

use ctx_core::{Kind, Role, Turn, View};
use ctx_output::is_error_line;
use ctx_text::layout::is_foreign;
use ctx_text::layout::marks::{any_of, marks};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::cues::{self, Cues};
use crate::units::is_enumerated;
use crate::{Form, Item, Policy, UnitKind, Valuation, ValuedPart, language};

/// A unit's claim to stay. Each stage says which of these it [holds](crate::Policy::hold).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It has only its value.
    Ordinary,
    /// The lead of an item in a bulleted list.
    Bullet,
    /// The lead of an item in a numbered list.
    Numbered,
    /// A code block that no later one replaces.
    Code,
    /// What later turns build on: a reply's yes or no, correction, advice or result, its closing words when
    /// the user answers them, or a list item that the user picks.
    Link,
    /// Something that the user asked once.
    Request,
    /// Anything else that the user said.
    Statement,
    /// Something that the user said which may be an instruction.
    Wish,
    /// Part of a reply that the latest message responds to.
    LastReply,
    /// Part of the newest tool results.
    Fresh,
    /// The task, a standing instruction, a correction, or an error that the user reported.
    Instruction,
    /// It cannot be removed: it is protected, the latest request, or an agent's task.
    Fixed,
}

impl Standing {
    /// How much more its words count.
    pub(crate) fn weight(self) -> f32 {
        match self {
            Self::Ordinary | Self::Fresh | Self::Fixed => 1.0,
            Self::Bullet | Self::Numbered | Self::Link => 1.3,
            Self::Code => 2.0,
            Self::Request | Self::Statement | Self::Wish => 2.0,
            Self::LastReply => 2.0,
            Self::Instruction => 4.0,
        }
    }
}

/// An opening message longer than this holds material as well as the task.
const LONGEST_TASK: usize = 300;
/// A longer message that is merely acknowledged is material for later.
const LONGEST_RULE: usize = 60;
const SHORT_ANSWER: usize = 12;

/// The turns that have a part to play.
pub(crate) struct Cast<'a> {
    pub request: Option<usize>,
    answered: &'a [usize],
    pub last_step: usize,
    task: std::ops::Range<usize>,
    has_tools: bool,
}

/// Whether the model calls a tool in this turn, or writes an action that the next turn answers.
pub(crate) fn acts(turns: &[Turn], at: usize) -> bool {
    let answered = |next: &Turn| next.parts.iter().any(|part| part.output.is_some());
    turns[at].role == Role::Assistant
        && (!turns[at].calls.is_empty() || turns.get(at + 1).is_some_and(answered))
}

/// Whether this turn makes sense only after the sentence before it.
fn answers(turn: &Turn, sentence: &str) -> bool {
    turn.parts.first().is_some_and(|part| {
        cues::is_verdict(&part.text)
            || (sentence.ends_with(['?', '？']) && part.text.tokens() <= SHORT_ANSWER)
    })
}

impl<'a> Cast<'a> {
    pub fn new(view: &View<'_>, answered: &'a [usize]) -> Self {
        let (turns, request) = (view.turns, view.latest_request());
        let is_reply = |turn: &Turn| turn.role == Role::Assistant;
        let first = turns.iter().position(Turn::is_human).unwrap_or(0);
        let opening = turns[first..].iter().take_while(|turn| !is_reply(turn)).count();
        let has_task =
            view.kind != Kind::RagDoc && turns.get(first).is_some_and(|t| t.gap.turns == 0);
        Self {
            request,
            answered,
            last_step: view.last_step(),
            task: if has_task { first..first + opening } else { 0..0 },
            has_tools: (0..turns.len()).any(|at| acts(turns, at)),
        }
    }

    /// A unit's standing, and a factor for what its wording shows.
    pub fn judge(&self, turns: &[Turn], part: &ValuedPart<'_>, index: usize) -> (Standing, f32) {
        let unit = &part.units[index];
        let (at, text) = (part.id.turn, &part.text[unit.range.clone()]);
        if part.form != Form::Prose {
            let failed = is_error_line(text);
            let standing = if at < self.last_step { Standing::Ordinary } else { Standing::Fresh };
            // Readers start at the top and look at the end, and runs of lines need fewer markers.
            let from_edge = index.min(3 * (part.units.len() - 1 - index)) as f32;
            let factor = if failed { 8.0 } else { (1.0 + from_edge / 8.0).sqrt().recip() };
            return (standing, if standing == Standing::Fresh { 4.0 * factor } else { factor });
        }
        if turns[at].role == Role::User {
            return (self.judge_user(turns, part, index), 1.0);
        }
        let cues = part.cues[index];
        let is_live =
            self.answered.contains(&at) || (at >= self.last_step && Some(at) > self.request);
        let standing = match unit.kind {
            _ if is_live => Standing::LastReply,
            UnitKind::Lead { numbered: true, .. } => Standing::Numbered,
            UnitKind::Lead { nested: false, .. } => Standing::Bullet,
            UnitKind::Code => Standing::Code,
            UnitKind::Heading | UnitKind::Sentence if is_enumerated(text) => Standing::Numbered,
            _ if cues.has(Cues::ADVICE) || (index == 0 && cues::is_verdict(text)) => Standing::Link,
            _ if cues::concludes(text) => Standing::Link,
            _ if index == 1 && cues::retracts(&part.text[part.units[0].range.clone()]) => {
                Standing::Link
            }
            _ if index + 1 == part.units.len()
                && turns.get(at + 1).is_some_and(|next| answers(next, text)) =>
            {
                Standing::Link
            }
            _ => Standing::Ordinary,
        };
        let factor = match cues {
            _ if cues.has(Cues::SIGN_OFF) => 0.4,
            _ if text.ends_with('!') && text.len() < 24 => 0.4,
            // A reply tends to give its answer first and its reasons after.
            _ if index == 0 => 1.3,
            _ => 1.0,
        };
        (standing, factor)
    }

    fn judge_user(&self, turns: &[Turn], part: &ValuedPart<'_>, index: usize) -> Standing {
        let at = part.id.turn;
        let is_task = self.task.contains(&at);
        if Some(at) == self.request || (is_task && self.has_tools) {
            return Standing::Fixed;
        }
        let Some(&cues) = part.cues.get(index) else { return Standing::Statement };
        let kind = part.units[index].kind;
        let text = &part.text[part.units[index].range.clone()];
        let reply = turns.get(at + 1).and_then(|reply| reply.parts.first());
        let is_acknowledged = || reply.is_some_and(|reply| cues::acknowledges(&reply.text));
        let has_colon = || marks(text.as_bytes(), |[byte]| any_of(byte, b":")).next().is_some();
        let reports_error = || (kind == UnitKind::Code || has_colon()) && is_error_line(text);
        if (cues.has(Cues::INSTRUCTION) && kind != UnitKind::Code)
            || (is_task && part.text.tokens() <= LONGEST_TASK)
            || (part.text.tokens() <= LONGEST_RULE
                && reply.is_some_and(|reply| cues::only_assents(&reply.text)))
            || reports_error()
        {
            Standing::Instruction
        } else if cues.has(Cues::REQUEST) && !cues.has(Cues::WISH) {
            Standing::Request
        } else if cues.has(Cues::WISH)
            || text.starts_with("No ")
            || is_acknowledged()
            || (!text.is_ascii() && is_foreign(text))
        {
            // The cues know English best, so text in another language gets the benefit of the doubt.
            Standing::Wish
        } else if text.ends_with(['?', '？']) {
            Standing::Request
        } else {
            Standing::Statement
        }
    }
}

/// The positions of the user's turns that hold the task, a standing instruction, a correction or
/// an error report.
pub fn instructing_turns(view: &View<'_>) -> Vec<usize> {
    let turns = 0..view.turns.len();
    let policy = Policy { turns, ..Policy::default() };
    let Valuation { parts, items, .. } = Valuation::unranked(view, &policy, language(view.turns));
    let instructions = items.iter().filter(|item| item.standing == Standing::Instruction);
    let mut turns: Vec<_> = instructions.map(|item| parts[item.part].id.turn).collect();
    turns.dedup();
    turns
}

/// Passes an instruction's standing on to the list or block that it introduces.
pub(crate) fn extend_instructions(part: &ValuedPart<'_>, items: &mut [Item]) {
    for (index, unit) in part.units.iter().enumerate() {
        let introduced = unit.parent.is_some_and(|parent| {
            items[parent].standing == Standing::Instruction
                && part.text[part.units[parent].range.clone()].ends_with([':', '：'])
        });
        if introduced && items[index].standing != Standing::Fixed {
            items[index].standing = Standing::Instruction;
        }
    }
}

/// Takes the standing from code blocks and lists whose lines mostly recur in later turns.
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
            let lines =
                draft.iter().flat_map(|&unit| part.text[part.units[unit].range.clone()].lines());
            let (mut all, mut recurring) = (0, 0);
            for line in lines.map(str::trim).filter(|line| !line.starts_with("```")) {
                let hash = FxBuildHasher.hash_one(line);
                all += line.len();
                recurring += if later.contains(&hash) { line.len() } else { 0 };
                own.push(hash);
            }
            if recurring as f32 >= all as f32 * 0.5 {
                for unit in draft {
                    let standing = &mut items[part.items.start + unit].standing;
                    if matches!(standing, Standing::Code | Standing::Numbered | Standing::Bullet) {
                        *standing = Standing::Ordinary;
                    }
                }
            }
        }
        later.extend(own);
    }
}
