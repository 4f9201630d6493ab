//! Cuts the old steps of a tool loop down to what the agent may still need.

mod gutter;
mod narration;
mod stale;

use ctx_core::{
    Descriptor, Edits, Kind, OptionKind, OptionSpec, Part, PartId, Phase, Role, Splice, Stage,
    StageError, Turn, View, inventory,
};
use ctx_output::{Known, Payload, abridge, carries_instructions, payload};

use crate::stale::LatestReads;

inventory::submit!(Descriptor {
    name: "digest",
    summary: "Cuts old tool results to their errors and the lines that bring new names.",
    example: (
        "     1\tdef drain(tank, litres):\n     2\t    if litres > tank.level:\n     \
         3\t        raise ValueError(\"the tank holds less than that\")\n     \
         4\t    tank.valve.open()\n     5\t    tank.wait_for(tank.level - litres)\n     \
         6\t    tank.valve.close()\n     7\t    return tank.level",
        "[lines 1-7]\ndef drain(tank, litres):\n    if litres > tank.level:\n        \
         raise ValueError(\"the tank holds less than that\")\n    tank.valve.open()\n    \
         tank.wait_for(tank.level - litres)\n    tank.valve.close()\n    return tank.level",
    ),
    keeps: "Files just read, short results, error lines, tool calls and the user's words.",
    loses: "At aggressiveness 0, nothing: an old file's line numbers are stated as ranges. Above \
            it, lines and JSON fields of old results, and sentences that came with old calls. \
            From 0.7, also lines and rows of a new result of more than 8 KB.",
    options: &[OptionSpec::new(
        "keep_steps",
        OptionKind::Integer(1),
        "How many of the newest steps stay whole, at least 1. Below aggressiveness 0.7, \
         file reads stay one step longer.",
    )],
    build: |options| {
        let keep_steps = options.integer("keep_steps").max(1);
        Ok(Box::new(Digest { aggressiveness: options.aggressiveness, keep_steps }))
    },
});

/// A shorter text has too little to give for a marker.
const MIN_BYTES: usize = 240;

/// From this aggressiveness on, file reads age like other results and oversized results are cut at once.
const HIGH: f64 = 0.7;

/// About two thousand tokens.
const OVERSIZED_BYTES: usize = 8000;

/// The bytes that a cut may keep. The longer the text, the smaller its share.
fn allowance(bytes: usize, scale: f64) -> usize {
    ((bytes as f64).sqrt() * scale) as usize
}

struct Digest {
    aggressiveness: f64,
    keep_steps: usize,
}

/// What lasts between runs on growing prefixes. Turns are named by origin.
#[derive(Default)]
struct Progress {
    known: Known,
    /// The first turn not yet seen.
    next: usize,
    /// The parts that were too young, as a turn and a position in it.
    waiting: Vec<(usize, usize)>,
}

impl Stage for Digest {
    fn phase(&self, _: Kind, _: bool) -> Phase {
        Phase::History
    }

    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let progress = &mut *view.memo.get::<Progress>();
        let turns = view.turns;
        // Until a tool has answered, this is a chat, and there is no need to read it.
        let unseen = turns.partition_point(|turn| turn.origin < progress.next);
        if unseen == 0 && !turns.iter().any(has_output) {
            return Ok(Edits::default());
        }
        let met = progress.waiting.len();
        (unseen..turns.len()).for_each(|at| self.meet(view, at, progress));
        let newest = progress.waiting.get(met).map_or(usize::MAX, |(origin, _)| *origin);
        progress.next = turns.last().map_or(0, |turn| turn.origin + 1);

