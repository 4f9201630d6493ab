//! Finds the passages in a text. Whatever is not surely a passage is the prompt's own, and stays.

use std::ops::Range;

use ctx_text::layout::{lines, sentences};

use super::cues::{
    Opener, after_question_label, asks, heads_instructions, instructs, is_passage_tag, opener,
    opening_tag,
};
use ctx_value::trimmed;

/// A paragraph longer than this is a passage, even if it ends in a question.
pub const LONGEST_REQUEST: usize = 700;
/// A lone sentence up to this long, beside the request, is likelier an instruction than a passage.
const LONGEST_REMARK: usize = 160;
/// How many paragraphs at each end of a text may be its instructions.
const EDGE_PARAGRAPHS: usize = 4;

/// Where a passage stands in its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// What goes when nothing of it is needed.
    pub whole: Range<usize>,
    /// Its source label or title.
    pub label: Range<usize>,
    /// Its sentences.
    pub body: Range<usize>,
    /// Whether it might be an instruction, if a user wrote it.
    pub is_remark: bool,
}

impl Span {
    pub fn bare(range: Range<usize>) -> Self {
        Self {
            whole: range.clone(),
            label: range.start..range.start,
            body: range,
            is_remark: false,
        }
    }
}

/// Lines between blank lines and labels.
struct Paragraph {
    range: Range<usize>,
    opener: Option<Opener>,
    /// Where its label ends.
    label_end: usize,
    /// Whether it is a labelled question, or else surely the prompt's own.
    is_own: bool,
    /// Whether it is in a section of instructions, which stays even between passages.
    is_instruction: bool,
}

/// `may_ask` is false for a text that cannot hold the request: a tool's result, or a turn between others.
pub fn passages(text: &str, may_ask: bool) -> Vec<Span> {
    if let Some(tagged) = tagged(text) {
        return tagged;
    }
    let mut paragraphs = paragraphs(text);
    release_own_sections(text, &mut paragraphs, may_ask);
    let is_short = |paragraph: &Paragraph| paragraph.range.len() <= LONGEST_REQUEST;
    let is_own = |paragraph: &Paragraph| {
        let body = &text[paragraph.range.clone()];
        paragraph.is_own
            || (paragraph.opener.is_none()
                && is_short(paragraph)
                && (asks(body) || instructs(body) || body.ends_with([':', '：'])))
    };
    let is_label = |paragraph: &Paragraph| paragraph.opener.is_some() && !paragraph.is_own;
    let first_label = paragraphs.iter().position(is_label);
    let leading =
        paragraphs.iter().take(EDGE_PARAGRAPHS).take_while(|paragraph| is_short(paragraph));
    let start = match first_label {
        Some(first) if paragraphs[..first].iter().all(is_short) => first,
        _ => leading
            .enumerate()
            .filter(|(_, paragraph)| is_own(paragraph))
            .last()
            .map_or(0, |(at, _)| at + 1),
    };
    let mut end = paragraphs.len();
    if may_ask {
        let last_label = paragraphs.iter().rposition(is_label);
        let edge = last_label.map_or(start, |last| (last + 1).max(start));
        let opens_own =
            |&at: &usize| paragraphs[at].is_own && (at == edge || !paragraphs[at - 1].is_own);
        let labelled = (edge..end).rfind(opens_own);
        let edge = edge.max(labelled.unwrap_or(end).saturating_sub(EDGE_PARAGRAPHS));
        let own = (edge..end).find(|&at| is_own(&paragraphs[at]));
        // A request need not look like one, so a short closing paragraph stays in any case.
        let closing = (edge..end).next_back().filter(|&at| is_short(&paragraphs[at]));
        end = own.or(closing).unwrap_or(end);
    }
    let between = &paragraphs[start.min(end)..end];
    // Only the request can set a remark off from the labelled passage before it.
    let is_labelled = first_label.is_some() && end == paragraphs.len();
    let mut spans =
        if is_labelled { group(text, between) } else { group_between_remarks(text, between) };
    if may_ask && end == paragraphs.len() {
        release_closing_request(text, &mut spans);
    }
    spans
}

