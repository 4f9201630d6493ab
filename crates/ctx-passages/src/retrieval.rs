//! The passages and the question of a request, and the edits that leave some of the passages.

use std::borrow::Cow;
use std::ops::Range;

use ctx_core::{Edits, Part, PartId, Role, Splice, Text, Turn, View, steps};
use ctx_output::{Payload, payload, runs_shell};

use crate::cues::opening;
use crate::layout::{Certainty, Layout, Place};
use crate::passage::{Keep, Passage};
use crate::question::Question;
use crate::tuning::FEWEST_PASSAGES;

/// What has been read of a request so far.
#[derive(Default)]
pub struct Retrieval {
    pub passages: Vec<Passage>,
    /// The part that each passage stands in.
    pub parts: Vec<PartId>,
    /// The latest request, without what tools were asked.
    asked: Question,
    /// What tools have been asked since.
    queries: String,
}

/// A part that may hold passages.
struct Source<'a> {
    id: PartId,
    text: Cow<'a, str>,
    layout: Layout,
}

impl Retrieval {
    /// Reads a whole request, and takes the passages that are at least this certain.
    pub fn of(view: &View<'_>, least: Certainty) -> Self {
        let mut found = Self::default();
        steps(view.turns).for_each(|step| _ = found.read_step(view, step, least));
        found
    }

    /// The latest question, if there is one in sight.
    pub fn question(&self) -> Option<Question> {
        let mut question = self.asked.clone();
        question.searched_for(&self.queries);
        (!self.asked.words.is_empty()).then_some(question)
    }

    /// Reads the next step. Returns the part that holds the user's new request, if there is one.
    pub fn read_step(
        &mut self,
        view: &View<'_>,
        step: Range<usize>,
        least: Certainty,
    ) -> Option<PartId> {
        let reply = &view.turns[step.start];
        let mut sources: Vec<_> = step.flat_map(|turn| sources(view, turn)).collect();
        let is_passage = |certainty: Certainty| certainty >= least.max(Certainty::Unmarked);
        let spans = sources.iter().flat_map(|source| &source.layout.spans);
        if spans.filter(|span| is_passage(span.certainty)).count() < FEWEST_PASSAGES {
            sources.iter_mut().for_each(|source| source.layout.subdivide(&source.text));
        }
        let (mut request, mut asker, mut queries, mut rank) =
            (String::new(), None, String::new(), 0);
        for mut source in sources {
            let part = view.part(source.id);
            source.layout.spans.retain(|span| span.certainty >= least);
            if let Some(output) = &part.output {
                if !source.layout.spans.is_empty() {
                    queries.extend(output.call.iter().map(|call| query(&call.arguments)));
                }
                // Each call has a top hit of its own.
                rank = if part.only_passages && source.id.part > 0 { rank } else { 0 };
            } else if view.turns[source.id.turn].role == Role::User && !part.only_passages {
                let own = source.layout.request(&source.text);
                asker = if own.is_empty() { asker } else { Some(source.id) };
                request += &own;
            }
            self.add(view, source, &mut rank);
        }
        if asker.is_some() {
            let earlier = std::mem::replace(&mut self.asked, Question::of(&request));
            let reply = reply.parts.first().filter(|_| reply.role == Role::Assistant);
            self.asked.follow(&earlier.words, reply.map_or("", |part| opening(&part.text)));
            self.queries.clear();
        }
        if !queries.is_empty() {
            self.queries = queries;
        }
        asker
    }

    fn add(&mut self, view: &View<'_>, source: Source<'_>, rank: &mut usize) {
        let part = view.part(source.id);
        let tokens_per_byte = part.text.tokens() as f32 / part.text.len().max(1) as f32;
        let is_open =
            view.can_edit(source.id) || (part.only_passages && source.id.turn >= view.frozen);
        let protected = (view.protected)(&part.text);
        for span in source.layout.spans {
            let next = protected.partition_point(|kept| kept.end <= span.whole.start);
            let is_protected = protected.get(next).is_some_and(|kept| kept.start < span.whole.end);
            let is_remark = span.certainty == Certainty::Remark;
            let mut passage = Passage::new(&source.text, span, tokens_per_byte);
            passage.is_fixed = is_protected || is_remark || !is_open;
            if !is_remark {
                (passage.rank, *rank) = (*rank, *rank + 1);
            }
            self.passages.push(passage);
            self.parts.push(source.id);
        }
    }

