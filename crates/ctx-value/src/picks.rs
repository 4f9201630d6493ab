//! The list item that a user picks by its position, as in "the third option" or "number 2".

use ctx_core::{Role, Turn};
use ctx_text::lists::List;

use crate::items::{Item, ValuedPart};
use crate::policy::Priority;
use crate::units::{UnitKind, is_enumerated};

static ORDINAL: List = List::new("ordinal");
static ITEM: List = List::new("item");

/// A pick comes within this many bytes of a message's start.
const BYTES_READ: usize = 240;

/// The position, from 0, that this message names.
fn picked(turn: &Turn) -> Option<usize> {
    let text = &turn.parts.first().filter(|_| turn.is_human())?.text;
    let text = &text[..text.floor_char_boundary(BYTES_READ)];
    let number = |after: &str| {
        let digits = after.trim_start_matches([' ', '#']);
        digits[..digits.bytes().take_while(u8::is_ascii_digit).count()].parse::<usize>().ok()
    };
    let mut position = text.find('#').and_then(|at| number(&text[at..]));
    ITEM.find(text, |noun, _| position = position.or_else(|| number(&text[noun.end..])));
    ORDINAL
        .find(text, |word, _| position = position.or_else(|| number(ORDINAL.value(&text[word])?)));
    position?.checked_sub(1)
}

/// Gives the whole of a picked item a priority. The message after a list may pick
/// from it, and so may the latest request.
pub(crate) fn keep_picked(
    turns: &[Turn],
    request: Option<usize>,
    parts: &[ValuedPart<'_>],
    items: &mut [Item],
) {
    let latest = request.and_then(|at| picked(&turns[at]));
    for part in parts.iter().filter(|part| turns[part.id.turn].role == Role::Assistant) {
        let is_lead = |&unit: &usize| match part.units[unit].kind {
            UnitKind::Lead { nested, .. } => {
                !nested && !part.units[unit].parent.is_some_and(|p| is_title(part, p))
            }
            _ => is_title(part, unit),
        };
        let leads = || (0..part.units.len()).filter(is_lead);
        if leads().nth(1).is_none() {
            continue;
        }
        let next = turns.get(part.id.turn + 1).and_then(picked);
        for lead in
            [next, latest].into_iter().flatten().filter_map(|position| leads().nth(position))
        {
            let inside =
                |&unit: &usize| part.units[unit].parent.is_some_and(|parent| parent >= lead);
            for unit in (lead + 1..part.units.len()).take_while(inside) {
                let priority = &mut items[part.items.start + unit].priority;
                if *priority == Priority::Ordinary {
                    *priority = Priority::BuiltOn;
                }
            }
        }
    }
}

fn is_title(part: &ValuedPart<'_>, unit: usize) -> bool {
    part.units[unit].kind == UnitKind::Heading && is_enumerated(part.unit_text(unit))
}
