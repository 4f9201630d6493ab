//! Tells a prompt's own lines from its passages.

use std::ops::Range;

use ctx_text::layout::sentences;
use ctx_value::trimmed;

use super::line::{self, Line, Role, Shape, extent, paragraphs};
use super::split::{self, Series};
use super::{Certainty, LONGEST_REQUEST, Place, Span};
use crate::cues::{after_question_label, asks, instructs, opens_as_instruction};

/// A lone sentence up to this long, beside the request, is likelier an instruction than a passage.
const LONGEST_REMARK: usize = 160;
/// How many paragraphs, lines or sentences at each end of a text may be its instructions.
const EDGE: usize = 4;

/// The passages in a range. `is_announced` says that a tag around it calls it context.
pub fn passages(text: &str, range: Range<usize>, place: Place, is_announced: bool) -> Vec<Span> {
    let mut lines = line::read(text, range);
    let all = lines.len();
    let has_frame = matches!(place, Place::Request | Place::System);
    if has_frame {
        lines.truncate(closing_question(text, &lines).unwrap_or(all));
    }
    let header = header(text, &lines);
    if let Some(header) = header {
        lines = section(text, lines, header);
    }
    let is_announced = is_announced || header.is_some();
    let series = Series::find(text, &lines, 0);
    if place == Place::System && !is_announced && !series.is_some_and(|all| all.names_sources) {
        return Vec::new();
    }

    let mut own = vec![false; lines.len()];
    let mut is_unfinished = false;
    if has_frame {
        mark_sections(text, &lines, series, place, &mut own);
    }
    if place != Place::Result && series.is_none() && !is_announced {
        own[..opening_instructions(text, &lines)].fill(true);
    }
    if has_frame {
        let body_end = own.iter().rposition(|own| !own).map_or(0, |last| last + 1);
        let has_closing = lines.last().is_some_and(|last| {
            body_end < lines.len() || text[last.range.end..].contains(char::is_alphanumeric)
        });
        let from = series.map_or(0, |series| after_first_text(&lines, series.last)).min(body_end);
        let closing = match series {
            // In a system prompt, any paragraph after the last passage's first may be a rule.
            Some(_) if place == Place::System => {
                lines[from..body_end].iter().position(|line| line.opens_paragraph)
            }
            _ => closing_instructions(text, &lines[from..body_end], has_closing),
        };
        own[closing.map_or(body_end, |at| from + at)..].fill(true);
        is_unfinished = place == Place::Request && closing.is_none() && !has_closing;
    }

    let certainty = if is_announced { Certainty::Marked } else { Certainty::Unmarked };
    let mut spans = Vec::new();
    let mut rest = &lines[..];
    for run in own.chunk_by(|a, b| a == b) {
        let lines = rest.split_off(..run.len()).expect("there is a flag for each line");
        if !run[0] {
            spans.extend(split_run(text, lines, series, certainty, place));
        }
    }
    if is_unfinished {
        release_closing_request(text, &mut spans);
    }
    spans
}