/// Marks the sections that instruct, and all that follows a lone labelled question, such as its
/// numbered options.
fn release_own_sections(text: &str, paragraphs: &mut [Paragraph], may_ask: bool) {
    let body = |paragraph: &Paragraph| &text[paragraph.range.clone()];
    let mut questions = (0..paragraphs.len()).filter(|at| paragraphs[*at].is_own);
    let closing = questions.next().filter(|at| {
        let follows_passages = paragraphs[..*at].iter().filter(|p| p.opener.is_some()).count() > 1;
        may_ask
            && follows_passages
            && questions.next().is_none()
            && !paragraphs[at + 1..].iter().any(|later| asks(body(later)))
    });
    let mut instructing = false;
    for (at, paragraph) in paragraphs.iter_mut().enumerate() {
        if let Some(opener) = paragraph.opener {
            let title = &text[paragraph.range.start..paragraph.label_end];
            instructing =
                may_ask && matches!(opener, Opener::Heading(_)) && heads_instructions(title);
        }
        paragraph.is_own |= instructing || closing.is_some_and(|question| at > question);
        paragraph.is_instruction = instructing;
    }
}

/// A request may close the last passage's own paragraph.
fn release_closing_request(text: &str, spans: &mut Vec<Span>) {
    let Some(last) = spans.last_mut() else { return };
    let body = &text[last.body.clone()];
    let mut closing = sentences(body).into_iter().rev().take(EDGE_PARAGRAPHS);
    let first = closing
        .rfind(|sentence| asks(&body[sentence.clone()]) || instructs(&body[sentence.clone()]));
    let Some(first) = first else { return };
    last.body = trimmed(text, last.body.start..last.body.start + first.start);
    // The label also heads what has been released, so it must stay.
    last.whole = last.body.clone();
    spans.pop_if(|last| last.body.is_empty());
}

/// Cues cannot know every language, so short sentences at either end are told by their shape.
fn group_between_remarks(text: &str, paragraphs: &[Paragraph]) -> Vec<Span> {
    let is_remark = |paragraph: &&Paragraph| {
        let body = &text[paragraph.range.clone()];
        paragraph.opener.is_none()
            && !paragraph.is_instruction
            && body.len() <= LONGEST_REMARK
            && sentences(body).len() == 1
    };
    let leading = paragraphs.iter().take(EDGE_PARAGRAPHS).take_while(is_remark).count();
    let (before, rest) = paragraphs.split_at(leading);
    let closing = rest.iter().rev().take(EDGE_PARAGRAPHS).take_while(is_remark).count();
    let (between, after) = rest.split_at(rest.len() - closing);
    let remark = |paragraph: &Paragraph| Span {
        is_remark: true,
        ..Span::bare(trimmed(text, paragraph.range.clone()))
    };
    before.iter().map(remark).chain(group(text, between)).chain(after.iter().map(remark)).collect()
}

/// A label's passage runs to the next label. Without labels, each paragraph is one.
fn group(text: &str, paragraphs: &[Paragraph]) -> Vec<Span> {
    let mut spans: Vec<(Span, Option<Opener>)> = Vec::new();
    for paragraph in paragraphs.iter().filter(|paragraph| !paragraph.is_instruction) {
        let range = paragraph.range.clone();
        match (spans.last_mut(), paragraph.opener) {
            (Some((open, Some(_))), None) => open.whole.end = range.end,
            // `Title:` under `Source:` continues the label.
            (Some((open, Some(Opener::Label(_)))), Some(Opener::Label(_)))
                if open.label.end == open.whole.end
                    && text[open.whole.end..range.start].matches('\n').count() < 2 =>
            {
                (open.label.end, open.whole.end) = (paragraph.label_end, range.end);
            }
            (previous, opener) => {
                if let (Some((open, Some(Opener::Heading(outer)))), Some(Opener::Heading(inner))) =
                    (previous, opener)
                    && *outer < inner
                {
                    // A heading stays for the sections under it.
                    open.whole.start = open.label.end;
                }
                let label = range.start..paragraph.label_end;
                spans.push((Span { label, ..Span::bare(range) }, opener));
            }
        }
    }
    let with_bodies = spans.into_iter().filter_map(|(span, _)| {
        let body = trimmed(text, span.label.end..span.whole.end);
        let whole = trimmed(text, span.whole);
        // `[1] Closed on Mondays` is all label; a bare heading belongs to what follows.
        let is_heading = text[whole.clone()].starts_with('#');
        let body = if body.is_empty() && !is_heading { whole.clone() } else { body };
        (!body.is_empty()).then_some(Span { whole, body, ..span })
    });
    with_bodies.collect()
}

