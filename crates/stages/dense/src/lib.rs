//! Writes common kinds of output densely. Each kind is one module, and one entry of `FORMS`.

mod binaries;
mod blame;
mod blobs;
mod columns;
mod findings;
mod git_log;
mod grid;
mod records;
mod snapshot;
mod xml;
mod yaml;

use std::ops::Range;

use ctx_core::{Descriptor, Edits, Splice, Stage, StageError, View, inventory};
use ctx_output::{Found, Payload, splice_payloads};
use ctx_text::layout::lines;

inventory::submit!(Descriptor {
    name: "dense",
    summary: "Writes YAML and XML records, padded tables, git's blame and log, page snapshots and \
              repeated findings densely.",
    example: (
        "+------+--------+\n| id   | part   |\n+------+--------+\n| 1    | washer |\n\
         | 2    | seal   |\n+------+--------+",
        "id|part\n-|-\n1|washer\n2|seal",
    ),
    keeps: "File reads, diffs, pasted text, error lines, the spelling of every value, and all that \
            does not parse.",
    loses: "Padding, borders, and the order of findings that say the same. Above aggressiveness 0, \
            binary data in base64, a search's matches in compiled files, and \
            the source that a repeated warning quotes.",
    options: &[],
    build: |options| Ok(Box::new(Dense { may_lose: options.aggressiveness > 0.0 })),
});

/// Each form finds its own kind of output, or returns nothing. The first that finds any edits it.
const FORMS: [fn(&Output<'_>) -> Vec<Splice>; 10] = [
    blobs::edit,
    binaries::edit,
    snapshot::edit,
    blame::edit,
    git_log::edit,
    findings::edit,
    yaml::edit,
    xml::edit,
    grid::edit,
    columns::edit,
];

/// A shorter result has too little to give.
const MIN_BYTES: usize = 100;

/// A result, as the forms read it.
struct Output<'a> {
    text: &'a str,
    payload: Payload,
    /// Its lines. A JSON result has none to edit.
    lines: Vec<Line<'a>>,
    /// Whether a form may leave something out.
    may_lose: bool,
}

struct Line<'a> {
    text: &'a str,
    range: Range<usize>,
}

impl Line<'_> {
    fn indent(&self) -> &str {
        &self.text[..self.text.len() - self.text.trim_ascii_start().len()]
    }

    fn replace(&self, new: impl Into<String>) -> Splice {
        Splice::text(self.range.clone(), new)
    }

    /// New lines ahead of this one.
    fn precede(&self, new: impl Into<String>) -> Splice {
        Splice::text(self.range.start..self.range.start, new.into() + "\n")
    }
}

struct Dense {
    may_lose: bool,
}

impl Stage for Dense {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        Ok(splice_payloads(view, |found| self.edit(found).unwrap_or_default()))
    }
}

impl Dense {
    fn edit(&self, Found { text, payload, output, .. }: Found<'_>) -> Option<Vec<Splice>> {
        if output.is_none() || text.len() < MIN_BYTES || payload == Payload::Diff {
            return None;
        }
        let lines = lines(if payload == Payload::Json { "" } else { text });
        let lines = lines.map(|range| Line { text: &text[range.clone()], range }).collect();
        let output = Output { text, payload, lines, may_lose: self.may_lose };
        FORMS.iter().map(|form| form(&output)).find(|splices| !splices.is_empty())
    }
}
