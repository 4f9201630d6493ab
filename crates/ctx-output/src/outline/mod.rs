//! The structure of a result: which lines lean on which, and which a reader cannot do without.
//!
//! Everything that cuts tool output works from this one outline, so that no cut turns a failing run
//! green or puts a line under another record's heading.

mod failures;
mod headings;
pub(crate) mod items;
mod odd;
mod openers;
mod routine;
mod split;

use std::ops::Range;

use ctx_core::marker::Noun;
use ctx_core::{Part, Text};
pub use routine::{Routine, is_log};
pub use split::pieces;

use crate::repeats::{self, Fold};
use crate::signs::{Signs, signs};
use crate::vocabulary::{DEFINITIONS, OUTPUT_EXTENSIONS, TOTAL_LABELS, has, opens_with};
use crate::{Payload, classify, instructions, json, numbered, payload};

/// The lines that open a result and those that close it stay, up to this length.
const LONGEST_EDGE: usize = 400;
/// After a shorter first line, such as an exit code, the second is the real opening.
const SHORT_OPENING: usize = 56;
/// How many closing lines of a log stay. Its verdict is among them.
const CLOSING_LINES: usize = 3;
/// A harness's own message stands within this many lines of either end.
const HARNESS_LINES: usize = 4;
/// More notices, totals or rules than this are the text's ordinary content. The last ones stay.
const MOST_OF_A_KIND: usize = 12;

/// A line, a piece of a very long line, or a diff's hunk.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Where it is, without its line break.
    pub range: Range<usize>,
    /// The earlier entry without which it would be misread. That one may have a parent too.
    pub parent: Option<usize>,
    /// How much a reader needs it.
    pub need: Need,
}

/// How much a reader needs an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// It says nothing: it is blank, or the marker of an earlier cut.
    Nothing,
    /// It is one of a long series that reports nothing amiss.
    Routine(Routine),
    /// It may be needed.
    Ordinary,
    /// Without it the rest would mislead: a failure, a total, a notice, an odd row.
    Essential,
}

/// An entry while the outline is being worked out.
struct Line<'a> {
    /// Its text, without a gutter. It is empty if the entry says nothing.
    text: &'a str,
    signs: Signs,
    /// Whether it is a hunk or a later piece of a line, and so has no layout of its own.
    is_opaque: bool,
}

/// The entries of a text, in order. Only white space lies between them.
#[derive(Debug)]
pub struct Outline {
    /// What kind of text it is, behind any gutter.
    pub kind: Payload,
    /// Its entries.
    pub entries: Vec<Entry>,
}

/// The outline of a result, worked out once.
pub fn outline(part: &Part) -> &Outline {
    outline_of(&part.text, part.file())
}

/// The outline of a text, which is the content of `file` if that is given.
pub fn outline_of<'a>(text: &'a Text, file: Option<&str>) -> &'a Outline {
    let is_program = file.is_some_and(is_program);
    let arrived_as = payload(text.original());
    let is_document = arrived_as == Payload::Html
        || file.is_some_and(|path| extension(path).is_some_and(is_written));
    text.variant(
        u8::from(is_program) + u8::from(is_document) + 4 * u8::from(file.is_none()),
        |_| {
            let kind = match payload(text) {
                _ if is_program => Payload::Code,
                _ if arrived_as == Payload::Listing => Payload::Listing,
                Payload::Code if crate::payload::is_numbered(text) => kind_behind_gutter(text),
                // Output that quotes much code passes for it.
                Payload::Code if file.is_none() && failures::has_report(text) => Payload::Log,
                kind => kind,
            };
            let cuts = text.gaps().filter(|(_, gap)| matches!(gap.noun, Noun::Line | Noun::Word));
            let markers: Vec<_> = cuts.map(|(range, _)| range).collect();
            Outline::new(text, kind, is_document, &markers)
        },
    )
}

struct Essentials(Vec<Range<usize>>);

