//! Shortens the line numbers that a harness puts ahead of each line of a file.

mod hazards;

use ctx_core::{Descriptor, Edits, Splice, Stage, StageError, Text, View, inventory, marker};
use ctx_output::gutter::{Gutter, gutters};

inventory::submit!(Descriptor {
    name: "gutter",
    summary: "Removes the padding of a file read's line numbers or, above aggressiveness 0, states them every few lines.",
    example: (
        "     1\tdef drain(tank, litres):\n     2\t    tank.valve.open()\n     \
         3\t    tank.wait_for(tank.level - litres)\n     4\t    tank.valve.close()",
        "[line 1]\ndef drain(tank, litres):\n    tank.valve.open()\n    \
         tank.wait_for(tank.level - litres)\n    tank.valve.close()",
    ),
    keeps: "The file's content, to the byte. Every line's number, where a tool edits by number or \
            an edit has quoted a marker.",
    loses: "Nothing.",
    options: &[],
    build: |options| Ok(Box::new(Renumber { states_numbers: options.aggressiveness > 0.0 })),
});

/// A marker comes at least this often, so that a line's number is a short count away.
const LONGEST_BLOCK: usize = 15;
/// After this many lines, one comes early if that puts it after a blank line. Few edits span those.
const SHORTEST_BLOCK: usize = 10;

struct Renumber {
    states_numbers: bool,
}

impl Stage for Renumber {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let reads =
            view.parts().filter(|(id, _, part)| part.file().is_some() && view.can_edit(*id));
        let mut reads = reads.filter(|(.., part)| !gutters(&part.text).is_empty()).peekable();
        let may_state = self.states_numbers && reads.peek().is_some();
        let stated_below = if may_state { hazards::first(view) } else { 0 };
        Ok(Edits::of_splices(reads.map(|(id, turn, part)| {
            let states = turn.origin < stated_below && !hazards::has_marker(&part.text);
            let runs = gutters(&part.text)
                .chunk_by(|a, b| a.end == b.range.start && a.number + 1 == b.number);
            let mut splices = Vec::new();
            for run in runs {
                match states && run[0].is_exact {
                    true => state_numbers(&part.text, run, &mut splices),
                    false => splices.extend(run.iter().filter_map(|line| unpad(&part.text, line))),
                }
            }
            (id, splices)
        })))
    }
}

fn unpad(text: &Text, line: &Gutter) -> Option<Splice> {
    let gutter = &text[line.range.clone()];
    let padding = gutter.len() - gutter.trim_start_matches([' ', '0']).len();
    let start = line.range.start;
    (padding > 0 && line.number > 0).then(|| Splice::text(start..start + padding, ""))
}

fn state_numbers(text: &Text, mut run: &[Gutter], splices: &mut Vec<Splice>) {
    let is_blank = |line: &Gutter| text[line.range.end..line.end].trim_ascii().is_empty();
    while let Some(first) = run.first() {
        let after_blank = |length: &usize| is_blank(&run[length - 1]);
        let length = match run.len() <= LONGEST_BLOCK {
            true => run.len(),
            false => (SHORTEST_BLOCK..=LONGEST_BLOCK).rfind(after_blank).unwrap_or(LONGEST_BLOCK),
        };
        splices.push(Splice::text(first.range.clone(), marker::line(first.number) + "\n"));
        splices.extend(run[1..length].iter().map(|line| Splice::text(line.range.clone(), "")));
        run = &run[length..];
    }
}
