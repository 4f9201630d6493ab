//! Splits lines into passages: at labels, or else at blank lines, or else at items and line ends.

use std::ops::Range;

use ctx_text::layout::{lines, list_marker};
use ctx_value::trimmed;
use rustc_hash::FxHashMap;

use super::line::{Line, Role, Shape, extent, is_fence};
use super::{Certainty, Span};
use crate::cues::{asks, instructs};
use crate::tuning::FEWEST_PASSAGES;

/// Items and lines that are shorter than this on average are one passage's list, unless a header
/// announces them.
const SHORTEST_MEAN_ITEM: usize = 100;
/// A line that is longer than this was not wrapped to fit a page.
const WIDEST_PAGE: usize = 130;

/// Labels of one shape, each of which opens a passage.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    pub shape: Shape<'a>,
    /// The positions of its first and last lines.
    pub first: usize,
    pub last: usize,
    /// Whether its labels name sources, as opposed to being any headings or keys.
    pub names_sources: bool,
    count: usize,
    opens_paragraphs: bool,
}

impl<'a> Series<'a> {
    /// The outermost series among the lines from this position on.
    pub fn find(text: &str, lines: &[Line<'a>], from: usize) -> Option<Self> {
        let mut all: FxHashMap<Shape<'a>, Self> = FxHashMap::default();
        for (at, line) in lines.iter().enumerate().skip(from) {
            let may_label = matches!(line.role, Role::Source | Role::Key | Role::Header);
            let Some(shape) = line.shape.filter(|_| may_label) else { continue };
            let (first, last, names_sources) = (at, at, line.role != Role::Key);
            let new = Self { shape, first, last, names_sources, count: 0, opens_paragraphs: true };
            let series = all.entry(shape).or_insert(new);
            (series.last, series.count) = (at, series.count + 1);
            series.names_sources &= names_sources;
            series.opens_paragraphs &= line.opens_paragraph;
        }
        all.retain(|_, series| series.repeats(lines, from) && !series.trails(text, lines));
        let earliest = |series: &&Self| series.first;
        let first = *all.values().min_by_key(earliest)?;
        // Sources that all stand under one heading show that the headings are the prompt's own.
        let sources = all.values().filter(|series| series.names_sources).min_by_key(earliest);
        let is_unbroken = |sources: &&Self| {
            !lines[sources.first..sources.last].iter().any(|line| line.shape == Some(first.shape))
        };
        Some(sources.filter(is_unbroken).copied().unwrap_or(first))
    }

    fn repeats(&self, lines: &[Line<'_>], from: usize) -> bool {
        if self.names_sources || matches!(self.shape, Shape::Heading(_)) {
            return self.count > 1;
        }
        let ahead = lines[self.first].range.start - lines[from].range.start;
        self.count >= FEWEST_PASSAGES && self.opens_paragraphs && ahead <= super::LONGEST_REQUEST
    }

    /// Whether each label names the source of the text above it.
    fn trails(&self, text: &str, lines: &[Line<'_>]) -> bool {
        let is_passage = |line: &Line<'_>| {
            let own = &text[line.range.clone()];
            !matches!(line.role, Role::Question | Role::Rules) && !asks(own) && !instructs(own)
        };
        let above = self.first.checked_sub(1).map(|at| &lines[at]);
        let below = lines.get(self.last + 1);
        lines[self.last].is_all_label()
            && above.is_some_and(|line| !line.is_all_label())
            && below.is_none_or(|line| {
                !is_passage(line) || (line.opens_paragraph && !lines[self.last].opens_paragraph)
            })
            && (!lines[self.first].opens_paragraph || above.is_some_and(is_passage))
    }

    pub fn opens(&self, line: &Line<'_>) -> bool {
        line.shape == Some(self.shape)
    }

    /// A label's passage runs to the next label. Lines ahead of the first are in no passage.
    pub fn split(&self, text: &str, lines: &[Line<'_>], certainty: Certainty) -> Vec<Span> {
        let certainty = if self.names_sources { Certainty::Marked } else { certainty };
        let outranks = |line: &Line<'_>| match self.shape {
            Shape::Heading(own) => line.heading_level().is_some_and(|level| level < own),
            Shape::Key(_) => false,
        };
        let groups = lines.chunk_by(|_, next| !self.opens(next) && !outranks(next));
        let groups = groups.filter(|group| self.opens(&group[0]));
        groups.filter_map(|group| labelled(text, group, certainty)).collect()
    }
}

/// Splits at the strongest separator that gives enough passages.
pub fn divide(text: &str, lines: &[Line<'_>], certainty: Certainty) -> Vec<Span> {
    if let Some(series) = Series::find(text, lines, 0) {
        return series.split(text, lines, certainty);
    }
    let spans = by_paragraph(text, lines, certainty);
    if spans.len() >= FEWEST_PASSAGES {
        return spans;
    }
    let items = by_item(text, lines, certainty);
    let bytes: usize = items.iter().map(|item| item.body.len()).sum();
    let are_passages = certainty == Certainty::Marked || bytes >= SHORTEST_MEAN_ITEM * items.len();
    if items.len() >= FEWEST_PASSAGES && are_passages { items } else { spans }
}

pub fn by_paragraph(text: &str, lines: &[Line<'_>], certainty: Certainty) -> Vec<Span> {
    let continues = |line: &Line<'_>, next: &Line<'_>| {
        let is_step = next.range.len() < SHORTEST_MEAN_ITEM && is_item(text, next);
        !next.opens_paragraph || next.is_code || is_step || introduces(text, line)
    };
    lines.chunk_by(continues).filter_map(|group| unlabelled(text, group, certainty)).collect()
}

fn by_item(text: &str, lines: &[Line<'_>], certainty: Certainty) -> Vec<Span> {
    let is_list = lines.first().is_some_and(|line| is_item(text, line));
    let indent = |line: &Line<'_>| {
        line.range.start - text[..line.range.start].trim_end_matches([' ', '\t']).len()
    };
    let continues = |line: &Line<'_>, next: &Line<'_>| {
        let own = text[line.range.clone()].trim_end_matches(['"', '”', ')']);
        let is_complete = own.ends_with(['.', '!', '?', '。', '！', '？'])
            || own.len() > WIDEST_PAGE
            || line.role == Role::Source && line.is_all_label();
        let starts_anew = match is_list {
            true => is_item(text, next) && indent(next) <= indent(&lines[0]),
            false => (is_complete || next.opens_paragraph) && !is_item(text, next),
        };
        let names_source = next.role == Role::Source && next.is_all_label();
        !starts_anew || names_source || next.is_code || own.contains('|') || introduces(text, line)
    };
    lines.chunk_by(continues).filter_map(|group| unlabelled(text, group, certainty)).collect()
}

fn is_item(text: &str, line: &Line<'_>) -> bool {
    !line.is_code && list_marker(&text[line.range.clone()]).is_some()
}

fn introduces(text: &str, line: &Line<'_>) -> bool {
    line.heading_level().is_some()
        || (line.range.len() < SHORTEST_MEAN_ITEM
            && text[line.range.clone()].ends_with([':', '：']))
}

/// A passage that may open with a bullet, a number or a label of its own.
fn unlabelled(text: &str, lines: &[Line<'_>], certainty: Certainty) -> Option<Span> {
    let first = &lines[0];
    if first.role == Role::Source || first.heading_level().is_some() {
        // A label with no text may belong to the passage above it or to the one below, so it stays.
        return labelled(text, lines, certainty).filter(|span| !span.labels.is_empty());
    }
    let marker = list_marker(&text[first.range.clone()]).filter(|_| !first.is_code);
    let has_more_items = lines[1..].iter().any(|line| is_item(text, line));
    let start = first.range.start + marker.filter(|_| !has_more_items).unwrap_or(0);
    span(text, lines, start, certainty)
}

/// A passage that opens with its label. Lines that only name a source or a title are part of that.
pub fn labelled(text: &str, lines: &[Line<'_>], certainty: Certainty) -> Option<Span> {
    let mut start = lines.first()?.label_end;
    for pair in lines.windows(2) {
        if !pair[0].is_all_label() || pair[1].role != Role::Source {
            break;
        }
        start = pair[1].label_end;
    }
    span(text, lines, start, certainty)
}

fn span(text: &str, lines: &[Line<'_>], start: usize, certainty: Certainty) -> Option<Span> {
    let whole = with_closing_fence(text, extent(lines))?;
    let last = lines.iter().rfind(|line| line.role != Role::Source || !line.is_all_label());
    let first = lines.iter().find(|line| line.range.end > start);
    let start = first.map_or(start, |line| line.range.start.max(start));
    let body = trimmed(text, start..last.map_or(start, |line| line.range.end.max(start)));
    if !body.is_empty() {
        return Some(Span::new(whole, body, certainty));
    }
    // `[1] Closed on Mondays` is all label. A bare heading belongs to what follows.
    lines[0].heading_level().is_none().then(|| Span::new(whole.clone(), whole, certainty))
}

/// The range with the fence that closes it, if it opens one. `None` if its fences do not pair up.
fn with_closing_fence(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let inside = &text[range.clone()];
    if lines(inside).filter(|line| is_fence(inside[line.clone()].trim_start())).count() % 2 == 0 {
        return Some(range);
    }
    let after = text[range.end..].trim_start();
    let fence = after.lines().next().filter(|line| is_fence(line))?;
    Some(range.start..text.len() - after.len() + fence.len())
}