/// Whether this range of a tool's output, lines or JSON, holds something essential.
pub fn must_stay(text: &Text, range: Range<usize>) -> bool {
    let Essentials(all) = text.analysis(|_| {
        Essentials(match json::parse(text) {
            Some(root) => items::essential_spans(text, &root),
            None => {
                let entries = outline_of(text, None).entries.iter();
                entries.filter(|e| e.need == Need::Essential).map(|e| e.range.clone()).collect()
            }
        })
    });
    let next = all.get(all.partition_point(|span| span.end <= range.start));
    next.is_some_and(|span| span.start < range.end)
}

impl Outline {
    /// Outlines any text. In a document, which a person wrote, an error's name is no failure.
    pub fn new(text: &str, kind: Payload, is_document: bool, markers: &[Range<usize>]) -> Self {
        let spans = split::entries(text, kind);
        let has_gutter = crate::payload::is_numbered(text);
        let mut lines: Vec<Line<'_>> = (spans.iter())
            .map(|(range, is_opaque)| {
                let whole = &text[range.clone()];
                let body = has_gutter.then(|| numbered(whole)).flatten().map_or(whole, |n| n.text);
                let is_marker = markers.binary_search_by_key(&range.start, |m| m.start).is_ok();
                let is_empty = is_marker || body.trim_ascii().is_empty() || is_line_number(body);
                let text = if is_empty { "" } else { body };
                Line { text, signs: Signs::default(), is_opaque: *is_opaque }
            })
            .collect();
        let is_blank = |at: usize| text[spans[at].0.clone()].trim_ascii().is_empty();
        let is_output = !is_document && matches!(kind, Payload::Log | Payload::Prose);
        read_signs(&mut lines, kind, is_output);

        let need =
            |line: &Line<'_>| if line.text.is_empty() { Need::Nothing } else { Need::Ordinary };
        let mut needs: Vec<Need> = lines.iter().map(need).collect();
        let parents =
            headings::parents(&lines, kind, is_document && kind == Payload::Code, is_blank);
        join_patterns(&mut lines, &mut needs);
        if !is_document && !matches!(kind, Payload::Listing | Payload::Diff | Payload::Html) {
            let series = routine::mark(&lines, &mut needs);
            odd::lines(&lines, &series).into_iter().for_each(|at| needs[at] = Need::Essential);
        } else if kind == Payload::Listing {
            odd::in_listing(&lines).into_iter().for_each(|at| needs[at] = Need::Essential);
        }
        let mut keep = |at: usize| {
            if needs[at] != Need::Nothing {
                needs[at] = Need::Essential;
            }
        };
        edges(&lines, kind).for_each(&mut keep);
        statements(&lines, kind).for_each(&mut keep);
        failures::blocks(&lines, &parents, kind, is_document, &mut keep);

        let entries = spans.into_iter().zip(parents).zip(needs);
        let entries = entries.map(|(((range, _), parent), need)| Entry { range, parent, need });
        Self { kind, entries: entries.collect() }
    }

    /// Whether a line in this range leans on another one in it.
    pub fn has_heading(&self, range: Range<usize>) -> bool {
        let first = self.entries.partition_point(|entry| entry.range.start < range.start);
        let mut inside = self.entries[first..].iter().take_while(|it| it.range.start < range.end);
        inside.any(|entry| entry.parent >= Some(first))
    }
}

