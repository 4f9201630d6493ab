//! The line numbers that editors and `cat -n` put ahead of a file's lines.

use std::ops::Range;

use ctx_core::{Part, Text, marker};
use ctx_text::layout;

/// Fewer consecutive numbers than this may be chance.
const SHORTEST_RUN: usize = 4;

/// A line split at its gutter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numbered<'a> {
    /// The line's number.
    pub number: usize,
    /// What divides the number from the text.
    pub separator: &'static str,
    /// The file's own line.
    pub text: &'a str,
}

/// Splits a line that starts like a gutter. Only a run of consecutive numbers proves that it is one.
pub fn numbered(line: &str) -> Option<Numbered<'_>> {
    let line = line.trim_start_matches(' ');
    let digits = line.bytes().take(8).take_while(u8::is_ascii_digit).count();
    let number = line[..digits].parse().ok()?;
    let rest = &line[digits..];
    let separator = match rest.as_bytes().first()? {
        b'\t' => "\t",
        _ => ["→", ":", " | ", " |", "|", "│", " │"].into_iter().find(|it| rest.starts_with(it))?,
    };
    Some(Numbered { number, separator, text: &rest[separator.len()..] })
}

/// Whether much of the text is consecutively numbered lines. Compilers quote a line or two that way.
pub(super) fn has_gutter(text: &str) -> bool {
    let (mut lines, mut consecutive, mut previous) = (0, 0, None);
    for line in layout::lines(text).take(60) {
        let number = numbered(&text[line]).map(|line| line.number);
        lines += 1;
        consecutive += usize::from(number.is_some() && number == previous.map(|n: usize| n + 1));
        previous = number;
    }
    consecutive >= 2 && consecutive * 5 >= lines * 2
}

/// A line of a text whose number is the harness's, and no part of the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gutter {
    /// The line's number.
    pub number: usize,
    /// The padding, the number and the separator.
    pub range: Range<usize>,
    /// Where the line ends, after its line break.
    pub end: usize,
    /// Whether the file's line is sure to start where `range` ends. After a colon or a bar, a
    /// space may be either the gutter's or the file's.
    pub is_exact: bool,
}

struct Gutters(Vec<Gutter>);

/// The gutters of a text, in order.
pub fn gutters(text: &Text) -> &[Gutter] {
    &text.analysis(|text| Gutters(find_gutters(text))).0
}

fn find_gutters(text: &str) -> Vec<Gutter> {
    let (mut all, mut run, mut separator, mut start) = (Vec::new(), Vec::<Gutter>::new(), "", 0);
    for line in layout::whole_lines(text).chain([""]) {
        let found = numbered(line);
        let follows = |line: Numbered<'_>| {
            run.last().is_some_and(|last| last.number + 1 == line.number)
                && line.separator.trim_matches(' ') == separator
        };
        if !found.is_some_and(follows) {
            all.extend(confirmed(text, std::mem::take(&mut run), separator));
        }
        if let Some(found) = found {
            separator = found.separator.trim_matches(' ');
            let width = line.len() - found.text.len() - usize::from(found.separator.ends_with(' '));
            let (range, end) = (start..start + width, start + line.len());
            run.push(Gutter { number: found.number, range, end, is_exact: true });
        }
        start += line.len();
    }
    all
}

/// The run, if its numbers are not the file's own: a timetable's hours, a column of ids. Only a
/// harness pads them ahead of a tab, draws an arrow, or numbers blank lines.
fn confirmed(text: &str, mut run: Vec<Gutter>, separator: &str) -> Vec<Gutter> {
    let rest = |line: &Gutter| text[line.range.end..line.end].trim_end_matches(['\r', '\n']);
    let is_padded = run.first().is_some_and(|line| text[line.range.clone()].starts_with("  "));
    let has_blank = run.iter().any(|line| matches!(rest(line), "" | " "));
    let opens_with_digit = |line: &Gutter| rest(line).starts_with(|c: char| c.is_ascii_digit());
    let is_gutter = separator == "→"
        || (separator == "\t" && is_padded)
        || (has_blank && !run.iter().filter(|line| !rest(line).is_empty()).all(opens_with_digit));
    if run.len() < SHORTEST_RUN || !is_gutter {
        return Vec::new();
    }
    if !matches!(separator, "\t" | "→") {
        let all_spaced = run.iter().all(|line| rest(line).starts_with(' '));
        let some_flush = run.iter().any(|line| rest(line).starts_with(|c| c != ' '));
        for line in &mut run {
            line.range.end += usize::from(all_spaced);
            line.is_exact = all_spaced || some_flush;
        }
    }
    run
}

