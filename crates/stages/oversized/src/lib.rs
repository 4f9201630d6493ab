//! Cuts a result that is too long to be read in full. That costs least before it is ever cached.

use ctx_core::{Descriptor, Edits, HIGH, Part, Splice, Stage, StageError, View, inventory};
use ctx_output::{Known, Payload, abridge, carries_instructions, payload};

inventory::submit!(Descriptor {
    name: "oversized",
    summary: "Cuts a very long new result to its errors, totals, odd rows and the lines that bring most.",
    example: (
        "worker-1 ready\nworker-2 ready\n(and 900 more)\nworker-903 CrashLoopBackOff",
        "worker-1 ready\nworker-2 ready\n[900 lines omitted]\nworker-903 CrashLoopBackOff",
    ),
    keeps: "File reads, diffs, instructions, failures, totals and results of up to 8 KB.",
    loses: "From aggressiveness 0.7, lines and rows of logs, listings and JSON. When the model can \
            recall them, also those of other results of more than 12 KB, at any aggressiveness above 0.",
    options: &[],
    build: |options| Ok(Box::new(Oversized { aggressiveness: options.aggressiveness })),
});

/// About two thousand tokens, from which `high` cuts rows.
const LONG: usize = 8000;
/// From this length anything may be cut that can be recalled.
const VERY_LONG: usize = 12_000;
/// The bytes that stay for each square root of the length, at aggressiveness 0.
const SCALE: f64 = 300.0;
const SCALE_WITH_RECALL: f64 = 120.0;

struct Oversized {
    aggressiveness: f64,
}

impl Stage for Oversized {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let mut request = None;
        Ok(view.splice(|turn, part| {
            if turn.is_human() && part.output.is_none() {
                request = Some(part);
            }
            self.cut(part, request, view.recall).unwrap_or_default()
        }))
    }
}

impl Oversized {
    fn cut(&self, part: &Part, request: Option<&Part>, recall: bool) -> Option<Vec<Splice>> {
        let (text, output) = (&part.text, part.output.as_ref()?);
        let may_cut_rows = self.aggressiveness >= HIGH && text.len() > LONG;
        let may_cut_any = recall && self.aggressiveness > 0.0 && text.len() > VERY_LONG;
        let may_cut = || match payload(text) {
            Payload::Diff => false,
            Payload::Json | Payload::Log | Payload::Listing => true,
            _ => may_cut_any,
        };
        if !(may_cut_rows || may_cut_any) || !may_cut() || carries_instructions(part) {
            return None;
        }
        let mut known = Known::default();
        let asked = request
            .map(|part| &*part.text)
            .into_iter()
            .chain(output.call.as_ref().map(|it| &*it.arguments));
        asked.for_each(|text| known.learn(text, true));
        let scale = if recall { SCALE_WITH_RECALL } else { SCALE } * (1.0 - self.aggressiveness);
        Some(abridge(part, ((text.len() as f64).sqrt() * scale) as usize, &mut known))
    }
}