/// A template's note and pattern stay whole or not at all. The last line, which leans on the others,
/// speaks for them.
fn join_patterns(lines: &mut [Line<'_>], needs: &mut [Need]) {
    for at in 0..lines.len() {
        let Some(Fold::Template { period, .. }) = repeats::read(lines[at].text) else { continue };
        let last = (at + period).min(lines.len() - 1);
        for earlier in at..last {
            lines[last].signs.failure |= std::mem::take(&mut lines[earlier].signs).failure;
            (lines[earlier].text, needs[earlier]) = ("", Need::Nothing);
        }
    }
}

fn is_line_number(line: &str) -> bool {
    let digits = line.strip_suffix(']').and_then(|rest| rest.rsplit(' ').next()?.parse().ok());
    digits.is_some_and(|number| line.len() < 16 && line == ctx_core::marker::line(number))
}

/// In code, a search or a document, only a harness's or a compiler's own lines report anything.
fn read_signs(lines: &mut [Line<'_>], kind: Payload, is_output: bool) {
    let count = lines.len();
    for (at, line) in lines.iter_mut().enumerate() {
        let text = line.text;
        let at_edge = at < HARNESS_LINES || at + HARNESS_LINES >= count;
        let is_message = match kind {
            Payload::Diff => !line.is_opaque && !split::is_file_header(text),
            _ if is_output => true,
            _ => {
                (at_edge && text.starts_with(char::is_alphabetic))
                    || text.starts_with("  [")
                    || text.starts_with(['[', '(', '<', '.', '…', '=', '✖'])
                    || failures::is_labelled(text)
            }
        };
        if is_message {
            line.signs = signs(text);
        }
    }
}

/// How the result opens and closes.
fn edges(lines: &[Line<'_>], kind: Payload) -> impl Iterator<Item = usize> {
    let filled = || (0..lines.len()).filter(|at| !lines[*at].text.is_empty());
    let is_short = filled().next().is_some_and(|at| lines[at].text.len() < SHORT_OPENING);
    let closing = if kind == Payload::Log { CLOSING_LINES } else { 1 };
    let edges = filled().take(1 + usize::from(is_short)).chain(filled().rev().take(closing));
    edges.filter(move |at| {
        lines[*at].text.len() <= LONGEST_EDGE && !(kind == Payload::Diff && lines[*at].is_opaque)
    })
}

/// Lines that speak of the whole: notices, totals, rules, and the files that a diff changes.
fn statements(lines: &[Line<'_>], kind: Payload) -> impl Iterator<Item = usize> {
    let last = |test: fn(&Line<'_>) -> bool, most: usize| {
        (0..lines.len()).rev().filter(move |at| test(&lines[*at])).take(most)
    };
    let if_kind = |wanted: bool, most: usize| if wanted { most } else { 0 };
    let is_total = |line: &Line<'_>| {
        let text = line.text.trim_ascii_start();
        let is_labelled =
            text.starts_with(['T', 't', 'S', 'R', 'P']) && opens_with(text, TOTAL_LABELS);
        line.signs.tally || (is_labelled && text.contains(|c: char| c.is_ascii_digit()))
    };
    let is_output = matches!(kind, Payload::Log | Payload::Prose);
    last(|line| line.signs.notice, MOST_OF_A_KIND)
        .chain(last(is_total, if_kind(kind != Payload::Code, MOST_OF_A_KIND)))
        .chain(last(|line| instructions::is_rule(line.text), if_kind(is_output, MOST_OF_A_KIND)))
        .chain(last(
            |line| !line.is_opaque && split::is_file_header(line.text),
            if_kind(kind == Payload::Diff, usize::MAX),
        ))
}

/// Whether a line of code opens a definition.
pub(crate) fn defines(line: &str) -> bool {
    line.trim_ascii_start().split_once(' ').is_some_and(|(first, _)| {
        first.len() <= 10 && first.starts_with(char::is_lowercase) && has(DEFINITIONS, first)
    })
}

fn extension(path: &str) -> Option<&str> {
    let (_, extension) = path.rsplit(['/', '\\']).next()?.rsplit_once('.')?;
    extension.starts_with(char::is_alphabetic).then_some(extension)
}

/// Whether files with this extension are written by people, and not printed by programs.
fn is_written(extension: &str) -> bool {
    !has(OUTPUT_EXTENSIONS, extension)
}

/// Whether a path names source code or configuration.
pub(crate) fn is_program(path: &str) -> bool {
    extension(path)
        .is_some_and(|extension| is_written(extension) && !has("md mdx rst adoc", extension))
}

fn kind_behind_gutter(text: &str) -> Payload {
    let lines = text.lines().take(200).filter_map(numbered);
    match classify(&lines.flat_map(|line| [line.text, "\n"]).collect::<String>()) {
        kind @ (Payload::Log | Payload::Prose) => kind,
        _ => Payload::Code,
    }
}
