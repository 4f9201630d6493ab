//! Passages in XML-like elements.

use std::ops::Range;

use ctx_value::trimmed;

use super::{Certainty, Place, Span, frame};
use crate::cues::{HEADER, RULES_TITLE, SOURCE_LABEL};

/// How many different names are tried.
const MOST_NAMES: usize = 6;
/// Text between two tags that is shorter than this is a title or an address, if any other is longer.
const SHORTEST_BODY: usize = 120;

/// The elements of the outermost tag that repeats, or else the passages inside a lone one.
pub fn elements(text: &str, place: Place) -> Option<Vec<Span>> {
    let mut names: Vec<&str> = Vec::new();
    for name in text.match_indices('<').filter_map(|(at, _)| opening_tag(text, at)) {
        if names.len() < MOST_NAMES && !names.contains(&name) && holds_passages(name, place) {
            names.push(name);
        }
    }
    let all: Vec<_> = names.iter().map(|name| of_name(text, name)).collect();
    if let Some(repeated) = all.iter().find(|elements| elements.len() > 1) {
        return Some(repeated.clone());
    }
    let lone = all.into_iter().flatten().max_by_key(|span| span.body.len())?;
    let names_all = HEADER.is_in(opening_tag(text, lone.whole.start).unwrap_or(""));
    let inner = if place == Place::System { place } else { Place::Result };
    Some(match names_all || place == Place::System {
        true => frame::passages(text, lone.body, inner, true),
        false => vec![lone],
    })
}

/// The name of the tag at this place, unless it stands in the middle of a sentence.
fn opening_tag(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches([' ', '\t']);
    let inner = &text[at + 1..];
    let length = inner.find(|c: char| !(c.is_alphanumeric() || c == '_' || c == '-'))?;
    let is_apart =
        before.is_empty() || before.ends_with(['\n', '\u{feff}', '>', ':', '.', '：', '。']);
    (is_apart && length > 0 && inner[length..].starts_with([' ', '>'])).then(|| &inner[..length])
}

fn holds_passages(name: &str, place: Place) -> bool {
    let is_vague = || name.split(['_', '-']).any(|word| ["content", "text"].contains(&word));
    !RULES_TITLE.opens(name)
        && (SOURCE_LABEL.is_in(name)
            || HEADER.is_in(name)
            || (place != Place::System && is_vague()))
}

fn of_name(text: &str, name: &str) -> Vec<Span> {
    let (opening, closing) = (format!("<{name}"), format!("</{name}>"));
    let mut spans = Vec::new();
    let mut from = 0;
    for (end, _) in text.match_indices(&closing) {
        // An instruction may mention the tag ahead of its first use.
        let mut starts = text[from..end].match_indices(&opening).map(|(at, _)| from + at);
        if let Some(start) = starts.find(|&at| opening_tag(text, at) == Some(name)) {
            let whole = start..end + closing.len();
            spans.extend(
                body(text, start..end).map(|body| Span::new(whole, body, Certainty::Marked)),
            );
        }
        from = end + closing.len();
    }
    spans
}

/// From an element's first long run of text between tags to its last.
fn body(text: &str, element: Range<usize>) -> Option<Range<usize>> {
    let mut at = element.start;
    let run = |piece: &str| {
        let length = piece.rfind('<').filter(|_| piece.ends_with('>')).unwrap_or(piece.len());
        at += piece.len();
        trimmed(text, at - piece.len()..at - piece.len() + length)
    };
    let runs: Vec<_> = text[element].split_inclusive('>').map(run).collect();
    let least = runs.iter().map(Range::len).max()?.clamp(1, SHORTEST_BODY);
    let is_long = |run: &&Range<usize>| run.len() >= least;
    Some(runs.iter().find(is_long)?.start..runs.iter().rfind(is_long)?.end)
}
