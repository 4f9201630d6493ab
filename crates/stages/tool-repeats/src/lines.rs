//! Runs of lines that an earlier result, this one or its own call already shows.

use ctx_core::{Part, PartId, Splice, With, marker};
use ctx_output::gutter::{self, Line};
use ctx_output::{is_error_line, written_texts};
use rustc_hash::FxHashMap;

use crate::names::Names;

/// A pointer must replace this much.
const MIN_BYTES: usize = 150;
/// In a file, which the agent may have to quote, it must also replace this many lines. Where the
/// path is unknown, so that it may be another file, three times as many.
const MIN_FILE_LINES: usize = 8;
/// This many lines stay ahead of a change in a file.
const CONTEXT_LINES: usize = 2;
/// A shorter line is no good as a landmark.
const MIN_ANCHOR_BYTES: usize = 12;
/// How many results are remembered for each line.
const CANDIDATES: usize = 3;

/// The lines that the model will see. A marker's line matches nothing.
#[derive(Default)]
pub struct Lines<'a> {
    shown: Vec<Option<(&'a str, &'a Line)>>,
    /// The newest results that show a line, and where in `shown` it first stands in each.
    anchors: FxHashMap<(Scope<'a>, &'a str), [Option<Place>; CANDIDATES]>,
    /// How often each file is read. One that is read once has nothing to be compared with.
    reads: FxHashMap<&'a str, usize>,
}

/// A file's lines are compared only with that file's. What a harness puts around them is not.
type Scope<'a> = Option<&'a str>;

#[derive(Clone, Copy)]
struct Place {
    result: usize,
    part: PartId,
    at: usize,
}

/// A result whose lines are being read.
struct Reading<'a> {
    id: PartId,
    part: &'a Part,
    lines: &'a [Line],
    is_numbered: bool,
}

impl<'a> Reading<'a> {
    fn content(&self, line: &Line) -> Option<&'a str> {
        let text = &self.part.text;
        (text.is_whole() || !text.has_marker(line.range.clone()))
            .then(|| &text[line.content.clone()])
    }

    fn scope(&self, line: &Line) -> Scope<'a> {
        self.part.file().filter(|_| line.number.is_some() || !self.is_numbered)
    }

    /// How many of the lines from `at` on equal these. An error line ends the run and stays, and so
    /// does the last line, which is the verdict.
    fn run<'o>(&self, at: usize, others: impl Iterator<Item = Option<&'o str>>) -> usize {
        let scope = self.scope(&self.lines[at - 1]);
        let equal = |(line, other): &(&Line, Option<&str>)| {
            let own = self.content(line).filter(|own| scope.is_some() || !is_error_line(own));
            own.is_some() && own == *other && self.scope(line) == scope
        };
        let rest = self.lines.get(at..self.lines.len() - 1).unwrap_or_default();
        rest.iter().zip(others).take_while(equal).count()
    }

    /// Whether a pointer that names its source in so many bytes pays for these lines.
    fn repays(&self, lines: &[Line], source: usize) -> bool {
        let bytes: usize = lines
            .iter()
            .map(|line| self.part.text[line.content.clone()].trim_ascii().len() + 2)
            .sum();
        bytes >= MIN_BYTES && bytes > MIN_BYTES / 2 + 2 * source
    }

    /// The splices that put a pointer in place of the lines, and give the next line's number if
    /// its gutter has gone.
    fn replace(&self, at: usize, length: usize, with: With) -> impl Iterator<Item = Splice> {
        let (last, next) = (&self.lines[at + length - 1], &self.lines[at + length]);
        let is_bare = next.range.start == next.content.start;
        let number = next.number.filter(|_| is_bare).map(|number| marker::line(number) + "\n");
        let renumber = number.map(|it| Splice::text(next.range.start..next.range.start, it));
        [Splice { range: self.lines[at].range.start..last.content.end, with }]
            .into_iter()
            .chain(renumber)
    }
}

impl<'a> Lines<'a> {
    pub fn for_parts(parts: impl Iterator<Item = &'a Part>) -> Self {
        let mut reads = FxHashMap::default();
        parts.filter_map(Part::file).for_each(|path| *reads.entry(path).or_default() += 1);
        Self { reads, ..Self::default() }
    }

