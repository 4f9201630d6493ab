//! States a path once for all the search results or files under it.

mod recursive;

use ctx_core::{Descriptor, Edits, Stage, StageError, View, inventory};
use ctx_output::{Found, Payload, is_path, rewrite_payloads};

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

struct Listing {
    min_paths: usize,
}

impl Stage for Listing {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        Ok(rewrite_payloads(view, |found| self.rewrite(found)))
    }
}

/// A line, split after the path that it may share with its neighbours.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry<'a> {
    Match { file: &'a str, rest: &'a str },
    Path { directory: &'a str },
    Other,
}

type Line<'a> = (&'a str, Entry<'a>);

impl<'a> Entry<'a> {
    fn of(line: &'a str, previous: Self) -> Self {
        if let Self::Match { file, .. } = previous
            && let Some(rest) = line.strip_prefix(file).and_then(after_file)
        {
            return Self::Match { file, rest };
        }
        let first_word =
            &line[..memchr::memchr2(b' ', b'\t', line.as_bytes()).unwrap_or(line.len())];
        if memchr::memchr2(b'.', b'/', first_word.as_bytes()).is_none() {
            return Self::Other;
        }
        if first_word.len() == line.len() && is_path(line) && !line.contains('\\') {
            let split = line.trim_end_matches('/').rfind('/').map(|at| line.split_at(at + 1));
            return split.map_or(Self::Other, |(directory, _)| Self::Path { directory });
        }
        let mut ends =
            first_word.match_indices([':', '-']).take(16).map(|(at, _)| line.split_at(at));
        let found = ends.find_map(|(file, rest)| {
            let rest = after_file(rest)?;
            let name = file.rsplit(['/', '\\']).next()?;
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
    fn rewrite(&self, found: Found<'_>) -> Option<String> {
        let skipped = matches!(found.payload, Payload::Json | Payload::Html | Payload::Diff);
        if skipped || (found.output.is_none() && found.payload != Payload::Listing) {
            return None;
        }
        let expanded = recursive::to_paths(found.text, SHORT_LIST);
        let mut previous = Entry::Other;
        let lines: Vec<Line<'_>> = (expanded.as_deref().unwrap_or(found.text).lines())
            .map(|line| {
                previous = Entry::of(line, previous);
                (line, previous)
            })
            .collect();
        let paths = lines.iter().filter(|(_, entry)| matches!(entry, Entry::Path { .. })).count();
        // It takes two entries to make a group.
        lines.iter().filter(|(_, entry)| *entry != Entry::Other).nth(1)?;
        let groups_paths = paths >= self.min_paths || expanded.is_some();
        let (mut out, mut grouped) = (String::new(), false);
        let is_path = |entry: &Entry<'_>| matches!(entry, Entry::Path { .. });
        let together = |a: &Line<'_>, b: &Line<'_>| {
            a.1.heading() == b.1.heading() || (is_path(&a.1) && is_path(&b.1))
        };
        let mut runs = lines.chunk_by(together).peekable();
        while let Some(run) = runs.next() {
            let before = out.len();
            let has_heading = match run[0].1 {
                Entry::Match { file, .. } if pays(file, run.len()) && has_match(file, run) => {
                    write_matches(file, run, &mut out)
                }
                Entry::Path { .. } if groups_paths => write_paths(run, &mut out),
                _ => {
                    out.extend(run.iter().flat_map(|(line, _)| [*line, "\n"]));
                    false
                }
            };
            grouped |= out.len() - before < run.iter().map(|(line, _)| line.len() + 1).sum();
            // A blank line ends a group, or the next lines would seem to be more of it.
            if has_heading && runs.peek().is_some() {
                out.push('\n');
            }
        }
        out.truncate(out.len().saturating_sub(usize::from(!found.text.ends_with('\n'))));
        grouped.then_some(out)
    }
}

/// Context alone is no search: `app.db-2024-01-05.gz` only looks like it.
fn has_match(file: &str, run: &[Line<'_>]) -> bool {
    run.iter().any(|(line, _)| line[file.len()..].starts_with(':'))
}

fn pays(path: &str, lines: usize) -> bool {
    path.len() * (lines - 1) >= MIN_SAVING
}

/// Writes a file's name and its matches. A match with no line number keeps its colon.
fn write_matches(file: &str, run: &[Line<'_>], out: &mut String) -> bool {
    out.extend([file, ":\n"]);
    for (line, entry) in run {
        if let Entry::Match { rest, .. } = entry {
            let after_number = rest.trim_start_matches(|c: char| c.is_ascii_digit());
            let numbered = after_number.len() < rest.len() && after_number.starts_with([':', '-']);
            out.extend([if numbered { rest } else { &line[file.len()..] }, "\n"]);
        }
    }
    true
}

/// Writes paths with brace expansion, as in a shell: `src/{a.rs,b.rs}`. Returns whether it put the
/// directory that holds them all in a heading.
fn write_paths(run: &[Line<'_>], out: &mut String) -> bool {
    let directory =
        |line: &'_ Line<'_>| line.1.heading().map_or(0, |(directory, _)| directory.len());
    let first = &run[0].0[..directory(&run[0])];
    let shared = run.iter().fold(first.len(), |shared, line| {
        let pairs = first.bytes().zip(line.0[..directory(line)].bytes());
        pairs.take(shared).take_while(|(a, b)| a == b).count()
    });
    let root = first.as_bytes()[..shared]
        .iter()
        .rposition(|byte| *byte == b'/')
        .map_or("", |at| &first[..=at]);
    let groups = || run.chunk_by(|a, b| a.1.heading() == b.1.heading());
    let root = if root.len() * (groups().count() - 1) >= MIN_ROOT_SAVING { root } else { "" };
    if !root.is_empty() {
        out.extend([root, ":\n"]);
    }
    for group in groups() {
        let split = directory(&group[0]);
        if group.len() == 1 {
            out.extend([&group[0].0[root.len()..], "\n"]);
            continue;
        }
        for line in group.chunks(group.len().div_ceil(group.len().div_ceil(NAMES_PER_LINE))) {
            let names: Vec<&str> = line.iter().map(|(path, _)| &path[split..]).collect();
            out.extend([&group[0].0[root.len()..split], "{", &names.join(","), "}\n"]);
        }
    }
    !root.is_empty()
}