/// A labelled question after the passages. All that follows it stays, such as its numbered options.
fn closing_question(text: &str, lines: &[Line<'_>]) -> Option<usize> {
    let at = lines.iter().rposition(|line| line.role == Role::Question)?;
    let (all, start) = (extent(lines), lines[at].range.start);
    let wording = after_first_text(lines, at);
    let goes_on = |line: &Line<'_>| line.role == Role::Header || asks(&text[line.range.clone()]);
    (start - all.start > all.end - start && !lines[wording..].iter().any(goes_on)).then_some(at)
}

/// The position after the first line with text, from a label on.
fn after_first_text(lines: &[Line<'_>], label: usize) -> usize {
    let first = lines[label..].iter().position(|line| !line.is_all_label());
    first.map_or(lines.len(), |first| label + first + 1)
}

/// The line that announces all the passages, as `Context:` does. One that repeats labels each.
fn header(text: &str, lines: &[Line<'_>]) -> Option<usize> {
    let at = lines.iter().position(|line| line.role == Role::Header)?;
    let (line, all) = (&lines[at], extent(lines));
    // A sentence that ends in "results:" may as well be a passage's.
    let is_early = line.shape.is_some() || line.range.start - all.start < all.end - line.range.end;
    let is_in_passage = match Series::find(text, lines, 0) {
        Some(series) if series.names_sources => series.first <= at,
        _ => lines[0].role == Role::Source && lines[0].is_all_label(),
    };
    (is_early && !is_in_passage).then_some(at)
}

/// The lines that a header announces: up to the next heading of its rank, without the header.
fn section<'a>(text: &'a str, mut lines: Vec<Line<'a>>, header: usize) -> Vec<Line<'a>> {
    lines.drain(..header);
    let first = &mut lines[0];
    let level = first.heading_level();
    let range = trimmed(text, first.label_end..first.range.end);
    lines.splice(..1, line::read(text, range));
    let closes = |line: &Line<'_>| {
        line.role != Role::Source && line.heading_level().is_some_and(|own| Some(own) <= level)
    };
    lines.truncate(lines.iter().position(closes).unwrap_or(lines.len()));
    if let Some(first) = lines.first_mut() {
        first.opens_paragraph = true;
    }
    lines
}

/// Marks a labelled question or rule to the end of its paragraph, and what stands under a heading
/// of rules to the next heading.
fn mark_sections(
    text: &str,
    lines: &[Line<'_>],
    series: Option<Series<'_>>,
    place: Place,
    own: &mut [bool],
) {
    #[derive(PartialEq)]
    enum State {
        Outside,
        /// After a label with no text yet.
        Labelled,
        Paragraph,
        Section,
    }
    let mut state = State::Outside;
    for (at, line) in lines.iter().enumerate() {
        let is_heading = line.heading_level().is_some();
        let in_passage = series.is_some_and(|series| {
            let outranks = is_heading && matches!(series.shape, Shape::Heading(_));
            (series.first..series.last).contains(&at) && !outranks
        });
        let is_titled = line.role == Role::Question
            || (line.role == Role::Rules && (line.opens_paragraph || line.is_all_label()));
        let words = &text[line.range.clone()];
        // With no request to end the passages, a system prompt may go on with rules anywhere.
        let may_be_rule = place == Place::System && series.is_none() && line.opens_paragraph;
        let is_any_title = may_be_rule && line.is_all_label() && line.role == Role::Key;
        state = match state {
            _ if in_passage => State::Outside,
            _ if is_any_title || (is_titled && is_heading && line.role == Role::Rules) => {
                State::Section
            }
            _ if is_titled && line.is_all_label() => State::Labelled,
            _ if is_titled => State::Paragraph,
            _ if is_heading || series.is_some_and(|series| series.opens(line)) => State::Outside,
            State::Section => State::Section,
            State::Labelled => State::Paragraph,
            _ if may_be_rule && instructs(words) => State::Paragraph,
            State::Paragraph if !line.opens_paragraph => State::Paragraph,
            _ => State::Outside,
        };
        own[at] = state != State::Outside;
    }
}

fn is_short(lines: &[Line<'_>]) -> bool {
    extent(lines).len() <= LONGEST_REQUEST
}

/// Whether these lines ask, instruct or announce something. Past a paragraph that does not, and so
/// `among_passages`, only their opening words can show it.
fn speaks_to_model(text: &str, lines: &[Line<'_>], among_passages: bool) -> bool {
    let instructs = if among_passages { opens_as_instruction } else { instructs };
    let speaks = |line: &Line<'_>| {
        let words = &text[line.range.clone()];
        let is_answered = line.role == Role::Key && after_question_label(words).is_some();
        !is_answered && (asks(words) || instructs(words) || words.ends_with([':', '：']))
    };
    is_short(lines) && lines[0].role != Role::Source && lines.iter().any(speaks)
}

/// How many of the first lines are instructions: short paragraphs, or short lines of a long one.
fn opening_instructions(text: &str, lines: &[Line<'_>]) -> usize {
    if lines.first().is_some_and(|first| first.role == Role::Source) {
        return 0;
    }
    let (mut read, mut own) = (0, 0);
    for paragraph in paragraphs(lines).take(EDGE) {
        if !is_short(paragraph) {
            let speaking =
                paragraph.chunks(1).take_while(|line| speaks_to_model(text, line, false));
            let count = speaking.take(EDGE).count();
            return if count > 0 { read + count } else { own };
        }
        let among_passages = own < read;
        read += paragraph.len();
        if speaks_to_model(text, paragraph, among_passages) {
            own = read;
        }
    }
    own
}

/// Where the instructions after the passages start, if there are any among these lines.
fn closing_instructions(text: &str, lines: &[Line<'_>], has_closing: bool) -> Option<usize> {
    let last = paragraphs(lines).next_back()?;
    let is_whole = |paragraph: &[Line<'_>]| paragraph[0].opens_paragraph && is_short(paragraph);
    let (mut at, mut start) = (lines.len(), None);
    for paragraph in paragraphs(lines).rev().take(EDGE) {
        // The closing paragraph is the request's, whatever it says.
        let among_passages =
            at < start.unwrap_or(lines.len() - if has_closing { 0 } else { last.len() });
        at -= paragraph.len();
        if is_whole(paragraph) && speaks_to_model(text, paragraph, among_passages) {
            start = Some(at);
        }
    }
    if start.is_some() || has_closing {
        return start;
    }
    // A request need not look like one, so a short closing paragraph or line stays in any case.
    if is_whole(last) {
        return Some(lines.len() - last.len());
    }
    let mut closing = (lines.len() - last.len()..lines.len()).rev().take(EDGE);
    let is_brief = lines[lines.len() - 1].range.len() <= LONGEST_REMARK;
    closing
        .rfind(|&at| speaks_to_model(text, &lines[at..=at], false))
        .or(is_brief.then(|| lines.len() - 1))
}

/// Splits lines that no instruction interrupts. Cues cannot know every wording, so short sentences
/// at either end are set off by their shape.
fn split_run(
    text: &str,
    lines: &[Line<'_>],
    series: Option<Series<'_>>,
    certainty: Certainty,
    place: Place,
) -> Vec<Span> {
    let is_remark = |paragraph: &&[Line<'_>]| {
        let words = &text[extent(paragraph)];
        place != Place::Result
            && paragraph[0].role == Role::Text
            && words.len() <= LONGEST_REMARK
            && sentences(words).len() == 1
    };
    let has_label = lines[0].role == Role::Source || lines[0].heading_level().is_some();
    let leading: Vec<_> = paragraphs(lines).take(EDGE).take_while(is_remark).collect();
    let start: usize = leading.iter().map(|paragraph| paragraph.len()).sum();
    let labelled = lines.iter().rposition(|line| series.is_some_and(|series| series.opens(line)));
    let labelled = labelled.or(has_label.then_some(0));
    let from = labelled.map_or(start, |label| after_first_text(lines, label));
    let closing = paragraphs(&lines[from..]).rev().take(EDGE);
    let closing: Vec<_> = closing.take_while(|p| p[0].opens_paragraph && is_remark(p)).collect();
    let end = lines.len() - closing.iter().map(|paragraph| paragraph.len()).sum::<usize>();
    let between = &lines[start..end];
    let passages = match series {
        Some(series) => series.split(text, between, certainty),
        None if certainty == Certainty::Marked => split::divide(text, between, certainty),
        None if has_label => {
            let is_source = lines[0].role == Role::Source;
            let certainty = if is_source { Certainty::Marked } else { certainty };
            split::labelled(text, between, certainty).into_iter().collect()
        }
        None => split::by_paragraph(text, between, certainty),
    };
    if place != Place::Between {
        return passages;
    }
    // In a turn of its own, a remark is as likely a short passage, and may lead to others.
    let remark = |lines| Span::new(extent(lines), extent(lines), Certainty::Remark);
    let closing = closing.into_iter().rev().map(remark);
    leading.into_iter().map(remark).chain(passages).chain(closing).collect()
}

/// A request may close the last passage's own paragraph.
fn release_closing_request(text: &str, spans: &mut Vec<Span>) {
    let Some(last) = spans.pop() else { return };
    let body = &text[last.body.clone()];
    let mut closing = sentences(body).into_iter().rev().take(EDGE);
    let request = closing.rfind(|at| asks(&body[at.clone()]) || instructs(&body[at.clone()]));
    let Some(request) = request else { return spans.push(last) };
    // The label also heads what has been released, so it is left out of the passage.
    let rest = trimmed(text, last.body.start..last.body.start + request.start);
    spans.extend((!rest.is_empty()).then(|| Span::new(rest.clone(), rest, last.certainty)));
}
