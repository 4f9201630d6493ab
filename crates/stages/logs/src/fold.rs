//! Folds neighbouring lines that are the same, or the same but for some words. Nothing is lost.

use std::ops::Range;

use ctx_core::Splice;
use ctx_output::repeats::{NOTE_BYTES, count_repeat, template_note};
use ctx_output::{is_code_line, is_error_line};
use ctx_text::layout::lines;

use crate::records::{indent, is_in_phase, resembles, straddles_records};

/// The longest block that may be a template.
const MAX_TEMPLATE_LINES: usize = 4;

const FEWEST_RECORDS: usize = 3;

/// Longer lines are data, not messages.
const MAX_LINE_BYTES: usize = 1000;

/// More values than this on a row are hard to match to their places.
const MAX_SLOTS: usize = 8;

/// The folds of a text. None takes in a line with one of these markers, which are in order.
pub fn fold(text: &str, markers: &[Range<usize>]) -> Vec<Splice> {
    let is_marked = |line: &Range<usize>| {
        let next = markers.get(markers.partition_point(|marker| marker.end <= line.start));
        next.is_some_and(|marker| marker.start <= line.end)
    };
    let ranges: Vec<_> = lines(text).collect();
    let mut splices = Vec::new();
    ranges.split(is_marked).for_each(|ranges| fold_stretch(text, ranges, &mut splices));
    splices
}

fn fold_stretch(text: &str, ranges: &[Range<usize>], splices: &mut Vec<Splice>) {
    let lines: Vec<&str> = ranges.iter().map(|line| &text[line.clone()]).collect();
    let (mut at, mut templates_from) = (0, 0);
    while at < lines.len() {
        let (rest, ranges) = (&lines[at..], &ranges[at..]);
        let (count, mut taken) = count_repeat(rest, ranges).unzip();
        splices.extend(count);
        if taken.is_none() && at >= templates_from {
            let mut tried = 0;
            taken = (1..=MAX_TEMPLATE_LINES).find_map(|period| {
                let template = Template::of(rest, period)?;
                (period == 1
                    || template.records < FEWEST_RECORDS
                    || is_in_phase(&lines, at, period))
                .then_some(())?;
                tried = tried.max(template.records * period);
                template.write(rest, ranges, splices)
            });
            // A long run that does not pay is not tried again from each of its lines.
            templates_from = at + if taken.is_none() { tried / 2 } else { 0 };
        }
        at += taken.unwrap_or(1);
    }
}

/// The words that some lines share. A slot stands for a word that differs.
#[derive(Clone)]
struct Pattern<'a> {
    indent: &'a str,
    words: Vec<Option<&'a str>>,
    /// Whether a last slot takes the rest of the line, whatever its length.
    open: bool,
}

impl<'a> Pattern<'a> {
    fn of(line: &'a str) -> Self {
        let words = line.split_ascii_whitespace().map(Some).collect();
        Self { indent: indent(line), words, open: false }
    }

    fn shared_bytes(&self) -> usize {
        self.words.iter().flatten().map(|word| word.len() + 1).sum()
    }

    fn slots(&self) -> usize {
        self.words.iter().filter(|word| word.is_none()).count() + usize::from(self.open)
    }

    /// Widens the pattern to cover one more line.
    fn cover(&mut self, line: &str, may_open: bool) -> bool {
        let mut count = 0;
        for word in line.split_ascii_whitespace().take(self.words.len() + 1) {
            if let Some(held) = self.words.get_mut(count) {
                held.take_if(|held| *held != word);
            }
            count += 1;
        }
        if self.open || count != self.words.len() {
            self.open = true;
            self.words.truncate(count.saturating_sub(1));
            while self.words.pop_if(|word| word.is_none()).is_some() {}
        }
        indent(line) == self.indent && (may_open || !self.open)
    }

    /// Writes a line that it covers with the slots blanked, so that the padding stays.
    fn write(&self, line: &str, out: &mut String) {
        let mut copied = 0;
        for (word, span) in self.words.iter().zip(spans(line)) {
            out.extend([&line[copied..span.start], word.unwrap_or("{}")]);
            copied = span.end;
        }
        out.extend([if self.open { " {}" } else { &line[copied..] }, "\n"]);
    }

    fn write_values(&self, line: &str, out: &mut String) {
        let mut rest = line.trim_ascii();
        for held in &self.words {
            let (word, after) =
                rest.split_once(|c: char| c.is_ascii_whitespace()).unwrap_or((rest, ""));
            if held.is_none() {
                out.extend([" ", word]);
            }
            rest = after.trim_ascii_start();
        }
        if self.open {
            out.extend([" ", rest]);
        }
    }
}

/// Consecutive records of one or more lines that fit the same patterns.
struct Template<'a> {
    patterns: Vec<Pattern<'a>>,
    records: usize,
}

