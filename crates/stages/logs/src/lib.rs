//! Cleans and folds logs, and the output of builds and tests.

mod fold;
mod records;
mod style;
mod terminal;

use std::ops::Range;

use ctx_core::{Descriptor, Edits, HIGH, Splice, Stage, StageError, View, inventory};
use ctx_output::outline::{Need, Outline, Routine, is_log};
use ctx_output::{Found, Payload, classify, gaps, runs_code, splice_payloads};

inventory::submit!(Descriptor {
    name: "logs",
    summary: "Removes colour codes and progress redraws, and folds repeated lines and templates.",
    example: (
        "\u{1b}[33mwaiting for the database\u{1b}[0m\nwaiting for the database\n\
         waiting for the database\nwaiting for the database\nready",
        "waiting for the database\n[line above: 4 times in all]\nready",
    ),
    keeps: "File reads, diffs, code, the targets of links, colours that tell old text from new, \
            and the words of every error line.",
    loses: "Colours, padding and progress that was drawn over. Above aggressiveness 0, long runs of \
            passing tests. From 0.7, the earlier frames of progress displays with several rows, \
            and most of each long series of routine lines.",
    options: &[],
    build: |options| Ok(Box::new(Logs { aggressiveness: options.aggressiveness })),
});

/// Below `high`, fewer passing tests than this stay: the agent may have run just those.
const MIN_PASSING_TESTS: usize = 20;

struct Logs {
    aggressiveness: f64,
}

impl Stage for Logs {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        Ok(splice_payloads(view, |found| self.edit(found).unwrap_or_default()))
    }
}

impl Logs {
    fn edit(&self, found: Found<'_>) -> Option<Vec<Splice>> {
        // Not every diff has hunks, and colour may be all that tells old from new.
        let call = found.output.and_then(|output| output.call.as_ref());
        let compares = call.is_some_and(|call| call.arguments.contains("diff "));
        if matches!(found.payload, Payload::Diff | Payload::Html)
            || (compares && found.text.contains('\x1b'))
        {
            return None;
        }
        let may_render = found.markers.is_empty();
        let Some(shown) =
            may_render.then(|| terminal::render(found.text, self.aggressiveness >= HIGH)).flatten()
        else {
            // Pasted text that is merely line by line may be a configuration file or a poem.
            return (found.output.is_some() || is_log(found.text)).then(|| self.shorten(found));
        };
        let found = Found { text: &shown.text, payload: classify(&shown.text), ..found };
        (found.payload != Payload::Diff).then(|| shown.onto_source(self.shorten(found)))
    }

    fn shorten(&self, found: Found<'_>) -> Vec<Splice> {
        match found.payload {
            Payload::Log | Payload::Prose => {}
            // Tracebacks quote so much code that they pass for it.
            Payload::Code if found.text.contains("Traceback (most recent call last)") => {}
            _ => return Vec::new(),
        }
        let mut splices = self.thin(found).unwrap_or_default();
        let gaps = splices.iter().map(|gap| gap.range.clone());
        let mut markers: Vec<Range<usize>> = gaps.chain(found.markers.iter().cloned()).collect();
        markers.sort_by_key(|marker| marker.start);
        splices.extend(fold::fold(found.text, &markers));
        splices
    }

    /// Leaves out most of each long series of passing tests, and at `high` of other routine lines.
    fn thin(&self, found: Found<'_>) -> Option<Vec<Splice>> {
        let text = found.text;
        let is_deep =
            self.aggressiveness >= HIGH && (found.payload != Payload::Prose || is_log(text));
        let may_hold_tests = || {
            let call = found.output.and_then(|output| output.call.as_deref());
            text.lines().nth(MIN_PASSING_TESTS).is_some()
                && ["PASS", " ok", "ok ", "✓", "✔", "√"].iter().any(|sign| text.contains(sign))
                && call.is_some_and(|call| call.name.contains("test") || runs_code(call))
        };
        if self.aggressiveness == 0.0 || !(is_deep || may_hold_tests()) {
            return None;
        }
        let entries = Outline::new(text, found.payload, false, found.markers).entries;
        let count = |routine| entries.iter().filter(|e| e.need == Need::Routine(routine)).count();
        if !is_deep && count(Routine::Test) < MIN_PASSING_TESTS {
            return None;
        }
        let line = |at: usize| entries.get(at).map(|entry| text[entry.range.clone()].trim_ascii());
        // Exact repeats are left to be counted, which loses nothing.
        let repeats = |at: usize| line(at) == line(at + 1) || line(at) == line(at.wrapping_sub(1));
        let goes = |at: usize| match entries[at].need {
            Need::Routine(routine) => (is_deep || routine == Routine::Test) && !repeats(at),
            _ => line(at) == Some(""),
        };
        let only_tests = !is_deep || count(Routine::Work) == 0;
        Some(gaps(text, &entries, goes, if only_tests { "passing tests" } else { "routine" }))
    }
}
