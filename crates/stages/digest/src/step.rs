//! One step's way from arrival to being cut, or to going whole.

use std::ops::Range;

use ctx_core::{Edits, Part, PartId, Role, Turn, View};
use ctx_output::{Known, Payload, carries_instructions, is_error_line, payload};
use ctx_text::layout::line_texts;

use crate::files::Files;
use crate::stale::LatestReads;
use crate::tuning::{LONGEST_REMARK, MIN_BYTES, Tuning};
use crate::{narration, record, result};

/// Arguments shorter than this say where the work is.
const FOCUSED_ARGUMENTS: usize = 400;

pub struct Step {
    /// When it came, in steps.
    number: usize,
    pub origins: Range<usize>,
    /// The parts that may yet be cut, by their turn's origin and their position in it.
    uncut: Vec<(usize, usize)>,
    /// The files that its calls name.
    files: Vec<String>,
    /// Whether it may yet go whole. Until that is settled, its names do not count as visible.
    may_go: Option<bool>,
}

impl Step {
    /// Notes what may be cut later, and learns the names in what will stay.
    pub fn meet(turns: &[Turn], number: usize, known: &mut Known, files: &mut Files) -> Self {
        let (mut uncut, mut named) = (Vec::new(), Vec::new());
        for turn in turns {
            named.extend(files.note(turn, number));
            for (at, part) in turn.parts.iter().enumerate() {
                let is_recalled = part.output.as_ref().is_some_and(|output| output.recalled);
                let may_cut = (part.output.is_some() || !turn.calls.is_empty())
                    && part.text.len() >= MIN_BYTES
                    && !(part.locked || part.thinned || is_recalled || carries_instructions(part));
                if may_cut {
                    uncut.push((turn.origin, at));
                } else if turn.is_human() || turn.role == Role::System {
                    known.learn(&part.text, turn.role == Role::User);
                }
            }
        }
        let origins = turns[0].origin..turns[turns.len() - 1].origin + 1;
        Self { number, origins, uncut, files: named, may_go: None }
    }

    /// The positions of those of its turns that are still there.
    pub fn turns(&self, turns: &[Turn]) -> Range<usize> {
        let position = |origin| turns.partition_point(|turn| turn.origin < origin);
        position(self.origins.start)..position(self.origins.end)
    }
}

/// One run of the stage.
pub struct Cutter<'c, 'a> {
    pub view: &'c View<'a>,
    pub tuning: Tuning,
    /// When the newest step came.
    pub now: usize,
    pub known: &'c mut Known,
    pub files: &'c Files,
    pub reads: LatestReads<'a>,
    pub edits: Edits,
}

