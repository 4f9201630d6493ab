use std::ops::Range;

use ctx_core::{Edits, PartId, Role, Text, Turn, View};
use ctx_text::terms::Language;

use crate::cues::Cues;
use crate::features::{Feature, Features, NO_FEATURES, cues_of, features};
use crate::novelty::News;
use crate::picks::keep_picked;
use crate::standing::{Cast, acts, demote_superseded, extend_instructions};
use crate::{Form, Known, Question, Standing, Unit, UnitKind, rank, render, units};

/// What to value, and what outranks value.
#[derive(Clone, Debug, Default)]
pub struct Policy<'a> {
    /// The turns to value.
    pub turns: Range<usize>,
    /// Whether tool results, and the words that come with calls, are valued too.
    pub tools: bool,
    /// Standings that rank above all value, the strongest first. [`Standing::Fixed`] always does.
    pub hold: &'a [Standing],
    /// The least value, roughly in new words a token, at which a unit that is not held is ranked.
    pub bar: f32,
    /// The positions of the replies that the latest request responds to.
    pub answered: &'a [usize],
    /// Whether an exact repeat loses a held standing.
    pub repeats_first: bool,
    /// How much facts and relevance count against other words. At 1, a fact usually keeps its sentence.
    pub specifics: f32,
    /// What the turns ahead of `turns` say.
    pub known: Option<&'a Known>,
}

impl Policy<'_> {
    /// Whether all that a user says stays, so that its cues cannot matter.
    fn keeps_users_words(&self) -> bool {
        use Standing::{Instruction, Request, Statement, Wish};
        let is_held = |standing| self.hold.contains(standing);
        self.bar > 0.0
            && !self.repeats_first
            && [Instruction, Wish, Statement, Request].iter().all(is_held)
    }
}

/// An editable part and its units.
pub struct ValuedPart<'a> {
    /// Where it is.
    pub id: PartId,
    /// Its text.
    pub text: &'a Text,
    /// How it was split.
    pub form: Form,
    /// Its units.
    pub units: &'a [Unit],
    /// Their positions in [`Valuation::items`].
    pub items: Range<usize>,
    pub(crate) features: &'a Features,
    /// For each unit of prose, or none if they cannot matter.
    pub(crate) cues: &'a [Cues],
    pub(crate) is_request: bool,
}

/// A unit's place in the valuation.
#[derive(Clone, Debug)]
pub struct Item {
    /// Its part's position in [`Valuation::parts`].
    pub part: usize,
    /// The item that must stay if this one does.
    pub parent: Option<usize>,
    /// An estimate: its share of its part's tokens.
    pub tokens: f32,
    /// Its claim to stay.
    pub standing: Standing,
    /// Its unit's kind.
    pub kind: UnitKind,
    /// How much its words count, by who said them and when.
    pub(crate) weight: f32,
    /// Whether it warns or sets a condition, which matters even when its words are not new.
    pub(crate) warns: bool,
}

/// The units of a conversation, ranked.
pub struct Valuation<'a> {
    /// The parts that were valued, in order.
    pub parts: Vec<ValuedPart<'a>>,
    /// Their units, in order.
    pub items: Vec<Item>,
    /// The items that are held or reach the bar, the most needed first and each after its parent.
    pub ranking: Vec<usize>,
}

/// The language of a conversation, by its opening turns.
pub fn language(turns: &[Turn]) -> Language {
    let parts = turns.iter().filter(|turn| turn.role != Role::System).flat_map(|turn| &turn.parts);
    Language::detect(parts.filter(|part| part.output.is_none()).map(|part| &*part.text))
}

impl<'a> Valuation<'a> {
    /// Splits, weighs and ranks the editable parts that the policy covers.
    pub fn new(view: &View<'a>, policy: &Policy<'_>) -> Self {
        Self::for_question(view, policy, Question::of(view).as_ref())
    }

    pub(crate) fn for_question(
        view: &View<'a>,
        policy: &Policy<'_>,
        question: Option<&Question>,
    ) -> Self {
        let language = question.map_or_else(|| language(view.turns), |question| question.language);
        let mut valuation = Self::unranked(view, policy, language);
        demote_superseded(&valuation.parts, &mut valuation.items);
        keep_picked(view.turns, view.latest_request(), &valuation.parts, &mut valuation.items);
        let relevance = question.map(|question| question.relevance(&valuation));
        valuation.ranking = rank::rank(&valuation, policy, &relevance.unwrap_or_default());
        valuation
    }

