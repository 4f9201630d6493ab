//! The passages and the question of a request, and the request with only some of their units.

use std::ops::Range;

use ctx_core::{Edits, Part, PartId, Role, Text, Turn, View};
use ctx_output::{Payload, payload};
use ctx_text::layout::{lines, sentences};

use super::cues::{after_question_label, asks};
use super::layout::{LONGEST_REQUEST, Span, passages};
use super::{Passage, results};
use ctx_value::GAP;

/// A part that holds passages.
struct Source {
    id: PartId,
    /// Positions in [`Retrieval::passages`].
    passages: Range<usize>,
    spans: Vec<Span>,
    is_json: bool,
}

#[derive(Default)]
pub struct Retrieval {
    pub passages: Vec<Passage>,
    /// The words of the latest request that say what to look for.
    pub question: String,
    /// All of the latest request that is not a passage.
    pub request: String,
    sources: Vec<Source>,
}

impl Retrieval {
    /// Reads these turns. `asked` is the request before them, for passages that a tool fetched.
    pub fn find(view: &View<'_>, turns: Range<usize>, asked: &str) -> Self {
        let mut found = Self::default();
        let (mut own, mut earlier) = (asked.to_owned(), String::new());
        let mut searches = String::new();
        let mut is_new_step = true;
        for at in turns {
            let turn = &view.turns[at];
            is_new_step |= turn.role == Role::Assistant;
            if matches!(turn.role, Role::System | Role::Assistant) {
                continue;
            }
            let is_human = |at: Option<usize>| {
                at.and_then(|at| view.turns.get(at)).is_some_and(Turn::is_human)
            };
            let is_between = is_human(at.checked_sub(1)) && is_human(Some(at + 1));
            for (index, part) in turn.parts.iter().enumerate() {
                let id = PartId { turn: at, part: index };
                let may_ask = part.output.is_none() && !is_between;
                let spans = found.read(view, id, part, may_ask);
                match &part.output {
                    Some(output) => {
                        searches.extend(output.call.iter().flat_map(|call| values(&call.arguments)))
                    }
                    None => {
                        let words = outside(&part.text, &spans);
                        if is_new_step {
                            earlier = std::mem::take(&mut own);
                            searches.clear();
                            is_new_step = false;
                        }
                        own += &words;
                    }
                }
            }
        }
        // With no request in sight, it may be any of these sentences.
        if own.is_empty() {
            return Self::default();
        }
        found.question = question(&own);
        // "And in 2019?" says too little alone.
        if super::cues::follows_up(&found.question) {
            found.question += &question(&earlier);
        }
        found.question += &searches;
        found.request = own;
        found
    }

    /// Adds a part's passages, and returns where they stand.
    fn read(&mut self, view: &View<'_>, id: PartId, part: &Part, may_ask: bool) -> Vec<Span> {
        let text = &part.text;
        let is_json = text.trim_start().starts_with(['{', '[']) && payload(text) == Payload::Json;
        let is_failure = part.output.as_ref().is_some_and(|output| output.is_error);
        if part.file().is_some() || is_failure {
            return Vec::new();
        }
        let first = self.passages.len();
        let tokens_per_byte = text.tokens() as f32 / text.len().max(1) as f32;
        let protected = (view.protected)(text);
        let mut add = |title: String, body: String, span: &Span| {
            let next = protected.partition_point(|kept| kept.end <= span.whole.start);
            let is_protected = protected.get(next).is_some_and(|kept| kept.start < span.whole.end);
            self.passages.push(Passage {
                label_tokens: (span.whole.len() - span.body.len()) as f32 * tokens_per_byte,
                is_fixed: is_protected
                    || !view.can_edit(id)
                    || (span.is_remark && part.output.is_none()),
                ..Passage::new(title, body, tokens_per_byte)
            });
        };
        let spans: Vec<Span> = if is_json {
            let literals = results::literals(text).into_iter();
            let spans = literals.map(|literal| {
                let span = Span::bare(literal.range);
                add(literal.label, literal.text, &span);
                span
            });
            spans.collect()
        } else {
            let spans = passages(text, may_ask);
            spans.iter().for_each(|span| {
                add(text[span.label.clone()].into(), text[span.body.clone()].into(), span)
            });
            spans
        };
        if !spans.is_empty() {
            self.sources.push(Source {
                id,
                passages: first..self.passages.len(),
                spans: spans.clone(),
                is_json,
            });
        }
        spans
    }

