//! States a path once for all the search results or files under it.

mod recursive;

use std::ops::Range;

use ctx_core::{Descriptor, Edits, Splice, Stage, StageError, View, inventory};
use ctx_output::{Found, Payload, applied, is_path, splice_payloads};
use ctx_text::layout::lines;

inventory::submit!(Descriptor {
    name: "listing",
    summary: "Groups search results by file, and long lists of paths by directory.",
    example: (
        "src/billing/invoice.rs:4:use tax;\nsrc/billing/invoice.rs:9:tax::add(net)",
        "src/billing/invoice.rs:\n4:use tax;\n9:tax::add(net)",
    ),
    keeps: "File reads, diffs, the order of the lines and the text of every match.",
    loses: "Nothing.",
    options: &[],
    build: |options| {
        let min_paths = if options.aggressiveness == 0.0 { LONG_LIST } else { SHORT_LIST };
        Ok(Box::new(Listing { min_paths }))
    },
});

/// Shorter lists of paths stay as they are, so that each path can be copied whole.
const SHORT_LIST: usize = 40;

/// The same at aggressiveness 0, where only a list too long to be read closely is grouped.
const LONG_LIST: usize = 500;

/// Grouping must save this many bytes to pay for its heading.
const MIN_SAVING: usize = 16;

/// A heading over several directories is one more thing to remember, so it must save more.
const MIN_ROOT_SAVING: usize = 120;

/// Names on one line. Short lines let later stages keep a few names and drop the rest.
const NAMES_PER_LINE: usize = 32;

const DIVIDERS: [char; 2] = ['/', '\\'];

struct Listing {
    min_paths: usize,
}

impl Stage for Listing {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        Ok(splice_payloads(view, |found| self.edit(found)))
    }
}

/// A line, split after the path that it may share with its neighbours.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry<'a> {
    Match { file: &'a str, rest: &'a str },
    Path { directory: &'a str },
    Other,
}

struct Line<'a> {
    text: &'a str,
    range: Range<usize>,
    entry: Entry<'a>,
}

impl<'a> Entry<'a> {
    fn of(line: &'a str, previous: Self) -> Self {
        if let Self::Match { file, .. } = previous
            && let Some(rest) = line.strip_prefix(file).and_then(after_file)
        {
            return Self::Match { file, rest };
        }
        let first_word =
            &line[..memchr::memchr2(b' ', b'\t', line.as_bytes()).unwrap_or(line.len())];
        if memchr::memchr3(b'.', b'/', b'\\', first_word.as_bytes()).is_none() {
            return Self::Other;
        }
        if first_word.len() == line.len() && is_path(line) {
            let split =
                line.trim_end_matches(DIVIDERS).rfind(DIVIDERS).map(|at| line.split_at(at + 1));
            return split.map_or(Self::Other, |(directory, _)| Self::Path { directory });
        }
        let mut ends =
            first_word.match_indices([':', '-']).take(16).map(|(at, _)| line.split_at(at));
        let found = ends.find_map(|(file, rest)| {
            let rest = after_file(rest)?;
            let name = file.rsplit(DIVIDERS).next()?;
            (is_path(file) && is_path(name)).then_some(Self::Match { file, rest })
        });
        found.unwrap_or(Self::Other)
    }

    fn heading(self) -> Option<(&'a str, bool)> {
        match self {
            Self::Match { file, .. } => Some((file, true)),
            Self::Path { directory } => Some((directory, false)),
            Self::Other => None,
        }
    }
}

/// What follows `file:`, or `file-` on a numbered line of context.
fn after_file(rest: &str) -> Option<&str> {
    let context = rest.strip_prefix('-').filter(|rest| {
        let after_number = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        after_number.len() < rest.len() && after_number.starts_with('-')
    });
    context.or_else(|| rest.strip_prefix(':').filter(|rest| !rest.starts_with([':', '/'])))
}

impl Listing {
    fn edit(&self, found: Found<'_>) -> Vec<Splice> {
        let skipped = matches!(found.payload, Payload::Json | Payload::Html | Payload::Diff);
        if skipped || (found.output.is_none() && found.payload != Payload::Listing) {
            return Vec::new();
        }
        match recursive::to_paths(found.text, SHORT_LIST) {
            Some(paths) => {
                vec![Splice::text(0..found.text.len(), applied(&paths, group(&paths, 0)))]
            }
            None => group(found.text, self.min_paths),
        }
    }
}

