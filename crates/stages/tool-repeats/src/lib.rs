//! Replaces what a tool has already returned with a pointer to the earlier copy.

mod lines;
mod names;
mod values;

use std::sync::Arc;

use ctx_core::{
    Call, Descriptor, Edits, Kind, Part, PartId, Phase, Splice, Stage, StageError, View, inventory,
};
use ctx_output::json::{self, keys};
use ctx_output::{Payload, is_error_line, payload};
use rustc_hash::FxHashMap;

use crate::lines::Lines;
use crate::names::Names;
use crate::values::Values;

inventory::submit!(Descriptor {
    name: "tool_repeats",
    summary: "Points repeated results, runs of lines and JSON values to an earlier copy, or to the call that wrote them.",
    example: (
        "On branch main\nYour branch is up to date with origin/main.\n\
         Changes not staged for commit:\n  modified: src/tank.rs\n  modified: src/valve.rs\n\
         Untracked files:\n  docs/draining.md",
        "[same as the previous result]",
    ),
    keeps: "The first copy, error lines, diffs, and the lines of a file that have changed, with some around them.",
    loses: "Nothing.",
    options: &[],
    build: |_| Ok(Box::new(ToolRepeats)),
});

/// A shorter result is easier to read again than to look up.
const MIN_RESULT_BYTES: usize = 160;

/// A pointer repeats a failure's last error line, unless that is longer than this.
const LONGEST_ERROR: usize = 400;

struct ToolRepeats;

impl Stage for ToolRepeats {
    fn phase(&self, _: Kind, _: bool) -> Phase {
        Phase::Reference
    }

    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let lines = Lines::for_parts(view.parts().map(|(.., part)| part));
        let mut earlier = Earlier { lines, ..Earlier::default() };
        Ok(Edits::of_splices(view.parts().map(|(id, _, part)| {
            let splices = match part.output {
                Some(_) => earlier.splices(id, part, view.can_edit(id)),
                None if view.can_edit(id) => label_pasted_tables(id, part),
                None => Vec::new(),
            };
            (id, splices)
        })))
    }
}

/// Labels the values that repeat within pasted JSON, where the `json` stage has made it a table.
fn label_pasted_tables(id: PartId, part: &Part) -> Vec<Splice> {
    let text = &part.text;
    if text.pieces().is_empty() || !text.contains(keys::COLUMNS) {
        return Vec::new();
    }
    let tables =
        json::documents(text).into_iter().filter(|(_, root)| root.raw.contains(keys::COLUMNS));
    let label = |span| Values::default().splices(id, text, span, &Names::default());
    tables.flat_map(|(_, root)| label(root.span_in(text))).collect()
}

/// The results so far, which are numbered from zero.
#[derive(Default)]
struct Earlier<'a> {
    names: Names<'a>,
    /// The call that the newest result answers. One result may come in several parts.
    call: Option<&'a Arc<Call>>,
    /// The first result with each text and original, apart for file reads.
    whole: FxHashMap<(&'a str, &'a str, bool), (usize, PartId)>,
    lines: Lines<'a>,
    values: Values<'a>,
}

impl<'a> Earlier<'a> {
    fn splices(&mut self, id: PartId, part: &'a Part, editable: bool) -> Vec<Splice> {
        let call = part.output.as_ref().and_then(|output| output.call.as_ref());
        if !call
            .zip(std::mem::replace(&mut self.call, call))
            .is_some_and(|(a, b)| Arc::ptr_eq(a, b))
        {
            self.names.add(call.map(|call| &**call));
        }
        let text = &part.text;
        if text.len() < MIN_RESULT_BYTES / 2 {
            return Vec::new();
        }
        let is_recalled = part.output.as_ref().is_some_and(|output| output.recalled);
        let may_point = editable && !is_recalled;
        if let Some(pointer) = self.point_to_whole(id, part).filter(|_| may_point) {
            return pointer;
        }
        let is_json = || payload(text) == Payload::Json || text.contains(keys::COLUMNS);
        match () {
            () if part.file().is_some() => self.lines.splices(id, part, may_point, &self.names),
            () if matches!(payload(text), Payload::Diff | Payload::Html) => Vec::new(),
            () if is_json() => {
                let splices = self.values.splices(id, text, 0..text.len(), &self.names);
                if may_point { splices } else { Vec::new() }
            }
            () => self.lines.splices(id, part, may_point, &self.names),
        }
    }

    fn point_to_whole(&mut self, id: PartId, part: &'a Part) -> Option<Vec<Splice>> {
        let text = &part.text;
        if text.len() < MIN_RESULT_BYTES {
            return None;
        }
        let (is_file, current) = (part.file().is_some(), self.names.current());
        let original = if text.is_whole() { "" } else { text.original() };
        let (first, target) = *self.whole.entry((text, original, is_file)).or_insert((current, id));
        let name = self.names.describe(first).filter(|_| first != current)?;
        let pointer = Splice::pointer(0..text.len(), (target, 0..text.len()), name);
        // The pointer to a failure must still read as one.
        let may_fail = !is_file && !matches!(payload(text), Payload::Code | Payload::Diff);
        match text.lines().rev().filter(|_| may_fail).find(|line| is_error_line(line)) {
            Some(line) if line.len() > LONGEST_ERROR => None,
            Some(line) => Some(vec![
                pointer,
                Splice::text(text.len()..text.len(), format!(" including:\n{line}")),
            ]),
            None => Some(vec![pointer]),
        }
    }
}
