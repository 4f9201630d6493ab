//! Replaces text that was already said with a pointer to it.
//!
//! Only exact repeats count. Two sentences that differ in one character may differ in a number, a
//! negation or a unit, and no measure of similarity can tell that from a typing error.

mod pointer;
mod record;
mod unit;

use std::ops::Range;

use ctx_core::{
    Descriptor, Edits, Kind, OptionKind, OptionSpec, Phase, Role, Splice, Stage, StageError, View,
    inventory,
};
use ctx_phrases::{Authored, authored};
use ctx_text::layout::has_fixed_form;

use record::Record;
use unit::Unit;

inventory::submit!(Descriptor {
    name: "repetition",
    summary: "Replaces repeated sentences, lines, list items and code blocks with a pointer to the first copy.",
    example: (
        "Bring two forms of identification and a recent utility bill to the front desk before noon.\n\nI repeat. Bring two forms of identification and a recent utility bill to the front desk before noon.",
        "Bring two forms of identification and a recent utility bill to the front desk before noon.\n\nI repeat. [same as above: Bring two forms…]",
    ),
    keeps: "The first copy, a reply's opening, texts that differ at all, a user's requests, short answers, replies in a fixed form, tables that differ in any row, and tool output.",
    loses: "Nothing, but the model must look back for the text.",
    options: &[OptionSpec::new(
        "min_saving",
        OptionKind::Integer(2),
        "The fewest tokens that a pointer must save.",
    )],
    build: |options| Ok(Box::new(Repetition { min_saving: options.integer("min_saving").max(1) })),
});

/// A repeat shorter than this many bytes stays, whatever a pointer would save.
const SHORTEST: usize = 40;

/// What a user repeats must be this long to be pasted material rather than something they insist on.
const SHORTEST_PASTE: usize = 160;

/// In bytes.
const LONGEST_STOCK_ANSWER: usize = 300;

/// The bytes of a sentence, for sizing the record.
const TYPICAL_UNIT: usize = 48;

struct Repetition {
    min_saving: usize,
}

impl Stage for Repetition {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let bytes: usize = view
            .parts()
            .filter(|(.., part)| part.output.is_none())
            .map(|(.., part)| part.text.len())
            .sum();
        let (mut record, mut units) = (Record::with_capacity(bytes / TYPICAL_UNIT), Vec::new());
        let texts = authored(view).into_iter();
        Ok(Edits::of_splices(
            texts.map(|text| (text.id, self.shorten(view, &text, &mut record, &mut units))),
        ))
    }

    fn phase(&self, _: Kind, _: bool) -> Phase {
        Phase::Reference
    }
}

impl Repetition {
    /// Points to what the record holds, and adds to it whatever stays.
    fn shorten<'a>(
        &self,
        view: &View<'_>,
        authored: &Authored<'a>,
        record: &mut Record<'a>,
        units: &mut Vec<Unit<'a>>,
    ) -> Vec<Splice> {
        let text = &authored.part.text;
        let is_reply = authored.turn.role == Role::Assistant;
        unit::split(authored.id, text, units);
        let is_open = if is_reply {
            authored.is_open && !has_fixed_form(text)
        } else {
            authored.may_reword()
        };
        let shortest = if is_reply { SHORTEST } else { SHORTEST_PASTE };
        let mut swaps = Vec::new();
        let mut at = 0;
        record.interrupt();
        while at < units.len() {
            // A model may imitate a reply that opens with a marker. What stood in a gap may have differed.
            let may_go = |offset: usize| {
                !text.has_marker(units[at + offset].range.clone())
                    && if is_reply { at > 0 } else { !unit::may_be_request(units, at + offset) }
            };
            let repeat = if is_open { record.find(&units[at..], may_go) } else { None };
            let run = &units[at..at + repeat.as_ref().map_or(1, Range::len)];
            let mut range = run[0].range.start..run[run.len() - 1].range.end;
            // A stock answer is one that the model has to give again.
            let is_stock = is_reply
                && text.len() <= LONGEST_STOCK_ANSWER
                && authored.turn.calls.is_empty()
                && run.len() + 1 == units.len()
                && record.has_copies(&units[0]);
            let pointer =
                repeat.filter(|_| range.len() >= shortest && !is_stock).and_then(|source| {
                    let marker = pointer::marker(record, source.start, run);
                    range.start -= marker.len();
                    let (part, mut there) = record.place(source.clone());
                    there.start = there.start.checked_sub(marker.len())?;
                    let name = pointer::name(record, source, marker)?;
                    let cost = (view.count)(&ctx_core::marker::same_as(&name)) + self.min_saving;
                    let pays = cost <= (view.count)(&text[range.clone()]);
                    pays.then(|| Splice::pointer(range, (part, there), name))
                });
            match pointer {
                Some(pointer) => {
                    swaps.push(pointer);
                    record.skip(run);
                }
                None => run.iter().for_each(|unit| record.push(unit.clone())),
            }
            at += run.len();
        }
        swaps
    }
}