fn group(text: &str, min_paths: usize) -> Vec<Splice> {
    let mut entry = Entry::Other;
    let lines: Vec<Line<'_>> = lines(text)
        .map(|range| {
            entry = Entry::of(&text[range.clone()], entry);
            Line { text: &text[range.clone()], range, entry }
        })
        .collect();
    let is_path = |line: &Line<'_>| matches!(line.entry, Entry::Path { .. });
    let groups_paths = lines.iter().filter(|line| is_path(line)).count() >= min_paths;
    let together = |a: &Line<'_>, b: &Line<'_>| {
        a.entry.heading() == b.entry.heading() || (is_path(a) && is_path(b))
    };
    let mut splices = Vec::new();
    let mut runs = lines.chunk_by(together).peekable();
    while let Some(run) = runs.next() {
        let heading = match run[0].entry {
            Entry::Match { file, .. } if pays(file, run.len()) && has_match(file, run) => file,
            Entry::Path { .. } if groups_paths => shared_root(run),
            _ => continue,
        };
        let (start, end) = (run[0].range.start, run[run.len() - 1].range.end);
        if !heading.is_empty() {
            splices.push(Splice::text(start..start, format!("{heading}:\n")));
        }
        match run[0].entry {
            Entry::Match { file, .. } => {
                splices.extend(run.iter().map(|line| without_file(file, line)))
            }
            _ => group_paths(run, heading.len(), &mut splices),
        }
        // A blank line ends a group, or the next lines would seem to be more of it.
        if !heading.is_empty() && runs.peek().is_some() {
            splices.push(Splice::text(end..end, "\n"));
        }
    }
    splices
}

/// Context alone is no search: `app.db-2024-01-05.gz` only looks like it.
fn has_match(file: &str, run: &[Line<'_>]) -> bool {
    run.iter().any(|line| line.text[file.len()..].starts_with(':'))
}

fn pays(path: &str, lines: usize) -> bool {
    path.len() * (lines - 1) >= MIN_SAVING
}

/// Takes the file's name off a match. One with no line number keeps its colon.
fn without_file(file: &str, line: &Line<'_>) -> Splice {
    let rest = &line.text[file.len() + 1..];
    let after_number = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let numbered = after_number.len() < rest.len() && after_number.starts_with([':', '-']);
    Splice::text(line.range.start..line.range.start + file.len() + usize::from(numbered), "")
}

fn directory<'a>(line: &Line<'a>) -> &'a str {
    line.entry.heading().map_or("", |(directory, _)| directory)
}

/// The directory that holds all these paths, if stating it once saves enough. Otherwise nothing.
fn shared_root<'a>(run: &[Line<'a>]) -> &'a str {
    let first = directory(&run[0]);
    let shared = run.iter().fold(first.len(), |shared, line| {
        first.bytes().zip(directory(line).bytes()).take(shared).take_while(|(a, b)| a == b).count()
    });
    let root =
        first[..first.floor_char_boundary(shared)].rfind(DIVIDERS).map_or("", |at| &first[..=at]);
    let groups = run.chunk_by(|a, b| directory(a) == directory(b)).count();
    if root.len() * (groups - 1) >= MIN_ROOT_SAVING { root } else { "" }
}

/// Writes paths below their root with brace expansion, as in a shell: `src/{a.rs,b.rs}`.
fn group_paths(run: &[Line<'_>], root: usize, splices: &mut Vec<Splice>) {
    for group in run.chunk_by(|a, b| directory(a) == directory(b)) {
        let directory = directory(&group[0]);
        for paths in group.chunks(group.len().div_ceil(group.len().div_ceil(NAMES_PER_LINE))) {
            let names: Vec<&str> = paths.iter().map(|path| &path.text[directory.len()..]).collect();
            let new = match &names[..] {
                [_] => paths[0].text[root..].to_owned(),
                _ => format!("{}{{{}}}", &directory[root..], names.join(",")),
            };
            splices.push(Splice::text(paths[0].range.start..paths[paths.len() - 1].range.end, new));
        }
    }
}