    /// The edits that leave only the marked units. A turn that is left with nothing is dropped.
    pub fn edits(&self, view: &View<'_>, keep: &[Vec<bool>]) -> Edits {
        let mut edits = Edits::default();
        let mut emptied: Vec<Range<usize>> = Vec::new();
        let request = view.latest_request();
        for source in &self.sources {
            let turn = &view.turns[source.id.turn];
            let Some(text) = self.rewrite(source, &turn.parts[source.id.part].text, keep) else {
                continue;
            };
            let at = source.id.turn;
            if text.trim() == GAP
                && turn.parts.len() == 1
                && !turn.has_media
                && !turn.pinned
                && turn.is_human()
                && Some(at) != request
            {
                match emptied.last_mut().filter(|run| run.end == at) {
                    Some(run) => run.end += 1,
                    None => emptied.push(at..at + 1),
                }
            }
            edits.replace.push((source.id, text));
        }
        edits.drop = emptied.into_iter().filter(|run| view.can_drop(run.clone())).collect();
        edits
    }

    fn rewrite(&self, source: &Source, text: &Text, keep: &[Vec<bool>]) -> Option<String> {
        let mut out = String::new();
        let (mut copied, mut after_gap) = (0, false);
        for (span, at) in source.spans.iter().zip(source.passages.clone()) {
            let is_gone = !keep[at].contains(&true);
            let thinned =
                if is_gone { Some(GAP.to_owned()) } else { self.passages[at].render(&keep[at]) };
            let Some(thinned) = thinned else { continue };
            let range = if is_gone { &span.whole } else { &span.body };
            let between = &text[copied..range.start];
            let joins = is_gone
                && after_gap
                && between.chars().all(|c| c.is_whitespace() || "-=*_".contains(c));
            if source.is_json {
                out.extend([between, &serde_json::Value::from(&*thinned).to_string()]);
            } else if !joins {
                out.extend([between, &thinned]);
            }
            (copied, after_gap) = (range.end, thinned.ends_with(GAP));
        }
        (copied > 0).then(|| out + &text[copied..])
    }
}

/// The text around the passages.
fn outside(text: &str, spans: &[Span]) -> String {
    let starts = spans.iter().map(|span| span.whole.start).chain([text.len()]);
    let ends = std::iter::once(0).chain(spans.iter().map(|span| span.whole.end));
    let around = ends.zip(starts).map(|(from, to)| text[from..to].trim());
    around.filter(|text| !text.is_empty() && *text != GAP).flat_map(|text| [text, "\n\n"]).collect()
}

/// The labelled question, or else the sentences that ask, or else all of the request.
fn question(request: &str) -> String {
    let labelled = lines(request)
        .filter_map(|line| Some(line.end - after_question_label(&request[line])?.len()));
    if let Some(start) = labelled.last() {
        let rest = request[start..].trim_start();
        let end = ["\n\n", "\r\n\r\n", "</"].iter().filter_map(|end| rest.find(end)).min();
        return format!("{}\n", &rest[..end.unwrap_or(rest.len())]);
    }
    let asking = lines(request).map(|line| &request[line]).filter(|line| {
        line.len() <= LONGEST_REQUEST
            && sentences(line).into_iter().any(|sentence| asks(&line[sentence]))
    });
    let asking: String = asking.flat_map(|line| [line, "\n"]).collect();
    if asking.is_empty() { request.to_owned() } else { asking }
}

/// The string values of a search call's arguments.
fn values(arguments: &str) -> Vec<String> {
    let object = serde_json::from_str::<serde_json::Map<_, _>>(arguments).unwrap_or_default();
    object.values().filter_map(|value| Some(format!("{}\n", value.as_str()?))).collect()
}