        let position = |origin| turns.binary_search_by_key(&origin, |turn| turn.origin).ok();
        let oldest = progress.waiting.iter().find_map(|(origin, _)| position(*origin));
        let young = oldest.unwrap_or(turns.len())..turns.len();
        let replies: Vec<usize> =
            young.clone().filter(|at| turns[*at].role == Role::Assistant).collect();
        let mut reads = LatestReads::of(&turns[young]);
        let mut edits = Edits::default();
        progress.waiting.retain(|&(origin, part)| {
            let Some(turn) = position(origin) else { return false };
            let (id, part) = (PartId { turn, part }, &turns[turn].parts[part]);
            let age = replies.len() - replies.partition_point(|reply| *reply <= turn);
            let stale = self.is_lossy() && age >= self.keep_steps && reads.supersede(part);
            if !stale && age < self.steps_kept(part) {
                let cut = (origin >= newest && view.can_edit(id)).then(|| self.cut_oversized(part));
                edits.splice.extend(cut.flatten().map(|cuts| (id, cuts)));
                return true;
            }
            let new = match () {
                () if !view.can_edit(id) || (part.thinned && part.output.is_none()) => None,
                () if stale => Some(stale::marker(&part.text)),
                () if self.is_lossy() && part.output.is_some() => {
                    let cuts = abridge(part, self.allowance(part), &mut progress.known);
                    edits.splice.extend((!cuts.is_empty()).then_some((id, cuts)));
                    None
                }
                () => self.digest(&turns[turn], part, &mut progress.known),
            };
            edits.replace.extend(new.map(|new| (id, new)));
            false
        });
        Ok(edits)
    }
}

fn has_output(turn: &Turn) -> bool {
    turn.parts.iter().any(|part| part.output.is_some())
}

impl Digest {
    fn is_lossy(&self) -> bool {
        self.aggressiveness > 0.0
    }

    /// Queues what may be cut later, and learns the names in what will stay.
    fn meet(&self, view: &View<'_>, at: usize, progress: &mut Progress) {
        let turn = &view.turns[at];
        let acts = turn.role == Role::Assistant
            && (!turn.calls.is_empty() || view.turns.get(at + 1).is_some_and(has_output));
        for (index, part) in turn.parts.iter().enumerate() {
            let may_cut =
                if self.is_lossy() { acts || part.output.is_some() } else { part.file().is_some() };
            if may_cut
                && part.text.len() >= MIN_BYTES
                && !part.locked
                && !carries_instructions(part)
            {
                progress.waiting.push((turn.origin, index));
            } else if self.is_lossy() {
                progress.known.learn(&part.text, turn.role == Role::User && part.output.is_none());
            }
        }
        for call in turn.calls.iter().filter(|_| self.is_lossy()) {
            progress.known.learn(&call.arguments, call.arguments.len() < 400);
        }
    }

    /// An agent often reads a second file before it edits the first.
    fn steps_kept(&self, part: &Part) -> usize {
        let waits = part.file().is_some() && self.is_lossy() && self.aggressiveness < HIGH;
        self.keep_steps.saturating_add(usize::from(waits))
    }

    /// A result too long to be read in full costs least if it is cut before it is ever cached.
    fn cut_oversized(&self, part: &Part) -> Option<Vec<Splice>> {
        let text = &part.text;
        let is_result = part.output.is_some() && part.file().is_none();
        let is_rows = || matches!(payload(text), Payload::Json | Payload::Log | Payload::Listing);
        if self.aggressiveness < HIGH || text.len() < OVERSIZED_BYTES || !is_result || !is_rows() {
            return None;
        }
        let allowance = allowance(text.len(), 300.0 * (1.0 - self.aggressiveness));
        Some(abridge(part, allowance, &mut Known::default())).filter(|cuts| !cuts.is_empty())
    }

    fn allowance(&self, part: &Part) -> usize {
        let scale = match payload(&part.text) {
            Payload::Json => 400.0 * (1.0 - self.aggressiveness),
            Payload::Prose | Payload::Code => 56.0,
            _ => 24.0,
        };
        allowance(part.text.len(), scale * (1.0 - self.aggressiveness))
    }

    fn digest(&self, turn: &Turn, part: &Part, known: &mut Known) -> Option<String> {
        match self.is_lossy() {
            true => narration::digest(turn, &part.text, self.aggressiveness, known),
            false => gutter::state_as_ranges(&part.text),
        }
    }
}