    /// The edits that leave only what is kept of the passages from position `first` on. A turn
    /// that is left with nothing is dropped.
    pub fn edits(&self, view: &View<'_>, first: usize, keep: &[Keep]) -> Edits {
        let mut edits = Edits::default();
        let mut passages = self.passages[first..].iter().zip(keep);
        let mut emptied: Vec<Range<usize>> = Vec::new();
        for run in self.parts[first..].chunk_by(|a, b| a == b) {
            let (id, text) = (run[0], &view.part(run[0]).text);
            let mut gaps: Vec<Splice> = Vec::new();
            for (passage, keep) in passages.by_ref().take(run.len()) {
                gaps.extend(passage.gaps(keep, view.recall));
            }
            // A rule between two passages that go has nothing left to separate.
            gaps.dedup_by(|next, gap| {
                let between = &text[gap.range.end..next.range.start];
                let joins = between.chars().all(|c| c.is_whitespace() || "-=*_".contains(c));
                gap.range.end = if joins { next.range.end } else { gap.range.end };
                joins
            });
            let turn = &view.turns[id.turn];
            let is_emptied = matches!(&gaps[..], [gap] if gap.range.len() >= text.trim().len());
            // The user's last turn in a row stays, whatever it holds.
            let is_followed = view.turns.get(id.turn + 1).is_some_and(Turn::is_human);
            let is_plain = turn.is_human() && turn.parts.len() == 1 && !turn.has_media;
            if is_emptied && is_followed && is_plain && !turn.pinned && view.can_edit(id) {
                match emptied.last_mut().filter(|run| run.end == id.turn) {
                    Some(run) => run.end += 1,
                    None => emptied.push(id.turn..id.turn + 1),
                }
            }
            edits.splice.extend((!gaps.is_empty()).then_some((id, gaps)));
        }
        edits.drop = emptied.into_iter().filter(|run| view.can_drop(run.clone())).collect();
        edits
    }
}

/// Whether it is a failure, or lines that a command printed. Their keys may read like labels.
fn is_a_programs_report(part: &Part) -> bool {
    let Some(output) = &part.output else { return false };
    let is_printed = || output.call.as_deref().is_some_and(runs_shell);
    output.is_error || (payload(&part.text) != Payload::Json && is_printed())
}

/// The parts of a turn that may hold passages or a request, each with its layout.
fn sources<'a>(view: &View<'a>, at: usize) -> impl Iterator<Item = Source<'a>> + use<'a> {
    let turn = &view.turns[at];
    let is_human =
        |at: Option<usize>| at.and_then(|at| view.turns.get(at)).is_some_and(Turn::is_human);
    let is_between = is_human(at.checked_sub(1)) && is_human(Some(at + 1));
    let may_hold_passages = |part: &Part| match turn.role {
        Role::Assistant => false,
        Role::System => part.only_passages,
        _ => part.file().is_none() && !is_a_programs_report(part),
    };
    let parts = turn.parts.iter().enumerate().filter(move |(_, part)| may_hold_passages(part));
    parts.map(move |(index, part)| {
        let text = without_markers(&part.text);
        let layout = match turn.role {
            Role::System => Layout::of(&text, Place::System),
            _ if part.only_passages => Layout::single(&text),
            _ if part.output.is_some() => Layout::of(&text, Place::Result),
            _ if is_between => Layout::of(&text, Place::Between),
            _ => Layout::of(&text, Place::Request),
        };
        Source { id: PartId { turn: at, part: index }, text, layout }
    })
}

/// The text with spaces for the markers of earlier cuts, so that none is read as words.
fn without_markers(text: &Text) -> Cow<'_, str> {
    let (mut blanked, mut copied) = (String::new(), 0);
    for (marker, _) in text.gaps() {
        blanked.extend([&text[copied..marker.start], &" ".repeat(marker.len())]);
        copied = marker.end;
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(blanked + &text[copied..]) }
}

/// The string values of a search call's arguments.
fn query(arguments: &str) -> String {
    let object = serde_json::from_str::<serde_json::Map<_, _>>(arguments).unwrap_or_default();
    object.values().filter_map(|value| value.as_str()).flat_map(|value| [value, "\n"]).collect()
}