impl<'a> Cutter<'_, 'a> {
    /// Cuts what is ripe, and says whether there is more to wait for.
    pub fn cut(&mut self, step: &mut Step) -> bool {
        let run = step.turns(self.view.turns);
        if step.may_go.is_none() {
            step.may_go = Some(self.may_go_whole(run.clone()));
            if step.may_go == Some(false) {
                self.learn_what_stays(step, run.clone());
            }
        }
        let is_idle = !step.files.iter().any(|name| self.is_in_use(name));
        if step.may_go == Some(true) && is_idle && step.number + self.tuning.whole_age <= self.now {
            if self.can_drop(run.clone()) {
                self.drop(run);
                return false;
            }
            step.may_go = Some(false);
            self.learn_what_stays(step, run.clone());
        }
        step.uncut.retain(|&(origin, part)| {
            let Some(turn) = run.clone().find(|at| self.view.turns[*at].origin == origin) else {
                return false;
            };
            !self.cut_part(PartId { turn, part }, is_idle, self.now - step.number)
        });
        step.may_go == Some(true) || !step.uncut.is_empty()
    }

    fn is_in_use(&self, name: &str) -> bool {
        self.files.is_in_use(name, self.now, &self.tuning)
    }

    /// Says whether the part is done with.
    fn cut_part(&mut self, id: PartId, is_idle: bool, age: usize) -> bool {
        let (turn, part) = (&self.view.turns[id.turn], self.view.part(id));
        let is_idle = || match part.file().and_then(crate::files::base_name) {
            Some(name) => !self.is_in_use(name),
            None => is_idle,
        };
        let quotes = || {
            matches!(
                payload(part.text.original()),
                Payload::Diff | Payload::Code | Payload::Listing
            )
        };
        let splices = match part.file() {
            _ if !self.view.can_edit(id) => Vec::new(),
            Some(_) if is_idle() => result::old_read(part, &self.tuning, self.known),
            Some(_) if self.reads.supersede(part) => result::stale_read(part),
            Some(_) => return false,
            None if part.output.is_some() && age <= self.tuning.quotes_stay && quotes() => {
                return false;
            }
            None if part.output.is_some() => result::old_result(part, &self.tuning, self.known),
            None => narration::digest(turn, &part.text, self.tuning.aggressiveness, self.known),
        };
        self.edits.splice.extend((!splices.is_empty()).then_some((id, splices)));
        true
    }

    fn learn_what_stays(&mut self, step: &Step, run: Range<usize>) {
        for turn in &self.view.turns[run] {
            for call in &turn.calls {
                self.known.learn(&call.arguments, call.arguments.len() < FOCUSED_ARGUMENTS);
            }
            let stays =
                |(at, _): &(usize, &Part)| step.uncut.binary_search(&(turn.origin, *at)).is_err();
            turn.parts
                .iter()
                .enumerate()
                .filter(stays)
                .for_each(|(_, it)| self.known.learn(&it.text, false));
        }
    }

    /// Whether the step is heavy with arguments or reasoning, and holds nothing that a record of
    /// it would lose: a finding, a failure, a long result, the user's words.
    fn may_go_whole(&self, run: Range<usize>) -> bool {
        let [reply, results @ ..] = &self.view.turns[run] else { return false };
        let is_slight = |part: &Part| match &part.output {
            None => false,
            Some(output) if output.is_error || output.recalled || carries_instructions(part) => {
                false
            }
            Some(_) if part.file().is_some() => true,
            Some(_) => {
                part.text.len() <= self.tuning.whole_text
                    && !line_texts(&part.text).any(is_error_line)
            }
        };
        reply.calls.first().is_some_and(|call| !call.name.is_empty())
            && reply.fixed_tokens >= self.tuning.whole_tokens
            && reply
                .parts
                .iter()
                .all(|part| part.text.len() <= self.tuning.whole_text.min(LONGEST_REMARK))
            && !results.is_empty()
            && results.iter().all(|turn| {
                turn.answers_calls && !turn.has_media && turn.parts.iter().all(is_slight)
            })
    }

    /// Whether the guard would take the drop, and a result ahead of it can hold the record.
    fn can_drop(&self, run: Range<usize>) -> bool {
        let holder = run.start.checked_sub(1).and_then(|at| self.view.turns[at].parts.last());
        let is_protected = |part: &Part| !(self.view.protected)(&part.text).is_empty();
        holder.is_some_and(Part::can_hold_record)
            && self.view.can_drop(run.clone())
            && !self.view.turns[run].iter().flat_map(|turn| &turn.parts).any(is_protected)
    }

    fn drop(&mut self, run: Range<usize>) {
        let turns = self.view.turns;
        let earlier = match self.edits.records.pop_if(|(at, _)| *at == run.start) {
            Some((_, record)) => Some(record),
            None => turns[run.start].record.as_deref().map(String::from),
        };
        let own = record::of(&turns[run.clone()], &self.tuning, self.known);
        let later = turns[run.end].record.as_deref().map(String::from);
        let all: Vec<String> = [earlier, Some(own), later].into_iter().flatten().collect();
        self.edits.records.push((run.end, all.join("; ")));
        self.edits.drop.push(run);
    }
}