    /// Keeps each repeated run's first line as a landmark, and points to what follows it elsewhere.
    pub fn splices(
        &mut self,
        id: PartId,
        part: &'a Part,
        may_point: bool,
        names: &Names<'_>,
    ) -> Vec<Splice> {
        let lines = gutter::lines(part);
        let reading =
            Reading { id, part, lines, is_numbered: lines.iter().any(|it| it.number.is_some()) };
        let call = part.output.as_ref().and_then(|output| output.call.as_deref());
        let written = call.filter(|_| may_point).map(written_texts).unwrap_or_default();
        let mut echoes = FxHashMap::default();
        for (key, text) in written.iter().rev() {
            let lines = text.split('\n').zip(text.match_indices('\n')).collect::<Vec<_>>();
            echoes.extend(
                lines.into_iter().rev().map(|(line, (end, _))| (line, (*key, &text[end + 1..]))),
            );
        }
        let (mut splices, mut at, mut quiet_until) = (Vec::new(), 0, 0);
        let is_alone = written.is_empty() && part.file().is_some_and(|path| self.reads[path] == 1);
        while let Some(line) = lines.get(at) {
            if is_alone && reading.scope(line).is_some() {
                at += lines[at..].iter().take_while(|it| reading.scope(it).is_some()).count();
                self.shown.push(None);
                continue;
            }
            let places = self.show(&reading, line, names.current());
            at += 1;
            if at < quiet_until || !may_point {
                continue;
            }
            let landmark = reading.content(line).filter(|it| !echoes.is_empty() && is_landmark(it));
            let found = match landmark.and_then(|it| echoes.get(it)) {
                Some(&(key, rest)) => echo(&reading, at, key, rest),
                None => self.pointer(&reading, at, places, names),
            };
            match found {
                Ok((length, with)) => {
                    splices.extend(reading.replace(at, length, with));
                    self.shown.push(None);
                    at += length;
                }
                // Measuring the same run again from each of its lines would take quadratic time.
                Err(length) => quiet_until = at + length / 2,
            }
        }
        self.shown.push(None);
        splices
    }

    /// Records a line as shown, and returns where it stood before.
    fn show(
        &mut self,
        reading: &Reading<'a>,
        line: &'a Line,
        result: usize,
    ) -> [Option<Place>; CANDIDATES] {
        let (at, content) = (self.shown.len(), reading.content(line));
        self.shown.push(content.map(|content| (content, line)));
        let Some(content) = content.filter(|it| is_landmark(it)) else { return [None; CANDIDATES] };
        let places = self.anchors.entry((reading.scope(line), content)).or_default();
        let before = *places;
        if places[0].is_none_or(|newest| newest.result != result) {
            // The oldest copy keeps the last slot: it is the one that was shown in full.
            let oldest = places.iter().rev().flatten().next().copied();
            places.rotate_right(1);
            places[0] = Some(Place { result, part: reading.id, at });
            places[CANDIDATES - 1] = oldest;
        }
        before
    }

    /// A pointer for the lines from `at` on, and how many it stands for. The error is the length
    /// of a run that does not repay one.
    fn pointer(
        &self,
        reading: &Reading<'_>,
        at: usize,
        places: [Option<Place>; CANDIDATES],
        names: &Names<'_>,
    ) -> Result<(usize, With), usize> {
        let (scope, current) = (reading.scope(&reading.lines[at - 1]), names.current());
        let after = |place: Place| &self.shown[place.at + 1..];
        let places =
            places.into_iter().flatten().filter(|it| scope.is_none() || it.result != current);
        let runs =
            places.map(|it| (reading.run(at, after(it).iter().map(|it| it.map(|it| it.0))), it));
        let (run, place) = runs.max_by_key(|(length, place)| (*length, place.at)).ok_or(0usize)?;
        let (length, least) = match scope {
            None => (run, 1),
            Some(path) => (
                run.saturating_sub(CONTEXT_LINES),
                MIN_FILE_LINES * if path.is_empty() { 3 } else { 1 },
            ),
        };
        let own = &reading.lines[at..at + length];
        if length < least || !reading.repays(own, 0) {
            return Err(run);
        }
        let source = match place.result == current {
            true => "this result".to_owned(),
            false => names
                .describe(place.result)
                .filter(|it| reading.repays(own, it.len()))
                .ok_or(run)?,
        };
        let [first, last] = [0, length - 1].map(|at| after(place)[at].expect("it matched").1);
        let name = match first.number.zip(last.number) {
            Some((from, to)) if from + length == to + 1 => format!("lines {from}-{to} of {source}"),
            _ => format!("{} in {source}", following(length)),
        };
        Ok((
            length,
            With::Pointer { target: place.part, range: first.range.start..last.content.end, name },
        ))
    }
}

/// A pointer to the `rest` of an argument, as for [`Lines::pointer`].
fn echo(reading: &Reading<'_>, at: usize, key: &str, rest: &str) -> Result<(usize, With), usize> {
    let run = reading.run(at, rest.split('\n').map(Some));
    // The last line stays, to show where the new text ends.
    let length = run.saturating_sub(1);
    let is_plain = key.len() < 40 && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    // A command that holds a script and prints a file may be a read that is about to be quoted.
    let least = if reading.part.file().is_some() { MIN_FILE_LINES / 2 } else { 1 };
    match is_plain && length >= least && reading.repays(&reading.lines[at..at + length], key.len())
    {
        true => Ok((
            length,
            With::Echo { name: format!("{} in this call's `{key}`", following(length)) },
        )),
        false => Err(run),
    }
}

fn following(length: usize) -> String {
    match length {
        1 => "the line that first follows that one".into(),
        _ => format!("the {length} lines that first follow that one"),
    }
}

fn is_landmark(line: &str) -> bool {
    line.trim_ascii().len() >= MIN_ANCHOR_BYTES
}
