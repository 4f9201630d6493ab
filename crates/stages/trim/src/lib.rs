//! Drops the exchanges in the middle of a long thread that hold nothing needed.

use std::ops::Range;

use ctx_core::{Descriptor, Edits, Kind, Phase, Role, Stage, StageError, Turn, View, inventory};
use ctx_core::{OptionKind, OptionSpec};
use ctx_value::{Thinning, exchanges, points_back};

const OPTIONS: &[OptionSpec] = &[OptionSpec::new(
    "min_turns",
    OptionKind::Integer(12),
    "Threads with fewer turns than this are left alone.",
)];

inventory::submit!(Descriptor {
    name: "trim",
    summary: "Drops whole exchanges from the middle of a long thread when nothing in them is needed.",
    example: (
        "user: And what about the ferry?\nassistant: As I said, the ferry leaves from pier 14.",
        "(the exchange is gone, and the next turn notes the gap)",
    ),
    keeps: "The first exchange, the last two, and any with an instruction, a new fact, something that the latest question asks about, a tool call or an image.",
    loses: "Questions and answers that repeat others or say little.",
    options: OPTIONS,
    build: |options| {
        let (aggressiveness, min_turns) = (options.aggressiveness, options.integer("min_turns"));
        Ok(Box::new(Trim { aggressiveness, min_turns }))
    },
});

struct Trim {
    aggressiveness: f64,
    min_turns: usize,
}

impl Stage for Trim {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let is_long = view.turns.last().is_some_and(|last| last.origin + 1 >= self.min_turns);
        let applies = is_long && view.kind != Kind::RagDoc;
        let thinning = applies.then(|| Thinning::of_exchanges(view, self.aggressiveness)).flatten();
        let Some(thinning) = thinning else { return Ok(Edits::default()) };
        let needed = thinning.needed();
        thinning.settle(view, &needed);

        // A turn that was not valued cannot be judged, so it stays.
        let mut spare_parts = vec![0; view.turns.len()];
        for part in &thinning.valuation.parts {
            spare_parts[part.id.turn] += usize::from(!needed[part.items.clone()].contains(&true));
        }
        let is_spare = |at: usize| {
            let turn = &view.turns[at];
            spare_parts[at] == turn.parts.len() && is_only_talk(turn)
        };
        let opening = view.turns.iter().position(Turn::is_human).unwrap_or(0);
        let mut drop: Vec<Range<usize>> = Vec::new();
        for exchange in exchanges(view.turns).filter(|run| run.start > opening) {
            let is_aged =
                thinning.aged.start <= exchange.start && exchange.end <= thinning.aged.end;
            if is_aged && exchange.clone().all(is_spare) && view.can_drop(exchange.clone()) {
                match drop.last_mut().filter(|run| run.end == exchange.start) {
                    Some(run) => run.end = exchange.end,
                    None => drop.push(exchange),
                }
            }
        }
        // A message such as "But why?" would seem to answer the wrong reply.
        for run in &mut drop {
            let leans = |at: usize| {
                view.turns[at].parts.first().is_some_and(|part| points_back(&part.text))
            };
            if leans(run.end) {
                run.end = run.start
                    + exchanges(&view.turns[run.clone()]).last().map_or(0, |last| last.start);
            }
        }
        drop.retain(|run| !run.is_empty());
        Ok(Edits { drop, ..Edits::default() })
    }

    fn phase(&self, _: Kind, _: bool) -> Phase {
        Phase::History
    }
}

fn is_only_talk(turn: &Turn) -> bool {
    matches!(turn.role, Role::User | Role::Assistant) && turn.calls.is_empty() && !turn.has_media
}

#[cfg(test)]
mod tests {
    use ctx_tokens::Encoding;

    use super::*;

    fn count(text: &str) -> usize {
        Encoding::O200k.count(text)
    }

    fn dropped(change: impl FnOnce(&mut [Turn]), kind: Kind) -> Vec<(usize, usize)> {
        let exchange = [
            (Role::User, "And what about the ferry?"),
            (Role::Assistant, "As I said, the ferry leaves from pier 14."),
        ];
        let turn = |at: usize| Turn::text(at, exchange[at % 2].0, exchange[at % 2].1, &count);
        let mut turns: Vec<_> = (0..15).map(turn).collect();
        change(&mut turns);
        let view = View { kind, ..View::new(&turns, &count) };
        let edits = Trim { aggressiveness: 0.8, min_turns: 12 }.run(&view).unwrap();
        edits.drop.iter().map(|run| (run.start, run.end)).collect()
    }

    #[test]
    fn the_middle_goes_but_for_images_and_what_the_next_message_points_at() {
        assert_eq!(dropped(|_| {}, Kind::Chat), [(2, 10)]);
        assert_eq!(dropped(|turns| turns[6].has_media = true, Kind::Chat), [(2, 6), (8, 10)]);
        let objects =
            |turns: &mut [Turn]| turns[6] = Turn::text(6, Role::User, "That is odd.", &count);
        assert_eq!(dropped(objects, Kind::Chat), [(2, 4), (8, 10)]);
    }

    #[test]
    fn passages_are_left_alone() {
        assert_eq!(dropped(|_| {}, Kind::RagDoc), []);
    }
}
