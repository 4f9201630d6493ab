//! Cuts the old steps of a tool loop down to what the agent may still need.

mod fields;
mod gutter;
mod known;
mod lines;
mod narration;
mod stale;

use ctx_core::{
    Descriptor, Edits, Kind, OptionKind, OptionSpec, Part, PartId, Phase, Role, Stage, StageError,
    Turn, View, inventory,
};
use ctx_text::tool::{Payload, payload};

use crate::known::Known;
use crate::stale::LatestReads;

pub(crate) fn tune(name: &str, default: f64) -> f64 {
    static ALL: std::sync::LazyLock<rustc_hash::FxHashMap<String, f64>> =
        std::sync::LazyLock::new(|| {
            std::env::vars()
                .filter_map(|(k, v)| Some((k.strip_prefix("D_")?.to_owned(), v.parse().ok()?)))
                .collect()
        });
    ALL.get(name).copied().unwrap_or(default)
}

inventory::submit!(Descriptor {
    name: "digest",
    summary: "Cuts old tool results to their errors and the lines that bring new names.",
    example: (
        "     1\tdef area(r):\n     2\t    return PI * r * r\n     3\t\n     4\tprint(area(2))",
        "[lines 1-4]\ndef area(r):\n    return PI * r * r\n\nprint(area(2))",
    ),
    keeps: "The newest results, short results, error lines, tool calls and the user's words.",
    loses: "At aggressiveness 0, nothing: an old file's line numbers are stated as ranges. Above \
            it, lines and JSON fields of old results, and sentences that came with old calls.",
    options: &[OptionSpec::new(
        "keep_steps",
        OptionKind::Integer(1),
        "How many of the newest steps stay whole, at least 1. File reads stay longer.",
    )],
    build: |options| {
        let keep_steps = options.integer("keep_steps").max(1);
        Ok(Box::new(Digest { aggressiveness: options.aggressiveness, keep_steps }))
    },
});

/// A shorter text has too little to give for a marker.
const MIN_BYTES: usize = 240;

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
        (unseen..turns.len()).for_each(|at| self.meet(view, at, progress));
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
                return true;
            }
            let new = match () {
                () if part.thinned || !view.can_edit(id) => None,
                () if stale => Some(stale::marker(&part.text)),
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
            if may_cut && part.text.len() >= MIN_BYTES && !part.locked {
                progress.waiting.push((turn.origin, index));
            } else if self.is_lossy() {
                progress.known.learn(&part.text, turn.role == Role::User && part.output.is_none());
            }
        }
        for call in turn.calls.iter().filter(|_| self.is_lossy()) {
            progress.known.learn(&call.arguments, call.arguments.len() < 400);
        }
    }

    /// An agent often reads a few files before it edits the first.
    fn steps_kept(&self, part: &Part) -> usize {
        let extra = match part.file() {
            Some(_) if self.is_lossy() && self.aggressiveness < 0.7 => tune("RM", 1.0),
            Some(_) if self.is_lossy() => tune("RH", 0.0),
            Some(_) => 0.0,
            None => tune("AGE", 0.0),
        };
        self.keep_steps.saturating_add(extra as usize)
    }

    fn digest(&self, turn: &Turn, part: &Part, known: &mut Known) -> Option<String> {
        if !self.is_lossy() {
            return gutter::state_as_ranges(&part.text);
        }
        let new = match payload(&part.text) {
            _ if part.output.is_none() => {
                narration::digest(turn, &part.text, self.aggressiveness, known)
            }
            Payload::Json if !part.text.contains("\n ") => {
                fields::digest(&part.text, self.aggressiveness, known)
            }
            kind => lines::digest(&part.text, kind, self.aggressiveness, known)
                .or_else(|| part.file().and_then(|_| gutter::state_as_ranges(&part.text))),
        };
        known.learn(new.as_deref().unwrap_or(&part.text), false);
        new
    }
}