impl<'a> Template<'a> {
    fn of(lines: &[&'a str], period: usize) -> Option<Self> {
        let (first, second, third) = (lines[0], *lines.get(period)?, *lines.get(2 * period)?);
        if !resembles(first, second) || !resembles(first, third) {
            return None;
        }
        let opening = &lines[..period];
        if opening.iter().any(|line| line.len() > MAX_LINE_BYTES || line.contains("{}")) {
            return None;
        }
        if straddles_records(opening) {
            return None;
        }
        let mut template =
            Self { patterns: opening.iter().map(|line| Pattern::of(line)).collect(), records: 1 };
        let mut wider = template.patterns.clone();
        for record in lines.chunks_exact(period).skip(1) {
            let fits =
                wider.iter_mut().zip(opening.iter().zip(record)).all(|(pattern, (first, line))| {
                    if pattern.slots() == 0 && line == first {
                        return true;
                    }
                    let varied_before = pattern.slots() > 0;
                    let is_error = is_error_line(first);
                    pattern.cover(line, period == 1)
                        && has_same_columns(first, line)
                        && (pattern.shared_bytes() * 5 > line.len()
                            || period > 1 && pattern.shared_bytes() > 8)
                        && (is_same_but_for_time(first, line)
                            || (may_vary(line) && (varied_before || may_vary(first)) && !is_error))
                });
            // A line that shares less than the others must not cost more than it saves.
            let records = template.records;
            let costs = shared_bytes(&wider) * records + NOTE_BYTES
                < shared_bytes(&template.patterns) * (records - 1);
            if !fits || costs || slots(&wider) > MAX_SLOTS {
                break;
            }
            for (pattern, wide) in template.patterns.iter_mut().zip(&wider) {
                pattern.words.clone_from(&wide.words);
                pattern.open = wide.open;
            }
            template.records += 1;
        }
        Some(template)
    }

    /// Writes the fold if it pays, and returns how many lines it covers. Each row stands for its own
    /// record, so that a later cut counts the lines behind it.
    fn write(
        &self,
        lines: &[&str],
        ranges: &[Range<usize>],
        splices: &mut Vec<Splice>,
    ) -> Option<usize> {
        let (shared, period) = (shared_bytes(&self.patterns), self.patterns.len());
        let pays = shared * (self.records - 1) > 2 * NOTE_BYTES && shared >= 10;
        if self.records < FEWEST_RECORDS || slots(&self.patterns) == 0 || !pays {
            return None;
        }
        let mut opening = template_note(self.records, period) + "\n";
        for (pattern, line) in self.patterns.iter().zip(lines) {
            pattern.write(line, &mut opening);
        }
        splices.push(Splice::text(ranges[0].start..ranges[0].start, opening));
        for (record, ranges) in lines.chunks(period).zip(ranges.chunks(period)).take(self.records) {
            let mut row = String::new();
            for (pattern, line) in self.patterns.iter().zip(record) {
                pattern.write_values(line, &mut row);
            }
            splices.push(Splice::text(ranges[0].start..ranges[period - 1].end, row));
        }
        Some(self.records * period)
    }
}

fn shared_bytes(patterns: &[Pattern<'_>]) -> usize {
    patterns.iter().map(Pattern::shared_bytes).sum()
}

fn slots(patterns: &[Pattern<'_>]) -> usize {
    patterns.iter().map(Pattern::slots).sum()
}

/// In aligned text, only the padding shows which cell is empty, so each word must line up.
fn has_same_columns(a: &str, b: &str) -> bool {
    let is_aligned = |line: &str| line.trim_ascii().contains("   ");
    let lines_up = |(a, b): (Range<usize>, Range<usize>)| a.start == b.start || a.end == b.end;
    !(is_aligned(a) || is_aligned(b)) || spans(a).zip(spans(b)).all(lines_up)
}

fn spans(line: &str) -> impl Iterator<Item = Range<usize>> {
    line.split_ascii_whitespace().map(move |word| {
        let start = word.as_ptr().addr() - line.as_ptr().addr();
        start..start + word.len()
    })
}

/// Code and failures are never taken apart, so that neither can be misread among its neighbours.
/// Nor are cells that tabs divide, which may hold spaces.
fn may_vary(line: &str) -> bool {
    line.len() <= MAX_LINE_BYTES
        && !line.trim_ascii().contains('\t')
        && !is_code_line(line)
        && !is_error_line(line)
}

/// Whether two records differ only in the time that opens them. Even a failure may then be a pattern.
fn is_same_but_for_time(a: &str, b: &str) -> bool {
    fn message(line: &str) -> Option<&str> {
        let rest =
            line.trim_start_matches(|c: char| c.is_ascii_digit() || "[-/:., TZ+".contains(c));
        let stamp = &line[..line.len() - rest.len()];
        (stamp.matches(':').count() >= 2 && !rest.is_empty()).then_some(rest)
    }
    message(a).is_some_and(|said| message(b) == Some(said))
}
