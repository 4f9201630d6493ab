//! What each line of a prompt says about itself.

use std::ops::Range;

use ctx_text::layout::{lines, looks_like_code};
use ctx_value::trimmed;

use crate::cues::{ANSWER_LABEL, HEADER, RULES_TITLE, SOURCE_LABEL, after_question_label, bare};

/// Labels are short. A longer line that starts like one carries its passage's text too.
const LONGEST_LABEL: usize = 200;
/// In bytes and in words: the name ahead of a label's number or colon, or a section's title.
const LONGEST_KEY: usize = 40;
const MOST_KEY_WORDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Text,
    /// `Question:`
    Question,
    /// `# Rules`, `Chat history:`, `Answer:`
    Rules,
    /// `Context:`, which announces all the passages.
    Header,
    /// `[3]`, `Source: a.pdf`
    Source,
    /// Any other heading, or word with a number or a colon. It may be a label if it repeats.
    Key,
}

/// What the labels of one series have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape<'a> {
    Heading(usize),
    Key(&'a str),
}

/// A line that is not blank.
#[derive(Clone, Debug)]
pub struct Line<'a> {
    pub range: Range<usize>,
    pub role: Role,
    pub shape: Option<Shape<'a>>,
    /// Where its label ends, and its text starts if it has any.
    pub label_end: usize,
    pub opens_paragraph: bool,
    pub is_code: bool,
}

impl Line<'_> {
    pub fn is_all_label(&self) -> bool {
        self.label_end == self.range.end
    }

    pub fn heading_level(&self) -> Option<usize> {
        match self.shape {
            Some(Shape::Heading(level)) => Some(level),
            _ => None,
        }
    }
}

/// From the start of the first line to the end of the last.
pub fn extent(lines: &[Line<'_>]) -> Range<usize> {
    lines[0].range.start..lines[lines.len() - 1].range.end
}

pub fn paragraphs<'l, 'a>(
    lines: &'l [Line<'a>],
) -> impl DoubleEndedIterator<Item = &'l [Line<'a>]> {
    lines.chunk_by(|_, next| !next.opens_paragraph)
}

pub fn is_fence(line: &str) -> bool {
    ["```", "~~~", "\"\"\""].iter().any(|fence| line.starts_with(fence))
}

pub fn is_rule(line: &str) -> bool {
    line.len() >= 3 && line.bytes().all(|byte| b"-=*_#".contains(&byte))
}

/// The lines of a range. Rules, and fences around prose, count as blank.
pub fn read(text: &str, range: Range<usize>) -> Vec<Line<'_>> {
    let shifted = |line: Range<usize>| range.start + line.start..range.start + line.end;
    let mut ranges =
        lines(&text[range.clone()]).map(|line| trimmed(text, shifted(line))).peekable();
    let mut all: Vec<Line<'_>> = Vec::new();
    // Inside a fence, whether it holds code.
    let (mut fenced, mut opens_paragraph) = (None, true);
    while let Some(range) = ranges.next() {
        let line = &text[range.clone()];
        let mut is_code = fenced == Some(true);
        let is_delimiter =
            is_fence(line) && !line.contains(' ') && !line[3..].ends_with(&line[..3]);
        if is_delimiter && fenced.take().is_none() {
            let next = ranges.peek().map_or("", |next| &text[next.clone()]);
            let language = line.trim_start_matches(['`', '~', '"']);
            is_code = looks_like_code(next)
                || !["", "text", "txt", "plaintext", "markdown", "md", "context"]
                    .contains(&language);
            fenced = Some(is_code);
        }
        if line.is_empty() || (!is_code && (is_delimiter || is_rule(line))) {
            opens_paragraph |= !is_code;
            continue;
        }
        let (role, shape, label) = if is_code { (Role::Text, None, 0) } else { classify(line) };
        let label_end = range.start + label;
        all.push(Line { range, role, shape, label_end, opens_paragraph, is_code });
        opens_paragraph = false;
    }
    demote_answered_questions(&mut all);
    all
}

