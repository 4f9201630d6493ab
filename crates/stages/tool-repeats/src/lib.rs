//! Replaces what a tool has already returned with a pointer to the earlier copy.

mod lines;
mod names;
mod values;

use ctx_core::{Descriptor, Edits, Kind, Part, Phase, Stage, StageError, View, inventory};
use ctx_output::json::keys;
use ctx_output::{Payload, is_error_line, payload, rewrite_payloads};
use rustc_hash::FxHashMap;

use crate::lines::Lines;
use crate::names::Names;
use crate::values::Values;

inventory::submit!(Descriptor {
    name: "tool_repeats",
    summary: "Points repeated results, runs of lines and JSON values to an earlier copy.",
    example: (
        "On branch main\nYour branch is up to date with origin/main.\n\
         Changes not staged for commit:\n  modified: src/tank.rs\n  modified: src/valve.rs\n\
         Untracked files:\n  docs/draining.md",
        "[Identical to the previous result]",
    ),
    keeps: "The first copy, error lines, diffs, and file reads that differ in any byte.",
    loses: "Nothing.",
    options: &[],
    build: |_| Ok(Box::new(ToolRepeats)),
});

/// A shorter result is easier to read again than to look up.
const MIN_RESULT_BYTES: usize = 160;

struct ToolRepeats;

impl Stage for ToolRepeats {
    fn phase(&self, _: Kind, _: bool) -> Phase {
        Phase::Reference
    }

    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let mut edits = rewrite_payloads(view, |found| {
            let is_dense = found.output.is_none() && found.text.contains(keys::COLUMNS);
            is_dense.then(|| Values::default().rewrite(found.text, &Names::default()))?
        });
        let mut earlier = Earlier::default();
        for (id, _, part) in view.parts() {
            let Some(output) = &part.output else { continue };
            earlier.names.add(output.call.as_deref());
            if let Some(new) = earlier.rewrite(part, view.can_edit(id)) {
                edits.replace.push((id, new));
            }
        }
        edits.replace.sort_by_key(|(id, _)| *id);
        Ok(edits)
    }
}

/// The results so far, which are numbered from zero.
#[derive(Default)]
struct Earlier<'a> {
    names: Names<'a>,
    /// The first result with each text, apart for file reads, since only they are sure to be whole.
    whole: FxHashMap<(&'a str, bool), usize>,
    lines: Lines<'a>,
    values: Values<'a>,
}

impl<'a> Earlier<'a> {
    fn rewrite(&mut self, part: &'a Part, editable: bool) -> Option<String> {
        let text: &str = &part.text;
        if text.len() < MIN_RESULT_BYTES / 2 {
            return None;
        }
        let is_file = part.file().is_some();
        if let Some(pointer) = self.point_to_whole(part) {
            return editable.then_some(pointer);
        }
        let new = match payload(&part.text) {
            Payload::Diff | Payload::Html => None,
            _ if is_file => None,
            Payload::Json => self.values.rewrite(text, &self.names),
            _ if text.contains(keys::COLUMNS) => self.values.rewrite(text, &self.names),
            _ => self.lines.rewrite(text, &self.names),
        };
        new.filter(|_| editable)
    }

    fn point_to_whole(&mut self, part: &'a Part) -> Option<String> {
        let text: &str = &part.text;
        // Two digests can be equal though the results were not.
        if text.len() < MIN_RESULT_BYTES || (part.thinned && text.contains("omitted")) {
            return None;
        }
        let is_file = part.file().is_some();
        let current = self.names.current();
        let first = *self.whole.entry((text, is_file)).or_insert(current);
        let name = self.names.describe(first).filter(|_| first != current)?;
        if part.output.as_ref().is_some_and(|output| output.object) {
            return Some(format!("{{{}:\"{name}\"}}", keys::SAME_AS));
        }
        // The pointer to a failure must still read as one.
        let may_fail = !is_file && !matches!(payload(&part.text), Payload::Code | Payload::Diff);
        let error = text.lines().rev().filter(|_| may_fail).find(|line| is_error_line(line));
        match error {
            Some(line) if line.len() > 400 => None,
            Some(line) => Some(format!("[Identical to {name}, including:]\n{line}")),
            None => Some(format!("[Identical to {name}]")),
        }
    }
}