fn paragraphs(text: &str) -> Vec<Paragraph> {
    let mut all: Vec<Paragraph> = Vec::new();
    let (mut open, mut fenced) = (false, false);
    let last_line = text.trim_end().rfind('\n').map_or(0, |at| at + 1);
    for range in lines(text) {
        let line = &text[range.clone()];
        let is_rule = line.len() >= 3 && line.bytes().all(|byte| b"-=*_".contains(&byte));
        if !fenced && (is_rule || line.trim().is_empty()) {
            open = false;
            continue;
        }
        let is_question = !fenced && after_question_label(line).is_some();
        let opener = opener(line).filter(|_| !fenced);
        let closes_with_request = range.start == last_line
            && !fenced
            && line.len() <= LONGEST_REQUEST
            && (asks(line) || instructs(line));
        fenced ^= line.trim_start().starts_with("```");
        match all.last_mut().filter(|_| open && !is_question && opener.is_none()) {
            Some(last) if !closes_with_request || last.label_end == last.range.end => {
                last.range.end = range.end
            }
            _ => {
                let label_end = match opener {
                    Some(Opener::Label(length)) => range.start + length,
                    Some(Opener::Heading(_)) => range.end,
                    None => range.start,
                };
                all.push(Paragraph {
                    range,
                    opener,
                    label_end,
                    is_own: is_question,
                    is_instruction: false,
                });
            }
        }
        open = true;
    }
    all
}

/// Passages in XML-like elements: the outermost tag that repeats, or the inside of a lone one.
fn tagged(text: &str) -> Option<Vec<Span>> {
    const MOST_NAMES: usize = 6;
    let mut names: Vec<&str> = Vec::new();
    for (name, _) in lines(text).filter_map(|line| opening_tag(&text[line])) {
        if names.len() < MOST_NAMES && !names.contains(&name) && is_passage_tag(name) {
            names.push(name);
        }
    }
    let all: Vec<Vec<Span>> = names.iter().map(|name| elements(text, name)).collect();
    if let Some(repeated) = all.iter().find(|elements| elements.len() > 1) {
        return Some(repeated.clone());
    }
    let lone = all.into_iter().flatten().max_by_key(|span| span.body.len())?;
    let inside = group(&text[lone.body.clone()], &paragraphs(&text[lone.body.clone()]));
    let shift = |range: Range<usize>| lone.body.start + range.start..lone.body.start + range.end;
    let shifted = |span: Span| Span {
        whole: shift(span.whole),
        label: shift(span.label),
        body: shift(span.body),
        ..span
    };
    Some(if inside.len() > 1 { inside.into_iter().map(shifted).collect() } else { vec![lone] })
}

/// Each element of this name. Its body is its longest run of text between tags.
fn elements(text: &str, name: &str) -> Vec<Span> {
    let (opening, closing) = (format!("<{name}"), format!("</{name}>"));
    let mut spans = Vec::new();
    let mut from = 0;
    for (end, _) in text.match_indices(&closing) {
        let mut starts = text[from..end].match_indices(&opening).map(|(at, _)| from + at);
        if let Some(start) =
            starts.find(|at| text[at + opening.len()..].starts_with([' ', '>', '\n']))
        {
            let mut runs = text[start..end].split_inclusive('>').scan(start, |at, piece| {
                let run = *at..*at
                    + piece.rfind('<').filter(|_| piece.ends_with('>')).unwrap_or(piece.len());
                *at += piece.len();
                Some(run)
            });
            let body = trimmed(text, runs.by_ref().max_by_key(Range::len).unwrap_or(end..end));
            spans.extend((!body.is_empty()).then(|| Span {
                whole: start..end + closing.len(),
                label: start..body.start,
                body,
                is_remark: false,
            }));
        }
        from = end + closing.len();
    }
    spans
}

/// A text that is known to be one passage, with its label if it has one.
pub fn single(text: &str) -> Span {
    match &passages(text, false)[..] {
        [span] if span.whole == trimmed(text, 0..text.len()) => span.clone(),
        _ => Span::bare(0..text.len()),
    }
}