/// A question that has its answer under it belongs to a passage, such as a page of common questions.
fn demote_answered_questions(lines: &mut [Line<'_>]) {
    for at in 1..lines.len() {
        let answers = matches!(lines[at].shape, Some(Shape::Key(key)) if ANSWER_LABEL.holds(key));
        if answers && !lines[at].is_all_label() && lines[at - 1].role == Role::Question {
            (lines[at - 1].role, lines[at].role) = (Role::Key, Role::Text);
        }
    }
}

/// A line's role and shape, and the length of its label.
fn classify(line: &str) -> (Role, Option<Shape<'_>>, usize) {
    let level = line.bytes().take_while(|byte| *byte == b'#').count();
    let is_heading = level > 0 && line[level..].starts_with(' ');
    let text = bare(line);
    let name = text[..text.floor_char_boundary(LONGEST_KEY)]
        .find(|c: char| !(c.is_alphabetic() || c == '_' || c == ' '));
    let (key, rest) = text.split_at(name.unwrap_or(text.floor_char_boundary(LONGEST_KEY)));
    let key = key.trim_end();
    let shape = Some(if is_heading { Shape::Heading(level) } else { Shape::Key(key) });
    let length = |value: &str| if is_heading { line.len() } else { line.len() - value.len() };
    if let Some(value) = after_question_label(line) {
        return (Role::Question, shape, line.len() - value.trim_start_matches('*').len());
    }
    let is_short = key.split(' ').count() <= MOST_KEY_WORDS;
    let rest = rest.trim_start_matches('*');
    let is_title = rest.trim_start_matches([' ', '=', '-']).is_empty() && text.len() < line.len();
    let after_colon = rest.strip_prefix([':', '：']).filter(|value| !value.starts_with("//"));
    let value = after_colon.or(is_title.then_some("")).map(|value| value.trim_start_matches('*'));
    if let Some(value) = value.filter(|_| is_short && !key.is_empty()) {
        if ANSWER_LABEL.holds(key) || RULES_TITLE.opens(key) {
            return (Role::Rules, shape, length(value));
        } else if HEADER.is_in(key) {
            return (Role::Header, shape, length(value));
        }
    }
    let is_bracketed = line[..line.len() - text.len()].contains(['[', '【']);
    let numbered = after_number(rest.trim_start_matches(['[', '#', '(', '-']));
    let is_source = || SOURCE_LABEL.is_in(key) || HEADER.holds(key);
    let (role, value) = match (numbered, after_colon) {
        (Some(on), _) if key.is_empty() && is_bracketed && on.starts_with([']', '】']) => {
            (Role::Source, on)
        }
        _ if key.is_empty() || !is_short => (Role::Text, line),
        (Some(on), _) if !continues_a_sentence(on) && is_source() => (Role::Source, on),
        (Some(on), _) if on.is_empty() || on.starts_with([']', ':', '：']) => (Role::Key, on),
        (_, Some(on)) if is_source() => (Role::Source, on),
        (_, Some(on)) => (Role::Key, on),
        _ => (Role::Text, line),
    };
    match role {
        Role::Text if is_heading => (Role::Key, shape, line.len()),
        Role::Text if line.ends_with([':', '：']) && HEADER.is_in(line) => {
            (Role::Header, None, line.len())
        }
        Role::Text => (Role::Text, None, 0),
        _ if line.len() <= LONGEST_LABEL && !line.ends_with(['.', '。', '!', '?']) => {
            (role, shape, line.len())
        }
        _ => (role, shape, length(value.trim_start_matches([']', '】', ')', '.', ':', '：', '*']))),
    }
}

fn after_number(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    (1..=5).contains(&(text.len() - rest.len())).then_some(rest)
}

/// "Article 5 of the treaty" is not a label.
fn continues_a_sentence(rest: &str) -> bool {
    rest.starts_with(',')
        || rest.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_lowercase))
}
