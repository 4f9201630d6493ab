//! States a path once for all the search results or files under it.

use ctx_core::{Descriptor, Edits, OptionKind, OptionSpec, Stage, StageError, View, inventory};
use ctx_text::tool::{Found, Payload, is_path, rewrite_payloads};

inventory::submit!(Descriptor {
    name: "listing",
    summary: "Groups search results by file, and long lists of paths by directory.",
    example: (
        "src/billing/invoice.rs:4:use tax;\nsrc/billing/invoice.rs:9:tax::add(net)",
        "src/billing/invoice.rs:\n4:use tax;\n9:tax::add(net)",
    ),
    keeps: "File reads, diffs, the order of the lines and the text of every match.",
    loses: "Nothing.",
    options: &[OptionSpec::new(
        "min_paths",
        OptionKind::Integer(40),
        "Shorter lists of paths stay as they are, so that each path can be copied whole.",
    )],
    build: |options| Ok(Box::new(Listing { min_paths: options.integer("min_paths") })),
});

/// Grouping must save this many bytes to pay for its heading.
const MIN_SAVING: usize = 16;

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
    Path { directory: &'a str, name: &'a str },
    Other,
}

impl<'a> Entry<'a> {
    fn of(line: &'a str, previous: Self) -> Self {
        if let Self::Match { file, .. } = previous
            && let Some(rest) = line.strip_prefix(file).and_then(after_file)
        {
            return Self::Match { file, rest };
        }
        let first_word = line.split([' ', '\t']).next().unwrap_or(line);
        if is_path(line) && first_word == line && !line.contains('\\') {
            let split = line.trim_end_matches('/').rfind('/').map(|at| line.split_at(at + 1));
            return split.map_or(Self::Other, |(directory, name)| Self::Path { directory, name });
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
            Self::Path { directory, .. } => Some((directory, false)),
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
        let mut previous = Entry::Other;
        let lines: Vec<(&str, Entry<'_>)> = (found.text.lines())
            .map(|line| {
                previous = Entry::of(line, previous);
                (line, previous)
            })
            .collect();
        let paths = lines.iter().filter(|(_, entry)| matches!(entry, Entry::Path { .. })).count();
        let (mut out, mut grouped, mut in_group) = (String::new(), false, false);
        for run in lines.chunk_by(|a, b| a.1.heading() == b.1.heading()) {
            let pays = |(path, _): &(&str, bool)| path.len() * (run.len() - 1) >= MIN_SAVING;
            // A blank line ends a file's matches, or the next lines would seem to be more of them.
            if std::mem::take(&mut in_group) {
                out.push('\n');
            }
            match run[0].1.heading().filter(pays) {
                Some((file, true)) => {
                    write_matches(file, run, &mut out);
                    (grouped, in_group) = (true, true);
                }
                Some((directory, false)) if paths >= self.min_paths => {
                    write_names(directory, run, &mut out);
                    grouped = true;
                }
                _ => out.extend(run.iter().flat_map(|(line, _)| [*line, "\n"])),
            }
        }
        out.truncate(out.len().saturating_sub(usize::from(!found.text.ends_with('\n'))));
        grouped.then_some(out)
    }
}

fn write_matches(file: &str, run: &[(&str, Entry<'_>)], out: &mut String) {
    out.extend([file, ":\n"]);
    for (_, entry) in run {
        if let Entry::Match { rest, .. } = entry {
            let numbered = rest.starts_with(|c: char| c.is_ascii_digit());
            out.extend([if numbered { "" } else { ":" }, rest, "\n"]);
        }
    }
}

/// Brace expansion, as in a shell: `src/{a.rs,b.rs}`.
fn write_names(directory: &str, run: &[(&str, Entry<'_>)], out: &mut String) {
    for line in run.chunks(run.len().div_ceil(run.len().div_ceil(NAMES_PER_LINE))) {
        out.extend([directory, "{"]);
        for (_, entry) in line {
            if let Entry::Path { name, .. } = entry {
                out.extend([name, ","]);
            }
        }
        out.pop();
        out.push_str("}\n");
    }
}