    pub(crate) fn unranked(view: &View<'a>, policy: &Policy<'_>, language: Language) -> Self {
        let cast = Cast::new(view, policy.answered);
        let is_valued = |at: usize, index: usize| {
            let (turn, part) = (&view.turns[at], &view.turns[at].parts[index]);
            // An action written as text is a call's arguments, which are never edited.
            let is_arguments = acts(view.turns, at)
                && (!policy.tools || turn.calls.iter().all(|call| call.name.is_empty()));
            let just_read = at >= cast.last_step && part.file().is_some();
            view.can_edit(PartId { turn: at, part: index })
                && !(is_arguments || just_read)
                && (policy.tools || Form::of(part) == Form::Prose)
        };
        // One analysis of all texts after another is quicker than all analyses of one text after
        // another: each keeps its code and tables in the processor's caches.
        let (mut parts, mut count) = (Vec::with_capacity(policy.turns.len()), 0);
        for at in policy.turns.clone() {
            for (index, part) in
                view.turns[at].parts.iter().enumerate().filter(|(index, _)| is_valued(at, *index))
            {
                let (text, form) = (&part.text, Form::of(part));
                let (id, units) = (PartId { turn: at, part: index }, units(text, form));
                let items = count..count + units.len();
                let is_request = Some(at) == cast.request && form == Form::Prose;
                count = items.end;
                parts.push(ValuedPart {
                    id,
                    text,
                    form,
                    units,
                    items,
                    features: &NO_FEATURES,
                    cues: &[],
                    is_request,
                });
            }
        }
        for part in &mut parts {
            part.features = features(part.text, part.form, language);
        }
        let keeps_users_words = policy.keeps_users_words();
        for part in parts.iter_mut().filter(|part| part.form == Form::Prose) {
            let speaker = view.turns[part.id.turn].role;
            if !(keeps_users_words && speaker == Role::User) {
                part.cues = cues_of(part.text, speaker);
            }
        }
        let mut valuation = Self {
            parts: Vec::with_capacity(parts.len()),
            items: Vec::with_capacity(count),
            ranking: Vec::new(),
        };
        let mut stamp = None;
        parts.into_iter().for_each(|part| valuation.add(view, &cast, part, &mut stamp));
        valuation
    }

    fn add(
        &mut self,
        view: &View<'_>,
        cast: &Cast<'_>,
        part: ValuedPart<'a>,
        stamp: &mut Option<usize>,
    ) {
        let start = part.items.start;
        let tokens_per_byte = part.text.tokens() as f32 / part.text.len().max(1) as f32;
        let weight = turn_weight(view.turns, part.id.turn, part.form);
        for (index, unit) in part.units.iter().enumerate() {
            let (standing, factor) = cast.judge(view.turns, &part, index);
            let end = part.units.get(index + 1).map_or(unit.range.end, |next| next.range.start);
            let is_stamp = unit.kind == UnitKind::Stamp;
            self.items.push(Item {
                part: self.parts.len(),
                parent: unit
                    .parent
                    .filter(|&parent| !part.units[parent].is_gap())
                    .map(|parent| start + parent)
                    .or(stamp.filter(|_| !is_stamp && !part.is_request)),
                tokens: (end - unit.range.start) as f32 * tokens_per_byte,
                standing,
                kind: unit.kind,
                weight: weight * factor,
                warns: part
                    .cues
                    .get(index)
                    .is_some_and(|cues| cues.has(Cues::CAUTION) || cues.has(Cues::CONDITION)),
            });
            if is_stamp {
                *stamp = Some(start + index);
            }
        }
        for span in (view.protected)(part.text) {
            let first = part.units.partition_point(|unit| unit.range.end <= span.start);
            let touched = part.units[first..].iter().take_while(|unit| unit.range.start < span.end);
            for item in &mut self.items[start + first..][..touched.count()] {
                item.standing = Standing::Fixed;
            }
        }
        extend_instructions(&part, &mut self.items[start..]);
        self.parts.push(part);
    }

    /// The unit behind an item.
    pub fn unit(&self, item: usize) -> &'a Unit {
        let part = &self.parts[self.items[item].part];
        &part.units[item - part.items.start]
    }

    pub(crate) fn features(&self, item: usize) -> &'a [Feature] {
        let part = &self.parts[self.items[item].part];
        part.features.of_unit(item - part.items.start)
    }

    pub(crate) fn bound(&self, item: usize) -> News {
        let part = &self.parts[self.items[item].part];
        part.features.bound(item - part.items.start)
    }

    /// A part's text with only the items that `keep` marks, or `None` if all are marked.
    pub fn render(&self, part: &ValuedPart<'_>, keep: &[bool]) -> Option<String> {
        render(part.text, part.form, part.units, |unit| keep[part.items.start + unit])
    }

    /// The replacements that leave only the marked items.
    pub fn edits(&self, keep: &[bool]) -> Edits {
        self.parts.iter().filter_map(|part| Some((part.id, self.render(part, keep)?))).collect()
    }
}

/// Newer turns count for more. Text counts for less when keeping it also keeps a large call or image.
fn turn_weight(turns: &[Turn], at: usize, form: Form) -> f32 {
    let age = (turns.len() - 1 - at) as f32;
    let turn = &turns[at];
    let call = turn.parts.iter().find_map(|part| part.output.as_ref()?.call.as_ref());
    let burden = (turn.fixed_tokens + call.map_or(0, |call| call.arguments.len() / 4)) as f32;
    let text = (turn.tokens() - turn.fixed_tokens) as f32 + 200.0;
    let recency = match form {
        Form::Prose => 1.0 + 2.0 / (age + 4.0),
        Form::Output => 0.2 + 6.0 / (age + 6.0),
    };
    recency * text / (text + burden)
}