/// Whether putting `new` in place of this range changes only how a line's number is given.
pub fn is_renumbering(text: &Text, range: &Range<usize>, new: &str) -> bool {
    let is_marker = || marker::line_number(new.strip_suffix('\n').unwrap_or_default()).is_some();
    let starts_line = range.start == 0 || text.as_bytes().get(range.start - 1) == Some(&b'\n');
    let in_gutter = || {
        let gutters = gutters(text);
        let at = gutters.binary_search_by_key(&range.start, |gutter| gutter.range.start);
        at.is_ok_and(|at| range.end <= gutters[at].range.end)
    };
    starts_line && (new.is_empty() || is_marker()) && (range.is_empty() || in_gutter())
}

/// A line of a result as it now stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// All of it, with its line break and any marker ahead of it that gives its number.
    pub range: Range<usize>,
    /// What the file has there, without the line break.
    pub content: Range<usize>,
    /// Its number, if the result had a gutter.
    pub number: Option<usize>,
}

struct Lines(Vec<Line>);

/// The lines of a result, whatever has become of its gutter.
pub fn lines(part: &Part) -> &[Line] {
    let gutters = if part.file().is_some() { gutters(part.text.original()) } else { &[] };
    &part.text.variant(u8::from(gutters.is_empty()), |_| Lines(find_lines(&part.text, gutters))).0
}

fn find_lines(text: &Text, mut gutters: &[Gutter]) -> Vec<Line> {
    let (original, mut pieces) = (text.original(), text.pieces());
    // The end of the last piece passed, in the text and in the original.
    let (mut passed, mut source) = (0, 0);
    let (mut lines, mut start, mut end) = (Vec::new(), 0, 0);
    for line in layout::whole_lines(text) {
        end += line.len();
        while let Some(piece) =
            pieces.split_first().filter(|it| it.0.range.end <= end && it.0.range.start < end)
        {
            (passed, source, pieces) = (piece.0.range.end, piece.0.source.end.max(source), piece.1);
        }
        let body = line.strip_suffix('\n').unwrap_or(line);
        if passed == end && !gutters.is_empty() && marker::line_number(body).is_some() {
            continue;
        }
        let source_end = source + end - passed;
        gutters = &gutters[gutters.iter().take_while(|it| it.end < source_end).count()..];
        let own =
            |it: &&Gutter| it.end == source_end && line.ends_with(&original[it.range.end..it.end]);
        let gutter = gutters.first().filter(own);
        let length = gutter.map_or(line.len(), |it| it.end - it.range.end);
        let content = end - length..end - (line.len() - body.len());
        lines.push(Line { range: start..end, content, number: gutter.map(|it| it.number) });
        start = end;
    }
    lines
}

/// What the file has in each line of a result.
pub fn contents(part: &Part) -> impl Iterator<Item = &str> {
    lines(part).iter().map(|line| &part.text[line.content.clone()])
}

/// The same for a range from the start of a line to the end of one's content. `None` for any other.
pub fn contents_in(part: &Part, range: Range<usize>) -> Option<Vec<&str>> {
    let lines = lines(part);
    let first = lines.binary_search_by_key(&range.start, |line| line.range.start).ok()?;
    let last = lines.binary_search_by_key(&range.end, |line| line.content.end).ok()?;
    Some(lines.get(first..=last)?.iter().map(|line| &part.text[line.content.clone()]).collect())
}
