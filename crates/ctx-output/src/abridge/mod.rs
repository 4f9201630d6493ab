//! Cuts a result down to what its outline says must stay, and the lines that bring most that is new.

mod json;

use std::ops::Range;

use ctx_core::{Amount, Part, Splice};

use crate::outline::{Entry, Need, Outline, defines, outline};
use crate::{Known, Payload, payload};

/// About how many bytes' worth of tokens a gap's marker costs.
const MARKER_BYTES: usize = 24;
/// A gap must save this many times what its marker costs.
const MIN_GAIN: usize = 2;
/// What a line is worth beyond its new names, if it defines one or is a long line of prose.
const DEFINITION_WORTH: f32 = 0.5;
const PROSE_BYTES_PER_NAME: f32 = 200.0;
/// How much more a definition counts than another line, and how much less a routine line.
const DEFINITION_FACTOR: f32 = 3.0;
const ROUTINE_FACTOR: f32 = 0.2;
/// A line is passed over once lines kept since it was ranked have taken this share of its worth.
const STALE_SHARE: f32 = 0.33;
/// One part in this many of an allowance that nothing claims goes to the opening lines.
const OPENING_SHARE: usize = 3;

/// The gaps that bring a result down to about `allowance` bytes, markers included.
///
/// Failures, totals, notices, odd rows and the headings of all that stays are kept even past the
/// allowance. JSON stays JSON. `known` learns the names in what stays, also when nothing is cut.
pub fn abridge(part: &Part, allowance: usize, known: &mut Known) -> Vec<Splice> {
    let text = &part.text;
    if text.len() <= allowance + MIN_GAIN * MARKER_BYTES {
        known.learn(text, false);
        return Vec::new();
    }
    // A file of JSON is laid out for editing, and is cut by its lines.
    let is_laid_out = part.file().is_some() && text.contains("\n ");
    let root = (payload(text) == Payload::Json && !is_laid_out).then(|| crate::json::parse(text));
    match root.flatten() {
        Some(root) => json::abridge(text, &root, allowance, known),
        None => lines(text, outline(part), allowance, known),
    }
}

fn lines(text: &str, outline: &Outline, allowance: usize, known: &mut Known) -> Vec<Splice> {
    let entries = &outline.entries[..];
    let mut choice = Choice { text, entries, keep: vec![false; entries.len()], spent: 0, known };
    let with_need = |need| (0..entries.len()).filter(move |at| entries[*at].need == need);
    with_need(Need::Essential).for_each(|at| choice.take(at));

    let density = |at: usize, known: &Known| {
        let (entry, line) = (&entries[at], &text[entries[at].range.clone()]);
        let bare = || crate::numbered(line).map_or(line, |line| line.text);
        let (base, factor) = match (entry.need, outline.kind) {
            (Need::Routine(_), _) => (0.0, ROUTINE_FACTOR),
            (_, Payload::Code) if defines(bare()) => (DEFINITION_WORTH, DEFINITION_FACTOR),
            (_, Payload::Prose) => ((line.len() as f32 / PROSE_BYTES_PER_NAME).min(1.0), 1.0),
            _ => (0.0, 1.0),
        };
        let names = known.worth(if outline.kind == Payload::Code { bare() } else { line });
        (names + base) * factor / (line.trim_ascii().len() + MARKER_BYTES) as f32
    };
    let left = allowance.saturating_sub(choice.spent);
    let fits = |at: &usize| entries[*at].need != Need::Nothing && entries[*at].range.len() < left;
    let mut ranked: Vec<(f32, usize)> = ((0..entries.len()).filter(fits))
        .filter(|at| !choice.keep[*at])
        .map(|at| (density(at, choice.known), at))
        .filter(|(density, _)| *density > 0.0)
        .collect();
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    for (before, at) in ranked {
        let fits = choice.spent + choice.cost(at) <= allowance;
        if fits && density(at, choice.known) > before * (1.0 - STALE_SHARE) {
            choice.take(at);
        }
    }
    let limit = choice.spent + allowance.saturating_sub(choice.spent) / OPENING_SHARE;
    let is_read_from_top = outline.kind != Payload::Code;
    for at in (0..entries.len()).filter(|at| is_read_from_top && entries[*at].need != Need::Nothing)
    {
        if choice.spent + choice.cost(at) > limit {
            break;
        }
        choice.take(at);
    }
    gaps(text, entries, |at| !choice.keep[at], "")
}

