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
    Match {
        file: &'a str,
        number: Option<usize>,
    },
    /// The `--` between two stretches of context.
    Divider,
    Path {
        directory: &'a str,
    },
    Other,
}

struct Line<'a> {
    text: &'a str,
    range: Range<usize>,
    entry: Entry<'a>,
}

impl<'a> Entry<'a> {
    fn of(line: &'a str, previous: Self) -> Self {
        let matched = |file, rest: &str| Self::Match {
            file,
            number: rest.split([':', '-']).next().and_then(|n| n.parse().ok()),
        };
        if let Self::Match { file, .. } = previous {
            match line.strip_prefix(file).and_then(after_file) {
                Some(rest) => return matched(file, rest),
                None if line == "--" => return Self::Divider,
                None => {}
            }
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
            (is_path(file) && is_path(name)).then(|| matched(file, rest))
        });
        found.unwrap_or(Self::Other)
    }

    /// Whether the next line goes on in the same file. Some harnesses give a match's path from the
    /// working directory, and that of its context from the root.
    fn goes_on(self, next: Self) -> bool {
        let is_under = |long: &str, short| {
            long.strip_suffix(short).is_some_and(|root| root.ends_with(DIVIDERS))
        };
        match (self, next) {
            (Self::Match { file: a, number }, Self::Match { file: b, number: next }) => {
                let follows = number.is_some_and(|number| {
                    next.and_then(|next| next.checked_sub(1)) == Some(number)
                });
                a == b || (follows && (is_under(a, b) || is_under(b, a)))
            }
            _ => matches!((self, next), (Self::Path { .. }, Self::Path { .. })),
        }
    }
}

impl<'a> Line<'a> {
    fn file(&self) -> Option<&'a str> {
        if let Entry::Match { file, .. } = self.entry { Some(file) } else { None }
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
    let mut splices = Vec::new();
    let (mut rest, mut stated_root) = (&lines[..], "");
    while !rest.is_empty() {
        let run = rest.split_off(..run_length(rest)).unwrap_or_default();
        let heading = match run[0].entry {
            Entry::Match { .. } if pays(run) => file_heading(run, &mut stated_root),
            Entry::Path { .. } if groups_paths => shared_root(run),
            _ => continue,
        };
        let (start, end) = (run[0].range.start, run[run.len() - 1].range.end);
        if !heading.is_empty() {
            splices.push(Splice::text(start..start, format!("{heading}:\n")));
        }
        match run[0].entry {
            Entry::Match { .. } => splices.extend(run.iter().filter_map(without_file)),
            _ => group_paths(run, heading.len(), &mut splices),
        }
        // A blank line ends a group, or the next lines would seem to be more of it.
        match rest.first().filter(|_| !heading.is_empty()) {
            Some(next) if next.entry == Entry::Divider => {
                splices.push(Splice::text(next.range.clone(), ""))
            }
            Some(_) => splices.push(Splice::text(end..end, "\n")),
            None => {}
        }
    }
    splices
}

/// How many lines belong with the first: the matches in its file, or more paths.
fn run_length(lines: &[Line<'_>]) -> usize {
    let belongs = |at: &usize| {
        let resumes = |next: Option<&Line<'_>>| {
            next.and_then(Line::file).is_some_and(|file| Some(file) == lines[0].file())
        };
        match (lines[at - 1].entry, lines[*at].entry) {
            (_, Entry::Divider) => resumes(lines.get(at + 1)),
            (Entry::Divider, _) => resumes(lines.get(*at)),
            (previous, entry) => previous.goes_on(entry),
        }
    };
    1 + (1..lines.len()).take_while(belongs).count()
}

/// Context alone is no search: `app.db-2024-01-05.gz` only looks like it.
fn pays(run: &[Line<'_>]) -> bool {
    let is_match =
        |line: &Line<'_>| line.file().is_some_and(|file| line.text[file.len()..].starts_with(':'));
    let lengths = || run.iter().filter_map(Line::file).map(str::len);
    let repeated = lengths().sum::<usize>() - lengths().min().unwrap_or(0);
    repeated >= MIN_SAVING && run.iter().any(is_match)
}

/// The longer spelling of a run's file, or the shorter once a heading has shown what it lacks.
fn file_heading<'a>(run: &[Line<'a>], stated_root: &mut &'a str) -> &'a str {
    let files = || run.iter().filter_map(Line::file);
    let long = files().max_by_key(|file| file.len()).unwrap_or_default();
    let short = files().min_by_key(|file| file.len()).unwrap_or_default();
    let root = &long[..long.len() - short.len()];
    if root.is_empty() || std::mem::replace(stated_root, root) == root { short } else { long }
}

/// Takes the file's name off a match. One with no line number keeps its colon.
fn without_file(line: &Line<'_>) -> Option<Splice> {
    let file = line.file()?;
    let rest = &line.text[file.len() + 1..];
    let after_number = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let numbered = after_number.len() < rest.len() && after_number.starts_with([':', '-']);
    Some(Splice::text(line.range.start..line.range.start + file.len() + usize::from(numbered), ""))
}

fn directory<'a>(line: &Line<'a>) -> &'a str {
    if let Entry::Path { directory } = line.entry { directory } else { "" }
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