/// The entries chosen so far.
struct Choice<'a> {
    text: &'a str,
    entries: &'a [Entry],
    keep: Vec<bool>,
    spent: usize,
    known: &'a mut Known,
}

impl Choice<'_> {
    /// The entry and its headings, as far as they are not yet kept.
    fn missing(&self, at: usize) -> impl Iterator<Item = usize> {
        let chain = std::iter::successors(Some(at), |at| self.entries[*at].parent);
        chain.take_while(|at| !self.keep[*at])
    }

    fn own_cost(&self, at: usize) -> usize {
        let joins = (at > 0 && self.keep[at - 1]) || self.keep.get(at + 1) == Some(&true);
        let line = &self.text[self.entries[at].range.clone()];
        line.trim_ascii().len() + 2 + if joins { 0 } else { MARKER_BYTES }
    }

    fn cost(&self, at: usize) -> usize {
        self.missing(at).map(|at| self.own_cost(at)).sum()
    }

    fn take(&mut self, at: usize) {
        let mut next = Some(at);
        while let Some(at) = next.filter(|at| !self.keep[*at]) {
            self.spent += self.own_cost(at);
            self.keep[at] = true;
            self.known.learn(&self.text[self.entries[at].range.clone()], false);
            next = self.entries[at].parent;
        }
    }
}

/// About how many bytes' worth of tokens a line costs. A rule is one token, however long.
fn weight(line: &str) -> usize {
    2 + if line.bytes().all(|byte| byte == line.as_bytes()[0]) { 4 } else { line.len() }
}

/// A gap for each run of entries that go, where that saves more than its marker costs. The headings
/// of what stays never go.
pub fn gaps(
    text: &str,
    entries: &[Entry],
    goes: impl Fn(usize) -> bool,
    reason: &'static str,
) -> Vec<Splice> {
    let line = |at: usize| text[entries[at].range.clone()].trim_ascii();
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut goes: Vec<bool> = (0..entries.len()).map(goes).collect();
    for at in (0..entries.len()).rev() {
        if let Some(parent) = entries[at].parent.filter(|_| !goes[at]) {
            goes[parent] = false;
        }
    }
    // A run too short to cut stays, and so must its headings. They stand in runs still to be seen.
    let mut end = entries.len();
    while let Some(last) = (0..end).rfind(|at| goes[*at]) {
        let first = (0..last).rfind(|at| !goes[*at]).map_or(0, |kept| kept + 1);
        let said = (first..=last).filter(|at| entries[*at].need != Need::Nothing);
        if said.clone().map(|at| weight(line(at))).sum::<usize>() > MIN_GAIN * MARKER_BYTES {
            // A blank line shows that what follows is no longer under the heading above.
            runs.push(first..last + usize::from(!line(last).is_empty()));
        } else {
            for at in said {
                let mut next = entries[at].parent;
                while let Some(parent) = next.filter(|parent| goes[*parent]) {
                    (goes[parent], next) = (false, entries[parent].parent);
                }
            }
        }
        end = first;
    }
    let gap = |run: Range<usize>| {
        let range = entries[run.start].range.start..entries[run.end - 1].range.end;
        let (before, after) = (&text[..range.start], &text[range.end..]);
        let is_lines = (before.is_empty() || before.ends_with('\n'))
            && (after.is_empty() || after.starts_with(['\n', '\r']));
        // The splice takes a last line break for the one that stays.
        let own_break = after.find('\n').filter(|_| is_lines).map_or(0, |at| at + 1);
        let amount = if is_lines { Amount::Lines } else { Amount::Words };
        Splice::gap_of(range.start..range.end + own_break, amount, reason)
    };
    runs.into_iter().rev().map(gap).collect()
}
